//! From a failure to its cause: pin it down, shrink it, confirm it, and blame the right command.

mod blame;
mod damage;
mod history;
mod quarry;
mod trails;

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::Error;
use super::cause::{Cause, IN_PIPELINE, Known, LOST_WAKE_UP, Traits, UNCONFIRMED, WOKEN_BY};
use super::finding::Finding;
use super::plan::Plan;
use super::rig::Rig;
use super::run::{Care, Conditions, Failure, Run};
use super::script::Script;
use super::session::HANG;
use super::shrink::{SHRUNK, Trial, shrink};
use quarry::Quarry;
pub use trails::Trails;

/// The longest that one failure is shrunk for.
const SHRINK_TIME: Duration = Duration::from_secs(15);
/// So much silence suggests that a server hangs, or is busy dying. Only the full wait proves it.
pub const SUSPICION: Duration = Duration::from_secs(1);
/// How often a plan that fails only sometimes is run before it counts as passing.
const FLAKY_TRIES: u32 = 8;
const CONFIRMATIONS: u32 = 4;

/// How long to wait for a reply: not long, if the server is known to hang or die and can be restarted.
pub fn patience(rig: &dyn Rig, known: &Known) -> Duration {
    if known.hangs && rig.survey().profile.owned { SUSPICION } else { HANG }
}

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
        let Sighting { run, failure } = self;
        let mut traits = run.traits_of(failure).cloned().unwrap_or_default();
        if failure.sign.symptom == LOST_WAKE_UP {
            let write =
                run.trace[failure.request + 1..failure.length].iter().rfind(|it| it.writes());
            traits.extend(write.map(|write| format!("{WOKEN_BY}{}", write.name())));
        }
        traits
    }

    /// The cause, if the failing request itself is at fault.
    fn own_cause(&self) -> Cause {
        Cause::new(&self.failure.sign.command, self.traits(), &self.failure.sign.symptom)
    }
}

fn unconfirmed_cause(Failure { sign, .. }: &Failure) -> Cause {
    Cause::new(&sign.command, [UNCONFIRMED.into()].into(), &sign.symptom)
}

/// What came of running one plan several times.
#[derive(Default)]
struct Replays {
    ran: u32,
    failed: u32,
    last: Option<Sighting>,
    /// A fault that came in place of a wrong reply, and ended the replays.
    fault: Option<Sighting>,
}

/// What came of shrinking a failure.
enum Pursuit {
    Replayed(Sighting, Box<Replays>),
    /// It has come down to a known cause, whose finding may be at hand.
    Foregone(Option<Finding>),
    /// A replay has ended in a fault, in place of the wrong reply.
    Fault(Sighting),
    /// It does not happen again.
    Lost,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    Failure,
    Done,
}

pub struct Investigator<'a> {
    pub rig: &'a mut dyn Rig,
    pub known: Known,
    pub trails: Trails,
    pub stop: &'a AtomicBool,
}

