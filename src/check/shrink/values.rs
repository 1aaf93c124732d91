//! The pass that makes keys, keywords and values plain.

use std::collections::BTreeSet;

use respcheck_models::Bytes;

use super::Shrinker;
use crate::check::cause::{Class, keyword, plain_time};
use crate::check::plan::{Plan, Step};

/// Only so many arguments at each end of a request are worked on.
const REACH: usize = 16;
const WORDS: [&str; 3] = ["a", "b", "c"];
const NUMBERS: [&str; 3] = ["1", "2", "3"];
/// The least number of each size, and the largest that fit 53 and 63 bits.
const MAGNITUDES: [i128; 7] =
    [1000, 1 << 31, 1 << 32, (1 << 53) - 1, 1 << 53, (1 << 63) - 1, 1 << 63];

impl Shrinker<'_> {
    pub(super) fn simplify_values(&mut self) {
        self.attempt(|plan| plan.iter_mut().for_each(capitalize));
        self.rename_keys();
        // Each attempt that succeeds may cost a restart, so whole steps are tried before single values.
        let steps = self.best.len().min(REACH);
        if !self.attempt(|plan| plan.iter_mut().take(steps).for_each(make_plain)) {
            (0..steps).for_each(|at| {
                _ = self.attempt(|plan| plan.get_mut(at).into_iter().for_each(make_plain))
            });
        }
        self.separate_keys();
        for at in (0..self.best.len()).rev() {
            let length = self.best.get(at).map_or(0, |step| step.argv().len());
            for position in
                (1..length).filter(|&position| position <= REACH || length - position <= REACH / 4)
            {
                self.simplify_value(at, position);
            }
        }
    }

    fn rename_keys(&mut self) {
        let mut keys: Vec<Bytes> = Vec::new();
        for key in self.best.iter().flat_map(Step::keys) {
            if keys.len() < REACH && !keys.iter().any(|known| known == key) {
                keys.push(key.into());
            }
        }
        self.attempt(|plan| {
            for step in plan {
                for position in step
                    .command()
                    .map(|command| command.key_positions(step.argv()))
                    .unwrap_or_default()
                {
                    let name = keys
                        .iter()
                        .zip(plain_keys())
                        .find(|(key, _)| **key == step.argv()[position]);
                    name.inspect(|(_, name)| step.set(position, name));
                }
            }
        });
        for key in &keys {
            let name = self.fresh_key();
            if !is_plain_key(key) {
                self.simplify_key(key.clone(), name);
            }
        }
    }

    /// Gives a key the plain name, or else keeps as little of its own as will do.
    fn simplify_key(&mut self, mut key: Bytes, plain: Bytes) {
        let mut renames = |old: &[u8], new: &[u8]| {
            self.attempt(|plan| plan.iter_mut().for_each(|step| rename(step, old, new)))
        };
        if !renames(&key, &plain) && Class::of(&key) == Class::Long {
            while let Some(new) = plainer(&key).into_iter().find(|new| renames(&key, new)) {
                key = new;
            }
        }
    }

    fn fresh_key(&self) -> Bytes {
        let used: BTreeSet<_> = self.best.iter().flat_map(Step::keys).collect();
        plain_keys().find(|name| !used.contains(&name[..])).unwrap_or_default()
    }

    /// Where a request names one key twice, tries a second key: a missing one, a twin, then the plan's others.
    fn separate_keys(&mut self) {
        for at in (0..self.best.len()).rev().take(3) {
            let Some(step) = self.best.get(at).cloned() else { continue };
            let positions = step
                .command()
                .map(|command| command.key_positions(step.argv()))
                .unwrap_or_default();
            let is_repeated = |&&position: &&usize| {
                positions
                    .iter()
                    .any(|&other| other != position && step.argv()[other] == step.argv()[position])
            };
            let fresh = self.fresh_key();
            let named = step.keys();
            let others = self.best.iter().flat_map(Step::keys).filter(|key| !named.contains(key));
            let others: BTreeSet<Bytes> = others.take(REACH).map(Vec::from).collect();
            positions.iter().take(REACH).filter(is_repeated).any(|&position| {
                let key = &step.argv()[position];
                let mut twins: Plan = self.best[..at]
                    .iter()
                    .filter(|earlier| earlier.keys() == [key])
                    .cloned()
                    .collect();
                twins.iter_mut().for_each(|twin| rename(twin, key, &fresh));
                [Plan::new(), twins].into_iter().any(|twins| {
                    self.attempt(|plan| {
                        plan[at].set(position, &fresh);
                        plan.splice(at..at, twins);
                    })
                }) || others.iter().any(|other| self.attempt(|plan| plan[at].set(position, other)))
            });
        }
    }

    fn simplify_value(&mut self, at: usize, position: usize) {
        while let Some(step) = self.best.get(at).filter(|step| position < step.argv().len()) {
            let (argv, Some(command)) = (step.argv(), step.command()) else { return };
            let old = argv[position].clone();
            if command.key_positions(argv).contains(&position) {
                return;
            } else if keyword(command, &old).is_some() {
                // It may be a value that only looks like a keyword.
                let words = self.best.iter().flat_map(Step::argv);
                let repeats = words.filter(|&word| *word == old).count() > 1;
                [b"a", b"z"].iter().any(|&word| {
                    self.attempt(|plan| plan[at].set(position, word))
                        || repeats && self.attempt(|plan| replace(&mut plan[at], &old, word))
                        || repeats
                            && self.attempt(|plan| {
                                plan.iter_mut().for_each(|step| replace(step, &old, word))
                            })
                });
                return;
            }
            let deadline = plain_time(command, argv, position).map(str::as_bytes);
            // A request that wrongly blocks needs a long timeout, and the plainest of those is none.
            let for_ever = deadline.filter(|_| command.blocks).map(|_| &b"0"[..]);
            if deadline
                .into_iter()
                .chain(for_ever)
                .any(|plain| plain == old || self.attempt(|plan| plan[at].set(position, plain)))
            {
                return;
            }
            let simplified = plainer(&old).into_iter().any(|new| {
                self.attempt(|plan| plan.iter_mut().for_each(|step| replace(step, &old, &new)))
                    || self.attempt(|plan| plan[at].set(position, &new))
                    // A group's name may be the same as an ID that follows it.
                    || self.attempt(|plan| plan.iter_mut().for_each(|step| replace_first(step, &old, &new)))
            });
            if !simplified {
                return;
            }
        }
    }
}

