//! Chooses the failures that a job shrinks. On a server with many bugs most are old ones.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::check::run::{Failure, Run};

/// Failures that show alike look known once shrinking them has brought no news so many times in a
/// row, and for so long.
const IN_VAIN: u32 = 3;
const WASTE: Duration = Duration::from_millis(100);
/// The shares of the exploring time that go to failures which look known: to those with options not yet
/// shrunk, and to the others.
const NEW_FORMS: f64 = 0.5;
const OLD_FORMS: f64 = 0.1;
/// How much of the share is held back from a look, for each second that it has wasted.
const RATION: u32 = 5;

#[derive(Default)]
pub struct Triage {
    /// For each look, how often and how long shrinking has brought no news since it last did.
    wasted: HashMap<u64, (u32, Duration)>,
    /// The forms that have been shrunk.
    forms: HashSet<u64>,
    on_new_forms: Duration,
    on_old_forms: Duration,
}

impl Triage {
    /// Whether to shrink a failure, which a known cause may have `explained`, after so much exploring.
    pub fn admits(
        &self,
        run: &Run,
        failure: &Failure,
        explained: bool,
        exploring: Duration,
    ) -> bool {
        if !self.looks_known(run, failure, explained) {
            true
        } else if self.forms.contains(&run.form(failure)) {
            self.on_old_forms <= exploring.mul_f64(OLD_FORMS)
        } else {
            // Rare failures come first.
            let wasted = self.waste(run, failure).1;
            self.on_new_forms + RATION * wasted <= exploring.mul_f64(NEW_FORMS)
        }
    }

    pub fn note(
        &mut self,
        run: &Run,
        failure: &Failure,
        explained: bool,
        took: Duration,
        is_news: bool,
    ) {
        let is_new = self.forms.insert(run.form(failure));
        if self.looks_known(run, failure, explained) {
            *(if is_new { &mut self.on_new_forms } else { &mut self.on_old_forms }) += took;
        }
        let (times, wasted) = self.wasted.entry(run.look(failure)).or_default();
        (*times, *wasted) = if is_news { Default::default() } else { (*times + 1, *wasted + took) };
    }

    fn looks_known(&self, run: &Run, failure: &Failure, explained: bool) -> bool {
        let (times, wasted) = self.waste(run, failure);
        !failure.fatal && (explained || times >= IN_VAIN && wasted > WASTE)
    }

    fn waste(&self, run: &Run, failure: &Failure) -> (u32, Duration) {
        self.wasted.get(&run.look(failure)).copied().unwrap_or_default()
    }
}
