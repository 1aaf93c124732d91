//! Runs plan after plan on one target, each from an empty server.

mod meet;
mod recover;
mod wear;

use super::plan::{Plan, Step};
use super::run::{Conditions, Executed, Habits, Run, Runner};
use super::session::{AUDITOR, Session};
use super::survey::Survey;
use super::target::{Embedded, Target};
use super::{Error, generate};
use wear::Wear;

/// Whatever plans can be run on: a target, or a simulation.
pub trait Rig {
    fn survey(&self) -> &Survey;

    fn survey_mut(&mut self) -> &mut Survey;

    /// The plan of this number.
    fn plan(&self, seed: u64, number: u64) -> Plan;

    /// Runs a plan from empty.
    fn run(&mut self, plan: Plan, conditions: Conditions) -> Result<Run, Error>;

    /// Whether the server has died and cannot be restarted.
    fn is_gone(&self) -> bool {
        false
    }
}

pub struct TargetRig {
    session: Session,
    pub survey: Survey,
    habits: Habits,
    wear: Wear,
    gone: bool,
}

impl TargetRig {
    pub fn of_engine() -> Self {
        TargetRig::surveyed(Box::new(Embedded::default()), Survey::of_engine())
    }

    /// A rig for a target that is just like one already surveyed.
    pub fn surveyed(target: Box<dyn Target>, survey: Survey) -> Self {
        TargetRig {
            session: Session::new(target),
            survey,
            habits: Habits::default(),
            wear: Wear::default(),
            gone: false,
        }
    }
}

impl Rig for TargetRig {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn survey_mut(&mut self) -> &mut Survey {
        &mut self.survey
    }

    fn plan(&self, seed: u64, number: u64) -> Plan {
        generate::plan(seed, number, &self.survey.profile)
    }

    fn run(&mut self, plan: Plan, conditions: Conditions) -> Result<Run, Error> {
        if self.gone {
            return Ok(Run::default());
        }
        if let Err(fault) = self.session.synchronize() {
            self.recover(&fault)?;
            if self.gone {
                return Ok(Run::default());
            }
            self.session.synchronize().map_err(|fault| self.session.unusable(fault))?;
        }
        let (mut run, mut fault) =
            Runner::new(&mut self.session, &self.survey, conditions, &mut self.habits).run(plan);
        if fault.is_none() {
            fault = self.clean_up(run.steps())?;
            // Deleting a damaged value can bring a server down too.
            if fault.is_some() {
                let keys = run
                    .steps()
                    .flat_map(Step::keys)
                    .map(Vec::from)
                    .collect::<std::collections::BTreeSet<_>>();
                run.trace.push(Executed::new(Step::send(
                    AUDITOR,
                    [b"DEL".into()].into_iter().chain(keys).collect(),
                )));
            }
        }
        if let Some(fault) = fault {
            // Replies that were out of step with their requests look wrong, and prove nothing.
            run.failures = vec![self.failure_of(&run, fault.clone())?];
            self.recover_and_clean_up(&fault, run.steps())?;
        }
        Ok(run)
    }

    fn is_gone(&self) -> bool {
        self.gone
    }
}
