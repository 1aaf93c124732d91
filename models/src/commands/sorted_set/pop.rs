//! Taking the lowest or highest members.

use super::{remove_members, scores};
use crate::commands::prelude::*;
use crate::value::sorted_set::ranked;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Min,
    Max,
}

fn end(args: &mut Args) -> Result<End> {
    match args.keyword().as_deref() {
        Some("MIN") => Ok(End::Min),
        Some("MAX") => Ok(End::Max),
        _ => fail(SYNTAX),
    }
}

/// Removes up to `count` members, and returns each with its score.
fn pop(call: &mut Call, key: &[u8], end: End, count: usize) -> Result<Vec<(Bytes, Expect)>> {
    let mut members = ranked(scores(call, key)?);
    if end == End::Max {
        members.reverse();
    }
    let popped = members.into_iter().take(count);
    let (names, scores): (Vec<_>, Vec<_>) =
        popped.map(|(member, score)| (member.clone(), Expect::score(score))).unzip();
    remove_members(call, key, &names)?;
    Ok(names.into_iter().zip(scores).collect())
}

pub fn zpop(call: &mut Call, args: &mut Args, end: End) -> Outcome {
    match args.rest() {
        [key] => Ok(pop(call, key, end, 1)?.pop().map_or(Expect::empty(), Into::into)),
        [key, text] => {
            Ok(Expect::many(Shape::Pairs, Order::Fixed, pop(call, key, end, count(text)?)?))
        }
        _ => fail(SYNTAX),
    }
}

pub fn bzpop(call: &mut Call, args: &mut Args, end: End) -> Outcome {
    let keys = args.take(args.len() - 1)?;
    let timeout = call.timeout_in_seconds(args.next()?)?;
    for key in call.keys_to_try(keys) {
        if let Some((member, score)) = pop(call, key, end, 1)?.pop() {
            return Ok(Expect::array([key.into(), member.into(), score]));
        }
    }
    call.block(keys, timeout)
}

pub fn zmpop(call: &mut Call, args: &mut Args) -> Outcome {
    let (keys, end, count) = args.multi_pop(end)?;
    Ok(pop_first(call, keys, end, count)?.unwrap_or(Expect::NullArray))
}

pub fn bzmpop(call: &mut Call, args: &mut Args) -> Outcome {
    let timeout = args.next()?;
    let (keys, end, count) = args.multi_pop(end)?;
    let timeout = call.timeout_in_seconds(timeout)?;
    pop_first(call, call.keys_to_try(keys), end, count)?
        .map_or_else(|| call.block(keys, timeout), Ok)
}

fn pop_first(call: &mut Call, keys: &[Bytes], end: End, count: usize) -> Result<Option<Expect>> {
    for key in keys {
        let popped = pop(call, key, end, count)?;
        if !popped.is_empty() {
            return Ok(Some((key, Expect::array(popped)).into()));
        }
    }
    Ok(None)
}
