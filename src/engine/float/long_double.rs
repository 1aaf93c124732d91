//! The x87 long double, with its 64-bit significand, in which INCRBYFLOAT and its kin count.

use rustc_apfloat::{Float, ieee::X87DoubleExtended as X87};

use super::{TEXT_LIMIT, is_finite_and_not_zero, parse_exponent, parse_hex, unsigned};

/// How many decimals are printed.
const DECIMALS: u32 = 17;

/// A long double that is not NaN.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct LongDouble(X87);

impl LongDouble {
    pub const ZERO: LongDouble = LongDouble(X87::ZERO);

    /// The largest finite value.
    pub fn largest() -> LongDouble {
        LongDouble(X87::largest())
    }

    /// Takes the infinities, but neither NaN nor what overflows or underflows.
    pub fn parse(text: &[u8]) -> Option<LongDouble> {
        let digits = unsigned(text);
        let size = parse_plain(digits).or_else(|| parse_any(text).map(Float::abs))?;
        Some(LongDouble(if text[0] == b'-' { -size } else { size }))
    }

    pub fn is_finite(self) -> bool {
        self.0.is_finite()
    }

    /// The sum, if it is finite.
    pub fn checked_add(self, other: LongDouble) -> Option<LongDouble> {
        Some(LongDouble((self.0 + other.0).value)).filter(|sum| sum.is_finite())
    }

    /// A finite value as C's `%.17Lf` prints it, less trailing zeros and the sign of zero.
    pub fn to_text(self) -> Vec<u8> {
        let bits = self.0.to_bits();
        let significand = bits as u64;
        let exponent = (bits >> 64 & 0x7fff) as i32 - 16383 - 63;
        let mut text = Vec::with_capacity(40);
        if self.0.is_negative() {
            text.push(b'-');
        }
        if exponent >= 0 {
            push_whole(&mut text, significand, exponent as u32);
        } else {
            push_rounded(&mut text, significand, exponent.unsigned_abs());
        }
        if text == b"-0" {
            text.remove(0);
        }
        text
    }
}

impl std::ops::Neg for LongDouble {
    type Output = LongDouble;

    fn neg(self) -> LongDouble {
        LongDouble(-self.0)
    }
}

/// The fast path: digits and at most one point, few enough for one exact 128-bit division.
fn parse_plain(text: &[u8]) -> Option<X87> {
    let point = text.iter().position(|&byte| byte == b'.').unwrap_or(text.len());
    let (whole, fraction) = (&text[..point], text.get(point + 1..).unwrap_or_default());
    if !(1..=38).contains(&(whole.len() + fraction.len())) {
        return None;
    }
    let digits = whole.iter().chain(fraction).try_fold(0u128, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + u128::from(digit - b'0'))
    })?;
    if fraction.is_empty() || digits == 0 {
        return Some(X87::from_u128(digits).value);
    }

    // digits / 10^n = digits / 5^n / 2^n. With both sides shifted to the top of their types the
    // quotient has at least 64 bits, and two more from the remainder decide the rounding.
    let fives = 5u64.checked_pow(fraction.len() as u32)?;
    let dividend = digits << digits.leading_zeros();
    let divisor = u128::from(fives << fives.leading_zeros());
    let quotient = dividend / divisor;
    let twice_rest = (dividend - quotient * divisor) * 2;
    let half = u128::from(twice_rest >= divisor);
    let sticky = u128::from(twice_rest != 0 && twice_rest != divisor);
    let shifts = fives.leading_zeros() as i32 - digits.leading_zeros() as i32;
    let rounded = X87::from_u128(quotient << 2 | half << 1 | sticky).value;
    Some(rounded.scalbn(shifts - fraction.len() as i32 - 2))
}

