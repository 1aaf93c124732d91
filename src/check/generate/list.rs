//! Requests of the list family.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[
    ("blmove", 3, |g| words![source_and_destination(g), side(g), side(g), g.timeout()]),
    ("blmpop", 3, |g| words![g.timeout(), multi_pop(g)]),
    ("blpop", 2, |g| words![sources(g), g.timeout()]),
    ("brpop", 2, |g| words![sources(g), g.timeout()]),
    ("brpoplpush", 2, |g| words![source_and_destination(g), g.timeout()]),
    ("lindex", 3, index),
    ("linsert", 5, linsert),
    ("llen", 1, |g| words![g.key(Family::List)]),
    ("lmove", 4, |g| words![source_and_destination(g), side(g), side(g)]),
    ("lmpop", 4, multi_pop),
    ("lpop", 3, pop),
    ("lpos", 7, lpos),
    ("lpush", 3, push),
    ("lpushx", 2, push),
    ("lrange", 4, range),
    ("lrem", 5, lrem),
    ("lset", 5, |g| words![index(g), value(g)]),
    ("ltrim", 4, range),
    ("rpop", 3, pop),
    ("rpoplpush", 2, source_and_destination),
    ("rpush", 3, push),
    ("rpushx", 2, push),
];

pub const PROBES: &[&str] = &[
    "RPUSH k a; BLMOVE k k2 LEFT LEFT 1",
    "RPUSH k a; BLMOVE k k2 RIGHT RIGHT 1",
    "RPUSH k a; BLMPOP 1 1 k LEFT",
    "RPUSH k a; BLMPOP 1 1 k RIGHT",
    "RPUSH k a; BLMPOP 1 1 k LEFT COUNT 1",
    "RPUSH k a; BLPOP k 1",
    "RPUSH k a; BRPOP k 1",
    "RPUSH k a; BRPOPLPUSH k k2 1",
    "LINDEX k 0",
    "LINSERT k BEFORE a b",
    "LINSERT k AFTER a b",
    "LLEN k",
    "LMOVE k k2 LEFT LEFT",
    "LMOVE k k2 RIGHT RIGHT",
    "LMPOP 1 k LEFT",
    "LMPOP 1 k RIGHT",
    "LMPOP 1 k LEFT COUNT 1",
    "LPOP k",
    "LPOP k 1",
    "LPOS k a",
    "LPOS k a RANK 1",
    "LPOS k a COUNT 1",
    "LPOS k a MAXLEN 1",
    "LPUSH k a",
    "LPUSHX k a",
    "LRANGE k 0 1",
    "LREM k 0 a",
    "RPUSH k a; LSET k 0 b",
    "LTRIM k 0 1",
    "RPOP k",
    "RPOP k 1",
    "RPOPLPUSH k k2",
    "RPUSH k a",
    "RPUSHX k a",
];

/// Elements repeat, so that ranks and counts matter, and a few are odd or long.
pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let mut elements = g.members(key, count);
    let (repeats, kinds) = (g.pick(&[0, 20, 50, 90]), 1 + g.below(3));
    for element in &mut elements {
        if g.chance(repeats) {
            let index = g.below(kinds);
            *element = g.nth_member(index);
        }
    }
    for _ in 0..g.pick(&[0, 0, 0, 1, 1 + count.min(400) / 20]).min(count) {
        let index = g.below(count);
        elements[index] = g.odd_string();
    }
    let (front, back) = elements.split_at(g.pick(&[0, 0, count, count / 2]));
    for (name, part) in [("RPUSH", back), ("LPUSH", front)] {
        if !part.is_empty() {
            g.send(words![name, key, part.to_vec()]);
        }
    }
}

/// Walks from the back too, which takes other links than a walk from the front.
pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["LRANGE", key, 0, -1]);
    let other = match g.below(8) {
        0..3 => words!["LLEN", key],
        3 => words!["LINDEX", key, -1 - g.between(0, 2)],
        4 => words!["LPOS", key, g.nth_member(0), "RANK", -1, "COUNT", 0],
        5 => words!["OBJECT", "ENCODING", key],
        _ => return,
    };
    g.send(other);
}

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    g.send(words!["LLEN", key]);
    g.send(words!["LRANGE", key, 0, 3]);
    g.send(words!["LRANGE", key, -4, -1]);
    let index = write.get(2).and_then(|text| str::from_utf8(text).ok()?.parse::<i32>().ok());
    match (write.first().map(|name| name.to_ascii_lowercase()).as_deref(), index, write.last()) {
        (Some(b"lset"), Some(index), _) => {
            g.send(words!["LRANGE", key, i64::from(index) - 1, i64::from(index) + 1]);
        }
        (Some(b"linsert" | b"lrem"), _, Some(element)) => {
            g.send(words!["LPOS", key, element, "COUNT", 20]);
        }
        _ => {}
    }
}

