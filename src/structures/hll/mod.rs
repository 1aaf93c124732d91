//! HyperLogLog: estimates a number of distinct elements, with a standard error of 0.81%.
//!
//! An element's hash picks one of 16384 registers and gives a rank from 1 to 51, each rank half as
//! likely as the one before. A register keeps the highest rank that it has seen. The sketch is a
//! plain string in Redis's format, so it moves between servers by GET and SET:
//!
//! ```text
//!   0        4          5       8                         16
//!   ┌────────┬──────────┬───────┬─────────────────────────┬──────────────────────┐
//!   │ "HYLL" │ 0 dense  │ zeros │ last count, u64 LE;     │ dense: 16384 × 6 bits│
//!   │        │ 1 sparse │       │ top bit set = stale     │ sparse: runs         │
//!   └────────┴──────────┴───────┴─────────────────────────┴──────────────────────┘
//!
//!   dense    three bytes, read as a little-endian number, hold four registers: ddddddccccccbbbbbbaaaaaa
//!   sparse   00nnnnnn            n + 1 registers of 0
//!            01nnnnnn nnnnnnnn   n + 1 registers of 0
//!            1rrrrrnn            n + 1 registers of rank r + 1
//! ```
//!
//! A sketch starts sparse and turns dense for good when it outgrows a limit or meets a rank above 32.
//!
//! ```
//! use respcheck::structures::hll::{Hll, Registers};
//!
//! let (mut small, mut large) = (Hll::new(), Hll::new());
//! small.add(b"apple", 3000)?;
//! assert_eq!(small.as_bytes().len(), 21);
//! for number in 0..5000u32 {
//!     large.add(&number.to_le_bytes(), 3000)?;
//! }
//! assert!(large.is_dense() && large.count()?.abs_diff(5000) < 100);
//!
//! let mut union = Registers::new();
//! union.absorb(&small)?;
//! union.absorb(&large)?;
//! assert!(union.estimate() >= large.count()?);
//! # Ok::<(), respcheck::structures::hll::Error>(())
//! ```

mod dense;
mod estimate;
mod hash;
mod sparse;

use std::borrow::BorrowMut;

use super::Invalid;

/// How many registers a sketch has.
pub const REGISTERS: usize = 1 << 14;

/// The length in bytes up to which Redis keeps a string sparse by default.
pub const DEFAULT_SPARSE_LIMIT: usize = 3000;

const HEADER: usize = 16;
const ENCODING: usize = 4;
const DENSE: u8 = 0;
const SPARSE: u8 = 1;
const CACHE: std::ops::Range<usize> = 8..HEADER;
const STALE: u8 = 0x80;
const EMPTY: &[u8] = b"HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff";

/// Why a string cannot be used as a sketch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The header is wrong, or a dense string has the wrong length.
    #[error("the string is not a HyperLogLog")]
    NotASketch,
    /// The runs of a sparse string do not add up to [`REGISTERS`].
    #[error("the sparse runs do not cover exactly 16384 registers")]
    Corrupt,
}

/// A sketch in a buffer that it owns or borrows: `&[u8]` to read it, `&mut Vec<u8>` to change it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hll<B = Vec<u8>>(B);

impl Hll {
    /// The sketch of no elements.
    pub fn new() -> Hll {
        Hll(EMPTY.to_vec())
    }
}

impl Default for Hll {
    fn default() -> Hll {
        Hll::new()
    }
}

impl<B: AsRef<[u8]>> Hll<B> {
    /// Checks the header. Damage in a sparse body shows when an operation reaches it.
    pub fn from_bytes(buffer: B) -> Result<Self, Error> {
        let (header, body) = buffer.as_ref().split_at_checked(HEADER).ok_or(Error::NotASketch)?;
        match header {
            [b'H', b'Y', b'L', b'L', SPARSE, ..] => Ok(Hll(buffer)),
            [b'H', b'Y', b'L', b'L', DENSE, ..] if body.len() == dense::LEN => Ok(Hll(buffer)),
            _ => Err(Error::NotASketch),
        }
    }

    /// The string.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_ref()
    }

    /// Gives the buffer back.
    pub fn into_bytes(self) -> B {
        self.0
    }

    /// Whether every register is stored on its own.
    pub fn is_dense(&self) -> bool {
        self.as_bytes()[ENCODING] == DENSE
    }

    /// The count in the header, unless a register has changed since it was written.
    pub fn cached_count(&self) -> Option<u64> {
        let cache = self.as_bytes()[CACHE].first_chunk::<8>()?;
        (cache[7] & STALE == 0).then_some(u64::from_le_bytes(*cache))
    }

    /// Estimates the number of distinct elements from the registers. It is below 2^63.
    pub fn estimate(&self) -> Result<u64, Error> {
        if self.is_dense() {
            return Ok(Registers::of(self)?.estimate());
        }
        let mut tally = estimate::Tally::default();
        sparse::for_each_run(self.body(), |_, run| tally.add(run.rank, run.len as u32))?;
        Ok(tally.estimate())
    }

    /// Checks the body, and that a cached count is the estimate.
    pub fn validate(&self) -> Result<(), Invalid> {
        let estimate = self.estimate().map_err(|error| Invalid(format!("hll: {error}")))?;
        let cached = self.cached_count().unwrap_or(estimate);
        super::invariant!(cached == estimate, "hll: caches {cached} but estimates {estimate}");
        Ok(())
    }

    fn body(&self) -> &[u8] {
        &self.as_bytes()[HEADER..]
    }
}

