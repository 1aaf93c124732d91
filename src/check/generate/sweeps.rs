//! Sweeps: one request again and again, with every doubtful or extreme value for one of its numbers.
//!
//! By chance alone, a given number of a given command meets a given value once in some 100,000 replies.

use respcheck_models::Command;

use super::draft::Draft;
use super::is_costly;
use super::keys::{Key, LARGE};
use super::numbers::{DOUBTFUL, LIMITS};
use super::words::{Words, decimal};

impl Draft<'_> {
    /// `written` are the keys that the request may change.
    pub(super) fn sweep(&mut self, command: &Command, argv: &Words, written: &[Key]) {
        let numbers = self.numbers_in(argv);
        if numbers.is_empty() || command.may_block(argv) || self.swarm.size > LARGE {
            return;
        }
        let (at, is_doubtful) = (self.pick(&numbers), self.chance(35));
        let mut values: Words = match is_doubtful {
            true => DOUBTFUL.iter().map(|&text| text.into()).collect(),
            false => LIMITS.map(decimal).into(),
        };
        values.dedup();
        self.shuffle(&mut values);
        for value in values {
            let mut variant = argv.clone();
            variant[at] = value;
            if is_costly(&variant) {
                continue;
            }
            self.send(variant.clone());
            // A doubtful number is mostly refused, and the read-back of the request itself will do.
            for &key in written.iter().filter(|_| !is_doubtful) {
                self.read_back(key, &variant);
                if self.chance(25) {
                    self.fill(key, 2);
                }
            }
        }
    }
}
