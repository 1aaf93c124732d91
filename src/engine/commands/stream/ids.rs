//! The ways in which commands spell IDs.

use crate::engine::args::{self, before_nul};
use crate::engine::{Argv, Error, Result};
use crate::structures::stream::Id;

const INVALID: Error = Error::new("ERR Invalid stream ID specified as stream command argument");
const MAX_TEXT: usize = 127;

/// The ID that XADD is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum NewId {
    Auto,
    AutoSequence { ms: u64 },
    Given(Id),
}

impl NewId {
    #[inline]
    pub fn parse(text: &[u8]) -> Result<NewId> {
        match before_nul(text) {
            b"*" => Ok(NewId::Auto),
            [ms @ .., b'-', b'*'] if text.len() <= MAX_TEXT => {
                Ok(NewId::AutoSequence { ms: part(ms)? })
            }
            _ => strict(text).map(NewId::Given),
        }
    }

    /// The ID to use, if it can follow `last`.
    #[inline]
    pub fn following(self, last: Id, now: i64) -> Result<Id> {
        let Some(next) = last.after() else {
            return Err(Error::new(
                "ERR The stream has exhausted the last possible ID, unable to add more items",
            ));
        };
        let id = match self {
            NewId::Auto => next.max(Id { ms: now.max(0) as u64, seq: 0 }),
            NewId::AutoSequence { ms } if ms == next.ms => next,
            NewId::AutoSequence { ms } => Id { ms, seq: 0 },
            NewId::Given(id) => id,
        };
        Some(id).filter(|&id| id > last).ok_or(Error::new(
            "ERR The ID specified in XADD is equal or smaller than the target stream top item",
        ))
    }
}

/// `ms-seq`, or `ms` for its first ID.
pub fn strict(text: &[u8]) -> Result<Id> {
    numeric(text, 0)
}

/// Checks every ID before it yields the first.
pub fn all(texts: Argv) -> Result<impl Iterator<Item = Id>> {
    texts.iter().try_for_each(|text| strict(text).map(drop))?;
    Ok(texts.iter().flat_map(|text| strict(text)))
}

/// Also `-` and `+`.
pub fn bound(text: &[u8], missing_seq: u64) -> Result<Id> {
    match before_nul(text) {
        b"-" => Ok(Id::MIN),
        b"+" => Ok(Id::MAX),
        _ => numeric(text, missing_seq),
    }
}

/// The least ID of a range, which a `(` leaves out.
pub fn start(text: &[u8]) -> Result<Id> {
    let Some(excluded) = text.strip_prefix(b"(") else { return bound(text, 0) };
    numeric(excluded, 0)?.after().ok_or(Error::new("ERR invalid start ID for the interval"))
}

/// The greatest ID of a range, which a `(` leaves out.
pub fn end(text: &[u8]) -> Result<Id> {
    let Some(excluded) = text.strip_prefix(b"(") else { return bound(text, u64::MAX) };
    numeric(excluded, u64::MAX)?.before().ok_or(Error::new("ERR invalid end ID for the interval"))
}

fn numeric(text: &[u8], missing_seq: u64) -> Result<Id> {
    if text.len() > MAX_TEXT {
        return Err(INVALID);
    }
    let mut parts = before_nul(text).splitn(2, |&byte| byte == b'-').map(part);
    Ok(Id { ms: parts.next().ok_or(INVALID)??, seq: parts.next().unwrap_or(Ok(missing_seq))? })
}

fn part(text: &[u8]) -> Result<u64> {
    args::lax_unsigned(text).ok_or(INVALID)
}
