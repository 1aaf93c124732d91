//! Keeps the cores busy. A job that shrinks a hang or a crash mostly waits, so a stand-in explores meanwhile.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

/// How often a stand-in looks whether it is needed. Most faults that are known take less.
const LOOK: Duration = Duration::from_millis(50);

/// Counts its holders, also through a panic.
pub type Token = Arc<()>;

pub struct StandIn {
    /// How many others step in before it.
    pub rank: usize,
    /// Held by each job that is busy with a fault.
    pub stalled: Weak<()>,
    /// Held by the first job, until it ends.
    pub running: Weak<()>,
}

impl StandIn {
    /// Waits until it is needed, and tells whether it is: the campaign may end first.
    pub fn await_turn(&self) -> bool {
        // The campaign holds one token itself.
        while self.running.strong_count() > 0 && self.stalled.strong_count() <= self.rank + 1 {
            thread::sleep(LOOK);
        }
        self.running.strong_count() > 0
    }
}
