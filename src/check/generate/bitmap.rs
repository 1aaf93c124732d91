//! Requests of the bitmap family.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[];

pub const PROBES: &[&str] = &[];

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