impl<B: AsRef<[u8]> + BorrowMut<Vec<u8>>> Hll<B> {
    /// Adds an element and says whether a register changed. A sparse string that would grow past
    /// `sparse_limit` bytes turns dense.
    #[inline]
    pub fn add(&mut self, element: &[u8], sparse_limit: usize) -> Result<bool, Error> {
        let (index, rank) = hash::place(element);
        self.raise(index, rank, sparse_limit)
    }

    /// Raises the register at `index` to `rank`, as [`Hll::add`] does for an element's hash.
    ///
    /// # Panics
    /// If there is no such register, or the rank is above 63.
    pub fn raise(&mut self, index: usize, rank: u8, sparse_limit: usize) -> Result<bool, Error> {
        assert!(index < REGISTERS && rank < 64);
        let changed = if self.is_dense() {
            dense::raise(&mut self.0.borrow_mut()[HEADER..], index, rank)
        } else if let Some(changed) = sparse::raise(self.0.borrow_mut(), index, rank, sparse_limit)?
        {
            changed
        } else {
            self.store_dense(&Registers::of(self)?);
            self.raise(index, rank, sparse_limit)?
        };
        if changed {
            self.mark_stale();
        }
        Ok(changed)
    }

    /// The estimate, from the header if it is fresh there. Otherwise it is computed and cached.
    pub fn count(&mut self) -> Result<u64, Error> {
        let count = self.cached_count().map_or_else(|| self.estimate(), Ok)?;
        self.0.borrow_mut()[CACHE].copy_from_slice(&count.to_le_bytes());
        Ok(count)
    }

    /// Replaces the registers. The string stays sparse if they came from sparse strings alone, and
    /// it need not grow past `sparse_limit` bytes.
    pub fn assign(&mut self, registers: &Registers, sparse_limit: usize) {
        let room = sparse_limit.max(self.as_bytes().len());
        let stays_sparse = !self.is_dense() && !registers.saw_dense;
        let body = stays_sparse.then(|| sparse::encode(&registers.ranks()));
        match body.filter(|body| HEADER + body.len() <= room) {
            Some(body) => self.resize_body(body.len()).copy_from_slice(&body),
            None => self.store_dense(registers),
        }
        self.mark_stale();
    }

    fn store_dense(&mut self, registers: &Registers) {
        dense::pack(&registers.planes, self.resize_body(dense::LEN));
        self.0.borrow_mut()[ENCODING] = DENSE;
    }

    fn resize_body(&mut self, len: usize) -> &mut [u8] {
        let bytes = self.0.borrow_mut();
        bytes.reserve_exact((HEADER + len).saturating_sub(bytes.len()));
        bytes.resize(HEADER + len, 0);
        &mut bytes[HEADER..]
    }

    fn mark_stale(&mut self) {
        self.0.borrow_mut()[CACHE.end - 1] |= STALE;
    }
}

/// Registers unpacked to a byte each, in which the union of sketches is formed.
#[derive(Clone, Debug)]
pub struct Registers {
    planes: dense::Planes,
    saw_dense: bool,
}

impl Registers {
    /// The registers of no elements.
    pub fn new() -> Registers {
        Registers { planes: [[0; dense::GROUPS]; 4], saw_dense: false }
    }

    /// The registers of one sketch.
    #[inline]
    pub fn of(sketch: &Hll<impl AsRef<[u8]>>) -> Result<Registers, Error> {
        let mut registers = Registers::new();
        registers.absorb(sketch)?;
        Ok(registers)
    }

    /// Raises each register to the sketch's. After an error some of them may have been raised.
    pub fn absorb(&mut self, sketch: &Hll<impl AsRef<[u8]>>) -> Result<(), Error> {
        if sketch.is_dense() {
            self.saw_dense = true;
            dense::absorb(&mut self.planes, sketch.body());
            return Ok(());
        }
        sparse::for_each_run(sketch.body(), |start, run| {
            if run.rank > 0 {
                for index in start..start + run.len {
                    let rank = &mut self.planes[index % 4][index / 4];
                    *rank = run.rank.max(*rank);
                }
            }
        })
    }

    /// The rank in each register.
    pub fn ranks(&self) -> [u8; REGISTERS] {
        let mut ranks = [0; REGISTERS];
        for (i, group) in ranks.as_chunks_mut().0.iter_mut().enumerate() {
            *group = self.planes.each_ref().map(|plane| plane[i]);
        }
        ranks
    }

    /// Estimates the number of distinct elements. It is below 2^63.
    pub fn estimate(&self) -> u64 {
        estimate::tally(self.planes.as_flattened()).estimate()
    }
}

impl Default for Registers {
    fn default() -> Registers {
        Registers::new()
    }
}
