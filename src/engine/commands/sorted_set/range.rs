//! Ranges by rank, score or member. Each is first turned into a range of ranks.

use std::ops::Range;

use super::{listing, store_result};
use crate::engine::args::{self, Args};
use crate::engine::value::sorted_set::SortedSet;
use crate::engine::{Argv, Context, Error, Result, float};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Rank,
    Score,
    Lex,
}

/// A place between two neighbouring members.
#[derive(Clone, Copy)]
enum Cut<'a> {
    Start,
    End,
    BeforeScore(f64),
    AfterScore(f64),
    BeforeMember(&'a [u8]),
    AfterMember(&'a [u8]),
}

impl<'a> Cut<'a> {
    fn score(text: &[u8], upper: bool) -> Result<Self> {
        let open = text.strip_prefix(b"(");
        let score = float::parse_bound(open.unwrap_or(text));
        let score = score.ok_or(Error::new("ERR min or max is not a float"))?;
        Ok(if upper == open.is_some() { Cut::BeforeScore(score) } else { Cut::AfterScore(score) })
    }

    fn lex(text: &'a [u8], upper: bool) -> Result<Self> {
        match (text, upper) {
            (b"-", _) => Ok(Cut::Start),
            (b"+", _) => Ok(Cut::End),
            ([b'[', member @ ..], false) | ([b'(', member @ ..], true) => {
                Ok(Cut::BeforeMember(member))
            }
            ([b'(', member @ ..], false) | ([b'[', member @ ..], true) => {
                Ok(Cut::AfterMember(member))
            }
            _ => Err(Error::new("ERR min or max not valid string range item")),
        }
    }

    fn rank(self, set: &SortedSet) -> usize {
        match self {
            Cut::Start | Cut::BeforeScore(f64::NEG_INFINITY) => 0,
            Cut::End | Cut::AfterScore(f64::INFINITY) => set.len(),
            Cut::BeforeScore(bound) => set.rank_by_score(|score| score < bound),
            Cut::AfterScore(bound) => set.rank_by_score(|score| score <= bound),
            Cut::BeforeMember(bound) => set.rank_by_member(|member| member < bound),
            Cut::AfterMember(bound) => set.rank_by_member(|member| member <= bound),
        }
    }
}

enum Bounds<'a> {
    Indexes(i64, i64),
    Cuts(Cut<'a>, Cut<'a>),
}

impl<'a> Bounds<'a> {
    fn parse(by: By, min: &'a [u8], max: &'a [u8]) -> Result<Self> {
        Ok(match by {
            By::Rank => Bounds::Indexes(args::integer(min)?, args::integer(max)?),
            By::Score => Bounds::Cuts(Cut::score(min, false)?, Cut::score(max, true)?),
            By::Lex => Bounds::Cuts(Cut::lex(min, false)?, Cut::lex(max, true)?),
        })
    }

    fn ranks(&self, set: &SortedSet) -> Range<usize> {
        match *self {
            Bounds::Indexes(start, stop) => args::index_range(start, stop, set.len()),
            Bounds::Cuts(min, max) => {
                let start = min.rank(set);
                start..max.rank(set).max(start)
            }
        }
    }
}

/// The arguments of ZRANGE and its kin.
struct Query<'a> {
    by: By,
    bounds: Bounds<'a>,
    reverse: bool,
    offset: i64,
    count: i64,
    with_scores: bool,
}

