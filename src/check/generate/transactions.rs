//! Whole transactions, with writes by the same and another client in between.

use super::prelude::*;

pub const COMMANDS: &[Entry] =
    &[("exec", 16, ending), ("discard", 2, ending), ("watch", 1, watch), ("unwatch", 1, nothing)];

pub const PROBES: &[&str] = &["MULTI; EXEC", "MULTI; DISCARD", "WATCH k", "UNWATCH"];

/// The client that interferes.
const RIVAL: usize = 3;

fn nothing(_: &mut Draft) -> Words {
    words![]
}

fn watch(g: &mut Draft) -> Words {
    words![g.any_key(), g.chance(30).then(|| g.any_key())]
}

/// Sends all of a transaction but the EXEC or DISCARD that ends it.
fn ending(g: &mut Draft) -> Words {
    if g.chance(4) || g.profile.missing.contains("multi") {
        return words![];
    }
    if g.chance(60) {
        let keys = if g.chance(50) {
            words![watch(g), g.keys.all().collect::<Vec<_>>()]
        } else {
            watch(g)
        };
        g.send(words!["WATCH", keys]);
        interfere(g);
    }
    g.send(words!["MULTI"]);
    g.queueing = Some(g.client);
    for _ in 0..g.pick(&[1, 1, 2, 3, 5, 0]) {
        match g.below(100) {
            0..88 => g.step_on_keys(),
            88..93 => g.as_client(RIVAL, Draft::step_on_keys),
            93..95 if g.profile.virtual_clock => g.pass_time(),
            _ => {
                let odd =
                    g.pick(&["MULTI", "WATCH k", "UNWATCH", "GET", "nosuch", "nosuch a b", "PING"]);
                g.send(words![odd.split(' ').collect::<Vec<_>>()]);
            }
        }
    }
    g.queueing = None;
    if g.chance(3) {
        g.disconnect(g.client);
    }
    words![]
}

/// At most one command comes between WATCH and MULTI, so that it alone decides whether EXEC runs.
fn interfere(g: &mut Draft) {
    let refills = std::mem::take(&mut g.swarm.refills);
    match g.below(10) {
        0..5 => g.as_client(RIVAL, Draft::step_on_keys),
        5..8 => g.step_on_keys(),
        8 if g.profile.virtual_clock => g.pass_time(),
        _ => {}
    }
    if g.chance(5) {
        g.send(words!["UNWATCH"]);
    }
    g.swarm.refills = refills;
}
