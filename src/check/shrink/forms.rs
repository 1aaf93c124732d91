//! The pass that says the same in a plainer form, which no removal alone leads to.

use std::collections::BTreeSet;

use respcheck_models::Bytes;

use super::Shrinker;
use super::steps::is;
use crate::check::cause::item_positions;
use crate::check::plan::{Plan, Step};

/// A keyword, how many arguments it takes, and what may stand in its place.
const FORMS: [(&str, usize, &[&str]); 11] = [
    ("BYBOX", 1, &["BYRADIUS"]),
    ("BYBOX", 2, &["BYRADIUS", "1"]),
    ("BYBOX", 2, &["BYRADIUS", "100000000"]),
    ("FROMLONLAT", 2, &["FROMMEMBER", "a"]),
    ("FROMLONLAT", 2, &["FROMMEMBER", "1"]),
    ("BYLEX", 0, &[]),
    ("BYLEX", 0, &["BYSCORE"]),
    ("MINID", 0, &["MAXLEN"]),
    ("MINID", 1, &["MAXLEN", "0"]),
    ("MINID", 1, &["MAXLEN", "1"]),
    ("RIGHT", 0, &["LEFT"]),
];

/// Changes a plan, given the step and the position of a keyword.
type Recast = fn(&mut Plan, usize, usize);

/// Keywords that a request can do without once its data is changed to suit.
const RECASTS: [(&str, Recast); 11] = [
    ("BY", sort_the_weights),
    ("SET", read_the_field),
    ("INCRBY", read_the_field),
    ("GET", read_on_its_own),
    ("BY", sort_by_numbers),
    ("BYBOX", keep_the_width),
    ("LT", negate_the_scores),
    ("DESC", reverse_the_data),
    ("ALPHA", number_the_elements),
    ("FROMLONLAT", store_the_centre),
    ("MATCH", match_a_prefix),
];

impl Shrinker<'_> {
    pub(super) fn use_plainer_forms(&mut self) {
        for at in (0..self.best.len()).rev() {
            for (keyword, arguments, plainer) in FORMS {
                let Some(start) = self.position(at, keyword) else { continue };
                self.attempt(|plan| {
                    splice(&mut plan[at], start, 1 + arguments, plainer);
                    let is_bound =
                        |word: &&mut Bytes| matches!(word[..], [b'[' | b'(', ..] | [b'-' | b'+']);
                    words(&mut plan[at]).filter(is_bound).for_each(|bound| *bound = b"1".into());
                });
            }
            if at + 1 < self.best.len()
                && is(&self.best[at], &["xreadgroup", "xclaim", "xautoclaim"])
            {
                self.attempt(|plan| only_name_the_consumer(&mut plan[at]));
            }
            for (keyword, recast) in RECASTS {
                if let Some(start) = self.position(at, keyword) {
                    self.attempt(|plan| recast(plan, at, start));
                }
            }
        }
    }

    fn position(&self, at: usize, keyword: &str) -> Option<usize> {
        let argv = self.best.get(at)?.argv();
        argv.iter().rposition(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
    }
}

fn words(step: &mut Step) -> impl Iterator<Item = &mut Bytes> {
    step.request_mut().into_iter().flat_map(|request| &mut request.argv)
}

/// Replaces up to so many arguments, and gives them.
fn splice(step: &mut Step, start: usize, count: usize, new: &[&str]) -> Vec<Bytes> {
    let Some(request) = step.request_mut() else { return Vec::new() };
    let [start, end] = [start, start + count].map(|at| at.min(request.argv.len()));
    request.argv.splice(start..end, new.iter().map(|&word| word.into())).collect()
}

/// A read or a claim also makes its consumer, which may be all that matters.
fn only_name_the_consumer(step: &mut Step) {
    if let ([key], Some(names)) = (&step.keys()[..], step.argv().get(2..4)) {
        let head = [&b"XGROUP"[..], b"CREATECONSUMER", key].map(Bytes::from);
        *step = Step::send(step.client, [&head, names].concat());
    }
}

fn keep_the_width(plan: &mut Plan, at: usize, start: usize) {
    splice(&mut plan[at], start + 2, 1, &[]);
    splice(&mut plan[at], start, 1, &["BYRADIUS"]);
}

