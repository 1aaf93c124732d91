//! Unions, intersections and differences of sorted sets and plain sets.

use either::Either;

use super::{listing, store_result};
use crate::engine::args::Args;
use crate::engine::value::Item;
use crate::engine::value::set::Set;
use crate::engine::value::sorted_set::{Scored, SortedSet, compare};
use crate::engine::{Argv, Context, Error, Keyspace, Result, float};
use crate::structures::listpack::{Entry, Text};
use crate::structures::table::{Hasher, Keyed, Table};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Union,
    Intersection,
    Difference,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aggregate {
    Sum,
    Min,
    Max,
    /// A sum in which every score is 1.
    Count,
}

impl Aggregate {
    #[inline]
    fn weigh(self, score: f64, weight: f64) -> f64 {
        if self == Aggregate::Count { weight } else { score * weight }
    }

    #[inline]
    fn combine(self, total: f64, score: f64) -> f64 {
        match self {
            Aggregate::Sum | Aggregate::Count => zero_for_nan(total + score),
            Aggregate::Min => total.min(score),
            Aggregate::Max => total.max(score),
        }
    }
}

#[inline]
fn zero_for_nan(score: f64) -> f64 {
    if score.is_nan() { 0.0 } else { score }
}

#[derive(Clone, Copy)]
struct Member<'a> {
    name: Text<'a>,
    score: f64,
}

impl Keyed for Member<'_> {
    #[inline]
    fn key(&self) -> &[u8] {
        &self.name
    }
}

/// An input key. It holds one kind of set, or is missing.
struct Input<'a> {
    sorted: Option<&'a SortedSet>,
    plain: Option<&'a Set>,
    weight: f64,
}

impl<'a> Input<'a> {
    fn new(item: Option<&'a Item>) -> Result<Self> {
        let plain = item.and_then(|item| item.get().ok());
        let sorted = item.filter(|_| plain.is_none()).map(Item::get).transpose()?;
        Ok(Input { sorted, plain, weight: 1.0 })
    }

    fn len(&self) -> usize {
        self.sorted.map_or(0, SortedSet::len) + self.plain.map_or(0, Set::len)
    }

    #[inline]
    fn score(&self, member: &[u8]) -> Option<f64> {
        match self.sorted {
            Some(set) => set.score(member),
            None => self.plain?.contains(member).then_some(1.0),
        }
    }

    fn members(&self) -> impl Iterator<Item = Member<'a>> + use<'a> {
        let scored = |(name, score)| Member { name: Entry::Bytes(name).text(), score };
        let plain = self.plain.into_iter().flat_map(Set::iter);
        match self.sorted {
            Some(set) => Either::Left(set.iter().map(scored)),
            None => Either::Right(plain.map(|name| Member { name: name.text(), score: 1.0 })),
        }
    }
}

/// Takes `numkeys key [key ...]` and looks the keys up.
fn take_inputs<'a>(
    db: &'a mut Keyspace,
    name: &[u8],
    args: &mut Args<'a>,
) -> Result<Vec<Input<'a>>> {
    let Ok(count @ 1..) = usize::try_from(args.integer()?) else {
        let template = "ERR at least 1 input key is needed for '{}' command";
        return Err(Error::quoting(template, &[&name.to_ascii_lowercase()]));
    };
    db.items(args.words(count)?).map(Input::new).collect()
}

struct Query<'a> {
    operation: Operation,
    inputs: Vec<Input<'a>>,
    aggregate: Aggregate,
    with_scores: bool,
}

