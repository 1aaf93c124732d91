//! Requests that add, remove and read entries, without groups.

use super::super::prelude::*;

pub const REFERENCES: &[&str] = &["KEEPREF", "DELREF", "DELREF", "ACKED", "ACKED"];

pub fn xadd(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let mut options = vec![words![g.chance(15).then_some("NOMKSTREAM")]];
    if g.chance(35) {
        options.extend(trimming(g, key));
        // The reply does not say how much an approximate trim took.
        g.then.push(words!["XLEN", key]);
    }
    let idempotent = g.chance(20) && !g.profile.missing.contains("xcfgset");
    if idempotent {
        options.extend((0..1 + usize::from(g.chance(3))).map(|_| idempotence(g)));
    }
    if g.chance(40) {
        g.shuffle(&mut options);
    }
    let id = match g.below(20) {
        1.. if idempotent => g.automatic_id(key),
        0..10 => g.next_id(key),
        10..13 => g.automatic_id(key),
        13..17 => g.open_ended_id(key),
        _ => g.known_id(key),
    };
    g.grow(key, 1);
    let fields = fields(g, key);
    if idempotent && g.chance(50) {
        let mut pairs: Vec<Words> = fields.chunks(2).map(<[_]>::to_vec).collect();
        g.shuffle(&mut pairs);
        let pairs = if g.chance(70) { words![pairs] } else { self::fields(g, key) };
        g.then.extend([words!["XADD", key, options.clone(), "*", pairs], words!["XLEN", key]]);
    }
    words![key, options, id, fields]
}

fn idempotence(g: &mut Draft) -> Words {
    let producer = if g.edgy() { g.odd_string() } else { g.pick(&["p", "p", "q"]).into() };
    let message = if g.edgy() { g.odd_string() } else { g.pick(&["i", "j", "l", "p"]).into() };
    if g.chance(60) { words!["IDMP", producer, message] } else { words!["IDMPAUTO", producer] }
}

/// Mostly the same names each time, which servers store once; else more, fewer or other ones.
pub fn fields(g: &mut Draft, key: Key) -> Words {
    let usual = 1 + key.name().len() % 2;
    let names: Words = match g.below(10) {
        0 => g.list(|g| g.value()),
        1 => (0..1 + g.below(3)).map(|index| g.nth_member(index)).collect(),
        2 => (0..usual).rev().map(|index| g.nth_member(2 * index)).collect(),
        _ => (0..usual).map(|index| g.nth_member(index)).collect(),
    };
    names.into_iter().flat_map(|name| [name, g.value()]).collect()
}

/// The threshold, and perhaps LIMIT and what to do about references.
fn trimming(g: &mut Draft, key: Key) -> Vec<Words> {
    let size = g.size(key);
    let sign = g.pick(&[None, None, Some("="), Some("~"), Some("~")]);
    let threshold = if g.chance(55) {
        let len = if g.chance(50) {
            g.count(size)
        } else {
            size as i64 - g.between(0, 3).min(size as i64)
        };
        g.grow(key, len.clamp(0, size as i64) - size as i64);
        words!["MAXLEN", sign, len]
    } else {
        words!["MINID", sign, g.known_id(key)]
    };
    let limit = g.chance(if sign == Some("~") { 45 } else { 3 }).then(|| ("LIMIT", g.count(size)));
    let references = references(g, key, 45);
    let again = g.chance(2).then(|| (g.pick(&["MAXLEN", "MINID"]), 1));
    vec![threshold, words![limit], references, words![again]]
}

/// Sometimes KEEPREF, DELREF or ACKED, and then mostly on a stream with something pending.
pub fn references(g: &mut Draft, key: Key, percent: usize) -> Words {
    if !g.chance(percent) || g.profile.missing.contains("xdelex") {
        return words![];
    }
    if g.chance(70) {
        g.pending_group(key);
    }
    g.either(REFERENCES)
}

pub fn xtrim(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let mut options = trimming(g, key);
    if g.chance(3) {
        // Options with no threshold to go with.
        options[0] = words![g.chance(50).then_some(("LIMIT", 1))];
        options.push(words![g.pick(REFERENCES)]);
    }
    if g.chance(20) {
        g.shuffle(&mut options);
    }
    words![key, options]
}

