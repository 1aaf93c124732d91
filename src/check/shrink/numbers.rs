//! The passes that move numbers together, where only their order or distance matters.

use std::collections::BTreeSet;
use std::slice;

use super::Shrinker;
use super::items::added_elements;
use super::steps::is;
use crate::check::cause::plain_time;
use crate::check::plan::Step;

/// Numbers from here on are offsets, which move by whole bytes.
const FAR: i64 = 64;
const MOST_STEPS: usize = 8;

impl Shrinker<'_> {
    /// Cuts a large value and the numbers that go with its size, such as an index just past its end.
    pub(super) fn cut_with_numbers(&mut self) {
        let largest = |plan: &[Step]| plan.iter().map(size).max().unwrap_or(0);
        let mut cut = largest(&self.best).saturating_sub(2);
        while cut > 0 && self.best.len() <= MOST_STEPS {
            let others = self.best.iter().filter(|step| size(step) <= cut);
            let most = others.flat_map(numbers).map(|it| it.1.unsigned_abs()).max().unwrap_or(0);
            // A number counts elements, bytes or bits.
            let mut amounts = [cut, 8 * cut].into_iter().filter(|&amount| amount as u64 <= most);
            if amounts.any(|amount| self.attempt(|plan| cut_down(plan, cut, amount as i64))) {
                cut = cut.min(largest(&self.best).saturating_sub(2));
            } else {
                cut /= 2;
            }
        }
    }

    /// An index from the end may do as well from the start.
    pub(super) fn count_from_the_start(&mut self) {
        let Some((last, setup)) = self.best.split_last().filter(|it| it.1.len() < MOST_STEPS)
        else {
            return;
        };
        // A length is in elements, bytes or bits. SETBIT makes a string of a few bytes.
        let sizes = setup.iter().map(|step| size(step) as i64).chain(1..=3);
        let lengths = BTreeSet::from_iter(sizes.flat_map(|size| [size, 8 * size]));
        let (end, negatives) = (setup.len(), numbers(last).into_iter().filter(|it| it.1 < 0));
        for (at, number) in Vec::from_iter(negatives) {
            lengths.iter().map(|length| length + number).filter(|&index| index >= 0).any(|index| {
                let word = index.to_string();
                self.attempt(|plan| {
                    plan.iter_mut().skip(end).for_each(|it| it.set(at, word.as_bytes()))
                })
            });
        }
    }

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
        let up = |it| it + i64::from((0..FAR).contains(&it));
        for at in 0..self.best.len() {
            if self.best.get(at).is_some_and(|step| numbers(step).iter().any(|it| it.1 == 0)) {
                _ = self.attempt(|plan| shift(slice::from_mut(&mut plan[at]), up))
                    || self.attempt(|plan| shift(plan, up));
            }
        }
    }
}

/// How many elements or bytes a plain write has.
fn size(step: &Step) -> usize {
    match step.argv() {
        [_, _, value] if is(step, &["set", "append"]) => value.len(),
        _ => added_elements(step).len(),
    }
}

fn cut_down(plan: &mut [Step], cut: usize, amount: i64) {
    for step in plan {
        let (is_large, elements) = (size(step) > cut, added_elements(step));
        match (step.request_mut().filter(|_| is_large), &elements[..]) {
            (Some(write), [first, second, ..]) => {
                write.argv.truncate(write.argv.len() - cut * (second - first))
            }
            (Some(write), _) => drop(write.argv[2].drain(..cut)),
            (None, _) => shift(slice::from_mut(step), |it| {
                if it.saturating_abs() >= amount { it - amount * it.signum() } else { it }
            }),
        }
    }
}

/// The positions and values of a request's plain integers. Keys and bits are left out, and so are
/// times: a short one would make the script a race.
fn numbers(step: &Step) -> Vec<(usize, i64)> {
    let (argv, Some(command)) = (step.argv(), step.command()) else { return Vec::new() };
    let keys = command.key_positions(argv);
    let is_bit = |at| matches!((command.name, at), ("setbit", 3) | ("bitpos", 2));
    let is_free =
        |at| !keys.contains(&at) && !is_bit(at) && plain_time(command, argv, at).is_none();
    let words = argv.iter().enumerate().skip(1).filter(|&(at, _)| is_free(at));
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
