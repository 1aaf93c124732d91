//! Ranges by rank, score or member.
//!
//! A range by member is defined only among equal scores. Otherwise it may hold any members.

use std::ops::Bound::{self, Excluded, Included};
use std::ops::RangeBounds;

use super::{chosen_size, listing, remove_members, scores, shown_scores, store_result};
use crate::commands::prelude::*;
use crate::value::sorted_set::{Candidate, Choice, Scored, Scores, SortedSet, ranked};

#[derive(Clone, Copy, PartialEq)]
pub enum By {
    Rank,
    Score,
    Lex,
}

/// The ends of a range by member lie among these.
#[derive(PartialEq, PartialOrd)]
enum Word<'a> {
    Lowest,
    Member(&'a [u8]),
    Highest,
}

enum Range<'a> {
    Ranks(i64, i64),
    Scores((Bound<f64>, Bound<f64>)),
    Words((Bound<Word<'a>>, Bound<Word<'a>>)),
}

fn score_bound(call: &Call, text: &[u8]) -> Result<Bound<f64>> {
    let open = text.strip_prefix(b"(");
    let text = open.unwrap_or(text);
    // The documentation promises none of what C's parser takes beyond plain decimals.
    let unusual = is_hex(text) || parse_float(text).is_none();
    let refused = unusual && !call.reference() && call.failed();
    match parse_lax_float(text).filter(|_| !refused) {
        Some(score) if open.is_some() => Ok(Excluded(score)),
        Some(score) => Ok(Included(score)),
        None => fail("ERR min or max is not a float"),
    }
}

fn lex_bound<'a>(call: &Call, text: &'a [u8]) -> Result<Bound<Word<'a>>> {
    match text {
        // As with a keyword, a server in C may overlook what follows a NUL.
        [b'-' | b'+', 0, ..] if !call.failed() => lex_bound(call, &text[..1]),
        b"-" => Ok(Included(Word::Lowest)),
        b"+" => Ok(Included(Word::Highest)),
        [b'[', member @ ..] => Ok(Included(Word::Member(member))),
        [b'(', member @ ..] => Ok(Excluded(Word::Member(member))),
        _ => fail("ERR min or max not valid string range item"),
    }
}

impl<'a> Range<'a> {
    fn parse(call: &Call, by: By, min: &'a [u8], max: &'a [u8]) -> Result<Self> {
        Ok(match by {
            By::Rank => Range::Ranks(integer(min)?, integer(max)?),
            By::Score => Range::Scores((score_bound(call, min)?, score_bound(call, max)?)),
            By::Lex => Range::Words((lex_bound(call, min)?, lex_bound(call, max)?)),
        })
    }

    fn is_undefined(&self, scores: &Scores) -> bool {
        matches!(self, Range::Words(_)) && !scores.values().is_sorted_by(|a, b| a == b)
    }

    /// The members inside it, the highest first if `reverse`.
    fn select<'s>(&self, scores: &'s Scores, reverse: bool) -> Vec<Scored<'s>> {
        let mut members = ranked(scores);
        if reverse {
            members.reverse();
        }
        let inside = |&(rank, (member, score)): &(usize, Scored)| match self {
            &Range::Ranks(start, stop) => index_range(start, stop, scores.len()).contains(&rank),
            Range::Scores(bounds) => bounds.contains(&score),
            Range::Words(bounds) => bounds.contains(&Word::Member(member)),
        };
        (0..).zip(members).filter(inside).map(|(_, member)| member).collect()
    }
}

/// Any `size` of a set's members.
fn any_members(scores: &Scores, size: usize) -> Choice {
    let candidates = ranked(scores).into_iter().map(|member| Candidate::exact(member, false));
    Choice { candidates: candidates.collect(), size }
}

/// The arguments of ZRANGE and its kin.
struct Query<'a> {
    range: Range<'a>,
    reverse: bool,
    skip: usize,
    take: usize,
    with_scores: bool,
}

