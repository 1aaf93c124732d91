//! Runs numbered plans on one or more jobs until the time or the plans run out.

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use respcheck_models::Family;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Error;
use super::baseline::Baseline;
use super::cause::Cause;
use super::finding::Finding;
use super::investigate::Investigator;
use super::ledger::Ledger;
use super::plan::{Action, Plan, Step};
use super::replay::{accuracy_finding, reproduce};
use super::rig::{Rig, TargetRig};
use super::run::{Care, Conditions, Run, Tally};
use super::script::Script;
use super::session::HANG;
use super::summary::Summary;
use super::survey::{Identity, Survey};
use super::target::Target;

/// A job may shrink for half its exploring time, and for at least this long. Any more is taken
/// out of the exploring time.
const SHRINK_ALLOWANCE: Duration = Duration::from_secs(20);
/// The share of its time that a job spends on shrinking failures that look known, to see if they are.
const RECHECK_SHARE: f64 = 0.1;
/// On a server that is known to hang and can be restarted, this much silence ends a plan. It is a
/// finding only if a replay then stays silent for the full time.
const SUSPICION: Duration = Duration::from_secs(1);
/// How many plans with HyperLogLog trials are remembered, to build a script from.
const TRIAL_PLANS: usize = 4096;

/// When a campaign ends.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// After exploring for so long. Shrinking takes extra time.
    Time(Duration),
    /// After the plans numbered below this.
    Plans(u64),
}

/// One of several disjoint parts of a campaign, which together make up all of it.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: u64,
    count: NonZeroU64,
}

impl Shard {
    /// Part `index` of `count`, from 0.
    pub fn new(index: u64, count: u64) -> Option<Self> {
        Some(Shard { index, count: NonZeroU64::new(count)? }).filter(|_| index < count)
    }

    /// The number of this shard's plan in a round. Each round deals the next `count` plans out from
    /// another start, since a plan's kind follows from its number and every shard needs each kind.
    fn plan(self, round: u64) -> u64 {
        let start = xxh3_64_with_seed(&[], round) % self.count;
        round.saturating_mul(self.count.get()).saturating_add((start + self.index) % self.count)
    }
}

/// What to explore, and for how long. Equal seeds give equal plans.
///
/// ```
/// use respcheck::{Campaign, Family, Limit, Remote};
///
/// # let server = respcheck::Embedded::default();
/// # let _ = || -> Result<_, respcheck::Error> {
/// // Or any type that implements `Target`.
/// let server = Remote::new("redis://127.0.0.1:6379".parse()?);
/// # Ok(server) };
/// let families = vec![Family::Hash, Family::List];
/// let campaign = Campaign { families, limit: Limit::Plans(20), ..Campaign::default() };
/// campaign.run(server)?.assert_clean();
/// # Ok::<(), respcheck::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Campaign {
    pub seed: u64,
    pub limit: Limit,
    pub shard: Shard,
    /// The families of commands to explore.
    pub families: Vec<Family>,
    /// Whether to stop at the first new finding.
    pub fail_fast: bool,
    /// Causes that count as known.
    pub baseline: Baseline,
    /// Whose intended behaviour to demand, as in `"redis-7.2".parse()`; by default it is detected.
    pub dialect: Option<Identity>,
    /// Set it to end the campaign early. The server is cleaned up first.
    pub stop: Arc<AtomicBool>,
}

impl Default for Campaign {
    /// Ten seconds of every family from seed 0, with no baseline.
    fn default() -> Self {
        Campaign {
            seed: 0,
            limit: Limit::Time(Duration::from_secs(10)),
            shard: Shard { index: 0, count: NonZeroU64::MIN },
            families: Family::ALL.to_vec(),
            fail_fast: false,
            baseline: Baseline::default(),
            dialect: None,
            stop: Arc::default(),
        }
    }
}

/// How far a campaign has come.
#[derive(Clone, Copy)]
pub struct Progress {
    /// From 0 to 1.
    pub done: f64,
    pub judged: u64,
    pub new_findings: usize,
}

