//! Sorted sets: a listpack of members and scores in order, or a skiplist once past the thresholds.

use std::cmp::Ordering;
use std::ops::Range;

use either::Either;

use super::Type;
use crate::engine::journal::Dump;
use crate::engine::{Config, float};
use crate::structures::listpack::{Cursor, Entry, Listpack};
use crate::structures::skiplist::Skiplist;
use crate::structures::{Invalid, Stage, invariant};

/// A member with its score, which is never NaN.
pub type Scored<'a> = (&'a [u8], f64);

/// The order of a sorted set: by score, then by member.
#[inline]
pub fn compare(a: &Scored, b: &Scored) -> Ordering {
    if a.1 == b.1 { a.0.cmp(b.0) } else { a.1.total_cmp(&b.1) }
}

#[derive(Clone)]
pub enum SortedSet {
    Packed(Listpack),
    Linked(Box<Skiplist>),
}

use SortedSet::{Linked, Packed};

impl Default for SortedSet {
    fn default() -> Self {
        Packed(Listpack::new())
    }
}

/// A whole score takes only the bytes that its integer needs.
#[inline]
fn pack<R>((member, score): Scored, write: impl FnOnce(&[Entry]) -> R) -> R {
    let (whole, bytes) = (score as i64, score.to_le_bytes());
    let score = if whole as f64 == score { Entry::Int(whole) } else { Entry::Bytes(&bytes) };
    write(&[Entry::Bytes(member), score])
}

#[inline]
fn unpack([member, score]: [Entry<'_>; 2]) -> Scored<'_> {
    let Entry::Bytes(member) = member else { unreachable!("members are packed as bytes") };
    match score {
        Entry::Int(whole) => (member, whole as f64),
        Entry::Bytes(bytes) => (member, f64::from_le_bytes(bytes.try_into().expect("eight bytes"))),
    }
}

#[inline]
fn unpacked(list: &Listpack, ranks: Range<usize>) -> impl DoubleEndedIterator<Item = Scored<'_>> {
    list.range(2 * ranks.start..2 * ranks.end).groups().map(unpack)
}

/// Returns the pair after `at`, and moves `at` past it.
#[inline]
fn next_pair<'a>(list: &'a Listpack, at: &mut Cursor) -> Option<Scored<'a>> {
    Some(unpack([list.next(at)?, list.next(at)?]))
}

#[inline]
fn find_packed(list: &Listpack, member: &[u8]) -> Option<(Cursor, f64)> {
    let at = list.find(Entry::Bytes(member), 2)?;
    Some((at, next_pair(list, &mut { at })?.1))
}

/// Inserts a member that sorts after everything before `from`.
fn insert_packed(list: &mut Listpack, new: Scored, mut from: Cursor) {
    let precedes = |old: Scored| compare(&old, &new).is_lt();
    if list.iter().groups().next_back().map(unpack).is_some_and(precedes) {
        from = list.end();
    }
    let mut next = from;
    while next_pair(list, &mut next).is_some_and(precedes) {
        from = next;
    }
    pack(new, |entries| list.splice(from, 0, entries));
}

impl SortedSet {
    /// The set of these distinct members, which are in order.
    pub fn from_sorted(members: &[Scored], config: &Config) -> Self {
        let lengths = members.iter().map(|(member, _)| member.len());
        let mut list = Listpack::new();
        if members.len() > config.zset_max_listpack_entries
            || lengths.clone().any(|len| len > config.zset_max_listpack_value)
            || !list.has_room_for(lengths.sum())
        {
            return Linked(Box::new(Skiplist::from_sorted(config.hasher, members)));
        }
        members.iter().for_each(|&scored| pack(scored, |entries| list.push(entries)));
        Packed(list)
    }

    /// Takes the encoding for a set of `len` members.
    #[inline]
    pub fn reserve(&mut self, len: usize, config: &Config) {
        if len > config.zset_max_listpack_entries && matches!(self, Packed(_)) {
            self.link(len, config);
        }
    }

    /// Takes the encoding for one more member.
    #[inline]
    fn make_room(&mut self, member: &[u8], config: &Config) {
        if let Packed(list) = self
            && (list.len() / 2 >= config.zset_max_listpack_entries
                || member.len() > config.zset_max_listpack_value
                || !list.has_room_for(member.len()))
        {
            self.link(self.len() + 1, config);
        }
    }

