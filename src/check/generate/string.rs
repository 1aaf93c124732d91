//! Requests of the string family. A key's one note is the text that it probably holds.

use super::prelude::*;
use super::words::decimal;

pub const COMMANDS: &[Entry] = &[
    ("append", 4, append),
    ("decr", 2, |g| words![count_by(g, -1)]),
    ("decrby", 3, |g| incrby(g, -1)),
    ("delex", 4, delex),
    ("digest", 2, |g| words![key(g)]),
    ("get", 2, |g| words![key(g)]),
    ("getdel", 2, getdel),
    ("getex", 4, getex),
    ("getrange", 4, getrange),
    ("getset", 2, |g| words![pair(g)]),
    ("incr", 2, |g| words![count_by(g, 1)]),
    ("incrby", 3, |g| incrby(g, 1)),
    ("incrbyfloat", 5, |g| words![float_counter(g), long_double(g)]),
    ("increx", 8, increx),
    ("lcs", 5, lcs),
    ("mget", 2, |g| words![g.list(key)]),
    ("mset", 2, |g| words![g.list(pair)]),
    ("msetex", 5, msetex),
    ("msetnx", 3, |g| words![pairs_for_a_condition(g)]),
    ("psetex", 2, |g| setex(g, "PX")),
    ("set", 14, set),
    ("setex", 2, |g| setex(g, "EX")),
    ("setnx", 2, |g| words![pair(g)]),
    ("setrange", 5, setrange),
    ("strlen", 2, |g| words![key(g)]),
    ("substr", 2, getrange),
];

pub const PROBES: &[&str] = &[
    "APPEND k v",
    "DECR k",
    "DECRBY k 1",
    "DELEX k",
    "SET k v; DELEX k IFEQ v",
    "SET k v; DELEX k IFNE v",
    "SET k v; DELEX k IFDEQ 0123456789abcdef",
    "SET k v; DELEX k IFDNE 0123456789abcdef",
    "DIGEST k",
    "GET k",
    "GETDEL k",
    "GETEX k",
    "SET k v; GETEX k EX 9000",
    "SET k v; GETEX k PX 9000000",
    "SET k v; GETEX k EXAT 4102444800",
    "SET k v; GETEX k PXAT 4102444800000",
    "SET k v; GETEX k PERSIST",
    "GETRANGE k 0 1",
    "GETSET k v",
    "INCR k",
    "INCRBY k 1",
    "INCRBYFLOAT k 1",
    "INCREX k",
    "INCREX k BYINT 1",
    "INCREX k BYFLOAT 1",
    "INCREX k LBOUND 0",
    "INCREX k UBOUND 5",
    "INCREX k SATURATE",
    "INCREX k EX 9000",
    "INCREX k PX 9000000",
    "INCREX k EXAT 4102444800",
    "INCREX k PXAT 4102444800000",
    "INCREX k PERSIST",
    "INCREX k EX 9000 ENX",
    "LCS k k2",
    "LCS k k2 LEN",
    "LCS k k2 IDX",
    "LCS k k2 IDX MINMATCHLEN 1",
    "LCS k k2 IDX WITHMATCHLEN",
    "MGET k",
    "MSET k v",
    "MSETEX 1 k v",
    "MSETEX 1 k v NX",
    "MSETEX 1 k v XX",
    "MSETEX 1 k v EX 9000",
    "MSETEX 1 k v PX 9000000",
    "MSETEX 1 k v EXAT 4102444800",
    "MSETEX 1 k v PXAT 4102444800000",
    "MSETEX 1 k v KEEPTTL",
    "MSETNX k v",
    "PSETEX k 9000000 v",
    "SET k v",
    "SET k v NX",
    "SET k v XX",
    "SET k v GET",
    "SET k v NX GET",
    "SET k v IFEQ v",
    "SET k v IFNE v",
    "SET k v IFDEQ 0123456789abcdef",
    "SET k v IFDNE 0123456789abcdef",
    "SET k v EX 9000",
    "SET k v PX 9000000",
    "SET k v EXAT 4102444800",
    "SET k v PXAT 4102444800000",
    "SET k v KEEPTTL",
    "SETEX k 9000 v",
    "SETNX k v",
    "SETRANGE k 0 v",
    "STRLEN k",
    "SUBSTR k 0 1",
];

