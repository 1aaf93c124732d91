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
    /// The folder for the reports and the findings' scripts
    #[arg(long, value_name = "DIR", default_value = "respcheck-out")]
    out: PathBuf,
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
                Baseline::accept(path, &[], &Identity::engine())?;
                Baseline::read(path)?
            }
            Some(path) if !self.strict => Baseline::read(path)?,
            _ => Baseline::default(),
        };
        std::fs::create_dir_all(&self.out).map_err(Error::file(&self.out))?;
        Ok(if self.strict { Baseline::default() } else { built_in.and(own) })
    }

    /// Writes and prints the report. `target` are the arguments that lead `replay` to the same server.
    pub fn finish(
        &self,
        (summary, error): (Summary, Option<Error>),
        server: &Identity,
        target: &[String],
    ) -> anyhow::Result<Outcome> {
        let report = Report::new(summary);
        report.write(&self.out)?;
        let mut text = report::terminal(&report, &self.out, target);
        let mut has_news = report.summary.new_findings().next().is_some();
        if let Some(path) = self.known.as_ref().filter(|_| self.accept && error.is_none()) {
            let added = Baseline::accept(path, &report.summary.findings, server)?;
            text += &format!("Accepted {added} into {}\n", path.display());
            has_news = false;
        }
        // A closed pipe must not change the exit status.
        let _ = io::stdout().write_all(text.as_bytes());
        match error {
            Some(error) => Err(error.into()),
            None if has_news => Ok(Outcome::NewFinding),
            None => Ok(Outcome::Clean),
        }
    }
}
