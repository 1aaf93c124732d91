//! A sequence of strings and integers packed into one allocation.
//!
//! An entry costs one byte beside its payload, yet the sequence can be walked both ways: that byte,
//! the link, is the entry's tag XOR the tag before it, so whoever knows one tag learns the other.
//! The header keeps the last tag. An edit rewrites one link outside itself, and nothing cascades.
//!
//! ```text
//! ┌────────┬────────┬───────────┬─────────┬───────────┬─────────┬───────────┐
//! │ header │ 0 ^ t1 │ payload 1 │ t1 ^ t2 │ payload 2 │ t2 ^ t3 │ payload 3 │
//! └────────┴────────┴───────────┴─────────┴───────────┴─────────┴───────────┘
//!
//! tag      payload
//! 00..=BF  a string of that many bytes
//! C0..=C7  a little-endian signed integer of 1 to 8 bytes
//! C8..=FD  none: the integers 0 to 53
//! FE, FF   a longer string, with its length in 2 or 4 bytes at both ends
//! ```
//!
//! ```
//! use respcheck::structures::listpack::{Entry, Listpack};
//!
//! let mut pairs: Listpack = [&b"age"[..], b"41"].into_iter().map(Entry::parse).collect();
//! let mut at = pairs.find(Entry::parse(b"age"), 2).unwrap();
//! pairs.next(&mut at);
//! pairs.splice(at, 1, &[Entry::Int(42)]);
//! assert_eq!(*pairs.iter().next_back().unwrap().text(), *b"42");
//! ```

mod entry;

use std::fmt;
use std::ops::Range;

use super::buffer::{Buffer, Summary};
use super::{Invalid, Stage, invariant};
use entry::payload_size;
pub use entry::{Entry, Text};

/// A packed sequence, the size of a pointer. It allocates nothing while empty.
#[derive(Clone)]
pub struct Listpack(Buffer);

/// A place before an entry, or at the end. An edit leaves only the cursors up to it usable; a stale
/// cursor gives wrong entries or a panic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    offset: usize,
    index: u32,
    tag_before: u8,
}

impl Cursor {
    /// The place before the first entry.
    pub const START: Cursor = Cursor { offset: 0, index: 0, tag_before: 0 };

    /// How many entries lie before the cursor.
    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// Steps over the next entry and returns its tag and where its payload is.
    #[inline]
    fn forward(&mut self, bytes: &[u8]) -> Option<(u8, Range<usize>)> {
        let tag = bytes.get(self.offset)? ^ self.tag_before;
        let start = self.offset + 1;
        let end = start + payload_size(tag, |width| &bytes[start..start + width]);
        *self = Cursor { offset: end, index: self.index + 1, tag_before: tag };
        Some((tag, start..end))
    }

    #[inline]
    fn backward(&mut self, bytes: &[u8]) -> Option<(u8, Range<usize>)> {
        let (index, tag, end) = (self.index.checked_sub(1)?, self.tag_before, self.offset);
        let start = end - payload_size(tag, |width| &bytes[end - width..end]);
        *self = Cursor { offset: start - 1, index, tag_before: bytes[start - 1] ^ tag };
        Some((tag, start..end))
    }

    #[inline]
    fn skip(mut self, count: usize, bytes: &[u8]) -> Cursor {
        for _ in 0..count {
            if self.forward(bytes).is_none() {
                break;
            }
        }
        self
    }
}

#[inline]
fn decode(bytes: &[u8], (tag, payload): (u8, Range<usize>)) -> Entry<'_> {
    Entry::decode(tag, &bytes[payload])
}

impl Listpack {
    /// An empty listpack.
    pub const fn new() -> Self {
        Listpack(Buffer::new())
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.summary().len as usize
    }

