//! Commands on single members.

use super::{number, remove_members, scores};
use crate::commands::prelude::*;
use crate::value::sorted_set::SortedSet;

#[derive(Clone, Copy, Default)]
pub struct AddOptions {
    pub nx: bool,
    pub xx: bool,
    pub gt: bool,
    pub lt: bool,
    pub ch: bool,
    pub incr: bool,
}

/// ZADD, and ZINCRBY with `incr`.
pub fn zadd(call: &mut Call, args: &mut Args, incr: bool) -> Outcome {
    let key = args.next()?;
    let mut options = AddOptions { incr, ..AddOptions::default() };
    loop {
        match () {
            _ if args.flag("NX") => options.nx = true,
            _ if args.flag("XX") => options.xx = true,
            _ if args.flag("GT") => options.gt = true,
            _ if args.flag("LT") => options.lt = true,
            _ if args.flag("CH") => options.ch = true,
            _ if args.flag("INCR") => options.incr = true,
            _ => break,
        }
    }
    let (pairs @ [_, ..], []) = args.rest().as_chunks() else { return fail(SYNTAX) };
    if options.nx && options.xx {
        return fail("ERR XX and NX options at the same time are not compatible");
    }
    if (options.gt && options.lt) || (options.nx && (options.gt || options.lt)) {
        return fail("ERR GT, LT, and/or NX options at the same time are not compatible");
    }
    if options.incr && pairs.len() > 1 {
        return fail("ERR INCR option supports a single increment-element pair");
    }
    let parse =
        |[score, member]: &[Bytes; 2]| Ok((member.clone(), number(call, score, NOT_FLOAT)?));
    let members = pairs.iter().map(parse).collect::<Result<_>>()?;
    add(call, key, options, members)
}

pub fn add(
    call: &mut Call,
    key: &[u8],
    options: AddOptions,
    members: Vec<(Bytes, f64)>,
) -> Outcome {
    let settings = call.settings();
    let set = call.get_or_create::<SortedSet>(key)?;
    set.make_room(members.len(), 0, settings);
    let (mut added, mut updated, mut last) = (0, 0, None);
    for (member, mut score) in members {
        match set.scores()?.get(&member) {
            None if options.xx => continue,
            None => {
                set.make_room(set.len() + 1, member.len(), settings);
                added += 1;
            }
            Some(_) if options.nx => continue,
            Some(&old) => {
                if options.incr {
                    score += old;
                }
                if score.is_nan() {
                    return fail("ERR resulting score is not a number (NaN)");
                }
                if (options.gt && score <= old) || (options.lt && score >= old) {
                    continue;
                }
                updated += usize::from(score != old);
            }
        }
        set.scores_mut()?.insert(member, score);
        last = Some(score);
    }
    if added + updated > 0 {
        call.touch(key);
    }
    Ok(match options {
        AddOptions { incr: true, .. } => last.map(Expect::score).into(),
        AddOptions { ch: true, .. } => (added + updated).into(),
        _ => added.into(),
    })
}

pub fn zrem(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(remove_members(call, args.next()?, args.rest())?.into())
}

pub fn zcard(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(call.get(args.next()?)?.map_or(0, SortedSet::len).into())
}

fn score(call: &Call, key: &[u8], member: &Bytes) -> Outcome {
    let Some(choice) = call.get(key)?.and_then(SortedSet::open_choice) else {
        return Ok(scores(call, key)?.get(member).copied().map(Expect::score).into());
    };
    Ok(match choice.candidates.iter().find(|candidate| candidate.member == *member) {
        Some(candidate) if candidate.required => candidate.score(Expect::Double),
        Some(candidate) => candidate.score(Expect::Double).or(Expect::Null),
        None => Expect::Null,
    })
}

pub fn zscore(call: &mut Call, args: &mut Args) -> Outcome {
    score(call, args.next()?, args.next()?)
}

pub fn zmscore(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let scores = args.rest().iter().map(|member| score(call, key, member));
    Ok(Expect::array(scores.collect::<Result<Vec<_>>>()?))
}

pub fn rank(call: &mut Call, args: &mut Args, reverse: bool) -> Outcome {
    let (key, member) = (args.next()?, args.next()?);
    if args.len() > usize::from(call.since(7, 2)) {
        return Err(wrong_arity(call.command.name));
    }
    let with_score = args.flag("WITHSCORE");
    args.end()?;
    let scores = scores(call, key)?;
    let Some(score) = scores.get(member) else {
        return Ok(if with_score { Expect::NullArray } else { Expect::Null });
    };
    let below = scores.iter().filter(|other| (other.1, other.0) < (score, member)).count();
    let rank = if reverse { scores.len() - 1 - below } else { below };
    Ok(if with_score { (rank, Expect::score(*score)).into() } else { rank.into() })
}

pub fn zrandmember(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let Some(count) = args.optional() else {
        return Ok(Expect::pick(scores(call, key)?.keys()));
    };
    let (count, with_scores) = call.pick_count(count, args, "WITHSCORES")?;
    let scores = scores(call, key)?;
    Ok(match with_scores {
        true => Expect::picks(
            Shape::Pairs,
            count,
            scores.iter().map(|(member, &score)| (member, Expect::score(score))),
        ),
        false => Expect::picks(Shape::Array, count, scores.keys()),
    })
}
