//! A stream's entries: delta-packed blocks in a [`Rax`], under the ID that each began with.
//!
//! ```text
//!  rax ─┬─ 5-0 ── block          The newest block stays outside the tree,
//!       └─ 9-2 ── block          so that appending does not walk it.
//!  tail ── 12-0 ── block
//!                   │            12-0 a=x    12-1 a=7   15-1 b=y
//!                   ├─ heads:    seq+0 size  size       ms+3 size (own names)
//!                   └─ bodies:   1 a │ x     │ 7        │ 1 b y
//! ```
//!
//! A head is the step from the previous ID, left out when it is the next sequence number, and the
//! size of the body. Seeking reads heads alone, in either direction. The bodies start with the
//! first entry's field names, which later entries share when theirs are the same. Integers are
//! stored as numbers. A short one-field entry so costs two or three bytes beside its value.
//! Removed entries leave nothing behind.
//!
//! ```
//! use respcheck::structures::stream::{BlockLimits, Id, Stream};
//!
//! let mut stream = Stream::default();
//! for ms in 1..=3 {
//!     stream.push(Id { ms, seq: 0 }, &[b"celsius", b"21"], BlockLimits::default());
//! }
//! stream.remove(Id { ms: 2, seq: 0 });
//! let newest_first = stream.down_from(Id::MAX).map(|entry| entry.id.ms);
//! assert_eq!(newest_first.collect::<Vec<_>>(), [3, 1]);
//! ```

mod block;
mod id;
mod token;

use std::iter::from_fn;

use block::Block;
pub use block::Entry;
pub use id::Id;

use super::rax::Rax;
use super::{Invalid, invariant};

/// When a block is full. An entry larger than `bytes` gets a block of its own.
#[derive(Clone, Copy, Debug)]
pub struct BlockLimits {
    /// The most entries in a block.
    pub entries: usize,
    /// The most bytes in a block.
    pub bytes: usize,
}

impl Default for BlockLimits {
    fn default() -> Self {
        Self { entries: 100, bytes: 4096 }
    }
}

/// Entries of named values, in the order of their IDs.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// Every block but the newest. None is empty.
    sealed: Rax<Block>,
    /// `None` only in an empty stream.
    tail: Option<Block>,
    len: usize,
}