    /// Whether there is no entry.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes that the entries take.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.bytes().len()
    }

    /// Whether `bytes` more keep it within 1 GiB, well clear of the 4 GiB at which edits panic.
    #[inline]
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.size().saturating_add(bytes) <= 1 << 30
    }

    /// Starts to load the listpack into the cache.
    #[inline]
    pub fn prefetch(&self, stage: Stage) {
        self.0.prefetch(stage);
    }

    /// The place after the last entry.
    #[inline]
    pub fn end(&self) -> Cursor {
        let Summary { len, tag } = self.0.summary();
        Cursor { offset: self.size(), index: len, tag_before: tag }
    }

    /// The place before entry `index`, or the end if there is none. Walks from the nearer end.
    #[inline]
    pub fn seek(&self, index: usize) -> Cursor {
        let bytes = self.0.bytes();
        if index <= self.len() / 2 {
            return Cursor::START.skip(index, bytes);
        }
        let mut at = self.end();
        while at.index() > index {
            at.backward(bytes);
        }
        at
    }

    /// Returns the entry after `at`, and moves `at` past it.
    #[inline]
    pub fn next(&self, at: &mut Cursor) -> Option<Entry<'_>> {
        at.forward(self.0.bytes()).map(|found| decode(self.0.bytes(), found))
    }

    /// The entry at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Entry<'_>> {
        self.next(&mut self.seek(index))
    }

    /// The place before the first of the entries 0, `stride`, 2 × `stride`, … that equals `wanted`.
    #[inline]
    pub fn find(&self, wanted: Entry, stride: usize) -> Option<Cursor> {
        let (bytes, wanted_tag) = (self.0.bytes(), wanted.tag());
        let mut at = Cursor::START;
        loop {
            let before = at;
            let (tag, payload) = at.forward(bytes)?;
            if tag == wanted_tag && decode(bytes, (tag, payload)) == wanted {
                return Some(before);
            }
            at = at.skip(stride - 1, bytes);
        }
    }

    /// All entries, from either end.
    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        self.between(Cursor::START, self.end())
    }

    /// The entries from one place up to another.
    #[inline]
    pub fn between(&self, front: Cursor, back: Cursor) -> Iter<'_> {
        Iter { bytes: self.0.bytes(), front, back }
    }

    /// The entries whose indexes lie in `range`.
    #[inline]
    pub fn range(&self, range: Range<usize>) -> Iter<'_> {
        let front = self.seek(range.start);
        let back = if range.len() < self.len().saturating_sub(range.end) {
            front.skip(range.len(), self.0.bytes())
        } else {
            self.seek(range.end)
        };
        self.between(front, back)
    }

    /// Replaces up to `remove` entries after `at` with `insert`, moving the rest at most once.
    /// Returns the place after the inserted entries.
    #[inline]
    pub fn splice(&mut self, at: Cursor, remove: usize, insert: &[Entry]) -> Cursor {
        let to_end = remove >= self.len() - at.index();
        let until = if to_end { self.end() } else { at.skip(remove, self.0.bytes()) };
        let size: usize = insert.iter().map(|entry| entry.size()).sum();
        let after = Cursor {
            offset: at.offset + size,
            index: at.index + insert.len() as u32,
            tag_before: insert.last().map_or(at.tag_before, |entry| entry.tag()),
        };
        let (mut room, mut tag_before) = (self.make_room(at, until, after), at.tag_before);
        for entry in insert {
            let (slot, rest) = room.split_at_mut(entry.size());
            slot[0] = tag_before ^ entry.tag();
            entry.encode(&mut slot[1..]);
            (room, tag_before) = (rest, entry.tag());
        }
        after
    }

    /// Turns the bytes from `at` up to `until` into room for entries that will end at `after`.
    #[inline]
    fn make_room(&mut self, at: Cursor, until: Cursor, after: Cursor) -> &mut [u8] {
        let end = self.end();
        let summary = Summary {
            len: after.index + (end.index - until.index),
            tag: if until == end { after.tag_before } else { end.tag_before },
        };
        let bytes = self.0.splice(at.offset..until.offset, after.offset - at.offset, summary);
        if let Some(link) = bytes.get_mut(after.offset) {
            *link ^= until.tag_before ^ after.tag_before;
        }
        &mut bytes[at.offset..after.offset]
    }

    /// Adds entries at the end.
    #[inline]
    pub fn push(&mut self, entries: &[Entry]) {
        self.splice(self.end(), 0, entries);
    }

    /// Adds a run of another listpack's entries at the end, by copying their bytes.
    pub fn append(&mut self, run: Iter) {
        let Iter { bytes, front, back } = run;
        if front.index >= back.index {
            return;
        }
        let (end, bytes) = (self.end(), &bytes[front.offset..back.offset]);
        let index = end.index + (back.index - front.index);
        let after = Cursor { offset: end.offset + bytes.len(), index, ..back };
        let room = self.make_room(end, end, after);
        room.copy_from_slice(bytes);
        room[0] ^= front.tag_before ^ end.tag_before;
    }

    /// Removes and returns the entries after `at`.
    pub fn split_off(&mut self, at: Cursor) -> Listpack {
        let mut rest = Listpack::new();
        rest.append(self.between(at, self.end()));
        self.splice(at, usize::MAX, &[]);
        rest
    }

    /// Keeps the groups of `N` consecutive entries that `keep` accepts, in linear time.
    pub fn retain<const N: usize>(&mut self, mut keep: impl FnMut([Entry; N]) -> bool) {
        let (mut kept, mut run_start) = (Listpack::new(), Cursor::START);
        let mut groups = self.iter().groups();
        while let (before, Some(group)) = (groups.0.front, groups.next()) {
            if !keep(group) {
                kept.append(self.between(run_start, before));
                run_start = groups.0.front;
            }
        }
        if run_start != Cursor::START {
            kept.append(self.between(run_start, self.end()));
            *self = kept;
        }
    }

    /// Removes the entries in `range` that equal `unwanted`.
    pub fn remove_equal(&mut self, range: Range<usize>, unwanted: Entry) {
        let mut indexes = 0..;
        self.retain(|[entry]| {
            !(indexes.next().is_some_and(|index| range.contains(&index)) && entry == unwanted)
        });
    }

    /// Checks that every entry is in its shortest form and that both walks agree with the header.
    pub fn validate(&self) -> Result<(), Invalid> {
        let (bytes, mut at) = (self.0.bytes(), Cursor::START);
        while let (before, Some((tag, payload))) = (at, at.forward(bytes)) {
            let index = before.index;
            invariant!(payload.end <= bytes.len(), "listpack: entry {index} passes the end");
            let shortest = decode(bytes, (tag, payload)).tag();
            invariant!(tag == shortest, "listpack: entry {index} has tag {tag}, not {shortest}");
            let mut back = at;
            back.backward(bytes);
            invariant!(back == before, "listpack: entry {index} reads differently backwards");
        }
        invariant!(at == self.end(), "listpack: ends at {at:?}, header says {:?}", self.end());
        Ok(())
    }
}