/// The rigs that a campaign runs on.
pub struct Jobs<'a> {
    pub count: NonZeroUsize,
    /// Makes the rig of each job after the first, on that job's thread.
    pub another: &'a (dyn Fn(&Survey) -> Result<Box<dyn Rig>, Error> + Sync),
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Campaign {
    /// Checks a target, which must be empty.
    pub fn run(&self, target: impl Target + 'static) -> Result<Summary, Error> {
        self.run_alone(&mut TargetRig::meet(Box::new(target), self.dialect.as_ref(), &|_| true)?)
    }

    #[doc(hidden)]
    pub fn run_alone(&self, rig: &mut dyn Rig) -> Result<Summary, Error> {
        let jobs = Jobs {
            count: NonZeroUsize::MIN,
            another: &|_| unreachable!("there is one job"),
            progress: &|_| {},
        };
        match self.run_jobs(rig, &jobs)? {
            (_, Some(error)) => Err(error),
            (summary, None) => Ok(summary),
        }
    }

    /// Gives what was found, and the error that cut the run short if one did.
    #[doc(hidden)]
    pub fn run_jobs(
        &self,
        first: &mut dyn Rig,
        jobs: &Jobs,
    ) -> Result<(Summary, Option<Error>), Error> {
        first.survey_mut().profile.families.clone_from(&self.families);
        let shared = Shared {
            campaign: self,
            progress: jobs.progress,
            ledger: Mutex::default(),
            rounds: 0.into(),
            judged: 0.into(),
            halt: false.into(),
        };
        let stale = self.recall(first, &mut shared.ledger())?;
        let survey = first.survey().clone();
        let mut total = thread::scope(|scope| {
            let another =
                || Ok(shared.work(&mut *(jobs.another)(&survey).inspect_err(|_| shared.halt())?));
            let others: Vec<_> = (1..jobs.count.get()).map(|_| scope.spawn(another)).collect();
            let joined =
                [Ok(shared.work(first))].into_iter().chain(others.into_iter().map(|job| {
                    job.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }));
            joined
                .map(|work| {
                    work.unwrap_or_else(|error| Work { error: Some(error), ..Work::default() })
                })
                .fold(Work::default(), Work::add)
        });
        if total.error.is_none() && total.tally.accuracy.failure().is_some() {
            let finding = self.show_inaccuracy(first, &total, &shared)?;
            shared.ledger().add(finding);
        }
        let findings = std::mem::take(&mut *shared.ledger()).into_findings();
        if total.tally.judged() == 0 && findings.iter().all(|finding| finding.known) {
            return Err(total.error.unwrap_or(Error::NothingChecked(
                "no plan ran, or the server has none of the commands asked for",
            )));
        }
        if first.is_gone() && findings.iter().all(|finding| finding.known) {
            total.error.get_or_insert(Error::Unusable {
                target: survey.identity.to_string(),
                why: GONE.into(),
            });
        }
        let stopped =
            total.error.as_ref().map(Error::to_string).or(first.is_gone().then(|| GONE.into()));
        let summary = Summary::new(&survey, &total.tally, total.digest, findings);
        let seconds = total.exploring.as_secs_f64();
        Ok((
            Summary { seed: self.seed, plans: total.plans, seconds, stale, stopped, ..summary },
            total.error,
        ))
    }

    /// Replays the baseline's entries, and gives those that no longer fail.
    fn recall(&self, rig: &mut dyn Rig, ledger: &mut Ledger) -> Result<Vec<Cause>, Error> {
        let Survey { identity, profile, .. } = rig.survey().clone();
        let mut stale = Vec::new();
        for entry in self.baseline.entries_for(&identity) {
            let cause = &entry.cause;
            ledger.excuse(cause.clone(), entry.reason.clone());
            let family =
                respcheck_models::command(cause.command.as_bytes()).map(|command| command.family);
            let would_end_server =
                !profile.owned && matches!(cause.symptom.as_str(), "crash" | "hang");
            let is_left_out =
                family.is_some_and(|family| !self.families.contains(&family)) && !cause.is_fatal();
            if would_end_server {
                ledger.avoid(cause, &cause.when);
            } else if !is_left_out {
                let Some(finding) = reproduce(rig, entry, &self.stop)? else {
                    stale.push(cause.clone());
                    continue;
                };
                // The script outlasts any change to how causes are described.
                if cause.quirk().is_none() {
                    ledger.alias(finding.cause.clone(), cause.clone());
                }
                if cause.is_fatal() {
                    ledger.avoid(cause, &cause.when);
                }
                ledger.add(Finding { cause: cause.clone(), ..finding });
            }
        }
        Ok(stale)
    }

    /// Joins plans with HyperLogLog trials into one script, until it breaks a bound by itself.
    fn show_inaccuracy(
        &self,
        rig: &mut dyn Rig,
        total: &Work,
        shared: &Shared,
    ) -> Result<Finding, Error> {
        let known = shared.ledger().known();
        let mut script =
            Script { overlooked: known.overlooked.clone(), ..Script::new(Plan::new()) };
        let suspects =
            total.tally.accuracy.failure().map(|failure| failure.cardinalities).unwrap_or_default();
        let is_suspect = |step: &Step| {
            step.request()
                .and_then(|request| request.estimates)
                .is_some_and(|size| suspects.contains(&size))
        };
        let mut plans: Vec<_> = total
            .trial_plans
            .iter()
            .map(|&number| (rig.plan(self.seed, number).iter().rposition(is_suspect), number))
            .collect();
        plans.sort_unstable();
        let (mut tally, started) = (Tally::default(), Instant::now());
        for (last, number) in plans.into_iter().filter_map(|(last, number)| Some((last?, number))) {
            let mut plan = rig.plan(self.seed, number);
            plan.truncate(last + 1);
            let keys: std::collections::BTreeSet<_> =
                plan.iter().flat_map(Step::keys).map(Vec::from).collect();
            plan.push(Step { client: 0, action: Action::Disconnect });
            plan.push(Step::send(0, [b"DEL".to_vec()].into_iter().chain(keys).collect()));
            tally.add(
                &rig.run(plan.clone(), Conditions::new(&known, Care::Exploring, &self.stop))?.tally,
            );
            script.plan.append(&mut plan);
            if tally.accuracy.failure().is_some() || started.elapsed() > SHRINK_ALLOWANCE {
                break;
            }
        }
        let unconfirmed = || {
            accuracy_finding(&total.tally, &script)
                .map(|finding| Finding { failed_replays: 0, ..finding })
        };
        Ok(accuracy_finding(&tally, &script)
            .or_else(unconfirmed)
            .expect("the run's trials break a bound"))
    }
}

