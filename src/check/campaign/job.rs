//! One job: takes the next plan, runs it, and follows up on what went wrong.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::stand_in::{StandIn, Token};
use super::triage::{Candidate, Triage};
use super::{Campaign, Limit, Progress};
use crate::check::Error;
use crate::check::finding::Finding;
use crate::check::generate::{is_drill, rest_of_drill};
use crate::check::investigate::{Investigator, Trails, patience};
use crate::check::ledger::Ledger;
use crate::check::plan::Plan;
use crate::check::rig::Rig;
use crate::check::run::{Care, Conditions, Run, Tally};
use crate::check::session::HANG;

/// A job may shrink for as long as it explores, within these bounds, or else for half as long. Any more
/// is taken out of the exploring time.
pub const SHRINK_ALLOWANCE: Duration = Duration::from_secs(20);
const FULL_ALLOWANCE: Duration = Duration::from_secs(100);
/// How many plans with HyperLogLog trials are remembered, to build a script from.
const TRIAL_PLANS: usize = 4096;

/// What one job, or all of them, did.
#[derive(Default)]
pub struct Work {
    pub plans: u64,
    pub tally: Tally,
    pub digest: u64,
    pub trial_plans: Vec<u64>,
    pub exploring: Duration,
    pub error: Option<Error>,
}

impl Work {
    pub fn add(mut self, other: Work) -> Work {
        self.plans += other.plans;
        self.tally.add(&other.tally);
        self.digest = self.digest.wrapping_add(other.digest);
        self.trial_plans.extend(other.trial_plans);
        self.exploring = self.exploring.max(other.exploring);
        self.error = self.error.or(other.error);
        self
    }
}

/// What a campaign's jobs have in common.
pub struct Shared<'a> {
    campaign: &'a Campaign,
    progress: &'a (dyn Fn(Progress) + Sync),
    ledger: Mutex<Ledger>,
    triage: Mutex<Triage>,
    trails: Trails,
    pub stalled: Token,
    rounds: AtomicU64,
    judged: AtomicU64,
    halt: AtomicBool,
}

impl<'a> Shared<'a> {
    pub fn new(
        campaign: &'a Campaign,
        ledger: Ledger,
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        Shared {
            campaign,
            progress,
            ledger: ledger.into(),
            triage: Mutex::default(),
            trails: Trails::default(),
            stalled: Token::default(),
            rounds: 0.into(),
            judged: 0.into(),
            halt: false.into(),
        }
    }

    pub fn into_ledger(self) -> Ledger {
        self.ledger.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the campaign for a job that cannot start.
    pub fn give_up(&self, error: Error) -> Work {
        self.halt();
        Work { error: Some(error), ..Work::default() }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn triage(&self) -> MutexGuard<'_, Triage> {
        self.triage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn halt(&self) {
        self.halt.store(true, Ordering::Relaxed);
    }

    pub fn work(&self, rig: &mut dyn Rig, stand_in: Option<StandIn>) -> Work {
        let mut job = Job {
            shared: self,
            rig,
            stand_in,
            work: Work::default(),
            shrinking: Duration::ZERO,
            leads: Vec::new(),
        };
        job.work.error = job.explore().inspect_err(|_| self.halt()).err();
        job.work
    }
}

/// Whether a plan's cases come again. Those of a lead or a drill do not, and they are quick to shrink.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Chance {
    Recurs,
    Once,
}

struct Job<'a> {
    shared: &'a Shared<'a>,
    rig: &'a mut dyn Rig,
    stand_in: Option<StandIn>,
    work: Work,
    shrinking: Duration,
    /// Plans that new findings suggest, and what is left of drills that a failure has ended.
    leads: Vec<Plan>,
}