/// Floats that a long double and a double treat differently.
const LONG_DOUBLES: &[&str] = &[
    "1e-17",
    "5e-18",
    "-1e-18",
    "1.5e-17",
    "0x1p-18",
    "0x3p-18",
    "1e400",
    "-1e400",
    "1e-400",
    "1e4932",
    "-1e4932",
    "1e4933",
    "1e-4950",
    "1e-4951",
    "18446744073709551615",
    "18446744073709551617",
    "9223372036854775807.5",
    "0.99999999999999999999",
    "0.1000000000000000000000000000001",
    "12345678901234567890123456789012345678.9",
];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let value = if count <= 12 && g.chance(60) { g.value() } else { g.string_of(count) };
    store(g, key, value);
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["GET", key]);
    if g.profile.thresholds && g.chance(10) {
        g.send(words!["OBJECT", "ENCODING", key]);
    }
}

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    let offset = write.get(2).and_then(|word| parse(word));
    read_around(g, key, offset.unwrap_or(-1));
}

/// Reads the length, and the bytes on both sides of an offset.
pub fn read_around(g: &mut Draft, key: Key, offset: i64) {
    g.send(words!["STRLEN", key]);
    let (start, end) = if (0..1 << 30).contains(&offset) {
        ((offset - 20).max(0), offset + 300)
    } else {
        (-300, -1)
    };
    g.send(words!["GETRANGE", key, start, end]);
}

/// Sets a key's value and keeps its deadline.
pub fn store(g: &mut Draft, key: Key, value: Bytes) {
    let keeps = g.size(key) > 0;
    g.send(words!["SET", key, &value, keeps.then_some("KEEPTTL")]);
    g.sketch(key).notes = vec![value];
}

/// About how many bytes the key holds.
pub fn length(g: &mut Draft, key: Key) -> usize {
    let sketch = g.sketch(key);
    sketch.notes.first().map_or(sketch.size, Vec::len)
}

/// Notes a write in place that reaches so far, after which the text is unknown.
pub fn note_edit(g: &mut Draft, key: Key, end: i64) {
    let length = length(g, key).max(if end < 1 << 20 { end.max(0) as usize } else { 0 });
    if matches!(g.sketch(key).family, Family::String | Family::Bitmap) {
        (g.sketch(key).size, g.sketch(key).notes) = (length, Vec::new());
    }
}

/// A byte's offset, mostly inside or just past a string, and else where a buffer or a block may end.
pub fn offset(g: &mut Draft, length: usize) -> i64 {
    let length = length as i64;
    match g.below(20) {
        0..4 => g.pick(&[0, length - 1, length, length + 1]).max(0),
        4..15 => g.between(0, length),
        15..18 => length + g.between(1, 20),
        _ if g.swarm.size > 50 => g.pick(&[1024, 2048, 4096, 8192, 65_536]) + g.between(-3, 2),
        _ => g.pick(&[32, 44, 64, 256, 1024]) + g.between(-3, 2),
    }
}

/// Bitmaps and HyperLogLogs are strings too.
fn key(g: &mut Draft) -> Key {
    let family = match g.below(40) {
        0 | 1 => Family::Bitmap,
        2 if g.profile.redis_hll => Family::HyperLogLog,
        _ => Family::String,
    };
    g.key(family)
}

fn text(g: &mut Draft, key: Key) -> Bytes {
    g.sketch(key).notes.first().cloned().unwrap_or_default()
}

fn parse<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn value(g: &mut Draft) -> Bytes {
    let size = g.swarm.size;
    if size > 50 && g.chance(35) { g.string_of(size) } else { g.value() }
}

fn note(g: &mut Draft, key: Key, value: &Bytes) {
    g.replace(key, Family::String, value.len().max(1));
    g.sketch(key).notes.push(value.clone());
}

fn pair(g: &mut Draft) -> (Key, Bytes) {
    let key = g.destination(Family::String);
    (key, new_value(g, key))
}

/// Now and then it is the old one again.
fn new_value(g: &mut Draft, key: Key) -> Bytes {
    let value = if g.chance(8) { text(g, key) } else { value(g) };
    note(g, key, &value);
    value
}

/// Pairs whose keys, more often than by chance, are all missing.
fn pairs_for_a_condition(g: &mut Draft) -> Vec<(Key, Bytes)> {
    let pairs = g.list(pair);
    if g.chance(50) {
        let kept = usize::from(g.chance(30));
        let keys = Vec::from_iter(pairs.iter().map(|&(key, _)| key).take(pairs.len() - kept));
        if !keys.is_empty() {
            g.send(words!["DEL", keys]);
        }
    }
    pairs
}

/// IFEQ and its kin, with the key's text or digest, or one that nearly is.
fn comparison(g: &mut Draft, key: Key) -> Words {
    let (name, mut operand) = (g.pick(&["IFEQ", "IFEQ", "IFNE", "IFDEQ", "IFDNE"]), text(g, key));
    if name.len() == 5 {
        operand = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&operand)).into();
    }
    match (g.below(12), operand.last_mut()) {
        (0, _) => operand.make_ascii_uppercase(),
        (1, _) => drop(operand.pop()),
        (2, _) => operand.push(g.pick(b"0\0")),
        (3..6, Some(last)) => *last = g.pick(b"01ef"),
        (6, _) => operand = g.value(),
        _ => {}
    }
    words![name, operand]
}

