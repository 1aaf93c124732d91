//! A sorted set of integers in one allocation, each stored as its distance from a base.
//!
//! ```text
//!             header      base (i64)   ascending offsets, `width` little-endian bytes each
//!          ┌────────────┬────────────┬─────┬─────┬─────┐
//! IntSet ─▶│ 3, width 1 │   999 883  │ 117 │ 124 │ 137 │   {1 000 000, 1 000 007, 1 000 020}
//!          └────────────┴────────────┴─────┴─────┴─────┘
//! ```
//!
//! The width (1, 2, 3, 4 or 8) depends on how far apart the members are, not on how large they
//! are. A value outside the window that base and width span has the set encoded afresh, with the
//! members in the middle of the new window so that it can grow at either end.
//!
//! ```
//! use respcheck::structures::intset::IntSet;
//!
//! let mut set = IntSet::from_sorted(&[1_000_000, 1_000_007, 1_000_020]);
//! assert_eq!(set.width(), 1);
//! assert!(set.insert(-5));
//! assert_eq!(set.width(), 3);
//!
//! let mut common = vec![-5, 0, 1_000_007];
//! set.retain_common(&mut common);
//! assert_eq!(common, [-5, 1_000_007]);
//! ```

use std::fmt;

use multiversion::multiversion;

use super::buffer::{Buffer, Summary};
use super::{Invalid, Stage, invariant};

const WIDTHS: [usize; 5] = [1, 2, 3, 4, 8];
const BASE: usize = size_of::<i64>();

/// How many members an intersection compares with a value at once.
const LANES: usize = 16;

/// Evaluates the body with the offsets as arrays, so that it is compiled once for each width.
macro_rules! with_offsets {
    ($set:expr, |$offsets:ident| $body:expr) => {
        with_offsets!($set, $offsets, $body, 1 2 3 4 8)
    };
    ($set:expr, $offsets:ident, $body:expr, $($width:literal)+) => {
        match $set.width() {
            $($width => {
                let $offsets = $set.offsets().as_chunks::<$width>().0;
                $body
            })+
            width => unreachable!("an intset of width {width}"),
        }
    };
}

/// A sorted set of `i64`, one pointer wide. Look-ups take O(log n) and changes O(n).
#[derive(Clone)]
pub struct IntSet(Buffer);

impl IntSet {
    /// An empty set.
    pub fn new() -> Self {
        Self::around(0)
    }

    /// An empty set that takes values near this one without being encoded afresh.
    pub fn around(value: i64) -> Self {
        Self::encode(&[], value, value)
    }

    /// The set of these values, in the narrowest width that holds them.
    ///
    /// # Panics
    /// Unless the values are strictly ascending.
    pub fn from_sorted(values: &[i64]) -> Self {
        assert!(values.is_sorted_by(|a, b| a < b), "values must be strictly ascending");
        Self::encode(values, *values.first().unwrap_or(&0), *values.last().unwrap_or(&0))
    }

    fn encode(values: &[i64], min: i64, max: i64) -> Self {
        let span = max.abs_diff(min);
        let width = WIDTHS.into_iter().find(|&width| span <= max_offset(width)).unwrap_or(8);
        let base = min.saturating_sub_unsigned((max_offset(width) - span) / 2);

        let mut buffer = Buffer::new();
        let bytes = buffer.splice(0..0, BASE + values.len() * width, summary(values.len(), width));
        bytes[..BASE].copy_from_slice(&base.to_le_bytes());
        for (offset, value) in bytes[BASE..].chunks_exact_mut(width).zip(values) {
            offset.copy_from_slice(&value.abs_diff(base).to_le_bytes()[..width]);
        }
        IntSet(buffer)
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.0.summary().len as usize
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes that each member takes.
    pub fn width(&self) -> usize {
        usize::from(self.0.summary().tag)
    }

    /// Whether the value is a member.
    pub fn contains(&self, value: i64) -> bool {
        self.search(value).is_ok()
    }

    /// The member with this rank, counted from 0.
    pub fn get(&self, rank: usize) -> Option<i64> {
        with_offsets!(self, |offsets| offsets.get(rank).map(|offset| decode(self.base(), offset)))
    }

    /// The members in ascending order.
    pub fn iter(&self) -> Iter<'_> {
        Iter { base: self.base(), width: self.width(), offsets: self.offsets() }
    }

    /// Adds the value and tells whether it is new.
    pub fn insert(&mut self, value: i64) -> bool {
        let Err(rank) = self.search(value) else { return false };
        let (base, width) = (self.base(), self.width());
        let offset = value.abs_diff(base);
        if value >= base && offset <= max_offset(width) {
            let at = BASE + rank * width;
            let bytes = self.0.splice(at..at, width, summary(self.len() + 1, width));
            bytes[at..at + width].copy_from_slice(&offset.to_le_bytes()[..width]);
        } else {
            let mut values = Vec::with_capacity(self.len() + 1);
            values.extend(self.iter());
            values.insert(rank, value);
            *self = Self::from_sorted(&values);
        }
        true
    }

