//! Members with scores, found by name in O(1) and by rank or score in O(log n).
//!
//! A member and its score are one [`Record`], which a hash table owns. The skiplist keeps pointers
//! to the records in order of score, then of member. Its nodes are blocks of up to 128 pointers, so
//! a million members need only about ten thousand nodes, few enough to stay in the cache. Each link
//! counts the members that it passes, and a search adds these up to a rank.
//!
//! ```text
//! level 1   ●─────────────────── 160 ──────────────────▶ ●──── 70 ────▶ end
//! level 0   ●────── 96 ──────▶ ●───────── 64 ──────────▶ ●──── 70 ────▶ end
//! blocks    [ ▪ ▪ ▪ ... ▪ ]    [ ▪ ▪ ... ▪ ]             [ ▪ ▪ ... ▪ ]
//!                                  │
//!                                  ▼
//! table     "ada" ─────────▶ │ "ada" │ 36.0 │
//! ```
//!
//! ```
//! use respcheck::structures::{skiplist::Skiplist, table::Hasher};
//!
//! let mut ages = Skiplist::new(Hasher::new(7));
//! ages.insert(b"grace", 85.0);
//! ages.insert(b"ada", 36.0);
//! assert_eq!(ages.rank(b"grace"), Some((1, 85.0)));
//!
//! let young = 0..ages.rank_by_score(|age| age < 40.0);
//! assert!(ages.range(young).eq([(&b"ada"[..], 36.0)]));
//! ```

mod blocks;

use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Range;

use super::record::Record;
use super::table::{Hasher, Keyed, Table};
use super::{Invalid, invariant};
use blocks::{Blocks, Scored};

/// How many records a walk loads at once.
const PREFETCH: usize = 16;

/// A second handle on a record of the table. It is always unlinked before the record is freed.
struct Alias(ManuallyDrop<Record>);

impl Alias {
    /// # Safety
    /// The alias must not be used once the record is dropped, nor while its score is being written.
    unsafe fn of(record: &Record) -> Alias {
        // SAFETY: a record is a raw pointer to bytes that stay put, and this copy is never dropped.
        Alias(ManuallyDrop::new(unsafe { std::ptr::read(record) }))
    }

    /// Compares addresses, so it reads neither record.
    fn is(&self, record: &Record) -> bool {
        self.0.address() == record.address()
    }
}

impl Scored for Alias {
    #[inline]
    fn score(&self) -> f64 {
        entry(&self.0).1
    }
}

/// The member and the score in a record of [`Skiplist::table`].
#[inline]
pub fn entry(record: &Record) -> (&[u8], f64) {
    (record.key(), f64::from_ne_bytes(record.value().try_into().expect("a score is eight bytes")))
}

/// The predicate that holds for a record and all that sorts before it.
fn up_to(record: &Record) -> impl Fn(f64, &Alias) -> bool {
    let (member, score) = entry(record);
    move |other, alias| other < score || (other == score && alias.0.key() <= member)
}

/// A sorted set. Scores are never NaN, and -0 sorts as 0.
pub struct Skiplist {
    members: Table<Record>,
    order: Blocks<Alias>,
}

impl Skiplist {
    /// An empty set. The hasher also seeds the nodes' levels.
    pub fn new(hasher: Hasher) -> Self {
        Self::with_capacity(hasher, 0)
    }

    /// An empty set whose table takes `capacity` members with hardly any resizing.
    pub fn with_capacity(hasher: Hasher, capacity: usize) -> Self {
        let order = Blocks::new(hasher.hash(b"levels"));
        Skiplist { members: Table::with_capacity(hasher, capacity), order }
    }

    /// The set of these members, in linear time. Panics unless they are distinct and in order.
    pub fn from_sorted(hasher: Hasher, sorted: &[(&[u8], f64)]) -> Self {
        assert!(sorted.is_sorted_by(|a, b| (a.1, a.0) < (b.1, b.0)), "the members are in order");
        let mut set = Self::with_capacity(hasher, sorted.len());
        set.order.extend(sorted.iter().map(|&(member, score)| {
            let make = || Record::new(member, &score.to_ne_bytes());
            let (record, is_new) = set.members.get_or_insert_with(member, make);
            assert!(is_new && !score.is_nan(), "the members are distinct, and no score is NaN");
            // SAFETY: as in `update`.
            unsafe { Alias::of(record) }
        }));
        set
    }

    /// The number of members.
    #[inline]
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there is no member.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The table of members, for prefetching and random picks.
    #[inline]
    pub fn table(&self) -> &Table<Record> {
        &self.members
    }

    /// The member's score.
    #[inline]
    pub fn score(&self, member: &[u8]) -> Option<f64> {
        self.members.get(member).map(|record| entry(record).1)
    }

