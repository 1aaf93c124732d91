//! A hash table of thin entries that resizes in small steps and can be scanned while it changes.
//!
//! ```text
//! hash       │ prefix: the segment │ next bits: the home bucket │ ... │ low byte: the tag │
//!
//! directory  │ 00 │ 01 │ 10 │ 11 │
//!              └─┬──┘    │    └──────────────┐
//! segments   [ 0: ▭▭▭▭▭ ] [ 10: ▭▭▭ ]    [ 11: ▭▭▭▭ ]
//!
//! bucket ▭   │ 7 tags │ passed │ 7 entries │      one cache line
//! ```
//!
//! A step of resizing rebuilds one segment with more or fewer buckets, splits it in two, or merges
//! it with its twin. So no operation moves more than a few hundred entries, a lookup never tries two
//! tables, and buckets stay about three quarters full at every size.
//!
//! **Scanning.** A cursor is a hash. [`Table::scan`] visits exactly the entries whose hashes lie
//! from the cursor up to the one that it returns. Those ranges tile the hash space, and an entry's
//! hash never changes, so an entry that is there throughout is visited exactly once, however the
//! table is resized between the calls. Taking buckets from the high bits makes a range cheap to find.
//!
//! ```
//! use respcheck::structures::record::Record;
//! use respcheck::structures::table::{Hasher, Table};
//!
//! let mut ages: Table<Record> = Table::new(Hasher::new(7));
//! ages.insert(Record::new(b"Ada", b"36"));
//! assert_eq!(ages.get(b"Ada").unwrap().value(), b"36");
//!
//! let mut names = Vec::new();
//! assert_eq!(ages.scan(0, 10, |record| names.push(record.key())), 0);
//! assert_eq!(names, [b"Ada"]);
//! ```

mod bucket;
mod buckets;
mod resize;
mod segment;

use std::ops::{Index, IndexMut, RangeInclusive};
use std::{fmt, iter, mem};

use rand::{Rng, RngExt};
use rapidhash::v3::{RapidSecrets, rapidhash_v3_nano_inline};

use super::{Invalid, Stage, invariant, prefetch};
use bucket::{Bucket, SLOTS, Slots};
use segment::Segment;

/// An entry of a [`Table`]. Buckets fill one cache line if `Option<Self>` is the size of a pointer.
pub trait Keyed {
    /// The key, which must not change while the entry is in a table.
    fn key(&self) -> &[u8];

    /// Starts to load the key into the cache.
    fn prefetch(&self) {}
}

/// A keyed hash function. Tables with equal hashers understand each other's hashes and cursors.
#[derive(Clone, Copy)]
pub struct Hasher(RapidSecrets);

impl Hasher {
    /// The function for a seed, which must be secret if keys come from strangers.
    pub fn new(seed: u64) -> Self {
        Hasher(RapidSecrets::seed(seed))
    }

    /// The key's position in hash space.
    #[inline]
    pub fn hash(&self, key: &[u8]) -> u64 {
        rapidhash_v3_nano_inline::<true, false>(key, &self.0)
    }
}

/// Where an entry lies. It is good until the table next gains or loses an entry.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    hash: u64,
    segment: u32,
    bucket: u32,
    slot: u8,
}

impl Slot {
    #[inline]
    fn new(hash: u64, segment: usize, (bucket, slot): (usize, usize)) -> Self {
        Slot { hash, segment: segment as u32, bucket: bucket as u32, slot: slot as u8 }
    }

    /// The hash of the entry's key.
    #[inline]
    pub fn hash(self) -> u64 {
        self.hash
    }
}

/// A set of entries with distinct keys, in segments of up to about `SEGMENT` entries.
#[derive(Clone)]
pub struct Table<T, const SEGMENT: usize = 512> {
    /// For each prefix of `depth` bits, the index of its segment.
    directory: Vec<u32>,
    depth: u32,
    segments: Vec<Segment<T>>,
    len: usize,
    hasher: Hasher,
}

impl<T: Keyed, const SEGMENT: usize> Table<T, SEGMENT> {
    /// An empty table.
    pub fn new(hasher: Hasher) -> Self {
        Self::with_capacity(hasher, 0)
    }