impl<'a> Query<'a> {
    fn parse(
        db: &'a mut Keyspace,
        argv: Argv<'a>,
        operation: Operation,
        stores: bool,
    ) -> Result<Self> {
        let mut args = Args(&argv[1 + usize::from(stores)..]);
        let mut inputs = take_inputs(db, argv[0], &mut args)?;
        let (mut aggregate, mut with_scores) = (Aggregate::Sum, false);
        let combines = operation != Operation::Difference;
        while let Some(keyword) = args.keyword() {
            match &*keyword {
                b"WITHSCORES" if !stores => with_scores = true,
                b"WEIGHTS" if combines => {
                    for (weight, input) in args.words(inputs.len())?.iter().zip(&mut inputs) {
                        let weight = float::parse(weight);
                        input.weight =
                            weight.ok_or(Error::new("ERR weight value is not a float"))?;
                    }
                }
                b"AGGREGATE" if combines => {
                    aggregate = match args.keyword().as_deref() {
                        Some(b"SUM") => Aggregate::Sum,
                        Some(b"MIN") => Aggregate::Min,
                        Some(b"MAX") => Aggregate::Max,
                        Some(b"COUNT") => Aggregate::Count,
                        _ => return Err(Error::SYNTAX),
                    }
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        if combines {
            inputs.sort_by_key(Input::len);
        }
        Ok(Query { operation, inputs, aggregate, with_scores })
    }

    fn run(&self, hasher: Hasher) -> Vec<Member<'a>> {
        match self.operation {
            Operation::Union => {
                union(&self.inputs, self.aggregate, hasher).iter().copied().collect()
            }
            Operation::Intersection => intersection(&self.inputs, self.aggregate).collect(),
            Operation::Difference => difference(&self.inputs[0], &self.inputs[1..], hasher),
        }
    }
}

fn union<'a>(inputs: &[Input<'a>], aggregate: Aggregate, hasher: Hasher) -> Table<Member<'a>> {
    let mut totals = Table::with_capacity(hasher, inputs.iter().map(Input::len).max().unwrap_or(0));
    for input in inputs {
        input.members().for_each(|Member { name, score }| {
            let score = zero_for_nan(aggregate.weigh(score, input.weight));
            if let (total, false) = totals.get_or_insert_with(&name, || Member { name, score }) {
                total.score = aggregate.combine(total.score, score);
            }
        });
    }
    totals
}

/// The smallest input comes first.
fn intersection<'a>(
    inputs: &[Input<'a>],
    aggregate: Aggregate,
) -> impl Iterator<Item = Member<'a>> {
    inputs[0].members().filter_map(move |Member { name, score }| {
        let mut total = zero_for_nan(aggregate.weigh(score, inputs[0].weight));
        for other in &inputs[1..] {
            total = aggregate.combine(total, aggregate.weigh(other.score(&name)?, other.weight));
        }
        Some(Member { name, score: total })
    })
}

fn difference<'a>(first: &Input<'a>, others: &[Input<'a>], hasher: Hasher) -> Vec<Member<'a>> {
    let probes = first.len().saturating_mul(others.len());
    if probes / 2 > first.len() + others.iter().map(Input::len).sum::<usize>() {
        let excluded = union(others, Aggregate::Sum, hasher);
        return first.members().filter(|member| excluded.get(&member.name).is_none()).collect();
    }
    let kept = |member: &Member| others.iter().all(|other| other.score(&member.name).is_none());
    first.members().filter(kept).collect()
}

fn sorted<'a>(members: &'a [Member]) -> Vec<Scored<'a>> {
    let mut sorted: Vec<_> = members.iter().map(|member| (member.key(), member.score)).collect();
    sorted.sort_unstable_by(compare);
    sorted
}

pub fn list(ctx: &mut Context, argv: Argv, operation: Operation) -> Result {
    let query = Query::parse(ctx.db, argv, operation, false)?;
    let members = query.run(ctx.config.hasher);
    let write = listing(&mut ctx.reply, members.len(), query.with_scores);
    sorted(&members).into_iter().for_each(write);
    Ok(())
}

pub fn store(ctx: &mut Context, argv: Argv, operation: Operation) -> Result {
    let members = Query::parse(ctx.db, argv, operation, true)?.run(ctx.config.hasher);
    let result = SortedSet::from_sorted(&sorted(&members), ctx.config);
    store_result(ctx, argv[1], result)
}

pub fn zintercard(ctx: &mut Context, argv: Argv) -> Result {
    let mut args = Args(&argv[1..]);
    let mut inputs = take_inputs(ctx.db, argv[0], &mut args)?;
    let limit = args.final_limit()?;
    inputs.sort_by_key(Input::len);
    ctx.reply.integer(intersection(&inputs, Aggregate::Count).take(limit).count());
    Ok(())
}
