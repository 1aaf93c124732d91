//! Passes that reach the state of the failing request by a plainer way.

use respcheck_models::{Bytes, Family, Model, Now, Rules};

use super::items::added_elements;
use super::steps::{is, keep_setup};
use super::values::rename;
use super::{SHRUNK, Shrinker};
use crate::check::cause::cursor_position;
use crate::check::plan::{EPOCH, Plan, Step};

/// The plainest way to make each kind of key, plainest first. `K` is the key and `V` a value.
const CONSTRUCTORS: [&str; 8] = [
    "SET K V",
    "RPUSH K V",
    "SADD K V",
    "HSET K V V",
    "ZADD K 1 V",
    "XADD K 1 V V",
    "PFADD K V",
    "XGROUP CREATE K a 0 MKSTREAM",
];

pub fn is_constructor(name: &str) -> bool {
    constructor_rank(name) < CONSTRUCTORS.len()
}

fn constructor_rank(name: &str) -> usize {
    let is_named =
        |line: &&str| line.split(' ').next().is_some_and(|first| first.eq_ignore_ascii_case(name));
    CONSTRUCTORS.iter().position(is_named).unwrap_or(CONSTRUCTORS.len())
}

/// A constructor's request, with its values repeated for each of `values`.
fn construct(line: &str, key: &[u8], values: impl IntoIterator<Item = Bytes>) -> Vec<Bytes> {
    let (head, item) = line.split_once(" K ").unwrap_or_default();
    let mut argv: Vec<Bytes> = head.split(' ').map(Bytes::from).chain([key.into()]).collect();
    for value in values {
        argv.extend(
            item.split(' ').map(|word| if word == "V" { value.clone() } else { word.into() }),
        );
    }
    argv
}

/// The constructor of a write's own type, with as many elements as the write has arguments.
fn construct_several(line: &str, key: &[u8], write: &Step) -> Option<Vec<Bytes>> {
    let argv = construct(
        line,
        key,
        (2..write.argv().len()).map(|number| (number - 1).to_string().into_bytes()),
    );
    (respcheck_models::command(&argv[0])?.value_type() == write.command()?.value_type())
        .then_some(argv)
}

/// The RPUSHes of a write's elements, in either order.
fn as_lists(write: &Step) -> Vec<Vec<Bytes>> {
    let positions = added_elements(write);
    if positions.is_empty() || is(write, &["rpush"]) {
        return Vec::new();
    }
    let (key, elements) = (&write.argv()[1], positions.iter().map(|&at| write.argv()[at].clone()));
    let list = CONSTRUCTORS[1];
    vec![construct(list, key, elements.clone()), construct(list, key, elements.rev())]
}

/// The plan with each key made by plain writes, as its last step finds it. There is none if more than
/// the data can matter, as with a clock or a transaction.
pub fn without_history(plan: &[Step]) -> Option<Plan> {
    let ((last, setup), now) = (plan.split_last()?, Now::at(EPOCH));
    let (mut model, mut plainer) = (Model::new(Rules::reference()), Plan::new());
    for step in setup {
        let command = step.command().filter(|it| it.family != Family::Transactions)?;
        if matches!(command.name, "select" | "move") || cursor_position(command.name).is_some() {
            return None;
        } else if step.keys().is_empty() && !command.writes {
            plainer.push(step.clone());
        }
        model.judge(step.client, step.argv(), now, None);
    }
    let writes = model.construction(now)?.into_iter().map(|argv| Step::send(last.client, argv));
    Some(plainer.into_iter().chain(writes).chain([last.clone()]).collect())
}

