//! `respcheck sim`

use clap::Args;

use super::Outcome;
use super::campaign::{CampaignArgs, run_with_progress};
use super::output::OutputArgs;
use crate::check::baseline::Baseline;
use crate::check::rig::Rig;
use crate::sim::{Real, Simulator};

const EXAMPLES: &str = "\
Examples:
  respcheck sim --time 10m
  respcheck sim --seed 7 --plans 1000 --only stream,transactions";

/// Runs the whole server with a simulated clock, network and disk, and injects faults
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Sim {
    #[command(flatten)]
    campaign: CampaignArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl Sim {
    pub fn run(self) -> anyhow::Result<Outcome> {
        let campaign = self.campaign.campaign(self.output.prepare(Baseline::default())?)?;
        let mut rig = Simulator::new(Real);
        let result =
            run_with_progress(&campaign, &mut rig, (self.campaign.jobs(), 0), &|survey| {
                let mut rig = Simulator::new(Real);
                rig.survey_mut().clone_from(survey);
                Ok(Box::new(rig))
            })?;
        self.output.finish(result, &rig.survey().identity, &[])
    }
}
