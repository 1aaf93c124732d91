//! Glob patterns, as KEYS and MATCH take them.

use std::ops::RangeInclusive;

use crate::error::{Result, Stop};

enum Token {
    /// `*`: any bytes, or none.
    Star,
    /// One byte that is in one of the ranges, or, if negated, in none.
    Byte { ranges: Vec<RangeInclusive<u8>>, negated: bool },
}

/// Whether the whole text matches the pattern.
pub fn matches(pattern: &[u8], text: &[u8]) -> bool {
    // The lengths, ascending, of the text's prefixes that the tokens so far can match.
    let mut lengths = vec![0];
    for token in tokens(pattern) {
        let Some(&shortest) = lengths.first() else { return false };
        lengths = match token {
            Token::Star => (shortest..=text.len()).collect(),
            Token::Byte { ranges, negated } => {
                let fits = |byte| ranges.iter().any(|range| range.contains(byte)) != negated;
                lengths
                    .iter()
                    .filter(|&&at| text.get(at).is_some_and(fits))
                    .map(|at| at + 1)
                    .collect()
            }
        };
    }
    lengths.contains(&text.len())
}

/// A range from below byte 128 to above it means one thing where C's `char` is signed, as on x86, and
/// another where it is not.
pub(crate) fn require_portable(pattern: &[u8]) -> Result<()> {
    let spans_the_sign =
        |range: &RangeInclusive<u8>| range.start().is_ascii() && !range.end().is_ascii();
    let is_doubtful = |token: &Token| match token {
        Token::Byte { ranges, .. } => ranges.iter().any(spans_the_sign),
        Token::Star => false,
    };
    if tokens(pattern).iter().any(is_doubtful) { Err(Stop::Unsure) } else { Ok(()) }
}

fn tokens(mut pattern: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    loop {
        let (token, rest) = match pattern {
            [] => return tokens,
            [b'*', rest @ ..] => (Token::Star, rest),
            [b'?', rest @ ..] => (Token::Byte { ranges: Vec::new(), negated: true }, rest),
            [b'[', b'^', rest @ ..] => class(rest, true),
            [b'[', rest @ ..] => class(rest, false),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                let only = *byte..=*byte;
                (Token::Byte { ranges: vec![only], negated: false }, rest)
            }
        };
        tokens.push(token);
        pattern = rest;
    }
}

/// Reads a class up to its `]`, or to the end of the pattern if it has none.
fn class(mut pattern: &[u8], negated: bool) -> (Token, &[u8]) {
    let mut ranges = Vec::new();
    loop {
        let (range, rest) = match pattern {
            [b']', rest @ ..] | rest @ [] => return (Token::Byte { ranges, negated }, rest),
            [b'\\', byte, rest @ ..] => (*byte..=*byte, rest),
            // A range may run backwards, and may end in `]`.
            [from, b'-', to, rest @ ..] => (*from.min(to)..=*from.max(to), rest),
            [byte, rest @ ..] => (*byte..=*byte, rest),
        };
        ranges.push(range);
        pattern = rest;
    }
}
