//! The arguments that say what is already known, and where the report goes.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use super::Outcome;
use crate::check::Error;
use crate::check::baseline::Baseline;
use crate::check::summary::Summary;
use crate::check::survey::Identity;
use crate::report::{self, Report};

#[derive(Args)]
#[command(next_help_heading = "Findings")]
pub struct OutputArgs {
    #[command(flatten)]
    out: OutArg,
    /// A baseline of accepted causes, which do not fail the run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Adds the new findings to the --known file
    #[arg(long, requires = "known")]
    accept: bool,
    /// Loads no baseline, not even the built-in one of Redis's and Valkey's bugs
    #[arg(long)]
    strict: bool,
}

impl OutputArgs {
    /// `built_in` and the user's baseline. Whatever would fail at the end of a long run fails here.
    pub fn prepare(&self, built_in: Baseline) -> Result<Baseline, Error> {
        let own = match &self.known {
            Some(path) if self.accept => {
                Baseline::accept(path, &[], &[], &Identity::engine())?;
                Baseline::read(path)?
            }
            Some(path) if !self.strict => Baseline::read(path)?,
            _ => Baseline::default(),
        };
        std::fs::create_dir_all(&self.out.out).map_err(Error::file(&self.out.out))?;
        Ok(if self.strict { Baseline::default() } else { built_in.and(own) })
    }

    /// Writes and prints the report. `target` are the arguments that lead `replay` to the same server.
    pub fn finish(
        &self,
        (summary, error): (Summary, Option<Error>),
        server: &Identity,
        target: &[String],
    ) -> anyhow::Result<Outcome> {
        let Report { summary, .. } = self.out.publish(summary, target)?;
        match (error, &self.known) {
            (Some(error), _) => Err(error.into()),
            (None, Some(path)) if self.accept => {
                let added = Baseline::accept(path, &summary.findings, &summary.stale, server)?;
                print(&format!("Accepted {added} into {}\n", path.display()));
                Ok(Outcome::Clean)
            }
            (None, _) => Ok(Outcome::of(&summary)),
        }
    }
}

#[derive(Args)]
pub struct OutArg {
    /// The folder for the reports and the findings' scripts
    #[arg(long, value_name = "DIR", default_value = "respcheck-out")]
    out: PathBuf,
}

impl OutArg {
    /// Writes the reports and prints the summary.
    pub fn publish(&self, summary: Summary, target: &[String]) -> Result<Report, Error> {
        let report = Report::new(summary);
        // Printed first, so that a folder which cannot be written loses nothing.
        print(&report::terminal(&report, &self.out, target));
        report.write(&self.out).map(|()| report)
    }
}

/// A closed pipe must not change the exit status.
fn print(text: &str) {
    let _ = io::stdout().write_all(text.as_bytes());
}