fn reverse_the_data(plan: &mut Plan, at: usize, start: usize) {
    splice(&mut plan[at], start, 1, &[]);
    let pushes = plan[..at].iter_mut().filter(|step| is(step, &["rpush"]));
    let elements = pushes.filter_map(|push| push.request_mut()?.argv.get_mut(2..));
    elements.for_each(<[Bytes]>::reverse);
}

fn negate_the_scores(plan: &mut Plan, at: usize, start: usize) {
    if is(&plan[at], &["zadd"]) {
        splice(&mut plan[at], start, 1, &["GT"]);
        for step in plan.iter_mut().filter(|step| is(step, &["zadd"])) {
            let members = step.command().map(|zadd| item_positions(zadd, step.argv()));
            for score in members.into_iter().flatten().map(|member| member - 1) {
                match step.argv()[score].clone().as_slice() {
                    b"0" => {}
                    [b'-', size @ ..] => step.set(score, size),
                    size => step.set(score, &[b"-", size].concat()),
                }
            }
        }
    }
}

fn read_the_field(plan: &mut Plan, at: usize, start: usize) {
    if is(&plan[at], &["bitfield"]) {
        splice(&mut plan[at], start + 3, 1, &[]);
        splice(&mut plan[at], start, 1, &["GET"]);
    }
}

/// What comes before a BITFIELD's last read may only set the string up.
fn read_on_its_own(plan: &mut Plan, at: usize, start: usize) {
    if is(&plan[at], &["bitfield"]) && start > 2 {
        let mut setup = plan[at].clone();
        splice(&mut setup, start, usize::MAX - start, &[]);
        splice(&mut plan[at], 2, start - 2, &[]);
        plan.insert(at, setup);
    }
}

fn sort_the_weights(plan: &mut Plan, at: usize, start: usize) {
    splice(&mut plan[at], start, 2, &[]);
    let setters = plan[..at].iter().filter(|step| is(step, &["set", "hset"]));
    let weights = Vec::from_iter(setters.filter_map(|step| step.argv().last().cloned()));
    let Some(push) = plan[..at].iter_mut().find(|step| is(step, &["rpush"])) else { return };
    words(push).skip(2).zip(weights).for_each(|(element, weight)| *element = weight);
}

fn sort_by_numbers(plan: &mut Plan, at: usize, start: usize) {
    splice(&mut plan[at], start, 1, &[]);
    number_the_elements(plan, at, start);
}

/// SORT's patterns make keys of elements, so those are renamed with them.
fn number_the_elements(plan: &mut Plan, at: usize, start: usize) {
    splice(&mut plan[at], start, 1, &[]);
    let pushes = plan[..at].iter().filter(|step| is(step, &["rpush"]));
    let elements = BTreeSet::from_iter(pushes.flat_map(|push| push.argv().iter().skip(2).cloned()));
    for word in plan[..at].iter_mut().flat_map(|step| words(step).skip(1)) {
        let stem = word.iter().position(|&byte| byte == b'_').map_or(0, |end| end + 1);
        if let Some(rank) = elements.iter().position(|element| *element == word[stem..]) {
            word.splice(stem.., (rank + 1).to_string().into_bytes());
        }
    }
}

fn store_the_centre(plan: &mut Plan, at: usize, start: usize) {
    let Some(key) = plan[at].keys().pop().map(Vec::from) else { return };
    let centre = splice(&mut plan[at], start, 3, &["FROMMEMBER", "centre"]).split_off(1);
    let argv = [vec![b"GEOADD".into(), key], centre, vec![b"centre".into()]].concat();
    plan.insert(at, Step::send(plan[at].client, argv));
}

/// A pattern that is only the start of the one element: the plainest that must not match.
fn match_a_prefix(plan: &mut Plan, at: usize, start: usize) {
    splice(&mut plan[at], start, 2, &["MATCH", "a"]);
    for step in &mut plan[..at] {
        let element = if is(step, &["zadd"]) { 3 } else { 2 };
        words(step).skip(element).take(1).for_each(|word| *word = b"ab".into());
    }
}