impl Shrinker<'_> {
    /// Drops the detours by which keys came to hold what they do, such as a RENAME.
    pub(super) fn drop_history(&mut self) {
        let is_detour = |step: &Step| {
            let others = ["pexpire", "geoadd", "xreadgroup", "xdel"];
            let is_plain = |name| is_constructor(name) || others.contains(&name);
            step.command().is_some_and(|command| command.writes && !is_plain(command.name))
        };
        if self.best.iter().rev().skip(1).any(is_detour)
            && let Some(plainer) = without_history(&self.best)
        {
            let mut lasting = plainer.clone();
            keep_setup(&mut lasting, |step| !is(step, &["pexpire"]));
            [lasting, plainer]
                .into_iter()
                .any(|it| it.len() <= self.best.len() && self.attempt(|plan| *plan = it));
        }
    }

    /// Drops a write that only passes a value on, and makes the value under its later name.
    pub(super) fn skip_moves(&mut self) {
        for at in (0..self.best.len() - 1).rev().take(SHRUNK) {
            let write = self.best.get(at).filter(|it| it.command().is_some_and(|it| it.writes));
            let keys = Vec::from_iter(write.into_iter().flat_map(Step::keys).map(Bytes::from));
            let [first, second] = &keys[..] else { continue };
            [(first, second), (second, first)].into_iter().any(|(source, destination)| {
                self.attempt(|plan| {
                    plan.remove(at);
                    plan[..at].iter_mut().for_each(|step| rename(step, source, destination));
                })
            });
        }
    }

    /// Gives a key its deadline in the way that works for any type.
    pub(super) fn use_plain_deadlines(&mut self) {
        for at in (0..self.best.len() - 1).rev().take(SHRUNK) {
            let setters = ["getex", "expire", "expireat", "pexpireat"];
            let setter = self.best.get(at).filter(|step| is(step, &setters));
            if let Some([_, key, ..]) = setter.map(Step::argv) {
                let argv = construct("PEXPIRE K V", key, [b"3600000".into()]);
                self.attempt(|plan| plan[at] = Step::send(plan[at].client, argv));
            }
        }
    }

    /// Replaces the writes that set a key up by the plainest one that will do.
    pub(super) fn use_constructors(&mut self) {
        let is_write = |step: &Step| step.command().is_some_and(|command| command.writes);
        for at in (0..self.best.len()).rev().skip(1).take(6) {
            let Some(step) = self
                .best
                .get(at)
                .filter(|step| at + 1 < self.best.len() && is_write(step))
                .cloned()
            else {
                continue;
            };
            let rank = step.command().map_or(0, |command| constructor_rank(command.name));
            let is_plain = CONSTRUCTORS
                .get(rank)
                .is_some_and(|line| line.split(' ').count() == step.argv().len());
            for key in step.keys().into_iter().take(2) {
                let sets_up = |step: &Step| step.keys() == [key] && !is(step, &["watch"]);
                let earlier = self.best[..at].iter().any(sets_up);
                let lines =
                    &CONSTRUCTORS[..if is_plain && !earlier { rank } else { CONSTRUCTORS.len() }];
                let singles = lines
                    .iter()
                    .flat_map(|line| ["a", "1"].map(|value| construct(line, key, [value.into()])));
                // Some bugs need several elements, however they got there.
                let of_type = CONSTRUCTORS[1..5]
                    .iter()
                    .filter(|_| rank == CONSTRUCTORS.len() && step.argv().len() > 3);
                let several = of_type.flat_map(|line| construct_several(line, key, &step));
                let replaced = singles.chain(several).chain(as_lists(&step)).any(|argv| {
                    let constructor = Step::send(step.client, argv);
                    let is_plainer =
                        constructor.command().is_some_and(|it| constructor_rank(it.name) < rank);
                    self.attempt(|plan| {
                        plan[at] = constructor.clone();
                        let rest = plan.split_off(at);
                        plan.retain(|earlier| !sets_up(earlier));
                        plan.extend(rest);
                    }) || is_plainer
                        && is(&constructor, &["set"])
                        && self.attempt(|plan| plan[at] = constructor)
                });
                if replaced {
                    break;
                }
            }
        }
    }
}
