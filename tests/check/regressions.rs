//! Scripts that the engine must get right. Adding one is dropping a file into corpora/regressions/.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use respcheck::Baseline;
use respcheck::internals::check::replay::replay;
use respcheck::internals::check::rig::TargetRig;
use respcheck::internals::check::script::Script;

fn passes(name: &str, script: &Script) {
    let summary =
        replay(&mut TargetRig::of_engine(), script, &Baseline::default(), &AtomicBool::new(false));
    let summary = summary.unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(summary.findings.is_empty(), "{name}: {summary}");
}

#[test]
fn every_regression_script_passes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/regressions");
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let name = path.display().to_string();
        passes(
            &name,
            &Script::parse(&fs::read(&path).unwrap())
                .unwrap_or_else(|error| panic!("{name}: {error}")),
        );
    }
}

#[test]
fn the_engine_copies_no_bug_of_another_server() {
    for entry in Baseline::shipped().entries() {
        passes(&entry.cause.to_string(), &entry.script);
    }
}

#[test]
fn the_engine_has_none_of_the_published_findings() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/findings");
    for server in ["kvrocks-2.14.0", "fakeredis-2.42.1"] {
        let baseline = Baseline::read(folder.join(format!("{server}.toml"))).unwrap();
        assert!(!baseline.entries().is_empty());
        for entry in baseline.entries() {
            assert!(entry.reason.is_some(), "{server}: {} has no reason", entry.cause);
            passes(&format!("{server}: {}", entry.cause), &entry.script);
        }
    }
}
