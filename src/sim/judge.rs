//! Has the models judge each reply, in the order in which the server says that it ran the requests.
//!
//! Replies are taken where the server makes them, so that a write is judged even if a crash keeps its
//! reply from the client. That clients get just these bytes is checked as they read.

use respcheck_models::{Client, Now, Reply, Verdict, command};

use super::history::Event;
use super::network::Sent;
use super::world::World;
use crate::check::cause::{NO_TIMEOUT, Sign};
use crate::check::run::{Failure, Run, saved_value, symptom_of};
use crate::engine::Ran;

/// Why a plan ends before its last step.
pub enum Halt {
    Wrong(Wrong),
    /// The models cannot tell what is right.
    Unsure,
}

pub struct Wrong {
    /// The step of the request at fault, if one is.
    step: Option<usize>,
    sign: Sign,
    expected: String,
    got: String,
}

impl Wrong {
    /// A fault of the server as a whole.
    pub fn of_server(symptom: &str, expected: &str, got: &str) -> Self {
        let sign = Sign { command: "server".into(), symptom: symptom.into() };
        Wrong { step: None, sign, expected: expected.into(), got: got.into() }
    }

    fn of_request(sent: &Sent, symptom: &str, expected: &str, got: &str) -> Self {
        let mut wrong = Wrong { step: Some(sent.step), ..Wrong::of_server(symptom, expected, got) };
        wrong.sign.command =
            command(&sent.argv[0]).map_or("unknown command", |command| command.name).into();
        wrong
    }

    pub fn into_failure(self, run: &Run) -> Failure {
        let (Wrong { step, sign, expected, got }, length) = (self, run.trace.len());
        let request = step.unwrap_or(length - 1);
        Failure { request, length, sign, expected, got, ..Failure::default() }
    }
}

impl From<Wrong> for Halt {
    fn from(wrong: Wrong) -> Self {
        Halt::Wrong(wrong)
    }
}

