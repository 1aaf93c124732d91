//! Strings.

mod counter;
mod lcs;
mod set;

use std::ops::Range;

use super::prelude::*;
use crate::Reply;
use crate::value::string::{Content, Str};

pub const COMMANDS: &[Command] = &[
    Command::write("append", 3, append),
    Command::write("decr", 2, counter::decr),
    Command::write("decrby", 3, counter::decrby),
    Command::write("delex", -2, set::delex),
    Command::read("digest", 2, digest),
    Command::read("get", 2, get),
    Command::write("getdel", 2, getdel),
    Command::write("getex", -2, set::getex),
    Command::read("getrange", 4, getrange),
    Command::write("getset", 3, getset),
    Command::write("incr", 2, counter::incr),
    Command::write("incrby", 3, counter::incrby),
    Command::write("incrbyfloat", 3, counter::incrbyfloat),
    Command::write("increx", -2, counter::increx),
    Command::read("lcs", -3, lcs::lcs).keys(1, 2, 1),
    Command::read("mget", -2, mget).keys(1, -1, 1),
    Command::write("mset", -3, set::mset).keys(1, -1, 2),
    Command::write("msetex", -4, set::msetex).no_keys().more_keys(set::msetex_keys),
    Command::write("msetnx", -3, set::msetnx).keys(1, -1, 2),
    Command::write("psetex", 4, set::psetex),
    Command::write("set", -3, set::set),
    Command::write("setex", 4, set::setex),
    Command::write("setnx", 3, set::msetnx),
    Command::write("setrange", 4, setrange),
    Command::read("strlen", 2, strlen),
    Command::read("substr", 4, getrange),
];

pub const MAX_LENGTH: usize = 512 << 20;

/// The key's string, if it exists.
pub fn string<'a>(call: &'a Call, key: &[u8]) -> Result<Option<&'a [u8]>> {
    match call.get::<Str>(key)? {
        Some(Str { content: Content::Opaque(_), .. }) if call.failed() => fail(WRONG_TYPE),
        string => string.map(|string| Ok(&string.bytes()?[..])).transpose(),
    }
}

/// The key's string, which is empty if the key is missing.
pub fn bytes<'a>(call: &'a Call, key: &[u8]) -> Result<&'a [u8]> {
    Ok(string(call, key)?.unwrap_or_default())
}

/// The key's string, padded with zeros to at least this length, to change in place.
pub fn padded<'a>(call: &'a mut Call, key: &[u8], length: usize) -> Result<&'a mut Bytes> {
    let bytes = call.get_or_create::<Str>(key)?.edit()?;
    bytes.resize(length.max(bytes.len()), 0);
    Ok(bytes)
}

/// What a reply that shows the whole string must be. The model adopts a HyperLogLog's spelling.
fn shown(call: &mut Call, key: &[u8], reply: Option<&Reply>) -> Outcome {
    let Some(string) = call.get::<Str>(key)? else { return Ok(Expect::Null) };
    let got = reply.filter(|reply| !reply.is_error()).and_then(Reply::text);
    let (got, fault) = match (&string.content, got) {
        (Content::Bytes(bytes), _) => return Ok(bytes.into()),
        (Content::Opaque(_), _) if call.failed() => return fail(WRONG_TYPE),
        (Content::Opaque(_), _) => return Ok(Expect::Anything),
        (_, None) => return Ok(Expect::AnyBulk),
        (Content::Sketch(sketch), Some(got)) => (got, sketch.fault_in(got, call.reference())),
        (Content::Damaged, Some(got)) => (got, None),
    };
    if let Some(kind) = fault {
        return Ok(Expect::Wrong {
            kind,
            expected: "the HyperLogLog of the elements added".into(),
        });
    }
    call.get_or_create::<Str>(key)?.content = Content::Bytes(got.clone());
    Ok(got.into())
}

fn get(call: &mut Call, args: &mut Args) -> Outcome {
    shown(call, args.next()?, call.reply)
}

fn getdel(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let old = shown(call, key, call.reply)?;
    call.remove(key);
    Ok(old)
}

fn getset(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, value) = (args.next()?, args.next()?);
    let old = shown(call, key, call.reply)?;
    call.store(key, Str::new(key, value.clone()));
    Ok(old)
}

fn mget(call: &mut Call, args: &mut Args) -> Outcome {
    let mut replies = call.reply_items().iter();
    let values =
        args.rest().iter().map(|key| shown(call, key, replies.next()).unwrap_or(Expect::Null));
    Ok(Expect::array(values))
}

fn strlen(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(bytes(call, args.next()?)?.len().into())
}

fn digest(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(string(call, args.next()?)?.map(digest_of).into())
}

fn digest_of(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

fn getrange(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, start, end) = (args.next()?, args.integer()?, args.integer()?);
    let bytes = bytes(call, key)?;
    Ok(bytes[substring(start, end, bytes.len())].into())
}

/// As [`places`], but nothing for two negative indexes in the wrong order.
pub fn substring(start: i64, end: i64, length: usize) -> Range<usize> {
    if start < 0 && end < 0 && start > end { 0..0 } else { places(start, end, length) }
}

/// The places from `start` to `end`. An index below 0 counts from the end, but not past the front.
pub fn places(start: i64, end: i64, length: usize) -> Range<usize> {
    let length = length as i64;
    let place = |index: i64| if index < 0 { (length + index).max(0) } else { index };
    let (first, last) = (place(start), place(end).min(length - 1));
    if first > last { 0..0 } else { first as usize..last as usize + 1 }
}

fn append(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, tail) = (args.next()?, args.next()?);
    match string(call, key)? {
        Some(bytes) => overwrite(call, key, bytes.len(), tail),
        None => {
            call.store(key, Str::new(key, tail.clone()));
            Ok(tail.len().into())
        }
    }
}

fn setrange(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, offset, patch) = (args.next()?, args.integer()?, args.next()?);
    let offset = usize::try_from(offset).map_err(|_| "ERR offset is out of range")?;
    let length = bytes(call, key)?.len();
    if patch.is_empty() { Ok(length.into()) } else { overwrite(call, key, offset, patch) }
}

fn overwrite(call: &mut Call, key: &[u8], offset: usize, patch: &[u8]) -> Outcome {
    let end = offset + patch.len();
    if end > MAX_LENGTH {
        return fail("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
    }
    call.touch(key);
    let bytes = padded(call, key, end)?;
    bytes[offset..end].copy_from_slice(patch);
    Ok(bytes.len().into())
}
