//! Requests of the stream family.

mod entries;
mod groups;
mod outline;

pub use outline::Outline;

use super::keys::LARGE;
use super::prelude::*;

pub const COMMANDS: &[Entry] = &[
    ("xadd", 10, entries::xadd),
    ("xtrim", 5, entries::xtrim),
    ("xdel", 4, |g| g.with_slots(entries::xdel)),
    ("xdelex", 3, entries::xdelex),
    ("xlen", 1, |g| words![g.key(Family::Stream)]),
    ("xrange", 4, |g| g.with_slots(entries::xrange)),
    ("xrevrange", 4, entries::xrevrange),
    ("xread", 5, entries::xread),
    ("xsetid", 2, entries::xsetid),
    ("xcfgset", 2, entries::xcfgset),
    ("xgroup", 6, groups::xgroup),
    ("xreadgroup", 9, groups::xreadgroup),
    ("xack", 3, |g| g.with_slots(groups::xack)),
    ("xackdel", 3, groups::xackdel),
    ("xpending", 4, groups::xpending),
    ("xclaim", 6, |g| g.with_slots(groups::xclaim)),
    ("xautoclaim", 5, groups::xautoclaim),
    ("xnack", 3, groups::xnack),
    ("xinfo", 4, groups::xinfo),
];

