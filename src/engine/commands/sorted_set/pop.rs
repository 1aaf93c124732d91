//! Taking the lowest or highest members, at once or when there are some.

use super::listing;
use crate::engine::args::{self, Keyword};
use crate::engine::value::sorted_set::{Scored, SortedSet};
use crate::engine::{Argv, Context, Error, Result, Wait};
use crate::resp::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Min,
    Max,
}

impl End {
    fn parse(word: &[u8]) -> Result<End> {
        match &*Keyword::new(word) {
            b"MIN" => Ok(End::Min),
            b"MAX" => Ok(End::Max),
            _ => Err(Error::SYNTAX),
        }
    }
}

/// Removes `count` members, which the set has, after showing each to `popped`.
#[inline]
fn pop(set: &mut SortedSet, end: End, count: usize, popped: impl FnMut(Scored)) {
    let ranks = if end == End::Min { 0..count } else { set.len() - count..set.len() };
    set.visit(ranks.clone(), end == End::Max, popped);
    set.remove_range(ranks);
}

fn write_flat(reply: &mut Writer, (member, score): Scored) {
    reply.bulk(member);
    reply.double(score);
}

pub fn zpop(ctx: &mut Context, argv: Argv, end: End) -> Result {
    let count = match argv[2..] {
        [] => None,
        [count] => Some(args::count(count)?),
        _ => return Err(Error::SYNTAX),
    };
    match (ctx.db.edit::<SortedSet>(argv[1])?, count) {
        (None, _) | (_, Some(0)) => ctx.reply.array(0),
        (Some(mut set), Some(count)) => {
            let count = count.min(set.len());
            pop(&mut set, end, count, listing(&mut ctx.reply, count, true));
        }
        (Some(mut set), None) => {
            ctx.reply.array(2);
            pop(&mut set, end, 1, |popped| write_flat(&mut ctx.reply, popped));
        }
    }
    Ok(())
}

pub fn bzpop(ctx: &mut Context, argv: Argv, end: End) -> Result {
    let keys = &argv[1..argv.len() - 1];
    let timeout = args::timeout_seconds(argv[argv.len() - 1], ctx.now)?;
    for key in keys {
        if let Some(mut set) = ctx.db.edit::<SortedSet>(key)? {
            ctx.reply.array(3);
            ctx.reply.bulk(key);
            pop(&mut set, end, 1, |popped| write_flat(&mut ctx.reply, popped));
            return Ok(());
        }
    }
    ctx.block(Wait::on::<SortedSet>(keys, timeout))
}

pub fn zmpop(ctx: &mut Context, argv: Argv) -> Result {
    let (keys, end, count) = args::multi_pop(&argv[1..], End::parse)?;
    if !pop_first(ctx, keys, end, count)? {
        ctx.reply.null_array();
    }
    Ok(())
}

pub fn bzmpop(ctx: &mut Context, argv: Argv) -> Result {
    let (keys, end, count) = args::multi_pop(&argv[2..], End::parse)?;
    let timeout = args::timeout_seconds(argv[1], ctx.now)?;
    if pop_first(ctx, keys, end, count)? {
        return Ok(());
    }
    ctx.block(Wait::on::<SortedSet>(keys, timeout))
}

/// Pops from the first key that exists and replies, or says that none does.
fn pop_first(ctx: &mut Context, keys: Argv, end: End, count: usize) -> Result<bool> {
    for key in keys {
        if let Some(mut set) = ctx.db.edit::<SortedSet>(key)? {
            let count = count.min(set.len());
            ctx.reply.array(2);
            ctx.reply.bulk(key);
            ctx.reply.array(count);
            pop(&mut set, end, count, |popped| {
                ctx.reply.array(2);
                write_flat(&mut ctx.reply, popped);
            });
            return Ok(true);
        }
    }
    Ok(false)
}
