//! The SCAN family: single requests, and plans in which cursors stay open under others' writes.

use std::ops::Range;

use super::prelude::*;
use crate::check::plan::{Request, Slot};

const TYPE_NAMES: [&str; 6] = ["string", "hash", "list", "set", "zset", "stream"];
const WRITER: usize = 3;

/// The arguments of SCAN, or with a key of SSCAN, HSCAN or ZSCAN. Mostly it is a whole walk.
pub fn arguments(g: &mut Draft, key: Option<Key>) -> Words {
    let (size, sample) = match key {
        Some(key) => (g.size(key), g.member(key)),
        None => (8, g.any_key().name().into()),
    };
    // A walk over many elements must not take thousands of pages.
    let count = g.count(size);
    let count =
        if size > 50 && (1..size as i64 / 20).contains(&count) { size as i64 / 8 } else { count };
    let mut options = vec![filters(g, &sample)];
    options.extend((size > 200 || g.chance(50)).then(|| words!["COUNT", count]));
    if g.chance(5) {
        options.push(words![
            g.pick(&[&["NOVALUES"][..], &["TYPE", "set"], &["COUNT", "1"], &["MATCH", "*"]])
                .to_vec()
        ]);
    }
    g.shuffle(&mut options);
    let mut cursor = 0;
    if g.queueing.is_none() && g.chance(75) {
        let slot = g.new_slot();
        g.request = page(words![], 1 + usize::from(key.is_some()), slot, true);
    } else if g.chance(30) {
        cursor = g.pick(&[1, 5, 1 << 32, 1 << 63, u64::MAX]);
    }
    words![key, cursor, options]
}

/// The options that decide what a walk returns, for the command that is being drawn.
fn filters(g: &mut Draft, sample: &[u8]) -> Words {
    let name = g.name;
    let own = match name {
        "scan" if g.chance(15) => {
            words!["TYPE", g.pick(&["STRING", "Hash", "zSet", "nosuch", "", "none"])]
        }
        "scan" if g.chance(50) => words!["TYPE", "string"],
        "scan" => words!["TYPE", g.pick(&TYPE_NAMES)],
        "hscan" => words!["NOVALUES"],
        _ => words![],
    };
    // A pattern for the first byte alone lets many elements through.
    let pattern = match sample.first() {
        Some(&first) if g.chance(40) => [g.token(first), "*".into()].concat(),
        _ => g.pattern(sample),
    };
    options![g; ("MATCH", pattern), own]
}

/// A request that goes on from the slot's cursor, for one page or to the end.
fn page(argv: Words, cursor_at: usize, slot: Slot, repeats: bool) -> Request {
    Request { saves: Some(slot), uses: vec![(cursor_at, slot)], repeats, ..Request::new(argv) }
}

/// Up to three clients walk one collection, or the keyspace, while a fourth makes it grow and shrink
/// 50-fold, changes it and lets parts of it expire. Then each walk goes on to its end.
pub fn plan(g: &mut Draft) {
    let mut kinds = vec![
        ("scan", Family::String),
        ("sscan", Family::Set),
        ("hscan", Family::Hash),
        ("zscan", Family::SortedSet),
    ];
    kinds.retain(|(name, _)| !g.profile.missing.contains(*name));
    if kinds.is_empty() {
        return;
    }
    let (name, family) = g.pick(&kinds);
    g.name = name;
    let key = (name != "scan").then(|| g.new_key(family));
    let mut subject = Subject { family, key, len: 0 };
    let few = g.weighted(&[(10, 4), (8, 12), (3, 24), (1, 60)]);
    let many = 50 * few;

    g.client = WRITER;
    if g.chance(50) {
        g.lower_thresholds();
    }
    // Having been large, a small collection still has cursors on a server that packs small ones.
    if g.chance(75) {
        subject.resize(g, many);
    }
    if subject.len == 0 || g.chance(70) {
        let len = few * g.pick(&[1, 1, 6, 12]);
        subject.resize(g, len);
    }

    let walks: Vec<(Slot, Words)> = (0..1 + g.below(3))
        .map(|_| {
            let sample = g.below(few);
            (g.new_slot(), filters(g, &g.nth_member(sample)))
        })
        .collect();
    let turn_pages = |g: &mut Draft, len: usize, to_end: bool| {
        for (client, (slot, filters)) in walks.iter().enumerate() {
            let pages = if to_end { g.pick(&[2, 8]) } else { g.pick(&[4, 8, 8, 16, 1000]) };
            let count = (len > 100 && to_end || g.chance(85)).then_some(("COUNT", len / pages + 1));
            let argv = words![name.to_ascii_uppercase(), key, 0, filters.clone(), count];
            let request = page(argv, 1 + usize::from(key.is_some()), *slot, to_end);
            g.as_client(client, |g| g.send_request(request));
        }
    };
    // Waiting for deadlines costs time on a real clock.
    let mut expiries = if g.profile.virtual_clock { 3 } else { usize::from(g.chance(15)) };
    let mild = g.pick(&[15, 70]);
    for _ in 0..2 + g.below(6) {
        turn_pages(g, subject.len, false);
        let len = subject.len;
        match g.below(20) {
            // After a mild growth, much of the next page is still owed to the walk.
            _ if len < many && g.chance(mild) => {
                let times = g.pick(&[2, 2, 3, 4]);
                subject.resize(g, len * times + 1);
            }
            0..7 => subject.resize(g, if len > many / 4 { few } else { many }),
            // Just past where tables begin to grow or shrink, so the next page meets a resize.
            7..10 if len < many => {
                let full = (len + 1).next_power_of_two();
                let full = if g.chance(70) { full } else { full * 7 / 4 };
                subject.resize(g, full + 1);
            }
            7..12 => {
                let sparse = len.next_power_of_two() / g.pick(&[4, 8, 10]);
                subject.resize(g, sparse.max(3) - 1);
            }
            12..14 if expiries > 0 => {
                expiries -= 1;
                subject.expire_some(g);
            }
            14 | 15 => subject.rebuild(g),
            _ => subject.churn(g),
        }
    }
    turn_pages(g, subject.len, true);
    if key.is_none() {
        // No other plan has this many keys.
        let sample = g.nth_member(few);
        let pattern = g.pattern(&sample);
        g.send(words!["KEYS", pattern]);
        g.send(words!["RANDOMKEY"]);
    }
    // The audit would read every key in turn.
    subject.resize(g, few.min(subject.len));
}

