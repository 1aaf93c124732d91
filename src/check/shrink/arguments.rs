//! The pass that removes options and items from requests.

use std::ops::Range;

use respcheck_models::Bytes;

use super::Shrinker;
use crate::check::plan::{Plan, Step};

/// In a request this short, every run of a few arguments is tried.
const SHORT: usize = 32;
/// Items take one, two or three arguments, so runs of a multiple of six keep them whole.
const WHOLE_ITEMS: usize = 6;
/// A bug that needs a size fails every removal, so each run length gets only so many.
const MISSES: usize = 8;

impl Shrinker<'_> {
    pub(super) fn drop_arguments(&mut self) {
        for at in (0..self.best.len()).rev() {
            let mut size = self.length(at) / 2 / WHOLE_ITEMS * WHOLE_ITEMS;
            while size > 0 {
                self.drop_runs(at, size, size);
                size = size / 2 / WHOLE_ITEMS * WHOLE_ITEMS;
            }
            for size in [6, 5, 4, 3, 2, 1, 2] {
                self.drop_runs(at, size, if self.length(at) > SHORT { size } else { 1 });
            }
            self.drop_paired_keys(at);
            self.drop_weighted_keys(at);
        }
    }

    fn length(&self, at: usize) -> usize {
        self.best.get(at).map_or(0, |step| step.argv().len())
    }

    /// Tries to remove each run of `size` arguments, from the end, `stride` apart.
    fn drop_runs(&mut self, at: usize, size: usize, stride: usize) {
        let (mut end, mut misses) = (self.length(at), 0);
        while end > size && end <= self.length(at) && (self.length(at) <= SHORT || misses < MISSES)
        {
            if self.drop_run(at, end - size..end) {
                end -= size;
            } else {
                (end, misses) = (end - stride, misses + 1);
            }
        }
    }

    fn drop_run(&mut self, at: usize, run: Range<usize>) -> bool {
        let argv = self.best[at].argv();
        let least =
            self.best[at].command().map_or(0, |command| command.arity.unsigned_abs() as usize);
        if argv.len() >= least && argv.len() - run.len() < least {
            return false;
        }
        // A count such as numkeys or FIELDS n must go down with what it counts.
        let recounts: Vec<_> = (1..run.start.min(SHORT))
            .flat_map(|position| [1, 2].map(|width| (position, width)))
            .filter_map(|(position, width)| {
                let count: usize = str::from_utf8(&argv[position]).ok()?.parse().ok()?;
                let counted =
                    position + 1..(position + 1).checked_add(count.checked_mul(width)?)?;
                let fits = run.len().is_multiple_of(width)
                    && run.len() < counted.len()
                    && (run.end..=argv.len()).contains(&counted.end);
                fits.then(|| (position, count - run.len() / width))
            })
            .take(2)
            .collect();
        self.attempt(|plan| remove(plan, at, run.clone()))
            || recounts.into_iter().any(|(position, count)| {
                self.attempt(|plan| {
                    remove(plan, at, run.clone());
                    argv_mut(plan, at, |argv| argv[position] = count.to_string().into_bytes());
                })
            })
    }

    /// ZUNION and its kin count their keys, and list a weight for each.
    fn drop_weighted_keys(&mut self, at: usize) {
        for index in (0..self.length(at).min(SHORT)).rev() {
            let argv = self.best.get(at).map_or(&[][..], Step::argv);
            let Some(weights) = argv.iter().position(|word| word.eq_ignore_ascii_case(b"WEIGHTS"))
            else {
                return;
            };
            let count_at = if argv[0].to_ascii_uppercase().ends_with(b"STORE") { 2 } else { 1 };
            let count = str::from_utf8(&argv[count_at.min(weights)]).ok();
            let count: usize = count.and_then(|text| text.parse().ok()).unwrap_or_default();
            let (key, weight) = (count_at + 1 + index, weights + 1 + index);
            if index < count && key < weights && weight < argv.len() {
                self.attempt(|plan| {
                    [weight, key].into_iter().for_each(|gone| remove(plan, at, gone..gone + 1));
                    plan[at].set(count_at, (count - 1).to_string().as_bytes());
                });
            }
        }
    }

    /// XREAD lists its keys and then as many IDs.
    fn drop_paired_keys(&mut self, at: usize) {
        let Some(step) = self.best.get(at) else { return };
        let keys = step.command().map_or_default(|command| command.key_positions(step.argv()));
        if keys.len() > 1
            && keys.last().is_some_and(|last| last + keys.len() + 1 == step.argv().len())
        {
            keys.iter().rev().any(|&key| {
                self.attempt(|plan| {
                    [key + keys.len(), key]
                        .into_iter()
                        .for_each(|position| remove(plan, at, position..position + 1))
                })
            });
        }
    }
}

fn argv_mut(plan: &mut Plan, at: usize, change: impl FnOnce(&mut Vec<Bytes>)) {
    if let Some(request) = plan[at].request_mut() {
        change(&mut request.argv);
    }
}

fn remove(plan: &mut Plan, at: usize, run: Range<usize>) {
    let Some(request) = plan[at].request_mut() else { return };
    request.argv.drain(run.clone());
    request.unlink(run.clone());
    for (position, _) in request.uses.iter_mut().filter(|(position, _)| *position >= run.end) {
        *position -= run.len();
    }
}
