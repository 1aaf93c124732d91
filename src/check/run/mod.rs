//! Runs one plan on a target and has the models judge every reply.

mod judge;
mod record;
mod runner;
mod taint;
mod waiters;

use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use judge::{DERIVED_READS, saved_value};
pub use record::{Executed, Failure, Run, Tally, fault_symptom, symptom_of};
pub use runner::{Habits, Runner};

use super::cause::Known;
use super::session::HANG;

/// How a plan is to be run.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub known: &'a Known,
    pub care: Care,
    /// How much silence counts as a hang.
    pub patience: Duration,
    /// Set to end the plan early.
    pub stop: &'a AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Care {
    /// Pipelined, and steps that are known to be fatal are skipped.
    Exploring,
    /// The same, with every step's traits recorded.
    Describing,
    /// One request at a time, which pins a fault to its step.
    LockStep,
    /// The same, with wrong replies let pass: a fault may need the state that they leave behind.
    Pinning,
}

impl<'a> Conditions<'a> {
    pub fn new(known: &'a Known, care: Care, stop: &'a AtomicBool) -> Self {
        Conditions { known, care, patience: HANG, stop }
    }
}
