//! The steps by which a table resizes: a segment is rebuilt, split or merged with its twin.

use std::ops::RangeInclusive;

use super::segment::Segment;
use super::{Keyed, Table};

/// Bounds the directory, should hashes ever collide in bulk.
const MAX_DEPTH: u32 = 24;

impl<T: Keyed, const SEGMENT: usize> Table<T, SEGMENT> {
    #[cold]
    pub(super) fn grow(&mut self, index: usize) {
        let Segment { start, depth, .. } = self.segments[index];
        let mut entries = Vec::new();
        self.segments[index].drain_into(&self.hasher, &mut entries);
        if entries.len() < SEGMENT || depth == MAX_DEPTH {
            self.segments[index] = Segment::from_entries(start, depth, entries);
            return;
        }
        if depth == self.depth {
            self.directory = self.directory.iter().flat_map(|&index| [index; 2]).collect();
            self.depth += 1;
        }
        let middle = start | 1 << (63 - depth);
        let upper = entries.extract_if(.., |(hash, _)| *hash >= middle).collect();
        self.segments[index] = Segment::from_entries(start, depth + 1, entries);
        self.segments.push(Segment::from_entries(middle, depth + 1, upper));
        self.enlist(self.segments.len() - 1);
    }

    #[cold]
    pub(super) fn shrink(&mut self, mut index: usize) {
        let mut entries = Vec::new();
        self.segments[index].drain_into(&self.hasher, &mut entries);
        while let Some(twin) = self.twin_of(index)
            && entries.len() + self.segments[twin].len() <= SEGMENT / 2
        {
            let mut gone = self.segments.swap_remove(twin);
            gone.drain_into(&self.hasher, &mut entries);
            if index == self.segments.len() {
                index = twin;
            } else if twin < self.segments.len() {
                self.enlist(twin);
            }
            self.segments[index].start &= gone.start;
            self.segments[index].depth -= 1;
            self.enlist(index);
        }
        let Segment { start, depth, .. } = self.segments[index];
        self.segments[index] = Segment::from_entries(start, depth, entries);
        while depth < self.depth && self.directory.chunks(2).all(|pair| pair[0] == pair[1]) {
            self.directory = self.directory.iter().copied().step_by(2).collect();
            self.depth -= 1;
            self.segments.shrink_to_fit();
        }
    }

    /// The segment whose prefix differs in the last bit alone, unless that has been split further.
    fn twin_of(&self, index: usize) -> Option<usize> {
        let Segment { start, depth, .. } = self.segments[index];
        let twin = self.segment_of(start ^ 1u64.checked_shl(64 - depth)?);
        (self.segments[twin].depth == depth).then_some(twin)
    }

    pub(super) fn prefixes_of(&self, index: usize) -> RangeInclusive<usize> {
        let (first, last) = self.segments[index].hashes().into_inner();
        self.prefix(first)..=self.prefix(last)
    }

    /// Points the directory at the segment.
    fn enlist(&mut self, index: usize) {
        let prefixes = self.prefixes_of(index);
        self.directory[prefixes].fill(index as u32);
    }
}
