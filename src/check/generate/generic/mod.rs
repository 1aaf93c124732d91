//! Requests on keys of any type.

mod sort;

use super::prelude::*;
use super::scan;

pub const COMMANDS: &[Entry] = &[
    ("copy", 5, copy),
    ("del", 2, del),
    ("exists", 1, |g| words![g.list(Draft::any_key)]),
    ("expire", 3, |g| expire(g, "EX")),
    ("expireat", 3, |g| expire(g, "EXAT")),
    ("expiretime", 1, |g| words![g.any_key()]),
    ("keys", 3, keys),
    ("move", 3, move_key),
    ("object", 3, object),
    ("persist", 2, |g| words![g.any_key()]),
    ("pexpire", 3, |g| expire(g, "PX")),
    ("pexpireat", 3, |g| expire(g, "PXAT")),
    ("pexpiretime", 1, |g| words![g.any_key()]),
    ("pttl", 1, |g| words![g.any_key()]),
    ("randomkey", 1, randomkey),
    ("rename", 4, rename),
    ("renamenx", 3, rename),
    ("scan", 4, scan_keys),
    ("sort", 8, sort::arguments),
    ("sort_ro", 3, sort::arguments),
    ("touch", 1, |g| words![g.list(Draft::any_key)]),
    ("ttl", 1, |g| words![g.any_key()]),
    ("type", 1, |g| words![g.any_key()]),
    ("unlink", 2, del),
];

pub const PROBES: &[&str] = &[
    "COPY k k2",
    "COPY k k2 DB 0",
    "COPY k k2 REPLACE",
    "DEL k",
    "EXISTS k",
    "EXPIRE k 9000",
    "EXPIRE k 9000 NX",
    "EXPIRE k 9000 XX",
    "EXPIRE k 9000 GT",
    "EXPIRE k 9000 LT",
    "EXPIREAT k 9000",
    "EXPIREAT k 9000 NX",
    "EXPIREAT k 9000 XX",
    "EXPIREAT k 9000 GT",
    "EXPIREAT k 9000 LT",
    "EXPIRETIME k",
    "KEYS k",
    "MOVE k 1",
    "SET k v; OBJECT ENCODING k",
    "SET k v; OBJECT REFCOUNT k",
    "OBJECT FREQ k",
    "OBJECT IDLETIME k",
    "OBJECT HELP",
    "PERSIST k",
    "PEXPIRE k 9000",
    "PEXPIRE k 9000 NX",
    "PEXPIRE k 9000 XX",
    "PEXPIRE k 9000 GT",
    "PEXPIRE k 9000 LT",
    "PEXPIREAT k 9000",
    "PEXPIREAT k 9000 NX",
    "PEXPIREAT k 9000 XX",
    "PEXPIREAT k 9000 GT",
    "PEXPIREAT k 9000 LT",
    "PEXPIRETIME k",
    "PTTL k",
    "RANDOMKEY",
    "SET k v; RENAME k k2",
    "SET k v; RENAMENX k k2",
    "SCAN 0",
    "SCAN 0 MATCH k",
    "SCAN 0 COUNT 9",
    "SCAN 0 TYPE set",
    "SORT k",
    "SORT k BY w",
    "SORT k LIMIT 0 1",
    "SORT k GET w",
    "SORT k ASC",
    "SORT k DESC",
    "SORT k ALPHA",
    "SORT k STORE k2",
    "SORT_RO k",
    "SORT_RO k BY w",
    "SORT_RO k LIMIT 0 1",
    "SORT_RO k GET w",
    "SORT_RO k ASC",
    "SORT_RO k DESC",
    "SORT_RO k ALPHA",
    "TOUCH k",
    "TTL k",
    "TYPE k",
    "UNLINK k",
];

fn del(g: &mut Draft) -> Words {
    let keys = g.list(Draft::any_key);
    keys.iter().for_each(|&key| forget(g, key));
    words![keys]
}

fn forget(g: &mut Draft, key: Key) {
    let family = g.sketch(key).family;
    g.replace(key, family, 0);
}