fn parse_any(bytes: &[u8]) -> Option<X87> {
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() < TEXT_LIMIT)?;
    // Rust's grammar for decimal floats is C's.
    let value = match text.parse::<f64>() {
        Ok(value) if value.is_nan() => return None,
        Ok(_) if text.contains(['i', 'I']) => X87::INFINITY,
        Ok(_) => {
            let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
            format!("{mantissa}e{}", parse_exponent(exponent)?).parse().ok()?
        }
        Err(_) => parse_hex(text)?,
    };
    (value.is_finite_non_zero() || !is_finite_and_not_zero(bytes)).then_some(value)
}

/// Prints significand / 2^shift, rounded half to even.
fn push_rounded(text: &mut Vec<u8>, significand: u64, shift: u32) {
    const UNIT: u128 = 10u128.pow(DECIMALS);
    // The product is below 2^121, so all longer shifts round to 0 alike.
    let (product, shift) = (u128::from(significand) * UNIT, shift.min(127));
    let odd = product >> shift & 1;
    let scaled = (product + (1 << (shift - 1)) - 1 + odd) >> shift;
    let whole = (scaled / UNIT) as u64;
    let fraction = (scaled - u128::from(whole) * UNIT) as u64;

    let mut digits = itoa::Buffer::new();
    text.extend_from_slice(digits.format(whole).as_bytes());
    if fraction != 0 {
        let padded = digits.format(UNIT as u64 + fraction);
        text.push(b'.');
        text.extend_from_slice(padded[1..].trim_end_matches('0').as_bytes());
    }
}

/// Prints significand × 2^shift, which can have thousands of digits.
fn push_whole(text: &mut Vec<u8>, significand: u64, mut shift: u32) {
    const BASE: u128 = 10u128.pow(18);
    let mut limbs = vec![u128::from(significand)];
    loop {
        let step = shift.min(60);
        let mut carry = 0;
        for limb in &mut limbs {
            carry += *limb << step;
            (*limb, carry) = (carry % BASE, carry / BASE);
        }
        while carry > 0 {
            limbs.push(carry % BASE);
            carry /= BASE;
        }
        shift -= step;
        if shift == 0 {
            break;
        }
    }
    let mut digits = itoa::Buffer::new();
    for (place, &limb) in limbs.iter().rev().enumerate() {
        let limb = if place == 0 { digits.format(limb) } else { &digits.format(BASE + limb)[1..] };
        text.extend_from_slice(limb.as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn sum(a: &str, b: &str) -> Option<String> {
        let sum = LongDouble::parse(a.as_bytes())?.checked_add(LongDouble::parse(b.as_bytes())?)?;
        String::from_utf8(sum.to_text()).ok()
    }

    #[test]
    fn sums_print_as_in_redis() {
        for (a, b, text) in [
            ("0.1", "0.2", "0.3"),
            ("1000.1", "0", "1000.09999999999999998"),
            ("-1e-18", "-0", "0"),
            ("0.000000000000000015", "1e-4950", "0.00000000000000002"),
            ("0x.8", "-3.", "-2.5"),
            ("18446744073709551615", "1", "18446744073709551616"),
            ("0x1p128", "0", "340282366920938463463374607431768211456"),
        ] {
            assert_eq!(sum(a, b).as_deref(), Some(text));
        }
        assert!(sum("1e4932", "0").unwrap().starts_with("100000000000000000000601894938796389"));
        for text in ["", "-", ".", " 1", "nan", "inf", "1.2e4932", "1e-4951", "1e99999999999"] {
            assert_eq!(sum(text, "0"), None, "{text}");
        }
    }

    #[test]
    fn the_fast_path_rounds_like_the_general_one() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..3000 {
            let digits = (rng.random::<u128>() >> rng.random_range(2..128)).to_string();
            let (whole, fraction) =
                digits.split_at(digits.len().saturating_sub(rng.random_range(0..28)));
            let text = format!("{whole}.{fraction}");
            assert_eq!(parse_plain(text.as_bytes()), parse_any(text.as_bytes()), "{text}");
        }
    }
}
