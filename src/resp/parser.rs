//! Cuts requests out of a byte stream. Arguments are borrowed, and a length allocates nothing.

use super::inline;
use crate::structures::decimal;

/// The longest inline request or header line.
pub const MAX_LINE: usize = 64 << 10;
/// The longest argument, and so the longest string.
pub const MAX_BULK: usize = 512 << 20;

/// A fault after which the stream cannot be read any further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtocolError {
    #[error("invalid multibulk length")]
    InvalidCount,
    #[error("invalid bulk length")]
    InvalidLength,
    #[error("expected '$', got '{}'", char::from(*.0))]
    NotBulk(u8),
    #[error("unbalanced quotes in request")]
    UnbalancedQuotes,
    #[error("too big inline request")]
    LongInline,
    #[error("too big mbulk count string")]
    LongCount,
    #[error("too big bulk count string")]
    LongLength,
}

/// What stands at the start of the input. A request may have no arguments at all.
#[derive(Debug, PartialEq, Eq)]
pub enum Parsed {
    Incomplete,
    /// A request of so many bytes, whose arguments were appended to the caller's list.
    Multibulk {
        size: usize,
    },
    Inline {
        size: usize,
        words: Vec<Vec<u8>>,
    },
}

/// Remembers how much of an incomplete request is checked, so that one which arrives in many pieces
/// still takes linear time.
#[derive(Default)]
pub struct Parser {
    checked: Option<Progress>,
}

#[derive(Clone, Copy)]
struct Progress {
    offset: usize,
    missing: i64,
}

impl Parser {
    /// Reads one request. After `Incomplete`, the next input must begin with the same bytes.
    #[inline]
    pub fn parse<'a>(
        &mut self,
        input: &'a [u8],
        argv: &mut Vec<&'a [u8]>,
    ) -> Result<Parsed, ProtocolError> {
        match input.first() {
            None => return Ok(Parsed::Incomplete),
            Some(b'*') => {}
            Some(_) => return parse_inline(input),
        }
        if let Some(progress) = self.checked.take()
            && self.bulks(input, progress, |_| ())? == Parsed::Incomplete
        {
            return Ok(Parsed::Incomplete);
        }
        let Some((count, offset)) = header(input, ProtocolError::LongCount)? else {
            return Ok(Parsed::Incomplete);
        };
        let count = count.filter(|&count| count <= i32::MAX.into());
        let progress = Progress { offset, missing: count.ok_or(ProtocolError::InvalidCount)? };
        let before = argv.len();
        let parsed = self.bulks(input, progress, |argument| argv.push(argument));
        if !matches!(parsed, Ok(Parsed::Multibulk { .. })) {
            argv.truncate(before);
        }
        parsed
    }

    #[inline]
    fn bulks<'a>(
        &mut self,
        input: &'a [u8],
        mut progress: Progress,
        mut found: impl FnMut(&'a [u8]),
    ) -> Result<Parsed, ProtocolError> {
        while progress.missing > 0 {
            let Some((argument, size)) = bulk(&input[progress.offset..])? else {
                self.checked = Some(progress);
                return Ok(Parsed::Incomplete);
            };
            found(argument);
            progress = Progress { offset: progress.offset + size, missing: progress.missing - 1 };
        }
        Ok(Parsed::Multibulk { size: progress.offset })
    }
}

/// A whole bulk string and its size on the wire. Like Redis, skips the line end unchecked.
#[inline(always)]
fn bulk(input: &[u8]) -> Result<Option<(&[u8], usize)>, ProtocolError> {
    let Some((length, start)) = header(input, ProtocolError::LongLength)? else { return Ok(None) };
    if input[0] != b'$' {
        return Err(ProtocolError::NotBulk(input[0]));
    }
    let length = length.filter(|length| (0..=MAX_BULK as i64).contains(length));
    let end = start + length.ok_or(ProtocolError::InvalidLength)? as usize;
    Ok((end + 2 <= input.len()).then(|| (&input[start..end], end + 2)))
}

/// The number after the type byte of a whole line, if it is one, and the line's size.
#[inline(always)]
fn header(
    input: &[u8],
    too_long: ProtocolError,
) -> Result<Option<(Option<i64>, usize)>, ProtocolError> {
    let digit = |byte: u8| i64::from(byte - b'0');
    Ok(match *input {
        [b'$' | b'*', ones @ b'0'..=b'9', b'\r', _, ..] => Some((Some(digit(ones)), 4)),
        [b'$' | b'*', tens @ b'1'..=b'9', ones @ b'0'..=b'9', b'\r', _, ..] => {
            Some((Some(digit(tens) * 10 + digit(ones)), 5))
        }
        _ => line_end(input, b'\r', too_long)?
            .filter(|end| end + 2 <= input.len())
            .map(|end| (input.get(1..end).and_then(decimal::parse), end + 2)),
    })
}

fn parse_inline(input: &[u8]) -> Result<Parsed, ProtocolError> {
    let Some(end) = line_end(input, b'\n', ProtocolError::LongInline)? else {
        return Ok(Parsed::Incomplete);
    };
    let words = inline::split(&input[..end]).map_err(|_| ProtocolError::UnbalancedQuotes)?;
    Ok(Parsed::Inline { size: end + 1, words })
}

fn line_end(
    input: &[u8],
    end: u8,
    too_long: ProtocolError,
) -> Result<Option<usize>, ProtocolError> {
    match memchr::memchr(end, &input[..input.len().min(MAX_LINE + 1)]) {
        None if input.len() > MAX_LINE => Err(too_long),
        found => Ok(found),
    }
}
