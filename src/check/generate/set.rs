//! Requests on sets.

use super::prelude::*;
use super::scan;

pub const COMMANDS: &[Entry] = &[
    ("sadd", 8, sadd),
    ("scard", 1, |g| words![g.key(Family::Set)]),
    ("sdiff", 3, |g| words![operands(g)]),
    ("sdiffstore", 3, store),
    ("sinter", 3, |g| words![operands(g)]),
    ("sintercard", 3, sintercard),
    ("sinterstore", 3, store),
    ("sismember", 2, sismember),
    ("smembers", 1, |g| words![g.key(Family::Set)]),
    ("smismember", 2, |g| with_members(g).1),
    ("smove", 4, smove),
    ("spop", 4, spop),
    ("srandmember", 4, srandmember),
    ("srem", 5, srem),
    ("sscan", 3, sscan),
    ("sunion", 3, |g| words![operands(g)]),
    ("sunionstore", 3, store),
];

pub const PROBES: &[&str] = &[
    "SADD k a",
    "SCARD k",
    "SDIFF k k2",
    "SDIFFSTORE k k2",
    "SINTER k k2",
    "SINTERCARD 1 k",
    "SINTERCARD 1 k LIMIT 1",
    "SINTERSTORE k k2",
    "SISMEMBER k a",
    "SMEMBERS k",
    "SMISMEMBER k a",
    "SMOVE k k2 a",
    "SPOP k",
    "SPOP k 1",
    "SRANDMEMBER k",
    "SRANDMEMBER k 1",
    "SREM k a",
    "SADD k a; SSCAN k 0",
    "SADD k a; SSCAN k 0 MATCH a",
    "SADD k a; SSCAN k 0 COUNT 9",
    "SUNION k k2",
    "SUNIONSTORE k k2",
];

/// In one request, or in pieces, so that the set grows through its encodings.
pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let piece = g.pick(&[count, count, 100, count.div_ceil(3)]).max(1);
    for members in g.members(key, count).chunks(piece) {
        g.send(words!["SADD", key, members.to_vec()]);
    }
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["SMEMBERS", key]);
    if g.chance(30) {
        g.send(words!["SCARD", key]);
    }
    if g.chance(15) {
        g.send(words!["OBJECT", "ENCODING", key]);
    }
}

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    g.send(words!["SCARD", key]);
    for member in write.iter().skip(2).rev().take(3).cloned().chain([g.member(key)]) {
        g.send(words!["SISMEMBER", key, member]);
    }
    if g.chance(40) {
        g.send(words!["OBJECT", "ENCODING", key]);
    }
}

fn with_members(g: &mut Draft) -> (Key, Words) {
    let key = g.key(Family::Set);
    (key, words![key, g.list(|g| g.member(key))])
}

fn sadd(g: &mut Draft) -> Words {
    let (key, mut arguments) = with_members(g);
    if g.chance(25) {
        // Members that no key has yet take a large set across a threshold one at a time.
        let span = g.sketch(key).span;
        arguments.push(g.nth_member(span));
        g.sketch(key).span += 1;
    }
    g.grow(key, arguments.len() as i64 / 2);
    arguments
}

fn srem(g: &mut Draft) -> Words {
    let (key, mut arguments) = with_members(g);
    if g.chance(10) {
        let size = g.size(key);
        let count = g.pick(&[size, size - size / 20, size / 2]);
        arguments.extend(g.members(key, count));
        g.grow(key, -(count as i64));
    }
    g.grow(key, -1);
    arguments
}

fn sismember(g: &mut Draft) -> Words {
    let key = g.key(Family::Set);
    words![key, g.member(key)]
}

fn smove(g: &mut Draft) -> Words {
    let (source, destination) = (g.key(Family::Set), g.destination(Family::Set));
    g.grow(source, -1);
    if g.sketch(destination).family == Family::Set {
        g.grow(destination, 1);
    }
    words![source, destination, g.member(source)]
}

fn spop(g: &mut Draft) -> Words {
    let key = g.key(Family::Set);
    let size = g.size(key);
    let count = match g.below(10) {
        0..3 => None,
        3 => Some((size - g.below(size / 5 + 1)) as i64),
        _ => Some(g.count(size)),
    };
    g.grow(key, -count.unwrap_or(1).max(0));
    words![key, count]
}

fn srandmember(g: &mut Draft) -> Words {
    let key = g.key(Family::Set);
    let size = g.size(key);
    words![key, g.chance(85).then(|| g.pick_count(size))]
}

fn sscan(g: &mut Draft) -> Words {
    let key = g.key(Family::Set);
    scan::arguments(g, Some(key))
}

fn operands(g: &mut Draft) -> Vec<Key> {
    let count = g.weighted(&[(3, 1), (10, 2), (6, 3), (2, 4), (1, 9)]);
    if count > 4 {
        // Servers choose another algorithm for many small operands.
        let key = g.new_key(Family::Set);
        g.fill(key, 1);
        if g.chance(50) {
            let first = g.key(Family::Set);
            return [first].into_iter().chain([key; 8]).collect();
        }
    }
    (0..count).map(|_| g.key(Family::Set)).collect()
}

fn store(g: &mut Draft) -> Words {
    let (sources, destination) = (operands(g), g.destination(Family::Set));
    let sizes: Vec<usize> = sources.iter().map(|&key| g.size(key)).collect();
    let size = match g.name {
        "sunionstore" => sizes.iter().max().copied(),
        "sinterstore" => sizes.iter().min().copied(),
        _ => sizes.iter().copied().reduce(usize::saturating_sub),
    };
    g.replace(destination, Family::Set, size.unwrap_or(0));
    words![destination, sources]
}

fn sintercard(g: &mut Draft) -> Words {
    let keys = operands(g);
    let size = g.size(keys[0]);
    let limit = g.count(size);
    words![
        keys.len(),
        keys,
        if g.chance(70) { words!["LIMIT", limit] } else { options![g; ("LIMIT", 0)] }
    ]
}
