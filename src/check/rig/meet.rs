//! First contact with a target: that it is empty, and what it has.

use respcheck_models::{Bytes, Command, Reply};

use super::TargetRig;
use crate::check::plan::{Plan, Step};
use crate::check::session::{CONTROL, Fault};
use crate::check::survey::{self, Identity, Survey};
use crate::check::target::Target;
use crate::check::{Error, generate, safety};

impl TargetRig {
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
        rig.tidy(
            &[Step::send(CONTROL, vec![b"DEL".into(), survey::KEY.into()])],
            survey.as_ref().err(),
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
        match replies.as_ref().ok().and_then(|replies| replies.last()) {
            Some(Reply::Error(text)) => support.note_refusal(command, last.argv(), text),
            Some(_) => support.note_acceptance(command, last.argv()),
            None => {}
        }
        self.tidy(plan, replies.as_ref().err())?;
        match self.gone {
            true => Err(self
                .session
                .unusable(format!("it died on a plain {}", command.name.to_uppercase()))),
            false => Ok(()),
        }
    }

    /// A fault while probing is left for the plans to find again.
    fn tidy(&mut self, plan: &[Step], fault: Option<&Fault>) -> Result<(), Error> {
        let fault = match fault {
            Some(fault) => Some(fault.clone()),
            None => self.clean_up(plan.iter())?,
        };
        fault.map_or(Ok(()), |fault| self.recover_and_clean_up(&fault, plan.iter()))
    }
}
