//! Reading ranges of entries, and deleting entries by ID.

use super::{Stream, ids, references};
use crate::engine::args::{self, Args};
use crate::engine::value::stream::References;
use crate::engine::{Argv, Context, Error, Result};
use crate::resp::Writer;
use crate::structures::stream::Id;

pub fn xlen(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(ctx.db.get::<Stream>(argv[1])?.map_or(0, |stream| stream.entries.len()));
    Ok(())
}

pub fn xrange(ctx: &mut Context, argv: Argv) -> Result {
    range(ctx, argv, ids::start(argv[2])?, ids::end(argv[3])?, false)
}

pub fn xrevrange(ctx: &mut Context, argv: Argv) -> Result {
    range(ctx, argv, ids::start(argv[3])?, ids::end(argv[2])?, true)
}

fn range(ctx: &mut Context, argv: Argv, start: Id, end: Id, reverse: bool) -> Result {
    let mut count = usize::MAX;
    let mut args = Args(&argv[4..]);
    while args.accept("COUNT") {
        count = args.integer()?.try_into().unwrap_or(0);
    }
    args.end()?;
    match ctx.db.get::<Stream>(argv[1])? {
        None => ctx.reply.array(0),
        Some(_) if count == 0 => ctx.reply.null_array(),
        Some(stream) if reverse => {
            let entries = stream.entries.down_from(end).take_while(|entry| entry.id >= start);
            ctx.reply.array_of(entries.take(count), Writer::stream_entry);
        }
        Some(stream) => {
            let entries = stream.entries.up_from(start).take_while(|entry| entry.id <= end);
            ctx.reply.array_of(entries.take(count), Writer::stream_entry);
        }
    }
    Ok(())
}

pub fn xdel(ctx: &mut Context, argv: Argv) -> Result {
    let mut deleted = 0;
    if let Some(mut stream) = ctx.db.edit::<Stream>(argv[1])? {
        deleted = ids::all(&argv[2..])?.filter(|&id| stream.delete(id)).count();
        stream.changed_if(deleted > 0);
    }
    ctx.reply.integer(deleted);
    Ok(())
}

// What XDELEX and XACKDEL say of each ID.
const NOT_FOUND: i64 = -1;
const DELETED: i64 = 1;
const STILL_REFERENCED: i64 = 2;

pub fn xdelex(ctx: &mut Context, argv: Argv) -> Result {
    delete_each(ctx, argv[1], None, &argv[2..])
}

pub fn xackdel(ctx: &mut Context, argv: Argv) -> Result {
    delete_each(ctx, argv[1], Some(argv[2]), &argv[3..])
}

/// With a group, each ID must be pending in it, and is acknowledged first.
fn delete_each(ctx: &mut Context, key: &[u8], group: Option<&[u8]>, options: Argv) -> Result {
    let stream = ctx.db.edit::<Stream>(key)?;
    let (references, texts) = parse_deletion(options)?;
    ctx.reply.array(texts.len());
    let Some(mut stream) =
        stream.filter(|it| group.is_none_or(|name| it.groups.get(name).is_some()))
    else {
        texts.iter().for_each(|_| ctx.reply.integer(NOT_FOUND));
        return Ok(());
    };
    let len = stream.entries.len();
    for id in ids::all(texts)? {
        let acknowledged = group.map(|name| stream.groups.get_mut(name)?.remove(id));
        ctx.reply.integer(if acknowledged.is_some_and(|pending| pending.is_none()) {
            NOT_FOUND
        } else if references == References::Acked && stream.is_referenced(id) {
            STILL_REFERENCED
        } else {
            if references == References::Delete {
                stream.drop_references(id);
            }
            if stream.delete(id) || group.is_some() { DELETED } else { NOT_FOUND }
        });
    }
    if stream.entries.len() == len {
        stream.quietly();
    }
    Ok(())
}

fn parse_deletion<'a>(options: Argv<'a>) -> Result<(References, Argv<'a>)> {
    let (mut chosen, mut texts) = (None, None);
    let mut args = Args(options);
    while let Some(keyword) = args.keyword() {
        if &*keyword == b"IDS" {
            let error = Error::new("ERR Number of IDs must be a positive integer");
            let count = args::at_least(1, args.word()?, error)?;
            let error = Error::new("ERR The `numids` parameter must match the number of arguments");
            texts = Some(args.words(count).or(Err(error))?);
        } else if chosen.replace(references(&keyword).ok_or(Error::SYNTAX)?).is_some() {
            return Err(Error::SYNTAX);
        }
    }
    Ok((chosen.unwrap_or_default(), texts.ok_or(Error::new("ERR IDS option is required"))?))
}
