//! One cache line of a table: seven entries, a tag for each, and a count of those that passed by.

use std::iter;

pub const SLOTS: usize = 7;

const FREE: u8 = 0;
const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
const SLOT_BITS: u64 = 0x0080_8080_8080_8080;

#[derive(Clone)]
#[repr(C, align(64))]
pub struct Bucket<T> {
    tags: [u8; SLOTS],
    /// How many entries found this bucket full and lie beyond it. It sticks at its maximum.
    pub passed: u8,
    pub entries: [Option<T>; SLOTS],
}

/// Some of a bucket's slots: the top bit of a byte for each.
#[derive(Clone, Default)]
pub struct Slots(u64);

impl Iterator for Slots {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let slot = (self.0 != 0).then(|| self.0.trailing_zeros() as usize / 8)?;
        self.0 &= self.0 - 1;
        Some(slot)
    }
}

/// The low byte, since the high bits choose the bucket.
#[inline]
fn tag(hash: u64) -> u8 {
    (hash as u8).max(FREE + 1)
}

impl<T> Bucket<T> {
    pub fn new() -> Self {
        Bucket { tags: [FREE; SLOTS], passed: 0, entries: [const { None }; SLOTS] }
    }

    /// Compares all tags at once, in one machine word.
    #[inline]
    fn slots_tagged(&self, tag: u8) -> Slots {
        let mut word = [self.passed; 8];
        word[..SLOTS].copy_from_slice(&self.tags);
        let difference = u64::from_le_bytes(word) ^ u64::from_le_bytes([tag; 8]);
        Slots(!(((difference & LOW_BITS) + LOW_BITS) | difference) & SLOT_BITS)
    }

    /// Found from the tags, since a branch on each slot would often be mispredicted.
    #[inline]
    pub fn taken_slots(&self) -> Slots {
        Slots(self.slots_tagged(FREE).0 ^ SLOT_BITS)
    }

    /// The entries that may have this hash, with their slots.
    #[inline]
    pub fn candidates(&self, hash: u64) -> impl Iterator<Item = (usize, &T)> {
        self.slots_tagged(tag(hash)).filter_map(|slot| Some((slot, self.entries[slot].as_ref()?)))
    }

    #[inline]
    pub fn free_slot(&self) -> Option<usize> {
        self.slots_tagged(FREE).next()
    }

    #[inline]
    pub fn put(&mut self, slot: usize, hash: u64, entry: T) {
        self.tags[slot] = tag(hash);
        self.entries[slot] = Some(entry);
    }

    #[inline]
    pub fn take(&mut self, slot: usize) -> Option<T> {
        self.tags[slot] = FREE;
        self.entries[slot].take()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.taken_slots().filter_map(|slot| self.entries[slot].as_ref())
    }

    pub fn tags_mark_the_free_slots(&self) -> bool {
        iter::zip(self.tags, &self.entries).all(|(tag, entry)| (tag == FREE) == entry.is_none())
    }
}
