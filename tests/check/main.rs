//! The test-bed, proved on targets that are wrong on purpose.

mod baselines;
mod campaigns;
mod causes;
#[path = "../../fuzz/src/encode.rs"]
mod encode;
mod faulty;
mod regressions;
mod safety;
mod scripts;
mod wrong_targets;

use respcheck::internals::check::script::Script;
use respcheck::{Campaign, Family, Finding, Limit};

fn campaign(families: &[Family], plans: u64) -> Campaign {
    Campaign { families: families.to_vec(), limit: Limit::Plans(plans), ..Campaign::default() }
}

/// The commands of a finding's script.
fn commands(finding: &Finding) -> Vec<&str> {
    finding.script.lines().filter(|line| !line.starts_with('#')).collect()
}

fn script(text: &str) -> Script {
    Script::parse(text.as_bytes()).unwrap()
}