    /// Removes the value and tells whether it was a member.
    pub fn remove(&mut self, value: i64) -> bool {
        self.search(value).map(|rank| self.remove_at(rank)).is_ok()
    }

    /// Removes and returns the member with this rank.
    ///
    /// # Panics
    /// If there is none.
    pub fn remove_at(&mut self, rank: usize) -> i64 {
        let value = self.get(rank).expect("the rank is below the length");
        let at = BASE + rank * self.width();
        self.0.splice(at..at + self.width(), 0, summary(self.len() - 1, self.width()));
        value
    }

    /// Starts to load the set into the cache.
    #[inline]
    pub fn prefetch(&self, stage: Stage) {
        self.0.prefetch(stage);
    }

    /// Keeps those of the ascending `values` that are members, with the CPU's vector instructions.
    pub fn retain_common(&self, values: &mut Vec<i64>) {
        debug_assert!(values.is_sorted());
        let kept = with_offsets!(self, |offsets| move_common_first(self.base(), offsets, values));
        values.truncate(kept);
    }

    /// Checks the header, the order of the members and that none lies past `i64::MAX`.
    pub fn validate(&self) -> Result<(), Invalid> {
        let (len, width, size) = (self.len(), self.width(), self.0.bytes().len());
        invariant!(WIDTHS.contains(&width), "intset: unknown width {width}");
        invariant!(size == BASE + len * width, "intset: {size} bytes for {len} members");
        let mut previous = None;
        for (rank, value) in self.iter().enumerate() {
            invariant!(value >= self.base(), "intset: member {rank} overflows");
            invariant!(previous < Some(value), "intset: member {rank} is out of order");
            previous = Some(value);
        }
        Ok(())
    }

    fn base(&self) -> i64 {
        i64::from_le_bytes(*self.0.bytes().first_chunk().expect("the base is always there"))
    }

    fn offsets(&self) -> &[u8] {
        &self.0.bytes()[BASE..]
    }

    /// The value's rank, or the rank that it would get.
    fn search(&self, value: i64) -> Result<usize, usize> {
        let base = self.base();
        with_offsets!(self, |offsets| offsets.binary_search_by_key(&value, |at| decode(base, at)))
    }
}

impl Default for IntSet {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for IntSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The members of an [`IntSet`] in ascending order.
#[derive(Clone, Debug)]
pub struct Iter<'a> {
    base: i64,
    width: usize,
    offsets: &'a [u8],
}

impl Iterator for Iter<'_> {
    type Item = i64;

    #[inline]
    fn next(&mut self) -> Option<i64> {
        let offset = match self.offsets.first_chunk() {
            // One load of a whole word, of which the following members' bytes are masked off.
            Some(word) => u64::from_le_bytes(*word) & max_offset(self.width),
            None => {
                let bytes = self.offsets.get(..self.width)?;
                bytes.iter().rfold(0, |offset, &byte| offset << 8 | u64::from(byte))
            }
        };
        self.offsets = &self.offsets[self.width..];
        Some(self.base.wrapping_add_unsigned(offset))
    }

    fn nth(&mut self, skipped: usize) -> Option<i64> {
        self.offsets = self.offsets.get(skipped.saturating_mul(self.width)..).unwrap_or_default();
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.offsets.len() / self.width;
        (len, Some(len))
    }
}

impl ExactSizeIterator for Iter<'_> {}

fn summary(len: usize, width: usize) -> Summary {
    Summary { len: len as u32, tag: width as u8 }
}

#[inline]
fn max_offset(width: usize) -> u64 {
    u64::MAX >> (64 - 8 * width)
}

#[inline(always)]
fn decode<const WIDTH: usize>(base: i64, offset: &[u8; WIDTH]) -> i64 {
    let mut word = [0; 8];
    word[..WIDTH].copy_from_slice(offset);
    base.wrapping_add_unsigned(u64::from_le_bytes(word))
}

/// Moves the values that are members to the front, and counts them.
///
/// A window of members is compared with each value at once and without a branch. A value beyond
/// the window moves it by binary search, so a few values against many members stay cheap.
#[multiversion(targets("x86_64+avx2", "x86_64+sse4.2"))]
fn move_common_first<const WIDTH: usize>(
    base: i64,
    mut offsets: &[[u8; WIDTH]],
    values: &mut [i64],
) -> usize {
    let (mut next, mut kept) = (0, 0);
    while let Some(&value) = values.get(next) {
        offsets = &offsets[offsets.partition_point(|offset| decode(base, offset) < value)..];
        let Some(last) = offsets.last() else { break };
        let mut window = [decode(base, last); LANES];
        for (lane, offset) in window.iter_mut().zip(offsets) {
            *lane = decode(base, offset);
        }
        while let Some(&value) = values.get(next).filter(|&&value| value <= window[LANES - 1]) {
            values[kept] = value;
            kept += usize::from(window.iter().fold(false, |found, &lane| found | (lane == value)));
            next += 1;
        }
    }
    kept
}
