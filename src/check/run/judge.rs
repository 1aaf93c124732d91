//! Puts each reply to the models, and after a wrong one brings both sides back into agreement.

use respcheck_models::{Bytes, Client, Command, Family, Mismatch, Now, Reply, Verdict};

use super::record::wording;
use super::runner::{MAX_WINDOW, Runner, Stop, changes_connection};
use super::{Care, Executed, Failure, symptom_of};
use crate::check::cause::{Sign, Traits, argument_traits, state_traits};
use crate::check::plan::Step;
use crate::check::safety;
use crate::check::session::AUDITOR;

/// Reads of what a server derives from a value. When they are wrong, the value may well be right.
pub const DERIVED_READS: [&str; 3] = ["type", "xinfo", "object"];

impl Runner<'_> {
    pub(super) fn traits(&self, client: Client, command: &Command, argv: &[Bytes]) -> Traits {
        let mut traits = argument_traits(command, argv);
        traits.append(&mut state_traits(&self.model, client, command, argv));
        traits
    }

    /// Records a request's traits if they may matter. The model must not have seen it yet.
    pub(super) fn describe(&mut self, at: usize) {
        if self.conditions.care > Care::Exploring
            || self.conditions.known.has_cause_in(self.run.trace[at].name())
        {
            self.record_traits(at);
        }
    }

    fn record_traits(&mut self, at: usize) {
        if let Executed { step, command: Some(command), traits: None, .. } = &self.run.trace[at] {
            self.run.trace[at].traits = Some(self.traits(step.client, command, step.argv()));
        }
    }

    pub(super) fn judge(&mut self, at: usize, now: Now, reply: &Reply) -> Result<(), Stop> {
        self.describe(at);
        let executed = &self.run.trace[at];
        let (client, name) = (executed.step.client, executed.name());
        let Some(request) = executed.step.request() else { return Ok(()) };
        let ends_transaction = matches!(name, "exec" | "discard" | "reset" | "quit");
        let queued = self.model.in_transaction(client) && !ends_transaction;
        let tainted = !queued && name != "watch" && self.taint.affects(&self.run.trace, at);
        let verdict = self.model.judge(client, &request.argv, now, Some(reply));
        if let Some(slot) = request.saves {
            match saved_value(reply).filter(|_| !queued) {
                Some(value) => self.slots.insert(slot, value.to_vec()),
                None => self.slots.remove(&slot),
            };
        }
        if matches!(name, "select" | "move" | "copy") {
            self.databases
                .extend(safety::databases_named(&request.argv, self.survey.rules.databases));
        }
        let refused = matches!(reply, Reply::Error(_));
        if executed.command.is_some() && !tainted && !matches!(verdict, Verdict::Unsure) {
            self.run.tally.count(name, !queued && !refused);
        }
        if let (Some(cardinality), Reply::Integer(estimate), false) =
            (request.estimates, reply, tainted)
        {
            self.run.tally.accuracy.record(cardinality, *estimate);
        }
        let spreads = executed.writes() || name == "exec";
        let result = match verdict {
            _ if tainted => {
                self.spoil(at, spreads);
                Ok(())
            }
            Verdict::Wrong(_) | Verdict::Unsure if self.conditions.care == Care::Pinning => Ok(()),
            Verdict::Wrong(mismatch) => self.mismatch(at, queued, mismatch, reply),
            Verdict::Unsure => Err(Stop::Unsure),
            Verdict::Right | Verdict::Blocked => Ok(()),
        };
        if ends_transaction && !refused {
            self.taint.end_transaction(client);
        } else if queued || name == "watch" {
            self.taint.defer(client, at);
        }
        result
    }

    fn mismatch(
        &mut self,
        at: usize,
        queued: bool,
        mismatch: Mismatch,
        reply: &Reply,
    ) -> Result<(), Stop> {
        if self.a_timeout_may_have_fired() {
            return Err(Stop::Unsure);
        }
        let is_culprit = |(_, executed): &(usize, &Executed)| {
            mismatch.queued.as_deref() == Some(executed.step.argv())
        };
        let request =
            self.taint.reach(&self.run.trace, at).find(is_culprit).map_or(at, |(at, _)| at);
        let failure = self.fail_by(request, mismatch, reply);
        failure.length = at + 1;
        let failure = failure.clone();
        let Some(command) = self.run.trace[request].command else { return Err(Stop::Diverged) };
        if failure.form_only {
            return Ok(());
        }
        // A read that is wrong by its own fault has harmed nothing.
        let harmless = !command.writes
            && request == at
            && (DERIVED_READS.contains(&command.name)
                || self.run.is_known_reply(&failure, self.conditions.known));
        let keyless = command.reads_keyspace() && !harmless;
        let upsets_connection = changes_connection(command)
            && !(command.family == Family::Connection && matches!(command.name, "ping" | "echo"));
        if queued || keyless || upsets_connection || !self.waiters.is_empty() {
            return Err(Stop::Diverged);
        }
        self.spoil(at, !harmless);
        Ok(())
    }

    fn spoil(&mut self, at: usize, spreads: bool) {
        self.run.trace[at].spoilt = true;
        if spreads {
            self.taint.spread(&self.run.trace, at);
        }
    }

    /// Records that the request at `request` went wrong, as the trace so far shows.
    pub(super) fn fail(
        &mut self,
        request: usize,
        symptom: String,
        expected: String,
        got: String,
    ) -> &mut Failure {
        let sign = Sign { command: self.run.trace[request].name().into(), symptom };
        // For a read it is as good as before; for a write it is near enough to tell a known cause.
        self.record_traits(request);
        let length = self.run.trace.len();
        self.run.failures.push_mut(Failure {
            request,
            length,
            sign,
            expected,
            got,
            ..Failure::default()
        })
    }

    pub(super) fn fail_by(
        &mut self,
        request: usize,
        mismatch: Mismatch,
        reply: &Reply,
    ) -> &mut Failure {
        let symptom = symptom_of(&mismatch);
        let wording = match reply {
            Reply::Error(text) if mismatch.quirk.is_none() => {
                wording(text, self.run.trace[request].step.argv())
            }
            _ => Vec::new(),
        };
        let failure = self.fail(request, symptom, mismatch.expected, reply.to_string());
        failure.wording = wording;
        (failure.quirk, failure.form_only) = (mismatch.quirk, mismatch.form_only);
        failure
    }

    pub(super) fn delete_tainted_keys(&mut self) -> Result<(), Stop> {
        let keys = self.taint.take();
        if keys.is_empty() {
            self.habits.window = (self.habits.window + 1).min(MAX_WINDOW);
            return Ok(());
        }
        self.habits.window = (self.habits.window / 2).max(4);
        // Deleting a key that only one side holds would trip its watcher on that side alone.
        if self.model.database_of(AUDITOR) != 0 || self.taint.is_watched(&self.run.trace, &keys) {
            return Err(Stop::Diverged);
        }
        let mut requests = Vec::new();
        for database in self.databases.iter().rev() {
            if self.databases.len() > 1 {
                requests.push(vec![b"SELECT".to_vec(), database.to_string().into_bytes()]);
            }
            requests.push([b"DEL".to_vec()].into_iter().chain(keys.iter().cloned()).collect());
        }
        self.connected.insert(AUDITOR);
        for (argv, reply) in requests.iter().zip(self.session.pipeline(AUDITOR, &requests)?) {
            self.model.judge(AUDITOR, argv, self.session.now(), Some(&reply));
            self.record(Step::send(AUDITOR, argv.clone()));
        }
        Ok(())
    }
}

/// The cursor or ID in a reply: its string, or the string that its array starts with.
pub fn saved_value(reply: &Reply) -> Option<&Bytes> {
    reply.items().first().unwrap_or(reply).text()
}
