//! A string, which may hold a HyperLogLog.

use std::collections::BTreeSet;

use super::sketch::Sketch;
use super::{Type, request};
use crate::Bytes;
use crate::error::{Result, Stop};
use crate::expect::Expect;
use crate::number::parse_integer;

/// The most bytes of key and value together that are stored as `embstr`.
const EMBEDDED: usize = 41;

#[derive(Clone, Debug)]
pub struct Str {
    pub content: Content,
    /// What OBJECT ENCODING may say.
    pub encodings: &'static [&'static str],
}

#[derive(Clone, Debug)]
pub enum Content {
    Bytes(Bytes),
    /// A HyperLogLog in Redis's format. Several strings spell it, and GET shows which one it is.
    Sketch(Sketch),
    /// A HyperLogLog in a format of the server's own: the elements that it was given.
    Opaque(BTreeSet<Bytes>),
    /// A corrupt HyperLogLog that PFADD may have written to.
    Damaged,
}

impl Str {
    /// A value as SET stores it.
    pub fn new(key: &[u8], bytes: Bytes) -> Self {
        match parse_integer(&bytes) {
            Some(_) => Str { content: Content::Bytes(bytes), encodings: &["int"] },
            None => Str::text(key, bytes),
        }
    }

    /// The same, but never as an integer.
    pub fn text(key: &[u8], bytes: Bytes) -> Self {
        let encodings = if key.len() + bytes.len() <= EMBEDDED { &["embstr"] } else { &["raw"] };
        Str { content: Content::Bytes(bytes), encodings }
    }

    /// A value that was built or changed in place.
    pub fn raw(content: Content) -> Self {
        Str { content, encodings: &["raw"] }
    }

    pub fn bytes(&self) -> Result<&Bytes> {
        match &self.content {
            Content::Bytes(bytes) => Ok(bytes),
            _ => Err(Stop::Unsure),
        }
    }

    /// The bytes, to change in place.
    pub fn edit(&mut self) -> Result<&mut Bytes> {
        self.encodings = &["raw"];
        match &mut self.content {
            Content::Bytes(bytes) => Ok(bytes),
            _ => Err(Stop::Unsure),
        }
    }
}

impl Default for Str {
    fn default() -> Self {
        Str::raw(Content::Bytes(Bytes::new()))
    }
}

impl Type for Str {
    fn is_gone(&self) -> bool {
        false
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        match self.content {
            Content::Bytes(_) | Content::Damaged => vec![request("GET {}", key)],
            Content::Sketch(_) => vec![request("GET {}", key), request("PFCOUNT {}", key)],
            Content::Opaque(_) => vec![request("PFCOUNT {}", key)],
        }
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(self.encodings.iter().copied())
    }

    fn classes(&self) -> Vec<&'static str> {
        match &self.content {
            Content::Bytes(bytes) if bytes.is_empty() => vec!["empty"],
            Content::Bytes(bytes) if !bytes.starts_with(b"HYLL") => {
                if bytes.len() > 64 {
                    vec!["large"]
                } else {
                    vec![]
                }
            }
            _ => vec!["hll"],
        }
    }

    fn renamed(&mut self) {
        let short = self.bytes().is_ok_and(|bytes| bytes.len() <= EMBEDDED);
        if short && self.encodings != ["int"] {
            self.encodings = &["embstr", "raw"];
        }
    }
}