impl Investigator<'_> {
    /// Gives the finding, and the traits of the request that failed before any shrinking. There is
    /// none if the failure comes down to a known cause's damage, if it looks known and could not be
    /// shrunk far enough to say otherwise, or if it `is_doubtful` and does not happen again. A wrong reply
    /// whose replay ends in a fault, as when memory is corrupt, gives the finding of that fault.
    pub fn investigate(
        &mut self,
        run: &Run,
        failure: &Failure,
        is_doubtful: bool,
    ) -> Result<Option<(Finding, Traits)>, Error> {
        let mut quarry = Quarry::new(run, failure, &self.known, self.rig.survey().profile.owned);
        let plan = run.reproducer(failure);
        let lost = |this: &Self| (!is_doubtful).then(|| this.unconfirmed(plan.clone(), failure));
        if failure.fatal {
            // Another job may have just learnt to avoid the request.
            self.known.allow(&failure.sign.command);
        }
        let pinned = match self.pin(&plan, &mut quarry, is_doubtful)? {
            Replays { last: Some(sighting), .. } => sighting,
            Replays { fault: Some(it), .. } => return self.investigate(&it.run, &it.failure, true),
            _ => return Ok(lost(self)),
        };
        if self.is_spoilt_by_a_move(&pinned, &quarry)?
            || self.is_a_consequence(&pinned, &mut quarry)?
        {
            return Ok(None);
        }
        let (first, started) = (pinned.own_cause(), Instant::now());
        if failure.fatal {
            self.known.allow(&first.command);
        }
        let (shrunk, replays) = match self.pursue(pinned, &mut quarry, failure.fatal)? {
            Pursuit::Replayed(shrunk, replays) => (shrunk, *replays),
            Pursuit::Foregone(finding) => return Ok(finding.map(|finding| (finding, first.when))),
            Pursuit::Fault(it) => return self.investigate(&it.run, &it.failure, true),
            Pursuit::Lost => return Ok(lost(self)),
        };
        let is_sure =
            quarry.tries == 1 && !failure.fatal && started.elapsed() < quarry.shrink_time();
        let finding = self.conclude(shrunk, replays, &quarry)?;
        if is_sure {
            self.trails.end_at(&finding.clone().into());
        }
        Ok(finding.filter(|finding| finding.failed_replays > 0 || !is_doubtful).map(|finding| {
            let is_own = quarry.is_pinned() && finding.cause.command == first.command;
            let traits = if is_own { first.when } else { finding.cause.when.clone() };
            (finding, traits)
        }))
    }

    /// Shrinks a failure and replays it. If the replays differ, it is shrunk again with more tries or patience.
    fn pursue(
        &mut self,
        mut best: Sighting,
        quarry: &mut Quarry,
        is_fatal: bool,
    ) -> Result<Pursuit, Error> {
        let (pinned, started) = (best.plan(), Instant::now());
        loop {
            let deadline = started + quarry.shrink_time();
            best = self.shrink_to_the_write(best, quarry, deadline)?;
            if let Some(cause) = self.known_fault(&best).cloned() {
                let finding = Finding::of_failure(cause, &Script::new(best.plan()), &best.failure);
                return Ok(Pursuit::Foregone(Some(finding)));
            } else if let Some(end) = self.trails.joined() {
                self.trails.end_at(&end);
                return Ok(Pursuit::Foregone(Option::clone(&end)));
            }
            let is_cut_short = Instant::now() > deadline && !is_fatal;
            if is_cut_short && best.run.is_explained(&best.failure, &self.known) {
                return Ok(Pursuit::Foregone(None));
            } else if is_cut_short && quarry.drop_explanation() {
                continue;
            }
            let replayed = Instant::now();
            let replays = self.confirm(&best, quarry, is_fatal)?;
            if let Some(fault) = replays.fault {
                return Ok(Pursuit::Fault(fault));
            } else if replays.failed == 0 && best.failure.is_silence() {
                if quarry.slow_down(replayed.elapsed())
                    && let Some(again) = self.sight(pinned.clone(), quarry)?
                {
                    best = again;
                    continue;
                }
                return Ok(Pursuit::Lost);
            } else if replays.failed == 0 && !quarry.is_pinned() {
                // A server can die of an earlier try, so this script may have lost what matters.
                return Ok(Pursuit::Lost);
            } else if replays.failed == replays.ran || quarry.tries > 1 || is_fatal {
                return Ok(Pursuit::Replayed(best, Box::new(replays)));
            }
            quarry.tries = FLAKY_TRIES;
        }
    }

    /// Replays a shrunk failure from empty.
    fn confirm(
        &mut self,
        shrunk: &Sighting,
        quarry: &Quarry,
        is_fatal: bool,
    ) -> Result<Replays, Error> {
        // A crash can depend on what is in memory, and a try that passes costs no restart.
        let (times, until) = match is_fatal {
            true if shrunk.failure.is_silence() => (1, Until::Failure),
            true => (FLAKY_TRIES, Until::Failure),
            false => (CONFIRMATIONS.max(2 * quarry.tries), Until::Done),
        };
        // The full wait has already been sat out for such a silence.
        let is_proven = shrunk.failure.is_silence() && self.known.has_sat_out(&shrunk.own_cause());
        let patient = quarry.waiting(if is_proven { SUSPICION } else { HANG });
        self.replay(&shrunk.plan(), &patient, times, until)
    }

    /// Makes the finding of a shrunk and replayed failure, unless it is a known cause's damage.
    fn conclude(
        &mut self,
        shrunk: Sighting,
        replays: Replays,
        quarry: &Quarry,
    ) -> Result<Option<Finding>, Error> {
        let Replays { ran, failed, last, .. } = replays;
        let sighting = last.unwrap_or(shrunk);
        // A script's second try is pipelined.
        let tries =
            if failed < ran { 10 * ran / failed.max(1) } else { 2 - u32::from(quarry.is_pinned()) };
        let (mut finding, culprit) = self.diagnose(&sighting, tries)?;
        // A script that could not be shrunk may need all that a known cause does.
        let Cause { command, when, shown_by, .. } = &finding.cause;
        let looks_known =
            finding.steps() > SHRUNK && shown_by.is_some() && self.known.does_damage(command, when);
        // A server can outlive the request that it dies of.
        let is_late =
            !quarry.is_pinned() && sighting.run.has_known_crasher(&sighting.failure, &self.known);
        if looks_known || is_late || self.is_hidden_damage(&sighting, culprit, quarry)? {
            return Ok(None);
        } else if failed == 0 && !quarry.is_fault() {
            // What is left of such a script, and whom its audits blame, is chance.
            finding.cause = unconfirmed_cause(&sighting.failure);
            finding.command.clone_from(&finding.cause.command);
        } else if !quarry.is_pinned() {
            finding.cause.when = Traits::from([IN_PIPELINE.into()]);
        } else if failed == ran {
            self.widen(&mut finding.cause, &sighting, culprit, quarry)?;
        }
        Ok(Some(Finding { replays: ran, failed_replays: failed, ..finding }))
    }

    /// Shrinks a failure. Damage is shrunk again with an audit's read, so that it ends alike from any plan.
    fn shrink_to_the_write(
        &mut self,
        start: Sighting,
        quarry: &mut Quarry,
        deadline: Instant,
    ) -> Result<Sighting, Error> {
        let mut best = self.shrink(start, quarry, deadline)?;
        // Plainer requests may have been left out for a fault that only some like them run into.
        if quarry.is_worth_a_restart() && self.known.may_be_fatal(&best.failure.sign.command) {
            self.known.allow(&best.failure.sign.command);
            best = self.shrink(best, quarry, deadline)?;
        }
        if quarry.tries == 1
            && self.trails.joined().is_none()
            && Instant::now() < deadline
            && let Some(shown) = self.damage(&best)?.and_then(|damage| damage.shown)
        {
            quarry.narrow(&shown.failure, 1);
            return self.shrink(shown, quarry, deadline);
        }
        Ok(best)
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
    ) -> Result<Replays, Error> {
        let is_fault = quarry.care >= Care::LockStep;
        let tries = if is_fault || is_doubtful { 2 } else { FLAKY_TRIES };
        let mut replays = self.replay(plan, quarry, tries, Until::Failure)?;
        if replays.last.is_none() && is_fault {
            quarry.care = Care::Describing;
            replays = self.replay(plan, quarry, 1, Until::Failure)?;
        }
        if let Some(sighting) = &replays.last {
            quarry.narrow(&sighting.failure, if replays.ran > 1 { FLAKY_TRIES } else { 1 });
        }
        Ok(replays)
    }

    fn unconfirmed(&self, plan: Plan, failure: &Failure) -> (Finding, Traits) {
        let cause = unconfirmed_cause(failure);
        let traits = cause.when.clone();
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
            let run = self.run(plan.clone(), quarry.care, quarry.patience)?;
            let found = run.failures.iter().rfind(|it| quarry.is(it, &run, &self.known)).cloned();
            let fault = run.failures.last().filter(|it| it.fatal && !quarry.is_fault()).cloned();
            if let Some(failure) = found {
                (replays.failed, replays.last) =
                    (replays.failed + 1, Some(Sighting { run, failure }));
            } else if let Some(failure) = fault {
                replays.fault = Some(Sighting { run, failure });
                break;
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
        Ok(self.replay(&plan, quarry, 1, Until::Failure)?.last)
    }

    /// Runs a plan for its wrong replies and the traits of its steps.
    fn describe(&mut self, plan: Plan) -> Result<Run, Error> {
        self.run(plan, Care::Describing, patience(self.rig, &self.known))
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
        let (mut best, mut error) = (start, None);
        self.trails.visit(&best);
        shrink(best.plan(), &mut |candidate| {
            let is_foregone = self.known_fault(&best).is_some() || self.trails.joined().is_some();
            if is_foregone || Instant::now() > deadline || self.rig.is_gone() {
                return Trial::Enough;
            }
            match self.improve(&best, &candidate, quarry) {
                Ok(None) => Trial::Passes,
                Ok(Some(sighting)) => {
                    best = sighting;
                    self.trails.visit(&best);
                    Trial::Fails(best.plan())
                }
                Err(cause) => {
                    error = Some(cause);
                    Trial::Enough
                }
            }
        });
        error.map_or(Ok(best), Err)
    }

    /// How a candidate fails, if it does so for the same reason as the best plan so far.
    fn improve(
        &mut self,
        best: &Sighting,
        candidate: &Plan,
        quarry: &Quarry,
    ) -> Result<Option<Sighting>, Error> {
        match self.replay(candidate, quarry, quarry.tries, Until::Failure)?.last {
            Some(new) if !self.slips_into_a_known_read(best, &new)? => Ok(Some(new)),
            _ => Ok(None),
        }
    }
}
