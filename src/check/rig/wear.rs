//! Tells when a server is worth restarting. One that keeps deleted keys as tombstones takes ever
//! longer to show that it is empty.

use std::time::Duration;

/// A clean-up is slow if it takes so many times as long as the quickest.
const SLOWDOWN: u32 = 4;
/// Fewer slow ones in a row may be a large plan's, or a busy machine's.
const STREAK: u32 = 32;
/// How many restarts' worth of time is lost before one is made.
const THRIFT: u32 = 2;

pub struct Wear {
    quickest: Duration,
    restart: Duration,
    streak: u32,
    lost: Duration,
}

impl Default for Wear {
    fn default() -> Self {
        let restart = Duration::from_millis(500);
        Wear { quickest: Duration::MAX, restart, streak: 0, lost: Duration::ZERO }
    }
}

impl Wear {
    /// Takes the time of a clean-up, and tells whether a restart would now pay.
    pub fn calls_for_restart(&mut self, clean_up: Duration) -> bool {
        self.quickest = self.quickest.min(clean_up);
        (self.streak, self.lost) = if clean_up > SLOWDOWN * self.quickest {
            (self.streak + 1, self.lost + clean_up)
        } else {
            (0, Duration::ZERO)
        };
        self.streak >= STREAK && self.lost > THRIFT * self.restart
    }

    pub fn restarted(&mut self, took: Duration) {
        *self = Wear { quickest: self.quickest, restart: took, ..Wear::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lasting_slowdown_calls_for_a_restart() {
        let restarts = |millis: &[u64]| {
            let mut wear = Wear::default();
            let mut times = millis.iter().map(|&millis| Duration::from_millis(millis));
            times.position(|time| wear.calls_for_restart(time))
        };
        assert_eq!(restarts(&[50; 500]), None);
        assert_eq!(restarts(&[1, 900, 900].repeat(200)), None);
        assert_eq!(restarts(&[&[1][..], &[10; 500]].concat()), Some(101));
    }
}