const GONE: &str = "the server stopped answering; with --spawn it would be restarted";

/// What one job, or all of them, did.
#[derive(Default)]
struct Work {
    plans: u64,
    tally: Tally,
    digest: u64,
    trial_plans: Vec<u64>,
    exploring: Duration,
    error: Option<Error>,
}

impl Work {
    fn add(mut self, other: Work) -> Work {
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
struct Shared<'a> {
    campaign: &'a Campaign,
    progress: &'a (dyn Fn(Progress) + Sync),
    ledger: Mutex<Ledger>,
    rounds: AtomicU64,
    judged: AtomicU64,
    halt: AtomicBool,
}

impl Shared<'_> {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn halt(&self) {
        self.halt.store(true, Ordering::Relaxed);
    }

    fn work(&self, rig: &mut dyn Rig) -> Work {
        let mut job = Job {
            shared: self,
            rig,
            work: Work::default(),
            shrinking: Duration::ZERO,
            rechecking: Duration::ZERO,
        };
        job.work.error = job.explore().inspect_err(|_| self.halt()).err();
        job.work
    }
}

struct Job<'a> {
    shared: &'a Shared<'a>,
    rig: &'a mut dyn Rig,
    work: Work,
    shrinking: Duration,
    /// The part of `shrinking` that went to failures which looked known.
    rechecking: Duration,
}

impl Job<'_> {
    fn explore(&mut self) -> Result<(), Error> {
        let Campaign { seed, limit, shard, stop, .. } = self.shared.campaign;
        let started = Instant::now();
        while !self.shared.halt.load(Ordering::Relaxed) && !self.rig.is_gone() {
            let number = shard.plan(self.shared.rounds.fetch_add(1, Ordering::Relaxed));
            let done = match *limit {
                Limit::Plans(plans) if number >= plans => break,
                Limit::Plans(plans) => number as f64 / plans as f64,
                Limit::Time(time) => {
                    let spent = started
                        .elapsed()
                        .saturating_sub(self.shrinking.min(SHRINK_ALLOWANCE.max(time / 2)));
                    if spent >= time {
                        break;
                    }
                    spent.div_duration_f64(time)
                }
            };
            let known = self.shared.ledger().known();
            let suspects = known.hangs && self.rig.survey().profile.owned;
            let patience = if suspects { SUSPICION } else { HANG };
            let conditions =
                Conditions { patience, ..Conditions::new(&known, Care::Exploring, stop) };
            let run = self.rig.run(self.rig.plan(*seed, number), conditions)?;
            self.work.exploring = started.elapsed().saturating_sub(self.shrinking);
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
            self.follow_up(&run, number, suspects)?;
            let judged = run.tally.judged();
            let judged = judged + self.shared.judged.fetch_add(judged, Ordering::Relaxed);
            let new_findings = self.shared.ledger().new_findings();
            (self.shared.progress)(Progress { done, judged, new_findings });
        }
        Ok(())
    }

    /// Shrinks those of a run's failures that may be news.
    fn follow_up(&mut self, run: &Run, number: u64, suspects: bool) -> Result<(), Error> {
        let Campaign { stop, fail_fast, .. } = self.shared.campaign;
        for failure in &run.failures {
            let fingerprint = run.fingerprint(failure);
            let (known, settled) = {
                let ledger = self.shared.ledger();
                (ledger.known(), ledger.is_settled(fingerprint))
            };
            let explained = run.is_explained(failure, &known);
            let may_recheck = self.rechecking <= self.work.exploring.mul_f64(RECHECK_SHARE);
            let is_overlooked =
                failure.quirk.is_some_and(|quirk| known.overlooked.contains(&quirk));
            if !failure.fatal && (settled || is_overlooked || (explained && !may_recheck)) {
                continue;
            }
            let started = Instant::now();
            let mut investigator =
                Investigator { rig: &mut *self.rig, known: (*known).clone(), stop };
            let (finding, traits) = investigator.investigate(run, failure)?;
            self.shrinking += started.elapsed();
            self.rechecking += started.elapsed() * u32::from(explained);
            // A quirk that has since been found everywhere leaves other failures with nothing to stand on.
            let is_doubtful = (suspects && failure.is_silence())
                || run.failures.iter().any(|other| other.quirk.is_some());
            if finding.failed_replays == 0 && is_doubtful {
                continue;
            }
            let finding = Finding {
                plan: Some(number),
                found_after: self.work.exploring.as_secs_f64(),
                ..finding
            };
            let mut ledger = self.shared.ledger();
            ledger.settle(failure, (fingerprint, explained), &traits, finding);
            if *fail_fast && ledger.new_findings() > 0 {
                self.shared.halt();
                break;
            }
        }
        Ok(())
    }
}
