//! A long sequence, kept as a ring of small listpacks.
//!
//! Each block knows the number of its first entry, so an index is found by binary search. The
//! numbers are relative to the first block's and may wrap: an edit renumbers only the blocks
//! towards the nearer end, which for a push or a pop is none.
//!
//! Once pushes have left a block behind, the prefix that its strings share is stored only once.
//! Reads and removals work on such a block as it is; an insertion expands it again.
//!
//! ```text
//!  first:        -2                1              5
//!  prefix:                         job:
//!         ┌───────────────────┬─────────┬─────────────┐
//!         │ job:1 job:2 job:3 │ 4 5 6 7 │ job:8 job:9 │     index 4 is number -2 + 4: `job:5`
//!         └───────────────────┴─────────┴─────────────┘
//! ```
//!
//! ```
//! use respcheck::structures::{listpack::Entry, quicklist::Quicklist};
//!
//! let mut list: Quicklist = (0..10_000).map(Entry::Int).collect();
//! list.insert(0, Entry::Bytes(b"head"));
//! list.remove(1..5_001);
//! assert!(list.range(0..2).eq([Entry::Bytes(b"head"), Entry::Int(5_000)]));
//! ```

mod block;

use std::collections::{VecDeque, vec_deque};
use std::ops::Range;

use super::listpack::{self, Cursor, Entry, Listpack};
use super::{Invalid, invariant};
pub use block::Element;
use block::{Block, Run};

/// A sequence with O(1) edits at both ends and O(log n) indexing.
#[derive(Clone, Debug, Default)]
pub struct Quicklist {
    blocks: VecDeque<Block>,
    len: usize,
    size: usize,
}

impl Quicklist {
    /// The number of entries.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bytes that the entries take.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The block that holds `index` and the index within it. The end belongs to the last block.
    #[inline]
    fn locate(&self, index: usize) -> (usize, usize) {
        let (head, last) = (&self.blocks[0], self.blocks.len() - 1);
        if index < head.entries.len() {
            return (0, index);
        }
        let start = |block: &Block| block.first.wrapping_sub(head.first);
        let found = if index >= start(&self.blocks[last]) {
            last
        } else {
            self.blocks.partition_point(|block| start(block) <= index) - 1
        };
        (found, index - start(&self.blocks[found]))
    }

