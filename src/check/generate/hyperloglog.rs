//! Requests of the hyperloglog family.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[];

pub const PROBES: &[&str] = &[];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let items: Vec<_> = g.members(key, count).into_iter().map(|member| member).collect();
    g.send(words!["PFADD", key, items]);
}

pub fn read(g: &mut Draft, key: Key) {
    g.send(words!["PFCOUNT", key]);
}

pub fn read_near(g: &mut Draft, key: Key, _write: &[Bytes]) {
    read(g, key);
}

/// One independent estimate. `round` counts these plans.
pub fn accuracy_plan(g: &mut Draft, _round: u64) {
    let key = g.new_key(Family::HyperLogLog);
    g.fill(key, 100);
}
