//! Requests of the sorted-set family.
//!
//! A key's notes are some of its scores. A key with just one is level: ranges by member make sense.

use super::prelude::*;
use super::words::IntoWords;
use Bound::{Lex, Rank, Score};

pub const COMMANDS: &[Entry] = &[
    ("bzmpop", 2, |g| words![g.timeout(), zmpop(g)]),
    ("bzpopmax", 2, bzpop),
    ("bzpopmin", 2, bzpop),
    ("zadd", 14, zadd),
    ("zcard", 1, |g| words![key(g)]),
    ("zcount", 3, |g| range(g, Score, false)),
    ("zdiff", 2, |g| words![inputs(g).1, options![g; "WITHSCORES"]]),
    ("zdiffstore", 2, |g| store(g, |g| inputs(g).1)),
    ("zincrby", 4, zincrby),
    ("zinter", 4, |g| combination(g, true)),
    ("zintercard", 2, zintercard),
    ("zinterstore", 4, |g| store(g, |g| combination(g, false))),
    ("zlexcount", 2, |g| range(g, Lex, false)),
    ("zmpop", 3, zmpop),
    ("zmscore", 2, with_members),
    ("zpopmax", 2, zpop),
    ("zpopmin", 2, zpop),
    ("zrandmember", 4, zrandmember),
    ("zrange", 10, |g| zrange(g, true)),
    ("zrangebylex", 3, |g| listing(g, Lex, false)),
    ("zrangebyscore", 4, |g| listing(g, Score, false)),
    ("zrangestore", 6, |g| store(g, |g| zrange(g, false))),
    ("zrank", 2, zrank),
    ("zrem", 3, with_members),
    ("zremrangebylex", 2, |g| remove_range(g, Lex)),
    ("zremrangebyrank", 2, |g| remove_range(g, Rank)),
    ("zremrangebyscore", 2, |g| remove_range(g, Score)),
    ("zrevrange", 2, |g| listing(g, Rank, true)),
    ("zrevrangebylex", 3, |g| listing(g, Lex, true)),
    ("zrevrangebyscore", 4, |g| listing(g, Score, true)),
    ("zrevrank", 2, zrank),
    ("zscan", 2, zscan),
    ("zscore", 2, with_member),
    ("zunion", 4, |g| combination(g, true)),
    ("zunionstore", 4, |g| store(g, |g| combination(g, false))),
];

