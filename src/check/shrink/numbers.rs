//! The pass that moves numbers together, where only their order or distance matters.

use std::slice;

use super::Shrinker;
use crate::check::plan::Step;

/// Numbers from here on are offsets, which move by whole bytes.
const FAR: i64 = 64;
const MOST_STEPS: usize = 8;

impl Shrinker<'_> {
    pub(super) fn shift_numbers(&mut self) {
        if self.best.len() > MOST_STEPS {
            return;
        }
        let far = self.best.iter().flat_map(numbers).map(|(_, it)| it).filter(|&it| it >= FAR);
        if let Some(least) = far.min() {
            self.attempt(|plan| {
                shift(plan, |it| if it >= FAR { it - least / 8 * 8 + 8 } else { it })
            });
        }
        // Zero is a class of its own.
        for at in 0..self.best.len() {
            if self.best.get(at).is_some_and(|step| numbers(step).iter().any(|it| it.1 == 0)) {
                let up = |it| it + i64::from((0..FAR).contains(&it));
                self.attempt(|plan| shift(slice::from_mut(&mut plan[at]), up));
            }
        }
    }
}

/// The positions and values of a request's plain integers, keys aside.
fn numbers(step: &Step) -> Vec<(usize, i64)> {
    let keys = step.command().map(|it| it.key_positions(step.argv())).unwrap_or_default();
    let words = step.argv().iter().enumerate().filter(|(at, _)| !keys.contains(at));
    let integer = |word: &[u8]| {
        let number: i64 = str::from_utf8(word).ok()?.parse().ok()?;
        (number.to_string().as_bytes() == word).then_some(number)
    };
    words.filter_map(|(at, word)| Some((at, integer(word)?))).collect()
}

fn shift(steps: &mut [Step], change: impl Fn(i64) -> i64) {
    for step in steps {
        for (at, number) in numbers(step).into_iter().filter(|&(_, it)| change(it) != it) {
            step.set(at, change(number).to_string().as_bytes());
        }
    }
}
