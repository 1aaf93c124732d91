//! Requests of the hash family. A sketch's notes are the last few fields that got a deadline.

use super::prelude::*;
use super::words::decimal;

pub const COMMANDS: &[Entry] = &[
    ("hdel", 4, hdel),
    ("hexists", 1, key_and_field),
    ("hexpire", 3, |g| expire(g, "EX")),
    ("hexpireat", 3, |g| expire(g, "EXAT")),
    ("hexpiretime", 1, key_and_fields),
    ("hget", 2, key_and_field),
    ("hgetall", 1, |g| words![g.key(Family::Hash)]),
    ("hgetdel", 3, key_and_fields),
    ("hgetex", 5, hgetex),
    ("hincrby", 4, hincrby),
    ("hincrbyfloat", 4, hincrbyfloat),
    ("hkeys", 1, |g| words![g.key(Family::Hash)]),
    ("hlen", 1, |g| words![g.key(Family::Hash)]),
    ("hmget", 2, hmget),
    ("hmset", 2, hset),
    ("hpersist", 2, key_and_fields),
    ("hpexpire", 3, |g| expire(g, "PX")),
    ("hpexpireat", 3, |g| expire(g, "PXAT")),
    ("hpexpiretime", 1, key_and_fields),
    ("hpttl", 1, key_and_fields),
    ("hrandfield", 5, hrandfield),
    ("hscan", 3, hscan),
    ("hset", 4, hset),
    ("hsetex", 6, hsetex),
    ("hsetnx", 2, |g| words![key_and_field(g), g.value()]),
    ("hstrlen", 2, key_and_field),
    ("httl", 1, key_and_fields),
    ("hvals", 1, |g| words![g.key(Family::Hash)]),
];

pub const PROBES: &[&str] = &[
    "HDEL k f",
    "HEXISTS k f",
    "HEXPIRE k 9 FIELDS 1 f",
    "HEXPIRE k 9 NX FIELDS 1 f",
    "HEXPIRE k 9 XX FIELDS 1 f",
    "HEXPIRE k 9 GT FIELDS 1 f",
    "HEXPIRE k 9 LT FIELDS 1 f",
    "HEXPIREAT k 9 FIELDS 1 f",
    "HEXPIREAT k 9 NX FIELDS 1 f",
    "HEXPIREAT k 9 XX FIELDS 1 f",
    "HEXPIREAT k 9 GT FIELDS 1 f",
    "HEXPIREAT k 9 LT FIELDS 1 f",
    "HPEXPIRE k 9 FIELDS 1 f",
    "HPEXPIRE k 9 NX FIELDS 1 f",
    "HPEXPIRE k 9 XX FIELDS 1 f",
    "HPEXPIRE k 9 GT FIELDS 1 f",
    "HPEXPIRE k 9 LT FIELDS 1 f",
    "HPEXPIREAT k 9 FIELDS 1 f",
    "HPEXPIREAT k 9 NX FIELDS 1 f",
    "HPEXPIREAT k 9 XX FIELDS 1 f",
    "HPEXPIREAT k 9 GT FIELDS 1 f",
    "HPEXPIREAT k 9 LT FIELDS 1 f",
    "HEXPIRETIME k FIELDS 1 f",
    "HGET k f",
    "HGETALL k",
    "HGETDEL k FIELDS 1 f",
    "HGETEX k FIELDS 1 f",
    "HGETEX k EX 9 FIELDS 1 f",
    "HGETEX k PX 9 FIELDS 1 f",
    "HGETEX k EXAT 9 FIELDS 1 f",
    "HGETEX k PXAT 9 FIELDS 1 f",
    "HGETEX k PERSIST FIELDS 1 f",
    "HINCRBY k f 1",
    "HINCRBYFLOAT k f 1",
    "HKEYS k",
    "HLEN k",
    "HMGET k f",
    "HMSET k f v",
    "HPERSIST k FIELDS 1 f",
    "HPEXPIRETIME k FIELDS 1 f",
    "HPTTL k FIELDS 1 f",
    "HRANDFIELD k",
    "HRANDFIELD k 1 WITHVALUES",
    "HSCAN k 0",
    "HSET k f v; HSCAN k 0 MATCH f",
    "HSET k f v; HSCAN k 0 COUNT 1",
    "HSET k f v; HSCAN k 0 NOVALUES",
    "HSET k f v",
    "HSETEX k FIELDS 1 f v",
    "HSETEX k FNX FIELDS 1 f v",
    "HSETEX k FXX FIELDS 1 f v",
    "HSETEX k EX 9 FIELDS 1 f v",
    "HSETEX k PX 9 FIELDS 1 f v",
    "HSETEX k EXAT 9 FIELDS 1 f v",
    "HSETEX k PXAT 9 FIELDS 1 f v",
    "HSETEX k KEEPTTL FIELDS 1 f v",
    "HSETNX k f v",
    "HSTRLEN k f",
    "HTTL k FIELDS 1 f",
    "HVALS k",
];

