//! From a failure to its cause: pin it down, shrink it, confirm it, and blame the right command.

mod blame;
mod damage;
mod quarry;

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
use super::shrink::{Trial, shrink};
use quarry::Quarry;

/// The longest that one failure is shrunk for. One that comes and goes gets a third of it.
const SHRINK_TIME: Duration = Duration::from_secs(15);
/// So much silence suggests that a server hangs, or is busy dying. Only the full wait proves it.
pub const SUSPICION: Duration = Duration::from_secs(1);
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

    /// The cause, if the failing request itself is at fault.
    fn own_cause(&self) -> Cause {
        Cause::new(&self.failure.sign.command, self.traits(), &self.failure.sign.symptom)
    }
}

/// What came of running one plan several times.
#[derive(Default)]
struct Replays {
    ran: u32,
    failed: u32,
    last: Option<Sighting>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    Failure,
    Done,
}

pub struct Investigator<'a> {
    pub rig: &'a mut dyn Rig,
    pub known: Known,
    pub stop: &'a AtomicBool,
}

impl Investigator<'_> {
    /// Gives the finding, and the traits of the request that failed before any shrinking. There is
    /// none if the failure comes down to a known cause's damage, if it looks known and could not be
    /// shrunk far enough to say otherwise, or if it `is_doubtful` and does not happen again.
    pub fn investigate(
        &mut self,
        run: &Run,
        failure: &Failure,
        is_doubtful: bool,
    ) -> Result<Option<(Finding, Traits)>, Error> {
        let mut quarry = Quarry::new(
            failure,
            run.is_explained(failure, &self.known),
            self.rig.survey().profile.owned,
        );
        let plan = run.reproducer(failure);
        let Some(mut best) = self.pin(&plan, &mut quarry, is_doubtful)? else {
            // A fault that follows a wrong reply may hide it, and is then found in its own right.
            let is_masked = !failure.fatal
                && self
                    .run(plan.clone(), quarry.care, quarry.patience)?
                    .failures
                    .iter()
                    .any(|seen| seen.fatal);
            return Ok((!is_doubtful && !is_masked).then(|| self.unconfirmed(plan, failure)));
        };
        let first = best.own_cause();
        self.known.allow(&best.failure.sign.command);
        let (started, mut may_refocus) = (Instant::now(), true);
        loop {
            let deadline = started + if quarry.tries > 1 { SHRINK_TIME / 3 } else { SHRINK_TIME };
            best = self.shrink(best, &quarry, deadline)?;
            if let Some(cause) = self.known_fault(&best) {
                let finding =
                    Finding::of_failure(cause.clone(), &Script::new(best.plan()), &best.failure);
                return Ok(Some((
                    Finding { replays: 1, failed_replays: 1, ..finding },
                    first.when,
                )));
            } else if Instant::now() > deadline
                && !failure.fatal
                && best.run.is_explained(&best.failure, &self.known)
            {
                return Ok(None);
            }
            // Damage shrinks alike from any plan once the same read shows it.
            if std::mem::take(&mut may_refocus)
                && quarry.tries == 1
                && let Some(shown) = self.damage(&best)?.and_then(|damage| damage.shown)
            {
                quarry.narrow(&shown.failure, 1);
                best = shown;
                continue;
            }
            let replays = if failure.fatal { 1 } else { CONFIRMATIONS.max(2 * quarry.tries) };
            let Replays { ran, failed, last } =
                self.replay(&best.plan(), &quarry.in_full(), replays, Until::Done)?;
            if failed == 0 && best.failure.is_silence() {
                return Ok((!is_doubtful).then(|| self.unconfirmed(plan, failure)));
            } else if failed < ran && quarry.tries == 1 && !failure.fatal {
                quarry.tries = FLAKY_TRIES;
                continue;
            }
            best = last.unwrap_or(best);
            let (mut finding, culprit) =
                self.diagnose(&best, if failed < ran { 10 * ran / failed.max(1) } else { 1 })?;
            if finding.cause.shown_by.is_none() && self.is_hidden_damage(&best, &quarry)? {
                return Ok(None);
            }
            let is_unpinned = failure.fatal && quarry.care != Care::Pinning;
            if is_unpinned {
                finding.cause.when = Traits::from(["in a pipeline".into()]);
            } else if failed == ran {
                self.widen(&mut finding.cause, &best, culprit, &quarry)?;
            }
            let is_own = !is_unpinned && finding.cause.command == first.command;
            let traits = if is_own { first.when } else { finding.cause.when.clone() };
            return Ok(Some((Finding { replays: ran, failed_replays: failed, ..finding }, traits)));
        }
    }

    /// The known cause of a fault. Shrinking it again would cost restarts, and the full wait for a hang.
    fn known_fault(&self, sighting: &Sighting) -> Option<&Cause> {
        self.known.fault_like(&sighting.failure.fatal.then(|| sighting.own_cause())?)
    }

    /// Makes the failure happen again, which also tells whose it is if it was a fault in a pipeline.
    fn pin(
        &mut self,
        plan: &Plan,
        quarry: &mut Quarry,
        is_doubtful: bool,
    ) -> Result<Option<Sighting>, Error> {
        let is_fault = quarry.care == Care::Pinning;
        let tries = if is_fault || is_doubtful { 2 } else { FLAKY_TRIES };
        let mut replays = self.replay(plan, quarry, tries, Until::Failure)?;
        if replays.last.is_none() && is_fault {
            quarry.care = Care::Describing;
            replays = self.replay(plan, quarry, 1, Until::Failure)?;
        }
        if let Some(sighting) = &replays.last {
            quarry.narrow(&sighting.failure, if replays.ran > 1 { FLAKY_TRIES } else { 1 });
        }
        Ok(replays.last)
    }

    fn unconfirmed(&self, plan: Plan, failure: &Failure) -> (Finding, Traits) {
        let traits = Traits::from(["unconfirmed".into()]);
        let cause = Cause::new(&failure.sign.command, traits.clone(), &failure.sign.symptom);
        let script = Script { overlooked: self.known.overlooked.clone(), ..Script::new(plan) };
        let replays = match (self.rig.is_gone(), failure.fatal) {
            (true, _) => 0,
            (false, true) => 3,
            (false, false) => FLAKY_TRIES,
        };
        (
            Finding { replays, failed_replays: 0, ..Finding::of_failure(cause, &script, failure) },
            traits,
        )
    }

    /// Runs a plan so many times at most. A slow one is run fewer.
    fn replay(
        &mut self,
        plan: &Plan,
        quarry: &Quarry,
        times: u32,
        until: Until,
    ) -> Result<Replays, Error> {
        let (mut replays, started) = (Replays::default(), Instant::now());
        while replays.ran < times && !self.rig.is_gone() {
            if replays.failed > 0
                && (until == Until::Failure || started.elapsed() > SHRINK_TIME / 3)
            {
                break;
            }
            replays.ran += 1;
            if let Some(sighting) = self.sight(plan.clone(), quarry)? {
                (replays.failed, replays.last) = (replays.failed + 1, Some(sighting));
            } else if quarry.tries == 1 && times > 1 {
                self.let_time_pass();
            }
        }
        Ok(replays)
    }

    /// Spreads the tries of a plan over a second, since it may fail only in one part of each.
    pub fn let_time_pass(&self) {
        if !self.rig.survey().profile.virtual_clock {
            thread::sleep(Duration::from_secs(1) / FLAKY_TRIES);
        }
    }

    /// Runs a plan once and looks for the quarry in it.
    fn sight(&mut self, plan: Plan, quarry: &Quarry) -> Result<Option<Sighting>, Error> {
        let run = self.run(plan, quarry.care, quarry.patience)?;
        let failure =
            run.failures.iter().rfind(|failure| quarry.is(failure, &run, &self.known)).cloned();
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
            let is_old = best.as_ref().is_ok_and(|best| self.known_fault(best).is_some());
            if is_old || Instant::now() > deadline || self.rig.is_gone() {
                return Trial::Enough;
            }
            match self
                .replay(&candidate, quarry, quarry.tries, Until::Failure)
                .map(|replays| replays.last)
                .transpose()
            {
                None => Trial::Passes,
                Some(outcome) => {
                    best = outcome;
                    best.as_ref().map_or(Trial::Enough, |sighting| Trial::Fails(sighting.plan()))
                }
            }
        });
        best
    }
}
