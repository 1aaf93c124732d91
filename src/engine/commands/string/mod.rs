//! Commands on strings.

mod counter;
mod lcs;
mod set;

use std::ops::Range;

use crate::engine::args;
use crate::engine::value::string::RawString;
use crate::engine::{Argv, Command, Context, Error, Result, Ttl};
use crate::resp::MAX_BULK;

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
    Command::write("getset", 3, set::getset),
    Command::write("incr", 2, counter::incr),
    Command::write("incrby", 3, counter::incrby),
    Command::write("incrbyfloat", 3, counter::incrbyfloat),
    Command::write("increx", -2, counter::increx),
    Command::read("lcs", -3, lcs::lcs).keys(1, 2, 1),
    Command::read("mget", -2, mget).keys(1, -1, 1),
    Command::write("mset", -3, set::mset).keys(1, -1, 2),
    Command::write("msetex", -4, set::msetex).no_keys(),
    Command::write("msetnx", -3, set::msetnx).keys(1, -1, 2),
    Command::write("psetex", 4, set::psetex),
    Command::write("set", -3, set::set),
    Command::write("setex", 4, set::setex),
    Command::write("setnx", 3, set::setnx),
    Command::write("setrange", 4, setrange),
    Command::read("strlen", 2, strlen),
    Command::read("substr", 4, getrange),
];

fn get(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.bulk_or_null(ctx.db.string(argv[1])?);
    Ok(())
}

fn getdel(ctx: &mut Context, argv: Argv) -> Result {
    let mut entry = ctx.db.entry(argv[1]);
    ctx.reply.bulk_or_null(entry.string()?);
    entry.remove();
    Ok(())
}

fn mget(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.array(argv.len() - 1);
    for key in &argv[1..] {
        ctx.reply.bulk_or_null(ctx.db.string(key).unwrap_or(None));
    }
    Ok(())
}

fn strlen(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(ctx.db.string(argv[1])?.map_or(0, <[u8]>::len));
    Ok(())
}

fn digest(ctx: &mut Context, argv: Argv) -> Result {
    let digest = ctx.db.string(argv[1])?.map(hex_digest);
    ctx.reply.bulk_or_null(digest.as_ref().map(|digest| &digest[..]));
    Ok(())
}

fn hex_digest(string: &[u8]) -> [u8; 16] {
    let hash = xxhash_rust::xxh3::xxh3_64(string);
    std::array::from_fn(|at| b"0123456789abcdef"[(hash >> (60 - 4 * at)) as usize % 16])
}

fn getrange(ctx: &mut Context, argv: Argv) -> Result {
    let (start, end) = (args::integer(argv[2])?, args::integer(argv[3])?);
    let string = ctx.db.string(argv[1])?.unwrap_or_default();
    let range = substring_range(start, end, string.len() as u64);
    ctx.reply.bulk(&string[range.start as usize..range.end as usize]);
    Ok(())
}

/// As [`clamped_range`], but two negative ends in the wrong order give nothing.
pub(super) fn substring_range(start: i64, end: i64, len: u64) -> Range<u64> {
    if end < start && start < 0 { 0..0 } else { clamped_range(start, end, len) }
}

/// The part of `0..len` from `start` to `end` inclusive. Unlike a list's, an end that lies before
/// the string means its first place.
pub(super) fn clamped_range(start: i64, end: i64, len: u64) -> Range<u64> {
    let from_front = |index: i64| index.try_into().unwrap_or(len.saturating_add_signed(index));
    let end = len.min(from_front(end) + 1);
    from_front(start).min(end)..end
}

fn append(ctx: &mut Context, argv: Argv) -> Result {
    let (mut entry, tail) = (ctx.db.entry(argv[1]), argv[2]);
    let Some(string) = entry.string()? else {
        entry.set_string(tail, Ttl::Clear);
        ctx.reply.integer(tail.len());
        return Ok(());
    };
    let len = admit_length(string.len() as u64, tail)?;
    let mut string = entry.edit_or_create(RawString::default)?;
    string.make_room(len);
    string.extend_from_slice(tail);
    ctx.reply.integer(len);
    Ok(())
}

fn setrange(ctx: &mut Context, argv: Argv) -> Result {
    let offset = u64::try_from(args::integer(argv[2])?);
    let offset = offset.map_err(|_| Error::new("ERR offset is out of range"))?;
    let (entry, patch) = (ctx.db.entry(argv[1]), argv[3]);
    let mut len = entry.string()?.map_or(0, <[u8]>::len);
    if !patch.is_empty() {
        let end = admit_length(offset, patch)?;
        let mut string = entry.edit_or_create(RawString::default)?;
        string.pad_to(end);
        string[end - patch.len()..end].copy_from_slice(patch);
        len = string.len();
    }
    ctx.reply.integer(len);
    Ok(())
}

/// Where bytes written at an offset end, if a string may be that long.
fn admit_length(offset: u64, bytes: &[u8]) -> Result<usize> {
    let end = usize::try_from(offset + bytes.len() as u64).ok().filter(|&end| end <= MAX_BULK);
    end.ok_or(Error::new("ERR string exceeds maximum allowed size (proto-max-bulk-len)"))
}
