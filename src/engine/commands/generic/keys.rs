//! Testing for, deleting, renaming, copying and moving whole keys.

use crate::engine::args::{self, Args};
use crate::engine::value::Item;
use crate::engine::{Argv, Context, Error, Keyspace, Result};

const SAME_OBJECT: Error = Error::new("ERR source and destination objects are the same");

/// Freeing so many allocations costs about as much as waking another thread to do it.
const FREED_AT_ONCE: usize = 512;

pub fn exists(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(argv[1..].iter().filter(|key| ctx.db.item(key).is_some()).count());
    Ok(())
}

pub fn type_name(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.simple(ctx.db.item(argv[1]).map_or("none", Item::type_name));
    Ok(())
}

pub fn del(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(argv[1..].iter().filter_map(|key| ctx.db.remove(key)).count());
    Ok(())
}

pub fn unlink(ctx: &mut Context, argv: Argv) -> Result {
    let mut removed = 0;
    for item in argv[1..].iter().filter_map(|key| ctx.db.remove(key)) {
        removed += 1;
        if item.value().is_some_and(|value| value.allocations() > FREED_AT_ONCE) {
            ctx.status.dispose_of(item);
        }
    }
    ctx.reply.integer(removed);
    Ok(())
}

pub fn rename(ctx: &mut Context, argv: Argv) -> Result {
    if argv[1] == argv[2] {
        ctx.db.item(argv[1]).ok_or(Error::NO_SUCH_KEY)?;
    } else {
        rename_over(ctx.db, argv[1], argv[2])?;
    }
    ctx.reply.ok();
    Ok(())
}

pub fn renamenx(ctx: &mut Context, argv: Argv) -> Result {
    ctx.db.item(argv[1]).ok_or(Error::NO_SUCH_KEY)?;
    let free = ctx.db.item(argv[2]).is_none();
    if free {
        rename_over(ctx.db, argv[1], argv[2])?;
    }
    ctx.reply.integer(free);
    Ok(())
}

fn rename_over(db: &mut Keyspace, source: &[u8], destination: &[u8]) -> Result {
    let item = db.remove(source).ok_or(Error::NO_SUCH_KEY)?;
    db.entry(destination).put(item.with_key(destination));
    Ok(())
}

pub fn copy(ctx: &mut Context, argv: Argv) -> Result {
    let (source, destination) = (argv[1], argv[2]);
    let (mut target, mut replace) = (ctx.db.selected(), false);
    let mut options = Args(&argv[3..]);
    while let Some(keyword) = options.keyword() {
        match &*keyword {
            b"DB" => target = args::database(options.word()?)?,
            b"REPLACE" => replace = true,
            _ => return Err(Error::SYNTAX),
        }
    }
    if target == ctx.db.selected() && source == destination {
        return Err(SAME_OBJECT);
    }
    let free = replace || is_free(ctx.db, target, destination);
    let copy = ctx.db.item(source).filter(|_| free).cloned();
    ctx.reply.integer(copy.is_some());
    if let Some(copy) = copy {
        ctx.db.within(target, |db| db.entry(destination).put(copy.with_key(destination)));
    }
    Ok(())
}

pub fn move_key(ctx: &mut Context, argv: Argv) -> Result {
    let (key, target) = (argv[1], args::database(argv[2])?);
    if target == ctx.db.selected() {
        return Err(SAME_OBJECT);
    }
    let item = if is_free(ctx.db, target, key) { ctx.db.remove(key) } else { None };
    ctx.reply.integer(item.is_some());
    if let Some(item) = item {
        ctx.db.within(target, |db| db.entry(key).put(item));
    }
    Ok(())
}

fn is_free(keyspace: &mut Keyspace, db: usize, key: &[u8]) -> bool {
    keyspace.within(db, |db| db.item(key).is_none())
}