    /// An empty table that takes `capacity` entries with hardly any resizing.
    pub fn with_capacity(hasher: Hasher, capacity: usize) -> Self {
        let count = capacity.div_ceil(SEGMENT * 3 / 4).next_power_of_two();
        let depth = count.ilog2();
        let segment =
            |prefix: u64| Segment::new(prefix.rotate_right(depth), depth, capacity / count);
        let segments = (0..count as u64).map(segment).collect();
        Table { directory: (0..count as u32).collect(), depth, segments, len: 0, hasher }
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The table's hash function.
    pub fn hasher(&self) -> Hasher {
        self.hasher
    }

    /// The key's hash, for the methods that take one.
    #[inline]
    pub fn hash(&self, key: &[u8]) -> u64 {
        self.hasher.hash(key)
    }

    #[inline]
    fn prefix(&self, hash: u64) -> usize {
        (hash >> 1 >> (63 - self.depth)) as usize
    }

    #[inline]
    fn segment_of(&self, hash: u64) -> usize {
        self.directory[self.prefix(hash)] as usize
    }

    /// Starts to load the two buckets that a lookup of this hash reads first.
    #[inline]
    pub fn prefetch_bucket(&self, hash: u64) {
        for bucket in self.segments[self.segment_of(hash)].nearest(hash) {
            prefetch(bucket);
        }
    }

    /// Starts to load what a lookup of the key reads.
    #[inline]
    pub fn prefetch(&self, key: &[u8], stage: Stage) {
        match stage {
            Stage::Index => self.prefetch_bucket(self.hash(key)),
            Stage::Data => self.guess(self.hash(key)).into_iter().for_each(T::prefetch),
        }
    }

    /// The entry that most likely has this hash, judged from its bucket alone.
    #[inline]
    pub fn guess(&self, hash: u64) -> Option<&T> {
        let [home, next] = self.segments[self.segment_of(hash)].nearest(hash);
        Some(home.candidates(hash).next().or_else(|| next.candidates(hash).next())?.1)
    }

    /// Looks up a key whose hash is known. Index the table with the slot to reach the entry.
    #[inline(always)]
    pub fn find(&self, hash: u64, key: &[u8]) -> Option<Slot> {
        let segment = self.segment_of(hash);
        Some(Slot::new(hash, segment, self.segments[segment].find(hash, key)?))
    }

    /// The entry with this key.
    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&T> {
        Some(&self[self.find(self.hash(key), key)?])
    }

    /// The entry with this key, to change anything but the key.
    #[inline]
    pub fn get_mut(&mut self, key: &[u8]) -> Option<&mut T> {
        let slot = self.find(self.hash(key), key)?;
        Some(&mut self[slot])
    }

    /// The entry with this key, made by `make` if there is none; and whether it was made.
    #[inline]
    pub fn get_or_insert_with(&mut self, key: &[u8], make: impl FnOnce() -> T) -> (&mut T, bool) {
        let hash = self.hash(key);
        let found = self.find(hash, key);
        let slot = found.unwrap_or_else(|| self.insert_new(hash, make()));
        (&mut self[slot], found.is_none())
    }

    /// Adds the entry, and returns the one with the same key that it replaces.
    pub fn insert(&mut self, entry: T) -> Option<T> {
        let hash = self.hash(entry.key());
        if let Some(slot) = self.find(hash, entry.key()) {
            return Some(mem::replace(&mut self[slot], entry));
        }
        self.insert_new(hash, entry);
        None
    }

    /// Adds an entry whose key has this hash and is not in the table.
    #[inline]
    pub fn insert_new(&mut self, hash: u64, entry: T) -> Slot {
        let mut segment = self.segment_of(hash);
        if self.segments[segment].is_crowded() {
            self.grow(segment);
            segment = self.segment_of(hash);
        }
        self.len += 1;
        Slot::new(hash, segment, self.segments[segment].insert(hash, entry))
    }

    /// Takes out the entry with this key.
    #[inline]
    pub fn remove(&mut self, key: &[u8]) -> Option<T> {
        let slot = self.find(self.hash(key), key)?;
        Some(self.remove_at(slot))
    }

    /// Takes out the entry in this slot.
    #[inline]
    pub fn remove_at(&mut self, at: Slot) -> T {
        let segment = &mut self.segments[at.segment as usize];
        let entry = segment.remove(at.hash, at.bucket as usize, at.slot.into());
        self.len -= 1;
        if segment.is_sparse() || segment.len == 0 {
            self.shrink(at.segment as usize);
        }
        entry
    }

    /// All entries, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        // One flat loop: nested adapters cost several times as much for each `next`.
        let (mut segments, mut at) = (self.segments.as_slice(), 0);
        let (mut entries, mut slots) = (&[][..], Slots::default());
        iter::from_fn(move || {
            loop {
                if let Some(slot) = slots.next() {
                    return Option::as_ref(&entries[slot]);
                }
                let buckets = &segments.first()?.buckets;
                if at + 2 < buckets.len() {
                    buckets[at + 2].iter().for_each(T::prefetch);
                }
                (entries, slots) = (&buckets[at].entries, buckets[at].taken_slots());
                (segments, at) =
                    if at + 1 < buckets.len() { (segments, at + 1) } else { (&segments[1..], 0) };
            }
        })
    }