impl Default for Listpack {
    fn default() -> Self {
        Listpack::new()
    }
}

impl fmt::Debug for Listpack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<'a> FromIterator<Entry<'a>> for Listpack {
    fn from_iter<I: IntoIterator<Item = Entry<'a>>>(entries: I) -> Self {
        let mut pack = Listpack::new();
        entries.into_iter().for_each(|entry| pack.push(&[entry]));
        pack
    }
}

/// A run of entries, walkable from both ends.
#[derive(Clone, Debug, Default)]
pub struct Iter<'a> {
    bytes: &'a [u8],
    front: Cursor,
    back: Cursor,
}

impl<'a> Iter<'a> {
    /// Takes the entries `N` at a time, as for field and value. Their number is a multiple of `N`.
    #[inline]
    pub fn groups<const N: usize>(self) -> Groups<'a, N> {
        Groups(self)
    }
}

impl<'a> Iterator for Iter<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        if self.front.index >= self.back.index {
            return None;
        }
        self.front.forward(self.bytes).map(|found| decode(self.bytes, found))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.back.index().saturating_sub(self.front.index());
        (len, Some(len))
    }
}

impl DoubleEndedIterator for Iter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.front.index >= self.back.index {
            return None;
        }
        self.back.backward(self.bytes).map(|found| decode(self.bytes, found))
    }
}

impl ExactSizeIterator for Iter<'_> {}

/// Entries `N` at a time; see [`Iter::groups`].
#[derive(Clone, Debug)]
pub struct Groups<'a, const N: usize>(Iter<'a>);

impl<'a, const N: usize> Iterator for Groups<'a, N> {
    type Item = [Entry<'a>; N];

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut group = [Entry::Int(0); N];
        for entry in &mut group {
            *entry = self.0.next()?;
        }
        Some(group)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len() / N, Some(self.0.len() / N))
    }
}

impl<const N: usize> DoubleEndedIterator for Groups<'_, N> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let mut group = [Entry::Int(0); N];
        for entry in group.iter_mut().rev() {
            *entry = self.0.next_back()?;
        }
        Some(group)
    }
}

impl<const N: usize> ExactSizeIterator for Groups<'_, N> {}
