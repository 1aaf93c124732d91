//! What the engine answers to the scripts in scripts/, as snapshots. The models judge every reply too.

mod recorder;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use respcheck::Baseline;
use respcheck::internals::check::plan::Step;
use respcheck::internals::check::replay::replay;
use respcheck::internals::check::rig::TargetRig;
use respcheck::internals::check::script::Script;
use respcheck::internals::check::survey::Survey;

use recorder::Recorder;

fn scripts() -> impl Iterator<Item = (String, Script)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/transcripts/scripts");
    fs::read_dir(folder).unwrap().map(|entry| {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().display().to_string();
        let script = Script::parse(&fs::read(&path).unwrap());
        (name, script.unwrap_or_else(|error| panic!("{}: {error}", path.display())))
    })
}

/// The conversation, once each client has chosen this version of the protocol.
fn converse(name: &str, script: &Script, protocol: &str) -> Vec<String> {
    let clients = BTreeSet::from_iter(script.plan.iter().map(|step| step.client));
    let hello = |&client| Step::send(client, vec![b"HELLO".into(), protocol.into()]);
    let script = Script::new(clients.iter().map(hello).chain(script.plan.clone()).collect());
    let greetings = 2 * clients.len();
    let recorder = Recorder::new(clients);
    let lines = recorder.lines.clone();
    let mut rig = TargetRig::surveyed(Box::new(recorder), Survey::of_engine());
    let summary = replay(&mut rig, &script, &Baseline::default(), &AtomicBool::new(false));
    let summary = summary.unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(summary.findings.is_empty(), "{name} in RESP{protocol}: {summary}");
    lines.take().split_off(greetings)
}

#[test]
fn transcripts() {
    for (name, script) in scripts() {
        let [resp2, resp3] = ["2", "3"].map(|protocol| converse(&name, &script, protocol));
        assert_eq!(resp2.len(), resp3.len(), "{name}");
        let mut transcript = String::new();
        for (resp2, resp3) in resp2.iter().zip(&resp3) {
            transcript += &match resp2 == resp3 {
                true => format!("{resp2}\n"),
                false => format!("{resp2}  # RESP2\n{resp3}  # RESP3\n"),
            };
        }
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name, transcript);
        });
    }
}

#[test]
fn every_command_of_the_families_has_a_transcript() {
    let steps = scripts().flat_map(|(_, script)| script.plan);
    let shown = BTreeSet::from_iter(steps.filter_map(|step| Some(step.command()?.name)));
    let names = respcheck_models::commands().map(|command| command.name);
    let missing = Vec::from_iter(names.filter(|name| !shown.contains(name)));
    assert!(missing.is_empty(), "{missing:?}");
}
