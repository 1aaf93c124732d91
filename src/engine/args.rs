//! Reading the arguments that several families share, with Redis's errors.

use std::ops::{Deref, Range, RangeInclusive};

use super::float::{self, LongDouble};
use super::{Argv, Error, Result, glob};
use crate::resp::MAX_OUTPUT;
use crate::structures::decimal;

/// The most items that a command may make up, as SRANDMEMBER does with a negative count.
pub const MAX_REPEATS: usize = 1 << 24;

#[inline]
pub fn integer(text: &[u8]) -> Result<i64> {
    decimal::parse(text).ok_or(Error::NOT_INTEGER)
}

/// An integer in the range; else `error`, also for what is no integer at all.
#[inline]
pub fn integer_or(text: &[u8], range: RangeInclusive<i64>, error: Error) -> Result<i64> {
    decimal::parse(text).filter(|value| range.contains(value)).ok_or(error)
}

/// An integer, with an error that names the range if it lies outside.
pub fn integer_between(text: &[u8], min: i64, max: i64) -> Result<i64> {
    let value = integer(text)?;
    if !(min..=max).contains(&value) {
        return Err(format!("ERR value is out of range, value must between {min} and {max}").into());
    }
    Ok(value)
}

/// A count of at least `min`; else `error`.
#[inline]
pub fn at_least(min: i64, text: &[u8], error: Error) -> Result<usize> {
    Ok(integer_or(text, min..=i64::MAX, error)?.try_into().unwrap_or(usize::MAX))
}

/// The count of a pop, which may be 0.
#[inline]
pub fn count(text: &[u8]) -> Result<usize> {
    at_least(0, text, Error::NEGATIVE)
}

#[inline]
pub fn double(text: &[u8]) -> Result<f64> {
    float::parse(text).ok_or(Error::NOT_FLOAT)
}

/// The text as a C string, which is how Redis reads many arguments.
#[inline]
pub fn before_nul(text: &[u8]) -> &[u8] {
    &text[..text.iter().position(|&byte| byte == 0).unwrap_or(text.len())]
}

/// An unsigned number as C reads it, up to a NUL: blanks, a sign and zeros may lead. A minus wraps
/// it around, except on a well-formed integer, which is refused.
#[inline]
pub fn lax_unsigned(text: &[u8]) -> Option<u64> {
    let text = before_nul(text);
    if let Some(integer) = decimal::parse(text) {
        return integer.try_into().ok();
    }
    let text =
        str::from_utf8(text).ok()?.trim_start_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
    match text.strip_prefix('-') {
        Some(digits) if !digits.starts_with('+') => digits.parse().ok().map(u64::wrapping_neg),
        _ => text.parse().ok(),
    }
}

/// A number of bytes, perhaps with a unit: `k`, `m` and `g` count in thousands, `kb`, `mb` and `gb` in
/// 1024s.
pub fn memory_size(text: &[u8]) -> Option<i64> {
    let (digits, unit) = text.split_at(text.iter().take_while(|it| it.is_ascii_digit()).count());
    let units = [("", 1), ("b", 1), ("k", 1_000), ("m", 1_000_000), ("g", 1_000_000_000)];
    let mut units = units.into_iter().chain([("kb", 1 << 10), ("mb", 1 << 20), ("gb", 1 << 30)]);
    let (_, factor) = units.find(|(name, _)| unit.eq_ignore_ascii_case(name.as_bytes()))?;
    i64::try_from(lax_unsigned(digits)?).ok()?.checked_mul(factor)
}

/// The index of one of the databases.
pub fn database(text: &[u8]) -> Result<usize> {
    let index = integer_between(text, i32::MIN.into(), i32::MAX.into())?;
    let index = usize::try_from(index).ok().filter(|&index| index < super::DATABASES);
    index.ok_or(Error::new("ERR DB index is out of range"))
}

/// Refuses, before any work, a reply of `count` made-up items of about `size` bytes each.
pub fn admit_repeats(count: u64, size: usize) -> Result<usize> {
    let fits = count <= MAX_REPEATS as u64 && (count as usize).saturating_mul(size) <= MAX_OUTPUT;
    if fits { Ok(count as usize) } else { Err(Error::REPLY_TOO_LARGE) }
}

