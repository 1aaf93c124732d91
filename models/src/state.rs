//! Everything that a server holds: databases, connections and settings.

use std::collections::{BTreeMap, BTreeSet};

use crate::blocking::Waiters;
use crate::error::Result;
use crate::settings::Settings;
use crate::time::{Now, Time};
use crate::value::Value;
use crate::walk::Walks;
use crate::{Bytes, Client};

#[derive(Clone, Debug)]
pub struct Entry {
    pub value: Value,
    pub deadline: Option<Time>,
}

pub type Database = BTreeMap<Bytes, Entry>;

/// A key in a database.
pub type Place = (usize, Bytes);

/// Whether a watched key has been written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tripped {
    #[default]
    No,
    /// A write has named it, and left it as it was.
    Named,
    Maybe,
    Yes,
}

#[derive(Clone, Debug, Default)]
pub struct Transaction {
    pub queue: Vec<Vec<Bytes>>,
    /// A command was refused instead of queued.
    pub aborted: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Session {
    pub database: usize,
    pub resp3: bool,
    pub name: Option<Bytes>,
    pub transaction: Option<Transaction>,
    pub watched: BTreeSet<Place>,
    pub tripped: Tripped,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub databases: Vec<Database>,
    pub sessions: BTreeMap<Client, Session>,
    pub settings: Settings,
    pub waiters: Waiters,
    pub walks: Walks,
    /// The databases that a command may have changed.
    pub written: BTreeSet<usize>,
    /// Keys that have expired, which a server may not have noticed yet.
    pub expired: BTreeSet<Place>,
    /// A field has expired on a real clock. Until their next sweep, Redis and Valkey go on counting
    /// such a field and keep its key; only reads of fields are sure to miss it.
    pub fields_may_linger: bool,
    /// Nothing is due before this, so most commands need not look for what has expired.
    next_deadline: Option<i64>,
}

impl State {
    pub fn new(databases: usize, settings: Settings) -> Self {
        State { databases: vec![Database::new(); databases.max(1)], settings, ..State::default() }
    }

    pub fn speaks_resp3(&self, client: Client) -> bool {
        self.sessions.get(&client).is_some_and(|session| session.resp3)
    }

    pub fn database_of(&self, client: Client) -> usize {
        self.sessions.get(&client).map_or(0, |session| session.database)
    }

    /// A state with only these keys of the client's database, in which a command can be tried out.
    pub fn excerpt<'k>(&self, client: Client, keys: impl Iterator<Item = &'k Bytes>) -> State {
        let mut excerpt = State::new(self.databases.len(), self.settings);
        let database = self.database_of(client);
        excerpt.sessions.insert(client, Session { database, ..Session::default() });
        let entries = keys.filter_map(|key| self.databases[database].get_key_value(key));
        excerpt.databases[database]
            .extend(entries.map(|(key, entry)| (key.clone(), entry.clone())));
        excerpt.next_deadline = self.next_deadline;
        excerpt
    }

    /// Tells the clients that watch a key of a write to it.
    pub fn trip(&mut self, database: usize, key: &[u8], how: Tripped) {
        for session in self.sessions.values_mut() {
            if session.watched.iter().any(|watched| watched.0 == database && watched.1 == key) {
                session.tripped = session.tripped.max(how);
            }
        }
    }

    /// Draws the consequences of a possible change to a key.
    pub fn settle(&mut self, place: &Place) {
        self.written.insert(place.0);
        let database = &mut self.databases[place.0];
        if database.get(&place.1).is_some_and(|entry| entry.value.is_gone()) {
            database.remove(&place.1);
        }
        let entry = database.get(&place.1);
        self.next_deadline =
            self.next_deadline.into_iter().chain(entry.and_then(Entry::next_deadline)).min();
        self.walks.observe(place, entry.map(|entry| &entry.value));
        self.waiters.observe(place, entry.map(|entry| &entry.value));
    }

    /// Removes the keys and fields whose deadlines lie before now.
    pub fn expire(&mut self, now: Now) -> Result<()> {
        if self.next_deadline.is_none_or(|deadline| now.latest <= deadline) {
            return Ok(());
        }
        let mut changed = Vec::new();
        for (index, database) in self.databases.iter_mut().enumerate() {
            for (key, entry) in database {
                if entry.deadline.map_or(Ok(false), |deadline| now.is_after(deadline))? {
                    changed.push(((index, key.clone()), Tripped::Yes));
                } else if entry.value.expire(now)? {
                    self.fields_may_linger |= now.earliest < now.latest;
                    // WATCH sees a field expire only once the server has noticed.
                    changed.push(((index, key.clone()), Tripped::Maybe));
                }
            }
        }
        for (place, tripped) in changed {
            if tripped == Tripped::Yes {
                self.databases[place.0].remove(&place.1);
            }
            self.trip(place.0, &place.1, tripped);
            self.settle(&place);
            self.expired.insert(place);
        }
        let entries = self.databases.iter().flat_map(Database::values);
        self.next_deadline = entries.filter_map(Entry::next_deadline).min();
        Ok(())
    }
}

impl Entry {
    fn next_deadline(&self) -> Option<i64> {
        self.deadline
            .map(|deadline| deadline.earliest)
            .into_iter()
            .chain(self.value.next_deadline())
            .min()
    }
}
