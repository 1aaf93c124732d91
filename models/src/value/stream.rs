//! A stream, with its consumer groups.

use std::collections::BTreeMap;
use std::fmt;

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;
use crate::time::Time;

/// Milliseconds and a sequence number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(pub u64, pub u64);

impl Id {
    pub const MIN: Id = Id(0, 0);
    pub const MAX: Id = Id(u64::MAX, u64::MAX);

    pub fn next(self) -> Option<Id> {
        match self {
            Id(ms, u64::MAX) => Some(Id(ms.checked_add(1)?, 0)),
            Id(ms, seq) => Some(Id(ms, seq + 1)),
        }
    }

    pub fn previous(self) -> Option<Id> {
        match self {
            Id(ms, 0) => Some(Id(ms.checked_sub(1)?, u64::MAX)),
            Id(ms, seq) => Some(Id(ms, seq - 1)),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.0, self.1)
    }
}

impl From<Id> for Expect {
    fn from(id: Id) -> Self {
        id.to_string().into()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// Each entry's names and values, as given.
    pub entries: BTreeMap<Id, Vec<Bytes>>,
    /// The IDs of all entries that were deleted or trimmed.
    pub removed: Vec<Id>,
    pub last_id: Id,
    pub max_deleted: Id,
    pub entries_added: u64,
    /// Its counters need not fit its entries, as after XSETID.
    pub falsified: bool,
    pub groups: BTreeMap<Bytes, Group>,
    pub idempotency: Idempotency,
    /// XADD had a choice in trimming: some first few of these are gone, and only XLEN tells how many.
    pub unsettled: Option<(Vec<Id>, References)>,
}

/// KEEPREF, DELREF or ACKED.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum References {
    #[default]
    Keep,
    Delete,
    Acked,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub last_delivered: Id,
    pub entries_read: Counter,
    pub pending: BTreeMap<Id, Pending>,
    pub consumers: BTreeMap<Bytes, Consumer>,
    /// How often XNACK has released an entry.
    pub releases: i64,
}

/// What a group's `entries-read` must be. Its true value is [`Stream::position`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Counter {
    /// Null: the group was placed, and has not read since.
    #[default]
    Unset,
    /// True.
    Known,
    /// True, or null.
    Unknown,
    /// A false number that ENTRIESREAD gave: either that, or the second, to which it is capped.
    Planted(i64, i64),
    /// Anything but negative: it was counted on from a false number.
    Unreliable,
}

#[derive(Clone, Debug)]
pub struct Pending {
    pub owner: Owner,
    pub delivered: Time,
    pub deliveries: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Consumer(Bytes),
    /// Released by XNACK, as the group's release of this number.
    Released(i64),
}

#[derive(Clone, Debug)]
pub struct Consumer {
    /// When it last tried to read or claim, and when it last got an entry.
    pub seen: Time,
    pub active: Option<Time>,
    /// It has got nothing yet, and the server need not have created it.
    pub doubtful: bool,
}

#[derive(Clone, Debug)]
pub struct Idempotency {
    pub duration: i64,
    pub max_size: i64,
    pub added: i64,
    pub duplicates: i64,
    /// Each producer's latest messages, oldest first.
    pub producers: BTreeMap<Bytes, Vec<Message>>,
}

impl Default for Idempotency {
    fn default() -> Self {
        Idempotency { duration: 100, max_size: 100, added: 0, duplicates: 0, producers: [].into() }
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    /// The name that IDMP gave it, or for IDMPAUTO its sorted pairs.
    pub name: Vec<Bytes>,
    pub id: Id,
    /// From when the server may forget it, and whether that was still ahead at every add.
    pub due: Time,
    pub kept: bool,
}

impl Message {
    /// Whether the server must remember it.
    pub fn is_kept(&self, now: Time) -> bool {
        self.kept && now.latest < self.due.earliest
    }
}

impl Stream {
    pub fn remove(&mut self, id: Id, references: References) -> bool {
        if references == References::Delete {
            for group in self.groups.values_mut() {
                group.pending.remove(&id);
            }
        }
        let found = self.entries.remove(&id).is_some();
        self.removed.extend(found.then_some(id));
        found
    }

    /// Removes an entry by trimming. With ACKED that can leave older ones, and nothing says how
    /// such a gap is counted.
    pub fn trim(&mut self, id: Id, references: References) {
        self.falsified |= self.first_id() != Some(id);
        self.remove(id, references);
    }

    /// Whether some group has not read this ID, or not acknowledged it.
    pub fn is_referenced(&self, id: Id) -> bool {
        self.groups
            .values()
            .any(|group| group.last_delivered < id || group.pending.contains_key(&id))
    }

    pub fn first_id(&self) -> Option<Id> {
        self.entries.keys().next().copied()
    }

    pub fn ids_after(&self, id: Id) -> impl Iterator<Item = Id> {
        self.entries.range(id..).map(|(&id, _)| id).filter(move |&later| later > id)
    }

    /// How many entries were ever added up to this ID.
    pub fn position(&self, id: Id) -> i64 {
        self.entries.keys().chain(&self.removed).filter(|&&added| added <= id).count() as i64
    }

    /// Whether no entry from this ID on was ever removed.
    pub fn is_whole_from(&self, id: Id) -> bool {
        self.removed.iter().all(|&removed| removed < id)
    }

    /// An entry as replies show it.
    pub fn show(&self, id: Id) -> Expect {
        (id, self.entries.get(&id).map_or(Expect::NullArray, Expect::array)).into()
    }
}

impl Group {
    pub fn held_by(&self, name: &Bytes) -> impl Iterator<Item = (Id, &Pending)> + use<'_> {
        let owner = Owner::Consumer(name.clone());
        self.pending.iter().filter(move |(_, it)| it.owner == owner).map(|(&id, it)| (id, it))
    }
}

impl Type for Stream {
    fn is_gone(&self) -> bool {
        false
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        let lines = ["XLEN {}", "XRANGE {} - +", "XINFO STREAM {}", "XINFO GROUPS {}"];
        let mut reads = lines.map(|line| request(line, key)).to_vec();
        for name in self.groups.keys() {
            reads.push([request("XPENDING {}", key), request("{} - + 1000000", name)].concat());
            reads.push([request("XINFO CONSUMERS {}", key), vec![name.clone()]].concat());
        }
        reads
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["stream"])
    }

    fn classes(&self) -> Vec<&'static str> {
        // More classes would split one bug by how its script happens to build the group.
        let classes =
            [("large", self.entries.len() > 100), ("deletions", !self.removed.is_empty())];
        classes.into_iter().filter(|&(_, holds)| holds).map(|(class, _)| class).collect()
    }
}