impl Stream {
    /// The number of entries.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.sealed.len() + usize::from(self.tail.is_some())
    }

    /// The number of nodes in the tree of blocks.
    pub fn node_count(&self) -> usize {
        self.sealed.node_count()
    }

    /// The oldest entry.
    pub fn first(&self) -> Option<Entry<'_>> {
        self.up_from(Id::MIN).next()
    }

    /// The newest entry.
    pub fn last(&self) -> Option<Entry<'_>> {
        self.tail.as_ref().and_then(|tail| tail.previous(&mut tail.end()))
    }

    /// The entry with this ID.
    pub fn get(&self, id: Id) -> Option<Entry<'_>> {
        self.up_from(id).next().filter(|entry| entry.id == id)
    }

    /// The entries from `id` on, oldest first.
    pub fn up_from(&self, id: Id) -> impl Iterator<Item = Entry<'_>> + Clone {
        let mut place = self.block_near(id).map(|block| (block, block.seek(id)));
        from_fn(move || {
            loop {
                let (block, gap) = place.as_mut()?;
                if let Some(entry) = block.next(gap) {
                    return Some(entry);
                }
                place = self.block_after(block).map(|block| (block, block.start()));
            }
        })
    }

    /// The entries up to and including `id`, newest first.
    pub fn down_from(&self, id: Id) -> impl Iterator<Item = Entry<'_>> + Clone {
        let gap = |block: &Block| id.after().map_or(block.end(), |above| block.seek(above));
        let mut place = self.block_near(id).map(|block| (block, gap(block)));
        from_fn(move || {
            loop {
                let (block, gap) = place.as_mut()?;
                if let Some(entry) = block.previous(gap) {
                    return Some(entry);
                }
                place = self.block_before(block).map(|block| (block, block.end()));
            }
        })
    }

    /// Appends an entry; `pairs` holds each field's name and then its value.
    ///
    /// # Panics
    /// If `id` is not above every ID in the stream, or a name has no value.
    pub fn push(&mut self, id: Id, pairs: &[&[u8]], limits: BlockLimits) {
        assert!(self.tail.as_ref().is_none_or(|tail| tail.last() < id), "IDs must grow");
        assert!(pairs.len().is_multiple_of(2), "every name needs a value");
        let size: usize = pairs.iter().map(|text| text.len()).sum();
        let is_full =
            |tail: &mut Block| tail.len() >= limits.entries || tail.size() + size > limits.bytes;
        if let Some(mut full) = self.tail.take_if(is_full) {
            let tail = self.tail.insert(Block::new(id, pairs));
            if full.size() <= limits.bytes {
                tail.reserve_like(&full);
            }
            full.shrink_to_fit();
            self.sealed.insert(&full.base().key(), full);
        }
        self.tail.get_or_insert_with(|| Block::new(id, pairs)).push(id, pairs);
        self.len += 1;
    }

    /// Removes an entry, and says whether it was there.
    pub fn remove(&mut self, id: Id) -> bool {
        let Some(block) = self.block_near(id) else { return false };
        let gap = block.seek(id);
        let found = block.entries(gap).next().is_some_and(|entry| entry.id == id);
        if found {
            self.remove_from(block.base(), gap, 1);
        }
        found
    }

    /// Removes the oldest `count` entries, or all if there are fewer.
    pub fn remove_oldest(&mut self, mut count: usize) {
        while count > 0
            && let Some(block) = self.block_near(Id::MIN)
        {
            let here = count.min(block.len());
            self.remove_from(block.base(), block.start(), here);
            count -= here;
        }
    }

    /// The length and the last ID of each block, oldest first.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, Id)> {
        self.all_blocks().map(|block| (block.len(), block.last()))
    }

    /// Checks the tree, every block, and their order.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.sealed.validate()?;
        invariant!(self.tail.is_some() || self.sealed.is_empty(), "stream: blocks but no tail");
        for filed in self.sealed.iter() {
            let base = filed.value().base();
            invariant!(filed.key() == base.key(), "stream: block {base} is under a wrong key");
        }
        self.all_blocks().try_for_each(Block::validate)?;
        let apart = self.all_blocks().is_sorted_by(|a, b| a.last() < b.base());
        invariant!(apart, "stream: blocks overlap");
        let len: usize = self.all_blocks().map(Block::len).sum();
        invariant!(len == self.len, "stream: {len} entries, but a length of {}", self.len);
        Ok(())
    }

    fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        self.sealed.iter().map(|filed| filed.value()).chain(&self.tail)
    }

    /// The block that would hold `id`, or the first if `id` is below them all.
    fn block_near(&self, id: Id) -> Option<&Block> {
        let tail = self.tail.as_ref()?;
        if id >= tail.base() {
            return Some(tail);
        }
        let filed = self.sealed.floor(&id.key()).or_else(|| self.sealed.first());
        Some(filed.map_or(tail, |filed| filed.value()))
    }

    fn block_after(&self, block: &Block) -> Option<&Block> {
        let tail = self.tail.as_ref().filter(|tail| tail.base() > block.base())?;
        Some(self.sealed.ceiling(&block.last().after()?.key()).map_or(tail, |filed| filed.value()))
    }

    fn block_before(&self, block: &Block) -> Option<&Block> {
        Some(self.sealed.floor(&block.base().before()?.key())?.value())
    }

    /// Removes the `count` entries after a gap of the block `base`, and the block if it empties.
    fn remove_from(&mut self, base: Id, gap: block::Gap, count: usize) {
        self.len -= count;
        let tail = self.tail.as_mut().filter(|tail| tail.base() == base);
        let block = tail.or_else(|| self.sealed.get_mut(&base.key())).expect("the block exists");
        if count < block.len() {
            block.remove(gap, count);
        } else if self.sealed.remove(&base.key()).is_none() {
            let newest = self.sealed.last().map(|filed| filed.value().base());
            self.tail = newest.and_then(|base| self.sealed.remove(&base.key()));
        }
    }
}
