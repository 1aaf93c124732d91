//! Requests of the sorted_set family.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[];

pub const PROBES: &[&str] = &[];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let items: Vec<_> = g.members(key, count).into_iter().map(|member| (1, member)).collect();
    g.send(words!["ZADD", key, items]);
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["ZRANGE", key, 0, -1, "WITHSCORES"]);
}

pub fn read_near(g: &mut Draft, key: Key, _write: &[Bytes]) {
    read(g, key);
}