impl<'a> Query<'a> {
    /// `fixed` is the kind and direction of a command that has no options for them.
    fn parse(call: &Call, args: &mut Args<'a>, fixed: Option<(By, bool)>) -> Result<Self> {
        let (first, second) = (args.next()?, args.next()?);
        let (mut by, mut reverse) = fixed.unzip();
        let (mut limit, mut with_scores) = (None, false);
        while let Some(keyword) = args.keyword() {
            match keyword.as_str() {
                "WITHSCORES" if !call.command.writes => with_scores = true,
                "LIMIT" if args.len() >= 2 => limit = Some((args.integer()?, args.integer()?)),
                "REV" if reverse.is_none() => reverse = Some(true),
                "BYSCORE" if by.is_none() => by = Some(By::Score),
                "BYLEX" if by.is_none() => by = Some(By::Lex),
                _ => return fail(SYNTAX),
            }
        }
        let (by, reverse) = (by.unwrap_or(By::Rank), reverse.unwrap_or(false));
        // Redis takes a LIMIT whose count is -1 for no LIMIT at all.
        if by == By::Rank
            && limit.take().is_some_and(|(_, count)| count != -1 || call.refuses(false))
        {
            return fail(
                "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX",
            );
        }
        if by == By::Lex && with_scores {
            return fail("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
        }
        let (min, max) = if reverse && by != By::Rank { (second, first) } else { (first, second) };
        // A negative offset skips everything, and a negative count takes everything.
        let (offset, count) = limit.unwrap_or((0, -1));
        let [skip, take] = [offset, count].map(|number| number.try_into().unwrap_or(usize::MAX));
        Ok(Query { range: Range::parse(call, by, min, max)?, reverse, skip, take, with_scores })
    }

    fn run<'s>(&self, scores: &'s Scores) -> impl Iterator<Item = Scored<'s>> {
        self.range.select(scores, self.reverse).into_iter().skip(self.skip).take(self.take)
    }

    /// The most members that it can yield from a set of this size.
    fn at_most(&self, len: usize) -> usize {
        len.saturating_sub(self.skip).min(self.take)
    }
}

pub fn list(call: &mut Call, args: &mut Args, fixed: Option<(By, bool)>) -> Outcome {
    let key = args.next()?;
    let query = Query::parse(call, args, fixed)?;
    let shows_all = query.with_scores && matches!(query.range, Range::Ranks(0, -1));
    if shows_all && call.get(key)?.and_then(SortedSet::open_choice).is_some() {
        let shown = shown_scores(call);
        call.get_or_create::<SortedSet>(key)?.settle(shown);
    }
    let scores = scores(call, key)?;
    if query.range.is_undefined(scores) {
        let size = call.reply.map_or(0, |reply| reply.items().len());
        return Ok(listing(
            ranked(scores),
            Order::Distinct(size.min(query.at_most(scores.len()))),
            false,
        ));
    }
    Ok(listing(query.run(scores), Order::Fixed, query.with_scores))
}

pub fn zrangestore(call: &mut Call, args: &mut Args) -> Outcome {
    let (destination, source) = (args.next()?, args.next()?);
    let query = Query::parse(call, args, None)?;
    let scores = scores(call, source)?;
    let result = if query.range.is_undefined(scores) {
        any_members(scores, chosen_size(call, 0..=query.at_most(scores.len())))
    } else {
        Choice::all_of(query.run(scores).map(|member| Candidate::exact(member, true)).collect())
    };
    store_result(call, destination, result)
}

pub fn count(call: &mut Call, args: &mut Args, by: By) -> Outcome {
    let key = args.next()?;
    let range = Range::parse(call, by, args.next()?, args.next()?)?;
    let scores = scores(call, key)?;
    if range.is_undefined(scores) {
        return Ok(Expect::Between(0, scores.len() as i64));
    }
    Ok(range.select(scores, false).len().into())
}

pub fn remove(call: &mut Call, args: &mut Args, by: By) -> Outcome {
    let key = args.next()?;
    let range = Range::parse(call, by, args.next()?, args.next()?)?;
    let scores = scores(call, key)?;
    if range.is_undefined(scores) {
        let removed = chosen_size(call, 0..=scores.len());
        let rest = any_members(scores, scores.len() - removed);
        call.get_or_create::<SortedSet>(key)?.leave_open(rest);
        if removed > 0 {
            call.touch(key);
        }
        return Ok(removed.into());
    }
    let members = range.select(scores, false).into_iter().map(|(member, _)| member.clone());
    Ok(remove_members(call, key, &members.collect::<Vec<_>>())?.into())
}
