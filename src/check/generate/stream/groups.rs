//! Requests on consumer groups. Most first see to it that there is a group with pending entries.

use super::super::clock::{FAR_FUTURE, HOUR, LONG_AGO};
use super::super::prelude::*;
use super::entries::{REFERENCES, block, count, counted_ids};

/// An idle time that no plan waits out, but that TIME and XNACK pass: about three years.
const AGES: i64 = 100_000_000_000;

impl Draft<'_> {
    /// One of a few names. Odd ones come from the plan's members, so that they recur.
    fn recurring_name(&mut self, plain: &[&str]) -> Bytes {
        let index = self.below(3);
        match self.below(20) {
            0 | 1 => self.nth_member(index),
            2 if self.edgy() => self.pick(&["", "G", "C", "g\0", "c\0", "c1"]).into(),
            _ => self.pick(plain).into(),
        }
    }

    fn group_name(&mut self) -> Bytes {
        self.recurring_name(&["g", "g", "g", "h"])
    }

    fn consumer(&mut self) -> Bytes {
        self.recurring_name(&["c", "c", "d", "b"])
    }

    /// A group that mostly exists.
    fn group(&mut self, key: Key) -> Bytes {
        let names = self.outline(key).group_names();
        let group = if !names.is_empty() && self.chance(80) {
            self.pick(&names)
        } else {
            self.group_name()
        };
        self.provide_group(key, &group);
        group
    }

    fn provide_group(&mut self, key: Key, group: &Bytes) {
        if self.outline(key).progress(group).is_none() && self.chance(92) {
            let missing = self.size(key) == 0;
            if missing && self.chance(30) {
                return;
            }
            let (id, read) = if self.chance(75) { ("0".into(), 0) } else { self.place(key) };
            self.outline(key).place(group, Some(read));
            self.send(words!["XGROUP", "CREATE", key, group, id, missing.then_some("MKSTREAM")]);
        }
    }

    /// A group that has mostly read something, and how much.
    pub(super) fn pending_group(&mut self, key: Key) -> (Bytes, usize) {
        let group = self.group(key);
        let (read, added) = (self.outline(key).progress(&group), self.outline(key).added());
        let Some(mut read) = read else { return (group, added) };
        while read < added && self.chance(if read == 0 { 90 } else { 30 }) {
            let count = if self.chance(30) { added } else { 1 + self.below(added - read) };
            let consumer = self.consumer();
            self.send(words![
                "XREADGROUP",
                "GROUP",
                &group,
                consumer,
                "COUNT",
                count,
                "STREAMS",
                key,
                ">"
            ]);
            read = added.min(read + count);
            self.outline(key).place(&group, Some(read));
            self.unsettle(key, &group, read);
        }
        (group, read)
    }

    /// Sometimes makes a few pending entries unlike the rest: idle, acknowledged, deleted or released.
    fn unsettle(&mut self, key: Key, group: &Bytes, read: usize) {
        while self.chance(40) {
            let ids = self.ids_among(key, read);
            let request = match self.below(6) {
                0 | 1 => words!["XCLAIM", key, group, self.consumer(), 0, ids, "IDLE", self.idle()],
                2 => words!["XACK", key, group, ids],
                3 if !self.profile.missing.contains("xnack") => {
                    words!["XNACK", key, group, "FAIL", "IDS", ids.len(), ids]
                }
                _ => words!["XDEL", key, ids],
            };
            self.send(request);
        }
    }

    /// Where to put a group, and how many IDs it has then read.
    fn place(&mut self, key: Key) -> (Bytes, usize) {
        let added = self.outline(key).added();
        let read = self.below(added + 1);
        match self.below(10) {
            0..3 => ("0".into(), 0),
            3..6 => ("$".into(), added),
            6..9 => (self.outline(key).id_at(read), read),
            _ => (self.known_id(key), read),
        }
    }

    /// How long an entry is made to look idle.
    fn idle(&mut self) -> i64 {
        if self.profile.virtual_clock && self.chance(60) {
            return self.pick(&[0, 1, 10, 500, 1000]);
        }
        self.pick(&[2 * HOUR, 2 * HOUR, 4 * HOUR, 1 << 33])
    }

    /// On a virtual clock it is often an idle time to the millisecond; on a real one, far from any.
    fn min_idle(&mut self) -> i64 {
        match self.below(20) {
            0..9 => 0,
            9 if self.edgy() => self.pick(&[-1, i64::MIN, i64::MAX, 1 << 31, 1 << 32, 1 << 34]),
            9 | 10 => AGES,
            11..17 if self.profile.virtual_clock => self.idle() + self.pick(&[0, 0, 1, -1]),
            _ => self.pick(&[HOUR, HOUR, 3 * HOUR]),
        }
    }

    fn delivery_count(&mut self) -> i64 {
        let count = self.pick(&[0, 1, 2, 5, 5, -1]);
        self.maybe_huge(count)
    }
}

