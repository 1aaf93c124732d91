//! A hash.

use std::collections::BTreeMap;

use super::{Type, request};
use crate::Bytes;
use crate::error::Result;
use crate::expect::Expect;
use crate::settings::Settings;
use crate::time::{Now, Time};

#[derive(Clone, Debug, Default)]
pub struct Hash {
    pub fields: BTreeMap<Bytes, Bytes>,
    /// Of some of the fields.
    pub deadlines: BTreeMap<Bytes, Time>,
    /// A command has tried to change a field's deadline.
    pub timed: bool,
    /// It has been past a threshold.
    pub large: bool,
    /// The server may have taken it to be.
    pub may_be_large: bool,
}

impl Hash {
    /// Sets a field's value, and leaves its deadline as it is.
    pub fn set(&mut self, name: &Bytes, value: &Bytes, settings: Settings) {
        self.fields.insert(name.clone(), value.clone());
        self.large |= name.len().max(value.len()) as i64 > settings.hash_max_listpack_value;
        self.make_room(self.fields.len(), settings);
    }

    pub fn make_room(&mut self, fields: usize, settings: Settings) {
        self.large |= fields as i64 > settings.hash_max_listpack_entries;
    }

    pub fn remove(&mut self, name: &Bytes) -> Option<Bytes> {
        self.deadlines.remove(name);
        self.fields.remove(name)
    }
}

impl Type for Hash {
    fn is_gone(&self) -> bool {
        self.fields.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        let mut reads = vec![request("HGETALL {}", key), request("HLEN {}", key)];
        if self.timed {
            let mut read = request(&format!("HPEXPIRETIME {{}} FIELDS {}", self.fields.len()), key);
            read.extend(self.fields.keys().cloned());
            reads.push(read);
        }
        reads
    }

    fn encoding(&self) -> Expect {
        let small = if self.timed { "listpackex" } else { "listpack" };
        match (self.large, self.may_be_large) {
            (true, _) => "hashtable".into(),
            (false, true) => Expect::any_of([small, "hashtable"]),
            (false, false) => small.into(),
        }
    }

    fn classes(&self) -> Vec<&'static str> {
        let classes = [(self.large, "large"), (!self.deadlines.is_empty(), "field-ttl")];
        classes.into_iter().filter_map(|(holds, class)| holds.then_some(class)).collect()
    }

    fn elements(&self) -> Vec<(&Bytes, Option<Expect>)> {
        self.fields.iter().map(|(name, value)| (name, Some(value.into()))).collect()
    }

    fn next_deadline(&self) -> Option<i64> {
        self.deadlines.values().map(|deadline| deadline.earliest).min()
    }

    fn expire(&mut self, now: Now) -> Result<bool> {
        let len = self.fields.len();
        for (name, deadline) in self.deadlines.clone() {
            if now.is_after(deadline)? {
                self.remove(&name);
            }
        }
        Ok(self.fields.len() < len)
    }
}
