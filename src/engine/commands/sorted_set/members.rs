//! Commands on single members: named, drawn or scanned.

use super::score_or_null;
use crate::engine::args::{self, Args, ScanOptions, Scanned};
use crate::engine::picks::Picks;
use crate::engine::value::sorted_set::{Scored, SortedSet};
use crate::engine::{Argv, Context, Error, Result, float};
use crate::resp::Writer;
use crate::structures::skiplist;

pub fn zcard(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(ctx.db.get(argv[1])?.map_or(0, SortedSet::len));
    Ok(())
}

pub fn zscore(ctx: &mut Context, argv: Argv) -> Result {
    let set = ctx.db.get::<SortedSet>(argv[1])?;
    score_or_null(&mut ctx.reply, set.and_then(|set| set.score(argv[2])));
    Ok(())
}

pub fn zmscore(ctx: &mut Context, argv: Argv) -> Result {
    let set = ctx.db.get::<SortedSet>(argv[1])?;
    ctx.reply.array(argv.len() - 2);
    for member in &argv[2..] {
        score_or_null(&mut ctx.reply, set.and_then(|set| set.score(member)));
    }
    Ok(())
}

pub fn rank(ctx: &mut Context, argv: Argv, reverse: bool) -> Result {
    if argv.len() > 4 {
        return Err(Error::arity(if reverse { "zrevrank" } else { "zrank" }));
    }
    let mut options = Args(&argv[3..]);
    let with_score = options.accept("WITHSCORE");
    options.end()?;
    let found = ctx.db.get::<SortedSet>(argv[1])?.and_then(|set| {
        let (rank, score) = set.rank(argv[2])?;
        Some((if reverse { set.len() - 1 - rank } else { rank }, score))
    });
    match found {
        Some((rank, score)) if with_score => {
            ctx.reply.array(2);
            ctx.reply.integer(rank);
            ctx.reply.double(score);
        }
        Some((rank, _)) => ctx.reply.integer(rank),
        None if with_score => ctx.reply.null_array(),
        None => ctx.reply.null(),
    }
    Ok(())
}

pub fn zrem(ctx: &mut Context, argv: Argv) -> Result {
    let mut removed = 0;
    if let Some(mut set) = ctx.db.edit::<SortedSet>(argv[1])? {
        removed = argv[2..].iter().filter(|member| set.remove(member)).count();
        set.changed_if(removed > 0);
    }
    ctx.reply.integer(removed);
    Ok(())
}

pub fn zrandmember(ctx: &mut Context, argv: Argv) -> Result {
    let picks = Picks::parse(&argv[2..], Some("WITHSCORES"))?;
    let write = |reply: &mut Writer, (member, score): Scored| {
        reply.bulk(member);
        if picks.with_values {
            reply.double(score);
        }
    };
    let reply = &mut ctx.reply;
    match ctx.db.get(argv[1])? {
        None => picks.none(reply),
        Some(SortedSet::Linked(list)) => {
            picks.in_table(reply, ctx.rng, list.table(), |reply, it| {
                write(reply, skiplist::entry(it))
            })
        }
        Some(set) => picks.among(reply, ctx.rng, set.len(), set.iter(), write),
    }
}

pub fn zscan(ctx: &mut Context, argv: Argv) -> Result {
    let mut cursor = args::cursor(argv[2])?;
    let (start, mut items) = (ctx.reply.mark(), 0);
    if let Some(set) = ctx.db.get::<SortedSet>(argv[1])? {
        let options = ScanOptions::parse(&argv[3..], Scanned::Members)?;
        cursor = set.scan(cursor, options.count, |(member, score)| {
            if options.matches(member) {
                ctx.reply.bulk(member);
                ctx.reply.bulk(&float::Text::new(score));
                items += 2;
            }
        });
    } else {
        cursor = 0;
    }
    ctx.reply.scan_page(start, cursor, items);
    Ok(())
}
