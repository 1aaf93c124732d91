//! Glob patterns, as KEYS and MATCH take them: `*`, `?`, `[a-c]`, `[^a]` and `\x`.

/// Whether the whole text matches, in O(pattern × text) time at worst.
///
/// Every token but `*` takes one byte, so after a mismatch only the latest star has to grow:
/// whatever an earlier one could swallow, the latest can too.
pub fn matches(mut pattern: &[u8], mut text: &[u8]) -> bool {
    let mut retry: Option<(&[u8], &[u8])> = None;
    while let [byte, rest @ ..] = text {
        if let [b'*', after @ ..] = pattern {
            if after.is_empty() {
                return true;
            }
            pattern = after;
            retry = Some((after, rest));
        } else if let Some(after) = accept(pattern, *byte) {
            (pattern, text) = (after, rest);
        } else if let Some((after_star, unswallowed)) = retry {
            (pattern, text) = (after_star, unswallowed);
            retry = text.get(1..).map(|rest| (after_star, rest));
        } else {
            return false;
        }
    }
    pattern.iter().all(|&token| token == b'*')
}

/// The pattern after its first token, if that token accepts the byte.
fn accept(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (accepted, after) = match pattern {
        [] => return None,
        [b'?', after @ ..] => (true, after),
        [b'[', b'^', class @ ..] => {
            let (listed, after) = search_class(class, byte);
            (!listed, after)
        }
        [b'[', class @ ..] => search_class(class, byte),
        [b'\\', literal, after @ ..] | [literal, after @ ..] => (*literal == byte, after),
    };
    accepted.then_some(after)
}

/// Whether the class lists the byte, and the pattern after the class. It need not be closed.
fn search_class(mut class: &[u8], byte: u8) -> (bool, &[u8]) {
    let mut listed = false;
    loop {
        let (from, to, rest) = match class {
            [] => return (listed, class),
            [b']', after @ ..] => return (listed, after),
            [b'\\', literal, rest @ ..] => (literal, literal, rest),
            [from, b'-', to, rest @ ..] => (from, to, rest),
            [literal, rest @ ..] => (literal, literal, rest),
        };
        listed |= (from.min(to)..=from.max(to)).contains(&&byte);
        class = rest;
    }
}
