//! What a run has to say.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::accuracy::Row;
use super::cause::Cause;
use super::finding::Finding;
use super::run::Tally;
use super::survey::Survey;

/// The outcome of a campaign or a replay.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The server's name and version.
    pub server: String,
    /// The campaign's seed.
    pub seed: u64,
    /// How many plans ran.
    pub plans: u64,
    /// Replies judged while exploring.
    pub commands_checked: u64,
    /// Time spent exploring.
    pub seconds: f64,
    /// For each command, how many replies were judged.
    pub commands: BTreeMap<String, u64>,
    /// For each command, how many of those replies were neither errors nor `QUEUED`.
    pub succeeded: BTreeMap<String, u64>,
    /// The commands and options that the server lacks.
    pub unsupported: BTreeSet<String>,
    /// The sum of a hash of each plan's number, requests and replies, so shards' digests add up.
    pub digest: String,
    /// New findings first.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// Baseline entries whose scripts no longer fail.
    pub stale: Vec<Cause>,
    /// The error of HyperLogLog estimates, by cardinality.
    pub hll: Vec<Row>,
    /// Steps left out because a known cause would have ended their plan.
    pub skipped: u64,
    /// Plans given up because the models could not be sure of a reply.
    pub abandoned: u64,
    /// For each kind of fault, how often a simulation injected it.
    pub faults: BTreeMap<String, u64>,
    /// How much time passed on a simulation's clock.
    pub simulated_seconds: f64,
    /// Why the run ended early, if it did.
    pub stopped: Option<String>,
}

impl Summary {
    pub(crate) fn new(survey: &Survey, tally: &Tally, digest: u64, findings: Vec<Finding>) -> Self {
        let counts = |pick: fn(&(u64, u64)) -> u64| {
            tally.replies.iter().map(|(name, counts)| (name.to_string(), pick(counts))).collect()
        };
        Summary {
            server: survey.identity.to_string(),
            commands_checked: tally.judged(),
            commands: counts(|counts| counts.0),
            succeeded: counts(|counts| counts.1),
            unsupported: survey.support.list(),
            digest: format!("{digest:016x}"),
            findings,
            hll: tally.accuracy.rows(),
            skipped: tally.skipped,
            abandoned: tally.abandoned,
            faults: tally.faults.iter().map(|(kind, count)| (kind.to_string(), *count)).collect(),
            simulated_seconds: tally.simulated_millis as f64 / 1000.0,
            ..Summary::default()
        }
    }

    /// Names entries whose scripts have passed, unless they have excused a finding since.
    pub(crate) fn add_stale(&mut self, causes: Vec<Cause>) {
        self.stale.extend(causes);
        self.stale.sort();
        self.stale.dedup();
        self.stale.retain(|cause| !self.findings.iter().any(|it| it.known && it.cause == *cause));
    }

    /// The findings that no baseline lists.
    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.known)
    }

    /// Panics with each new finding's script, if there is one or the run ended early.
    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(self.new_findings().next().is_none() && self.stopped.is_none(), "{self}");
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { seed, plans, commands_checked, .. } = self;
        let new = self.new_findings().count();
        writeln!(
            f,
            "seed {seed}: {plans} plans, {commands_checked} replies judged, {new} new findings"
        )?;
        self.stopped.iter().try_for_each(|why| writeln!(f, "stopped early: {why}"))?;
        self.new_findings().try_for_each(|finding| write!(f, "\n{finding}"))
    }
}
