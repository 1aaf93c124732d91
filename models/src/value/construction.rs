//! Makes a value anew by the plainest writes, so that a bug can be tried without the value's history.

use std::collections::BTreeSet;

use super::stream::{Counter, Group, Id, Owner, Stream};
use super::{Value, request};
use crate::Bytes;

/// Each delivery of an entry takes a read of its own.
const MOST_DELIVERIES: i64 = 4;

impl Value {
    /// Plain writes that make this value, if there are any. Only a stream takes more than one.
    pub fn construction(&self, key: &[u8]) -> Option<Vec<Vec<Bytes>>> {
        let (name, items): (_, Vec<Bytes>) = match self {
            Value::String(string) => ("SET {}", vec![string.bytes().ok()?.clone()]),
            Value::List(list) => ("RPUSH {}", list.items.clone()),
            Value::Set(set) => ("SADD {}", set.members.iter().cloned().collect()),
            Value::Hash(hash) if !hash.timed => {
                let pairs = hash.fields.iter().flat_map(|(name, value)| [name, value]);
                ("HSET {}", pairs.cloned().collect())
            }
            Value::SortedSet(set) => {
                let pair =
                    |(member, score): (&Bytes, &f64)| [score.to_string().into(), member.clone()];
                ("ZADD {}", set.scores().ok()?.iter().flat_map(pair).collect())
            }
            Value::Stream(stream) => return stream.construction(key),
            Value::Hash(_) => return None,
        };
        Some(vec![[request(name, key), items].concat()])
    }
}

impl Stream {
    /// Entries are added, read and deleted. What only a counter remembers is left out.
    fn construction(&self, key: &[u8]) -> Option<Vec<Vec<Bytes>>> {
        let pending = self.groups.values().flat_map(|group| group.pending.keys());
        let mut ids = BTreeSet::from_iter(self.entries.keys().chain(pending).copied());
        ids.extend(
            [self.last_id, self.max_deleted].into_iter().chain(self.removed.last().copied()),
        );
        ids.remove(&Id::MIN);
        let is_bare = ids.is_empty() && self.groups.is_empty();
        if is_bare || self.falsified || !self.idempotency.producers.is_empty() {
            return None;
        }
        let mut writes = Vec::new();
        for id in &ids {
            let fields = self.entries.get(id).cloned().unwrap_or_else(|| request("a a", key));
            writes.push([request(&format!("XADD {{}} {id}"), key), fields].concat());
        }
        for (name, group) in &self.groups {
            writes.extend(group.construction(key, name, &ids)?);
        }
        let deleted = ids.iter().filter(|id| !self.entries.contains_key(id));
        writes.extend(deleted.map(|id| request(&format!("XDEL {{}} {id}"), key)));
        Some(writes)
    }
}

impl Group {
    fn construction(&self, key: &[u8], name: &[u8], ids: &BTreeSet<Id>) -> Option<Vec<Vec<Bytes>>> {
        if matches!(self.entries_read, Counter::Planted(..) | Counter::Unreliable) {
            return None;
        }
        let xgroup = |verb: &str, rest: Vec<Bytes>| {
            [request(&format!("XGROUP {verb} {{}}"), key), vec![name.into()], rest].concat()
        };
        let place = |id: Id| xgroup("SETID", vec![id.to_string().into()]);
        let before = |id: &Id| ids.range(..id).next_back().copied().unwrap_or(Id::MIN);
        let mut cursor = self.pending.keys().next().map_or(self.last_delivered, before);
        let mut writes = vec![xgroup("CREATE", request(&format!("{cursor} MKSTREAM"), key))];
        for (id, pending) in &self.pending {
            let (Owner::Consumer(owner), 1..=MOST_DELIVERIES) =
                (&pending.owner, pending.deliveries)
            else {
                return None;
            };
            let read = |from: &str| {
                let options = request(&format!("COUNT 1 STREAMS {{}} {from}"), key);
                [request("XREADGROUP GROUP", key), vec![name.into(), owner.clone()], options]
                    .concat()
            };
            writes.extend((cursor != before(id)).then(|| place(before(id))));
            writes.push(read(">"));
            writes.extend((1..pending.deliveries).map(|_| read(&before(id).to_string())));
            cursor = *id;
        }
        writes.extend((cursor != self.last_delivered).then(|| place(self.last_delivered)));
        let idle = self.consumers.keys().filter(|name| self.held_by(name).next().is_none());
        writes.extend(idle.map(|consumer| xgroup("CREATECONSUMER", vec![consumer.clone()])));
        Some(writes)
    }
}
