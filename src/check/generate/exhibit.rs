//! A value that is put back after requests have changed it.

use respcheck_models::{Bytes, Family};

use super::draft::Draft;
use super::keys::{Key, LARGE, Sketch};
use super::typed;
use super::words::words;

/// How often a value is built anew on a server that cannot copy it.
const MOST_REBUILDS: usize = 3;

pub struct Exhibit {
    key: Key,
    /// What it is when whole.
    whole: Sketch,
    /// A key that no command touches, to copy it back from.
    spare: Option<Bytes>,
    rebuilds: usize,
}

impl Exhibit {
    /// A new value of about this size. A string has no spare, and is built differently each time.
    pub fn new(g: &mut Draft, family: Family, size: usize) -> Self {
        let key = g.new_key(family);
        build(g, key, size);
        match is_string(family) {
            true => Exhibit { key, whole: g.sketch(key).clone(), spare: None, rebuilds: 0 },
            false => Exhibit::of(g, key, "spare:"),
        }
    }

    /// The plan's first key, with a value of just this size.
    pub fn exact(g: &mut Draft, family: Family, size: usize) -> Self {
        let key = g.first_key(family);
        g.fill(key, size);
        Exhibit::of(g, key, "spare:")
    }

    /// What a key holds now. Its spare's name has this prefix.
    pub fn of(g: &mut Draft, key: Key, prefix: &str) -> Self {
        let copies = !g.profile.missing.contains("copy");
        let spare = copies.then(|| [prefix.as_bytes(), key.name()].concat());
        spare.iter().for_each(|spare| g.send(words!["COPY", key, spare]));
        Exhibit { key, whole: g.sketch(key).clone(), spare, rebuilds: 0 }
    }

    /// Puts the value back if it has shrunk, and now and then anyway, since sketches go stale.
    pub fn maintain(&mut self, g: &mut Draft) {
        let (key, family, size) = (self.key, self.whole.family, g.swarm.size);
        let holds = g.sketch(key).family;
        let is_whole = holds == family && g.size(key) >= self.whole.size.min(size) * 3 / 4;
        let is_cheap = is_string(family) || self.spare.is_some();
        if is_whole && !g.chance(if is_string(family) { 15 } else { 5 })
            || !is_cheap && (is_whole || self.rebuilds == MOST_REBUILDS)
        {
            return;
        }
        // Damage that was done to it must show before it is gone.
        (typed(holds).read)(g, key);
        if self.spare.is_some() {
            self.restore(g);
        } else {
            self.rebuilds += 1;
            g.send(words!["DEL", key]);
            g.replace(key, family, 0);
            build(g, key, size);
        }
    }

    /// Reads what a write has done to it, and undoes that.
    pub fn inspect_and_restore(&self, g: &mut Draft, write: &[Bytes]) {
        let reads = typed(self.whole.family);
        match g.swarm.size > LARGE {
            true => (reads.read_near)(g, self.key, write),
            false => (reads.read)(g, self.key),
        }
        self.restore(g);
    }

    /// Copies it back, if it has a spare.
    pub fn restore(&self, g: &mut Draft) {
        if let Some(spare) = &self.spare {
            g.send(words!["COPY", spare, self.key, "REPLACE"]);
            *g.sketch(self.key) = self.whole.clone();
        }
    }

    /// Deletes its spare, which the audit need not read.
    pub fn forget(self, g: &mut Draft) {
        self.spare.into_iter().for_each(|spare| g.send(words!["DEL", spare]));
    }

    pub fn remove(self, g: &mut Draft) {
        g.send(words!["DEL", self.key, self.spare]);
        g.replace(self.key, self.whole.family, 0);
    }
}

pub fn is_string(family: Family) -> bool {
    matches!(family, Family::String | Family::Bitmap)
}

/// Bytes cost less than elements, so a long string may be longer still.
fn build(g: &mut Draft, key: Key, size: usize) {
    let stretches = is_string(g.sketch(key).family) && size > 20 * LARGE;
    let times = if stretches { g.pick(&[1, 1, 1, 2, 4, 8, 16]) } else { 1 };
    g.fill(key, size * times);
}
