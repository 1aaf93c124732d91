//! The entries whose hashes share a prefix: a small open-addressed table, rebuilt in one go.

use std::iter;
use std::ops::RangeInclusive;

use super::bucket::Bucket;
use super::buckets::Buckets;
use super::{Hasher, Keyed};
use crate::structures::{Invalid, invariant};

/// Entries a bucket, on average, at which a segment grows and below which it shrinks.
const MAX_LOAD: usize = 6;
const MIN_LOAD: usize = 2;

#[derive(Clone)]
pub struct Segment<T> {
    pub buckets: Buckets<T>,
    /// The lowest hash that belongs here.
    pub start: u64,
    pub len: u32,
    /// The length of the prefix, in bits.
    pub depth: u32,
}

impl<T: Keyed> Segment<T> {
    /// An empty segment that `room` entries fill to about three quarters.
    pub fn new(start: u64, depth: u32, room: usize) -> Self {
        let wanted = (room * 2).div_ceil(2 * MAX_LOAD - 1).max(1);
        // Allocators have four size classes for each power of two; use all of the class.
        let count = wanted.next_multiple_of(1 << wanted.ilog2().saturating_sub(2));
        Segment { buckets: Buckets::new(count), start, len: 0, depth }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn hashes(&self) -> RangeInclusive<u64> {
        self.start..=self.start | u64::MAX >> self.depth
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.len() >= self.buckets.len() * MAX_LOAD
    }

    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.len() < (self.buckets.len() - 1) * MIN_LOAD
    }

    /// Scales the bits after the prefix to the number of buckets, which keeps their order.
    #[inline]
    pub fn home(&self, hash: u64) -> usize {
        ((u128::from(hash << self.depth) * self.buckets.len() as u128) >> 64) as usize
    }

    /// The highest hash whose home is this bucket.
    pub fn last_hash_of(&self, bucket: usize) -> u64 {
        let scaled = (((bucket as u128 + 1) << 64) - 1) / self.buckets.len() as u128;
        self.start | scaled as u64 >> self.depth
    }

    /// The two buckets that a lookup of this hash reads first.
    #[inline]
    pub fn nearest(&self, hash: u64) -> [&Bucket<T>; 2] {
        let home = self.home(hash);
        [&self.buckets[home], &self.buckets[self.after(home)]]
    }

    #[inline]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    /// The bucket and slot of the key.
    #[inline]
    pub fn find(&self, hash: u64, key: &[u8]) -> Option<(usize, usize)> {
        let mut at = self.home(hash);
        for _ in 0..self.buckets.len() {
            let bucket = &self.buckets[at];
            if let Some((slot, _)) = bucket.candidates(hash).find(|(_, entry)| entry.key() == key) {
                return Some((at, slot));
            }
            if bucket.passed == 0 {
                break;
            }
            at = self.after(at);
        }
        None
    }

    /// The buckets that hold all entries whose home is in the range, each once.
    pub fn reach(&self, homes: RangeInclusive<usize>) -> impl Iterator<Item = &Bucket<T>> + Clone {
        let (mut count, mut last) = (homes.end() - homes.start() + 1, *homes.end());
        while count < self.buckets.len() && self.buckets[last].passed > 0 {
            (count, last) = (count + 1, self.after(last));
        }
        let onward = iter::successors(Some(*homes.start()), |&at| Some(self.after(at)));
        onward.take(count).map(|at| &self.buckets[at])
    }

    /// Adds an entry to a segment that has a free slot.
    #[inline]
    pub fn insert(&mut self, hash: u64, entry: T) -> (usize, usize) {
        let mut at = self.home(hash);
        self.len += 1;
        loop {
            let bucket = &mut self.buckets[at];
            if let Some(slot) = bucket.free_slot() {
                bucket.put(slot, hash, entry);
                return (at, slot);
            }
            bucket.passed = bucket.passed.saturating_add(1);
            at = self.after(at);
        }
    }

    #[inline]
    pub fn remove(&mut self, hash: u64, bucket: usize, slot: usize) -> T {
        let entry = self.buckets[bucket].take(slot).expect("the slot holds an entry");
        let mut at = self.home(hash);
        while at != bucket {
            let passed = &mut self.buckets[at].passed;
            *passed -= u8::from(*passed < u8::MAX);
            at = self.after(at);
        }
        self.len -= 1;
        entry
    }

    /// Moves all entries out, with their hashes. The segment must then be replaced.
    pub fn drain_into(&mut self, hasher: &Hasher, entries: &mut Vec<(u64, T)>) {
        self.buckets.iter().flat_map(Bucket::iter).for_each(T::prefetch);
        entries.reserve(self.len as usize);
        for at in 0..self.buckets.len() {
            let bucket = &mut self.buckets[at];
            let taken = bucket.taken_slots().filter_map(|slot| bucket.take(slot));
            taken.for_each(|entry| entries.push((hasher.hash(entry.key()), entry)));
        }
    }

    pub fn from_entries(start: u64, depth: u32, entries: Vec<(u64, T)>) -> Self {
        let mut segment = Segment::new(start, depth, entries.len() + 1);
        for (hash, entry) in entries {
            segment.insert(hash, entry);
        }
        segment
    }

    pub fn validate(&self, hasher: &Hasher) -> Result<(), Invalid> {
        let name = format_args!("table segment {:#x}/{}", self.start, self.depth);
        let mut passed = vec![0; self.buckets.len()];
        let mut len = 0;
        for (at, bucket) in self.buckets.iter().enumerate() {
            invariant!(bucket.tags_mark_the_free_slots(), "{name}: bucket {at} has a stray tag");
            for (slot, entry) in bucket.entries.iter().enumerate() {
                let Some(entry) = entry else { continue };
                let hash = hasher.hash(entry.key());
                invariant!(
                    self.hashes().contains(&hash)
                        && self.find(hash, entry.key()) == Some((at, slot)),
                    "{name}: bucket {at}, slot {slot} is misplaced or repeats a key"
                );
                let mut crossed = self.home(hash);
                while crossed != at {
                    passed[crossed] += 1;
                    crossed = self.after(crossed);
                }
                len += 1;
            }
        }
        invariant!(len == self.len, "{name}: holds {len} entries, not {}", self.len);
        for (at, bucket) in self.buckets.iter().enumerate() {
            let right = bucket.passed == u8::MAX || usize::from(bucket.passed) == passed[at];
            invariant!(right, "{name}: bucket {at} miscounts the entries that passed it");
        }
        Ok(())
    }
}
