//! Runs numbered plans on one or more jobs until the time or the plans run out.

mod inaccuracy;
mod job;
mod recall;
mod shard;
mod stand_in;
mod triage;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{panic, thread};

use respcheck_models::Family;

pub use shard::Shard;

use super::Error;
use super::baseline::Baseline;
use super::rig::{Rig, TargetRig};
use super::summary::Summary;
use super::survey::{Identity, Survey};
use super::target::Target;
use job::{Shared, Work};
use stand_in::{StandIn, Token};

const GONE: &str = "the server stopped answering; with --spawn it would be restarted";

/// When a campaign ends.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// After exploring for so long. Shrinking takes extra time.
    Time(Duration),
    /// After the plans numbered below this.
    Plans(u64),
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
    /// Decides every plan.
    pub seed: u64,
    /// When to stop.
    pub limit: Limit,
    /// Which part of the plans to run.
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
            shard: Shard::WHOLE,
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

/// Makes the rig of each job after the first, on that job's thread.
pub type MakeRig<'a> = dyn Fn(&Survey) -> Result<Box<dyn Rig>, Error> + Sync + 'a;

/// The rigs that a campaign runs on.
pub struct Jobs<'a> {
    pub count: NonZeroUsize,
    /// How many more may explore while others wait on a fault. Their rigs are made only then.
    pub stand_ins: usize,
    pub another: &'a MakeRig<'a>,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl Jobs<'_> {
    fn work(&self, shared: &Shared, first: &mut dyn Rig, survey: &Survey) -> Work {
        let another = |stand_in: Option<StandIn>| {
            if stand_in.as_ref().is_some_and(|it| !it.await_turn()) {
                return Work::default();
            }
            match (self.another)(survey) {
                Ok(mut rig) => shared.work(&mut *rig, stand_in),
                // The machine may have no room for a server that nobody asked for.
                Err(_) if stand_in.is_some() => Work::default(),
                Err(error) => shared.give_up(error),
            }
        };
        thread::scope(|scope| {
            let running = Token::default();
            let stand_ins = (0..self.stand_ins).map(|rank| {
                let [stalled, running] = [&shared.stalled, &running].map(Arc::downgrade);
                Some(StandIn { rank, stalled, running })
            });
            let others = (1..self.count.get()).map(|_| None).chain(stand_ins);
            let others = Vec::from_iter(others.map(|role| scope.spawn(move || another(role))));
            let own = shared.work(first, None);
            drop(running);
            others
                .into_iter()
                .map(|job| job.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .fold(own, Work::add)
        })
    }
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
            stand_ins: 0,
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
        let (ledger, stale) = self.recall(first)?;
        let (shared, survey) = (Shared::new(self, ledger, jobs.progress), first.survey().clone());
        let mut total = jobs.work(&shared, first, &survey);
        let mut ledger = shared.into_ledger();
        if total.error.is_none()
            && let Some(finding) = self.show_inaccuracy(first, &total, &ledger.known())?
        {
            ledger.add(finding);
        }
        let findings = ledger.into_findings();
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
        let mut summary =
            Summary { seed: self.seed, plans: total.plans, seconds, stopped, ..summary };
        summary.add_stale(stale);
        Ok((summary, total.error))
    }
}
