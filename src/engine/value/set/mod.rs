//! Sets: an intset while all members are integers, a listpack while small, and else a hash table.

pub mod algebra;

use either::Either::{Left, Right};
use rand::{Rng, RngExt};

use super::Type;
use crate::engine::Config;
use crate::engine::journal::Dump;
use crate::structures::intset::IntSet;
use crate::structures::listpack::{Entry, Listpack};
use crate::structures::record::Record;
use crate::structures::table::Table;
use crate::structures::{Invalid, Stage, decimal, invariant};

/// Whatever the threshold says, an intset stays well within what its buffer can hold.
const MAX_INTSET_ENTRIES: usize = 1 << 27;

#[derive(Clone)]
pub enum Set {
    Ints(IntSet),
    Packed(Listpack),
    Table(Box<Table<Record>>),
}

impl Set {
    /// An empty set, in the encoding that suits `count` members like this one.
    pub fn suited_to(member: &[u8], count: usize, config: &Config) -> Self {
        match decimal::parse(member) {
            Some(int) if fits_intset(count, config) => Set::Ints(IntSet::around(int)),
            _ if count <= config.set_max_listpack_entries => Set::Packed(Listpack::new()),
            _ => Self::table_of([].into_iter(), count, config),
        }
    }

    /// The set of these distinct members, in the smallest encoding that the thresholds allow.
    pub fn of_distinct(members: &[Entry], config: &Config) -> Self {
        let entries = members.iter().map(|&member| canonical(member));
        if fits_intset(members.len(), config)
            && let Some(mut ints) = entries.clone().map(as_int).collect::<Option<Vec<_>>>()
        {
            ints.sort_unstable();
            Set::Ints(IntSet::from_sorted(&ints))
        } else if fits_listpack(members.len(), entries.clone(), config) {
            Set::Packed(entries.collect())
        } else {
            Self::table_of(members.iter().copied(), members.len(), config)
        }
    }

    fn table_of<'a>(
        members: impl Iterator<Item = Entry<'a>>,
        room: usize,
        config: &Config,
    ) -> Self {
        let mut table = Box::new(Table::with_capacity(config.hasher, room));
        members.for_each(|member| {
            let text = member.text();
            table.insert_new(table.hash(&text), Record::new(&text, b""));
        });
        Set::Table(table)
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Set::Ints(ints) => ints.len(),
            Set::Packed(pack) => pack.len(),
            Set::Table(table) => table.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The members, in no particular order. A table gives its integers as bytes.
    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> + Clone {
        match self {
            Set::Ints(ints) => Left(Left(ints.iter().map(Entry::Int))),
            Set::Packed(pack) => Left(Right(pack.iter())),
            Set::Table(table) => Right(table.iter().map(|record| Entry::Bytes(record.key()))),
        }
    }

    #[inline]
    pub fn contains(&self, member: &[u8]) -> bool {
        self.holds(Entry::Bytes(member))
    }

    #[inline]
    fn holds(&self, member: Entry) -> bool {
        match self {
            Set::Ints(ints) => as_int(canonical(member)).is_some_and(|int| ints.contains(int)),
            Set::Packed(pack) => pack.find(canonical(member), 1).is_some(),
            Set::Table(table) => table.get(&member.text()).is_some(),
        }
    }

    /// Becomes a table at once if so many new members alone would outgrow the encoding.
    #[inline]
    pub fn expect(&mut self, count: usize, config: &Config) {
        let fits = match self {
            Set::Ints(_) => fits_intset(count, config),
            Set::Packed(_) => count <= config.set_max_listpack_entries,
            Set::Table(_) => true,
        };
        if !fits {
            *self = Self::table_of(self.iter(), self.len().max(count), config);
        }
    }

    /// Adds the member and tells whether it is new.
    #[inline]
    pub fn insert(&mut self, member: &[u8], config: &Config) -> bool {
        match self {
            Set::Table(table) => {
                return table.get_or_insert_with(member, || Record::new(member, b"")).1;
            }
            Set::Ints(ints) => {
                if let Some(int) = decimal::parse(member) {
                    let added = ints.insert(int);
                    if added {
                        self.expect(self.len(), config);
                    }
                    return added;
                }
            }
            Set::Packed(pack) => {
                let entry = Entry::parse(member);
                if pack.find(entry, 1).is_some() {
                    return false;
                }
                if pack.len() < config.set_max_listpack_entries
                    && member.len() <= config.set_max_listpack_value
                    && pack.has_room_for(entry.size())
                {
                    pack.push(&[entry]);
                    return true;
                }
            }
        }
        self.outgrow(member, config);
        true
    }

    /// Adds a new member that the present encoding cannot take.
    #[cold]
    fn outgrow(&mut self, member: &[u8], config: &Config) {
        let (len, members) = (self.len() + 1, self.iter().chain([Entry::Bytes(member)]));
        *self = if matches!(self, Set::Ints(_)) && fits_listpack(len, members.clone(), config) {
            Set::Packed(members.collect())
        } else {
            Self::table_of(members, len, config)
        };
    }

    /// Removes the member and tells whether it was there.
    #[inline]
    pub fn remove(&mut self, member: &[u8]) -> bool {
        match self {
            Set::Ints(ints) => decimal::parse(member).is_some_and(|int| ints.remove(int)),
            Set::Packed(pack) => {
                pack.find(Entry::parse(member), 1).map(|at| pack.splice(at, 1, &[])).is_some()
            }
            Set::Table(table) => table.remove(member).is_some(),
        }
    }

    /// Removes a random member from a set that is not empty, and shows it to `take`.
    #[inline]
    pub fn pop(&mut self, rng: &mut impl Rng, take: impl FnOnce(&[u8])) {
        const NOT_EMPTY: &str = "the set is not empty";
        match self {
            Set::Ints(ints) => {
                let int = ints.remove_at(rng.random_range(0..ints.len()));
                take(&Entry::Int(int).text());
            }
            Set::Packed(pack) => {
                let at = pack.seek(rng.random_range(0..pack.len()));
                take(&pack.next(&mut { at }).expect(NOT_EMPTY).text());
                pack.splice(at, 1, &[]);
            }
            Set::Table(table) => {
                take(table.remove_at(table.random_slot(rng).expect(NOT_EMPTY)).key());
            }
        }
    }

    /// Visits about `count` members and returns the next cursor. A small set comes whole.
    pub fn scan(&self, cursor: u64, count: usize, mut visit: impl FnMut(&[u8])) -> u64 {
        if let Set::Table(table) = self {
            return table.scan(cursor, count, |record| visit(record.key()));
        }
        self.iter().for_each(|member| visit(&member.text()));
        0
    }
}