pub const PROBES: &[&str] = &[
    "ZADD k 1 a; BZMPOP 1 1 k MIN",
    "ZADD k 1 a; BZMPOP 1 1 k MAX",
    "ZADD k 1 a; BZMPOP 1 1 k MIN COUNT 1",
    "ZADD k 1 a; BZPOPMAX k 1",
    "ZADD k 1 a; BZPOPMIN k 1",
    "ZADD k 1 a",
    "ZADD k NX 1 a",
    "ZADD k XX 1 a",
    "ZADD k GT 1 a",
    "ZADD k LT 1 a",
    "ZADD k CH 1 a",
    "ZADD k INCR 1 a",
    "ZCARD k",
    "ZCOUNT k 0 1",
    "ZDIFF 1 k",
    "ZDIFF 1 k WITHSCORES",
    "ZDIFFSTORE k2 1 k",
    "ZINCRBY k 1 a",
    "ZADD k 1 a; ZINTER 1 k",
    "ZADD k 1 a; ZINTER 1 k WEIGHTS 1",
    "ZADD k 1 a; ZINTER 1 k AGGREGATE SUM",
    "ZADD k 1 a; ZINTER 1 k AGGREGATE MIN",
    "ZADD k 1 a; ZINTER 1 k AGGREGATE MAX",
    "ZADD k 1 a; ZINTER 1 k AGGREGATE COUNT",
    "ZADD k 1 a; ZINTER 1 k WITHSCORES",
    "ZINTERCARD 1 k",
    "ZINTERCARD 1 k LIMIT 1",
    "ZADD k 1 a; ZINTERSTORE k2 1 k",
    "ZADD k 1 a; ZINTERSTORE k2 1 k WEIGHTS 1",
    "ZADD k 1 a; ZINTERSTORE k2 1 k AGGREGATE SUM",
    "ZADD k 1 a; ZINTERSTORE k2 1 k AGGREGATE MIN",
    "ZADD k 1 a; ZINTERSTORE k2 1 k AGGREGATE MAX",
    "ZADD k 1 a; ZINTERSTORE k2 1 k AGGREGATE COUNT",
    "ZLEXCOUNT k - +",
    "ZMPOP 1 k MIN",
    "ZMPOP 1 k MAX",
    "ZMPOP 1 k MIN COUNT 1",
    "ZMSCORE k a",
    "ZPOPMAX k",
    "ZPOPMAX k 1",
    "ZPOPMIN k",
    "ZPOPMIN k 1",
    "ZRANDMEMBER k",
    "ZRANDMEMBER k 1 WITHSCORES",
    "ZRANGE k 0 1",
    "ZRANGE k 0 1 REV",
    "ZRANGE k 0 1 BYSCORE",
    "ZRANGE k 0 1 BYSCORE LIMIT 0 1",
    "ZRANGE k 0 1 WITHSCORES",
    "ZRANGE k - + BYLEX",
    "ZRANGEBYLEX k - +",
    "ZRANGEBYLEX k - + LIMIT 0 1",
    "ZRANGEBYSCORE k 0 1",
    "ZRANGEBYSCORE k 0 1 LIMIT 0 1",
    "ZRANGEBYSCORE k 0 1 WITHSCORES",
    "ZRANGESTORE k2 k 0 1",
    "ZRANGESTORE k2 k 0 1 REV",
    "ZRANGESTORE k2 k 0 1 BYSCORE",
    "ZRANGESTORE k2 k 0 1 BYSCORE LIMIT 0 1",
    "ZRANGESTORE k2 k - + BYLEX",
    "ZADD k 1 a; ZRANK k a",
    "ZADD k 1 a; ZRANK k a WITHSCORE",
    "ZREM k a",
    "ZREMRANGEBYLEX k - +",
    "ZREMRANGEBYRANK k 0 1",
    "ZREMRANGEBYSCORE k 0 1",
    "ZREVRANGE k 0 1",
    "ZREVRANGE k 0 1 WITHSCORES",
    "ZREVRANGEBYLEX k + -",
    "ZREVRANGEBYLEX k + - LIMIT 0 1",
    "ZREVRANGEBYSCORE k 1 0",
    "ZREVRANGEBYSCORE k 1 0 LIMIT 0 1",
    "ZREVRANGEBYSCORE k 1 0 WITHSCORES",
    "ZADD k 1 a; ZREVRANK k a",
    "ZADD k 1 a; ZREVRANK k a WITHSCORE",
    "ZADD k 1 a; ZSCAN k 0",
    "ZADD k 1 a; ZSCAN k 0 MATCH a",
    "ZADD k 1 a; ZSCAN k 0 COUNT 1",
    "ZSCORE k a",
    "ZADD k 1 a; ZUNION 1 k",
    "ZADD k 1 a; ZUNION 1 k WEIGHTS 1",
    "ZADD k 1 a; ZUNION 1 k AGGREGATE SUM",
    "ZADD k 1 a; ZUNION 1 k AGGREGATE MIN",
    "ZADD k 1 a; ZUNION 1 k AGGREGATE MAX",
    "ZADD k 1 a; ZUNION 1 k AGGREGATE COUNT",
    "ZADD k 1 a; ZUNION 1 k WITHSCORES",
    "ZADD k 1 a; ZUNIONSTORE k2 1 k",
    "ZADD k 1 a; ZUNIONSTORE k2 1 k WEIGHTS 1",
    "ZADD k 1 a; ZUNIONSTORE k2 1 k AGGREGATE SUM",
    "ZADD k 1 a; ZUNIONSTORE k2 1 k AGGREGATE MIN",
    "ZADD k 1 a; ZUNIONSTORE k2 1 k AGGREGATE MAX",
    "ZADD k 1 a; ZUNIONSTORE k2 1 k AGGREGATE COUNT",
];

