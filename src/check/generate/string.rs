//! Requests of the string family.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[("get", 3, |g| words![g.key(Family::String)]), ("set", 6, set)];

pub const PROBES: &[&str] = &["GET k", "SET k v", "SET k v EX 9000"];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let value = g.string_of(count);
    g.send(words!["SET", key, value]);
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["GET", key]);
}

pub fn read_near(g: &mut Draft, key: Key, _write: &[Bytes]) {
    read(g, key);
}

fn set(g: &mut Draft) -> Words {
    let (key, value) = (g.destination(Family::String), g.value());
    g.replace(key, Family::String, value.len());
    words![key, value, options![g; g.either(&["NX", "XX"]), "GET", g.expiry()]]
}
