//! From a failure to its cause: pin it down, shrink it, confirm it, and blame the right command.

mod blame;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::Error;
use super::cause::{Cause, Known, Traits};
use super::finding::Finding;
use super::plan::Plan;
use super::rig::Rig;
use super::run::{Care, Conditions, Failure, Run};
use super::script::Script;
use super::session::HANG;
use super::shrink::{Trial, shrink};

/// The longest that one failure is shrunk for. One that comes and goes gets a third of it.
const SHRINK_TIME: Duration = Duration::from_secs(15);
/// While a hang is being shrunk, this much silence counts as one. The result gets the full wait.
const SHORT_PATIENCE: Duration = Duration::from_millis(300);
/// How often a plan that fails only sometimes is run before it counts as passing.
const FLAKY_TRIES: u32 = 8;
const CONFIRMATIONS: u32 = 4;

/// A failure, and the run that it happened in.
pub struct Sighting {
    pub run: Run,
    pub failure: Failure,
}

impl Sighting {
    pub fn plan(&self) -> Plan {
        self.run.reproducer(&self.failure)
    }

    pub fn traits(&self) -> Traits {
        self.run.traits_of(&self.failure).cloned().unwrap_or_default()
    }
}

pub struct Investigator<'a> {
    pub rig: &'a mut dyn Rig,
    pub known: Known,
    pub stop: &'a AtomicBool,
}

/// What is being looked for.
#[derive(Clone)]
struct Quarry {
    failure: Failure,
    /// A fault in a pipeline could be any request's, until a lock-step run says which.
    pinned: bool,
    /// A known cause accounted for it from the start.
    explained: bool,
    patience: Duration,
    tries: u32,
}

