//! Requests of the stream family.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[];

pub const PROBES: &[&str] = &[];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let items: Vec<_> = g.members(key, count).into_iter().map(|member| (member, 1)).collect();
    g.send(words!["XADD", key, "*", items]);
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["XRANGE", key, "-", "+"]);
}

pub fn read_near(g: &mut Draft, key: Key, _write: &[Bytes]) {
    read(g, key);
}