/// Values to try in place of this one, plainest first. Each is plainer, so trying them ends.
/// None is odd in a new way, which could lead to another bug and hide this one.
fn plainer(old: &[u8]) -> Vec<Bytes> {
    let (class, text) = (Class::of(old), String::from_utf8_lossy(old));
    let number = text.trim().replace('_', "").parse::<f64>().ok();
    let plain = if number.is_some() { [NUMBERS, WORDS] } else { [WORDS, NUMBERS] };
    if let Some(rank) = plain[0].iter().position(|plain| *plain == text) {
        return plain[0][..rank].iter().map(|&plain| plain.into()).collect();
    }
    // The first of the other kind may be taken.
    let others = &plain[1][..if class == Class::Plain { 1 } else { 2 }];
    let mut candidates = Vec::from_iter(plain[0].iter().chain(others).map(|&it| String::from(it)));
    let sign = if old.starts_with(b"-") { -1 } else { 1 };
    if let Some(number) = number.filter(|number| number.is_finite()) {
        let whole = text.parse().unwrap_or(number as i128);
        candidates.extend((class <= Class::Fraction && number < 1.0).then(|| "0".into()));
        let is_tiny =
            matches!(class, Class::Fraction | Class::Exponent) && (0.0..1e-4).contains(&number);
        candidates.extend(is_tiny.then(|| "0.0001".into()));
        // An odd number may only have to be too large, as for a narrow bit field.
        candidates.push("999".into());
        candidates.extend((number < 0.0).then(|| "-1".into()));
        let sizes =
            MAGNITUDES.into_iter().filter(|size| size.unsigned_abs() <= whole.unsigned_abs());
        candidates.extend(sizes.flat_map(|size| [size, size * sign]).map(|size| size.to_string()));
        candidates.extend([
            (whole % (1 << 32) + (sign << 32)).to_string(),
            whole.to_string(),
            whole.unsigned_abs().to_string(),
        ]);
        // Where a huge number is needed, the least that will do may do only sometimes.
        candidates.extend((whole.unsigned_abs() < 1 << 24).then(|| (whole / 2).to_string()));
    }
    let models: &[&str] = match class {
        Class::Fraction | Class::Exponent => &["1.5", "1e0"],
        Class::Past31Bits => &["100000000", "4294967296"],
        Class::Past53Bits if text.starts_with("92233720368547") => &["9223372036854775807"],
        Class::LaxNumber => &["01", "+1", "-0"],
        Class::Underscored => &["1_0"],
        Class::Infinite if sign < 0 => &["-1", "inf", "-inf"],
        Class::Infinite => &["100000000", "9223372036854775807", "inf"],
        Class::Symbol(b'$' | b'*') => &["0"],
        _ if old.is_empty() => &["0"],
        Class::Symbol(b'-') => &["0", "[!"],
        Class::Symbol(b'+') => &["[z"],
        Class::Symbol(b'~') => &["="],
        Class::Pattern => &["*"],
        _ if matches!(old, [b'i' | b'u', b'0'..=b'9', ..]) => &["i1", "u1"],
        _ if old.starts_with(b"(") || old.starts_with(b"[") => {
            &["[!", "[z", "-", "+", "[a", "(1", "(a"]
        }
        _ => &[],
    };
    candidates.extend(models.iter().map(|&model| model.into()));
    candidates.extend(
        text.split_once('-').filter(|(ms, _)| ms.parse::<u64>().is_ok()).map(|(ms, _)| ms.into()),
    );
    candidates.extend(text.strip_prefix(['(', '#']).map(String::from));
    let mut candidates: Vec<Bytes> = candidates.into_iter().map(String::into_bytes).collect();
    if number.is_none() || class == Class::Long {
        candidates.push(vec![b'x'; old.len()]);
        let cuts = std::iter::successors(Some(old.len() / 2), |cut| (*cut > 1).then_some(cut / 2))
            .filter(|&cut| cut > 0);
        candidates.extend(cuts.map(|cut| old[..old.len() - cut].to_vec()));
        candidates.extend(
            old.get(old.len().div_ceil(2)..).filter(|rest| !rest.is_empty()).map(Vec::from),
        );
    }
    let is_basic =
        |value: &[u8]| WORDS.iter().chain(&NUMBERS).any(|plain| plain.as_bytes() == value);
    let oddness = |value: &[u8]| {
        // A cut to 32 bits shows on both sides of 2^32, and is one bug: let it settle on 2^32.
        let class = match Class::of(value) {
            Class::Past31Bits if !value.ends_with(b"2147483648") => Class::Past53Bits,
            class => class,
        };
        (
            class,
            !is_basic(value),
            value.len(),
            value.iter().any(|&byte| byte != b'x'),
            value.to_vec(),
        )
    };
    candidates.retain(|new| oddness(new) < oddness(old));
    candidates
}