fn expire(g: &mut Draft, form: &str) -> Words {
    let (key, amount) = (g.any_key(), g.deadline(form));
    if g.chance(20) {
        // GT and LT then meet an equal deadline, or one that is barely different.
        let before = amount.saturating_add(g.between(-1, 1));
        g.send(words![g.name.to_ascii_uppercase(), key, before]);
    }
    if amount <= 1 {
        forget(g, key);
    }
    let read = g.pick(&["TTL", "EXPIRETIME", "PEXPIRETIME", "EXISTS"]);
    g.then.push(words![read, key]);
    let conditions = match g.below(10) {
        0..3 => words![],
        3..8 => words![g.pick(&["NX", "XX", "GT", "LT"])],
        8 => words!["XX", g.pick(&["GT", "LT"])],
        _ => options![g; "NX", "XX", "GT", "LT"],
    };
    words![key, amount, conditions]
}

fn keys(g: &mut Draft) -> Words {
    let keys = g.list(Draft::any_key);
    words![g.pattern(keys[0].name())]
}

fn scan_keys(g: &mut Draft) -> Words {
    g.list(Draft::any_key);
    scan::arguments(g, None)
}

fn randomkey(g: &mut Draft) -> Words {
    if g.chance(70) {
        g.any_key();
    }
    words![]
}

fn object(g: &mut Draft) -> Words {
    match g.below(20) {
        0 => words!["HELP"],
        1..6 => words![g.pick(&["REFCOUNT", "IDLETIME", "FREQ"]), g.any_key()],
        _ => words!["ENCODING", g.any_key()],
    }
}

/// A key that is about to travel. It often has a history first, so that it has more to lose than
/// its elements: field deadlines, groups, counters.
fn traveller(g: &mut Draft) -> (Key, Family) {
    let key = g.any_key();
    let family = g.sketch(key).family;
    if g.chance(30) {
        g.stir(key);
    }
    (key, family)
}

fn arrive(g: &mut Draft, source: Key, destination: Key) {
    *g.sketch(destination) = g.sketch(source).clone();
}

fn rename(g: &mut Draft) -> Words {
    let (source, family) = traveller(g);
    let destination = g.destination(family);
    if source != destination && (g.name == "rename" || g.size(destination) == 0) {
        arrive(g, source, destination);
        forget(g, source);
    }
    words![source, destination]
}

fn copy(g: &mut Draft) -> Words {
    let (source, family) = traveller(g);
    let destination = g.destination(family);
    if source != destination && g.chance(30) {
        // If the copies share anything, a change to one shows in the other.
        g.send(words!["COPY", source, destination, "REPLACE"]);
        arrive(g, source, destination);
        let changed = g.pick(&[source, destination]);
        g.stir(changed);
        [source, destination].into_iter().for_each(|key| g.read_back(key, &[]));
    }
    let (replace, elsewhere) = (g.chance(50), g.chance(25));
    let mut options = vec![words![replace.then_some("REPLACE")]];
    if elsewhere {
        options.push(words!["DB", database(g, destination)]);
    } else if replace || g.size(destination) == 0 {
        arrive(g, source, destination);
    }
    g.shuffle(&mut options);
    words![source, destination, options]
}

fn move_key(g: &mut Draft) -> Words {
    let (key, _) = traveller(g);
    let (home, away) = (g.database(), usize::from(g.database() == 0));
    if g.profile.databases > 1 && g.chance(40) {
        // There and back again, or there to stay in the way.
        g.send(words!["MOVE", key, away]);
        g.select(away);
        g.read_back(key, &[]);
        if g.chance(50) {
            g.send(words!["MOVE", key, home]);
        }
        g.select(home);
        g.fill(key, 1);
    }
    forget(g, key);
    words![key, database(g, key)]
}

/// A database to send a key to, mostly one that exists. The key is then looked at there.
fn database(g: &mut Draft, key: Key) -> i64 {
    let count = g.profile.databases as i64;
    if count < 2 {
        return 0;
    }
    if g.chance(10) {
        return g.pick(&[count, -1, 1 << 31, (1 << 32) + 1]);
    }
    let index = g.pick(&[1, 1, 1, 0, count - 1]);
    let home = g.database();
    g.then = vec![
        words!["SELECT", index],
        words!["TYPE", key],
        words!["PTTL", key],
        words!["SELECT", home],
    ];
    index
}
