//! Moments, which on a real clock are known only to an interval, and the deadlines made of them.

use crate::call::Call;
use crate::error::{Result, Stop, fail};
use crate::long_double::LongDouble;
use crate::number;

/// A moment in Unix milliseconds, somewhere between two bounds. On a virtual clock they are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Now {
    pub earliest: i64,
    pub latest: i64,
}

/// A moment other than the present: a deadline, or when something last happened.
pub type Time = Now;

impl Now {
    /// A moment that is known exactly.
    pub fn at(ms: i64) -> Self {
        Now { earliest: ms, latest: ms }
    }

    /// So many milliseconds later.
    pub fn plus(self, ms: i64) -> Self {
        self.map(|bound| bound.saturating_add(ms))
    }

    /// The milliseconds from `start` to this moment.
    pub(crate) fn since(self, start: Now) -> Self {
        Now {
            earliest: self.earliest.saturating_sub(start.latest),
            latest: self.latest.saturating_sub(start.earliest),
        }
    }

    /// Applies a rising function, such as a rounding, to both bounds.
    pub fn map(self, rising: impl Fn(i64) -> i64) -> Self {
        Now { earliest: rising(self.earliest), latest: rising(self.latest) }
    }

    /// Whether this moment is strictly later, if the intervals settle it.
    pub(crate) fn is_after(self, other: Now) -> Result<bool> {
        match (self.earliest > other.latest, self.latest > other.earliest) {
            (surely, possibly) if surely == possibly => Ok(surely),
            _ => Err(Stop::Unsure),
        }
    }
}

/// The four ways to write a deadline, named after SET's options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeForm {
    Ex,
    Px,
    ExAt,
    PxAt,
}

impl TimeForm {
    pub fn named(keyword: &str) -> Option<Self> {
        match keyword {
            "EX" => Some(TimeForm::Ex),
            "PX" => Some(TimeForm::Px),
            "EXAT" => Some(TimeForm::ExAt),
            "PXAT" => Some(TimeForm::PxAt),
            _ => None,
        }
    }

    pub fn in_seconds(self) -> bool {
        matches!(self, TimeForm::Ex | TimeForm::ExAt)
    }

    pub fn is_relative(self) -> bool {
        matches!(self, TimeForm::Ex | TimeForm::Px)
    }
}

/// How many milliseconds a command may block; `None` is for ever.
pub type Timeout = Option<i64>;

impl Call<'_> {
    pub fn invalid_expire_time(&self) -> Stop {
        format!("ERR invalid expire time in '{}' command", self.command.name).into()
    }

    /// The moment that an amount stands for.
    pub fn moment(&self, amount: i64, form: TimeForm) -> Result<Time> {
        let base = if form.is_relative() { self.now } else { Time::at(0) };
        let ms = amount.checked_mul(if form.in_seconds() { 1000 } else { 1 });
        let ms = ms.filter(|&ms| base.latest.checked_add(ms).is_some());
        Ok(base.plus(ms.ok_or_else(|| self.invalid_expire_time())?))
    }

    /// The deadline that an amount stands for, or `None` if it has come already.
    pub fn deadline(&self, amount: i64, form: TimeForm) -> Result<Option<Time>> {
        let moment = self.moment(amount, form)?;
        let ahead = if form.is_relative() { amount > 0 } else { moment.is_after(self.now)? };
        Ok(ahead.then_some(moment))
    }

    /// The same for SET and its kin, which refuse an amount below 1.
    pub fn positive_deadline(&self, text: &[u8], form: TimeForm) -> Result<Option<Time>> {
        match number::integer(text)? {
            amount @ 1.. => self.deadline(amount, form),
            _ => Err(self.invalid_expire_time()),
        }
    }

    /// A timeout in seconds with a fraction. It is rounded up to milliseconds, and down before 7.0.
    pub fn timeout_in_seconds(&self, text: &[u8]) -> Result<Timeout> {
        let seconds = LongDouble::parse(text).and_then(|_| number::parse_lax_float(text));
        let ms = 1000.0 * seconds.ok_or("ERR timeout is not a float or out of range")?;
        if ms >= i64::MAX as f64 {
            return fail("ERR timeout is out of range");
        }
        // In doubles 0.007 s comes to a hair over 7 ms, which must not count as 8.
        let ms = ms * (1.0 - 2.0 * f64::EPSILON);
        // A number too small for a double is still more than none.
        let ms = if LongDouble::parse(text) > Some(LongDouble::ZERO) {
            ms.max(f64::MIN_POSITIVE)
        } else {
            ms
        };
        // Before 7.0 it is rounded down, but only 0 may mean for ever.
        let rounds_up = self.since(7, 0) || (0.0..1.0).contains(&ms);
        self.timeout(if rounds_up { ms.ceil() } else { (ms + 1e-9).trunc() } as i64)
    }

    pub fn timeout_in_ms(&self, text: &[u8]) -> Result<Timeout> {
        let ms =
            number::parse_integer(text).ok_or("ERR timeout is not an integer or out of range")?;
        self.timeout(ms)
    }

    fn timeout(&self, ms: i64) -> Result<Timeout> {
        match ms {
            ..0 => fail("ERR timeout is negative"),
            0 => Ok(None),
            _ if self.now.latest.checked_add(ms).is_none() => fail("ERR timeout is out of range"),
            _ => Ok(Some(ms)),
        }
    }
}
