//! Replies until each fault shows, for all faults in one pass over a seed's plans.
//!
//! Each plan runs on the engine with every fault not yet found. If it fails, halving the faults
//! tells which of them fails it alone. The count does not depend on the machine.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;
use std::thread;

use respcheck::Embedded;
use respcheck::internals::check::cause::Known;
use respcheck::internals::check::generate;
use respcheck::internals::check::plan::Plan;
use respcheck::internals::check::profile::Profile;
use respcheck::internals::check::rig::{Rig, TargetRig};
use respcheck::internals::check::run::{Care, Conditions, Run};

use crate::fault::{Fault, behind};
use crate::kinds::OPAQUE;

/// A minute at 5,000 replies a second.
const MOST_REPLIES: u64 = 300_000;

struct Bench {
    rig: TargetRig,
    active: Rc<RefCell<Vec<Fault>>>,
}

impl Bench {
    fn new(faults: &[Fault]) -> Self {
        let active = Rc::new(RefCell::new(faults.to_vec()));
        let layer = active.clone();
        let target = behind(Embedded::default(), move |call| {
            layer.borrow().iter().for_each(|fault| fault.apply(call));
        });
        // No command is probed: a fault could make it look unsupported to all the others.
        Bench { rig: TargetRig::meet(Box::new(target), None, &|_| false).unwrap(), active }
    }

    /// The plans that a real server gets.
    fn plans(&self, seed: u64) -> impl Iterator<Item = Plan> + use<> {
        let profile = Profile { virtual_clock: false, ..self.rig.survey().profile.clone() };
        (0..).map(move |number| generate::plan(seed, number, &profile))
    }

    fn run(&mut self, plan: &Plan, faults: &[Fault]) -> Run {
        self.active.replace(faults.to_vec());
        let (known, stop) = (Known::default(), AtomicBool::new(false));
        self.rig.run(plan.clone(), Conditions::new(&known, Care::Exploring, &stop)).unwrap()
    }

    /// Those of the faults that fail a plan alone.
    fn culprits(&mut self, plan: &Plan, faults: &[Fault]) -> Vec<Fault> {
        match faults {
            _ if self.run(plan, faults).failures.is_empty() => Vec::new(),
            [_] | [] => faults.to_vec(),
            _ => {
                let halves = faults.chunks(faults.len().div_ceil(2));
                halves.flat_map(|half| self.culprits(plan, half)).collect()
            }
        }
    }
}

/// The faults that were found, each with the replies that it took.
fn sweep(seed: u64, mut left: Vec<Fault>) -> Vec<(String, u64)> {
    let mut bench = Bench::new(&left);
    let (mut replies, mut found) = (0, Vec::new());
    for plan in bench.plans(seed) {
        let mut run = bench.run(&plan, &left);
        let mut culprits = Vec::new();
        if !run.failures.is_empty() {
            run = bench.run(&plan, &[]);
            match run.failures.first() {
                None => culprits = bench.culprits(&plan, &left),
                Some(failure) => println!("Seed {seed} fails with no fault: {:?}", failure.sign),
            }
        }
        replies += run.tally.judged();
        left.retain(|fault| culprits.iter().all(|culprit| culprit.title() != fault.title()));
        found.extend(culprits.iter().map(|fault| (fault.title(), replies)));
        if left.is_empty() || replies > MOST_REPLIES {
            break;
        }
    }
    found
}

#[test]
#[ignore = "takes a minute, optimized"]
fn replies_to_find_each_fault_in_the_engine() {
    let mut faults = crate::chosen();
    faults.retain(|(kind, _)| *kind != OPAQUE);
    let all: &Vec<Fault> = &faults.iter().map(|(_, fault)| *fault).collect();
    let sweeps = thread::scope(|scope| {
        let start = |turn| scope.spawn(move || sweep(crate::seed() + turn, all.clone()));
        [0, 1, 2].map(start).map(|job| job.join().unwrap())
    });
    println!("| Kind | Fault | Thousands of replies, by seed |\n| --- | --- | --- |");
    let mut all = Vec::new();
    for (kind, fault) in &faults {
        let title = fault.title();
        let find =
            |sweep: &Vec<(String, u64)>| sweep.iter().find(|it| it.0 == title).map(|it| it.1);
        let counts: Vec<_> = sweeps.iter().map(find).collect();
        let text = |count: &Option<u64>| count.map_or("-".into(), |n| n.div_ceil(1000).to_string());
        println!("| {kind} | {title} | {} |", Vec::from_iter(counts.iter().map(text)).join(" "));
        all.extend(counts);
    }
    for limit in [10_000, 30_000, 100_000, MOST_REPLIES] {
        let found = all.iter().flatten().filter(|&&count| count <= limit).count();
        println!("\nWithin {limit} replies: {found} of {}.", all.len());
    }
}