pub const PROBES: &[&str] = &[
    "XADD k 1 f v",
    "XADD k 5-* f v",
    "XADD k NOMKSTREAM 1 f v",
    "XADD k MAXLEN 1 1 f v",
    "XADD k MINID 1 1 f v",
    "XADD k MAXLEN ~ 1 LIMIT 1 1 f v",
    "XADD k KEEPREF 1 f v",
    "XADD k DELREF 1 f v",
    "XADD k ACKED 1 f v",
    "XADD k IDMP p i * f v",
    "XADD k IDMPAUTO p * f v",
    "XTRIM k MAXLEN 1",
    "XTRIM k MINID 1",
    "XTRIM k MAXLEN ~ 1 LIMIT 1",
    "XTRIM k MAXLEN 1 KEEPREF",
    "XTRIM k MAXLEN 1 DELREF",
    "XTRIM k MAXLEN 1 ACKED",
    "XADD k 1 f v; XDEL k 1",
    "XADD k 1 f v; XDELEX k IDS 1 1",
    "XADD k 1 f v; XDELEX k KEEPREF IDS 1 1",
    "XADD k 1 f v; XDELEX k DELREF IDS 1 1",
    "XADD k 1 f v; XDELEX k ACKED IDS 1 1",
    "XLEN k",
    "XRANGE k - +",
    "XRANGE k - + COUNT 1",
    "XREVRANGE k + -",
    "XREVRANGE k + - COUNT 1",
    "XADD k 1 f v; XREAD STREAMS k 0",
    "XADD k 1 f v; XREAD STREAMS k +",
    "XADD k 1 f v; XREAD COUNT 1 STREAMS k 0",
    "XADD k 1 f v; XREAD BLOCK 1 STREAMS k 0",
    "XADD k 1 f v; XSETID k 2",
    "XADD k 1 f v; XSETID k 2 ENTRIESADDED 1",
    "XADD k 1 f v; XSETID k 2 MAXDELETEDID 1",
    "XADD k 1 f v; XCFGSET k IDMP-DURATION 1",
    "XADD k 1 f v; XCFGSET k IDMP-MAXSIZE 1",
    "XADD k 1 f v; XGROUP CREATE k g 0",
    "XADD k 1 f v; XGROUP CREATE k g 0 ENTRIESREAD 0",
    "XADD k 1 f v; XINFO STREAM k",
    "XADD k 1 f v; XINFO STREAM k FULL",
    "XADD k 1 f v; XINFO STREAM k FULL COUNT 1",
    "XGROUP CREATE k g 0 MKSTREAM",
    "XGROUP HELP",
    "XINFO HELP",
    "XGROUP CREATE k g 0 MKSTREAM; XGROUP SETID k g 0",
    "XGROUP CREATE k g 0 MKSTREAM; XGROUP SETID k g 0 ENTRIESREAD 0",
    "XGROUP CREATE k g 0 MKSTREAM; XGROUP DESTROY k g",
    "XGROUP CREATE k g 0 MKSTREAM; XGROUP CREATECONSUMER k g c",
    "XGROUP CREATE k g 0 MKSTREAM; XGROUP DELCONSUMER k g c",
    "XGROUP CREATE k g 0 MKSTREAM; XINFO GROUPS k",
    "XGROUP CREATE k g 0 MKSTREAM; XINFO CONSUMERS k g",
    "XGROUP CREATE k g 0 MKSTREAM; XREADGROUP GROUP g c STREAMS k 0",
    "XGROUP CREATE k g 0 MKSTREAM; XREADGROUP GROUP g c COUNT 1 STREAMS k 0",
    "XGROUP CREATE k g 0 MKSTREAM; XREADGROUP GROUP g c BLOCK 1 STREAMS k 0",
    "XGROUP CREATE k g 0 MKSTREAM; XREADGROUP GROUP g c NOACK STREAMS k 0",
    "XGROUP CREATE k g 0 MKSTREAM; XREADGROUP GROUP g c CLAIM 1 STREAMS k 0",
    "XGROUP CREATE k g 0 MKSTREAM; XACK k g 1",
    "XGROUP CREATE k g 0 MKSTREAM; XACKDEL k g IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XACKDEL k g KEEPREF IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XACKDEL k g DELREF IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XACKDEL k g ACKED IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XPENDING k g",
    "XGROUP CREATE k g 0 MKSTREAM; XPENDING k g IDLE 1 - + 1",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1 IDLE 1",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1 TIME 1",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1 RETRYCOUNT 1",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1 FORCE",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1 JUSTID",
    "XGROUP CREATE k g 0 MKSTREAM; XCLAIM k g c 0 1 LASTID 1",
    "XGROUP CREATE k g 0 MKSTREAM; XAUTOCLAIM k g c 0 0",
    "XGROUP CREATE k g 0 MKSTREAM; XAUTOCLAIM k g c 0 0 COUNT 1",
    "XGROUP CREATE k g 0 MKSTREAM; XAUTOCLAIM k g c 0 0 JUSTID",
    "XGROUP CREATE k g 0 MKSTREAM; XNACK k g FAIL IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XNACK k g SILENT IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XNACK k g FATAL IDS 1 1",
    "XGROUP CREATE k g 0 MKSTREAM; XNACK k g FAIL IDS 1 1 RETRYCOUNT 1",
    "XGROUP CREATE k g 0 MKSTREAM; XNACK k g FAIL IDS 1 1 FORCE",
];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    for _ in 0..count {
        let (id, fields) = (g.next_id(key), entries::fields(g, key));
        g.send(words!["XADD", key, id, fields]);
    }
    if count > LARGE && g.chance(50) {
        groups::deliver_all(g, key);
    }
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["XLEN", key]);
    g.send(words!["XRANGE", key, "-", "+"]);
    read_groups(g, key, ["-".into(), "+".into()], 100_000);
    if g.chance(25) {
        g.send(words!["XINFO", "STREAM", key, "FULL", "COUNT", 0]);
    }
}

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    g.send(words!["XLEN", key]);
    let named = write.iter().rev().find(|word| g.outline(key).has(word)).cloned();
    let id = named.unwrap_or_else(|| g.known_id(key));
    g.send(words!["XRANGE", key, &id, "+", "COUNT", 3]);
    g.send(words!["XREVRANGE", key, &id, "-", "COUNT", 3]);
    read_groups(g, key, [id, "+".into()], 5);
}

/// The counters and the groups, with some of what is pending in each.
fn read_groups(g: &mut Draft, key: Key, range: [Bytes; 2], count: usize) {
    if g.chance(50) {
        g.send(words!["XINFO", "STREAM", key]);
    }
    let groups = g.outline(key).group_names();
    if !groups.is_empty() {
        g.send(words!["XINFO", "GROUPS", key]);
    }
    for group in groups {
        g.send(words!["XPENDING", key, &group, range.to_vec(), count]);
        match g.below(4) {
            0 => g.send(words!["XPENDING", key, group]),
            1 => g.send(words!["XINFO", "CONSUMERS", key, group]),
            _ => {}
        }
    }
}
