//! Blocked clients: that they block, wake in the right order, and time out no sooner than asked.

use std::time::{Duration, Instant};

use respcheck_models::{Bytes, Client, Command, Now, Reply, Verdict};

use super::Executed;
use super::runner::{Runner, Stop};
use crate::check::cause::{LOST_WAKE_UP, NO_TIMEOUT};
use crate::check::plan::{Action, Step};
use crate::check::session::{CONTROL, Fault, pauses};

/// On a real clock, a wait this short is sat out at once: any step during it would race its end.
const SHORT_WAIT: i64 = 1_000;
/// The longest wait that is sat out on a server that does not show who is blocked.
const BEARABLE_WAIT: i64 = 2_000;

impl Runner<'_> {
    /// Whether a request that will block can be followed to its end.
    pub(super) fn can_wait(
        &self,
        client: Client,
        command: Option<&Command>,
        argv: &[Bytes],
    ) -> bool {
        self.is_seen_waiting(command) || {
            let (mut model, now) = (self.model.clone(), self.session.now());
            model.judge(client, argv, now, None);
            model.timeout_of(client).is_some_and(|end| end.latest - now.latest <= BEARABLE_WAIT)
        }
    }

    fn is_seen_waiting(&self, command: Option<&Command>) -> bool {
        self.survey.profile.waiters
            && command.is_some_and(|command| !self.habits.unseen_waiters.contains(&command.family))
    }

    /// Follows a request, sent at `sent`, that the model says must block.
    pub(super) fn block(
        &mut self,
        at: usize,
        sent: Now,
        blocked_before: Option<usize>,
    ) -> Result<(), Stop> {
        let (step, command) = (&self.run.trace[at].step, self.run.trace[at].command);
        let (client, profile) = (step.client, &self.survey.profile);
        self.waiters.insert(client, at);
        let Verdict::Blocked = self.model.judge(client, step.argv(), sent, None) else {
            return Err(Stop::Unsure);
        };
        let wait = self.model.timeout_of(client).map(|end| end.latest - sent.latest);
        if profile.virtual_clock {
            return self.serve_waiters();
        } else if !self.is_seen_waiting(command) || wait.is_some_and(|wait| wait <= SHORT_WAIT) {
            return self.sit_out(client, Duration::from_millis(wait.unwrap_or(0).unsigned_abs()));
        }
        // Until the server has the request, another client's could overtake it.
        for pause in pauses() {
            if self.blocked_clients()? > blocked_before {
                return Ok(());
            } else if let Some(reply) = self.session.poll(client, pause)? {
                return self.judge_waiter(client, &reply);
            }
        }
        self.habits.unseen_waiters.extend(command.map(|command| command.family));
        Err(Stop::Unsure)
    }

    /// Whether a request that must be answered at once has a timeout that a wrong server could wait out.
    pub(super) fn could_block_wrongly(&self, at: usize) -> bool {
        let Executed { step, command: Some(command), .. } = &self.run.trace[at] else {
            return false;
        };
        command.may_block(step.argv())
            && !self.survey.profile.virtual_clock
            && !self.model.in_transaction(step.client)
    }

    /// Tells a client that was wrongly blocked from a server that is slow, without the wait for a hang:
    /// the server counts it as blocked, or answers another client again and again meanwhile.
    pub(super) fn require_prompt_reply(
        &mut self,
        client: Client,
        blocked_before: Option<usize>,
    ) -> Result<(), Fault> {
        let (patience, mut waited) = (self.session.patience, Duration::ZERO);
        for pause in pauses().chain(pauses()).chain(pauses()) {
            let pause = pause.max(Duration::from_millis(1));
            waited += pause;
            if self.session.has_input(client, pause)? {
                return Ok(());
            } else if waited >= patience
                || self.session.blocked_clients()?.filter(|_| blocked_before.is_some())
                    > blocked_before
            {
                break;
            }
        }
        // A short timeout may have ended meanwhile, and its reply is then judged like any other.
        if self.session.has_input(client, Duration::from_millis(100).min(patience))? {
            Ok(())
        } else {
            Err(Fault::Blocks)
        }
    }

    /// Waits for a timeout. An idle server may look at its timeouts only now and then, so it is kept busy.
    fn sit_out(&mut self, client: Client, wait: Duration) -> Result<(), Stop> {
        let started = Instant::now();
        while started.elapsed() < wait + self.session.patience {
            if let Some(reply) =
                self.session.poll(client, (started.elapsed() / 4).max(Duration::from_millis(1)))?
            {
                return self.judge_waiter(client, &reply);
            }
            self.session.call(CONTROL, &["PING"])?;
        }
        self.stays_blocked(client, NO_TIMEOUT)
    }

    /// On a virtual clock, lets the waits run out that a real one would have sat out.
    pub(super) fn end_short_waits(&mut self) -> Result<(), Stop> {
        let now = self.session.now().latest;
        let ends = self.waiters.keys().filter_map(|&client| self.model.timeout_of(client));
        match ends.map(|end| end.latest - now).filter(|&wait| wait <= SHORT_WAIT).max() {
            Some(wait) if self.survey.profile.virtual_clock => {
                self.act(Step { client: 0, action: Action::Advance(wait + 1) })
            }
            _ => Ok(()),
        }
    }

    /// Reads the replies of the waiters that must wake, and of any that woke without cause.
    pub(super) fn serve_waiters(&mut self) -> Result<(), Stop> {
        if self.waiters.is_empty() {
            return Ok(());
        }
        while let Some(client) = self.model.next_woken(self.since_last_sent()) {
            if self.model.doubts_wake_up(self.since_last_sent()) {
                return Err(Stop::Unsure);
            }
            match self.session.poll(client, self.session.patience)? {
                Some(reply) => self.judge_waiter(client, &reply)?,
                None => return self.stays_blocked(client, LOST_WAKE_UP),
            }
        }
        for client in Vec::from_iter(self.waiters.keys().copied()) {
            let now = self.session.now();
            let overdue =
                self.model.timeout_of(client).is_some_and(|end| end.latest < now.earliest);
            let patience = if overdue { self.session.patience } else { Duration::ZERO };
            match self.session.poll(client, patience)? {
                Some(reply) => self.judge_waiter(client, &reply)?,
                None if overdue => return self.stays_blocked(client, NO_TIMEOUT),
                None => {}
            }
        }
        Ok(())
    }

    fn since_last_sent(&self) -> Now {
        Now { earliest: self.last_sent, ..self.session.now() }
    }

    fn judge_waiter(&mut self, client: Client, reply: &Reply) -> Result<(), Stop> {
        let raced = self.a_timeout_may_have_fired();
        let Some(at) = self.waiters.remove(&client) else { return Ok(()) };
        self.run.tally.count(self.run.trace[at].name(), !matches!(reply, Reply::Error(_)));
        // A timeout races only with steps that came after its request.
        let raced = raced && at + 1 < self.run.trace.len();
        match self.model.judge_waiter(client, self.since_last_sent(), reply) {
            Verdict::Right | Verdict::Blocked => Ok(()),
            Verdict::Wrong(mut mismatch) if !raced => {
                if reply.is_error() && mismatch.kind.ends_with("silence") {
                    mismatch.kind = "error for silence".into();
                }
                if self.fail_by(at, mismatch, reply).form_only {
                    Ok(())
                } else {
                    Err(Stop::Diverged)
                }
            }
            _ => Err(Stop::Unsure),
        }
    }

    fn stays_blocked(&mut self, client: Client, symptom: &str) -> Result<(), Stop> {
        let (expected, got) = (format!("a reply to client {client}"), Fault::Hang.to_string());
        let quirk = self.model.quirk_of_silence();
        let failure = self.fail(self.waiters[&client], symptom.into(), expected, got);
        (failure.fatal, failure.quirk) = (true, quirk);
        Err(Stop::Diverged)
    }

    /// On a real clock, whether a waiter's time may have run out without the model knowing.
    pub(super) fn a_timeout_may_have_fired(&self) -> bool {
        let mut ends = self.waiters.keys().filter_map(|&client| self.model.timeout_of(client));
        !self.survey.profile.virtual_clock
            && ends.any(|end| end.earliest <= self.session.now().latest)
    }

    /// The server's count of blocked clients, where it is needed. Some count a client once for each
    /// of its keys, so only a change in the count says anything.
    pub(super) fn blocked_clients(&mut self) -> Result<Option<usize>, Fault> {
        let profile = &self.survey.profile;
        if profile.waiters && !profile.virtual_clock {
            self.session.blocked_clients()
        } else {
            Ok(None)
        }
    }

    /// Closes a waiter's connection, and waits until the server has noticed, so that it is served nothing.
    pub(super) fn hang_up_waiter(&mut self, client: Client) -> Result<(), Fault> {
        let before = self.blocked_clients()?;
        self.session.disconnect(client);
        if let Some(before @ 1..) = before {
            self.session.await_blocked_clients(|count| count < before)?;
        }
        Ok(())
    }
}
