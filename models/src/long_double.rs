//! The numbers of INCRBYFLOAT and its kin: x87 long doubles, read and printed as C does.

use rustc_apfloat::{Float, ieee::X87DoubleExtended};

use crate::Bytes;

/// Any long double but NaN.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct LongDouble(X87DoubleExtended);

impl LongDouble {
    pub const ZERO: LongDouble = LongDouble(X87DoubleExtended::ZERO);

    /// A decimal or hexadecimal float that is in range, or an infinity, in under 5120 bytes.
    pub fn parse(text: &[u8]) -> Option<LongDouble> {
        let text = str::from_utf8(text).ok().filter(|text| text.len() < 5120)?.to_ascii_lowercase();
        let size = parse_unsigned(without_sign(&text))?;
        Some(LongDouble(if text.starts_with('-') { -size } else { size }))
    }

    pub fn largest() -> LongDouble {
        LongDouble(X87DoubleExtended::largest())
    }

    pub fn negated(self) -> LongDouble {
        LongDouble(-self.0)
    }

    pub fn is_finite(self) -> bool {
        self.0.is_finite()
    }

    /// The sum, unless it is infinite or NaN.
    pub fn plus(self, other: LongDouble) -> Option<LongDouble> {
        let sum = (self.0 + other.0).value;
        sum.is_finite().then_some(LongDouble(sum))
    }

    /// A finite number rounded to 17 decimals, without trailing zeros. Zero has no sign.
    pub fn text(self) -> Bytes {
        // The number is significand × 2^exponent. `digits` becomes that × 10^17.
        let bits = self.0.to_bits();
        let (significand, exponent) = (bits as u64, ((bits >> 64) & 0x7fff) as i32 - 16446);
        let digits = if exponent >= 0 {
            times_power_of_two(significand, exponent as u32) + &"0".repeat(17)
        } else {
            let scaled = u128::from(significand) * 10u128.pow(17);
            format!("{:018}", over_power_of_two(scaled, exponent.unsigned_abs()))
        };
        let (whole, decimals) = digits.split_at(digits.len() - 17);
        let text = format!("{whole}.{decimals}");
        let text = text.trim_end_matches('0').trim_end_matches('.');
        let sign = if self.0.is_negative() && text != "0" { "-" } else { "" };
        format!("{sign}{text}").into_bytes()
    }
}

fn without_sign(text: &str) -> &str {
    text.trim_prefix(['+', '-'])
}

fn parse_unsigned(text: &str) -> Option<X87DoubleExtended> {
    if text == "inf" || text == "infinity" {
        return Some(X87DoubleExtended::INFINITY);
    }
    let (prefix, radix, mark) =
        if text.starts_with("0x") { ("0x", 16, 'p') } else { ("", 10, 'e') };
    let text = &text[prefix.len()..];
    let (mantissa, exponent) = text.split_once(mark).unwrap_or((text, "0"));
    let digits = mantissa.replacen('.', "", 1);
    let is_number = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
    if !is_number(&digits, radix) || !is_number(without_sign(exponent), 10) {
        return None;
    }
    if digits.chars().all(|digit| digit == '0') {
        return Some(X87DoubleExtended::ZERO);
    }
    let exponent: i16 = exponent.parse().ok()?;
    let number: X87DoubleExtended = format!("{prefix}{mantissa}{mark}{exponent}").parse().ok()?;
    number.is_finite_non_zero().then_some(number)
}

/// Long multiplication, nine decimal digits at a time.
fn times_power_of_two(number: u64, mut power: u32) -> String {
    const BASE: u64 = 1_000_000_000;
    let mut groups = vec![number % BASE, number / BASE % BASE, number / BASE / BASE];
    while power > 0 {
        let step = power.min(29);
        power -= step;
        let mut carry = 0;
        for group in &mut groups {
            carry += *group << step;
            (*group, carry) = (carry % BASE, carry / BASE);
        }
        groups.extend((carry > 0).then_some(carry));
    }
    let digits: String = groups.iter().rev().map(|group| format!("{group:09}")).collect();
    digits.trim_start_matches('0').into()
}

/// Division that rounds to the nearest, and to the even one of two as near.
fn over_power_of_two(number: u128, power: u32) -> u128 {
    let Some(divisor) = 2u128.checked_pow(power) else { return 0 };
    let (quotient, rest) = (number / divisor, number % divisor);
    let up = rest > divisor / 2 || (rest == divisor / 2 && quotient % 2 == 1);
    quotient + u128::from(up)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_back_as_in_redis() {
        let read_back = |text: &str| LongDouble::parse(text.as_bytes()).map(LongDouble::text);
        for (text, printed) in [
            ("1000.1", "1000.09999999999999998"),
            ("-1e-18", "0"),
            ("+100.", "100"),
            ("-0X.8", "-0.5"),
            ("0x1p70", "1180591620717411303424"),
        ] {
            assert_eq!(read_back(text), Some(printed.into()));
        }
        for text in ["", "-", ".", "1 ", "+-1", "1e", "nan", "1e5000", "1e-4951"] {
            assert_eq!(read_back(text), None, "{text}");
        }
    }
}