/// What is walked over: it holds the plan's first `len` members, but for a few that were removed.
struct Subject {
    family: Family,
    /// None for the keyspace.
    key: Option<Key>,
    len: usize,
}

impl Subject {
    fn resize(&mut self, g: &mut Draft, len: usize) {
        let members =
            |g: &Draft, range: Range<usize>| range.map(|index| g.nth_member(index)).collect();
        self.add(g, members(g, self.len..len));
        self.remove(g, members(g, len..self.len));
        self.len = len;
    }

    /// Adds the members, or gives them new values.
    fn add(&self, g: &mut Draft, members: Words) {
        if members.is_empty() {
            return;
        }
        let first = g.below(1000);
        let valued = members.into_iter().zip(first..);
        g.send(match self.family {
            Family::Set => words!["SADD", self.key, valued.map(|pair| pair.0).collect::<Words>()],
            Family::Hash => words!["HSET", self.key, valued.collect::<Vec<_>>()],
            Family::SortedSet => words![
                "ZADD",
                self.key,
                valued.map(|(member, score)| (score, member)).collect::<Vec<_>>()
            ],
            _ => words!["MSET", valued.collect::<Vec<_>>()],
        });
    }

    fn remove(&self, g: &mut Draft, members: Words) {
        let name = match self.family {
            Family::Set => "SREM",
            Family::Hash => "HDEL",
            Family::SortedSet => "ZREM",
            _ => "DEL",
        };
        if !members.is_empty() {
            g.send(words![name, self.key, members]);
        }
    }

    fn some(&self, g: &mut Draft) -> Words {
        g.list(|g| {
            let index = g.below(self.len);
            g.nth_member(index)
        })
    }

    /// Removes, brings back and changes elements on both sides of the cursors.
    fn churn(&self, g: &mut Draft) {
        let (removed, changed) = (self.some(g), self.some(g));
        self.remove(g, removed.clone());
        let back = if g.chance(40) { removed } else { Words::new() };
        self.add(g, words![changed, back]);
    }

    /// Changes how elements are held but not which are there: their encoding, or some keys' type.
    fn rebuild(&self, g: &mut Draft) {
        match (self.family, self.key) {
            (_, None) => {
                for name in self.some(g) {
                    let write = g.pick(&[
                        &["SADD", "1"][..],
                        &["RPUSH", "1"],
                        &["HSET", "1", "1"],
                        &["ZADD", "1", "1"],
                    ]);
                    g.send(words!["DEL", &name]);
                    g.send(words![write[0], name, write[1..].to_vec()]);
                }
            }
            (Family::Set, key) if g.chance(60) => g.send(words!["SUNIONSTORE", key, key]),
            (Family::SortedSet, key) if g.chance(60) => g.send(words!["ZUNIONSTORE", key, 1, key]),
            _ => self.add(g, vec![vec![b'x'; 70]]),
        }
    }

    /// Lets some keys or fields expire. A set or sorted set can only go as a whole.
    fn expire_some(&self, g: &mut Draft) {
        g.swarm.short_deadlines = 100;
        let (ms, members) = (g.deadline("PX"), self.some(g));
        match (self.family, self.key) {
            (_, None) => members.into_iter().for_each(|name| g.send(words!["PEXPIRE", name, ms])),
            (Family::Hash, key) => {
                g.send(words!["HPEXPIRE", key, ms, "FIELDS", members.len(), members])
            }
            (_, key) if g.chance(30) => g.send(words!["PEXPIRE", key, ms]),
            _ => return,
        }
        g.pass_time();
    }
}