const REMEMBERED: usize = 6;

/// Values differ, so that one under the wrong field shows. Some or all fields may get a deadline.
pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let is_about_lengths = g.swarm.long_strings || g.swarm.value_length.is_some();
    let odd = if is_about_lengths { 80 } else { g.pick(&[0, 10, 50]) };
    let mut names = g.members(key, count);
    let values = (0..count).map(|index| match g.chance(odd) && index < 40 {
        true => g.value(),
        false => decimal(index + 1),
    });
    let pairs: Vec<_> = names.iter().zip(values).collect();
    let name = if g.chance(15) { "HMSET" } else { "HSET" };
    g.send(words![name, key, pairs]);
    if wants_deadline(g) {
        names.truncate(g.pick(&[1, 2, count.div_ceil(2), count]));
        give_deadline(g, key, names);
    }
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["HGETALL", key]);
    let name = g.member(key);
    match g.below(8) {
        0..3 => g.send(words!["HLEN", key]),
        3 => g.send(words!["HGET", key, name.clone()]),
        4 => g.send(words!["OBJECT", "ENCODING", key]),
        _ => {}
    }
    read_deadlines(g, key, name);
}

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    let name = g.member(key);
    g.send(words!["HLEN", key]);
    g.send(words!["HMGET", key, name.clone(), write.get(2..).unwrap_or_default().to_vec()]);
    read_deadlines(g, key, name);
}

/// Of the fields that got one lately, and of one other.
fn read_deadlines(g: &mut Draft, key: Key, other: Bytes) {
    let names = g.sketch(key).notes.clone();
    if !names.is_empty() {
        let name = g.pick(&["HPTTL", "HPEXPIRETIME"]);
        g.send(words![name, key, "FIELDS", names.len() + 1, names, other]);
    }
}

fn wants_deadline(g: &mut Draft) -> bool {
    let percent = g.swarm.deadlines / 2;
    !g.profile.missing.contains("hpexpire") && g.chance(percent)
}

fn give_deadline(g: &mut Draft, key: Key, names: Vec<Bytes>) {
    let (name, form) = g.pick(&[("HPEXPIRE", "PX"), ("HPEXPIREAT", "PXAT")]);
    remember(g, key, &names);
    let argv = words![name, key, g.deadline(form), "FIELDS", names.len(), names];
    g.send(argv);
}

fn remember(g: &mut Draft, key: Key, names: &[Bytes]) {
    let notes = &mut g.sketch(key).notes;
    notes.retain(|note| !names.contains(note));
    notes.splice(..0, names.iter().take(REMEMBERED).cloned());
    notes.truncate(REMEMBERED);
}

/// Often one that has a deadline, for the command to keep or clear.
fn field(g: &mut Draft, key: Key) -> Bytes {
    let timed = g.sketch(key).notes.clone();
    if !timed.is_empty() && g.chance(45) { g.pick(&timed) } else { g.member(key) }
}

/// A few fields, or now and then all that the key may hold.
fn fields(g: &mut Draft, key: Key) -> Vec<Bytes> {
    let span = g.sketch(key).span.max(1);
    if g.chance(8) {
        return (0..span).map(|index| g.nth_member(index)).collect();
    }
    g.list(|g| field(g, key))
}

/// `FIELDS numfields ...`, with a count that is seldom wrong.
fn counted(g: &mut Draft, count: usize, words: Words) -> Words {
    let count = count as i64;
    let count = match g.below(100) {
        98.. => g.pick(&[count - 1, count + 1, 2 * count]),
        85.. => g.maybe_huge(count),
        _ => count,
    };
    words!["FIELDS", count, words]
}

/// The options mostly come before the fields.
fn arrange(g: &mut Draft, options: Words, fields: Words) -> Words {
    if g.chance(8) { words![fields, options] } else { words![options, fields] }
}

fn key_and_field(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    words![key, field(g, key)]
}

fn key_and_fields(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    let names = fields(g, key);
    if g.name == "hgetdel" {
        g.grow(key, -(names.len() as i64));
    }
    words![key, counted(g, names.len(), names)]
}

