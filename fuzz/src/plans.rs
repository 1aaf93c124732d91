//! The generator takes its choices from the input, and the models judge the engine.

use std::sync::atomic::AtomicBool;

use respcheck::internals::check::cause::Known;
use respcheck::internals::check::generate::plan_from_bytes;
use respcheck::internals::check::rig::{Rig, TargetRig};
use respcheck::internals::check::run::{Care, Conditions};

pub fn check(data: &[u8]) {
    let (mut rig, known, stop) = (TargetRig::of_engine(), Known::default(), AtomicBool::new(false));
    let plan = plan_from_bytes(data, &rig.survey.profile);
    let run = rig.run(plan, Conditions::new(&known, Care::Exploring, &stop)).unwrap();
    if let Some(failure) = run.failures.first() {
        panic!("{failure:?}\nFor its script, run: respcheck replay --fuzz-input ARTIFACT");
    }
}
