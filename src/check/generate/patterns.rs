//! Glob patterns that nearly match a sample, so that each part of them decides something.

use respcheck_models::Bytes;

use super::draft::Draft;

/// Unfinished, empty and doubled syntax.
const ODD: &[&str] = &[
    "",
    "?",
    "??",
    "?*",
    "*?",
    "**",
    "[",
    "[]",
    "[^]",
    "[^",
    "[]]",
    "[^]]",
    "[a-",
    "[a-]",
    "[-a]",
    "[!a]*",
    "[\\]]*",
    "[\\",
    "\\",
    "*\\",
    "\\*",
    "*\\**",
    "[*]*",
    "[[]*",
    "[a-z]*",
    "[A-Z]*",
    "[^a-z]*",
    "*[0-9]",
    "[z-a]*",
    "[a-cx-z0-9]*",
    ".*",
    "k+",
    "(k)",
    "{k,a}*",
    "^k",
    "k$",
    "%",
    "*\n",
    "*\0*",
];

/// With more stars, an older server's backtracking gets costly. On long strings two are too many.
const MOST_STARS: usize = 3;
const MOST_TOKENS: usize = 8;

impl Draft<'_> {
    pub fn pattern(&mut self, sample: &[u8]) -> Bytes {
        match self.below(10) {
            0 => return "*".into(),
            1 | 2 => return self.pick(ODD).into(),
            _ => {}
        }
        let (mut pattern, mut rest, mut stars) = (Bytes::new(), sample, 0);
        let most_stars = if self.swarm.long_strings { 1 } else { MOST_STARS };
        let mut swallow = |g: &mut Self, rest: &[u8]| {
            let wanted = rest.len() > MOST_TOKENS || g.chance(25);
            stars += usize::from(wanted);
            (wanted && stars <= most_stars).then(|| {
                let left = g.below(rest.len().min(MOST_TOKENS) + 1);
                rest.len() - left
            })
        };
        loop {
            if let Some(swallowed) = swallow(self, rest) {
                pattern.push(b'*');
                rest = &rest[swallowed..];
            }
            let Some(&byte) = rest.split_off_first() else { return pattern };
            pattern.extend(self.token(byte));
        }
    }

    /// A token that mostly accepts the byte, and otherwise just fails to.
    pub fn token(&mut self, byte: u8) -> Bytes {
        let literal =
            |byte: u8| if b"*?[]^-\\".contains(&byte) { vec![b'\\', byte] } else { vec![byte] };
        let not = if self.chance(20) { &b"^"[..] } else { b"" };
        match self.below(20) {
            0..10 => literal(byte),
            10..13 => "?".into(),
            13 => vec![b'\\', byte],
            14 if byte.is_ascii_alphabetic() => vec![byte ^ 0x20],
            14..17 => [b"[", not, &literal(byte ^ 1), &literal(byte), b"]"].concat(),
            _ => {
                // A range that crossed 0x80 would depend on whether the server's `char` is signed.
                let mut end = || {
                    byte & 0x80
                        | (i64::from(byte & 0x7f) + self.between(-2, 2)).clamp(0, 0x7f) as u8
                };
                let range = [end(), b'-', end()];
                let is_plain = !range.iter().any(|end| b"]^\\".contains(end));
                if is_plain { [b"[", not, &range, b"]"].concat() } else { literal(byte) }
            }
        }
    }
}
