//! How soon campaigns find one narrow fault in an otherwise correct server: see docs/power.md.

mod baselines;
mod campaigns;
#[path = "../../fuzz/src/encode.rs"]
mod encode;
mod fault;
#[allow(dead_code, reason = "the test-bed's own tests use the rest")]
#[path = "../check/faulty.rs"]
mod faulty;

mod kinds;
mod sweep;

use std::env;

use fault::Fault;

/// The first seed, from `SEED`.
fn seed() -> u64 {
    env::var("SEED").map_or(1, |seed| seed.parse().expect("SEED is a number"))
}

/// Every fault with its kind, or those whose kind or title contains one of the parts of `FAULTS`.
fn chosen() -> Vec<(&'static str, Fault)> {
    let wanted = env::var("FAULTS").unwrap_or_default();
    let all = kinds::KINDS.iter().flat_map(|(kind, faults)| faults.iter().map(|it| (*kind, *it)));
    all.filter(|(kind, fault)| {
        wanted.split(',').any(|part| *kind == part || fault.title().contains(part))
    })
    .collect()
}
