//! A consumer group: how far it has read, and who holds each entry not yet acknowledged.

use std::collections::{BTreeMap, BTreeSet};

use super::History;
use crate::structures::rax::Rax;
use crate::structures::stream::{Id, Stream};
use crate::structures::{Invalid, invariant};

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub last_delivered: Id,
    /// How many entries were ever added up to `last_delivered`, if known.
    pub entries_read: Option<u64>,
    pending: BTreeMap<Id, Pending>,
    names: Rax<ConsumerId>,
    consumers: BTreeMap<ConsumerId, Consumer>,
    /// The pending IDs by `Holder::age`. Only reads with CLAIM need it, so the first one builds it.
    by_age: Option<BTreeSet<(i64, Id)>>,
    /// How many entries were ever released.
    releases: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConsumerId(u64);

#[derive(Clone, Debug)]
pub struct Consumer {
    pub name: Box<[u8]>,
    /// When it last tried to read or claim.
    pub seen_at: i64,
    /// When it last got an entry.
    pub active_at: Option<i64>,
    pending: BTreeSet<Id>,
}

impl Consumer {
    pub fn pending(&self) -> &BTreeSet<Id> {
        &self.pending
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Pending {
    pub holder: Holder,
    pub deliveries: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder {
    Consumer {
        id: ConsumerId,
        since: i64,
    },
    /// Given back by XNACK, as the group's release number `turn`.
    Nobody {
        turn: i64,
    },
}

impl Holder {
    pub fn consumer(self) -> Option<ConsumerId> {
        match self {
            Holder::Consumer { id, .. } => Some(id),
            Holder::Nobody { .. } => None,
        }
    }

    /// When the entry was delivered; a released one counts as delivered at the epoch.
    pub fn since(self) -> i64 {
        self.age().max(0)
    }

    pub fn idle(self, now: i64) -> i64 {
        now.saturating_sub(self.since()).max(0)
    }

    /// Whether the entry may be claimed by one who asks for this much idleness.
    pub fn is_idle_for(self, min_idle: i64, now: i64) -> bool {
        self.consumer().is_none() || self.idle(now) >= min_idle
    }

    /// Sorts released entries first, in turn, and then the longest held.
    fn age(self) -> i64 {
        match self {
            Holder::Consumer { since, .. } => since,
            Holder::Nobody { turn } => i64::MIN + turn,
        }
    }
}

impl Group {
    pub fn new(last_delivered: Id, entries_read: Option<u64>) -> Group {
        Group { last_delivered, entries_read, ..Group::default() }
    }

    /// Moves past the next `count` entries, which run from `first` to `last`.
    pub fn advance(
        &mut self,
        entries: &Stream,
        history: &History,
        [first, last]: [Id; 2],
        count: usize,
    ) {
        let read =
            self.entries_read.filter(|_| history.is_whole_after(entries, self.last_delivered));
        let before = read.or_else(|| history.position(entries, first)?.checked_sub(1));
        let counted = before.map(|before| (before + count as u64).min(history.added));
        self.entries_read = history.position(entries, last).or(counted);
        self.last_delivered = last;
    }

    /// The consumers, in the order of their names.
    pub fn consumers(&self) -> impl Iterator<Item = &Consumer> {
        self.names.iter().map(|name| self.consumer(*name.value()))
    }

    pub fn consumer_count(&self) -> usize {
        self.names.len()
    }

    pub fn consumer_named(&self, name: &[u8]) -> Option<&Consumer> {
        self.names.get(name).map(|&id| self.consumer(id))
    }

    pub fn consumer(&self, id: ConsumerId) -> &Consumer {
        &self.consumers[&id]
    }

    pub fn consumer_mut(&mut self, id: ConsumerId) -> &mut Consumer {
        self.consumers.get_mut(&id).expect("a consumer outlives its pending entries")
    }

    /// The name of the consumer that holds an entry, or an empty one.
    pub fn name_of(&self, holder: Holder) -> &[u8] {
        holder.consumer().map_or(b"", |id| &self.consumer(id).name)
    }

    /// Notes that a consumer was seen, creating it if it is new.
    pub fn greet(&mut self, name: &[u8], now: i64) -> ConsumerId {
        if let Some(&id) = self.names.get(name) {
            self.consumer_mut(id).seen_at = now;
            return id;
        }
        let id = ConsumerId(self.consumers.last_key_value().map_or(0, |(last, _)| last.0 + 1));
        let pending = BTreeSet::new();
        self.consumers
            .insert(id, Consumer { name: name.into(), seen_at: now, active_at: None, pending });
        self.names.insert(name, id);
        id
    }

    /// Removes a consumer with its pending entries, and returns how many those were.
    pub fn dismiss(&mut self, name: &[u8]) -> Option<usize> {
        let id = self.names.remove(name)?;
        let held = std::mem::take(&mut self.consumer_mut(id).pending);
        let count = held.into_iter().filter_map(|entry| self.remove(entry)).count();
        self.consumers.remove(&id);
        Some(count)
    }

    pub fn pending(&self) -> &BTreeMap<Id, Pending> {
        &self.pending
    }

    pub fn get(&self, id: Id) -> Option<Pending> {
        self.pending.get(&id).copied()
    }

    /// The pending entries, longest idle first.
    pub fn longest_idle(&mut self) -> impl Iterator<Item = (Id, Pending)> {
        let pending = &self.pending;
        let by_age = self.by_age.get_or_insert_with(|| ages(pending));
        by_age.iter().map(|&(_, id)| (id, pending[&id]))
    }

    /// Makes an entry pending, or changes how it is.
    pub fn set(&mut self, id: Id, pending: Pending) {
        if let Some(old) = self.pending.insert(id, pending) {
            self.unindex(id, old.holder);
        }
        match pending.holder {
            Holder::Consumer { id: owner, .. } => _ = self.consumer_mut(owner).pending.insert(id),
            Holder::Nobody { turn } => self.releases = self.releases.max(turn.saturating_add(1)),
        }
        if let Some(by_age) = &mut self.by_age {
            by_age.insert((pending.holder.age(), id));
        }
    }

    /// Counts one more delivery of a pending entry, to this consumer.
    pub fn redeliver(&mut self, id: Id, to: ConsumerId, now: i64) {
        let deliveries = self.pending[&id].deliveries.saturating_add(1);
        self.set(id, Pending { holder: Holder::Consumer { id: to, since: now }, deliveries });
    }

    /// Leaves an entry pending for whoever claims it, behind those released earlier.
    pub fn release(&mut self, id: Id, deliveries: i64) {
        self.set(id, Pending { holder: Holder::Nobody { turn: self.releases }, deliveries });
    }

    pub fn remove(&mut self, id: Id) -> Option<Pending> {
        self.pending.remove(&id).inspect(|old| self.unindex(id, old.holder))
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        self.names.validate()?;
        let is_named = |(id, consumer): (_, &Consumer)| self.names.get(&consumer.name) == Some(id);
        let named = self.names.len() == self.consumers.len() && self.consumers.iter().all(is_named);
        invariant!(named, "group: consumers and their names disagree");
        for (&id, consumer) in &self.consumers {
            let held = self.pending.iter().filter(|(_, entry)| entry.holder.consumer() == Some(id));
            let agrees = held.map(|(id, _)| id).eq(&consumer.pending);
            invariant!(agrees, "group: consumer {id:?} and the pending list disagree");
        }
        let mut owners = self.pending.values().filter_map(|entry| entry.holder.consumer());
        invariant!(owners.all(|id| self.consumers.contains_key(&id)), "group: an owner is gone");
        let indexed = self.by_age.as_ref().is_none_or(|by_age| *by_age == ages(&self.pending));
        invariant!(indexed, "group: the index by age and the pending list disagree");
        Ok(())
    }

    fn unindex(&mut self, id: Id, holder: Holder) {
        if let Some(owner) = holder.consumer() {
            self.consumer_mut(owner).pending.remove(&id);
        }
        if let Some(by_age) = &mut self.by_age {
            by_age.remove(&(holder.age(), id));
        }
    }
}

fn ages(pending: &BTreeMap<Id, Pending>) -> BTreeSet<(i64, Id)> {
    pending.iter().map(|(&id, entry)| (entry.holder.age(), id)).collect()
}
