//! An accepted fault must not hide another of the same command.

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
    Baseline::accept(file.path(), &findings, &Identity::engine()).unwrap();
    Baseline::read(file).unwrap()
}

fn fails_the_gate(baseline: &Baseline, faults: &[Fault]) -> bool {
    let (seed, baseline) = (crate::seed() + 1, baseline.clone());
    !check(Campaign { seed, baseline, fail_fast: true, ..Campaign::default() }, faults).is_empty()
}

#[test]
#[ignore = "takes minutes"]
fn no_accepted_fault_hides_another_of_its_command() {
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
            println!("In another shape on the next seed: {}", first.title());
            continue;
        }
        pairs += others.len();
        others.retain(|&second| !fails_the_gate(&baseline, &[second, first]));
        hidden.extend(others.iter().map(|second| (first.title(), second.title())));
    }
    println!("{} of {pairs} faults are seen beside an accepted one", pairs - hidden.len());
    assert!(pairs > 0 && hidden.is_empty(), "{hidden:#?}");
}
