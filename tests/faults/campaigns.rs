//! One whole campaign for each fault.

use std::path::PathBuf;
use std::time::Duration;

use respcheck::{Baseline, Campaign, Embedded, Finding, Launch, Limit, Spawned, Summary, Target};

use crate::fault::{Fault, behind};
use crate::kinds::{KINDS, OPAQUE};

fn hunt(campaign: Campaign, server: impl Target + 'static, fault: Fault) -> Summary {
    let target = behind(server, move |call| fault.apply(call));
    Campaign { fail_fast: true, ..campaign }.run(target).unwrap()
}

fn length(finding: &Finding) -> usize {
    finding.script.lines().filter(|line| !line.starts_with('#')).count()
}

fn is_about(finding: &Finding, Fault(commands, ..): Fault) -> bool {
    let script = finding.script.to_lowercase();
    commands.split(' ').any(|command| script.split_whitespace().any(|word| word == command))
}

#[test]
fn a_fault_of_each_kind_is_found_and_blamed_on_its_command() {
    for (_, faults) in KINDS.iter().filter(|(kind, _)| !["large", OPAQUE].contains(kind)) {
        let fault @ Fault(command, ..) = faults[0];
        let family = respcheck_models::command(command.as_bytes()).unwrap().family;
        let campaign =
            Campaign { families: vec![family], limit: Limit::Plans(2000), ..Campaign::default() };
        let summary = hunt(campaign, Embedded::default(), fault);
        let finding = summary.findings.first().unwrap_or_else(|| panic!("{}", fault.title()));
        assert!(is_about(finding, fault), "{finding}");
        assert!(length(finding) <= 8, "{finding}");
    }
}

#[test]
#[ignore = "takes minutes, and needs REDIS_BIN, the folder of redis-server"]
fn time_to_find_each_fault_in_redis() {
    let folder = PathBuf::from(std::env::var_os("REDIS_BIN").expect("REDIS_BIN is set"));
    let program = folder.join("redis-server").canonicalize().unwrap();
    let command = format!("'{}' --port {{port}} --bind 127.0.0.1 --save ''", program.display());
    let campaign = Campaign {
        seed: crate::seed(),
        limit: Limit::Time(Duration::from_secs(60)),
        baseline: Baseline::shipped(),
        ..Campaign::default()
    };
    println!("| Kind | Fault | Seconds | Replies | Script | Blamed on |");
    println!("| --- | --- | ---: | ---: | ---: | --- |");
    let mut missed = Vec::new();
    for (kind, fault) in crate::chosen() {
        let redis = Spawned::start(Launch::new(&command).unwrap()).unwrap();
        let summary = hunt(campaign.clone(), redis, fault);
        let Summary { seconds, commands_checked: replies, .. } = summary;
        let outcome = match summary.new_findings().next() {
            Some(finding) if is_about(finding, fault) => {
                format!("{} | {}", length(finding), finding.cause.command)
            }
            other => {
                missed.push((fault.title(), other.map(Finding::to_string)));
                "missed | ".into()
            }
        };
        println!("| {kind} | {} | {seconds:.1} | {replies} | {outcome} |", fault.title());
    }
    assert!(missed.is_empty(), "{missed:#?}");
}
