//! The real server core and its log on one thread, with a simulated clock, network and disk.
//!
//! A plan holds the whole schedule and every fault as steps, so it shrinks and replays like any other.

mod disk;
mod history;
mod judge;
mod network;
mod recovery;
mod schedule;
mod world;

use crate::check::Error;
use crate::check::plan::Plan;
use crate::check::rig::Rig;
use crate::check::run::{Care, Conditions, Failure, Run};
use crate::check::survey::Survey;
use crate::log::{self, Disk};
use crate::server::{ClientId, Core};
use world::World;

/// One plan in so many is run twice while exploring.
const TWICE_EVERY: u64 = 16;
/// The most times that a failing plan is run again with another guess at what a restart has kept.
const SECOND_GUESSES: usize = 64;

/// How the simulation starts the server and feeds it. Tests of the simulator do either wrongly.
pub trait Server {
    fn open(
        &self,
        seed: u64,
        disk: Box<dyn Disk + Send>,
        options: log::Options,
    ) -> Result<Core, log::Error> {
        Core::open(seed, disk, options)
    }

    fn receive(&self, core: &mut Core, client: ClientId, bytes: &[u8], now: i64) {
        core.receive(client, bytes, now);
    }
}

/// The server that `serve` runs.
pub struct Real;

impl Server for Real {}

pub struct Simulator<S> {
    server: S,
    survey: Survey,
}

impl<S: Server> Simulator<S> {
    pub fn new(server: S) -> Self {
        let mut survey = Survey::of_engine();
        // A restart may choose encodings afresh.
        survey.rules.encodings = false;
        Simulator { server, survey }
    }

    /// An audit cannot show every effect of an unacknowledged write, so a restart may be matched with
    /// the wrong one of the states that agree with it. A failure stands once the others fail too.
    fn simulate(&self, plan: &Plan) -> Run {
        let attempt =
            |guesses: Vec<usize>| World::new(&self.server, &self.survey.rules, guesses).run(plan);
        // The guesses up to the restart that is in doubt.
        let (mut run, mut doubted) = attempt(Vec::new());
        for _ in 0..SECOND_GUESSES {
            let Some(guess) = doubted.last_mut().filter(|_| !run.failures.is_empty()) else {
                break;
            };
            *guess += 1;
            let (other, made) = attempt(doubted.clone());
            if other.tally.judged() > run.tally.judged() {
                (run, doubted) = (other, made);
            } else if made.len() < doubted.len() {
                doubted.pop();
            }
        }
        run
    }
}

impl<S: Server> Rig for Simulator<S> {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn survey_mut(&mut self) -> &mut Survey {
        &mut self.survey
    }

    fn plan(&self, seed: u64, number: u64) -> Plan {
        schedule::plan(seed, number, &self.survey.profile)
    }

    fn run(&mut self, plan: Plan, conditions: Conditions) -> Result<Run, Error> {
        let simulate = || self.simulate(&plan);
        let mut run = simulate();
        let twice = conditions.care >= Care::LockStep || run.digest.is_multiple_of(TWICE_EVERY);
        if twice && run.failures.is_empty() && simulate().digest != run.digest {
            let wrong = judge::Wrong::of_server(
                "nondeterminism",
                "the same trace in a second run",
                "another",
            );
            // A fatal failure is replayed in lock-step, and so always twice.
            run.failures.push(Failure { fatal: true, ..wrong.into_failure(&run) });
        }
        Ok(run)
    }
}
