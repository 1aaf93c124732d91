//! The failure that is being looked for, and how to run a plan in search of it.

use std::time::Duration;

use super::{SHRINK_TIME, SUSPICION};
use crate::check::cause::{Known, LOST_WAKE_UP, UNEXPECTED_ERROR, ends_the_server};
use crate::check::run::{Care, Failure, Run};
use crate::check::session::HANG;

/// How long a silence must last while it is shrunk: at first, and if a slow reply has passed for one.
const HASTY: Duration = Duration::from_millis(60);
const CAREFUL: Duration = Duration::from_millis(333);

#[derive(Clone)]
pub struct Quarry {
    failure: Failure,
    /// A fault in a pipeline could be any request's, until a lock-step run says which.
    pinned: bool,
    /// A known cause accounted for it from the start.
    explained: bool,
    owned: bool,
    pub care: Care,
    pub patience: Duration,
    /// How often a plan is run before it counts as passing.
    pub tries: u32,
}

impl Quarry {
    /// A server that is `owned` is not waited for long, since it is restarted if it was only slow.
    pub fn new(run: &Run, failure: &Failure, known: &Known, owned: bool) -> Self {
        Quarry {
            failure: failure.clone(),
            pinned: !failure.fatal,
            explained: run.is_explained(failure, known),
            owned,
            care: match &*failure.sign.symptom {
                _ if !failure.fatal => Care::Describing,
                // After a write that was wrongly refused, a client is right to wait.
                LOST_WAKE_UP | "blocks" => Care::LockStep,
                _ => Care::Pinning,
            },
            patience: if failure.is_silence() || (owned && (failure.fatal || known.hangs)) {
                SUSPICION
            } else if owned {
                3 * SUSPICION
            } else {
                HANG
            },
            tries: 1,
        }
    }

    /// From now on, only what is like this failure will do.
    pub fn narrow(&mut self, seen: &Failure, tries: u32) {
        self.pinned |= self.care >= Care::LockStep;
        (self.failure, self.tries) = (seen.clone(), tries);
        if seen.is_silence() {
            self.patience = if self.owned { HASTY } else { CAREFUL };
        }
    }

    /// Gives up haste after a plan that seemed to hang `took` so long, and tells whether that will help.
    pub fn slow_down(&mut self, took: Duration) -> bool {
        std::mem::replace(&mut self.patience, CAREFUL).max(took) < CAREFUL
    }

    /// A failure that looks known, or comes and goes, is worth less time.
    pub fn shrink_time(&self) -> Duration {
        match (self.explained, self.tries) {
            (true, _) => SHRINK_TIME / 7,
            (false, 2..) => SHRINK_TIME / 3,
            (false, _) => SHRINK_TIME,
        }
    }

    /// Takes it for unknown from now on, and tells whether that gives it more time.
    pub fn drop_explanation(&mut self) -> bool {
        std::mem::take(&mut self.explained)
    }

    /// Whether it is a wrong reply that looks new, on a server that can be started again.
    pub fn is_worth_a_restart(&self) -> bool {
        self.owned && !self.explained && !self.is_fault()
    }

    pub fn is_fault(&self) -> bool {
        self.failure.fatal
    }

    /// Whether it is known which request fails.
    pub fn is_pinned(&self) -> bool {
        self.pinned
    }

    /// The same, for one run with so long a wait for a reply.
    pub fn waiting(&self, patience: Duration) -> Self {
        Quarry { patience, tries: 1, ..self.clone() }
    }

    pub fn is(&self, failure: &Failure, run: &Run, known: &Known) -> bool {
        let (wanted, seen) = (&self.failure.sign, &failure.sign);
        // A known bug earlier in the plan must not take the place of an unknown one.
        let is_decoy = !self.explained
            && run.trace[failure.length..].iter().any(|later| later.is(&wanted.command))
            && run.is_explained(failure, known);
        // A check that the server lacks shows as a wrong error while the request has a second fault.
        let is_unmasked = wanted.symptom.starts_with("wrong error") && seen.symptom == "no error";
        // So does a check that it should not make.
        let is_same_refusal = wanted.symptom == "wrong error"
            && seen.symptom == UNEXPECTED_ERROR
            && failure.got == self.failure.got;
        // A server can take seconds to die.
        let both_end_it = ends_the_server(&wanted.symptom) && ends_the_server(&seen.symptom);
        // What a transaction holds, and the protocol, decide how a wrong abort looks.
        let is_same_abort =
            failure.wrongly_aborts().is_some_and(|it| self.failure.wrongly_aborts() == Some(it));
        // RESP3's one null is either of RESP2's.
        let is_same_null = wanted.symptom.strip_prefix("null for ").is_some_and(|due| {
            seen.symptom.starts_with("null ") && seen.symptom.ends_with(&format!(" for {due}"))
        });
        // A fault inside a transaction may need none, and then shows on the queued command.
        let is_same_command =
            seen.command == wanted.command || (failure.fatal && wanted.command == "exec");
        // Other words come from another check, and so from another bug.
        let is_same_symptom =
            seen.symptom == wanted.symptom && failure.is_worded_like(&self.failure);
        let is_alike = is_same_command
            && (is_same_symptom
                || is_unmasked
                || is_same_refusal
                || both_end_it
                || is_same_abort
                || is_same_null);
        (is_alike || (!self.pinned && failure.fatal))
            && failure.quirk == self.failure.quirk
            && !is_decoy
    }
}
