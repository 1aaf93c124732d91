//! Sends a plan's requests in batches, waiting only where a step needs an earlier reply.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use respcheck_models::{Bytes, Client, Command, Family, Model, Now};

use super::taint::Taint;
use super::{Care, Conditions, Executed, Run};
use crate::check::cause::LARGE_KEY;
use crate::check::plan::{Action, Plan, Request, Slot, Step};
use crate::check::safety;
use crate::check::session::{AUDITOR, Fault, Session};
use crate::check::survey::Survey;
use crate::client::write_request;

/// The most requests in flight.
pub(super) const MAX_WINDOW: usize = 256;
/// A batch fits a socket's buffers, so writing it never waits on a server that is writing too.
const MAX_BATCH_BYTES: usize = 48 << 10;
/// A cursor walk gets this many pages, and `PAGES_PER_ARGUMENT` more for each argument sent so far.
const PAGES: usize = 2_000;
const PAGES_PER_ARGUMENT: usize = 4;
const FENCE: &str = "respcheck-fence";
const NAP: Duration = Duration::from_millis(100);

/// Why a plan ends before its last step.
pub(super) enum Stop {
    Fault(Fault),
    /// Server and model can no longer be brought into agreement.
    Diverged,
    /// The model cannot tell what the server saw, as with a deadline inside a request.
    Unsure,
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Stop::Fault(fault)
    }
}

/// What earlier plans have taught about a target.
pub struct Habits {
    /// How many requests may be in flight. It narrows while replies are wrong, since what follows a
    /// wrong one in its batch may be wasted.
    pub(super) window: usize,
    /// The families whose waiters the server does not count as blocked.
    pub(super) unseen_waiters: BTreeSet<Family>,
}

impl Default for Habits {
    fn default() -> Self {
        Habits { window: MAX_WINDOW, unseen_waiters: BTreeSet::new() }
    }
}

pub struct Runner<'a> {
    pub(super) session: &'a mut Session,
    pub(super) survey: &'a Survey,
    pub(super) conditions: Conditions<'a>,
    pub(super) model: Model,
    pub(super) run: Run,
    /// For each blocked client, its request in the trace.
    pub(super) waiters: BTreeMap<Client, usize>,
    /// The earliest that the server's clock can have shown when the last batch was sent.
    pub(super) last_sent: i64,
    /// The trace's requests from here on are one client's, and `batch` holds their bytes.
    pub(super) unsent: usize,
    batch: Vec<u8>,
    pub(super) habits: &'a mut Habits,
    pub(super) taint: Taint,
    pub(super) slots: BTreeMap<Slot, Bytes>,
    pub(super) connected: BTreeSet<Client>,
    /// The databases that the plan has named.
    pub(super) databases: BTreeSet<usize>,
}

impl<'a> Runner<'a> {
    pub fn new(
        session: &'a mut Session,
        survey: &'a Survey,
        conditions: Conditions<'a>,
        habits: &'a mut Habits,
    ) -> Self {
        let mut rules = survey.rules.clone();
        rules.overlooked.clone_from(&conditions.known.overlooked);
        session.digest = 0;
        session.patience = conditions.patience;
        Runner {
            session,
            survey,
            conditions,
            model: Model::new(rules),
            run: Run::default(),
            waiters: BTreeMap::new(),
            last_sent: 0,
            unsent: 0,
            batch: Vec::new(),
            habits,
            taint: Taint::default(),
            slots: BTreeMap::new(),
            connected: BTreeSet::new(),
            databases: [0].into(),
        }
    }

    /// Runs the plan as far as it can go. After a fault, the connections are in no known state.
    pub fn run(mut self, plan: Plan) -> (Run, Option<Fault>) {
        self.run.trace.reserve(plan.len());
        let played = self.play(plan);
        self.run.tally.abandoned += u64::from(matches!(played, Err(Stop::Unsure)));
        self.run.is_cut_short = played.is_err();
        let fault = match played {
            Err(Stop::Fault(fault)) => Some(fault),
            _ => self.finish().err(),
        };
        self.run.digest = self.session.digest;
        (self.run, fault)
    }

    fn is_stopped(&self) -> bool {
        self.conditions.stop.load(Ordering::Relaxed)
    }

    fn play(&mut self, plan: Plan) -> Result<(), Stop> {
        for Step { client, action } in plan {
            match action {
                _ if self.is_stopped() => break,
                Action::Send(request) if request.repeats => self.walk(client, request)?,
                Action::Send(request) => drop(self.send(client, request)?),
                Action::Audit => self.audit()?,
                action => self.act(Step { client, action })?,
            }
        }
        self.flush()?;
        self.end_short_waits()
    }