/// An expiry or the keyword that excludes it, and now and then two of them.
fn lifetime(g: &mut Draft, keyword: &str) -> Words {
    let count = 1 + usize::from(g.chance(8));
    (0..count).flat_map(|_| if g.chance(30) { words![keyword] } else { g.expiry() }).collect()
}

fn set(g: &mut Draft) -> Words {
    let key = g.destination(Family::String);
    let mut conditions = vec![g.either(&["NX", "XX"]), comparison(g, key), comparison(g, key)];
    conditions.rotate_left(g.pick(&[0, 0, 0, 1, 2]));
    conditions.truncate(g.weighted(&[(19, 1), (1, 2)]));
    words![key, new_value(g, key), options![g; conditions, "GET", lifetime(g, "KEEPTTL")]]
}

fn setex(g: &mut Draft, form: &str) -> Words {
    let (key, value) = pair(g);
    words![key, g.deadline(form), value]
}

fn msetex(g: &mut Draft) -> Words {
    let pairs = pairs_for_a_condition(g);
    words![pairs.len(), pairs, options![g; g.either(&["NX", "XX"]), lifetime(g, "KEEPTTL")]]
}

fn getex(g: &mut Draft) -> Words {
    words![key(g), g.chance(85).then(|| lifetime(g, "PERSIST"))]
}

fn getdel(g: &mut Draft) -> Words {
    let key = key(g);
    if g.sketch(key).family == Family::String {
        g.replace(key, Family::String, 0);
    }
    words![key]
}

fn delex(g: &mut Draft) -> Words {
    let key = key(g);
    let condition = g.chance(85).then(|| comparison(g, key));
    if g.sketch(key).family == Family::String {
        g.sketch(key).size = 0;
    }
    words![key, condition]
}

fn append(g: &mut Draft) -> Words {
    let (key, tail) = (key(g), value(g));
    if g.sketch(key).family == Family::String {
        let whole = [text(g, key), tail.clone()].concat();
        note(g, key, &whole);
    }
    words![key, tail]
}

fn getrange(g: &mut Draft) -> Words {
    let key = key(g);
    let length = length(g, key);
    words![key, g.range(length)]
}

fn setrange(g: &mut Draft) -> Words {
    let key = key(g);
    let patch = if g.chance(10) { Bytes::new() } else { value(g) };
    let length = length(g, key);
    let offset = offset(g, length);
    let offset = if g.chance(3) { g.pick(&[-1, 512 << 20]) } else { g.maybe_huge(offset) };
    note_edit(g, key, offset.saturating_add(patch.len() as i64));
    words![key, offset, patch]
}

/// A key that mostly holds a number already, or else is given a new one.
fn counter(g: &mut Draft, is_number: fn(&[u8]) -> bool, draw: fn(&mut Draft) -> Bytes) -> Key {
    let key = key(g);
    let resets = if is_number(&text(g, key)) { 15 } else { 88 };
    if g.sketch(key).family == Family::String && g.size(key) > 0 && g.chance(resets) {
        let number = if g.chance(8) { g.doubtful_number() } else { draw(g) };
        store(g, key, number);
    }
    key
}

/// A counter and its likely value.
fn integer_counter(g: &mut Draft) -> (Key, i64) {
    let key = counter(
        g,
        |text| parse::<i64>(text).is_some(),
        |g| {
            decimal(if g.chance(15) {
                g.pick(&[i64::MAX, i64::MAX - 1, i64::MIN, i64::MIN + 1])
            } else {
                g.integer()
            })
        },
    );
    (key, parse(&text(g, key)).unwrap_or(0))
}

fn float_counter(g: &mut Draft) -> Key {
    counter(g, |text| parse::<f64>(text).is_some_and(f64::is_finite), long_double)
}

fn long_double(g: &mut Draft) -> Bytes {
    if g.edgy() && g.chance(50) { g.pick(LONG_DOUBLES).into() } else { g.float() }
}

fn note_sum(g: &mut Draft, key: Key, sum: Option<i64>) {
    if let (Family::String, Some(sum)) = (g.sketch(key).family, sum) {
        note(g, key, &decimal(sum));
    }
}

fn count_by(g: &mut Draft, step: i64) -> Key {
    let (key, old) = integer_counter(g);
    note_sum(g, key, old.checked_add(step));
    key
}

