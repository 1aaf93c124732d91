//! Passes that remove, join and replace whole steps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use respcheck_models::{Bytes, Family};

use super::{SHRUNK, Shrinker};
use crate::check::cause::cursor_position;
use crate::check::incident::Incident;
use crate::check::plan::{Action, Plan, Request, Slot, Step};

/// A command that a plan has so often is there to make a value large.
const BULK: usize = 32;
/// So many steps or more are worth a sleep of so many milliseconds.
const SLEEP_WORTHY: usize = 8;
const SLEEP: i64 = 30;

pub(super) fn is(step: &Step, names: &[&str]) -> bool {
    step.command().is_some_and(|command| names.contains(&command.name))
}

/// Keeps the last step, and the others that `keep` accepts.
pub(super) fn keep_setup(plan: &mut Plan, keep: impl FnMut(&Step) -> bool) {
    let last = plan.pop();
    plan.retain(keep);
    plan.extend(last);
}

/// Takes an option and its value out of the steps that `is_meant` accepts.
fn drop_option(plan: &mut Plan, is_meant: impl Fn(&Step) -> bool, option: &[u8]) {
    for request in plan.iter_mut().filter(|it| is_meant(it)).filter_map(Step::request_mut) {
        if let Some(at) = request.argv.windows(2).rposition(|pair| pair[0] == option) {
            request.argv.drain(at..at + 2);
        }
    }
}