#[inline]
fn canonical(member: Entry) -> Entry {
    match member {
        Entry::Bytes(bytes) => Entry::parse(bytes),
        Entry::Int(_) => member,
    }
}

#[inline]
fn as_int(member: Entry) -> Option<i64> {
    match member {
        Entry::Int(int) => Some(int),
        Entry::Bytes(_) => None,
    }
}

#[inline]
fn fits_intset(len: usize, config: &Config) -> bool {
    len <= config.set_max_intset_entries.min(MAX_INTSET_ENTRIES)
}

fn fits_listpack<'a>(
    len: usize,
    mut members: impl Iterator<Item = Entry<'a>> + Clone,
    config: &Config,
) -> bool {
    len <= config.set_max_listpack_entries
        && Listpack::new().has_room_for(members.clone().map(Entry::size).sum())
        && members.all(|member| member.text().len() <= config.set_max_listpack_value)
}

impl Type for Set {
    const NAME: &'static str = "set";

    fn encoding(&self) -> &'static str {
        match self {
            Set::Ints(_) => "intset",
            Set::Packed(_) => "listpack",
            Set::Table(_) => "hashtable",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    fn allocations(&self) -> usize {
        if let Set::Table(table) = self { table.len() } else { 1 }
    }

    fn dump(&self, key: &[u8], dump: &mut Dump) {
        dump.chunks(&[b"SADD", key], self.iter().map(|member| [member.text()]));
    }

    fn validate(&self) -> Result<(), Invalid> {
        match self {
            Set::Ints(ints) => ints.validate(),
            Set::Table(table) => table.validate(),
            Set::Packed(pack) => {
                pack.validate()?;
                for (index, member) in pack.iter().enumerate() {
                    let found = pack.find(canonical(member), 1).map(|at| at.index());
                    invariant!(found == Some(index), "set: member {index} is repeated or lost");
                }
                Ok(())
            }
        }
    }

    #[inline]
    fn prefetch<'a>(&self, members: impl Iterator<Item = &'a [u8]>, stage: Stage) {
        match self {
            Set::Ints(ints) => ints.prefetch(stage),
            Set::Packed(pack) => pack.prefetch(stage),
            Set::Table(table) => members.for_each(|member| table.prefetch(member, stage)),
        }
    }
}
