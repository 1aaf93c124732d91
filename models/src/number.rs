//! The grammars of numbers in requests.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use crate::error::{NOT_INTEGER, NOT_POSITIVE, Result, fail, until_nul};

/// `0` or `-?[1-9][0-9]*`, within 64 bits.
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    match text {
        [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => {
            str::from_utf8(text).ok()?.parse().ok()
        }
        _ => None,
    }
}

pub fn integer(text: &[u8]) -> Result<i64> {
    Ok(parse_integer(text).ok_or(NOT_INTEGER)?)
}

/// An integer from `min` to `max`, with the errors that most commands give.
pub fn integer_within(text: &[u8], min: i64, max: i64) -> Result<i64> {
    match integer(text)? {
        value if (min..=max).contains(&value) => Ok(value),
        _ => fail(format!("ERR value is out of range, value must between {min} and {max}")),
    }
}

/// An integer from `min` up, with one error for every fault.
pub fn integer_from(text: &[u8], min: i64, error: &str) -> Result<i64> {
    Ok(parse_integer(text).filter(|&value| value >= min).ok_or(error)?)
}

/// The count that a pop takes.
pub fn count(text: &[u8]) -> Result<usize> {
    Ok(integer_from(text, 0, NOT_POSITIVE)? as usize)
}

/// The positions from `start` to `stop` inclusive. Below 0, each counts from the end.
pub fn index_range(start: i64, stop: i64, len: usize) -> std::ops::Range<usize> {
    let position = |index: i64| if index < 0 { index + len as i64 } else { index };
    let (first, last) = (position(start).max(0), position(stop).min(len as i64 - 1));
    if first <= last { first as usize..last as usize + 1 } else { 0..0 }
}

/// Cursors and the parts of stream IDs, which also take `+1`, `01` and leading space. A minus
/// sign is refused only on a canonical integer; otherwise it wraps around.
pub fn parse_unsigned(text: &[u8]) -> Option<u64> {
    let text = until_nul(text);
    if let Some(value) = parse_integer(text) {
        return value.try_into().ok();
    }
    let (negative, digits) = split_sign(skip_space(text));
    let value: u64 = str::from_utf8(digits).ok().filter(|_| all_digits(digits))?.parse().ok()?;
    Some(if negative { value.wrapping_neg() } else { value })
}

/// Scores, coordinates and weights: infinities pass, but not numbers that overflow or vanish.
pub fn parse_float(text: &[u8]) -> Option<f64> {
    let value = c_float(text)?;
    let marker = if is_hex(text) { b'p' } else { b'e' };
    let mut significand = text.iter().take_while(|byte| byte.to_ascii_lowercase() != marker);
    let overflows = value.is_infinite() && text.iter().any(u8::is_ascii_digit);
    let vanishes =
        value == 0.0 && significand.any(|&byte| byte.is_ascii_hexdigit() && byte != b'0');
    (!overflows && !vanishes).then_some(value)
}

/// The number in a score bound: any size, after leading space and up to a NUL. Empty is 0.
pub fn parse_lax_float(text: &[u8]) -> Option<f64> {
    match until_nul(text) {
        [] => Some(0.0),
        text => c_float(skip_space(text)),
    }
}

/// Whether a float is written as `0x1p-1` is, which Valkey refuses.
pub fn is_hex(text: &[u8]) -> bool {
    matches!(split_sign(text).1, [b'0', b'x' | b'X', ..])
}

/// C's float syntax, decimal or hexadecimal, without NaN.
fn c_float(text: &[u8]) -> Option<f64> {
    if !is_hex(text) {
        return str::from_utf8(text).ok()?.parse().ok().filter(|value: &f64| !value.is_nan());
    }
    let mut text = str::from_utf8(text).ok()?.to_ascii_lowercase();
    if !text.contains('p') {
        text.push_str("p0");
    }
    let value = Double::from_str_r(&text, Round::NearestTiesToEven).ok()?.value;
    Some(f64::from_bits(value.to_bits() as u64))
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn skip_space(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| b" \t\n\x0b\x0c\r".contains(byte)).count()..]
}

fn all_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}
