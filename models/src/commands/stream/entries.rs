//! Counting and reading entries, and deleting them by ID.

use super::{edit, edit_group, find, find_group, ids, references};
use crate::Reply;
use crate::commands::prelude::*;
use crate::value::stream::{Id, References, Stream};

pub fn xlen(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let Some(stream) = call.get::<Stream>(key)? else { return Ok(0.into()) };
    let len = stream.entries.len() as i64;
    let Some((victims, references)) = stream.unsettled.clone() else { return Ok(len.into()) };
    let trimmed = len.saturating_sub(call.reply.and_then(Reply::integer).unwrap_or(len)).max(0);
    let stream = call.get_or_create::<Stream>(key)?;
    stream.unsettled = None;
    for &id in victims.iter().take(trimmed as usize) {
        stream.trim(id, references);
    }
    Ok(Expect::Between(len - victims.len() as i64, len))
}

pub fn xrange(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, start, end) = (args.next()?, args.next()?, args.next()?);
    range(call, key, ids::range_start(start)?, ids::range_end(end)?, false, args)
}

pub fn xrevrange(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, end, start) = (args.next()?, args.next()?, args.next()?);
    range(call, key, ids::range_start(start)?, ids::range_end(end)?, true, args)
}

fn range(call: &Call, key: &[u8], start: Id, end: Id, reverse: bool, args: &mut Args) -> Outcome {
    let mut count = usize::MAX;
    while args.flag("COUNT") {
        count = call.lax_count(args)?.max(0) as usize;
    }
    args.end()?;
    let Some(stream) = find(call, key)? else { return Ok(Expect::empty()) };
    if count == 0 {
        // The documentation promises an array, and Redis sends a null one.
        return Ok(if call.other() {
            Expect::empty().or(Expect::NullArray)
        } else {
            Expect::NullArray
        });
    }
    if start > end {
        return Ok(Expect::empty());
    }
    let entries = stream.entries.range(start..=end).map(|(&id, _)| stream.show(id));
    Ok(if reverse {
        Expect::array(entries.rev().take(count))
    } else {
        Expect::array(entries.take(count))
    })
}

pub fn xdel(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    if find(call, key)?.is_none() {
        return if call.refuses(false) {
            ids::all(args.rest()).map(|_| 0.into())
        } else {
            Ok(0.into())
        };
    }
    let mut deleted = 0;
    for id in ids::all(args.rest())? {
        deleted += i64::from(delete(call, key, id, References::Keep)?);
    }
    Ok(deleted.into())
}

fn delete(call: &mut Call, key: &[u8], id: Id, references: References) -> Result<bool> {
    let stream = edit(call, key)?;
    let found = stream.remove(id, references);
    if found {
        stream.max_deleted = stream.max_deleted.max(id);
        call.touch(key);
    }
    Ok(found)
}

const NOT_FOUND: i64 = -1;
const DELETED: i64 = 1;
const STILL_REFERENCED: i64 = 2;

pub fn xdelex(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let exists = find(call, key)?.is_some();
    let (references, texts) = deletion(args)?;
    if !exists {
        return Ok(Expect::array(vec![NOT_FOUND; texts.len()]));
    }
    let mut replies = Vec::new();
    for id in ids::all(texts)? {
        let stream = edit(call, key)?;
        replies.push(match references {
            References::Acked if stream.is_referenced(id) && stream.entries.contains_key(&id) => {
                STILL_REFERENCED.into()
            }
            // Both are true of it, and the documentation does not say which goes first.
            References::Acked if stream.is_referenced(id) => {
                Expect::any_of([STILL_REFERENCED, NOT_FOUND])
            }
            _ => Expect::from(if delete(call, key, id, references)? { DELETED } else { NOT_FOUND }),
        });
    }
    Ok(Expect::array(replies))
}

pub fn xackdel(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name) = (args.next()?, args.next()?);
    let exists = find_group(call, key, name)?.is_some();
    let (references, texts) = deletion(args)?;
    if !exists {
        return Ok(Expect::array(vec![NOT_FOUND; texts.len()]));
    }
    let mut replies = Vec::new();
    for id in ids::all(texts)? {
        replies.push(if edit_group(call, key, name)?.pending.remove(&id).is_none() {
            NOT_FOUND
        } else if references == References::Acked && edit(call, key)?.is_referenced(id) {
            STILL_REFERENCED
        } else {
            delete(call, key, id, references)?;
            DELETED
        });
    }
    Ok(Expect::array(replies))
}

/// `[KEEPREF | DELREF | ACKED] IDS numids id [id ...]`, in either order.
fn deletion<'a>(args: &mut Args<'a>) -> Result<(References, &'a [Bytes])> {
    let (mut chosen, mut texts) = (None, None);
    while let Some(option) = args.keyword() {
        match references(&option) {
            Some(references) if chosen.is_none() => chosen = Some(references),
            None if option == "IDS" => {
                let count =
                    integer_from(args.next()?, 1, "ERR Number of IDs must be a positive integer")?;
                let short = "ERR The `numids` parameter must match the number of arguments";
                texts = Some(args.take(count as usize).or(Err(short))?);
            }
            _ => return fail(SYNTAX),
        }
    }
    Ok((chosen.unwrap_or_default(), texts.ok_or("ERR IDS option is required")?))
}