    /// The entries in `range`, from either end. Panics if it passes the end.
    #[inline]
    pub fn range(&self, range: Range<usize>) -> Iter<'_> {
        assert!(range.end <= self.len, "the range lies in the list");
        if range.is_empty() {
            return Iter::default();
        }
        let (first, from) = self.locate(range.start);
        let head = &self.blocks[first];
        if from + range.len() <= head.entries.len() {
            return Iter { front: head.range(from..from + range.len()), ..Iter::default() };
        }
        let (last, until) = self.locate(range.end);
        Iter {
            front: head.range(from..head.entries.len()),
            middle: self.blocks.range(first + 1..last),
            back: self.blocks[last].range(0..until),
        }
    }

    /// Inserts `entry` so that it has this index. Panics if that is past the end.
    #[inline]
    pub fn insert(&mut self, index: usize, entry: Entry) {
        assert!(index <= self.len, "the index lies in the list");
        let (block, at) = self.room_at(index, entry.size());
        self.edit(block, |entries| _ = entries.splice(at, 0, &[entry]));
    }

    /// Finds or makes a place at `index` in a block that can take `bytes` more.
    #[inline]
    fn room_at(&mut self, index: usize, bytes: usize) -> (usize, Cursor) {
        if self.blocks.is_empty() {
            return self.open_block(0, 0);
        }
        let (mut found, within) = self.locate(index);
        let block = &mut self.blocks[found];
        let number = block.first.wrapping_add(within);
        if block.takes(bytes) {
            return (found, block.expand().seek(within));
        }
        if within > 0 {
            found += 1;
            if within < block.entries.len() {
                let entries = block.expand();
                let rest = entries.split_off(entries.seek(within));
                self.blocks.insert(found, Block::new(number, rest));
            }
        }
        // The place now lies between two blocks.
        if found > 0 && self.blocks[found - 1].takes(bytes) {
            (found - 1, self.blocks[found - 1].expand().end())
        } else if self.blocks.get(found).is_some_and(|block| block.takes(bytes)) {
            self.blocks[found].expand();
            (found, Cursor::START)
        } else {
            self.open_block(found, number)
        }
    }

    fn open_block(&mut self, block: usize, first: usize) -> (usize, Cursor) {
        // The next block but one, so that pushes and pops around a border do not redo the work.
        match self.blocks.len() {
            len @ 2.. if block == len => self.blocks[len - 2].compress(),
            2.. if block == 0 => self.blocks[1].compress(),
            _ => {}
        }
        self.blocks.insert(block, Block::new(first, Listpack::new()));
        (block, Cursor::START)
    }

    /// Overwrites the entry at `index`. Panics if there is none.
    pub fn replace(&mut self, index: usize, entry: Entry) {
        assert!(index < self.len, "the index lies in the list");
        let (block, within) = self.locate(index);
        let entries = self.blocks[block].expand();
        let at = entries.seek(within);
        let freed = entries.next(&mut { at }).map_or(0, Entry::size);
        if entries.len() == 1 || self.blocks[block].takes(entry.size().saturating_sub(freed)) {
            self.edit(block, |entries| _ = entries.splice(at, 1, &[entry]));
        } else {
            self.remove(index..index + 1);
            self.insert(index, entry);
        }
    }

    /// Removes the entries in `range`. Panics if it passes the end.
    #[inline]
    pub fn remove(&mut self, range: Range<usize>) {
        self.thin_out(range, |Block { entries, .. }, part| {
            entries.splice(entries.seek(part.start), part.len(), &[]);
        });
    }

    /// Removes the entries in `range` that equal `unwanted`. Panics if it passes the end.
    pub fn remove_equal(&mut self, range: Range<usize>, unwanted: Entry) {
        self.thin_out(range, |block, part| block.remove_equal(part, unwanted));
    }

    /// Lets `thin` remove entries from each block's part of `range`, then tidies the ring.
    #[inline]
    fn thin_out(&mut self, range: Range<usize>, mut thin: impl FnMut(&mut Block, Range<usize>)) {
        assert!(range.end <= self.len, "the range lies in the list");
        if range.is_empty() {
            return;
        }
        let (first, mut from) = self.locate(range.start);
        let (old_len, mut left, mut end) = (self.len, range.len(), first);
        let mut number = self.blocks[first].first;
        while left > 0 {
            let block = &mut self.blocks[end];
            let (len, size) = (block.entries.len(), block.size());
            let part = from..len.min(from + left);
            (left, from, end) = (left - part.len(), 0, end + 1);
            thin(block, part);
            self.len -= len - block.entries.len();
            self.size -= size - block.size();
            block.first = number;
            number = number.wrapping_add(block.entries.len());
        }
        self.renumber(end, self.len.wrapping_sub(old_len));
        // Pops leave the end blocks to fill or drain; a hole in the middle may stay for good.
        if range.start > 0 && range.end < old_len {
            self.merge(first.saturating_sub(1)..self.blocks.len().min(end + 1));
        } else if end - first > 1 || self.blocks[first].entries.is_empty() {
            self.merge(first..end);
        }
    }

    /// Applies an edit that leaves an expanded block neither empty nor overfull.
    #[inline]
    fn edit(&mut self, block: usize, edit: impl FnOnce(&mut Listpack)) {
        let entries = &mut self.blocks[block].entries;
        let (len, size) = (entries.len(), entries.size());
        edit(entries);
        let added = entries.len() - len;
        self.size = self.size - size + entries.size();
        self.len += added;
        if added > 0 {
            self.renumber(block + 1, added);
        }
    }

    /// Moves the numbers of the blocks from `block` on by `shift`, relative to those before.
    #[inline]
    fn renumber(&mut self, block: usize, shift: usize) {
        if block <= self.blocks.len() / 2 {
            self.blocks.range_mut(..block).for_each(|b| b.first = b.first.wrapping_sub(shift));
        } else {
            self.blocks.range_mut(block..).for_each(|b| b.first = b.first.wrapping_add(shift));
        }
    }

    /// Among these blocks, drops the empty ones and joins neighbours that fit in one.
    fn merge(&mut self, blocks: Range<usize>) {
        let mut kept = blocks.start;
        for next in blocks.clone() {
            let mut block = std::mem::take(&mut self.blocks[next]);
            if block.entries.is_empty() {
                continue;
            }
            if kept > blocks.start && self.blocks[kept - 1].takes(block.size()) {
                self.blocks[kept - 1].expand().append(block.expand().iter());
            } else {
                self.blocks[kept] = block;
                kept += 1;
            }
        }
        self.blocks.drain(kept..blocks.end);
        if self.blocks.len() < self.blocks.capacity() / 4 {
            self.blocks.shrink_to(self.blocks.len() * 2);
        }
    }

    /// Checks each block, the numbering and the totals.
    pub fn validate(&self) -> Result<(), Invalid> {
        let (mut len, mut size) = (0, 0);
        for (n, block) in self.blocks.iter().enumerate() {
            let entries = &block.entries;
            entries.validate()?;
            invariant!(!entries.is_empty(), "quicklist: block {n} is empty");
            invariant!(block.takes(0) || entries.len() == 1, "quicklist: block {n} is overfull");
            let start = block.first.wrapping_sub(self.blocks[0].first);
            invariant!(start == len, "quicklist: block {n} starts at {len}, but says {start}");
            (len, size) = (len + entries.len(), size + block.size());
        }
        invariant!(len == self.len, "quicklist: holds {len} entries, but says {}", self.len);
        invariant!(size == self.size, "quicklist: holds {size} bytes, but says {}", self.size);
        Ok(())
    }
}

impl<'a> FromIterator<Entry<'a>> for Quicklist {
    fn from_iter<I: IntoIterator<Item = Entry<'a>>>(entries: I) -> Self {
        let mut list = Quicklist::default();
        entries.into_iter().for_each(|entry| list.insert(list.len, entry));
        list
    }
}

/// A run of entries, walkable from both ends.
#[derive(Clone, Debug, Default)]
pub struct Iter<'a> {
    front: Run<'a>,
    middle: vec_deque::Iter<'a, Block>,
    back: Run<'a>,
}

impl<'a> From<listpack::Iter<'a>> for Iter<'a> {
    #[inline]
    fn from(entries: listpack::Iter<'a>) -> Self {
        Iter { front: Run { prefix: &[], entries }, ..Iter::default() }
    }
}

impl<'a> Iterator for Iter<'a> {
    type Item = Element<'a>;

    #[inline]
    fn next(&mut self) -> Option<Element<'a>> {
        if self.front.entries.len() == 0 {
            let block = self.middle.next();
            self.front = block.map_or_else(|| std::mem::take(&mut self.back), Block::iter);
        }
        self.front.next()
    }
}

impl DoubleEndedIterator for Iter<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.back.entries.len() == 0 {
            let block = self.middle.next_back();
            self.back = block.map_or_else(|| std::mem::take(&mut self.front), Block::iter);
        }
        self.back.next_back()
    }
}