/// The most scores that a sketch keeps.
const NOTES: usize = 24;

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    if g.size(key) == 0 {
        let level = g.name.ends_with("lex") || g.name == "zlexcount" || g.chance(10);
        g.sketch(key).notes = if level { vec![g.float()] } else { Vec::new() };
    }
    add_members(g, key, count);
}

fn add_members(g: &mut Draft, key: Key, count: usize) {
    let (level, style) = (level(g, key), g.below(4));
    let mut members = g.members(key, count);
    // A long member makes even a small set a skiplist, on a server without CONFIG too.
    if g.chance(12) {
        let length = g.pick(&[65, 65, 65, 70, 260, 4100]);
        members.insert(0, g.string_of(length));
    }
    let mut pairs = Vec::new();
    for (index, member) in members.into_iter().enumerate() {
        let score = match (&level, style) {
            (Some(score), _) => score.clone(),
            (None, 0) => word(index + 1),
            (None, 1) => word(g.between(0, 1 + count as i64 / 3)),
            (None, _) => g.float(),
        };
        note(g, key, &score);
        pairs.push((score, member));
    }
    let batch = g.pick(&[usize::MAX, usize::MAX, 1 + count / 5]);
    pairs.chunks(batch).for_each(|pairs| g.send(words!["ZADD", key, pairs.to_vec()]));
}

fn show_all(key: Key) -> Words {
    words!["ZRANGE", key, 0, -1, "WITHSCORES"]
}

/// The order and the table of members are apart in most servers, so it reads through both.
pub fn read(g: &mut Draft, key: Key) {
    g.send(show_all(key));
    let argv = match g.below(12) {
        0..2 => words!["ZCARD", key],
        2..4 => words!["ZMSCORE", key, (0..8).map(|_| g.member(key)).collect::<Words>()],
        4..6 => words!["ZSCORE", key, g.member(key)],
        6 => words![g.pick(&["ZRANK", "ZREVRANK"]), key, g.member(key)],
        7 => words!["ZREVRANGEBYSCORE", key, "+inf", "-inf"],
        8 => words!["OBJECT", "ENCODING", key],
        _ => return,
    };
    g.send(argv);
}

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    let member = write.last().cloned().unwrap_or_default();
    g.send(words!["ZCARD", key]);
    g.send(words!["ZMSCORE", key, write.iter().skip(2).collect::<Vec<_>>(), &member]);
    g.send(words!["ZRANK", key, member]);
    let start = g.pick(&[0, -4]);
    g.send(words!["ZRANGE", key, start, start + 3, "WITHSCORES"]);
}

/// Notes that the command overwrites a key. What it stores may be partly the server's choice, which
/// the models learn from a full read.
pub fn overwrite(g: &mut Draft, destination: Key, family: Family) {
    let source =
        g.keys.named.iter().copied().rfind(|&key| key != destination).unwrap_or(destination);
    let sketch = g.sketch(source).clone();
    if sketch.family == family {
        *g.sketch(destination) = sketch;
    } else {
        g.replace(destination, family, 1);
    }
    g.then.push(show_all(destination));
}

fn key(g: &mut Draft) -> Key {
    g.key(Family::SortedSet)
}

fn scores(g: &mut Draft, key: Key) -> Vec<Bytes> {
    let sketch = g.sketch(key);
    if sketch.family == Family::SortedSet { sketch.notes.clone() } else { Vec::new() }
}

fn level(g: &mut Draft, key: Key) -> Option<Bytes> {
    <[Bytes; 1]>::try_from(scores(g, key)).ok().map(|[score]| score)
}

