//! Sweeps: one request again and again, with each of many values in one place.
//!
//! By chance alone, a given number of a given command meets a given value once in some 100,000 replies.

use std::collections::BTreeSet;

use super::draft::{Draft, Drawn};
use super::is_costly;
use super::keys::LARGE;
use super::malformed::options_of_kin;
use super::numbers::{DOUBTFUL, LIMITS};
use super::words::{Words, decimal};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    /// Texts that only some parsers take for numbers.
    Doubtful,
    Limits,
    /// Every index and count that a small value has, and a few more.
    Positions,
    /// Every option of the commands on the same type.
    Options,
}

impl Draft<'_> {
    pub(super) fn sweep(&mut self, drawn: &Drawn) {
        let (command, argv) = (drawn.command, &drawn.request.argv);
        let numbers = self.numbers_in(argv);
        if numbers.is_empty() || command.may_block(argv) || self.swarm.size > LARGE {
            return;
        }
        // In a write, a small number may be a deadline that falls within the plan.
        let positions = if command.writes { 0 } else { 8 };
        let sweep = self.weighted(&[
            (7, Sweep::Doubtful),
            (13, Sweep::Limits),
            (positions, Sweep::Positions),
            (3, Sweep::Options),
        ]);
        let at = match sweep {
            Sweep::Options => self.pick(&[2, argv.len()]),
            _ => self.pick(&numbers),
        };
        self.sweep_at(drawn, sweep, at);
    }

    /// Each option of the command's kin, after the key and at the end.
    pub(super) fn sweep_options(&mut self, drawn: &Drawn) {
        for at in BTreeSet::from([2, drawn.request.argv.len()]) {
            self.sweep_at(drawn, Sweep::Options, at);
        }
    }

    fn sweep_at(&mut self, drawn: &Drawn, sweep: Sweep, at: usize) {
        let (command, argv, written) = (drawn.command, &drawn.request.argv, self.written_by(drawn));
        let reach = self.swarm.size.min(12) as i64 + 2;
        let mut values: Words = match sweep {
            Sweep::Doubtful => DOUBTFUL.iter().map(|&text| text.into()).collect(),
            Sweep::Limits => LIMITS.map(decimal).into(),
            Sweep::Positions => (-reach..=reach).map(decimal).collect(),
            Sweep::Options => {
                BTreeSet::from_iter(options_of_kin(command)).into_iter().map(Into::into).collect()
            }
        };
        values.dedup();
        self.shuffle(&mut values);
        for value in values {
            let mut variant = argv.clone();
            variant.splice(at..at + usize::from(sweep != Sweep::Options), [value]);
            if is_costly(&variant) {
                continue;
            }
            self.send(variant.clone());
            // The others are mostly refused, and the read-back of the request itself will do.
            for &key in written.iter().filter(|_| sweep == Sweep::Limits) {
                self.read_back(key, &variant);
                if self.chance(25) {
                    self.fill(key, 2);
                }
            }
        }
    }
}
