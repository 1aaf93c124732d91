//! What each producer added lately, so that XADD can tell a repeat.

use std::collections::{BTreeMap, BTreeSet};

use crate::structures::stream::Id;
use crate::structures::{Invalid, invariant};

#[derive(Clone, Debug)]
pub struct Idempotency {
    /// How long a message is remembered.
    pub seconds: i64,
    /// How many messages of one producer are remembered.
    pub capacity: usize,
    pub added: u64,
    pub duplicates: u64,
    /// By a serial number, so oldest first.
    records: BTreeMap<u64, Record>,
    producers: BTreeMap<Box<[u8]>, Producer>,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub producer: Box<[u8]>,
    pub message: Box<[u8]>,
    pub entry: Id,
    pub added_at: i64,
}

#[derive(Clone, Debug, Default)]
struct Producer {
    serials: BTreeSet<u64>,
    messages: BTreeMap<Box<[u8]>, u64>,
}

impl Default for Idempotency {
    fn default() -> Self {
        let (records, producers) = Default::default();
        Self { seconds: 100, capacity: 100, added: 0, duplicates: 0, records, producers }
    }
}

impl Idempotency {
    pub const MAX_SECONDS: i64 = 86_400;
    pub const MAX_CAPACITY: i64 = 10_000;

    /// Changing either setting forgets every message.
    pub fn configure(&mut self, seconds: i64, capacity: usize) {
        if (seconds, capacity) != (self.seconds, self.capacity) {
            let Self { added, duplicates, .. } = *self;
            *self = Self { seconds, capacity, added, duplicates, ..Self::default() };
        }
    }

    /// The entry that a message made, if it is still remembered.
    pub fn recall(&self, producer: &[u8], message: &[u8], now: i64) -> Option<Id> {
        let record = &self.records[self.producers.get(producer)?.messages.get(message)?];
        (!self.is_expired(record, now)).then_some(record.entry)
    }

    pub fn forget_expired(&mut self, now: i64) {
        while let Some((&serial, record)) = self.records.first_key_value()
            && self.is_expired(record, now)
        {
            self.forget(serial);
        }
    }

    pub fn remember(&mut self, record: Record) {
        if let Some(Producer { serials, messages }) = self.producers.get(&record.producer) {
            let oldest = serials.first().filter(|_| serials.len() >= self.capacity);
            if let Some(&replaced) = messages.get(&record.message).or(oldest) {
                self.forget(replaced);
            }
        }
        let serial = self.records.last_key_value().map_or(0, |(last, _)| last + 1);
        let producer = self.producers.entry(record.producer.clone()).or_default();
        producer.serials.insert(serial);
        producer.messages.insert(record.message.clone(), serial);
        self.records.insert(serial, record);
    }

    /// Everything held, oldest first.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.values()
    }

    /// How many producers and how many messages are remembered.
    pub fn tracked(&self, now: i64) -> (usize, usize) {
        let expired = self.records.iter().take_while(|(_, record)| self.is_expired(record, now));
        let is_newest = |(serial, record): &(&u64, &Record)| {
            self.producers[&record.producer].serials.last() == Some(serial)
        };
        let silent = expired.clone().filter(is_newest).count();
        (self.producers.len() - silent, self.records.len() - expired.count())
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        let mut listed = 0;
        for (name, Producer { serials, messages }) in &self.producers {
            let fits =
                (1..=self.capacity).contains(&serials.len()) && serials.len() == messages.len();
            let linked = serials.iter().all(|serial| {
                let record = self.records.get(serial).filter(|record| record.producer == *name);
                record.is_some_and(|record| messages.get(&record.message) == Some(serial))
            });
            invariant!(fits && linked, "idempotency: a producer and its records disagree");
            listed += serials.len();
        }
        invariant!(listed == self.records.len(), "idempotency: a record has no producer");
        Ok(())
    }

    fn is_expired(&self, record: &Record, now: i64) -> bool {
        now.saturating_sub(record.added_at) > self.seconds * 1000
    }

    fn forget(&mut self, serial: u64) {
        let record = self.records.remove(&serial).expect("the record is listed");
        let producer = self.producers.get_mut(&record.producer).expect("a record has a producer");
        producer.serials.remove(&serial);
        producer.messages.remove(&record.message);
        if producer.serials.is_empty() {
            self.producers.remove(&record.producer);
        }
    }
}
