//! How often an accepted fault comes back as a new one, or hides another of the same command.

use respcheck::internals::check::survey::Identity;
use respcheck::{Baseline, Campaign, Embedded, Finding, Limit};
use tempfile::NamedTempFile;

use crate::fault::{Fault, behind};
use crate::faulty::Call;

/// The new findings in the family of the first fault's command.
fn check(campaign: Campaign, faults: &[Fault]) -> Vec<Finding> {
    let command = respcheck_models::command(commands(faults[0])[0].as_bytes()).unwrap();
    let campaign =
        Campaign { families: vec![command.family], limit: Limit::Plans(800), ..campaign };
    let faults = faults.to_vec();
    let apply = move |call: &mut Call| faults.iter().for_each(|fault| fault.apply(call));
    let summary = campaign.run(behind(Embedded::default(), apply)).unwrap();
    summary.new_findings().cloned().collect()
}

fn commands(Fault(commands, ..): Fault) -> Vec<&'static str> {
    commands.split(' ').collect()
}

fn accepted(fault: Fault) -> Baseline {
    let file = NamedTempFile::new().unwrap();
    let findings = check(Campaign { seed: crate::seed(), ..Campaign::default() }, &[fault]);
    Baseline::accept(file.path(), &findings, &[], &Identity::engine()).unwrap();
    Baseline::read(file).unwrap()
}

/// The first new finding on the next seed.
fn gate(baseline: &Baseline, faults: &[Fault]) -> Option<Finding> {
    let (seed, baseline) = (crate::seed() + 1, baseline.clone());
    check(Campaign { seed, baseline, fail_fast: true, ..Campaign::default() }, faults).pop()
}

fn fails_the_gate(baseline: &Baseline, faults: &[Fault]) -> bool {
    gate(baseline, faults).is_some()
}

#[test]
#[ignore = "takes minutes"]
fn accepted_faults_on_the_next_seed() {
    let (mut tried, mut split, mut new) = (0, 0, 0);
    for (_, fault) in crate::chosen() {
        let baseline = accepted(fault);
        let causes = Vec::from_iter(baseline.entries().iter().map(|it| it.cause.to_string()));
        tried += usize::from(!causes.is_empty());
        split += usize::from(causes.len() > 1);
        if !causes.is_empty()
            && let Some(finding) = gate(&baseline, &[fault])
        {
            println!("{}, accepted as {causes:?}:\n{finding}", fault.title());
            new += 1;
        }
    }
    println!("Of {tried} faults, {split} give several causes, and {new} are new on the next seed");
    assert!(new * 10 < tried);
}

#[test]
#[ignore = "takes minutes"]
fn accepted_faults_beside_another_of_their_command() {
    let mut faults = Vec::from_iter(crate::chosen().into_iter().map(|(_, fault)| fault));
    faults.retain(|&fault| fails_the_gate(&Baseline::default(), &[fault]));
    let (mut pairs, mut hidden) = (0, Vec::new());
    for &first in &faults {
        let mut others = faults.clone();
        others.retain(|&it| {
            it.1 != first.1 && commands(it).iter().any(|name| commands(first).contains(name))
        });
        if others.is_empty() {
            continue;
        }
        let baseline = accepted(first);
        // A gate that fails anyway proves nothing.
        if fails_the_gate(&baseline, &[first]) {
            continue;
        }
        pairs += others.len();
        others.retain(|&second| !fails_the_gate(&baseline, &[second, first]));
        hidden.extend(others.iter().map(|second| (first.title(), second.title())));
    }
    println!("In {} of {pairs} pairs the first fault hides the second: {hidden:#?}", hidden.len());
    assert!(hidden.len() * 5 < pairs);
}
