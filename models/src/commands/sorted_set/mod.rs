//! Commands of the sorted-set family.

mod algebra;
mod members;
mod pop;
mod range;

use std::ops::RangeInclusive;

pub use members::{AddOptions, add};

use super::generic::scan_collection;
use super::prelude::*;
use crate::Reply;
use crate::value::sorted_set::{Choice, Scored, Scores, SortedSet};
use algebra::Operation::{Difference, Intersection, Union};
use pop::End::{Max, Min};
use range::By::{Lex, Rank, Score};

pub const COMMANDS: &[Command] = &[
    Command::write("bzmpop", -5, pop::bzmpop).no_keys().counted_keys(2).blocking(),
    Command::write("bzpopmax", -3, |call, args| pop::bzpop(call, args, Max))
        .keys(1, -2, 1)
        .blocking(),
    Command::write("bzpopmin", -3, |call, args| pop::bzpop(call, args, Min))
        .keys(1, -2, 1)
        .blocking(),
    Command::write("zadd", -4, |call, args| members::zadd(call, args, false)),
    Command::read("zcard", 2, members::zcard),
    Command::read("zcount", 4, |call, args| range::count(call, args, Score)),
    Command::read("zdiff", -3, |call, args| algebra::list(call, args, Difference))
        .no_keys()
        .counted_keys(1),
    Command::write("zdiffstore", -4, |call, args| algebra::store(call, args, Difference))
        .counted_keys(2),
    Command::write("zincrby", 4, |call, args| members::zadd(call, args, true)),
    Command::read("zinter", -3, |call, args| algebra::list(call, args, Intersection))
        .no_keys()
        .counted_keys(1),
    Command::read("zintercard", -3, algebra::zintercard).no_keys().counted_keys(1),
    Command::write("zinterstore", -4, |call, args| algebra::store(call, args, Intersection))
        .counted_keys(2),
    Command::read("zlexcount", 4, |call, args| range::count(call, args, Lex)),
    Command::write("zmpop", -4, pop::zmpop).no_keys().counted_keys(1),
    Command::read("zmscore", -3, members::zmscore),
    Command::write("zpopmax", -2, |call, args| pop::zpop(call, args, Max)),
    Command::write("zpopmin", -2, |call, args| pop::zpop(call, args, Min)),
    Command::read("zrandmember", -2, members::zrandmember),
    Command::read("zrange", -4, |call, args| range::list(call, args, None)),
    Command::read("zrangebylex", -4, |call, args| range::list(call, args, Some((Lex, false)))),
    Command::read("zrangebyscore", -4, |call, args| range::list(call, args, Some((Score, false)))),
    Command::write("zrangestore", -5, range::zrangestore).keys(1, 2, 1),
    Command::read("zrank", -3, |call, args| members::rank(call, args, false)),
    Command::write("zrem", -3, members::zrem),
    Command::write("zremrangebylex", 4, |call, args| range::remove(call, args, Lex)),
    Command::write("zremrangebyrank", 4, |call, args| range::remove(call, args, Rank)),
    Command::write("zremrangebyscore", 4, |call, args| range::remove(call, args, Score)),
    Command::read("zrevrange", -4, |call, args| range::list(call, args, Some((Rank, true)))),
    Command::read("zrevrangebylex", -4, |call, args| range::list(call, args, Some((Lex, true)))),
    Command::read("zrevrangebyscore", -4, |call, args| {
        range::list(call, args, Some((Score, true)))
    }),
    Command::read("zrevrank", -3, |call, args| members::rank(call, args, true)),
    Command::read("zscan", -3, scan_collection::<SortedSet>),
    Command::read("zscore", 3, members::zscore),
    Command::read("zunion", -3, |call, args| algebra::list(call, args, Union))
        .no_keys()
        .counted_keys(1),
    Command::write("zunionstore", -4, |call, args| algebra::store(call, args, Union))
        .counted_keys(2),
];

/// A key's members with their scores. A missing key has none.
pub fn scores<'a>(call: &'a Call, key: &[u8]) -> Result<&'a Scores> {
    static NONE: Scores = Scores::new();
    call.get(key)?.map_or(Ok(&NONE), SortedSet::scores)
}

/// A score, weight or coordinate. Valkey takes none in hexadecimal.
pub fn number(call: &Call, text: &[u8], error: &str) -> Result<f64> {
    Ok(parse_float(text).filter(|_| !(is_hex(text) && call.refuses(call.valkey()))).ok_or(error)?)
}

/// The integer that the server replied with, brought within what is allowed.
pub fn chosen_size(call: &Call, allowed: RangeInclusive<usize>) -> usize {
    let size = call.reply.and_then(Reply::integer).unwrap_or(0).max(0) as usize;
    size.clamp(*allowed.start(), *allowed.end())
}

/// Ends a command of the …STORE kind.
pub fn store_result(call: &mut Call, destination: &[u8], result: Choice) -> Outcome {
    let size = result.size;
    call.store(destination, SortedSet::stored(result, call.settings()));
    Ok(size.into())
}

fn remove_members(call: &mut Call, key: &[u8], members: &[Bytes]) -> Result<usize> {
    let Some(set) = call.get_mut::<SortedSet>(key)? else { return Ok(0) };
    let scores = set.scores_mut()?;
    let removed = members.iter().filter_map(|member| scores.remove(member)).count();
    if removed > 0 {
        call.touch(key);
    }
    Ok(removed)
}

fn listing<'a>(
    members: impl IntoIterator<Item = Scored<'a>>,
    order: Order,
    with_scores: bool,
) -> Expect {
    let members = members.into_iter();
    if with_scores {
        Expect::many(
            Shape::Pairs,
            order,
            members.map(|(member, score)| (member, Expect::score(score))),
        )
    } else {
        Expect::many(Shape::Array, order, members.map(|(member, _)| member))
    }
}

/// The members and scores in the server's reply to a request WITHSCORES, flat or in pairs.
fn shown_scores(call: &Call) -> Scores {
    let items = call.reply_items();
    let texts: Vec<&Bytes> = items
        .iter()
        .flat_map(|item| item.items().iter().chain([item]))
        .filter_map(Reply::text)
        .collect();
    let pairs = texts.as_chunks().0.iter();
    pairs.filter_map(|&[member, score]| Some((member.clone(), parse_float(score)?))).collect()
}
