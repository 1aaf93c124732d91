//! Makes a failing plan as short and as plain as it can be and still fail.
//!
//! Every pass aims at the same plain form, so that one bug shrinks to the same traits from any seed.

mod arguments;
mod forms;
mod items;
mod numbers;
mod setup;
mod steps;
mod stream_ids;
mod values;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

pub use setup::{is_constructor, without_history};

use super::generate::{is_costly, waits};
use super::plan::{Plan, Step};
use items::is_disordered;

/// What a test says of a candidate.
pub enum Trial {
    /// It fails alike; this is the part of it that ran up to the failure.
    Fails(Plan),
    Passes,
    /// There is no time for more.
    Enough,
}

/// A shrunk plan of so few steps has none that its failure does not need.
pub const SHRUNK: usize = 10;
const MAX_ROUNDS: usize = 6;
/// Timeouts of so many milliseconds would be sat out in every try.
const SLOW: Range<f64> = 100.0..3001.0;

/// Shrinks a plan whose last step shows a failure.
pub fn shrink(plan: Plan, test: &mut dyn FnMut(Plan) -> Trial) -> Plan {
    let mut shrinker = Shrinker { best: plan, test, tried: HashSet::new(), done: false };
    for _ in 0..MAX_ROUNDS {
        let before = shrinker.best.clone();
        shrinker.drop_steps();
        shrinker.fold_walk();
        shrinker.drop_walk_options();
        shrinker.stay_in_one_database();
        shrinker.skip_wait();
        shrinker.skip_queue();
        shrinker.drop_history();
        shrinker.simplify_clients();
        shrinker.simplify_incidents();
        shrinker.merge_steps();
        shrinker.cut_with_numbers();
        shrinker.drop_arguments();
        shrinker.order_items();
        shrinker.use_plainer_forms();
        shrinker.renumber_stream_ids();
        shrinker.count_from_the_start();
        shrinker.simplify_values();
        shrinker.shift_numbers();
        shrinker.skip_moves();
        shrinker.use_plain_deadlines();
        shrinker.use_constructors();
        shrinker.drop_pairs();
        if shrinker.done || shrinker.best == before {
            break;
        }
    }
    shrinker.best
}

struct Shrinker<'a> {
    best: Plan,
    test: &'a mut dyn FnMut(Plan) -> Trial,
    tried: HashSet<u64>,
    done: bool,
}

impl Shrinker<'_> {
    /// Tries a change to the best plan, and keeps it if the plan still fails.
    fn attempt(&mut self, change: impl FnOnce(&mut Plan)) -> bool {
        if self.done {
            return false;
        }
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&candidate);
        let is_slow = |step: &Step| step.command().is_some_and(|it| waits(it, step.argv(), SLOW));
        let is_new_and_costly = |step: &Step| {
            (is_costly(step.argv()) || is_slow(step) && !self.best.iter().any(is_slow))
                && !self.best.contains(step)
        };
        // Making values alike could lead to a bug about repeats, and hide this one.
        let adds_a_repeat = |(new, old)| new != old && is_disordered(new) && !is_disordered(old);
        if candidate.is_empty()
            || candidate == self.best
            || candidate.iter().any(is_new_and_costly)
            || candidate.len() == self.best.len()
                && candidate.iter().zip(&self.best).any(adds_a_repeat)
            || !self.tried.insert(hash)
        {
            return false;
        }
        match (self.test)(candidate.clone()) {
            Trial::Fails(ran) => {
                self.best = if ran.len() <= candidate.len() { ran } else { candidate };
                return true;
            }
            Trial::Passes => {}
            Trial::Enough => self.done = true,
        }
        false
    }
}