impl<'a> Query<'a> {
    /// `fixed` is the kind and direction of a command that has no options for them.
    fn parse(words: Argv<'a>, fixed: Option<(By, bool)>, stores: bool) -> Result<Self> {
        let (mut by, mut reverse) = fixed.unzip();
        let (mut offset, mut count, mut with_scores) = (0, -1, false);
        let mut options = Args(&words[2..]);
        while let Some(keyword) = options.keyword() {
            match &*keyword {
                b"WITHSCORES" if !stores => with_scores = true,
                b"LIMIT" if options.0.len() >= 2 => {
                    (offset, count) = (options.integer()?, options.integer()?);
                }
                b"REV" if reverse.is_none() => reverse = Some(true),
                b"BYSCORE" if by.is_none() => by = Some(By::Score),
                b"BYLEX" if by.is_none() => by = Some(By::Lex),
                _ => return Err(Error::SYNTAX),
            }
        }
        let (by, reverse) = (by.unwrap_or(By::Rank), reverse.unwrap_or(false));
        if by == By::Rank && count != -1 {
            return Err(Error::new(
                "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX",
            ));
        }
        if by == By::Lex && with_scores {
            return Err(Error::new(
                "ERR syntax error, WITHSCORES not supported in combination with BYLEX",
            ));
        }
        let swap = usize::from(reverse && by != By::Rank);
        let bounds = Bounds::parse(by, words[swap], words[1 - swap])?;
        Ok(Query { by, bounds, reverse, offset, count, with_scores })
    }

    fn ranks(&self, set: &SortedSet) -> Range<usize> {
        let all = self.bounds.ranks(set);
        let (within, part) = if self.by == By::Rank {
            (0..set.len(), all)
        } else {
            // A negative offset skips everything, and a negative count takes everything.
            let up_to = |number: i64, most| usize::try_from(number).map_or(most, |it| it.min(most));
            let skip = up_to(self.offset, all.len());
            let part = skip..skip + up_to(self.count, all.len() - skip);
            (all, part)
        };
        if self.reverse {
            within.end - part.end..within.end - part.start
        } else {
            within.start + part.start..within.start + part.end
        }
    }
}

pub fn list(ctx: &mut Context, argv: Argv, fixed: Option<(By, bool)>) -> Result {
    let query = Query::parse(&argv[2..], fixed, false)?;
    match ctx.db.get::<SortedSet>(argv[1])? {
        Some(set) => {
            let ranks = query.ranks(set);
            let write = listing(&mut ctx.reply, ranks.len(), query.with_scores);
            set.visit(ranks, query.reverse, write);
        }
        None => ctx.reply.array(0),
    }
    Ok(())
}

pub fn zrangestore(ctx: &mut Context, argv: Argv) -> Result {
    let query = Query::parse(&argv[3..], None, true)?;
    let source = ctx.db.get::<SortedSet>(argv[2])?;
    let members: Vec<_> = source.map_or_default(|set| set.range(query.ranks(set)).collect());
    let result = SortedSet::from_sorted(&members, ctx.config);
    store_result(ctx, argv[1], result)?;
    if query.by == By::Lex {
        ctx.db.record_value(argv[1]);
    }
    Ok(())
}

pub fn count(ctx: &mut Context, argv: Argv, by: By) -> Result {
    let bounds = Bounds::parse(by, argv[2], argv[3])?;
    ctx.reply.integer(ctx.db.get(argv[1])?.map_or(0, |set| bounds.ranks(set).len()));
    Ok(())
}

pub fn remove(ctx: &mut Context, argv: Argv, by: By) -> Result {
    let bounds = Bounds::parse(by, argv[2], argv[3])?;
    let mut ranks = 0..0;
    if let Some(mut set) = ctx.db.edit::<SortedSet>(argv[1])? {
        ranks = bounds.ranks(&set);
        if !ranks.is_empty() {
            set.remove_range(ranks.clone());
        }
    }
    if by == By::Lex && !ranks.is_empty() {
        // Among unequal scores, the range depends on the layout.
        let (mut first, mut last) = (itoa::Buffer::new(), itoa::Buffer::new());
        let (first, last) = (first.format(ranks.start), last.format(ranks.end - 1));
        ctx.db.record([b"ZREMRANGEBYRANK", argv[1], first.as_bytes(), last.as_bytes()]);
    }
    ctx.reply.integer(ranks.len());
    Ok(())
}
