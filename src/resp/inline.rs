//! Splits a line into words as redis-cli does.

/// A quote that is never closed, or is followed by something other than a blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unbalanced quotes")]
pub struct UnbalancedQuotes;

/// Words are separated by blanks. Double quotes take `\xHH` and `\n`-style escapes; single quotes
/// take only `\'`.
pub fn split(mut line: &[u8]) -> Result<Vec<Vec<u8>>, UnbalancedQuotes> {
    let mut words = Vec::new();
    while let Some(start) = line.iter().position(|&byte| !is_blank(byte)) {
        line = &line[start..];
        let end = line.iter().position(|byte| b" \t\r\n\"'".contains(byte)).unwrap_or(line.len());
        let mut word = line[..end].to_vec();
        line = match &line[end..] {
            [quote @ (b'"' | b'\''), rest @ ..] => unquote(*quote, rest, &mut word)?,
            rest => rest,
        };
        words.push(word);
    }
    Ok(words)
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Adds the quoted text to the word, and returns what follows the closing quote.
fn unquote<'a>(
    quote: u8,
    mut text: &'a [u8],
    word: &mut Vec<u8>,
) -> Result<&'a [u8], UnbalancedQuotes> {
    loop {
        let (byte, rest) = match (quote, text) {
            (_, []) => return Err(UnbalancedQuotes),
            (b'"', [b'\\', b'x', high, low, rest @ ..]) if let Some(byte) = hex(*high, *low) => {
                (byte, rest)
            }
            (b'"', [b'\\', escaped, rest @ ..]) => (unescape(*escaped), rest),
            (b'\'', [b'\\', b'\'', rest @ ..]) => (b'\'', rest),
            (_, [byte, rest @ ..]) if *byte == quote => {
                let ends = rest.first().is_none_or(|&next| is_blank(next));
                return if ends { Ok(rest) } else { Err(UnbalancedQuotes) };
            }
            (_, [byte, rest @ ..]) => (*byte, rest),
        };
        word.push(byte);
        text = rest;
    }
}

fn hex(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}

fn unescape(letter: u8) -> u8 {
    match letter {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'b' => 8,
        b'a' => 7,
        other => other,
    }
}