/// Often the sum lands on an edge, or just past it.
fn increment(g: &mut Draft, old: i64) -> i64 {
    let sum = match g.below(10) {
        0 => g.pick(&[0, 10_000, i64::MAX, i64::MIN]),
        1 => g.edge_integer(),
        _ => return g.integer(),
    };
    sum.saturating_sub(old).saturating_add(g.between(-1, 1))
}

fn incrby(g: &mut Draft, sign: i64) -> Words {
    let (key, old) = integer_counter(g);
    let increment = increment(g, old);
    note_sum(g, key, old.checked_add(increment));
    words![key, increment.wrapping_mul(sign)]
}

fn increx(g: &mut Draft) -> Words {
    let (key, by, mut bounds) = if g.chance(40) {
        let (key, by) = (float_counter(g), long_double(g));
        let sum =
            [text(g, key), by.clone()].iter().filter_map(|text| parse::<f64>(text)).sum::<f64>();
        let bounds = [0; 2].map(|_| {
            if g.chance(50) {
                words![sum + g.pick(&[0.0, -0.5, 1.0])]
            } else {
                words![long_double(g)]
            }
        });
        (key, words!["BYFLOAT", by], bounds)
    } else {
        let (key, old) = integer_counter(g);
        let by = g.chance(80).then(|| increment(g, old));
        let sum = old.saturating_add(by.unwrap_or(1));
        note_sum(g, key, Some(sum));
        let bounds = [0; 2].map(|_| {
            words![if g.chance(65) { sum.saturating_add(g.between(-2, 2)) } else { g.integer() }]
        });
        (key, words![by.map(|by| ("BYINT", by))], bounds)
    };
    if (parse::<f64>(&bounds[0][0]) > parse(&bounds[1][0])) == g.chance(92) {
        bounds.reverse();
    }
    let [lower, upper] = bounds;
    let lifetime = lifetime(g, "PERSIST");
    let only_first = g.chance(if lifetime.len() == 2 { 40 } else { 10 }).then_some("ENX");
    let stray =
        g.chance(3).then(|| g.pick(&[&["ENX"][..], &["BYINT", "1"], &["BYFLOAT", "1"]]).to_vec());
    let mut parts = [
        by,
        words![stray],
        options![g; ("LBOUND", lower), ("UBOUND", upper), "SATURATE", (lifetime, only_first)],
    ];
    g.shuffle(&mut parts);
    words![key, parts.to_vec()]
}

fn lcs(g: &mut Draft) -> Words {
    let keys = [key(g), key(g)];
    // Among long values, a stale sketch would cost the product of two lengths.
    let too_long = g.swarm.size > 300
        || g.swarm.long_strings
        || keys.iter().any(|&key| length(g, key).max(g.size(key)) > 300);
    if too_long || keys.iter().all(|&key| g.sketch(key).family == Family::String) && g.chance(60) {
        let strings = similar_strings(g);
        for (key, string) in keys.into_iter().zip(strings) {
            note(g, key, &string);
            store(g, key, string);
        }
    }
    let form = g.weighted(&[(6, &["IDX"][..]), (2, &["LEN"]), (3, &[]), (1, &["LEN", "IDX"])]);
    let mut options =
        [words![form.to_vec()], options![g; ("MINMATCHLEN", g.count(4)), "WITHMATCHLEN"]];
    g.shuffle(&mut options);
    words![keys.to_vec(), options.to_vec()]
}

/// A string of few letters, so that ties abound, and a copy with some stretches changed.
fn similar_strings(g: &mut Draft) -> [Bytes; 2] {
    // Redis refuses strings this long. Another server might set to work on them.
    if g.profile.virtual_clock && g.swarm.size > 1000 && g.chance(10) {
        return [g.string_of(11_585), g.string_of(11_585)];
    }
    let length = if g.swarm.size > 50 { g.pick(&[63, 64, 65, 130, 280]) } else { g.below(16) };
    let letters = g.pick(&[&b"ab"[..], b"abcd", b"abcdefghij", b"a\0\xff\xc3\xa9"]);
    let draw = |g: &mut Draft, length| Bytes::from_iter((0..length).map(|_| g.pick(letters)));
    let original = draw(g, length);
    let mut copy = original.clone();
    for _ in 0..g.below(3 + length / 4) {
        let (start, added) = (g.below(copy.len() + 1), g.below(4));
        let end = copy.len().min(start + g.below(4));
        copy.splice(start..end, draw(g, added));
    }
    // One side may be very long. Both would cost their product.
    if g.swarm.size > 1000 && g.chance(30) {
        let (at, size) = (g.below(copy.len() + 1), g.swarm.size);
        copy.splice(at..at, vec![b'x'; size]);
    }
    let mut strings = [original, copy];
    g.shuffle(&mut strings);
    strings
}