    /// Takes a step that sends nothing.
    pub(super) fn act(&mut self, step: Step) -> Result<(), Stop> {
        self.flush()?;
        self.record(step.clone());
        match step.action {
            Action::Advance(millis) if self.survey.profile.virtual_clock => {
                self.session.target.advance(millis).map_err(Fault::from)?;
                self.last_sent = self.session.now().earliest;
            }
            Action::Advance(millis) => {
                let mut left = Duration::from_millis(millis.max(0).unsigned_abs());
                while !left.is_zero() && !self.is_stopped() {
                    thread::sleep(left.min(NAP));
                    left = left.saturating_sub(NAP);
                }
            }
            Action::Disconnect => self.hang_up(step.client)?,
            _ => {}
        }
        self.serve_waiters()
    }

    /// Adds a step that is already done to the trace.
    pub(super) fn record(&mut self, step: Step) {
        self.run.trace.push(Executed::new(step));
        self.unsent += 1;
    }

    fn audit(&mut self) -> Result<(), Stop> {
        self.flush()?;
        let reads = self.model.audit();
        reads.into_iter().try_for_each(|argv| self.send(AUDITOR, Request::new(argv)).map(drop))
    }

    /// Repeats a request until its cursor comes back as 0. The trace holds it once.
    fn walk(&mut self, client: Client, request: Request) -> Result<(), Stop> {
        self.flush()?;
        let (first, failures) = (self.run.trace.len(), self.run.failures.len());
        let arguments: usize =
            self.run.trace.iter().map(|executed| executed.step.argv().len()).sum();
        let pages = PAGES + PAGES_PER_ARGUMENT * arguments;
        for _ in 0..pages {
            if !self.send(client, request.clone())? {
                return Ok(());
            }
            let flushed = self.flush();
            if self
                .run
                .trace
                .get(first + 1)
                .is_some_and(|page| page.step.request().is_some_and(|page| page.repeats))
            {
                self.run.trace[first].spoilt |= self.run.trace.remove(first + 1).spoilt;
                self.unsent -= 1;
            }
            for failure in &mut self.run.failures[failures..] {
                (failure.request, failure.length) = (failure.request.min(first), first + 1);
            }
            flushed?;
            let cursor = request.saves.and_then(|slot| self.slots.get(&slot));
            if self.run.trace[first].spoilt || cursor.is_none_or(|cursor| cursor == b"0") {
                return Ok(());
            }
        }
        self.fail(
            first,
            "endless scan".into(),
            "a cursor of 0 at last".into(),
            format!("none in {pages} pages"),
        );
        Err(Stop::Diverged)
    }

    /// Adds a request to the batch, and tells whether it did: some must be left out.
    fn send(&mut self, client: Client, mut request: Request) -> Result<bool, Stop> {
        let command = respcheck_models::command(&request.argv[0]);
        let in_batch = &self.run.trace[self.unsent..];
        let saves =
            |executed: &Executed| executed.step.request().is_some_and(|sent| sent.saves.is_some());
        // Clients send AUTH first. Behind unsent replies, Redis drops the reply to one that fails.
        if in_batch.first().is_some_and(|first| first.step.client != client)
            || command.is_some_and(|command| command.name == "auth")
            || (!request.uses.is_empty() && in_batch.iter().any(saves))
            || self.batch.len() + request.argv.iter().map(Vec::len).sum::<usize>() > MAX_BATCH_BYTES
        {
            self.flush()?;
        }
        for (at, slot) in &request.uses {
            if let Some((argument, value)) = request.argv.get_mut(*at).zip(self.slots.get(slot)) {
                argument.clone_from(value);
            }
        }
        if self.waiters.contains_key(&client) || !self.may_send(client, command, &request.argv)? {
            return Ok(false);
        }
        let blocks = command.is_some_and(|command| command.may_block(&request.argv)) && {
            self.flush()?;
            self.model.would_block(client, &request.argv, self.session.now()).ok_or(Stop::Unsure)?
        };
        if blocks && !self.can_wait(client, command, &request.argv) {
            return Ok(false);
        }
        write_request(&mut self.batch, &request.argv);
        let at = self.run.trace.len();
        let step = Step { client, action: Action::Send(request) };
        self.run.trace.push(Executed { step, command, traits: None, spoilt: false });
        self.connected.insert(client);
        if blocks {
            self.describe(at);
            let blocked_before = self.blocked_clients()?;
            let sent = self.transmit(client)?;
            self.block(at, sent, blocked_before)?;
        } else if self.could_block_wrongly(at) {
            let blocked_before = self.blocked_clients()?;
            self.flush_after(|runner| runner.require_prompt_reply(client, blocked_before))?;
        } else if self.conditions.care >= Care::LockStep
            || !self.waiters.is_empty()
            || at + 1 - self.unsent >= self.habits.window
            || self.run.trace[at].is("quit")
        {
            self.flush()?;
        }
        Ok(true)
    }

