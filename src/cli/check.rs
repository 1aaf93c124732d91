//! `respcheck check`

use std::num::NonZeroUsize;

use clap::Args;

use super::Outcome;
use super::campaign::{CampaignArgs, run_with_progress};
use super::output::OutputArgs;
use super::target::{Place, TargetArgs};
use crate::check::baseline::Baseline;

const EXAMPLES: &str = "\
Examples:
  respcheck check --seed 7 --plans 1000 --only stream,geo
  respcheck check redis://:PASSWORD@127.0.0.1:6379 --time 2m
  respcheck check --spawn 'my-server --port {port} --dir {dir}' --known known.toml --accept";

/// Runs generated plans on a server, and has the models judge every reply
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Check {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let place = self.target.place()?;
        let campaign = self.campaign.campaign(self.output.prepare(Baseline::shipped())?)?;
        let mut rig = self.target.first_rig(&place, &|_| true)?;
        let jobs = match place {
            Place::Running(_) => (NonZeroUsize::MIN, 0),
            Place::Embedded => (self.campaign.jobs(), 0),
            Place::Launched(_) => (self.campaign.jobs(), self.campaign.stand_ins()),
        };
        let result = run_with_progress(&campaign, &mut rig, jobs, &|survey| {
            Ok(Box::new(place.another_rig(survey)?))
        })?;
        self.output.finish(result, &rig.survey.identity, &self.target.replay_arguments(&place))
    }
}