    #[cold]
    fn link(&mut self, capacity: usize, config: &Config) {
        let mut list = Skiplist::with_capacity(config.hasher, capacity);
        self.iter().for_each(|(member, score)| _ = list.insert(member, score));
        *self = Linked(Box::new(list));
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Packed(list) => list.len() / 2,
            Linked(list) => list.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn score(&self, member: &[u8]) -> Option<f64> {
        match self {
            Packed(list) => find_packed(list, member).map(|(_, score)| score),
            Linked(list) => list.score(member),
        }
    }

    /// The member's rank and score.
    pub fn rank(&self, member: &[u8]) -> Option<(usize, f64)> {
        match self {
            Packed(list) => find_packed(list, member).map(|(at, score)| (at.index() / 2, score)),
            Linked(list) => list.rank(member),
        }
    }

    /// How many of the lowest members have scores that satisfy `before`.
    pub fn rank_by_score(&self, before: impl Fn(f64) -> bool) -> usize {
        match self {
            Packed(list) => list.iter().groups().take_while(|&pair| before(unpack(pair).1)).count(),
            Linked(list) => list.rank_by_score(before),
        }
    }

    /// How many of the lowest members satisfy `before`. Unless all scores are equal, the answer
    /// depends on the layout.
    pub fn rank_by_member(&self, before: impl Fn(&[u8]) -> bool) -> usize {
        match self {
            Packed(list) => list.iter().groups().take_while(|&pair| before(unpack(pair).0)).count(),
            Linked(list) => list.rank_by_member(before),
        }
    }

    /// Gives the member the score, if any, that `decide` makes of its old one, which it returns.
    pub fn update(
        &mut self,
        member: &[u8],
        config: &Config,
        decide: impl FnOnce(Option<f64>) -> Option<f64>,
    ) -> Option<f64> {
        let list = match self {
            Packed(list) => list,
            Linked(list) => return list.update(member, decide),
        };
        let found = find_packed(list, member);
        let old = found.map(|(_, score)| score);
        let Some(score) = decide(old).filter(|&score| old != Some(score)) else { return old };
        let mut from = Cursor::START;
        if let Some((at, old)) = found {
            list.splice(at, 2, &[]);
            from = if score > old { at } else { from };
        } else {
            self.make_room(member, config);
        }
        match self {
            Packed(list) => insert_packed(list, (member, score), from),
            Linked(list) => _ = list.insert(member, score),
        }
        old
    }

    /// Removes a member, and says whether it was there.
    pub fn remove(&mut self, member: &[u8]) -> bool {
        match self {
            Packed(list) => {
                find_packed(list, member).map(|(at, _)| list.splice(at, 2, &[])).is_some()
            }
            Linked(list) => list.remove(member).is_some(),
        }
    }

    pub fn remove_range(&mut self, ranks: Range<usize>) {
        match self {
            Packed(list) => _ = list.splice(list.seek(2 * ranks.start), 2 * ranks.len(), &[]),
            Linked(list) => list.remove_range(ranks),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Scored<'_>> {
        self.range(0..self.len())
    }

    /// The members of these ranks, ascending.
    #[inline]
    pub fn range(&self, ranks: Range<usize>) -> impl Iterator<Item = Scored<'_>> {
        match self {
            Packed(list) => Either::Left(unpacked(list, ranks)),
            Linked(list) => Either::Right(list.range(ranks)),
        }
    }

    /// Visits the members of these ranks, the highest first if `reverse`.
    #[inline]
    pub fn visit<'a>(&'a self, ranks: Range<usize>, reverse: bool, visit: impl FnMut(Scored<'a>)) {
        match self {
            _ if !reverse => self.range(ranks).for_each(visit),
            Packed(list) => unpacked(list, ranks).rev().for_each(visit),
            Linked(list) => list.range_rev(ranks).for_each(visit),
        }
    }

    /// One step of a scan. A listpack comes whole.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, visit: impl FnMut(Scored<'a>)) -> u64 {
        if let Linked(list) = self {
            return list.scan(cursor, count, visit);
        }
        self.iter().for_each(visit);
        0
    }
}

impl Type for SortedSet {
    const NAME: &'static str = "zset";

    fn encoding(&self) -> &'static str {
        match self {
            Packed(_) => "listpack",
            Linked(_) => "skiplist",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    fn allocations(&self) -> usize {
        if let Linked(list) = self { list.len() } else { 1 }
    }

    fn dump(&self, key: &[u8], dump: &mut Dump) {
        let words =
            |(member, score)| [Either::Left(float::Text::new(score)), Either::Right(member)];
        dump.chunks(&[b"ZADD", key], self.iter().map(words));
    }

    fn validate(&self) -> Result<(), Invalid> {
        let list = match self {
            Packed(list) => list,
            Linked(list) => return list.validate(),
        };
        list.validate()?;
        invariant!(list.len().is_multiple_of(2), "sorted set: a member has no score");
        let mut members: Vec<_> = self.iter().collect();
        invariant!(members.is_sorted_by(|a, b| compare(a, b).is_lt()), "sorted set: out of order");
        members.sort_unstable_by_key(|&(member, _)| member);
        invariant!(members.is_sorted_by(|a, b| a.0 < b.0), "sorted set: holds a member twice");
        Ok(())
    }

    #[inline]
    fn prefetch<'a>(&self, members: impl Iterator<Item = &'a [u8]>, stage: Stage) {
        match self {
            Packed(list) => list.prefetch(stage),
            Linked(list) => members.for_each(|member| list.table().prefetch(member, stage)),
        }
    }
}