fn side(g: &mut Draft) -> &'static str {
    g.pick(&["LEFT", "RIGHT"])
}

fn sized_key(g: &mut Draft) -> (Key, usize) {
    let key = g.key(Family::List);
    (key, g.size(key))
}

/// An element to look for: in a long list, often one of the few that repeat.
fn element(g: &mut Draft, key: Key) -> Bytes {
    let index = g.below(3);
    if g.chance(40) { g.nth_member(index) } else { g.member(key) }
}

/// An element to store. One that fills a block makes a short list split and merge blocks.
fn value(g: &mut Draft) -> Bytes {
    let percent = if g.swarm.long_strings { 30 } else { 1 };
    if !g.chance(percent) {
        return g.value();
    }
    let size = g.weighted(&[(6, 248), (6, 1000), (6, 4090), (6, 8180), (1, 65_530)]) + g.below(16);
    g.string_of(size)
}

/// A number of matches, counted from the back if negative.
fn matches(g: &mut Draft, size: usize) -> i64 {
    let count = match g.below(25) {
        0 => g.pick(&[i64::MIN, i64::MAX]),
        1..8 => 1,
        _ => g.count(size / 2),
    };
    if g.chance(45) { count.wrapping_neg() } else { count }
}

fn push(g: &mut Draft) -> Words {
    let key = g.key(Family::List);
    let elements = g.list(|g| if g.chance(60) { element(g, key) } else { value(g) });
    g.grow(key, elements.len() as i64);
    words![key, elements]
}

/// Draws a count, and notes that so many elements leave.
fn pop_count(g: &mut Draft, key: Key) -> Option<i64> {
    let size = g.size(key);
    let count = g.chance(60).then(|| g.count(size));
    g.grow(key, -count.unwrap_or(1).max(0));
    count
}

fn pop(g: &mut Draft) -> Words {
    let key = g.key(Family::List);
    words![key, pop_count(g, key)]
}

/// Keys to pop from. Often the first is missing, so that a later one serves.
fn keys(g: &mut Draft) -> Vec<Key> {
    let count = g.weighted(&[(5, 1), (4, 2), (2, 3), (1, 5)]);
    let keys: Vec<Key> = (0..count).map(|_| g.key(Family::List)).collect();
    if count > 1 && g.chance(30) {
        g.send(words!["DEL", keys[0]]);
        g.replace(keys[0], Family::List, 0);
    }
    keys
}

fn first_filled(g: &mut Draft, keys: &[Key]) -> Key {
    keys.iter().copied().find(|&key| g.size(key) > 0).unwrap_or(keys[0])
}

fn sources(g: &mut Draft) -> Vec<Key> {
    let keys = keys(g);
    let first = first_filled(g, &keys);
    g.grow(first, -1);
    keys
}

fn multi_pop(g: &mut Draft) -> Words {
    let keys = keys(g);
    let first = first_filled(g, &keys);
    words![keys.len(), keys, side(g), pop_count(g, first).map(|count| ("COUNT", count))]
}

fn source_and_destination(g: &mut Draft) -> Words {
    let (source, size) = sized_key(g);
    let destination = if g.chance(20) { source } else { g.destination(Family::List) };
    if size > 0 {
        g.grow(source, -1);
        g.grow(destination, 1);
    }
    words![source, destination]
}

fn index(g: &mut Draft) -> Words {
    let (key, size) = sized_key(g);
    words![key, g.index(size)]
}

fn range(g: &mut Draft) -> Words {
    let (key, size) = sized_key(g);
    let (start, stop) = g.range(size);
    if g.name == "ltrim" {
        let place = |index: i64| if index < 0 { index + size as i64 } else { index };
        let kept = place(stop).clamp(-1, size as i64 - 1) - place(start).clamp(0, size as i64) + 1;
        g.grow(key, kept.max(0) - size as i64);
    }
    words![key, start, stop]
}

fn linsert(g: &mut Draft) -> Words {
    let key = g.key(Family::List);
    let pivot = g.member(key);
    let element = if g.chance(10) { pivot.clone() } else { value(g) };
    words![key, g.pick(&["BEFORE", "AFTER"]), pivot, element]
}

fn lrem(g: &mut Draft) -> Words {
    let (key, size) = sized_key(g);
    let count = if g.chance(20) { 0 } else { matches(g, size) };
    g.grow(key, -1);
    words![key, count, element(g, key)]
}

fn lpos(g: &mut Draft) -> Words {
    let (key, size) = sized_key(g);
    let count = if g.chance(25) { 0 } else { g.count(size / 2) };
    let options =
        options![g; ("RANK", matches(g, size)), ("COUNT", count), ("MAXLEN", g.count(size))];
    words![key, element(g, key), options]
}
