//! `respcheck replay`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;

use super::output::OutputArgs;
use super::target::{Place, TargetArgs};
use super::{Outcome, stop_on_signals};
use crate::check::Error;
use crate::check::baseline::Baseline;
use crate::check::generate::plan_from_bytes;
use crate::check::plan::{Action, Step};
use crate::check::profile::Profile;
use crate::check::replay::{replay, replay_and_shrink};
use crate::check::rig::Rig;
use crate::check::script::Script;
use crate::sim::{Real, Simulator};

/// Runs one script, and has the models judge every reply
#[derive(Args)]
pub struct Replay {
    /// One command a line, as for redis-cli
    file: PathBuf,
    /// Shrinks each failure before reporting it
    #[arg(long)]
    shrink: bool,
    /// FILE is an input of the `plans` fuzz target, to be turned into a shrunk script
    #[arg(long, conflicts_with_all = ["url", "spawn"])]
    fuzz_input: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Replay {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let script = self.script()?;
        let place = self.target.place()?;
        // Whoever replays a bug wants to see it, so the built-in baseline stays out.
        let baseline = self.output.prepare(Baseline::default())?;
        let stop = stop_on_signals()?;
        if script.is_simulation() {
            ensure!(
                matches!(place, Place::Embedded),
                "a simulation's script runs only on respcheck's own server"
            );
            let mut rig = Simulator::new(Real);
            let summary = replay(&mut rig, &script, &baseline, &stop)?;
            return self.output.finish((summary, None), &rig.survey().identity, &[]);
        }
        let audits = script.plan.iter().any(|step| step.action == Action::Audit);
        let mut rig = self.target.first_rig(&place, &|command| {
            // Naming a cause takes an audit, and so any read.
            audits
                || !command.writes
                || script
                    .plan
                    .iter()
                    .filter_map(Step::command)
                    .any(|used| used.name == command.name)
        })?;
        let judge = if self.shrink || self.fuzz_input { replay_and_shrink } else { replay };
        let summary = judge(&mut rig, &script, &baseline, &stop)?;
        self.output.finish(
            (summary, None),
            &rig.survey.identity,
            &self.target.replay_arguments(&place),
        )
    }

    fn script(&self) -> anyhow::Result<Script> {
        let bytes = std::fs::read(&self.file).map_err(Error::file(&self.file))?;
        if self.fuzz_input {
            return Ok(Script::new(plan_from_bytes(&bytes, &Profile::embedded())));
        }
        Script::parse(&bytes).with_context(|| self.file.display().to_string())
    }
}
