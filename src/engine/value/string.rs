//! Strings. One that is set whole lies inline in its key's record; an edit moves it out.

use std::ops::{Deref, DerefMut};

use super::Type;
use crate::engine::journal::Dump;
use crate::structures::Invalid;

/// The most bytes of key and value together that Redis calls `embstr`.
const EMBEDDED: usize = 41;

pub(super) fn text_encoding(key: &[u8], string: &[u8]) -> &'static str {
    if key.len() + string.len() <= EMBEDDED { "embstr" } else { "raw" }
}

/// A string in an allocation of its own, where it can grow.
#[derive(Clone, Default)]
pub struct RawString(pub Vec<u8>);

impl RawString {
    /// Makes room for `len` bytes in all. Slack comes only with small steps, and is an eighth.
    #[inline]
    pub fn make_room(&mut self, len: usize) {
        if len > self.capacity() {
            let capacity = len.max(self.capacity() + self.capacity() / 8);
            self.0.reserve_exact(capacity - self.0.len());
        }
    }

    /// Pads with zeros to at least `len` bytes, and says whether that was needed.
    #[inline]
    pub fn pad_to(&mut self, len: usize) -> bool {
        let grows = len > self.len();
        if self.is_empty() {
            // Zeroed pages from the system cost nothing until they are touched.
            self.0 = vec![0; len];
        } else if grows {
            self.make_room(len);
            self.resize(len, 0);
        }
        grows
    }
}

impl Deref for RawString {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for RawString {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Type for RawString {
    const NAME: &'static str = "string";

    fn encoding(&self) -> &'static str {
        "raw"
    }

    fn is_spent(&self) -> bool {
        false
    }

    fn dump(&self, key: &[u8], dump: &mut Dump) {
        dump.command([b"SET", key, self]);
    }

    fn validate(&self) -> Result<(), Invalid> {
        crate::structures::invariant!(self.len() <= crate::resp::MAX_BULK, "string: too long");
        Ok(())
    }

    fn from_inline(bytes: &[u8]) -> Option<Self> {
        Some(RawString(bytes.to_vec()))
    }
}
