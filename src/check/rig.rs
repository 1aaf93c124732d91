//! Runs plan after plan on one target, each from an empty server.

use std::thread;
use std::time::{Duration, Instant};

use respcheck_models::{Bytes, Command, Reply};

use super::cause::Sign;
use super::plan::{Plan, Step};
use super::run::{Conditions, Failure, Habits, Run, Runner, fault_symptom};
use super::safety::{self, Footprint, Unclean};
use super::script::quote;
use super::session::{CONTROL, Fault, HANG, Session};
use super::survey::{self, Identity, Survey};
use super::target::{Embedded, Target, Tenure};
use super::{Error, generate};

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
    /// The last run ended in a hang.
    hung: bool,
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
            hung: false,
            gone: false,
        }
    }

    /// Refuses a target that is not empty, and then finds out what it has of the `wanted` commands.
    pub fn meet(
        target: Box<dyn Target>,
        dialect: Option<&Identity>,
        wanted: &dyn Fn(&Command) -> bool,
    ) -> Result<Self, Error> {
        let mut rig = TargetRig::surveyed(target, Survey::of_engine());
        let selectable = rig.require_empty()?;
        let survey = Survey::take(&mut rig.session, selectable, dialect);
        rig.survey.selectable = selectable;
        rig.clean_up(
            [Step::send(CONTROL, vec![b"DEL".into(), survey::KEY.into()])].iter(),
            survey.is_err(),
        )?;
        rig.survey =
            survey.map_err(|fault| rig.session.unusable(format!("probing it got {fault}")))?;
        for probe in generate::probes() {
            let words = |request: &str| request.split(' ').map(Bytes::from).collect();
            let plan: Plan =
                probe.split("; ").map(|request| Step::send(0, words(request))).collect();
            if plan.last().and_then(Step::command).is_some_and(wanted) {
                rig.probe(&plan)?;
            }
        }
        rig.survey.profile.missing = rig.survey.support.missing_commands();
        Ok(rig)
    }

    pub fn require_empty(&mut self) -> Result<usize, Error> {
        let session = &mut self.session;
        match session.call(CONTROL, &["PING"]).map_err(|fault| session.unusable(fault))? {
            Reply::Error(text) if text.starts_with(b"NOAUTH") => {
                Err(session.unusable("it needs a password: put it in the URL or in REDISCLI_AUTH"))
            }
            _ => safety::require_empty(session),
        }
    }

    /// Sends a probe's requests, and notes whether the last one was refused.
    fn probe(&mut self, plan: &Plan) -> Result<(), Error> {
        let Survey { support, rules, profile, .. } = &mut self.survey;
        let may_send = |step: &Step| {
            step.command().is_some_and(|command| support.allows(command, step.argv()))
                && (profile.owned || safety::objection(step.argv(), &rules.settings).is_none())
        };
        let Some((last, command)) = plan
            .last()
            .filter(|last| may_send(last))
            .and_then(|last| Some((last, last.command()?)))
        else {
            return Ok(());
        };
        let requests: Vec<_> =
            plan.iter().filter(|step| may_send(step)).map(|step| step.argv().to_vec()).collect();
        let replies = self.session.pipeline(0, &requests);
        self.session.disconnect(0);
        if let Some(Reply::Error(text)) = replies.as_ref().ok().and_then(|replies| replies.last()) {
            support.note_refusal(command, last.argv(), text);
        }
        self.clean_up(plan.iter(), replies.is_err())?;
        match self.gone {
            true => Err(self
                .session
                .unusable(format!("it died on a plain {}", command.name.to_uppercase()))),
            false => Ok(()),
        }
    }

    /// Makes a failure of the fault that ended a run.
    fn failure_of(&mut self, run: &Run, fault: Fault) -> Option<Failure> {
        let fault = match fault {
            Fault::Closed(why) if !self.answers(Duration::from_secs(1)) => Fault::Crash(why),
            fault => fault,
        };
        let request = run.trace.iter().rposition(|executed| executed.step.request().is_some())?;
        Some(Failure {
            request,
            length: run.trace.len(),
            sign: Sign {
                command: run.trace[request].name().into(),
                symptom: fault_symptom(&fault).into(),
            },
            expected: match fault {
                Fault::Invariant(_) => "every invariant to hold",
                _ => "one well-formed reply to each request",
            }
            .into(),
            log: self
                .session
                .target
                .log()
                .filter(|_| matches!(fault, Fault::Crash(_) | Fault::Hang)),
            got: fault.to_string(),
            fatal: true,
            ..Failure::default()
        })
    }

    /// Whether the server answers a new connection.
    fn answers(&mut self, patience: Duration) -> bool {
        self.session.disconnect_all();
        // A dying process closes its sockets one after another.
        if self.session.target.virtual_time().is_none() {
            thread::sleep(Duration::from_millis(5));
        }
        let answer = self
            .session
            .request(CONTROL, &["PING"])
            .and_then(|()| self.session.poll(CONTROL, patience));
        self.session.disconnect(CONTROL);
        !matches!(answer, Err(Fault::Closed(_)))
            && (matches!(answer, Ok(Some(_))) || patience < HANG)
    }

    /// Leaves the server empty and as it was configured.
    fn clean_up<'a>(
        &mut self,
        steps: impl Iterator<Item = &'a Step>,
        faulted: bool,
    ) -> Result<(), Error> {
        let tenure = self.session.target.tenure();
        self.session.patience = HANG;
        if tenure == Tenure::Disposable || (faulted && tenure == Tenure::Owned && !self.is_sound())
        {
            self.restart()?;
        } else if faulted && tenure == Tenure::Borrowed {
            let started = Instant::now();
            // Its owner may have it restarted.
            while !self.answers(HANG) {
                self.gone = started.elapsed() > HANG;
                if self.gone {
                    return Ok(());
                }
                thread::sleep(Duration::from_millis(100));
            }
        }
        if tenure == Tenure::Disposable {
            return Ok(());
        }
        let footprint = Footprint::of(steps, self.survey.selectable);
        match footprint.erase(&mut self.session, &self.survey) {
            Ok(()) => Ok(()),
            Err(_) if tenure == Tenure::Owned => self.flush_or_restart(),
            Err(Unclean::Holds { database, key }) if !footprint.names(&key) => {
                Err(Error::ForeignKey { database, key: quote(&key) })
            }
            Err(unclean) => {
                Err(self.session.unusable(format!("cleaning up after a plan failed: {unclean}")))
            }
        }
    }

    /// Whether a server that has just failed is fit to go on: it answers, and no client is stuck in it.
    fn is_sound(&mut self) -> bool {
        self.session.disconnect_all();
        self.session.patience = Duration::from_millis(500);
        let blocked = self.session.blocked_clients();
        self.session.patience = HANG;
        !self.hung && matches!(blocked, Ok(None | Some(0)))
    }

    fn flush_or_restart(&mut self) -> Result<(), Error> {
        self.session.disconnect_all();
        if self.session.call(CONTROL, &["FLUSHALL"]).is_err() || self.require_empty().is_err() {
            self.restart()?;
            self.require_empty()?;
        }
        Ok(())
    }

    fn restart(&mut self) -> Result<(), Error> {
        self.session.disconnect_all();
        self.session.target.restart().map_err(|error| self.session.unusable(error))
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
        self.session.synchronize().map_err(|fault| self.session.unusable(fault))?;
        let (mut run, fault) =
            Runner::new(&mut self.session, &self.survey, conditions, &mut self.habits).run(plan);
        self.hung = matches!(fault, Some(Fault::Hang));
        let faulted = fault.is_some();
        if let Some(fault) = fault {
            // Replies that were out of step with their requests look wrong, and prove nothing.
            let why = fault.to_string();
            run.failures =
                vec![self.failure_of(&run, fault).ok_or_else(|| self.session.unusable(why))?];
        }
        self.clean_up(run.trace.iter().map(|executed| &executed.step), faulted)?;
        Ok(run)
    }

    fn is_gone(&self) -> bool {
        self.gone
    }
}
