//! The arguments that `check` and `sim` share.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::thread;
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use respcheck_models::Family;

use super::stop_on_signals;
use crate::check::Error;
use crate::check::baseline::Baseline;
use crate::check::campaign::{Campaign, Jobs, Limit, MakeRig, Progress, Shard};
use crate::check::rig::Rig;
use crate::check::summary::Summary;

#[derive(Args)]
#[command(next_help_heading = "Campaign")]
pub struct CampaignArgs {
    /// Decides every plan [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long to explore, as in 60s or 10m; shrinking takes extra time
    #[arg(long, default_value = "10s", value_parser = duration)]
    time: Duration,
    /// Runs the plans numbered below N, however long that takes
    #[arg(long, value_name = "N", conflicts_with = "time")]
    plans: Option<u64>,
    /// Plans to run at once [default: one a core, and stand-ins for those that wait on a hang; a URL always gets one]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Runs part I of N, from 0; give every part the same --seed
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    shard: Shard,
    /// Explores only these families of commands
    #[arg(long, value_name = "FAMILY,...", value_delimiter = ',', ignore_case = true, value_parser = family())]
    only: Vec<Family>,
    /// Stops at the first new finding
    #[arg(long)]
    fail_fast: bool,
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let shard = text
        .split_once('/')
        .and_then(|(index, count)| Shard::new(index.parse().ok()?, count.parse().ok()?));
    shard.ok_or("expected I/N with I from 0 to N-1")
}

fn family() -> impl TypedValueParser<Value = Family> {
    PossibleValuesParser::new(Family::ALL.map(Family::name)).try_map(|name| {
        Family::ALL
            .into_iter()
            .find(|family| family.name().eq_ignore_ascii_case(&name))
            .ok_or("unknown family")
    })
}

impl CampaignArgs {
    pub fn campaign(&self, baseline: Baseline) -> anyhow::Result<Campaign> {
        Ok(Campaign {
            // Short enough to type, and exact in any JSON reader.
            seed: self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) >> 32),
            limit: self.plans.map_or(Limit::Time(self.time), Limit::Plans),
            shard: self.shard,
            families: Family::ALL
                .into_iter()
                .filter(|family| self.only.is_empty() || self.only.contains(family))
                .collect(),
            fail_fast: self.fail_fast,
            baseline,
            dialect: None,
            stop: stop_on_signals()?,
        })
    }

    pub fn jobs(&self) -> NonZeroUsize {
        self.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    /// Whoever names the number of jobs gets no more servers than that.
    pub fn stand_ins(&self) -> usize {
        if self.jobs.is_some() { 0 } else { self.jobs().get() }
    }
}

/// Runs a campaign with a progress bar, which only a terminal gets.
pub fn run_with_progress(
    campaign: &Campaign,
    first: &mut dyn Rig,
    (count, stand_ins): (NonZeroUsize, usize),
    another: &MakeRig,
) -> anyhow::Result<(Summary, Option<Error>)> {
    const STEPS: u64 = 500;
    let bar = ProgressBar::new(STEPS)
        .with_style(ProgressStyle::with_template("{bar:30} {elapsed} {msg}")?);
    bar.enable_steady_tick(Duration::from_millis(250));
    let progress = |Progress { done, judged, new_findings }| {
        let position = (done * STEPS as f64) as u64;
        if position > bar.position() {
            bar.set_position(position);
            bar.set_message(format!(
                "seed {}, {judged} replies judged, {new_findings} new findings",
                campaign.seed
            ));
        }
    };
    let result = campaign.run_jobs(first, &Jobs { count, stand_ins, another, progress: &progress });
    bar.finish_and_clear();
    Ok(result?)
}
