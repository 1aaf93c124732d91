//! The pass that puts a request's items in order, so that a repeat stays only if the bug needs it.

use std::collections::BTreeSet;

use respcheck_models::Bytes;

use super::Shrinker;
use crate::check::cause::{disorder, item_positions, stream_id};
use crate::check::plan::Step;

const MOST_STEPS: usize = 16;

impl Shrinker<'_> {
    pub(super) fn order_items(&mut self) {
        for at in (0..self.best.len()).rev().take(MOST_STEPS) {
            if self.best.get(at).is_some_and(is_disordered) {
                self.attempt(|plan| order(&mut plan[at]));
            }
        }
    }
}

pub(super) fn is_disordered(step: &Step) -> bool {
    step.command().is_some_and(|command| disorder(command, step.argv()).is_some())
}

/// Puts unused numbers in place of repeats, and sorts IDs.
fn order(step: &mut Step) {
    let Some(command) = step.command() else { return };
    let positions = item_positions(command, step.argv());
    let mut items = Vec::from_iter(positions.iter().map(|&at| step.argv()[at].clone()));
    let named = BTreeSet::from_iter(items.clone());
    let numbers = (1..).map(|number: usize| Bytes::from(number.to_string()));
    let (mut unused, mut seen) = (numbers.filter(|it| !named.contains(it)), BTreeSet::new());
    for item in items.iter_mut().filter(|item| !seen.insert(item.to_vec())) {
        *item = unused.next().unwrap_or_default();
    }
    if command.value_type() == Some("stream") {
        items.sort_by_key(|item| stream_id(item));
    }
    positions.into_iter().zip(items).for_each(|(at, item)| step.set(at, &item));
}

/// Where a write that only adds to a collection has its elements.
pub(super) fn added_elements(write: &Step) -> Vec<usize> {
    let Some(command) = write.command() else { return Vec::new() };
    match command.name {
        "rpush" | "lpush" => (2..write.argv().len()).collect(),
        "sadd" | "hset" | "zadd" | "geoadd" => item_positions(command, write.argv()),
        _ => Vec::new(),
    }
}
