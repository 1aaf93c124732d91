//! Gets a target ready for the next plan, whatever the last one did to it.

use std::thread;
use std::time::{Duration, Instant};

use super::TargetRig;
use crate::check::Error;
use crate::check::cause::Sign;
use crate::check::plan::Step;
use crate::check::run::{Failure, Run, fault_symptom};
use crate::check::safety::{Footprint, Unclean};
use crate::check::script::quote;
use crate::check::session::{CONTROL, Fault, HANG};
use crate::check::target::Tenure;

/// How long a server that has just failed gets to show that it is still there.
const GLANCE: Duration = Duration::from_secs(1);

impl TargetRig {
    /// Makes a failure of the fault that ended a run.
    pub(super) fn failure_of(&mut self, run: &Run, fault: Fault) -> Result<Failure, Error> {
        let request = run.trace.iter().rposition(|executed| executed.step.request().is_some());
        let request = request.ok_or_else(|| self.session.unusable(&fault))?;
        let fault = match fault {
            Fault::Closed(why) if matches!(self.ping(GLANCE), Err(Fault::Closed(_))) => {
                Fault::Crash(why)
            }
            fault => fault,
        };
        let expected = match fault {
            Fault::Invariant(_) => "every invariant to hold",
            _ => "one well-formed reply to each request",
        };
        Ok(Failure {
            request,
            length: run.trace.len(),
            sign: Sign {
                command: run.trace[request].name().into(),
                symptom: fault_symptom(&fault).into(),
            },
            expected: expected.into(),
            got: fault.to_string(),
            fatal: true,
            log: matches!(fault, Fault::Crash(_) | Fault::Hang)
                .then(|| self.session.target.log())
                .flatten(),
            ..Failure::default()
        })
    }

    /// Drops every connection, and tries a new one.
    fn ping(&mut self, patience: Duration) -> Result<(), Fault> {
        self.session.disconnect_all();
        // A dying process closes its sockets one after another.
        if self.session.target.virtual_time().is_none() {
            thread::sleep(Duration::from_millis(5));
        }
        self.session.request(CONTROL, &["PING"])?;
        self.session.poll(CONTROL, patience)?.map(drop).ok_or(Fault::Hang)
    }

    /// After a fault, restarts a server of ours if need be, or waits for someone else's to come back.
    pub(super) fn recover(&mut self, fault: &Fault) -> Result<(), Error> {
        let leaves_a_waiter = matches!(fault, Fault::Blocks) && !self.survey.profile.waiters;
        if self.session.target.tenure() == Tenure::Borrowed {
            let started = Instant::now();
            while !self.gone && self.ping(HANG).is_err() {
                self.gone = started.elapsed() > HANG;
                thread::sleep(Duration::from_millis(100));
            }
        } else if leaves_a_waiter || matches!(fault, Fault::Hang) || self.ping(GLANCE).is_err() {
            self.restart()?;
        }
        Ok(())
    }

    pub(super) fn recover_and_clean_up<'a>(
        &mut self,
        fault: &Fault,
        steps: impl Iterator<Item = &'a Step>,
    ) -> Result<(), Error> {
        self.recover(fault)?;
        match if self.gone { None } else { self.clean_up(steps)? } {
            Some(fault) if self.session.target.tenure() == Tenure::Borrowed => {
                Err(self.cannot_clean_up(fault.into()))
            }
            Some(_) => self.restart(),
            None => Ok(()),
        }
    }

    /// Leaves the server empty and as it was configured, unless that runs into a fault.
    pub(super) fn clean_up<'a>(
        &mut self,
        steps: impl Iterator<Item = &'a Step>,
    ) -> Result<Option<Fault>, Error> {
        let tenure = self.session.target.tenure();
        if tenure == Tenure::Disposable {
            return self.restart().map(|()| None);
        }
        self.session.patience = HANG;
        let footprint = Footprint::of(steps, self.survey.selectable);
        let started = Instant::now();
        match footprint.erase(&mut self.session, &self.survey) {
            Ok(()) if tenure == Tenure::Owned && self.wear.calls_for_restart(started.elapsed()) => {
                self.restart().map(|()| None)
            }
            Ok(()) => Ok(None),
            Err(Unclean::Fault(fault)) => Ok(Some(fault)),
            Err(_) if tenure == Tenure::Owned => self.flush_or_restart().map(|()| None),
            Err(Unclean::Holds { database, key }) if !footprint.names(&key) => {
                Err(Error::ForeignKey { database, key: quote(&key) })
            }
            Err(unclean) => Err(self.cannot_clean_up(unclean)),
        }
    }

    fn cannot_clean_up(&self, why: Unclean) -> Error {
        self.session.unusable(format!("cleaning up after a plan failed: {why}"))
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
        let started = Instant::now();
        self.session.disconnect_all();
        self.session.target.restart().map_err(|error| self.session.unusable(error))?;
        self.wear.restarted(started.elapsed());
        Ok(())
    }
}
