//! What the engine remembers of each client.

use std::collections::BTreeMap;
use std::mem;

use super::blocking::Blocked;
use super::keyspace::Watch;
use super::{Argv, Command, Error, Keyspace, Result};
use crate::resp::Protocol;

/// The most bytes that a transaction may queue.
const MAX_QUEUED: usize = 1 << 30;

/// A connected client. The number is reused once it has disconnected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub usize);

#[derive(Default)]
pub struct Client {
    pub session: Session,
    pub output: Vec<u8>,
}

#[derive(Default)]
pub struct Session {
    /// As CLIENT ID gives it; never reused.
    pub number: u64,
    pub db: usize,
    pub protocol: Protocol,
    pub authenticated: bool,
    /// Nothing more is run, and the connection closes once its output is sent.
    pub closing: bool,
    pub address: String,
    pub name: String,
    pub library: String,
    pub library_version: String,
    pub transaction: Option<Transaction>,
    pub watches: BTreeMap<(usize, Box<[u8]>), Watch>,
    pub blocked: Option<Box<Blocked>>,
}

impl Session {
    /// Ends all watches, and tells whether any of the keys changed.
    pub fn unwatch(&mut self, keyspace: &mut Keyspace) -> bool {
        mem::take(&mut self.watches).into_iter().fold(false, |changed, ((db, key), watch)| {
            changed | keyspace.within(db, |keyspace| keyspace.unwatch(&key, watch))
        })
    }

    pub fn end_transaction(&mut self, keyspace: &mut Keyspace) {
        self.transaction = None;
        self.unwatch(keyspace);
    }
}

/// The clients before and after the running one.
pub struct Peers<'a>(pub(super) [&'a [Option<Client>]; 2]);

impl Peers<'_> {
    pub fn iter(&self) -> impl Iterator<Item = &Session> {
        self.0.iter().copied().flatten().flatten().map(|client| &client.session)
    }
}

/// Arguments that outlive the read buffer, in two allocations.
#[derive(Default)]
pub struct Words {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Words {
    pub fn new(words: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut all = Words::default();
        all.extend(words);
        all
    }

    fn extend(&mut self, words: impl IntoIterator<Item: AsRef<[u8]>>) {
        for word in words {
            self.bytes.extend_from_slice(word.as_ref());
            self.ends.push(self.bytes.len());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.bytes[mem::replace(start, end)..end]))
    }
}

/// The commands queued since MULTI.
#[derive(Default)]
pub struct Transaction {
    /// Each with the number of its words.
    pub commands: Vec<(&'static Command, usize)>,
    pub words: Words,
    /// A command was refused, so EXEC will be too.
    pub spoiled: bool,
}

impl Transaction {
    pub fn push(&mut self, command: &'static Command, argv: Argv) -> Result {
        let held =
            self.words.bytes.len() + size_of_val(&*self.words.ends) + size_of_val(&*self.commands);
        if held + argv.iter().map(|word| word.len()).sum::<usize>() > MAX_QUEUED {
            return Err(Error::new("ERR transaction would exceed the server's limit"));
        }
        if !self.spoiled {
            self.commands.push((command, argv.len()));
            self.words.extend(argv);
        }
        Ok(())
    }

    pub fn spoil(&mut self) {
        *self = Transaction { spoiled: true, ..Transaction::default() };
    }
}
