//! Drills: the plainest use of a command or option, changed in one way at a time.
//!
//! Chance leaves a few such cases out of every run, and each seed other ones. So a run's early plans
//! go through all the probes once.

mod cases;
mod stage;

use std::ops::Range;

use respcheck_models::{Command, Family, command};

use super::draft::Draft;
use super::probes;
use super::rota::Rota;
use crate::check::plan::{Plan, Step};
use crate::check::profile::Profile;

/// The keys that probes name.
const KEYS: [&str; 2] = ["k", "k2"];

type Probe = Vec<&'static str>;

pub struct Drill {
    command: &'static Command,
    probe: Probe,
    /// The command's probes before this one. The first is its plainest use.
    earlier: Vec<Probe>,
}

impl Drill {
    /// The drill that has this plan's number, if one has.
    pub fn of(seed: u64, number: u64, profile: &Profile) -> Option<Drill> {
        let mut list = Rota::Drills.turn(seed, number, || drilled(profile))?;
        let (command, probe) = list.pop()?;
        list.retain(|(other, _)| other.name == command.name);
        Some(Drill { command, probe, earlier: list.into_iter().map(|(_, it)| it).collect() })
    }

    pub fn draw(&self, g: &mut Draft) {
        self.cases().into_iter().for_each(|case| case.stage(self, g));
    }

    /// Where a probe has the words that the command's plainest use lacks.
    fn option_of(&self, probe: &Probe) -> Range<usize> {
        let Some(first) = self.earlier.first() else { return 1..probe.len() };
        let start = probe.iter().zip(first).take_while(|(a, b)| a == b).count();
        let ends = probe[start..].iter().rev().zip(first[start..].iter().rev());
        start..probe.len() - ends.take_while(|(a, b)| a == b).count()
    }

    /// The keys that it names, by their place in [`KEYS`]. A command without keys still meets one.
    fn keys(&self) -> Range<usize> {
        0..1 + usize::from(self.probe.contains(&KEYS[1]))
    }
}

/// The last request of each probe that the target can be drilled in.
pub fn drilled(profile: &Profile) -> Vec<(&'static Command, Probe)> {
    let requests = probes().filter_map(|probe| probe.rsplit("; ").next());
    let mut list = Vec::from_iter(requests.filter_map(|request| {
        let words = Probe::from_iter(request.split(' '));
        Some((command(words[0].as_bytes())?, words))
    }));
    list.retain(|(command, _)| {
        profile.families.contains(&command.family)
            && !matches!(command.family, Family::Connection | Family::Transactions)
            && !profile.missing.contains(command.name)
    });
    list
}

fn starts_a_case(step: &Step) -> bool {
    matches!(step.argv(), [name, keys @ ..] if name == b"DEL" && keys == stage::SWEPT.map(str::as_bytes))
}

pub fn is_drill(plan: &[Step]) -> bool {
    plan.first().is_some_and(starts_a_case)
}

/// The cases of a drill before the one in which these steps of its run end, and those after it.
pub fn rest_of_drill<'a>(drill: &[Step], done: impl Iterator<Item = &'a Step>) -> [Plan; 2] {
    let begun = done.filter(|step| starts_a_case(step)).count().max(1);
    let start = |case| {
        (0..drill.len()).filter(|&at| starts_a_case(&drill[at])).nth(case).unwrap_or(drill.len())
    };
    [drill[..start(begun - 1)].to_vec(), drill[start(begun)..].to_vec()]
}