    /// How many members sort before this one, and its score.
    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        let record = self.members.get(member)?;
        Some((self.order.find(up_to(record), |alias| alias.is(record))?, entry(record).1))
    }

    /// How many of the lowest members have scores that satisfy `before`.
    pub fn rank_by_score(&self, before: impl Fn(f64) -> bool) -> usize {
        self.order.partition_point(|score, _| before(score))
    }

    /// How many of the lowest members satisfy `before`. If those that do are not the lowest, as may
    /// be when scores differ, it is some rank up to the length.
    pub fn rank_by_member(&self, before: impl Fn(&[u8]) -> bool) -> usize {
        self.order.partition_point(|_, alias| before(alias.0.key()))
    }

    /// Adds or moves a member, and returns its old score. Panics on NaN.
    pub fn insert(&mut self, member: &[u8], score: f64) -> Option<f64> {
        self.update(member, |_| Some(score))
    }

    /// Gives the member the score, if any, that `decide` makes of its old one, which it returns.
    /// Panics on NaN.
    pub fn update(
        &mut self,
        member: &[u8],
        decide: impl FnOnce(Option<f64>) -> Option<f64>,
    ) -> Option<f64> {
        let hash = self.members.hash(member);
        let found = self.members.find(hash, member);
        let old = found.map(|slot| entry(&self.members[slot]).1);
        let Some(score) = decide(old).filter(|&score| old != Some(score)) else { return old };
        assert!(!score.is_nan(), "NaN has no place in the order");
        let slot = match found {
            Some(slot) => {
                let record = &mut self.members[slot];
                self.order.remove_found(up_to(record), |alias| alias.is(record));
                record.value_mut().copy_from_slice(&score.to_ne_bytes());
                slot
            }
            None => self.members.insert_new(hash, Record::new(member, &score.to_ne_bytes())),
        };
        let record = &self.members[slot];
        // SAFETY: every method that drops a record or writes its score first unlinks its alias, and
        // aliases are never dereferenced when the set is dropped.
        self.order.insert(unsafe { Alias::of(record) }, up_to(record));
        old
    }

    /// Removes a member, and returns its score.
    pub fn remove(&mut self, member: &[u8]) -> Option<f64> {
        let slot = self.members.find(self.members.hash(member), member)?;
        let record = &self.members[slot];
        self.order.remove_found(up_to(record), |alias| alias.is(record));
        Some(entry(&self.members.remove_at(slot)).1)
    }

    /// Removes the members of these ranks. Panics if they pass the length.
    pub fn remove_range(&mut self, ranks: Range<usize>) {
        self.order.remove(ranks, |alias| drop(self.members.remove(alias.0.key())));
    }

    /// The members of these ranks with their scores, ascending. Panics if they start past the length.
    pub fn range(&self, ranks: Range<usize>) -> impl Iterator<Item = (&[u8], f64)> {
        let ahead = ranks.len().clamp(1, PREFETCH);
        let runs = self.order.ascend(ranks.start).flat_map(move |block| block.chunks(ahead));
        runs.flat_map(prefetched).take(ranks.len())
    }

    /// The members of these ranks with their scores, descending. Panics if they end past the length.
    pub fn range_rev(&self, ranks: Range<usize>) -> impl Iterator<Item = (&[u8], f64)> {
        let ahead = ranks.len().clamp(1, PREFETCH);
        let runs = self.order.descend(ranks.end).flat_map(move |block| block.rchunks(ahead));
        runs.flat_map(|run| prefetched(run).rev()).take(ranks.len())
    }

    /// One step of a scan, with the guarantees of [`Table::scan`].
    pub fn scan<'a>(
        &'a self,
        cursor: u64,
        count: usize,
        mut visit: impl FnMut((&'a [u8], f64)),
    ) -> u64 {
        self.members.scan(cursor, count, |record| visit(entry(record)))
    }

    /// Checks the table and the links, and that both hold the same records, in strict order.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.members.validate()?;
        self.order.validate()?;
        let (mut linked, mut previous) = (0, None);
        for alias in self.order.ascend(0).flatten() {
            let (member, score) = entry(&alias.0);
            let owned = self.members.get(member).is_some_and(|record| alias.is(record));
            invariant!(owned, "skiplist: rank {linked} is not in the table");
            invariant!(previous < Some((score, member)), "skiplist: rank {linked} is out of order");
            (linked, previous) = (linked + 1, Some((score, member)));
        }
        invariant!(linked == self.len(), "skiplist: links {linked} of {} members", self.len());
        Ok(())
    }
}

#[inline]
fn prefetched(run: &[Alias]) -> impl DoubleEndedIterator<Item = (&[u8], f64)> {
    run.iter().for_each(|alias| alias.0.prefetch());
    run.iter().map(|alias| entry(&alias.0))
}

impl Clone for Skiplist {
    fn clone(&self) -> Self {
        let mut sorted = Vec::with_capacity(self.len());
        self.range(0..self.len()).for_each(|scored| sorted.push(scored));
        Skiplist::from_sorted(self.members.hasher(), &sorted)
    }
}

impl fmt::Debug for Skiplist {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let entries = self.range(0..self.len());
        f.debug_map()
            .entries(entries.map(|(name, score)| (name.escape_ascii().to_string(), score)))
            .finish()
    }
}
