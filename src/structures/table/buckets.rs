//! A segment's array of buckets, allocated in chunks of one size.
//!
//! All segments outgrow a size at about the same time, in random order. Were each one allocation, the
//! allocator's pages of the old size would stay pinned until the last had moved: half as much memory
//! again. A freed chunk is reused at once.

use std::ops::{Index, IndexMut};

use super::bucket::Bucket;

/// A power of two, which allocators align without padding.
const CHUNK: usize = 16;

#[derive(Clone)]
pub struct Buckets<T> {
    /// One chunk of any size up to `CHUNK`, or several full ones.
    chunks: Box<[Box<[Bucket<T>]>]>,
    len: usize,
}

impl<T> Buckets<T> {
    pub fn at_least(wanted: usize) -> Self {
        let len = if wanted <= CHUNK { wanted.max(1) } else { wanted.next_multiple_of(CHUNK) };
        let chunk = |_| (0..len.min(CHUNK)).map(|_| Bucket::new()).collect();
        Buckets { chunks: (0..len.div_ceil(CHUNK)).map(chunk).collect(), len }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The index that follows, going round at the end.
    #[inline]
    pub fn after(&self, index: usize) -> usize {
        if index + 1 == self.len { 0 } else { index + 1 }
    }

    /// The buckets from this one on, going round for ever.
    #[inline]
    pub fn ring(&self, first: usize) -> impl Iterator<Item = &Bucket<T>> + Clone {
        std::iter::successors(Some(first), |&at| Some(self.after(at))).map(|at| &self[at])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Bucket<T>> + Clone {
        self.chunks.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Bucket<T>> {
        self.chunks.iter_mut().flatten()
    }
}

impl<T> Index<usize> for Buckets<T> {
    type Output = Bucket<T>;

    #[inline]
    fn index(&self, index: usize) -> &Bucket<T> {
        &self.chunks[index / CHUNK][index % CHUNK]
    }
}

impl<T> IndexMut<usize> for Buckets<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Bucket<T> {
        &mut self.chunks[index / CHUNK][index % CHUNK]
    }
}