impl World<'_> {
    /// Judges all that the server has done since the last look.
    pub(super) fn observe(&mut self) -> Result<(), Halt> {
        let trace = self.core.take_trace();
        for connection in self.connections.values_mut() {
            connection.tap(self.core.unsent_output(connection.id));
        }
        for &Ran { client, woken, .. } in &trace {
            let found = self.connections.iter().find(|(_, connection)| connection.id == client);
            match found {
                Some((_, connection)) if connection.is_garbage => {}
                Some((&number, _)) if woken => self.judge_wake_up(number)?,
                Some((&number, _)) => self.judge_request(number)?,
                None => {
                    return Err(Wrong::of_server(
                        "ghost request",
                        "nothing from a closed connection",
                        "a request",
                    )
                    .into());
                }
            }
        }
        for connection in self.connections.values_mut().filter(|connection| !connection.is_garbage)
        {
            if let Ok(Some(reply)) = connection.parser.parse() {
                return Err(Wrong::of_server(
                    "extra reply",
                    "one reply to each request",
                    &reply.to_string(),
                )
                .into());
            }
        }
        if trace.is_empty() { Ok(()) } else { self.settle() }
    }

    /// No client may go on waiting that could be served, or whose time is up.
    pub(super) fn settle(&mut self) -> Result<(), Halt> {
        self.require_no_wake_up()?;
        for (&number, connection) in &self.connections {
            let is_overdue =
                self.history.model.timeout_of(number).is_some_and(|end| end.latest < self.now);
            if let Some(sent) = connection.blocked.as_ref().filter(|_| is_overdue) {
                return Err(Wrong::of_request(
                    sent,
                    NO_TIMEOUT,
                    "a reply once the time is up",
                    "none",
                )
                .into());
            }
        }
        Ok(())
    }

    fn require_no_wake_up(&mut self) -> Result<(), Halt> {
        self.history.record(self.now, Event::Settled);
        let (model, now) = (&mut self.history.model, Now::at(self.now));
        let Some(number) = model.next_woken(now) else { return Ok(()) };
        if model.doubts_wake_up(now) {
            return Err(Halt::Unsure);
        }
        match (
            model.judge_waiter(number, now, &Reply::NullArray),
            &self.connections[&number].blocked,
        ) {
            (Verdict::Unsure, _) | (_, None) => Err(Halt::Unsure),
            (_, Some(sent)) => {
                Err(Wrong::of_request(sent, "lost wake-up", "a reply to the waiter", "none").into())
            }
        }
    }

    fn judge_request(&mut self, number: Client) -> Result<(), Halt> {
        self.require_no_wake_up()?;
        let connection = self.connection(number);
        // A request runs after it has arrived, and after the one before it has been answered.
        let is_ready =
            |sent: &mut Sent| sent.end <= connection.arrived && connection.blocked.is_none();
        let Some(sent) = connection.unanswered.pop_front_if(is_ready) else {
            return Err(Wrong::of_server(
                "request out of order",
                "each to run once, in its turn",
                "an early one",
            )
            .into());
        };
        let blocks = self.history.model.would_block(number, &sent.argv, Now::at(self.now));
        if blocks.ok_or(Halt::Unsure)? {
            self.history.record(self.now, Event::Ran(number, sent.argv.clone(), None));
            self.connection(number).blocked = Some(sent);
            return Ok(());
        }
        let reply = self.next_reply(number, &sent)?;
        if let Some(slot) = sent.saves {
            match saved_value(&reply).filter(|_| !self.history.model.in_transaction(number)) {
                Some(value) => self.slots.insert(slot, value.clone()),
                None => self.slots.remove(&slot),
            };
        }
        self.judge(
            number,
            &sent,
            &reply,
            Event::Ran(number, sent.argv.clone(), Some(reply.clone())),
        )
    }

    fn judge_wake_up(&mut self, number: Client) -> Result<(), Halt> {
        let Some(sent) = self.connection(number).blocked.take() else {
            return Err(Wrong::of_server(
                "doubled wake-up",
                "only waiters to be woken",
                "another client",
            )
            .into());
        };
        let reply = self.next_reply(number, &sent)?;
        self.judge(number, &sent, &reply, Event::Woke(number, reply.clone()))
    }

    fn next_reply(&mut self, number: Client, sent: &Sent) -> Result<Reply, Wrong> {
        match self.connection(number).parser.parse() {
            Ok(Some(reply)) => Ok(reply),
            Ok(None) => Err(Wrong::of_request(sent, "silence for reply", "a reply", "none")),
            Err(malformed) => {
                Err(Wrong::of_request(sent, "malformed reply", "RESP", &malformed.to_string()))
            }
        }
    }

    fn judge(
        &mut self,
        number: Client,
        sent: &Sent,
        reply: &Reply,
        event: Event,
    ) -> Result<(), Halt> {
        match self.history.record(self.now, event) {
            Verdict::Right | Verdict::Blocked => {}
            Verdict::Unsure => return Err(Halt::Unsure),
            Verdict::Wrong(mismatch) => {
                let symptom = symptom_of(&mismatch);
                return Err(Wrong::of_request(
                    sent,
                    &symptom,
                    &mismatch.expected,
                    &reply.to_string(),
                )
                .into());
            }
        }
        let succeeded = !reply.is_error() && *reply != Reply::Simple(b"QUEUED".into());
        if let Some(command) = command(&sent.argv[0]) {
            self.run.tally.count(command.name, succeeded);
        }
        let length = self.history.len();
        let connection = self.connection(number);
        connection.held.push_back((connection.made.len(), length));
        Ok(())
    }

    pub(super) fn require_finished(&self) -> Result<(), Halt> {
        for connection in self.connections.values().filter(|connection| !connection.is_garbage) {
            if let Some(sent) =
                connection.unanswered.front().filter(|_| connection.blocked.is_none())
            {
                return Err(Wrong::of_request(
                    sent,
                    "stuck client",
                    "it to run once the faults stop",
                    "no reply",
                )
                .into());
            } else if connection.read < connection.made.len() {
                return Err(Wrong::of_server(
                    "stuck client",
                    "every reply to be let out",
                    "one held back",
                )
                .into());
            }
        }
        Ok(())
    }

    pub(super) fn validate(&self) -> Result<(), Halt> {
        let broken = |invalid| {
            Wrong::of_server("broken invariant", "every invariant to hold", &format!("{invalid}"))
        };
        Ok(self.core.validate().map_err(broken)?)
    }
}
