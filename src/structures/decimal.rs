//! Integers as text, in the one form that prints back the same.

/// Reads `0` or `-?[1-9][0-9]*` within `i64`; so not `+1`, `01`, `-0` or anything with spaces.
///
/// ```
/// use respcheck::structures::decimal;
///
/// assert_eq!(decimal::parse(b"-12"), Some(-12));
/// assert_eq!(decimal::parse(b"012"), None);
/// ```
#[inline]
pub fn parse(text: &[u8]) -> Option<i64> {
    match text {
        [b'1'..=b'9', ..] => magnitude(text)?.try_into().ok(),
        [b'-', b'1'..=b'9', ..] => 0i64.checked_sub_unsigned(magnitude(&text[1..])?),
        [b'0'] => Some(0),
        _ => None,
    }
}

#[inline]
fn magnitude(digits: &[u8]) -> Option<u64> {
    // Nineteen digits hold every `i64` and cannot overflow a `u64`.
    if digits.len() > 19 {
        return None;
    }
    digits.iter().try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'))
    })
}