fn note(g: &mut Draft, key: Key, score: &Bytes) {
    let (place, sketch) = (g.below(NOTES), g.sketch(key));
    match sketch.notes.len() {
        _ if sketch.family != Family::SortedSet || sketch.notes.contains(score) => {}
        NOTES.. => sketch.notes[place] = score.clone(),
        _ => sketch.notes.push(score.clone()),
    }
}

/// A score that the key is likely to hold, its nearest neighbour, or a fresh one.
fn score(g: &mut Draft, key: Key) -> Bytes {
    let known = scores(g, key);
    if known.is_empty() || g.chance(if known.len() == 1 { 20 } else { 45 }) {
        return g.float();
    }
    let score = g.pick(&known);
    match g.below(16) {
        0 => word(value(&score).next_up()),
        1 => word(value(&score).next_down()),
        _ => score,
    }
}

fn word(number: impl IntoWords) -> Bytes {
    words![number].concat()
}

fn value(score: &[u8]) -> f64 {
    str::from_utf8(score).ok().and_then(|text| text.parse().ok()).unwrap_or(0.0)
}

/// An increment and its member. It is often 0, or fits a score that the member is first given, so
/// that the sum stays, vanishes, overflows or is NaN.
fn increment(g: &mut Draft, key: Key) -> Words {
    let member = g.member(key);
    let increment = match g.below(10) {
        0 => "0".into(),
        1..3 => {
            let extreme = g.pick(&["inf", "-inf", "1.7e308"]).into();
            let score = if g.chance(40) { extreme } else { score(g, key) };
            g.send(words!["ZADD", key, &score, &member]);
            word(value(&score) * g.pick(&[-1.0, -1.0, 1.0]))
        }
        _ => g.float(),
    };
    note(g, key, &increment);
    words![increment, member]
}

fn zadd(g: &mut Draft) -> Words {
    let key = key(g);
    let flags = if g.chance(12) {
        options![g; "NX", "XX", "GT", "LT", "CH", "INCR"]
    } else {
        match g.pick(&["NX", "GT", "LT", "GT", "LT"]) {
            "NX" => options![g; "NX", "CH", "INCR"],
            comparison => options![g; "XX", comparison, "CH", "INCR"],
        }
    };
    if flags.contains(&b"INCR".to_vec()) && g.chance(95) {
        return words![key, flags, increment(g, key)];
    }
    let mut pairs = g.list(|g| (score(g, key), g.member(key)));
    pairs.iter().for_each(|(score, _)| note(g, key, score));
    g.grow(key, pairs.len() as i64 / 2);
    // One bad score must keep all the other pairs out.
    if g.chance(12) {
        let at = g.below(pairs.len());
        pairs[at].0 = g.doubtful_number();
    }
    words![key, flags, pairs]
}

fn zincrby(g: &mut Draft) -> Words {
    let key = key(g);
    words![key, increment(g, key)]
}

fn with_member(g: &mut Draft) -> Words {
    let key = key(g);
    words![key, g.member(key)]
}

fn with_members(g: &mut Draft) -> Words {
    let key = key(g);
    let members = g.list(|g| g.member(key));
    if g.name == "zrem" {
        g.grow(key, -(members.len() as i64));
    }
    words![key, members]
}

fn zrank(g: &mut Draft) -> Words {
    words![with_member(g), options![g; "WITHSCORE"]]
}

fn zscan(g: &mut Draft) -> Words {
    let key = key(g);
    super::scan::arguments(g, Some(key))
}

fn zrandmember(g: &mut Draft) -> Words {
    let key = key(g);
    let size = g.size(key);
    words![key, g.chance(85).then(|| words![g.pick_count(size), options![g; "WITHSCORES"]])]
}

fn pop_count(g: &mut Draft, key: Key) -> Option<i64> {
    let size = g.size(key);
    let count = g.chance(60).then(|| g.count(size));
    g.grow(key, -count.unwrap_or(1).clamp(0, size as i64));
    count
}

fn zpop(g: &mut Draft) -> Words {
    let key = key(g);
    words![key, pop_count(g, key)]
}

