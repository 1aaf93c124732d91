//! SORT and SORT_RO, with the keys that their patterns reach.

use crate::check::generate::prelude::*;
use crate::check::generate::words::decimal;

const SORTABLE: [Family; 3] = [Family::List, Family::Set, Family::SortedSet];

/// Patterns that reach the keys which [`attach`] makes.
const USUAL: &[&str] = &["w_*", "w_*", "h_*->f", "h_*->f", "h_*->g"];
/// Patterns that are constant, reach nothing or the wrong type, or have odd stars and arrows.
const UNUSUAL: &[&str] = &[
    "nosort", "nosort", "#", "", "*", "k*", "k*->a", "no_*", "h_*", "w_*->f", "h_*->", "h_*->no",
    "h_*->*", "h_1->f", "w_1", "w_**", "*_1", "->*", "#*",
];

/// What elements and weights look like.
#[derive(Clone, Copy, PartialEq)]
enum Texts {
    Digits,
    Numbers,
    /// Small letters and digits, on whose order all locales agree.
    Plain,
    Any,
}

pub fn arguments(g: &mut Draft) -> Words {
    let family = g.pick(&SORTABLE);
    let key = g.key(family);
    let storing = if g.name == "sort" { 35 } else { 2 };
    let (alpha, sorts_by, stores) = (g.chance(40), g.chance(45), g.chance(storing));
    let texts = |g: &mut Draft| match alpha {
        true => g.pick(&[Texts::Digits, Texts::Plain, Texts::Plain, Texts::Any]),
        false => g.weighted(&[(9, Texts::Digits), (9, Texts::Numbers), (1, Texts::Any)]),
    };
    // What is stored cannot be known if weights tie as text, so those must all differ.
    let distinct = alpha && sorts_by && stores;
    let elements = if distinct || g.chance(65) {
        let style = if sorts_by && g.chance(40) { Texts::Plain } else { texts(g) };
        rebuild(g, key, family, style)
    } else {
        let span = g.sketch(key).span;
        (0..span.min(20)).map(|index| g.nth_member(index)).collect()
    };
    let gets: Words = (0..g.pick(&[0, 0, 0, 1, 1, 2, 3])).map(|_| pattern(g, 25)).collect();
    if sorts_by || !gets.is_empty() {
        let style = texts(g);
        attach(g, &elements, style, distinct);
    }

    let size = g.size(key);
    let by = if distinct { "w_*".into() } else { pattern(g, 0) };
    let mut options = vec![
        words![sorts_by.then_some(("BY", by))],
        words![g.chance(45).then(|| ("LIMIT", offset(g, size), g.count(size)))],
        words![g.chance(60).then(|| g.either(&["DESC", "DESC", "ASC"]))],
        words![alpha.then_some("ALPHA")],
    ];
    options.extend(gets.into_iter().map(|get| words!["GET", get]));
    if !(alpha && stores) && g.chance(4) {
        options.push(words!["BY", pattern(g, 0)]);
    }
    if stores {
        let destination = g.destination(Family::List);
        g.replace(destination, Family::List, size);
        options.push(words!["STORE", destination]);
    }
    if g.chance(50) {
        g.shuffle(&mut options);
    }
    words![key, options]
}

fn offset(g: &mut Draft, size: usize) -> i64 {
    if g.chance(30) { g.index(size) } else { g.between(0, size as i64 / 2) }
}

fn pattern(g: &mut Draft, percent_itself: usize) -> Bytes {
    let patterns = if g.chance(65) { USUAL } else { UNUSUAL };
    if g.chance(percent_itself) { "#" } else { g.pick(patterns) }.into()
}

fn text(g: &mut Draft, style: Texts, among: usize) -> Bytes {
    match style {
        Texts::Digits => decimal(g.below(among.max(12))),
        Texts::Numbers => g.float(),
        Texts::Plain => {
            (0..g.below(4) + among.ilog2() as usize / 2).map(|_| g.pick(b"abe019")).collect()
        }
        Texts::Any => g.value(),
    }
}

/// Gives the key new elements, as many as it had.
fn rebuild(g: &mut Draft, key: Key, family: Family, style: Texts) -> Words {
    let size = g.size(key).max(2) + g.below(4);
    let elements: Words = (0..size).map(|_| text(g, style, size)).collect();
    g.send(words!["DEL", key]);
    let scored =
        |g: &mut Draft| elements.iter().map(|element| (g.float(), element)).collect::<Vec<_>>();
    let write = match family {
        Family::List => words!["RPUSH", key, elements.clone()],
        Family::Set => words!["SADD", key, elements.clone()],
        _ => words!["ZADD", key, scored(g)],
    };
    g.send(write);
    g.replace(key, family, size);
    elements
}

/// Gives most elements a string `w_…`, and a few a hash `h_…`, until the command is over.
fn attach(g: &mut Draft, elements: &[Bytes], style: Texts, distinct: bool) {
    let (mut strings, mut names) = (Words::new(), Words::new());
    for (index, element) in elements.iter().enumerate() {
        let [string, hash] = [b"w_", b"h_"].map(|prefix| [prefix, &element[..]].concat());
        if distinct || g.chance(85) {
            let mut weight = text(g, style, elements.len());
            if distinct {
                weight.extend(format!("z{index}").bytes());
            }
            strings.extend([string.clone(), weight]);
            names.push(string);
        }
        if index < 6 && g.chance(70) {
            let (weight, other) =
                (text(g, style, elements.len()), g.chance(40).then(|| ("g", g.value())));
            g.send(words!["HSET", &hash, "f", weight, other]);
            names.push(hash);
        }
    }
    if strings.is_empty() {
        return;
    }
    g.send(words!["MSET", strings]);
    if !distinct && g.profile.virtual_clock && g.chance(10) {
        // A weight that has expired, though nothing has looked at it yet.
        let name = g.pick(&names);
        let expires_field = name.starts_with(b"h_") && g.chance(50);
        g.send(if expires_field {
            words!["HPEXPIRE", name, 1, "FIELDS", 1, "f"]
        } else {
            words!["PEXPIRE", name, 1]
        });
        g.advance(2);
    }
    g.then.push(words!["DEL", names]);
}
