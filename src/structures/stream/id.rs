//! The IDs that order a stream.

use std::fmt;
use std::ops::Deref;

/// An entry's ID: a time in milliseconds and a sequence number within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    /// The first part, usually a Unix time.
    pub ms: u64,
    /// The second part.
    pub seq: u64,
}

impl Id {
    /// `0-0`.
    pub const MIN: Id = Id { ms: 0, seq: 0 };
    /// The greatest ID.
    pub const MAX: Id = Id { ms: u64::MAX, seq: u64::MAX };

    /// The next greater ID.
    pub fn after(self) -> Option<Id> {
        self.number().checked_add(1).map(Id::from_number)
    }

    /// The next smaller ID.
    pub fn before(self) -> Option<Id> {
        self.number().checked_sub(1).map(Id::from_number)
    }

    /// The ID as `ms-seq`, without allocating.
    pub fn text(self) -> impl Deref<Target = [u8]> {
        let mut text = Text { bytes: [b'-'; 41], len: 0 };
        text.append(self.ms);
        text.len += 1;
        text.append(self.seq);
        text
    }

    /// Bytes that sort as the IDs do.
    pub(super) fn key(self) -> [u8; 16] {
        self.number().to_be_bytes()
    }

    pub(super) fn number(self) -> u128 {
        u128::from(self.ms) << 64 | u128::from(self.seq)
    }

    fn from_number(number: u128) -> Id {
        Id { ms: (number >> 64) as u64, seq: number as u64 }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.ms, self.seq)
    }
}

struct Text {
    bytes: [u8; 41],
    len: usize,
}

impl Text {
    fn append(&mut self, part: u64) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(part).as_bytes();
        self.bytes[self.len..][..digits.len()].copy_from_slice(digits);
        self.len += digits.len();
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}