/// An index that counts from the end if negative, if it lies within `len`.
#[inline]
pub fn index(index: i64, len: usize) -> Option<usize> {
    let index = if index < 0 { index + len as i64 } else { index };
    usize::try_from(index).ok().filter(|&index| index < len)
}

/// The part of `0..len` from `start` to `stop` inclusive, as LRANGE reads them; `0..0` if none.
#[inline]
pub fn index_range(start: i64, stop: i64, len: usize) -> Range<usize> {
    let len = len as i64;
    let from_front = |index: i64| if index < 0 { index + len } else { index };
    let (start, stop) = (from_front(start).max(0), from_front(stop).min(len - 1));
    if start > stop { 0..0 } else { start as usize..stop as usize + 1 }
}

/// An argument in upper case, to match on: `match &*Keyword::new(word) { b"NX" => ...`.
/// One that is too long to be a keyword comes out empty.
pub struct Keyword {
    bytes: [u8; 23],
    len: u8,
}

impl Keyword {
    #[inline]
    pub fn new(word: &[u8]) -> Self {
        let mut keyword = Keyword { bytes: [0; 23], len: 0 };
        if word.len() <= keyword.bytes.len() {
            keyword.len = word.len() as u8;
            keyword
                .bytes
                .iter_mut()
                .zip(word)
                .for_each(|(to, from)| *to = from.to_ascii_uppercase());
        }
        keyword
    }
}

impl Deref for Keyword {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

/// The arguments not yet read. Asking for one that is missing is a syntax error.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub Argv<'a>);

impl<'a> Args<'a> {
    #[inline]
    pub fn word(&mut self) -> Result<&'a [u8]> {
        self.0.split_off_first().copied().ok_or(Error::SYNTAX)
    }

    #[inline]
    pub fn words(&mut self, count: usize) -> Result<Argv<'a>> {
        self.0.split_off(..count).ok_or(Error::SYNTAX)
    }

    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        integer(self.word()?)
    }

    /// The next argument, if any, as a keyword.
    #[inline]
    pub fn keyword(&mut self) -> Option<Keyword> {
        self.0.split_off_first().map(|word| Keyword::new(word))
    }

    /// Takes the next argument if it is this keyword.
    #[inline]
    pub fn accept(&mut self, keyword: &str) -> bool {
        let found = self.0.first().is_some_and(|it| it.eq_ignore_ascii_case(keyword.as_bytes()));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// `numkeys key [key ...]`, as LMPOP and ZMPOP take them.
    pub fn counted_keys(&mut self) -> Result<Argv<'a>> {
        let count = at_least(1, self.word()?, Error::new("ERR numkeys should be greater than 0"))?;
        self.words(count)
    }

    /// `[LIMIT limit]` and nothing else, as SINTERCARD and ZINTERCARD end. A limit of 0 is none.
    pub fn final_limit(mut self) -> Result<usize> {
        let mut limit = 0;
        while self.accept("LIMIT") {
            limit = at_least(0, self.word()?, Error::new("ERR LIMIT can't be negative"))?;
        }
        self.end()?;
        Ok(if limit == 0 { usize::MAX } else { limit })
    }

    /// Demands that nothing is left.
    #[inline]
    pub fn end(self) -> Result {
        if self.0.is_empty() { Ok(()) } else { Err(Error::SYNTAX) }
    }
}

/// How a command states a time: EX, PX, EXAT or PXAT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Seconds,
    Millis,
    UnixSeconds,
    UnixMillis,
}

impl TimeUnit {
    #[inline]
    pub fn from_keyword(keyword: &[u8]) -> Option<Self> {
        match keyword {
            b"EX" => Some(Self::Seconds),
            b"PX" => Some(Self::Millis),
            b"EXAT" => Some(Self::UnixSeconds),
            b"PXAT" => Some(Self::UnixMillis),
            _ => None,
        }
    }

    /// The time in Unix milliseconds, unless that overflows.
    #[inline]
    pub fn deadline(self, amount: i64, now: i64) -> Option<i64> {
        match self {
            Self::Seconds => amount.checked_mul(1000)?.checked_add(now),
            Self::Millis => amount.checked_add(now),
            Self::UnixSeconds => amount.checked_mul(1000),
            Self::UnixMillis => Some(amount),
        }
    }