/// Makes the whole stream pending in one group.
pub fn deliver_all(g: &mut Draft, key: Key) {
    let (group, consumer, added) = (g.group(key), g.consumer(), g.outline(key).added());
    g.send(words!["XREADGROUP", "GROUP", &group, consumer, "STREAMS", key, ">"]);
    let progress = g.outline(key).progress(&group).map(|_| added);
    g.outline(key).place(&group, progress);
}

pub fn xgroup(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    match g.below(40) {
        0..23 => {
            let creating = g.chance(50);
            let group = if creating { g.group_name() } else { g.pending_group(key).0 };
            let (id, read) = g.place(key);
            if !creating || g.outline(key).progress(&group).is_none() {
                g.outline(key).place(&group, Some(read));
            }
            let counted = if g.chance(70) { read as i64 } else { g.count(read) };
            let counted = g.chance(30).then_some(("ENTRIESREAD", counted));
            let mut options = [
                words![g.chance(if creating { 50 } else { 3 }).then_some("MKSTREAM")],
                words![counted],
            ];
            g.shuffle(&mut options);
            words![if creating { "CREATE" } else { "SETID" }, key, group, id, options.to_vec()]
        }
        23..28 => words!["CREATECONSUMER", key, g.group(key), g.consumer()],
        28..35 => words!["DELCONSUMER", key, g.pending_group(key).0, g.consumer()],
        35..39 => {
            let group = g.group(key);
            g.outline(key).place(&group, None);
            words!["DESTROY", key, group]
        }
        _ => words!["HELP"],
    }
}

pub fn xreadgroup(g: &mut Draft) -> Words {
    let keys: Vec<Key> =
        (0..g.pick(&[1, 1, 1, 1, 2, 2, 3])).map(|_| g.key(Family::Stream)).collect();
    let block = block(g);
    let claims = g.chance(25) && !g.profile.missing.contains("xcfgset");
    let history = g.pick(&[0, 0, 50, 100]) / if block.is_empty() && !claims { 1 } else { 4 };
    let group = if claims || history > 0 { g.pending_group(keys[0]).0 } else { g.group(keys[0]) };
    let mut ids = Words::new();
    for &key in &keys {
        g.provide_group(key, &group);
        let read = g.outline(key).progress(&group);
        ids.push(match g.below(10) {
            // What only XREAD takes.
            _ if g.chance(1) => g.pick(&["$", "+"]).into(),
            _ if !g.chance(history) => {
                g.outline(key).place(&group, read.map(|read| read + 2));
                ">".into()
            }
            0..5 => "0".into(),
            _ => g.id_among(key, read.unwrap_or(0)),
        });
    }
    let min_idle = claims.then(|| ("CLAIM", if block.is_empty() { g.min_idle() } else { AGES }));
    let no_ack = g.chance(20).then_some("NOACK");
    let mut options = [
        words!["GROUP", group, g.consumer()],
        count(g, keys[0], 65),
        block,
        words![min_idle],
        words![no_ack],
    ];
    let first_moved = usize::from(g.chance(95));
    g.shuffle(&mut options[first_moved..]);
    words![options.to_vec(), "STREAMS", keys, ids]
}

