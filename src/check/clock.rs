//! A real server's clock as seen from here: always an interval that holds the truth.

use std::time::{Duration, Instant, SystemTime};

use respcheck_models::Now;

/// A measure is renewed this often, so that drift between the two clocks stays within `SLACK`.
const LIFETIME: Duration = Duration::from_secs(1);
/// Milliseconds allowed for rounding and drift.
const SLACK: i64 = 2;
/// How far, in microseconds, a server without TIME is taken to be from this machine's clock.
const UNMEASURED: i64 = 5_000_000;

pub struct Clock {
    origin: Instant,
    /// Bounds, in microseconds, on what the server's clock showed at `origin`.
    offset: (i64, i64),
    measured_at: Option<Instant>,
}

impl Default for Clock {
    fn default() -> Self {
        Clock { origin: Instant::now(), offset: (0, 0), measured_at: None }
    }
}

impl Clock {
    pub fn local_micros(&self) -> i64 {
        self.origin.elapsed().as_micros() as i64
    }

    pub fn is_stale(&self) -> bool {
        self.measured_at.is_none_or(|at| at.elapsed() > LIFETIME)
    }

    /// Takes the answer, just received, to a TIME that was sent at `sent`.
    pub fn measured(&mut self, sent: i64, server_micros: Option<i64>) {
        let received = self.local_micros();
        self.offset = match server_micros {
            Some(server) => (server - received, server - sent),
            None => {
                let local = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as i64;
                (local - received - UNMEASURED, local - received + UNMEASURED)
            }
        };
        self.measured_at = Some(Instant::now());
    }

    pub fn now(&self) -> Now {
        let local = self.local_micros();
        Now {
            earliest: (local + self.offset.0) / 1000 - SLACK,
            latest: (local + self.offset.1) / 1000 + SLACK,
        }
    }
}
