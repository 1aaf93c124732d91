//! The ways to write an ID.

use crate::commands::prelude::*;
use crate::value::stream::Id;

pub const INVALID: &str = "ERR Invalid stream ID specified as stream command argument";

/// `ms-seq`, or `ms` alone for `ms-0`.
pub fn exact(text: &[u8]) -> Result<Id> {
    with_default(text, 0)
}

pub fn all(texts: &[Bytes]) -> Result<Vec<Id>> {
    texts.iter().map(|text| exact(text)).collect()
}

/// The `ms` of `ms-*`.
pub fn open_ended(text: &[u8]) -> Option<u64> {
    let ms = until_nul(text).strip_suffix(b"-*").filter(|ms| !ms.contains(&b'-'))?;
    parse_unsigned(ms).filter(|_| text.len() <= 127)
}

/// Also `-` and `+`, the least and the greatest ID.
pub fn or_extreme(text: &[u8], default_seq: u64) -> Result<Id> {
    match until_nul(text) {
        b"-" => Ok(Id::MIN),
        b"+" => Ok(Id::MAX),
        _ => with_default(text, default_seq),
    }
}

pub fn range_start(text: &[u8]) -> Result<Id> {
    match text.strip_prefix(b"(") {
        Some(text) => Ok(exact(text)?.next().ok_or("ERR invalid start ID for the interval")?),
        None => or_extreme(text, 0),
    }
}

pub fn range_end(text: &[u8]) -> Result<Id> {
    match text.strip_prefix(b"(") {
        Some(text) => Ok(with_default(text, u64::MAX)?
            .previous()
            .ok_or("ERR invalid end ID for the interval")?),
        None => or_extreme(text, u64::MAX),
    }
}

fn with_default(text: &[u8], default_seq: u64) -> Result<Id> {
    let parts: Vec<_> =
        until_nul(text).splitn(2, |&byte| byte == b'-').map(parse_unsigned).collect();
    match parts[..] {
        _ if text.len() > 127 => fail(INVALID),
        [Some(ms)] => Ok(Id(ms, default_seq)),
        [Some(ms), Some(seq)] => Ok(Id(ms, seq)),
        _ => fail(INVALID),
    }
}