/// A key, its group, and how much that has read.
fn pending(g: &mut Draft) -> (Key, Bytes, usize) {
    let key = g.key(Family::Stream);
    let (group, read) = g.pending_group(key);
    // Now and then IDs come from beyond what is pending.
    (key, group, if g.chance(25) { g.outline(key).added() } else { read })
}

pub fn xack(g: &mut Draft) -> Words {
    let (key, group, read) = pending(g);
    words![key, group, g.ids_among(key, read)]
}

pub fn xackdel(g: &mut Draft) -> Words {
    let (key, group, read) = pending(g);
    if g.chance(40) {
        g.pending_group(key);
    }
    let (references, ids) = (g.chance(80).then(|| g.either(REFERENCES)), counted_ids(g, key, read));
    if g.chance(85) {
        words![key, group, references, ids]
    } else {
        words![key, group, ids, references]
    }
}

pub fn xpending(g: &mut Draft) -> Words {
    let (key, group, read) = pending(g);
    if g.chance(20) {
        return words![key, group];
    }
    let min_idle = g.chance(40).then(|| ("IDLE", g.min_idle()));
    let count = if g.chance(40) { 1000.max(2 * read as i64) } else { g.count(read) };
    words![key, group, min_idle, g.id_range(key), count, g.chance(45).then(|| g.consumer())]
}

pub fn xclaim(g: &mut Draft) -> Words {
    let (key, group, read) = pending(g);
    let idle = if g.edgy() { g.pick(&[-1, i64::MAX, i64::MIN, 1 << 41, AGES]) } else { g.idle() };
    let recent = if g.profile.virtual_clock { g.now() - g.between(-1, 10) } else { LONG_AGO + 1 };
    let time = g.pick(&[LONG_AGO, LONG_AGO, recent, recent, 0, 1, -1, FAR_FUTURE]);
    let options = options![g;
        ("IDLE", idle),
        ("TIME", g.maybe_huge(time)),
        ("RETRYCOUNT", g.delivery_count()),
        "FORCE",
        "JUSTID",
        g.chance(30).then(|| ("LASTID", g.known_id(key))),
    ];
    words![key, group, g.consumer(), g.min_idle(), g.ids_among(key, read), options]
}

pub fn xautoclaim(g: &mut Draft) -> Words {
    let (key, group, read) = pending(g);
    let position = g.below(read + 1);
    let start = if g.chance(45) { "0".into() } else { g.bound(key, position, "-") };
    // A server may multiply COUNT, to size a list or to bound its search.
    let overflowing = (u64::MAX / g.pick(&[2, 8, 10, 16, 20, 32])) as i64;
    let count = if g.edgy() && g.chance(40) {
        overflowing.saturating_add(g.between(0, 2))
    } else {
        g.count(read)
    };
    let count = g.chance(65).then_some(("COUNT", count));
    let mut options = [words![count], words![g.chance(40).then_some("JUSTID")]];
    g.shuffle(&mut options);
    words![key, group, g.consumer(), g.min_idle(), start, options.to_vec()]
}

pub fn xnack(g: &mut Draft) -> Words {
    let (key, group, read) = pending(g);
    let (mode, ids) = (g.pick(&["SILENT", "SILENT", "FAIL", "FATAL"]), counted_ids(g, key, read));
    let options = options![g; ("RETRYCOUNT", g.delivery_count()), "FORCE"];
    if g.chance(85) {
        words![key, group, mode, ids, options]
    } else {
        words![key, group, mode, options, ids]
    }
}

pub fn xinfo(g: &mut Draft) -> Words {
    let key = g.key(Family::Stream);
    let group = if g.chance(75) { g.pending_group(key).0 } else { g.group_name() };
    match g.below(30) {
        0..5 => words!["STREAM", key],
        5..17 => words!["STREAM", key, "FULL", count(g, key, 60)],
        17..22 => words!["GROUPS", key],
        22..29 => words!["CONSUMERS", key, group],
        _ => words!["HELP"],
    }
}
