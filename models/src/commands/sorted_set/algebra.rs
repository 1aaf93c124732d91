//! Unions, intersections and differences of sorted sets and plain sets.

use std::collections::BTreeMap;

use super::{listing, number, scores, shown_scores, store_result};
use crate::commands::prelude::*;
use crate::value::set::Set;
use crate::value::sorted_set::{Candidate, Choice, ranked};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Union,
    Intersection,
    Difference,
}

#[derive(Clone, Copy, PartialEq)]
enum Aggregate {
    Sum,
    Min,
    Max,
    /// A sum in which every score is 1.
    Count,
}

/// The most terms whose orders are all tried.
const MAX_TERMS: usize = 5;

type Input<'a> = BTreeMap<&'a Bytes, f64>;

/// Reads `numkeys key [key ...]`. A plain set's members have the score 1.
fn inputs<'a>(call: &'a Call, args: &mut Args) -> Result<Vec<Input<'a>>> {
    let count = args.integer()?;
    if count < 1 {
        let name = call.command.name;
        return fail(format!("ERR at least 1 input key is needed for '{name}' command"));
    }
    let input = |key: &Bytes| match call.get::<Set>(key) {
        Ok(Some(set)) => Ok(set.members.iter().map(|member| (member, 1.0)).collect()),
        _ => Ok(scores(call, key)?.iter().map(|(member, &score)| (member, score)).collect()),
    };
    args.take(count as usize)?.iter().map(input).collect()
}

/// The members of the result, each with its score in every input.
fn members<'a>(
    inputs: &[Input<'a>],
    operation: Operation,
) -> BTreeMap<&'a Bytes, Vec<Option<f64>>> {
    let mut table = BTreeMap::new();
    for (index, input) in inputs.iter().enumerate() {
        for (&member, &score) in input {
            table.entry(member).or_insert_with(|| vec![None; inputs.len()])[index] = Some(score);
        }
    }
    table.retain(|_, scores| match operation {
        Operation::Union => true,
        Operation::Intersection => scores.iter().all(Option::is_some),
        Operation::Difference => scores[1..].iter().all(Option::is_none),
    });
    table
}

/// Parses the rest of the request, and returns the result and whether scores are wanted.
fn combine(call: &Call, args: &mut Args, operation: Operation) -> Result<(Choice, bool)> {
    let inputs = inputs(call, args)?;
    let (mut weights, mut aggregate, mut with_scores) =
        (vec![1.0; inputs.len()], Aggregate::Sum, false);
    while let Some(keyword) = args.keyword() {
        match keyword.as_str() {
            "WITHSCORES" if !call.command.writes => with_scores = true,
            _ if operation == Operation::Difference => return fail(SYNTAX),
            "WEIGHTS" => {
                let weight = |text: &Bytes| number(call, text, "ERR weight value is not a float");
                weights = args.take(inputs.len())?.iter().map(weight).collect::<Result<_>>()?;
            }
            "AGGREGATE" => {
                aggregate = match args.keyword().as_deref() {
                    Some("SUM") => Aggregate::Sum,
                    Some("MIN") => Aggregate::Min,
                    Some("MAX") => Aggregate::Max,
                    Some("COUNT") if !call.refuses(!call.since(8, 8)) => Aggregate::Count,
                    _ => return fail(SYNTAX),
                }
            }
            _ => return fail(SYNTAX),
        }
    }
    let mut candidates = Vec::new();
    for (member, scores) in members(&inputs, operation) {
        let weigh = |(score, &weight): (Option<f64>, &f64)| {
            score.map(|score| if aggregate == Aggregate::Count { weight } else { score * weight })
        };
        let terms: Vec<f64> = scores.into_iter().zip(&weights).filter_map(weigh).collect();
        let (scores, within) = totals(&terms, aggregate, operation);
        candidates.push(Candidate { member: member.clone(), scores, within, required: true });
    }
    Ok((Choice::all_of(candidates), with_scores))
}

/// Every total that the terms can come to, since they may be taken in any order, and a margin.
fn totals(terms: &[f64], aggregate: Aggregate, operation: Operation) -> (Vec<f64>, f64) {
    let zero_for_nan = |number: f64| if number.is_nan() { 0.0 } else { number };
    let step = |total: f64, term: f64| match aggregate {
        Aggregate::Sum | Aggregate::Count => zero_for_nan(total + term),
        Aggregate::Min => total.min(term),
        Aggregate::Max => total.max(term),
    };
    let total = |terms: &[f64]| terms[1..].iter().copied().fold(zero_for_nan(terms[0]), step);
    let never_rounds = |term: &f64| term.abs() < 1e9 && (term * 1024.0).fract() == 0.0;
    if terms.iter().all(never_rounds) {
        return (vec![total(terms)], 0.0);
    }
    if terms.len() > MAX_TERMS {
        let size: f64 = terms.iter().map(|term| term.abs()).sum();
        let margin = 4.0 * size * f64::EPSILON * terms.len() as f64;
        return if margin.is_finite() {
            (vec![total(terms)], margin)
        } else {
            (vec![0.0], f64::INFINITY)
        };
    }
    let numbers: Vec<f64> = terms.iter().copied().map(zero_for_nan).collect();
    let mut orders = permutations(&numbers);
    // Redis's intersections let a NaN from 0 × ∞ into the total, unless it is the first term.
    if operation == Operation::Intersection && terms.iter().any(|term| term.is_nan()) {
        orders.extend(permutations(terms));
    }
    let mut totals: Vec<f64> = orders.iter().map(|order| total(order)).collect();
    totals.sort_by(f64::total_cmp);
    totals.dedup();
    (totals, 0.0)
}

fn permutations(terms: &[f64]) -> Vec<Vec<f64>> {
    let Some((&last, rest)) = terms.split_last() else { return vec![Vec::new()] };
    let with_last = |order: Vec<f64>| {
        (0..=order.len()).map(move |at| [&order[..at], &[last], &order[at..]].concat())
    };
    permutations(rest).into_iter().flat_map(with_last).collect()
}

pub fn list(call: &mut Call, args: &mut Args, operation: Operation) -> Outcome {
    let (result, with_scores) = combine(call, args, operation)?;
    let (scores, order) = match (result.is_forced(), with_scores) {
        (true, _) => (result.likeliest(), Order::Fixed),
        (false, true) => (result.adopt(shown_scores(call)), Order::Fixed),
        (false, false) => (result.likeliest(), Order::Any),
    };
    Ok(listing(ranked(&scores), order, with_scores))
}

pub fn store(call: &mut Call, args: &mut Args, operation: Operation) -> Outcome {
    let destination = args.next()?;
    let (result, _) = combine(call, args, operation)?;
    store_result(call, destination, result)
}

pub fn zintercard(call: &mut Call, args: &mut Args) -> Outcome {
    let size = members(&inputs(call, args)?, Operation::Intersection).len();
    call.overriding(args.len() > 2)?;
    Ok(size.min(args.final_limit()?).into())
}
