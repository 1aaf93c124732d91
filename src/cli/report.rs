//! `respcheck report`

use std::path::PathBuf;

use clap::Args;

use super::Outcome;
use super::output::OutArg;
use crate::report;

/// Merges the reports of several runs, such as a campaign's shards, and folds duplicates
#[derive(Args)]
#[command(after_help = "Example:\n  respcheck report shard-0 shard-1 --out merged")]
pub struct Report {
    /// The runs' --out folders
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    out: OutArg,
}

impl Report {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let summaries: Vec<_> =
            self.folders.iter().map(|folder| report::read(folder)).collect::<Result<_, _>>()?;
        let summary = summaries.into_iter().reduce(report::merge).unwrap_or_default();
        let report = self.out.publish(summary, &[])?;
        match (&report.summary.stopped, Outcome::of(&report.summary)) {
            (Some(why), Outcome::Clean) => anyhow::bail!("a run stopped early: {why}"),
            (_, outcome) => Ok(outcome),
        }
    }
}
