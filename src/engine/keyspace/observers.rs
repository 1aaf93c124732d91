//! Who cares about a key: clients that WATCH it, and clients that are blocked on it.

use std::collections::{BTreeMap, VecDeque};

use super::Keyspace;
use crate::engine::ClientId;

#[derive(Default)]
pub struct Observers(BTreeMap<Box<[u8]>, Interest>);

#[derive(Default)]
struct Interest {
    watchers: usize,
    /// Counts the changes since the first watcher came.
    version: u64,
    /// By ticket, which is the order of arrival.
    waiters: BTreeMap<u64, ClientId>,
    /// How many of the waiters also wake when the key goes.
    eager: usize,
    /// Whether it is queued in [`Ready`], for each kind of news.
    ready: [bool; 2],
}

/// What a change means to the key's waiters.
#[derive(Clone, Copy)]
pub enum News {
    /// There may be something new to take.
    Fresh,
    /// They look again after the others, so that it gives none of them a head start on another key.
    Minor,
}

/// The keys whose waiters are to look again, with their databases, for each kind of news.
#[derive(Default)]
pub struct Ready([VecDeque<(usize, Box<[u8]>)>; 2]);

impl Ready {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(VecDeque::is_empty)
    }

    pub fn lengths(&self) -> [usize; 2] {
        self.0.each_ref().map(VecDeque::len)
    }
}

impl Observers {
    pub fn keys(&self) -> Vec<Box<[u8]>> {
        self.0.keys().cloned().collect()
    }

    fn change<R>(&mut self, key: &[u8], change: impl FnOnce(&mut Interest) -> R) -> R {
        let interest = self.0.entry(key.into()).or_default();
        let result = change(interest);
        if interest.watchers == 0 && interest.waiters.is_empty() {
            self.0.remove(key);
        }
        result
    }
}

/// A client's watch on a key: the version that it saw.
pub struct Watch(u64);

impl Keyspace {
    /// Tells the key's waiters of a change, and its watchers too if `trips`.
    #[inline]
    pub(super) fn notify(&mut self, key: &[u8], trips: bool, news: News) {
        let db = self.selected;
        let Some(interest) = self.databases[db].observers.0.get_mut(key) else { return };
        interest.version += u64::from(trips);
        if !interest.waiters.is_empty() && !interest.ready[news as usize] {
            interest.ready[news as usize] = true;
            self.ready.0[news as usize].push_back((db, key.into()));
        }
    }

    pub fn trip_watchers(&mut self, key: &[u8]) {
        self.notify(key, true, News::Minor);
    }

    pub fn watch(&mut self, key: &[u8]) -> Watch {
        // A key that is already due goes now, so that its going is no change.
        self.item(key);
        self.db_mut().observers.change(key, |interest| {
            interest.watchers += 1;
            Watch(interest.version)
        })
    }

    /// Ends a watch, and tells whether the key changed or expired during it.
    pub fn unwatch(&mut self, key: &[u8], watch: Watch) -> bool {
        self.item(key);
        self.db_mut().observers.change(key, |interest| {
            interest.watchers -= 1;
            interest.version != watch.0
        })
    }

    pub(in crate::engine) fn enqueue(
        &mut self,
        key: &[u8],
        ticket: u64,
        client: ClientId,
        eager: bool,
    ) {
        self.db_mut().observers.change(key, |interest| {
            let new = interest.waiters.insert(ticket, client).is_none();
            interest.eager += usize::from(new && eager);
        });
    }

    pub(in crate::engine) fn dequeue(&mut self, key: &[u8], ticket: u64, eager: bool) {
        self.db_mut().observers.change(key, |interest| {
            let was_there = interest.waiters.remove(&ticket).is_some();
            interest.eager -= usize::from(was_there && eager);
        });
    }

    /// The first waiter from this ticket on, unless the key is gone and nobody cares about that.
    pub(in crate::engine) fn next_waiter(
        &mut self,
        key: &[u8],
        from: u64,
    ) -> Option<(u64, ClientId)> {
        let exists = self.item(key).is_some();
        let interest = self.db().observers.0.get(key).filter(|it| exists || it.eager > 0)?;
        interest.waiters.range(from..).next().map(|(&ticket, &client)| (ticket, client))
    }

    /// Takes the oldest key off the list of ready ones, and selects its database.
    pub(in crate::engine) fn next_ready(&mut self) -> Option<Box<[u8]>> {
        let news = self.ready.0.iter().position(|queue| !queue.is_empty())?;
        let (db, key) = self.ready.0[news].pop_front()?;
        self.select(db);
        self.db_mut().observers.change(&key, |interest| interest.ready[news] = false);
        Some(key)
    }

    /// Takes back the keys that became ready since the queues had these lengths.
    pub(in crate::engine) fn forget_ready(&mut self, lengths: [usize; 2]) {
        for (news, queue) in self.ready.0.iter_mut().enumerate() {
            for (db, key) in queue.drain(lengths[news]..) {
                self.databases[db].observers.change(&key, |interest| interest.ready[news] = false);
            }
        }
    }
}
