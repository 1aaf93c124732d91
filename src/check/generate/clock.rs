//! Deadlines, timeouts, and the steps of the clock that hit them.
//!
//! On a real clock a deadline is long past or an hour away, except in plans about expiry.

use respcheck_models::Bytes;

use super::draft::Draft;
use super::keys::Key;
use super::words::{Words, decimal, words};
use crate::check::plan::{Action, EPOCH};

pub const HOUR: i64 = 3_600_000;
/// The start of the year 2100, and a moment in 2001.
pub const FAR_FUTURE: i64 = 4_102_444_800_000;
pub const LONG_AGO: i64 = 1_000_000_000_000;
/// How long a short deadline lasts on a real clock.
const BRIEFLY: i64 = 25;

#[derive(Clone)]
pub struct Clock {
    now: i64,
    /// Moments at which something is due.
    due: Vec<i64>,
}

impl Default for Clock {
    fn default() -> Self {
        Clock { now: EPOCH, due: Vec::new() }
    }
}

impl Draft<'_> {
    /// The time on a virtual clock, in Unix milliseconds.
    pub fn now(&self) -> i64 {
        self.clock.now
    }

    /// An amount for one of the forms "EX", "PX", "EXAT" and "PXAT".
    pub fn deadline(&mut self, form: &str) -> i64 {
        let unit = if form.starts_with('E') { 1000 } else { 1 };
        let absolute = form.ends_with("AT");
        let soon = self.swarm.short_deadlines;
        match self.below(100) {
            _ if self.chance(soon) && (self.profile.virtual_clock || form == "PX") => {
                let ms = self.short_wait(unit);
                if absolute { (self.now() + ms) / unit } else { ms / unit }
            }
            0..82 if absolute => {
                FAR_FUTURE / unit + self.pick(&[0, 0, 1, 2, 499, 500, 999, 1000, 86_400])
            }
            0..82 => self.between(HOUR, 1000 * HOUR) / unit,
            82..85 if absolute => self.pick(&[1, LONG_AGO / unit]),
            82..88 => self.pick(&[0, -1, -1000]),
            // Beyond 32 bits, at the end of a field's range, and where milliseconds overflow.
            _ => {
                let limits = [
                    1 << 31,
                    1 << 31,
                    1 << 32,
                    1 << 46,
                    (1 << 46) / unit,
                    1 << 48,
                    1 << 53,
                    i64::MAX / unit,
                    i64::MIN / unit,
                ];
                self.pick(&limits).saturating_add(self.pick(&[0, 0, -1, 1]))
            }
        }
    }

    /// One of SET's four expiry options with its amount.
    pub fn expiry(&mut self) -> Words {
        let form = self.pick(&["EX", "PX", "EXAT", "PXAT"]);
        words![form, self.deadline(form)]
    }

    pub(super) fn give_deadline(&mut self, key: Key) {
        let soon = self.swarm.short_deadlines;
        let ms =
            if self.chance(soon) { self.short_wait(1) } else { self.between(HOUR, 1000 * HOUR) };
        self.send(words!["PEXPIRE", key, ms]);
    }

    /// Milliseconds that the plan will see go by, a multiple of `unit`.
    fn short_wait(&mut self, unit: i64) -> i64 {
        let ms = match self.below(3) {
            _ if !self.profile.virtual_clock => BRIEFLY,
            0 => self.between(1, 3) * unit,
            1 => self.between(1, 4) * unit.max(500),
            _ => self.between(1, 3000 / unit) * unit,
        };
        self.clock.due.push(self.now() + ms);
        ms
    }

    /// A blocking command's timeout in seconds.
    pub fn timeout(&mut self) -> Bytes {
        (self.wait() as f64 / 1000.0).to_string().into()
    }

    /// The same in milliseconds, for BLOCK.
    pub fn timeout_ms(&mut self) -> Bytes {
        decimal(self.wait())
    }

    fn wait(&mut self) -> i64 {
        match self.below(100) {
            0..30 => 0,
            30..45 => self.pick(&[HOUR, 2 * HOUR + 500, 1 << 32]),
            45..48 => -1000,
            _ if self.profile.virtual_clock => self.short_wait(1),
            92.. => 2,
            _ => 0,
        }
    }

    /// Moves the clock, mostly to the millisecond before, at or after something is due.
    pub fn pass_time(&mut self) {
        let now = self.now();
        self.clock.due.retain(|&due| due >= now);
        let ms = match self.clock.due.iter().min().copied() {
            Some(_) if !self.profile.virtual_clock => BRIEFLY + 10,
            None if !self.profile.virtual_clock => return,
            Some(due) if self.chance(80) => due - now + self.pick(&[1, 1, 0, -1]),
            _ => self.pick(&[1, 1, 10, 499, 500, 1000, 5000]),
        };
        self.advance(ms.max(1));
    }

    pub fn advance(&mut self, ms: i64) {
        self.clock.now += ms;
        self.act(Action::Advance(ms));
    }
}
