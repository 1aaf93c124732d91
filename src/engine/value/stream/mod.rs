//! A stream value: its entries, the counters that outlive them, and its consumer groups.

mod dump;
mod group;
mod idempotency;
mod trim;

pub use group::{Consumer, ConsumerId, Group, Holder, Pending};
pub use idempotency::{Idempotency, Record};
pub use trim::{References, Threshold, Trim};

use super::Type;
use crate::engine::journal::Dump;
use crate::structures::rax::Rax;
use crate::structures::stream::{self, BlockLimits, Id};
use crate::structures::{Invalid, invariant};

#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub entries: stream::Stream,
    pub history: History,
    pub groups: Rax<Group>,
    pub idempotency: Option<Box<Idempotency>>,
}

/// What a stream remembers of entries that may be gone.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    pub last_id: Id,
    pub max_deleted: Id,
    /// The greatest ID taken from among other entries. Unlike `max_deleted` it follows trimming
    /// with ACKED, and no command can lower it.
    pub last_hole: Id,
    pub added: u64,
}

impl History {
    /// How many entries were ever added up to `id`, if the counters alone can tell.
    fn position(&self, entries: &stream::Stream, id: Id) -> Option<u64> {
        if id == self.last_id {
            return Some(self.added);
        }
        let is_first = self.last_hole < id && entries.first()?.id == id;
        is_first.then(|| self.added - entries.len() as u64 + 1)
    }

    /// Whether every entry ever added after `id` is still there.
    fn is_whole_after(&self, entries: &stream::Stream, id: Id) -> bool {
        let none_trimmed = self.added == entries.len() as u64;
        self.last_hole <= id
            && (none_trimmed || entries.first().is_some_and(|first| first.id <= id))
    }
}

impl Stream {
    pub fn append(&mut self, id: Id, pairs: &[&[u8]], limits: BlockLimits) {
        self.entries.push(id, pairs, limits);
        self.history.last_id = id;
        self.history.added = (self.history.added + 1).min(i64::MAX as u64);
    }

    /// Deletes an entry as XDEL does, and says whether it was there.
    pub fn delete(&mut self, id: Id) -> bool {
        let deleted = self.punch(id);
        if deleted {
            self.history.max_deleted = self.history.max_deleted.max(id);
        }
        deleted
    }

    /// A group that is known to exist, with the entries in view.
    pub fn group_mut(&mut self, name: &[u8]) -> (&mut Group, &stream::Stream) {
        (self.groups.get_mut(name).expect("the group was looked up"), &self.entries)
    }

    /// Whether some group has yet to read or to acknowledge this ID.
    pub fn is_referenced(&self, id: Id) -> bool {
        self.groups.values().any(|group| group.last_delivered < id || group.get(id).is_some())
    }

    /// Takes an ID out of every pending list.
    pub fn drop_references(&mut self, id: Id) {
        self.groups.values_mut().for_each(|group| _ = group.remove(id));
    }

    /// How many entries a group has yet to read, if that is known without counting them.
    pub fn lag(&self, group: &Group) -> Option<u64> {
        let (history, entries, at) = (&self.history, &self.entries, group.last_delivered);
        let Some(first) = entries.first().filter(|_| at != history.last_id) else { return Some(0) };
        if at < first.id {
            return (history.last_hole < first.id).then_some(entries.len() as u64);
        }
        let read = group.entries_read.filter(|_| history.is_whole_after(entries, at));
        history.added.checked_sub(read.or_else(|| history.position(entries, at))?)
    }

    fn punch(&mut self, id: Id) -> bool {
        let removed = self.entries.remove(id);
        if removed {
            self.history.last_hole = self.history.last_hole.max(id);
        }
        removed
    }
}

impl Type for Box<Stream> {
    const NAME: &'static str = "stream";

    fn encoding(&self) -> &'static str {
        "stream"
    }

    fn is_spent(&self) -> bool {
        false
    }

    fn allocations(&self) -> usize {
        self.entries.block_count() + self.groups.len()
    }

    fn dump(&self, key: &[u8], dump: &mut Dump) {
        dump::stream(self, key, dump);
    }

    fn validate(&self) -> Result<(), Invalid> {
        self.entries.validate()?;
        let History { last_id, added, .. } = self.history;
        let in_range = self.entries.last().is_none_or(|last| last.id <= last_id);
        invariant!(in_range, "stream: an entry lies beyond the last ID {last_id}");
        invariant!(
            self.entries.len() as u64 <= added,
            "stream: more entries than the {added} added"
        );
        self.groups.validate()?;
        self.groups.values().try_for_each(Group::validate)?;
        self.idempotency.as_deref().map_or(Ok(()), Idempotency::validate)
    }
}
