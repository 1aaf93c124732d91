//! Removing what is due: lazily at each lookup, and actively in steps.
//!
//! There is no index of keys by deadline, which would cost every such key a pointer or two. The hash
//! space is cut into regions of a few dozen keys, each knowing a time before which nothing in it is
//! due. A step searches only the regions whose time has come. After a round through all of them
//! it rests in proportion to the live keys that it had to look at, which bounds the wasted time.

use std::mem;
use std::ops::{Range, RangeInclusive};

use super::observers::News;
use super::{DATABASES, Keyspace};
use crate::structures::table::Slot;

const KEYS_PER_REGION: usize = 128;
/// Looking at this many regions' times costs about as much as looking at one key.
const REGIONS_PER_KEY: usize = 32;
/// A round rests a millisecond for so many live keys: some twenty times what they took.
const KEYS_PER_REST: usize = 4096;

pub struct Deadlines {
    /// For each region, a lower bound of its deadlines. Their number is a power of two.
    regions: Vec<i64>,
    /// A lower bound of them all.
    earliest: i64,
    /// The region at which the next step goes on.
    next: usize,
    /// How many live keys this round has looked at, and the rest after the last round.
    wasted: usize,
    rest: Range<i64>,
}

impl Default for Deadlines {
    fn default() -> Self {
        Deadlines { regions: vec![i64::MAX], earliest: i64::MAX, next: 0, wasted: 0, rest: 0..0 }
    }
}

impl Deadlines {
    #[inline]
    fn region_of(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.regions.len() as u128) >> 64) as usize
    }

    fn hashes_of(&self, region: usize) -> RangeInclusive<u64> {
        let bits = self.regions.len().ilog2();
        let first = (region as u64).rotate_right(bits);
        first..=first | u64::MAX >> bits
    }

    pub fn earliest_near(&self, hash: u64) -> i64 {
        self.regions[self.region_of(hash)].max(self.earliest)
    }

    /// Takes note of a deadline, `i64::MAX` being none, in a database of so many keys.
    #[inline]
    pub fn note(&mut self, hash: u64, deadline: i64, keys: usize) {
        if deadline != i64::MAX {
            self.fit(keys);
            let region = self.region_of(hash);
            self.regions[region] = self.regions[region].min(deadline);
            self.earliest = self.earliest.min(deadline);
        }
    }

    #[inline]
    fn fit(&mut self, keys: usize) {
        while keys > self.regions.len() * KEYS_PER_REGION {
            self.regions = self.regions.iter().flat_map(|&time| [time; 2]).collect();
            self.next *= 2;
        }
    }

    /// Moves on to the next region that is due, and forgets its time. Ends a round at the last one.
    fn next_due(&mut self, now: i64, budget: &mut usize) -> Option<RangeInclusive<u64>> {
        while self.earliest < now && *budget > 0 && !self.rest.contains(&now) {
            let ahead = &self.regions[self.next..];
            let skipped = ahead.iter().position(|&time| time < now);
            *budget = budget.saturating_sub(1 + skipped.unwrap_or(ahead.len()) / REGIONS_PER_KEY);
            if let Some(skipped) = skipped {
                self.next += skipped + 1;
                self.regions[self.next - 1] = i64::MAX;
                return Some(self.hashes_of(self.next - 1));
            }
            self.next = 0;
            self.rest =
                now..now.saturating_add((mem::take(&mut self.wasted) / KEYS_PER_REST) as i64);
            self.earliest = self.regions.iter().copied().min().unwrap_or(i64::MAX);
        }
        None
    }
}

impl Keyspace {
    /// Removes the key or the fields that are due, and returns the slot if the key lives on.
    #[cold]
    pub(super) fn expire(&mut self, slot: Slot, key: &[u8]) -> Option<Slot> {
        let (now, db) = (self.now, self.selected);
        let item = &mut self.databases[db].items[slot];
        if item.deadline().is_none_or(|deadline| deadline >= now) {
            let value = item.value_mut().expect("only a collection has fields");
            let mut any = false;
            value.expire_fields(now, &mut |field| {
                any = true;
                self.recording.push_timeless(db, [b"HDEL", key, field]);
            });
            if !value.is_spent() {
                self.notify(key, any, News::Minor);
                return Some(slot);
            }
        }
        self.take(slot);
        self.expired_keys += 1;
        self.recording.push_timeless(db, [b"DEL", key]);
        self.notify(key, true, News::Fresh);
        None
    }

    /// Removes what is due in the selected database, looking at about `budget` keys at most.
    pub fn expire_some(&mut self, budget: &mut usize) {
        let now = self.now;
        let (mut names, mut ends) = (Vec::new(), Vec::new());
        loop {
            let db = &mut self.databases[self.selected];
            db.deadlines.fit(db.items.len());
            let Some(hashes) = db.deadlines.next_due(now, budget) else { return };
            let mut earliest = i64::MAX;
            db.items.visit_range(hashes.clone(), |item| {
                *budget = budget.saturating_sub(1);
                if item.next_deadline() < now {
                    names.extend_from_slice(item.key());
                    ends.push(names.len());
                } else {
                    db.deadlines.wasted += 1;
                    earliest = earliest.min(item.next_deadline());
                }
            });
            let mut start = 0;
            for end in ends.drain(..) {
                let survivor = self.item(&names[start..end]);
                earliest = earliest.min(survivor.map_or(i64::MAX, |item| item.next_deadline()));
                start = end;
            }
            names.clear();
            self.db_mut().deadlines.note(*hashes.start(), earliest, 0);
        }
    }

    /// One step of active expiry over all databases.
    pub(in crate::engine) fn expire_step(&mut self, mut budget: usize) {
        // Starting with a different database each millisecond keeps a busy one from starving the rest.
        for turn in 0..DATABASES {
            let db = (self.now as usize).wrapping_add(turn) % DATABASES;
            if self.databases[db].deadlines.earliest < self.now {
                self.within(db, |keyspace| keyspace.expire_some(&mut budget));
            }
        }
    }

    /// When a step may next find something, or `i64::MAX`.
    pub(in crate::engine) fn next_expiry(&self) -> i64 {
        let next = |it: &Deadlines| it.earliest.saturating_add(1).max(it.rest.end);
        self.databases.iter().map(|db| next(&db.deadlines)).fold(i64::MAX, i64::min)
    }
}