    /// The deadline for an amount that must be positive, as in SET.
    #[inline]
    pub fn parse_positive(self, text: &[u8], now: i64, command: &str) -> Result<i64> {
        let amount = Some(integer(text)?).filter(|&amount| amount > 0);
        amount.and_then(|it| self.deadline(it, now)).ok_or_else(|| invalid_expire_time(command))
    }
}

pub fn invalid_expire_time(command: &str) -> Error {
    format!("ERR invalid expire time in '{command}' command").into()
}

const TIMEOUT_OUT_OF_RANGE: Error = Error::new("ERR timeout is out of range");

/// When a wait of so many seconds, perhaps fractional, ends; `None` for never.
pub fn timeout_seconds(text: &[u8], now: i64) -> Result<Option<i64>> {
    let seconds = LongDouble::parse(text).and_then(|_| float::parse_bound(text));
    let millis = seconds.ok_or(Error::new("ERR timeout is not a float or out of range"))? * 1000.0;
    if millis >= i64::MAX as f64 {
        return Err(TIMEOUT_OUT_OF_RANGE);
    }
    let is_tiny = millis == 0.0 && LongDouble::parse(text) > Some(LongDouble::ZERO);
    timeout(millis.ceil() as i64 + i64::from(is_tiny), now)
}

/// When a wait of so many whole milliseconds ends; `None` for never.
pub fn timeout_millis(text: &[u8], now: i64) -> Result<Option<i64>> {
    let error = Error::new("ERR timeout is not an integer or out of range");
    timeout(decimal::parse(text).ok_or(error)?, now)
}

fn timeout(millis: i64, now: i64) -> Result<Option<i64>> {
    match millis {
        ..0 => Err(Error::new("ERR timeout is negative")),
        0 => Ok(None),
        1.. => millis.checked_add(now).map(Some).ok_or(TIMEOUT_OUT_OF_RANGE),
    }
}

/// `numkeys key [key ...] end [COUNT count]`, as LMPOP and ZMPOP take them.
pub fn multi_pop<E>(words: Argv<'_>, end: fn(&[u8]) -> Result<E>) -> Result<(Argv<'_>, E, usize)> {
    let mut args = Args(words);
    let (keys, end) = (args.counted_keys()?, end(args.word()?)?);
    let mut count = 1;
    if args.accept("COUNT") {
        count = at_least(1, args.word()?, Error::new("ERR count should be greater than 0"))?;
    }
    args.end()?;
    Ok((keys, end, count))
}

pub fn cursor(text: &[u8]) -> Result<u64> {
    lax_unsigned(text).ok_or(Error::new("ERR invalid cursor"))
}

/// What a command of the SCAN family walks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scanned {
    Keys,
    Fields,
    Members,
}

/// The options after the cursor.
pub struct ScanOptions<'a> {
    pattern: Option<&'a [u8]>,
    pub count: usize,
    pub type_name: Option<&'a [u8]>,
    pub no_values: bool,
}

impl<'a> ScanOptions<'a> {
    pub fn parse(options: Argv<'a>, scanned: Scanned) -> Result<Self> {
        let mut scan = ScanOptions { pattern: None, count: 10, type_name: None, no_values: false };
        let mut args = Args(options);
        while let Some(keyword) = args.keyword() {
            match &*keyword {
                b"MATCH" => scan.pattern = Some(args.word()?).filter(|pattern| pattern != b"*"),
                b"COUNT" => {
                    let count = usize::try_from(args.integer()?).ok().filter(|&count| count > 0);
                    scan.count = count.ok_or(Error::SYNTAX)?;
                }
                b"TYPE" if scanned == Scanned::Keys => scan.type_name = Some(args.word()?),
                b"NOVALUES" if scanned == Scanned::Fields => scan.no_values = true,
                b"NOVALUES" => {
                    return Err(Error::new("ERR NOVALUES option can only be used in HSCAN"));
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(scan)
    }

    #[inline]
    pub fn matches(&self, name: &[u8]) -> bool {
        self.pattern.is_none_or(|pattern| glob::matches(pattern, name))
    }
}
