//! Floats as text: the grammars that Redis accepts, and the way that it prints scores.

mod long_double;

pub use long_double::LongDouble;
use rustc_apfloat::{Float, ieee::Double};

use super::args::before_nul;

/// Long doubles and hexadecimal floats must be shorter than this.
const TEXT_LIMIT: usize = 5120;

/// Parses a score, weight or coordinate. Refuses NaN and what overflows or underflows an `f64`.
#[inline]
pub fn parse(text: &[u8]) -> Option<f64> {
    let value = parse_rounding(text)?;
    let out_of_range = (value == 0.0 || value.is_infinite()) && is_finite_and_not_zero(text);
    (!out_of_range).then_some(value)
}

/// Parses the end of a score range, without its `(`. The grammar is laxer than that of [`parse`]:
/// empty is 0, leading blanks and all after a NUL are ignored, and nothing is out of range.
pub fn parse_bound(text: &[u8]) -> Option<f64> {
    let text = before_nul(text);
    if text.is_empty() {
        return Some(0.0);
    }
    let start = text.iter().position(|byte| !matches!(byte, b' ' | b'\t'..=b'\r'))?;
    parse_rounding(&text[start..])
}

fn parse_rounding(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    match text.parse::<f64>() {
        Ok(value) => (!value.is_nan()).then_some(value),
        Err(_) => parse_hex::<Double>(text).map(|value| f64::from_bits(value.to_bits() as u64)),
    }
}

/// Parses C's hexadecimal form, such as `-0x1.8p3`, whose exponent is optional.
fn parse_hex<F: Float>(text: &str) -> Option<F> {
    let [b'0', b'x' | b'X', ..] = unsigned(text.as_bytes()) else { return None };
    if text.len() >= TEXT_LIMIT {
        return None;
    }
    let (mantissa, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let digits = &unsigned(mantissa.as_bytes())[2..];
    if !digits.iter().any(u8::is_ascii_hexdigit) {
        return None;
    }
    format!("{mantissa}p{}", parse_exponent(exponent)?).parse().ok()
}

/// Parses an exponent of any length, clamped to where every format is far out of range.
fn parse_exponent(text: &str) -> Option<i32> {
    const LIMIT: i32 = 50_000;
    let digits = unsigned(text.as_bytes());
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let size = digits.iter().fold(0, |size, digit| LIMIT.min(size * 10 + i32::from(digit - b'0')));
    Some(if text.starts_with('-') { -size } else { size })
}

fn unsigned(text: &[u8]) -> &[u8] {
    match text {
        [b'+' | b'-', rest @ ..] => rest,
        _ => text,
    }
}

/// Whether a well-formed float means neither zero nor infinity, before it is rounded.
fn is_finite_and_not_zero(text: &[u8]) -> bool {
    let (digits, exponent_mark) = match unsigned(text) {
        [b'i' | b'I', ..] => return false,
        [b'0', b'x' | b'X', digits @ ..] => (digits, b'p'),
        digits => (digits, b'e'),
    };
    let mut mantissa = digits.iter().take_while(|byte| byte.to_ascii_lowercase() != exponent_mark);
    mantissa.any(|byte| !matches!(byte, b'0' | b'.'))
}

/// A score as Redis prints it, with the fewest digits that read back equal. It lives on the stack.
#[derive(Default)]
pub struct Text {
    bytes: [u8; 32],
    len: usize,
}

impl Text {
    pub fn new(value: f64) -> Text {
        let mut text = Text::default();
        if value.is_sign_negative() {
            text.push(b"-");
        }
        let size = value.abs();
        let whole = size as u64;
        if whole <= 1 << 62 && whole as f64 == size {
            text.push(itoa::Buffer::new().format(whole).as_bytes());
        } else if size.is_finite() {
            text.push_shortest(zmij::Buffer::new().format_finite(size), size);
        } else {
            text.push(if size.is_nan() { b"nan" } else { b"inf" });
        }
        text
    }

    /// Lays the digits of `shortest`, the text of `size`, out in Redis's way.
    fn push_shortest(&mut self, shortest: &str, size: f64) {
        if (1e-3..1e4).contains(&size) {
            return self.push(shortest.as_bytes());
        }
        let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut all = Text::default();
        all.push(whole.as_bytes());
        all.push(fraction.as_bytes());
        let first = all.iter().position(|&digit| digit != b'0').unwrap_or(0);
        let last = all.iter().rposition(|&digit| digit != b'0').unwrap_or(0);
        let digits = &all[first..=last];

        // The value is 0.digits × 10^point, and digits × 10^scale.
        let point = parse_exponent(exponent).unwrap_or(0) + whole.len() as i32 - first as i32;
        let scale = point - digits.len() as i32;
        match scale {
            0..=7 => {
                self.push(digits);
                self.push(&b"0000000"[..scale as usize]);
            }
            -6..=-1 if point > 0 => self.push_with_point(digits, point as usize),
            -6..=-1 => {
                self.push(&b"0.00000"[..(2 - point) as usize]);
                self.push(digits);
            }
            _ => {
                self.push_with_point(digits, 1);
                self.push(if point > 0 { b"e+" } else { b"e" });
                self.push(itoa::Buffer::new().format(point - 1).as_bytes());
            }
        }
    }

    fn push_with_point(&mut self, digits: &[u8], point: usize) {
        self.push(&digits[..point]);
        if point < digits.len() {
            self.push(b".");
            self.push(&digits[point..]);
        }
    }

    fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.len..self.len + bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }
}

impl std::ops::Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_grammars_take_c_floats() {
        for (text, value) in [
            ("+1", 1.0),
            ("01", 1.0),
            ("1.", 1.0),
            (".5", 0.5),
            ("0x10", 16.0),
            ("-0X.8P+2", -2.0),
            ("5e-324", 5e-324),
            ("0e999999999999", 0.0),
            ("-Infinity", f64::NEG_INFINITY),
        ] {
            assert_eq!(parse(text.as_bytes()), Some(value), "{text}");
            assert_eq!(parse_bound(text.as_bytes()), Some(value), "{text}");
        }
        for text in ["nan", "1e", "1 ", " ", ".", "0x", "0x.", "0x1p", "0x1.2.3", "0xg1", "1_0"] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
            assert_eq!(parse_bound(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn only_bounds_are_lax() {
        for (text, value) in [
            ("", 0.0),
            (" 2", 2.0),
            ("3\0x", 3.0),
            ("1e-400", 0.0),
            ("0x1p-1075", 0.0),
            ("1e400", f64::INFINITY),
            ("0xep99999999999", f64::INFINITY),
        ] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
            assert_eq!(parse_bound(text.as_bytes()), Some(value), "{text}");
        }
    }

    #[test]
    fn scores_print_as_in_redis() {
        let texts = "0 -0 17 4611686018427387904 4611686018427389000 5e+18 1234567890123456800000 \
                     1.2345678e+25 0.000001 0.00025 1e-7 1.2345678e-4 0.001234567 1234.5678912 \
                     12345.678901 1.23456789012e+4 -1.5e-300 inf -inf";
        for text in texts.split(' ') {
            assert_eq!(str::from_utf8(&Text::new(text.parse().unwrap())), Ok(text));
        }
    }
}
