//! A plan is plain data: what each client does, in order.

use std::ops::Range;

use respcheck_models::{Bytes, Client, Command};

use super::incident::Incident;

pub use crate::testing::EPOCH;

/// Steps to run against an empty target.
pub type Plan = Vec<Step>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub client: Client,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Sends a request. A client that is blocked skips it.
    Send(Request),
    /// Moves a virtual clock by so many milliseconds, or sleeps that long on a real one.
    Advance(i64),
    /// Drops the connection. The client's next request opens a new one.
    Disconnect,
    /// Reads back everything that the model holds.
    Audit,
    /// A fault, or a change of schedule. Only a simulation takes these steps.
    Simulate(Incident),
}

/// Names a cursor or ID that the server chose.
pub type Slot = u16;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub argv: Vec<Bytes>,
    /// Keeps the reply's string, or the string that its array starts with.
    pub saves: Option<Slot>,
    /// Replaces the argument at each position with its slot's value, if the slot has one.
    pub uses: Vec<(usize, Slot)>,
    /// Sends the request again and again until the cursor that it saves is 0. It must use that cursor.
    pub repeats: bool,
    /// Marks the reply as one independent estimate of this many distinct elements.
    pub estimates: Option<u64>,
}

impl Request {
    pub fn new(argv: Vec<Bytes>) -> Self {
        Request { argv, ..Request::default() }
    }

    /// Stops filling these positions from slots. A walk that loses its cursor is one page.
    pub fn unlink(&mut self, positions: Range<usize>) {
        self.uses.retain(|(filled, _)| !positions.contains(filled));
        self.repeats &= !self.uses.is_empty();
    }

    /// A scan that goes on to its end, with its cursor at this position.
    pub fn walk(argv: Vec<Bytes>, cursor: usize, slot: Slot) -> Self {
        Request {
            saves: Some(slot),
            uses: vec![(cursor, slot)],
            repeats: true,
            ..Request::new(argv)
        }
    }
}

impl Step {
    pub fn send(client: Client, argv: Vec<Bytes>) -> Self {
        Step { client, action: Action::Send(Request::new(argv)) }
    }

    /// The request's words; none for a step that sends nothing.
    pub fn argv(&self) -> &[Bytes] {
        self.request().map_or(&[], |request| &request.argv)
    }

    pub fn command(&self) -> Option<&'static Command> {
        respcheck_models::command(self.argv().first()?)
    }

    pub fn may_block(&self) -> bool {
        self.command().is_some_and(|command| command.may_block(self.argv()))
    }

    /// Every argument that is or might be a key.
    pub fn keys(&self) -> Vec<&[u8]> {
        let positions = self.command().map(|command| command.key_positions(self.argv()));
        positions.into_iter().flatten().map(|at| &self.argv()[at][..]).collect()
    }

    /// Puts a literal value in place of an argument.
    pub fn set(&mut self, position: usize, value: &[u8]) {
        if let Some(request) = self.request_mut() {
            request.argv[position] = value.into();
            request.unlink(position..position + 1);
        }
    }

    pub fn request_mut(&mut self) -> Option<&mut Request> {
        match &mut self.action {
            Action::Send(request) => Some(request),
            _ => None,
        }
    }

    pub fn request(&self) -> Option<&Request> {
        match &self.action {
            Action::Send(request) => Some(request),
            _ => None,
        }
    }
}
