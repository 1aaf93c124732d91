//! Chooses the failures that a campaign shrinks. On a server with many bugs most are old ones.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::check::cause::Sign;
use crate::check::run::{Failure, Run};

/// Failures that show alike look known once shrinking them has brought no news so many times in a
/// row, and for so long.
const IN_VAIN: u32 = 3;
const WASTE: Duration = Duration::from_millis(100);
/// After so long, all with their command and symptom do, whatever write came before.
const SIGN_WASTE: Duration = Duration::from_millis(700);
/// The shares of the exploring time that go to failures which look known: to those with options not yet
/// shrunk, and to the others.
const NEW_FORMS: f64 = 0.35;
const OLD_FORMS: f64 = 0.1;
/// How much of the share is held back from a look, for each second that it has wasted.
const RATION: u32 = 5;

/// What can be told of a failure before it is shrunk.
pub struct Candidate {
    sign: Sign,
    look: u64,
    form: u64,
    is_fatal: bool,
    is_explained: bool,
}

impl Candidate {
    pub fn new(run: &Run, failure: &Failure, is_explained: bool) -> Self {
        let (sign, look, form) = (failure.sign.clone(), run.look(failure), run.form(failure));
        Candidate { sign, look, form, is_fatal: failure.fatal, is_explained }
    }
}

#[derive(Default)]
pub struct Triage {
    /// For each look, how often and how long shrinking has brought no news since it last did.
    wasted: HashMap<u64, (u32, Duration)>,
    wasted_on_sign: HashMap<Sign, Duration>,
    /// The forms that have been shrunk.
    forms: HashSet<u64>,
    exploring: Duration,
    on_new_forms: Duration,
    on_old_forms: Duration,
}

impl Triage {
    pub fn explored(&mut self, took: Duration) {
        self.exploring += took;
    }

    pub fn admits(&self, candidate: &Candidate) -> bool {
        if !self.looks_known(candidate) {
            true
        } else if self.forms.contains(&candidate.form) {
            self.on_old_forms <= self.exploring.mul_f64(OLD_FORMS)
        } else {
            // Rare failures come first.
            let wasted = self.waste(candidate).1;
            self.on_new_forms + RATION * wasted <= self.exploring.mul_f64(NEW_FORMS)
        }
    }

    /// Takes what came of shrinking a failure that it admitted.
    pub fn note(&mut self, candidate: Candidate, took: Duration, is_news: bool) {
        let is_new = self.forms.insert(candidate.form);
        if self.looks_known(&candidate) {
            *(if is_new { &mut self.on_new_forms } else { &mut self.on_old_forms }) += took;
        }
        let (times, wasted) = self.wasted.entry(candidate.look).or_default();
        let on_sign = self.wasted_on_sign.entry(candidate.sign).or_default();
        (*times, *wasted, *on_sign) = if is_news {
            Default::default()
        } else {
            (*times + 1, *wasted + took, *on_sign + took)
        };
    }

    fn looks_known(&self, candidate: &Candidate) -> bool {
        let (times, wasted) = self.waste(candidate);
        !candidate.is_fatal
            && (candidate.is_explained
                || times >= IN_VAIN && wasted > WASTE
                || self.wasted_on_sign.get(&candidate.sign) > Some(&SIGN_WASTE))
    }

    fn waste(&self, candidate: &Candidate) -> (u32, Duration) {
        self.wasted.get(&candidate.look).copied().unwrap_or_default()
    }
}
