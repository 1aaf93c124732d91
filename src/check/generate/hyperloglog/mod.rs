//! Requests of the hyperloglog family.

mod crafted;
mod trials;

pub use trials::accuracy_plan;

use super::prelude::*;
use super::string;

pub const COMMANDS: &[Entry] =
    &[("pfadd", 4, pfadd), ("pfcount", 3, pfcount), ("pfmerge", 3, pfmerge)];

pub const PROBES: &[&str] = &["PFADD k v", "PFCOUNT k", "PFMERGE k k2"];

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let mut elements = g.members(key, count);
    if count > 50 {
        // Sketches of the same members would make every merge trivial.
        let salt = g.pick(b"abc");
        elements.iter_mut().for_each(|element| element.push(salt));
    }
    g.send(words!["PFADD", key, elements]);
    read_string(g, key);
}

/// Counting refreshes the cache, so some writes are left uncounted for the next to meet.
pub fn read(g: &mut Draft, key: Key) {
    if g.chance(70) || !g.profile.redis_hll {
        g.send(words!["PFCOUNT", key]);
    }
    read_string(g, key);
}

pub fn read_near(g: &mut Draft, key: Key, _write: &[Bytes]) {
    read(g, key);
}

/// The model learns a sketch's bytes from GET, and needs them before a string command meets it.
fn read_string(g: &mut Draft, key: Key) {
    if g.profile.redis_hll {
        string::read(g, key);
    }
}

/// A key that now and then is given a string that no PFADD made.
fn key(g: &mut Draft) -> Key {
    let key = g.key(Family::HyperLogLog);
    if g.profile.redis_hll
        && g.sketch(key).family == Family::HyperLogLog
        && g.edgy()
        && g.chance(30)
    {
        let sketch = crafted::sketch(g);
        string::store(g, key, sketch);
    }
    key
}

fn pfadd(g: &mut Draft) -> Words {
    let key = key(g);
    let elements = match g.below(20) {
        0 => Vec::new(),
        1..7 if g.profile.redis_hll && g.profile.redis_estimator => g.list(crafted::element),
        1..10 => g.list(|g| g.value()),
        10..13 if g.swarm.size > 50 => {
            (0..g.below(300)).map(|_| g.bits().to_string().into()).collect()
        }
        _ => g.list(|g| g.member(key)),
    };
    g.grow(key, elements.len() as i64);
    // Only GET tells the model what became of a corrupt string.
    if g.profile.redis_hll && !g.sketch(key).notes.is_empty() {
        g.then = vec![words!["GET", key]];
    }
    words![key, elements]
}

fn pfcount(g: &mut Draft) -> Words {
    let keys = if g.chance(30) { vec![key(g)] } else { keys(g) };
    if g.profile.redis_hll {
        g.then = vec![words!["GET", g.pick(&keys)]];
    }
    words![keys]
}

fn pfmerge(g: &mut Draft) -> Words {
    let sources = if g.chance(8) { Vec::new() } else { keys(g) };
    let destination = if g.chance(20) { g.destination(Family::HyperLogLog) } else { key(g) };
    let largest = sources.iter().map(|&source| g.size(source)).max().unwrap_or(0);
    g.grow(destination, largest as i64);
    words![destination, sources]
}

fn keys(g: &mut Draft) -> Vec<Key> {
    (0..g.several().min(5)).map(|_| key(g)).collect()
}
