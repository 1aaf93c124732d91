//! Lists: one listpack up to `list-max-listpack-size`, a quicklist until they are half that again.

use std::ops::Range;

use super::Type;
use crate::engine::Config;
use crate::engine::journal::Dump;
use crate::structures::listpack::{Entry, Listpack};
use crate::structures::quicklist::{Iter, Quicklist};
use crate::structures::{Invalid, Stage};

#[derive(Clone)]
pub enum List {
    Packed(Listpack),
    Blocks(Box<Quicklist>),
}

impl Default for List {
    fn default() -> Self {
        List::Packed(Listpack::new())
    }
}

/// Whether `len` entries of `size` bytes stay within `1 / share` of the threshold.
#[inline]
fn fits(config: &Config, len: usize, size: usize, share: usize) -> bool {
    let (max_len, max_size) = match config.list_max_listpack_size {
        count @ 0.. => (count.max(1) as usize, 8192),
        class => (usize::MAX, 2048 << class.unsigned_abs().min(5)),
    };
    // The threshold is stated in the bytes of Redis's listpack: a header, and one more an entry.
    len <= max_len / share && 7 + len + size <= max_size / share
}

impl List {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            List::Packed(pack) => pack.len(),
            List::Blocks(blocks) => blocks.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn range(&self, range: Range<usize>) -> Iter<'_> {
        match self {
            List::Packed(pack) => pack.range(range).into(),
            List::Blocks(blocks) => blocks.range(range),
        }
    }

    #[inline]
    pub fn iter(&self) -> Iter<'_> {
        self.range(0..self.len())
    }

    #[inline]
    pub fn insert(&mut self, index: usize, element: &[u8], config: &Config) {
        let entry = Entry::parse(element);
        self.make_room(entry, config);
        match self {
            List::Packed(pack) => _ = pack.splice(pack.seek(index), 0, &[entry]),
            List::Blocks(blocks) => blocks.insert(index, entry),
        }
    }

    /// Like Redis, it weighs the element as if it were added beside the one that it replaces.
    pub fn replace(&mut self, index: usize, element: &[u8], config: &Config) {
        let entry = Entry::parse(element);
        self.make_room(entry, config);
        match self {
            List::Packed(pack) => _ = pack.splice(pack.seek(index), 1, &[entry]),
            List::Blocks(blocks) => blocks.replace(index, entry),
        }
        self.pack_if_small(config);
    }

    #[inline]
    pub fn remove(&mut self, range: Range<usize>, config: &Config) {
        match self {
            List::Packed(pack) => _ = pack.splice(pack.seek(range.start), range.len(), &[]),
            List::Blocks(blocks) => blocks.remove(range),
        }
        self.pack_if_small(config);
    }

    pub fn remove_equal(&mut self, range: Range<usize>, unwanted: Entry, config: &Config) {
        match self {
            List::Packed(pack) => pack.remove_equal(range, unwanted),
            List::Blocks(blocks) => blocks.remove_equal(range, unwanted),
        }
        self.pack_if_small(config);
    }

    /// Leaves the listpack if one more entry would pass the threshold.
    #[inline]
    fn make_room(&mut self, entry: Entry, config: &Config) {
        if let List::Packed(pack) = self
            && !fits(config, pack.len() + 1, pack.size() + entry.size(), 1)
        {
            *self = List::Blocks(Box::new(pack.iter().collect()));
        }
    }

    #[inline]
    fn pack_if_small(&mut self, config: &Config) {
        if let List::Blocks(blocks) = self
            && fits(config, blocks.len(), blocks.size(), 2)
        {
            *self = List::Packed(self.iter().collect());
        }
    }
}

impl Type for List {
    const NAME: &'static str = "list";

    fn encoding(&self) -> &'static str {
        match self {
            List::Packed(_) => "listpack",
            List::Blocks(_) => "quicklist",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    fn allocations(&self) -> usize {
        if let List::Blocks(blocks) = self { blocks.block_count() } else { 1 }
    }

    fn dump(&self, key: &[u8], dump: &mut Dump) {
        dump.chunks(&[b"RPUSH", key], self.iter().map(|element| [element.to_vec()]));
    }

    fn validate(&self) -> Result<(), Invalid> {
        match self {
            List::Packed(pack) => pack.validate(),
            List::Blocks(blocks) => blocks.validate(),
        }
    }

    #[inline]
    fn prefetch<'a>(&self, _: impl Iterator<Item = &'a [u8]>, stage: Stage) {
        if let List::Packed(pack) = self {
            pack.prefetch(stage);
        }
    }
}