pub fn xdel(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let added = g.outline(key).added();
    g.grow(key, -1);
    words![key, g.ids_among(key, added)]
}

pub fn xdelex(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let (references, added) = (references(g, key, 80), g.outline(key).added());
    let ids = counted_ids(g, key, added);
    g.grow(key, -1);
    if g.chance(85) { words![key, references, ids] } else { words![key, ids, references] }
}

/// `IDS numids id [id ...]`, from among the first so many.
pub fn counted_ids(g: &mut Draft, key: Key, count: usize) -> Words {
    let ids = g.ids_among(key, count);
    let stated = if g.chance(10) { g.maybe_huge(ids.len() as i64) } else { ids.len() as i64 };
    words!["IDS", stated, ids]
}

pub fn xrange(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    words![key, g.id_range(key), count(g, key, 45)]
}

pub fn xrevrange(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let (start, end) = g.id_range(key);
    words![key, end, start, count(g, key, 45)]
}

/// Sometimes COUNT, and rarely twice.
pub fn count(g: &mut Draft, key: Key, percent: usize) -> Words {
    let size = g.size(key);
    let times = if g.chance(percent) { 1 + usize::from(g.chance(3)) } else { 0 };
    (0..times).flat_map(|_| words!["COUNT", g.count(size)]).collect()
}

/// Sometimes BLOCK; mostly where other clients go on meanwhile.
pub fn block(g: &mut Draft) -> Words {
    let percent = if g.swarm.lingering { 80 } else { 20 };
    words![g.chance(percent).then(|| ("BLOCK", g.timeout_ms()))]
}

pub fn xread(g: &mut Draft) -> Words {
    let keys: Vec<Key> = (0..g.pick(&[1, 1, 1, 2, 2, 3])).map(|_| g.key(Family::Stream)).collect();
    // What only XREADGROUP takes.
    let stray = g.chance(3).then(|| g.pick(&[&["NOACK"][..], &["GROUP", "a", "a"]]).to_vec());
    let mut options = [count(g, keys[0], 50), block(g), words![stray]];
    let blocks = !options[1].is_empty();
    g.shuffle(&mut options);
    let from = |&key: &Key| match g.below(10) {
        _ if g.chance(2) => ">".into(),
        0..5 if blocks => "$".into(),
        0 => "$".into(),
        1..4 => "0".into(),
        5 | 6 => "+".into(),
        _ => g.known_id(key),
    };
    let ids: Words = keys.iter().map(from).collect();
    words![options.to_vec(), "STREAMS", keys, ids]
}

pub fn xsetid(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let (size, added) = (g.size(key) as i64, g.outline(key).added());
    let id = match g.below(5) {
        0 | 1 => g.next_id(key),
        2 => g.outline(key).id_at(added),
        _ => g.known_id(key),
    };
    let counted = g.pick(&[size, added as i64, added as i64, 100, 0]) + g.pick(&[0, 0, 0, 1, -1]);
    let deleted = if g.chance(20) { id.clone() } else { g.known_id(key) };
    words![key, id, options![g; ("ENTRIESADDED", g.maybe_huge(counted)), ("MAXDELETEDID", deleted)]]
}

pub fn xcfgset(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    // A real clock cannot be trusted to stay within a second or two.
    let brief = if g.profile.virtual_clock { 1 } else { 1000 };
    let seconds = g.pick(&[brief, brief, 2 * brief, 100, 100, 86_400, 86_400, 86_401, 0]);
    let size = g.pick(&[1, 1, 2, 2, 3, 100, 10_000, 10_001, 0]);
    let (seconds, size) =
        (("IDMP-DURATION", g.maybe_huge(seconds)), ("IDMP-MAXSIZE", g.maybe_huge(size)));
    // Messages before and after show what the settings do.
    let add =
        |g: &mut Draft| words!["XADD", key, "NOMKSTREAM", idempotence(g), "*", "f", g.below(3)];
    if g.chance(50) {
        let before = add(g);
        g.send(before);
        g.automatic_id(key);
        g.request.saves = None;
        g.then = (0..g.below(7)).map(|_| add(g)).collect();
    }
    match g.below(10) {
        0..3 => words![key, seconds],
        3..7 => words![key, size],
        _ => words![key, options![g; seconds, size]],
    }
}
