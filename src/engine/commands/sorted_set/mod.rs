//! Commands on sorted sets.

mod add;
mod algebra;
mod members;
mod pop;
mod range;

pub use add::{AddOptions, add_all};

use crate::engine::value::sorted_set::{Scored, SortedSet};
use crate::engine::{Command, Context, Result};
use crate::resp::Writer;
use algebra::Operation::{Difference, Intersection, Union};
use pop::End::{Max, Min};
use range::By::{Lex, Rank, Score};

pub const COMMANDS: &[Command] = &[
    Command::write("bzmpop", -5, pop::bzmpop).no_keys(),
    Command::write("bzpopmax", -3, |ctx, argv| pop::bzpop(ctx, argv, Max)).keys(1, -2, 1),
    Command::write("bzpopmin", -3, |ctx, argv| pop::bzpop(ctx, argv, Min)).keys(1, -2, 1),
    Command::write("zadd", -4, |ctx, argv| add::zadd(ctx, argv, false)).members(3, -1, 2),
    Command::read("zcard", 2, members::zcard),
    Command::read("zcount", 4, |ctx, argv| range::count(ctx, argv, Score)),
    Command::keyless("zdiff", -3, |ctx, argv| algebra::list(ctx, argv, Difference)),
    Command::write("zdiffstore", -4, |ctx, argv| algebra::store(ctx, argv, Difference)),
    Command::write("zincrby", 4, |ctx, argv| add::zadd(ctx, argv, true)).members(3, 3, 1),
    Command::keyless("zinter", -3, |ctx, argv| algebra::list(ctx, argv, Intersection)),
    Command::keyless("zintercard", -3, algebra::zintercard),
    Command::write("zinterstore", -4, |ctx, argv| algebra::store(ctx, argv, Intersection)),
    Command::read("zlexcount", 4, |ctx, argv| range::count(ctx, argv, Lex)),
    Command::write("zmpop", -4, pop::zmpop).no_keys(),
    Command::read("zmscore", -3, members::zmscore).members(2, -1, 1),
    Command::write("zpopmax", -2, |ctx, argv| pop::zpop(ctx, argv, Max)),
    Command::write("zpopmin", -2, |ctx, argv| pop::zpop(ctx, argv, Min)),
    Command::read("zrandmember", -2, members::zrandmember),
    Command::read("zrange", -4, |ctx, argv| range::list(ctx, argv, None)),
    Command::read("zrangebylex", -4, |ctx, argv| range::list(ctx, argv, Some((Lex, false)))),
    Command::read("zrangebyscore", -4, |ctx, argv| range::list(ctx, argv, Some((Score, false)))),
    Command::write("zrangestore", -5, range::zrangestore).keys(1, 2, 1),
    Command::read("zrank", -3, |ctx, argv| members::rank(ctx, argv, false)).members(2, 2, 1),
    Command::write("zrem", -3, members::zrem).members(2, -1, 1),
    Command::write("zremrangebylex", 4, |ctx, argv| range::remove(ctx, argv, Lex)),
    Command::write("zremrangebyrank", 4, |ctx, argv| range::remove(ctx, argv, Rank)),
    Command::write("zremrangebyscore", 4, |ctx, argv| range::remove(ctx, argv, Score)),
    Command::read("zrevrange", -4, |ctx, argv| range::list(ctx, argv, Some((Rank, true)))),
    Command::read("zrevrangebylex", -4, |ctx, argv| range::list(ctx, argv, Some((Lex, true)))),
    Command::read("zrevrangebyscore", -4, |ctx, argv| range::list(ctx, argv, Some((Score, true)))),
    Command::read("zrevrank", -3, |ctx, argv| members::rank(ctx, argv, true)).members(2, 2, 1),
    Command::read("zscan", -3, members::zscan),
    Command::read("zscore", 3, members::zscore).members(2, 2, 1),
    Command::keyless("zunion", -3, |ctx, argv| algebra::list(ctx, argv, Union)),
    Command::write("zunionstore", -4, |ctx, argv| algebra::store(ctx, argv, Union)),
];

/// Ends a command of the …STORE kind.
pub fn store_result(ctx: &mut Context, destination: &[u8], result: SortedSet) -> Result {
    ctx.reply.integer(result.len());
    ctx.db.store(destination, result);
    Ok(())
}

/// Starts a list of `len` members, and returns what writes each.
#[inline]
fn listing(reply: &mut Writer, len: usize, with_scores: bool) -> impl FnMut(Scored) {
    if with_scores {
        reply.pairs(len);
    } else {
        reply.array(len);
    }
    move |(member, score)| {
        if with_scores {
            reply.pair();
            reply.bulk(member);
            reply.double(score);
        } else {
            reply.bulk(member);
        }
    }
}

#[inline]
fn score_or_null(reply: &mut Writer, score: Option<f64>) {
    match score {
        Some(score) => reply.double(score),
        None => reply.null(),
    }
}