/// A few keys, of which the first are often missing.
fn keys_to_pop(g: &mut Draft) -> Vec<Key> {
    let mut keys: Vec<Key> = (0..g.pick(&[1, 1, 2, 2, 3])).map(|_| key(g)).collect();
    if g.chance(25) && g.size(keys[0]) < 50 {
        g.send(words!["DEL", keys[0]]);
        g.replace(keys[0], Family::SortedSet, 0);
    }
    if g.chance(10) {
        keys.reverse();
    }
    keys
}

fn bzpop(g: &mut Draft) -> Words {
    let keys = keys_to_pop(g);
    g.grow(keys[0], -1);
    words![keys, g.timeout()]
}

fn zmpop(g: &mut Draft) -> Words {
    let keys = keys_to_pop(g);
    let count = pop_count(g, keys[keys.len() - 1]).map(|count| ("COUNT", count));
    words![keys.len(), keys, g.pick(&["MIN", "MAX"]), count]
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Rank,
    Score,
    Lex,
}

/// A key and the two ends of a range in it, mostly in the order that the command wants.
fn range(g: &mut Draft, by: Bound, reverse: bool) -> Words {
    let key = if by == Lex { level_key(g) } else { key(g) };
    let size = g.size(key);
    let mut ends = match by {
        Rank => return words![key, g.range(size)],
        Score => score_range(g, key),
        Lex => lex_range(g, key),
    };
    if reverse != g.chance(8) {
        ends.reverse();
    }
    words![key, ends.to_vec()]
}

/// A key whose scores are all equal. Mostly it is one apart, so that the others keep their scores.
fn level_key(g: &mut Draft) -> Key {
    let mut key = key(g);
    let size = g.size(key);
    if g.sketch(key).family != Family::SortedSet || size == 0 || level(g, key).is_some() {
        return key;
    }
    let mut keys: Vec<Key> = g.keys.all().collect();
    keys.retain(|&key| g.sketch(key).family == Family::SortedSet && g.size(key) > 0);
    let spare = keys.iter().copied().find(|&key| level(g, key).is_some());
    if g.chance(85) && (spare.is_some() || keys.len() < 4) {
        key = spare.unwrap_or_else(|| g.new_key(Family::SortedSet));
        g.keys.named.pop();
        g.keys.named.push(key);
    }
    if level(g, key).is_none() {
        g.send(words!["DEL", key]);
        g.replace(key, Family::SortedSet, size);
        g.sketch(key).notes = vec![g.float()];
        add_members(g, key, size);
    }
    key
}

fn score_range(g: &mut Draft, key: Key) -> [Bytes; 2] {
    let mut ends =
        ["-inf", "+inf"].map(|widest| if g.chance(30) { widest.into() } else { score(g, key) });
    ends.sort_by(|a, b| value(a).total_cmp(&value(b)));
    ends.map(|end| {
        let end = if g.chance(2) { g.doubtful_number() } else { end };
        if g.chance(30) { [b"(", &end[..]].concat() } else { end }
    })
}

fn lex_range(g: &mut Draft, key: Key) -> [Bytes; 2] {
    let mut members = [(); 2].map(|()| {
        let mut member = g.member(key);
        match g.below(12) {
            0 => member.truncate(member.len() / 2),
            1 => member.push(g.pick(&[0, b'a', 0xff])),
            _ => {}
        }
        member
    });
    members.sort();
    [("-", &members[0]), ("+", &members[1])].map(|(widest, member)| match g.below(50) {
        0..22 => [b"[", &member[..]].concat(),
        22..34 => [b"(", &member[..]].concat(),
        34..47 => widest.into(),
        47 => g.pick(&["-", "+", "[", "("]).into(),
        48 => g.pick(&["-a", "+a", "", "-inf", "+inf", "]a"]).into(),
        _ => member.clone(),
    })
}