fn hmget(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    words![key, fields(g, key)]
}

fn hdel(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    let names = fields(g, key);
    g.grow(key, -(names.len() as i64));
    words![key, names]
}

fn with_values(g: &mut Draft, key: Key, names: &[Bytes]) -> Words {
    g.grow(key, 1);
    words![names.iter().map(|name| (name, g.value())).collect::<Vec<_>>()]
}

fn hset(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    let names = g.list(|g| field(g, key));
    words![key, with_values(g, key, &names)]
}

/// A field to add to, which is often first given this value and perhaps a deadline.
fn counter(g: &mut Draft, key: Key, start: Bytes) -> Words {
    let name = field(g, key);
    if g.size(key) > 0 && g.chance(45) {
        let start = if g.chance(12) { g.doubtful_number() } else { start };
        g.send(words!["HSET", key, &name, start]);
        if wants_deadline(g) {
            give_deadline(g, key, vec![name.clone()]);
        }
    }
    words![key, name]
}

/// Some sums land on either side of the largest and the smallest integer.
fn hincrby(g: &mut Draft) -> Words {
    let (key, increment) = (g.key(Family::Hash), g.integer());
    let limit = if increment < 0 { i64::MIN } else { i64::MAX };
    let brink = (limit - increment).saturating_add(g.between(-1, 1));
    let start = if g.chance(30) { brink } else { g.integer() };
    words![counter(g, key, decimal(start)), increment]
}

/// Some sums cancel, and some numbers lie beyond a double. A refused sum must not create the key.
fn hincrbyfloat(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    let percent = if g.size(key) == 0 { 40 } else { 6 };
    let extremes = ["1e-17", "1e-18", "-1e-18", "1e309", "1e4932", "-1e4932", "inf", "-inf"];
    let increment = if g.chance(percent) { g.pick(&extremes).into() } else { g.float() };
    let opposite = increment.strip_prefix(b"-").map_or([b"-", &increment[..]].concat(), Vec::from);
    let start = match g.below(10) {
        0 => opposite,
        1 => increment.clone(),
        _ => g.float(),
    };
    words![counter(g, key, start), increment]
}

fn hrandfield(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    if g.chance(15) {
        return words![key];
    }
    let size = g.size(key);
    words![key, g.pick_count(size), g.chance(50).then_some("WITHVALUES")]
}

fn expire(g: &mut Draft, form: &str) -> Words {
    let key = g.key(Family::Hash);
    let names = fields(g, key);
    remember(g, key, &names);
    let condition = if g.chance(65) { g.either(&["NX", "XX", "GT", "LT"]) } else { words![] };
    let fields = counted(g, names.len(), names);
    words![key, deadline(g, form), arrange(g, condition, fields)]
}

/// More often than a key's it has come already, which deletes the fields.
fn deadline(g: &mut Draft, form: &str) -> i64 {
    if g.chance(8) { g.between(0, form.ends_with("AT").into()) } else { g.deadline(form) }
}

/// A time, or the keyword that stands in for one; or none, or seldom two.
fn times(g: &mut Draft, untimed: &str) -> Vec<Words> {
    let draw = |g: &mut Draft| match g.pick(&["EX", "PX", "EXAT", "PXAT", "", ""]) {
        "" => words![untimed],
        form => words![form, deadline(g, form)],
    };
    (0..g.weighted(&[(16, 1), (3, 0), (1, 2)])).map(|_| draw(g)).collect()
}

fn hgetex(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    let names = fields(g, key);
    remember(g, key, &names);
    let (options, fields) = (words![times(g, "PERSIST")], counted(g, names.len(), names));
    words![key, arrange(g, options, fields)]
}

fn hsetex(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    let mut options = times(g, "KEEPTTL");
    let condition = if g.chance(50) { g.either(&["FNX", "FXX"]) } else { words![] };
    // FNX passes only if every field is new.
    let (fresh, span) = (condition == words!["FNX"] && g.chance(60), g.sketch(key).span);
    let names = g.list(|g| {
        let index = span + g.below(12);
        if fresh { g.nth_member(index) } else { field(g, key) }
    });
    remember(g, key, &names);
    options.push(condition);
    options.extend(g.chance(3).then(|| g.either(&["NX", "XX"])));
    g.shuffle(&mut options);
    let pairs = with_values(g, key, &names);
    let fields = counted(g, names.len(), pairs);
    words![key, arrange(g, words![options], fields)]
}

fn hscan(g: &mut Draft) -> Words {
    let key = g.key(Family::Hash);
    super::scan::arguments(g, Some(key))
}