impl Shrinker<'_> {
    pub(super) fn drop_steps(&mut self) {
        self.attempt(|plan| keep_setup(plan, |_| false));
        // What came before the last fresh start seldom matters.
        if let Some(last) = self.best.iter().rev().skip(1).position(|step| is(step, &["del"])) {
            self.attempt(|plan| drop(plan.drain(..plan.len() - 1 - last)));
        }
        self.drop_incidents();
        self.drop_bulk();
        let keys: BTreeSet<Bytes> =
            self.best.last().iter().flat_map(|last| last.keys()).map(Vec::from).collect();
        let is_related = |step: &Step| {
            step.keys().is_empty() || step.keys().iter().any(|key| keys.contains(*key))
        };
        let is_read = |step: &Step| {
            step.command().is_some_and(|command| {
                !command.writes && !step.keys().is_empty() && command.family != Family::Transactions
            })
        };
        self.attempt(|plan| keep_setup(plan, is_related));
        self.attempt(|plan| keep_setup(plan, |step| !is_read(step)));
        self.attempt(|plan| plan.retain(|step| !is(step, &["multi", "exec", "discard", "watch"])));
        self.sleep_through_steps();
        let mut size = self.best.len().div_ceil(2);
        while size > 0 {
            let mut end = self.best.len() - 1;
            while end > 0 && !self.done {
                let start = end.saturating_sub(size);
                self.attempt(|plan| drop(plan.drain(start..end)));
                end = start.min(self.best.len() - 1);
            }
            // Pairs such as MULTI and EXEC go only together.
            size = if size == 3 { 2 } else { size / 2 };
        }
        for start in (0..self.best.len()).rev() {
            let partner =
                self.best.iter().skip(start).position(|step| is(step, &["exec", "discard"]));
            if let Some(offset) = partner.filter(|_| is(&self.best[start], &["multi"])) {
                self.attempt(|plan| drop((plan.remove(start + offset), plan.remove(start))));
            }
        }
    }

    /// Drops two steps that undo each other, or of which one only makes the other succeed.
    pub(super) fn drop_pairs(&mut self) {
        let setup = if self.best.len() <= SHRUNK { self.best.len() - 1 } else { 0 };
        let mut pairs = (0..setup).flat_map(|second| (0..second).map(move |first| (first, second)));
        pairs.any(|(first, second)| {
            self.attempt(|plan| drop((plan.remove(second), plan.remove(first))))
        });
    }

    /// Where only the time that steps take matters, as for an idle time, sleeps in their place.
    fn sleep_through_steps(&mut self) {
        if !self.best.last().is_some_and(|last| is(last, &["xinfo", "xpending"])) {
            return;
        }
        let mut size = self.best.len() / 2;
        while size >= SLEEP_WORTHY && self.best.len() > 2 * SLEEP_WORTHY {
            let sleep = Step { client: 0, action: Action::Advance(SLEEP) };
            let mut starts = (0..self.best.len() - size).rev().step_by(size / 2);
            if starts
                .any(|at| self.attempt(|plan| drop(plan.splice(at..at + size, [sleep.clone()]))))
            {
                size = size.min(self.best.len() / 2);
            } else {
                size /= 2;
            }
        }
    }

    /// Drops the commands that make a plan long, the commonest first, as each try of it is slow.
    fn drop_bulk(&mut self) {
        let name = |step: &Step| step.command().map(|command| command.name);
        let mut counts = BTreeMap::<_, usize>::new();
        self.best.iter().for_each(|step| *counts.entry(name(step)).or_default() += 1);
        let mut bulk = Vec::from_iter(counts.into_iter().filter(|&(_, count)| count >= BULK));
        bulk.sort_by_key(|&(_, count)| Reverse(count));
        for (dropped, _) in bulk {
            // The first may be what makes the key.
            self.attempt(|plan| {
                let mut seen = 0;
                keep_setup(plan, |step| {
                    seen += usize::from(name(step) == dropped);
                    name(step) != dropped || seen == 1
                });
            });
        }
    }

    /// Replaces the pages of a cursor walk by one request that repeats. Unlike them, it still comes
    /// to the end when the collection changes.
    pub(super) fn fold_walk(&mut self) {
        let Some((last, name)) =
            self.best.last().and_then(|last| Some((last, last.command()?.name)))
        else {
            return;
        };
        let is_page = |step: &Step| is(step, &[name]);
        let Some(cursor) = cursor_position(name) else { return };
        if self.best.iter().filter(|step| is_page(step)).count() < 2 {
            return;
        }
        let client = last.client;
        let mut argv = last.argv().to_vec();
        argv.iter_mut().skip(cursor).take(1).for_each(|word| *word = b"0".into());
        let slots = self.best.iter().filter_map(|step| step.request()?.saves);
        let slot: Slot = slots.max().map_or(0, |last| last.wrapping_add(1));
        let walk = Request::walk(argv, cursor, slot);
        self.attempt(|plan| {
            plan.retain(|step| !is_page(step));
            plan.push(Step { client, action: Action::Send(walk) });
        });
    }

    /// Drops an option from all the pages of a walk at once, since they must agree.
    pub(super) fn drop_walk_options(&mut self) {
        let is_page =
            |step: &Step| step.command().is_some_and(|it| cursor_position(it.name).is_some());
        for option in ["MATCH", "TYPE", "COUNT"].map(str::as_bytes) {
            self.attempt(|plan| drop_option(plan, is_page, option));
        }
    }

    /// A copy into another database and the SELECT that follows it go only together.
    pub(super) fn stay_in_one_database(&mut self) {
        self.attempt(|plan| {
            keep_setup(plan, |step| !is(step, &["select"]));
            drop_option(plan, |step| is(step, &["copy"]), b"DB");
        });
    }

    /// Lets a request that was woken find its data at once.
    pub(super) fn skip_wait(&mut self) {
        if let Some(at) = self.best.iter().rposition(Step::may_block) {
            let ends = (at + 2..=self.best.len()).rev().take(3);
            ends.into_iter().any(|end| self.attempt(|plan| plan[at..end].rotate_left(1)));
        }
    }

    /// Lets queued requests run where their EXEC is, after what other clients did meanwhile.
    pub(super) fn skip_queue(&mut self) {
        let last = |name| self.best.iter().rposition(|step| is(step, &[name]));
        if let Some((multi, exec)) = last("multi").zip(last("exec")).filter(|(a, b)| a < b) {
            self.attempt(|plan| {
                let client = plan.remove(exec).client;
                plan[multi + 1..exec].sort_by_key(|step| step.client == client);
                plan.remove(multi);
            });
        }
    }

    /// Aims at one client that sends nothing but literal requests.
    pub(super) fn simplify_clients(&mut self) {
        let unlink = |step: &mut Step| {
            if let Some(request) = step.request_mut() {
                *request = Request::new(std::mem::take(&mut request.argv));
            }
        };
        self.attempt(|plan| plan.iter_mut().for_each(unlink));
        self.attempt(|plan| plan.iter_mut().for_each(|step| step.client = 0));
        let clients: BTreeSet<_> = self.best.iter().map(|step| step.client).collect();
        for (rank, &client) in clients.iter().enumerate() {
            let renumber = |to| {
                move |plan: &mut Plan| {
                    plan.iter_mut()
                        .filter(|step| step.client == client)
                        .for_each(|step| step.client = to)
                }
            };
            (0..=rank).any(|to| to == client || self.attempt(renumber(to)));
        }
        for at in 0..self.best.len() {
            while let Some(&Step { action: Action::Advance(millis), .. }) = self.best.get(at) {
                let shorten = |to| move |plan: &mut Plan| plan[at].action = Action::Advance(to);
                // Any shorter, a sleep that stands for steps would work only sometimes.
                if millis == SLEEP
                    || ![1, millis / 2]
                        .into_iter()
                        .any(|to| to.abs() < millis.abs() && self.attempt(shorten(to)))
                {
                    break;
                }
            }
        }
    }

    /// Drops whole kinds of fault at once, since each one shifts the moments at which the others strike.
    fn drop_incidents(&mut self) {
        let kind = |step: &Step| match &step.action {
            Action::Simulate(Incident::Simulate) => None,
            Action::Simulate(incident) => Some(discriminant(incident)),
            _ => None,
        };
        for dropped in Vec::from_iter(self.best.iter().filter_map(kind)) {
            self.attempt(|plan| keep_setup(plan, |step| kind(step) != Some(dropped)));
        }
    }

    pub(super) fn simplify_incidents(&mut self) {
        for at in 0..self.best.len() {
            if let Some(&Step { action: Action::Simulate(incident), .. }) = self.best.get(at) {
                let mut simpler = incident.simpler().into_iter().map(Action::Simulate);
                simpler.any(|action| self.attempt(|plan| plan[at].action = action));
            }
        }
    }

    /// Joins neighbours that add to or remove from one key, as two RPUSHes into one.
    pub(super) fn merge_steps(&mut self) {
        let variadic = [
            "rpush", "lpush", "sadd", "srem", "hset", "hdel", "zadd", "zrem", "pfadd", "geoadd",
            "xdel", "mset", "del",
        ];
        for at in (1..self.best.len()).rev() {
            let Some([first, second]) = self.best.get(at - 1..=at) else { continue };
            let head = if is(first, &["mset", "del"]) { 1 } else { 2 };
            let heads = first.argv().get(..head).zip(second.argv().get(..head));
            if is(first, &variadic) && heads.is_some_and(|(first, second)| first == second) {
                self.attempt(|plan| {
                    let second = plan.remove(at);
                    plan[at - 1]
                        .request_mut()
                        .into_iter()
                        .for_each(|first| first.argv.extend_from_slice(&second.argv()[head..]));
                });
            }
        }
    }
}