    /// The slot of an entry, each being equally likely.
    pub fn random_slot(&self, rng: &mut impl Rng) -> Option<Slot> {
        if self.is_empty() {
            return None;
        }
        let index = loop {
            let index = rng.random_range(0..self.segments.len());
            let len = self.segments[index].len();
            // Accepting a segment in proportion to its size evens out the entries' chances.
            if len == self.len || rng.random_range(0..self.len.min(SEGMENT * 3 / 2)) < len {
                break index;
            }
        };
        let buckets = &self.segments[index].buckets;
        loop {
            let place = rng.random_range(0..buckets.len() * SLOTS);
            let (bucket, slot) = (place / SLOTS, place % SLOTS);
            if let Some(entry) = &buckets[bucket].entries[slot] {
                return Some(Slot::new(self.hash(entry.key()), index, (bucket, slot)));
            }
        }
    }

    /// An entry, each being equally likely.
    pub fn random(&self, rng: &mut impl Rng) -> Option<&T> {
        Some(&self[self.random_slot(rng)?])
    }

    /// Visits about `count` entries from `cursor` on, and returns the cursor to go on from. A scan
    /// starts at 0 and is complete when 0 comes back.
    pub fn scan<'a>(&'a self, mut cursor: u64, count: usize, mut visit: impl FnMut(&'a T)) -> u64 {
        let mut seen = 0;
        loop {
            let segment = &self.segments[self.segment_of(cursor)];
            let homes = (count - seen).saturating_mul(segment.buckets.len()) / segment.len().max(1);
            let last_home = segment.home(cursor).saturating_add(homes);
            let last = segment.last_hash_of(last_home.min(segment.buckets.len() - 1));
            self.visit_range(cursor..=last, |entry| {
                seen += 1;
                visit(entry);
            });
            cursor = last.wrapping_add(1);
            if cursor == 0 || seen >= count {
                return cursor;
            }
        }
    }

    /// Visits the entries whose hashes lie in the range.
    pub fn visit_range<'a>(&'a self, hashes: RangeInclusive<u64>, mut visit: impl FnMut(&'a T)) {
        let mut first = *hashes.start();
        loop {
            let segment = &self.segments[self.segment_of(first)];
            let last = *hashes.end().min(segment.hashes().end());
            let nearby = segment.reach(segment.home(first)..=segment.home(last));
            nearby.clone().flat_map(Bucket::iter).for_each(T::prefetch);
            let inside = |entry: &&T| hashes.contains(&self.hash(entry.key()));
            nearby.flat_map(Bucket::iter).filter(inside).for_each(&mut visit);
            if last == *hashes.end() {
                return;
            }
            first = last + 1;
        }
    }

    /// The number of buckets in each segment, in the order of their hashes.
    pub fn shape(&self) -> Vec<usize> {
        let runs = self.directory.chunk_by(|a, b| a == b);
        runs.map(|run| self.segments[run[0] as usize].buckets.len()).collect()
    }

    /// Checks that the segments tile the hash space and that every entry is where lookups go.
    pub fn validate(&self) -> Result<(), Invalid> {
        invariant!(self.directory.len() == 1 << self.depth, "table: the directory's size is wrong");
        let (mut len, mut covered) = (0, 0);
        for (index, segment) in self.segments.iter().enumerate() {
            let prefixes = &self.directory[self.prefixes_of(index)];
            invariant!(
                segment.depth <= self.depth && prefixes.iter().all(|&it| it as usize == index),
                "table: the directory does not lead to segment {index}"
            );
            segment.validate(&self.hasher)?;
            len += segment.len();
            covered += prefixes.len();
        }
        invariant!(covered == self.directory.len(), "table: some hashes have no segment");
        invariant!(len == self.len, "table: holds {len} entries, not {}", self.len);
        Ok(())
    }
}

impl<T, const SEGMENT: usize> Index<Slot> for Table<T, SEGMENT> {
    type Output = T;

    #[inline]
    fn index(&self, at: Slot) -> &T {
        let bucket = &self.segments[at.segment as usize].buckets[at.bucket as usize];
        bucket.entries[usize::from(at.slot)].as_ref().expect("the slot holds an entry")
    }
}

impl<T, const SEGMENT: usize> IndexMut<Slot> for Table<T, SEGMENT> {
    #[inline]
    fn index_mut(&mut self, at: Slot) -> &mut T {
        let bucket = &mut self.segments[at.segment as usize].buckets[at.bucket as usize];
        bucket.entries[usize::from(at.slot)].as_mut().expect("the slot holds an entry")
    }
}

impl<T: Keyed + fmt::Debug, const SEGMENT: usize> fmt::Debug for Table<T, SEGMENT> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