/// Some of the options that a range of this kind takes, and now and then one that it does not.
fn range_options(g: &mut Draft, by: Bound, with_scores: bool) -> Vec<Words> {
    let size = g.keys.named.last().copied().map_or(0, |key| g.size(key));
    let mut options = Vec::new();
    if g.chance(if by == Rank { 3 } else { 55 }) {
        let offset = if g.chance(30) { 0 } else { g.count(size) };
        let offset = if g.chance(8) { g.between(-3, -1) } else { offset };
        let count = if g.chance(20) { -1 } else { g.count(size) };
        options.push(words!["LIMIT", offset, count]);
    }
    if g.chance(if with_scores && by != Lex { 50 } else { 2 }) {
        options.push(words!["WITHSCORES"]);
    }
    options
}

fn listing(g: &mut Draft, by: Bound, reverse: bool) -> Words {
    let range = range(g, by, reverse);
    let mut options = range_options(g, by, true);
    g.shuffle(&mut options);
    words![range, options]
}

fn zrange(g: &mut Draft, with_scores: bool) -> Words {
    let (by, reverse) = (g.pick(&[Rank, Score, Score, Lex]), g.chance(45));
    let range = range(g, by, reverse);
    let mut options = range_options(g, by, with_scores);
    for (keyword, wanted) in [("REV", reverse), ("BYSCORE", by == Score), ("BYLEX", by == Lex)] {
        if wanted || g.chance(1) {
            options.push(words![keyword]);
        }
    }
    g.shuffle(&mut options);
    words![range, options]
}

/// A large value mostly loses only a slice, so that it stays large for the steps to come.
fn remove_range(g: &mut Draft, by: Bound) -> Words {
    let mut range = range(g, by, false);
    let key = g.keys.named[0];
    let size = g.size(key) as i64;
    if size > 50 && g.chance(75) {
        let (start, width) = (g.between(-size, size), g.between(0, size / 8));
        let (score, member) = (value(&score(g, key)), g.member(key));
        range = match by {
            Rank => words![key, start, start + width],
            Score => words![key, score, score + (width / 16) as f64],
            Lex => words![key, [b"[", &member[..]].concat(), [b"(", &member[..], b"\xff"].concat()],
        };
        g.grow(key, -width);
    } else {
        g.grow(key, if size > 50 { -size } else { -(size + 1) / 2 });
    }
    g.then.extend((by == Lex).then(|| show_all(key)));
    range
}

fn store(g: &mut Draft, sources: fn(&mut Draft) -> Words) -> Words {
    let destination = g.destination(Family::SortedSet);
    let sources = sources(g);
    overwrite(g, destination, Family::SortedSet);
    words![destination, sources]
}

/// `numkeys key [key ...]`, with plain sets among the keys.
fn inputs(g: &mut Draft) -> (usize, Words) {
    let count = g.weighted(&[(4, 1), (10, 2), (5, 3), (2, 4), (1, 9)]);
    let mut input = || {
        let family = g.weighted(&[(5, Family::SortedSet), (1, Family::Set)]);
        g.key(family)
    };
    (count, words![count, (0..count).map(|_| input()).collect::<Vec<_>>()])
}

fn combination(g: &mut Draft, with_scores: bool) -> Words {
    let (count, inputs) = inputs(g);
    let weight = |g: &mut Draft| match g.below(3) {
        0 => g.pick(&["0", "1", "-1", "2", "0", "inf", "-inf"]).into(),
        _ => g.float(),
    };
    let weights = ("WEIGHTS", (0..count).map(|_| weight(g)).collect::<Words>());
    let aggregate = ("AGGREGATE", g.pick(&["SUM", "MIN", "MAX", "MIN", "MAX", "COUNT"]));
    let mut options = vec![words![weights], words![aggregate]];
    options.retain(|_| g.chance(55));
    options.extend(g.chance(if with_scores { 75 } else { 2 }).then(|| words!["WITHSCORES"]));
    g.shuffle(&mut options);
    words![inputs, options]
}

fn zintercard(g: &mut Draft) -> Words {
    let (_, inputs) = inputs(g);
    let size = g.size(g.keys.named[0]);
    words![inputs, g.chance(65).then(|| ("LIMIT", g.count(size)))]
}