    fn may_send(
        &mut self,
        client: Client,
        command: Option<&Command>,
        argv: &[Bytes],
    ) -> Result<bool, Stop> {
        let Survey { support, profile, rules, .. } = self.survey;
        let Some(command) = command else { return Ok(true) };
        // The engine starts afresh for each plan, and so has no settings to put back.
        let lasts = !rules.settings.is_empty()
            && safety::is_config_set(argv)
            && !safety::sets_only(argv, &rules.settings);
        if lasts
            || !support.allows(command, argv)
            || (!profile.owned && safety::objection(argv, &rules.settings).is_some())
        {
            return Ok(false);
        }
        let known = self.conditions.known;
        let is_fatal = known.is_delayed_fatal(command, argv)
            || !self.waiters.is_empty() && known.wakes_nobody(command.name)
            || known.may_be_fatal(command.name) && {
                self.flush()?;
                known.is_fatal(command.name, &self.traits(client, command, argv))
            };
        // Damage to a large value would show in every later read, and each is slow to trace back.
        let is_ruinous = self.conditions.care == Care::Exploring
            && command.family == Family::Generic
            && known.spoils_what_it_moves(command.name)
            && {
                self.flush()?;
                self.traits(client, command, argv).contains(LARGE_KEY)
            };
        self.run.tally.skipped += u64::from(is_fatal || is_ruinous);
        Ok(!is_fatal && !is_ruinous)
    }

    /// Sends the batch, and gives the time just before.
    fn transmit(&mut self, client: Client) -> Result<Now, Fault> {
        if self.conditions.care >= Care::LockStep {
            // After a fault there would be no reply to describe it at.
            self.describe(self.unsent);
        }
        let now = self.session.now();
        (self.last_sent, self.unsent) = (now.earliest, self.run.trace.len());
        self.session.send(client, &self.batch)?;
        self.batch.clear();
        Ok(now)
    }

    fn flush(&mut self) -> Result<(), Stop> {
        self.flush_after(|_| Ok(()))
    }

    /// Sends the batch, runs `sent`, and judges the replies.
    fn flush_after(
        &mut self,
        sent: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Stop> {
        let batch = self.unsent..self.run.trace.len();
        let Some(client) = self.run.trace.get(batch.start).map(|first| first.step.client) else {
            return Ok(());
        };
        let earliest = self.transmit(client)?.earliest;
        sent(self)?;
        let mut verdict = Ok(());
        for at in batch {
            let reply = self.session.receive(client)?;
            let now = Now { earliest, latest: self.session.received_at.max(earliest) };
            verdict = verdict.and_then(|()| self.judge(at, now, &reply));
            if self.run.trace[at].is("quit") {
                self.hang_up(client)?;
            }
        }
        let may_fence = self.connected.contains(&client) && !self.model.in_transaction(client);
        if self.conditions.care >= Care::LockStep && may_fence && verdict.is_ok() {
            self.fence(&[client])?;
        }
        verdict?;
        self.session.target.validate().map_err(Fault::Invariant)?;
        self.serve_waiters()?;
        self.delete_tainted_keys()
    }

    fn hang_up(&mut self, client: Client) -> Result<(), Fault> {
        if self.waiters.remove(&client).is_some() {
            self.hang_up_waiter(client)?;
        }
        self.session.disconnect(client);
        self.model.disconnect(client);
        self.taint.end_transaction(client);
        self.connected.remove(&client);
        Ok(())
    }

    /// Proves that none of these connections has a reply too many.
    fn fence(&mut self, clients: &[Client]) -> Result<(), Fault> {
        if self.survey.profile.missing.contains("echo") {
            return Ok(());
        }
        clients.iter().try_for_each(|&client| self.session.request(client, &["ECHO", FENCE]))?;
        clients.iter().try_for_each(|&client| match self.session.receive(client)? {
            reply
                if reply
                    .text()
                    .is_some_and(|text| text == FENCE.as_bytes() || text == b"QUEUED") =>
            {
                Ok(())
            }
            reply => Err(Fault::ExtraReply(reply)),
        })
    }

    /// Ends the plan, and closes the connections that it changed.
    fn finish(&mut self) -> Result<(), Fault> {
        while let Some((&waiter, _)) = self.waiters.first_key_value() {
            self.hang_up(waiter)?;
        }
        self.fence(&Vec::from_iter(self.connected.iter().copied()))?;
        for executed in &self.run.trace {
            if executed.command.is_some_and(changes_connection) {
                self.session.disconnect(executed.step.client);
            }
        }
        Ok(())
    }
}

pub(super) fn changes_connection(command: &Command) -> bool {
    matches!(command.family, Family::Connection | Family::Transactions)
}