impl Job<'_> {
    fn explore(&mut self) -> Result<(), Error> {
        let Campaign { seed, limit, shard, stop, .. } = self.shared.campaign;
        let started = Instant::now();
        while self.await_turn() && !self.shared.halt.load(Ordering::Relaxed) && !self.rig.is_gone()
        {
            let number = shard.plan(self.shared.rounds.fetch_add(1, Ordering::Relaxed));
            let done = match *limit {
                Limit::Plans(plans) if number >= plans => break,
                Limit::Plans(plans) => number as f64 / plans as f64,
                Limit::Time(_) if self.is_out_of_time(started) => break,
                Limit::Time(time) => self.spent(started, time).div_duration_f64(time),
            };
            let plan = self.rig.plan(*seed, number);
            let chance = if is_drill(&plan) { Chance::Once } else { Chance::Recurs };
            let (run, suspects) = self.run(plan)?;
            let exploring = started.elapsed().saturating_sub(self.shrinking);
            self.shared.triage().explored(exploring.saturating_sub(self.work.exploring));
            self.work.exploring = exploring;
            self.work.plans += 1;
            self.work.tally.add(&run.tally);
            self.work.digest =
                self.work.digest.wrapping_add(xxh3_64_with_seed(&number.to_le_bytes(), run.digest));
            if self.work.trial_plans.len() < TRIAL_PLANS && !run.tally.accuracy.rows().is_empty() {
                self.work.trial_plans.push(number);
            }
            if stop.load(Ordering::Relaxed) {
                return Err(Error::Interrupted);
            }
            self.follow_up(&run, number, suspects, chance)?;
            self.follow_leads(number, started)?;
            let judged = run.tally.judged();
            let judged = judged + self.shared.judged.fetch_add(judged, Ordering::Relaxed);
            let new_findings = self.shared.ledger().new_findings();
            (self.shared.progress)(Progress { done, judged, new_findings });
        }
        Ok(())
    }

    /// A stand-in's wait is no part of its exploring, and so it counts as shrinking.
    fn await_turn(&mut self) -> bool {
        let Some(stand_in) = &self.stand_in else { return true };
        let started = Instant::now();
        let is_needed = stand_in.await_turn();
        self.shrinking += started.elapsed();
        is_needed
    }

    /// How much of its `time` the job has used.
    fn spent(&self, started: Instant, time: Duration) -> Duration {
        let allowance = time.clamp(SHRINK_ALLOWANCE, FULL_ALLOWANCE).max(time / 2);
        started.elapsed().saturating_sub(self.shrinking.min(allowance))
    }

    fn is_out_of_time(&self, started: Instant) -> bool {
        matches!(self.shared.campaign.limit, Limit::Time(time) if self.spent(started, time) >= time)
    }

    /// Runs a plan, and tells whether silence was taken for a hang before the full wait.
    fn run(&mut self, plan: Plan) -> Result<(Run, bool), Error> {
        let known = self.shared.ledger().known();
        let patience = patience(self.rig, &known);
        let conditions = Conditions::new(&known, Care::Exploring, &self.shared.campaign.stop);
        let drill = is_drill(&plan).then(|| plan.clone());
        let run = self.rig.run(plan, Conditions { patience, ..conditions })?;
        if let Some(drill) = drill.filter(|_| run.is_cut_short) {
            let [before, after] = rest_of_drill(&drill, run.steps());
            // A fault voids the verdicts on the replies before it.
            let is_void = run.failures.iter().any(|failure| failure.fatal);
            let parts = [after].into_iter().chain(is_void.then_some(before));
            self.leads.extend(parts.filter(|part| !part.is_empty()));
        }
        Ok((run, patience < HANG))
    }

    /// Puts new findings to their commands' kin, which would otherwise turn up one seed at a time.
    fn follow_leads(&mut self, number: u64, started: Instant) -> Result<(), Error> {
        while !self.shared.halt.load(Ordering::Relaxed)
            && !self.is_out_of_time(started)
            && let Some(plan) = self.leads.pop()
        {
            let sent = Instant::now();
            let (run, suspects) = self.run(plan)?;
            self.shrinking += sent.elapsed();
            self.follow_up(&run, number, suspects, Chance::Once)?;
        }
        Ok(())
    }

    /// Shrinks those of a run's failures that may be news.
    fn follow_up(
        &mut self,
        run: &Run,
        number: u64,
        suspects: bool,
        chance: Chance,
    ) -> Result<(), Error> {
        let Campaign { stop, fail_fast, families, .. } = self.shared.campaign;
        let (shrunk_before, found_before) = (self.shrinking, self.shared.ledger().new_findings());
        for failure in &run.failures {
            // One long plan on a slow server must not use up the run. Other plans will show the rest.
            if self.shrinking - shrunk_before > SHRINK_ALLOWANCE
                && self.shared.ledger().new_findings() > found_before
                && !failure.fatal
            {
                continue;
            }
            let fingerprint = run.fingerprint(failure);
            let (known, settled) = {
                let ledger = self.shared.ledger();
                (ledger.known(), ledger.is_settled(fingerprint))
            };
            let explained = run.is_explained(failure, &known);
            let candidate =
                (chance == Chance::Recurs).then(|| Candidate::new(run, failure, explained));
            let is_admitted = candidate.as_ref().is_none_or(|it| self.shared.triage().admits(it));
            let is_overlooked =
                failure.quirk.is_some_and(|quirk| known.overlooked.contains(&quirk));
            if !failure.fatal && (settled || is_overlooked || !is_admitted) {
                continue;
            }
            let is_doubtful = suspects && failure.is_silence()
                || explained && !failure.fatal
                || run.casts_doubt_on(failure, &known);
            let _stalled = failure.fatal.then(|| self.shared.stalled.clone());
            let started = Instant::now();
            let (known, trails) = ((*known).clone(), self.shared.trails.clone());
            let mut investigator = Investigator { rig: &mut *self.rig, known, trails, stop };
            let outcome = investigator.investigate(run, failure, is_doubtful)?;
            if let Some((Finding { cause, .. }, _)) = &outcome {
                self.shared.campaign.reconsider(self.rig, cause, || self.shared.ledger())?;
            }
            self.shrinking += started.elapsed();
            let mut ledger = self.shared.ledger();
            let mut is_news = false;
            if let Some((finding, traits)) = outcome {
                let (plan, found_after) = (Some(number), self.work.exploring.as_secs_f64());
                let found = Finding { plan, found_after, ..finding.clone() };
                is_news = ledger.settle(failure, (fingerprint, explained), &traits, found);
                if is_news {
                    self.leads.extend(finding.twins(families));
                }
            }
            if let Some(candidate) = candidate {
                self.shared.triage().note(candidate, started.elapsed(), is_news);
            }
            if *fail_fast && ledger.new_findings() > 0 {
                self.shared.halt();
                break;
            }
        }
        Ok(())
    }
}