impl Investigator<'_> {
    /// A server of ours is not waited for long, since it is restarted if it was only slow.
    fn patience_for(&self, failure: &Failure) -> Duration {
        match (failure.is_silence(), self.rig.survey().profile.owned) {
            (true, _) => SHORT_PATIENCE,
            (false, true) if !failure.fatal => 5 * SHORT_PATIENCE,
            (false, _) => HANG,
        }
    }

    /// Gives the finding, and the traits of the request that failed before any shrinking. There is
    /// none if the failure looks known and could not be shrunk far enough to say otherwise.
    pub fn investigate(
        &mut self,
        run: &Run,
        failure: &Failure,
    ) -> Result<Option<(Finding, Traits)>, Error> {
        let plan = run.reproducer(failure);
        let patience = if failure.is_silence() { SHORT_PATIENCE } else { HANG };
        let mut quarry = Quarry {
            failure: failure.clone(),
            pinned: !failure.fatal,
            explained: run.is_explained(failure, &self.known),
            patience,
            tries: 1,
        };
        let (failed, mut first) =
            self.replay(&plan, &quarry, if failure.fatal { 2 } else { FLAKY_TRIES }, true)?;
        if first.is_none() && failure.fatal {
            // It may take a pipeline.
            quarry.failure.fatal = false;
            first = self.sight(plan.clone(), &quarry)?;
        }
        let Some(first) = first else {
            return Ok(Some((self.unconfirmed(plan, failure), Traits::new())));
        };
        let traits = first.traits();
        quarry.pinned = quarry.failure.fatal || !failure.fatal;
        quarry.failure.sign = first.failure.sign.clone();
        quarry.patience = self.patience_for(&first.failure);
        quarry.tries = if failed.1 > 1 { FLAKY_TRIES } else { 1 };
        self.known.allow(&quarry.failure.sign.command);
        let started = Instant::now();
        let mut best = first;
        loop {
            let deadline = started + if quarry.tries > 1 { SHRINK_TIME / 3 } else { SHRINK_TIME };
            best = self.shrink(best, &quarry, deadline)?;
            let is_cut_short = Instant::now() > deadline;
            if is_cut_short && !failure.fatal && best.run.is_explained(&best.failure, &self.known) {
                return Ok(None);
            }
            let seen =
                Cause::new(&best.failure.sign.command, best.traits(), &best.failure.sign.symptom);
            if failure.is_silence() && self.known.has(&seen) {
                return Ok(Some((self.diagnose(&best, 1)?.0, traits)));
            }
            let full = Quarry { patience: HANG, tries: 1, ..quarry.clone() };
            let replays = if failure.fatal { 1 } else { CONFIRMATIONS.max(2 * quarry.tries) };
            let ((failed, replays), _) = self.replay(&best.plan(), &full, replays, false)?;
            if failed == 0 && failure.is_silence() {
                return Ok(Some((self.unconfirmed(plan, failure), Traits::new())));
            } else if failed < replays && quarry.tries == 1 && !failure.fatal {
                quarry.tries = FLAKY_TRIES;
                continue;
            }
            let tries = if failed < replays { 10 * replays / failed.max(1) } else { 1 };
            let (mut finding, culprit) = self.diagnose(&best, tries)?;
            if failed == replays && !best.failure.is_silence() {
                self.widen(&mut finding.cause, &best, culprit, &quarry)?;
            }
            return Ok(Some((Finding { replays, failed_replays: failed, ..finding }, traits)));
        }
    }

    fn unconfirmed(&self, plan: Plan, failure: &Failure) -> Finding {
        let cause =
            Cause::new(&failure.sign.command, ["unconfirmed".into()].into(), &failure.sign.symptom);
        let script = Script { overlooked: self.known.overlooked.clone(), ..Script::new(plan) };
        let replays = if self.rig.is_gone() {
            0
        } else if failure.fatal {
            3
        } else {
            FLAKY_TRIES
        };
        Finding { replays, failed_replays: 0, ..Finding::of_failure(cause, &script, failure) }
    }

    /// Runs a plan so many times, or until it fails. Gives how many of how many runs failed.
    fn replay(
        &mut self,
        plan: &Plan,
        quarry: &Quarry,
        times: u32,
        until_failure: bool,
    ) -> Result<((u32, u32), Option<Sighting>), Error> {
        let (mut failed, mut ran, mut last) = (0, 0, None);
        while ran < times && !(until_failure && failed > 0) && !self.rig.is_gone() {
            let sighting = self.sight(plan.clone(), quarry)?;
            if sighting.is_none() && quarry.tries == 1 && times > 1 {
                self.let_time_pass();
            }
            (failed, ran) = (failed + u32::from(sighting.is_some()), ran + 1);
            last = sighting.or(last);
        }
        Ok(((failed, ran), last))
    }

    /// Spreads the tries of a plan over a second, since it may fail only in one part of each.
    pub fn let_time_pass(&self) {
        if !self.rig.survey().profile.virtual_clock {
            thread::sleep(Duration::from_secs(1) / FLAKY_TRIES);
        }
    }

    /// Runs a plan once and looks for the quarry in it.
    fn sight(&mut self, plan: Plan, quarry: &Quarry) -> Result<Option<Sighting>, Error> {
        let care = if quarry.failure.fatal { Care::LockStep } else { Care::Describing };
        let run = self.run(plan, care, quarry.patience)?;
        let wanted = &quarry.failure;
        let is_quarry = |failure: &&Failure| {
            // A known bug earlier in the plan must not take the place of an unknown one.
            let is_decoy = !quarry.explained
                && run.trace[failure.length..].iter().any(|later| later.is(&wanted.sign.command))
                && run.is_explained(failure, &self.known);
            // A check that the server lacks shows as a wrong error while the request has a second fault.
            let is_unmasked = wanted.sign.symptom.starts_with("wrong error")
                && failure.sign.symptom == "no error";
            // A fault inside a transaction may need none, and then shows on the queued command.
            let is_alike = (failure.sign.symptom == wanted.sign.symptom || is_unmasked)
                && (failure.sign.command == wanted.sign.command
                    || (failure.fatal && wanted.sign.command == "exec"));
            (is_alike || (!quarry.pinned && failure.fatal))
                && failure.quirk == wanted.quirk
                && !is_decoy
        };
        let failure = run.failures.iter().rfind(is_quarry).cloned();
        Ok(failure.map(|failure| Sighting { run, failure }))
    }

    pub fn run(&mut self, plan: Plan, care: Care, patience: Duration) -> Result<Run, Error> {
        let run = self
            .rig
            .run(plan, Conditions { patience, ..Conditions::new(&self.known, care, self.stop) })?;
        if self.stop.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(run) }
    }

    fn shrink(
        &mut self,
        start: Sighting,
        quarry: &Quarry,
        deadline: Instant,
    ) -> Result<Sighting, Error> {
        let plan = start.plan();
        let mut best = Ok(start);
        shrink(plan, &mut |candidate| {
            if Instant::now() > deadline || self.rig.is_gone() {
                return Trial::Enough;
            }
            match self.replay(&candidate, quarry, quarry.tries, true) {
                Ok((_, None)) => Trial::Passes,
                Ok((_, Some(sighting))) => {
                    let ran = sighting.plan();
                    best = Ok(sighting);
                    Trial::Fails(ran)
                }
                Err(error) => {
                    best = Err(error);
                    Trial::Enough
                }
            }
        });
        best
    }
}
