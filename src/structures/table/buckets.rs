//! A segment's buckets, allocated in chunks of one size.
//!
//! All segments of a growing table pass each size at about the same time. Were each one allocation,
//! what they left behind in one size class would be of no use for the next, and the table would take
//! twice its memory.

use std::array;
use std::ops::{Index, IndexMut};

use super::bucket::Bucket;

/// A chunk has 16 buckets, or more if a segment would otherwise need too many chunks.
const CHUNK_BITS: u32 = 4;
const CHUNKS: usize = 6;

#[derive(Clone)]
pub struct Buckets<T> {
    chunks: [Box<[Bucket<T>]>; CHUNKS],
    len: u32,
    chunk_bits: u32,
}

impl<T> Buckets<T> {
    pub fn new(len: usize) -> Self {
        let chunk_bits = len.div_ceil(CHUNKS).next_power_of_two().ilog2().max(CHUNK_BITS);
        let chunks = array::from_fn(|chunk| {
            let buckets = chunk << chunk_bits..len.min((chunk + 1) << chunk_bits);
            buckets.map(|_| Bucket::new()).collect()
        });
        Buckets { chunks, len: len as u32, chunk_bits }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Bucket<T>> {
        self.chunks.iter().flatten()
    }

    #[inline]
    fn locate(&self, at: usize) -> (usize, usize) {
        (at >> self.chunk_bits, at & ((1 << self.chunk_bits) - 1))
    }
}

impl<T> Index<usize> for Buckets<T> {
    type Output = Bucket<T>;

    #[inline]
    fn index(&self, at: usize) -> &Bucket<T> {
        let (chunk, within) = self.locate(at);
        &self.chunks[chunk][within]
    }
}

impl<T> IndexMut<usize> for Buckets<T> {
    #[inline]
    fn index_mut(&mut self, at: usize) -> &mut Bucket<T> {
        let (chunk, within) = self.locate(at);
        &mut self.chunks[chunk][within]
    }
}