/// Gives each of a short request's values its plainest form.
fn make_plain(step: &mut Step) {
    let Some(command) = step.command().filter(|_| step.argv().len() <= REACH) else { return };
    let keys = command.key_positions(step.argv());
    for position in (1..step.argv().len()).filter(|position| !keys.contains(position)) {
        let (argv, old) = (step.argv(), &step.argv()[position]);
        let plain = plain_time(command, argv, position)
            .map(Bytes::from)
            .or_else(|| plainer(old).into_iter().next());
        // A short word may be a unit or a type, which the next pass finds out one at a time.
        let is_word = old.len() <= 6 && !old.is_empty() && old.iter().all(u8::is_ascii_alphabetic);
        if let Some(plain) = plain.filter(|_| !is_word && keyword(command, old).is_none()) {
            step.set(position, &plain);
        }
    }
}

fn plain_keys() -> impl Iterator<Item = Bytes> {
    ["k".into()].into_iter().chain((2..).map(|number| format!("k{number}").into_bytes()))
}

fn is_plain_key(key: &[u8]) -> bool {
    matches!(key, [b'k'] | [b'k', b'2'..=b'9'])
}

fn capitalize(step: &mut Step) {
    let (command, keys) =
        (step.command(), step.command().map(|command| command.key_positions(step.argv())));
    let Some(((command, keys), request)) = command.zip(keys).zip(step.request_mut()) else {
        return;
    };
    for (position, argument) in request.argv.iter_mut().enumerate() {
        if position == 0 || (keyword(command, argument).is_some() && !keys.contains(&position)) {
            argument.make_ascii_uppercase();
        }
    }
}

/// Where `word` stands as a key, or else as a value. A time that happens to equal one is left alone.
fn positions_of(step: &Step, word: &[u8], as_key: bool) -> Vec<usize> {
    let (argv, Some(command)) = (step.argv(), step.command()) else { return Vec::new() };
    let keys = command.key_positions(argv);
    let found = (1..argv.len()).filter(|at| argv[*at] == word && keys.contains(at) == as_key);
    found.filter(|&at| as_key || plain_time(command, argv, at).is_none()).collect()
}

pub(super) fn rename(step: &mut Step, old: &[u8], new: &[u8]) {
    positions_of(step, old, true).into_iter().for_each(|at| step.set(at, new));
}

fn replace(step: &mut Step, old: &[u8], new: &[u8]) {
    positions_of(step, old, false).into_iter().for_each(|at| step.set(at, new));
}

fn replace_first(step: &mut Step, old: &[u8], new: &[u8]) {
    positions_of(step, old, false).into_iter().take(1).for_each(|at| step.set(at, new));
}

#[cfg(test)]
mod tests {
    use super::plainer;

    #[test]
    fn an_empty_number_and_an_empty_bound_each_have_a_plain_form() {
        assert!(plainer(b"").contains(&b"0".to_vec()));
        assert!(plainer(b"(").contains(&b"[!".to_vec()));
    }
}
