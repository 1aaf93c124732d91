//! Turns one case of a drill into steps. Each starts from nothing, so a drill can go on from any.

use std::collections::BTreeSet;

use respcheck_models::{Client, Family};

use super::{Drill, KEYS};
use crate::check::generate::clock::HOUR;
use crate::check::generate::cost::{is_costly, waits};
use crate::check::generate::draft::Draft;
use crate::check::generate::words::{Words, words};
use crate::check::plan::Action;

/// The keys that a case may leave behind.
pub const SWEPT: [&str; 3] = [KEYS[0], KEYS[1], ""];
const SWEEPER: Client = 1;
const WAITER: Client = 4;

/// Elements with their scores. The second key lacks the first of several.
pub type Data = &'static [(&'static str, &'static str)];
/// What each key holds.
pub type Holdings = [Option<Family>; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Alone,
    Resp3,
    Transaction,
    /// The same, where the transaction also makes the keys.
    AllQueued,
    Watched(usize),
    /// The same, where the request has run before and so may change nothing.
    WatchedAgain(usize),
    /// Another client waits for this key to be of this type.
    Awaited(usize, Family),
    /// The request waits, while keys named like its other arguments are filled, and then its own.
    Waiting,
}

#[derive(Clone)]
pub struct Case {
    pub holdings: Holdings,
    pub data: Data,
    pub expires: bool,
    /// A stream's group has read its entries.
    pub is_read: bool,
    pub setting: Setting,
    /// The request before it takes the first element out of the first key, or all out of a stream.
    pub follows_a_removal: bool,
    pub request: Words,
    /// The request is likely to be taken, so what it leaves is read back.
    pub audited: bool,
}

impl Case {
    pub fn stage(self, drill: &Drill, g: &mut Draft) {
        let command = drill.command;
        if is_costly(&self.request) || waits(command, &self.request, 20.0..3.6e6) {
            return;
        }
        let has = |name| {
            g.profile.families.contains(&Family::Transactions) && !g.profile.missing.contains(name)
        };
        let (before, after) = match self.setting {
            Setting::Alone | Setting::Waiting => (words![], &[][..]),
            Setting::Resp3 if g.profile.resp3 => (words!["HELLO", 3], &[][..]),
            Setting::Transaction if has("multi") => (words!["MULTI"], &["EXEC"][..]),
            Setting::AllQueued if has("multi") => (words![], &["EXEC"][..]),
            Setting::Watched(key) | Setting::WatchedAgain(key) if has("watch") => {
                (words!["WATCH", KEYS[key]], &["MULTI", "EXEC"][..])
            }
            Setting::Awaited(key, family) if let Some(wait) = wait_for(family, KEYS[key]) => {
                (wait, &[][..])
            }
            _ => return,
        };
        self.stock(drill, g);
        if let Setting::WatchedAgain(_) = self.setting {
            g.send(self.request.clone());
        }
        let awaited = matches!(self.setting, Setting::Awaited(..));
        if !before.is_empty() {
            g.as_client(if awaited { WAITER } else { 0 }, |g| g.send(before));
        }
        if let Some(family) = self.holdings[0].filter(|_| self.follows_a_removal) {
            g.send(removal(family, KEYS[0], self.data[0].0));
        }
        let may_wait = command.may_block(&self.request)
            && matches!(self.setting, Setting::Alone | Setting::Waiting);
        g.as_client(if may_wait { WAITER } else { 0 }, |g| g.send(self.request.clone()));
        if let Setting::Awaited(key, family) = self.setting {
            // If the request has not served the waiter, this must.
            fill(g, family, KEYS[key], &self.data[..1]);
        } else if self.setting == Setting::Waiting {
            let names = self.request[1..].iter().filter_map(|word| str::from_utf8(word).ok());
            for name in BTreeSet::from_iter(names.filter(|name| !KEYS.contains(name))) {
                fill(g, command.family, name, &self.data[..1]);
                g.send(words!["DEL", name]);
            }
            fill(g, command.family, KEYS[0], self.data);
        }
        g.disconnect(WAITER);
        after.iter().for_each(|&name| g.send(words![name]));
        if self.setting == Setting::Resp3 {
            g.disconnect(0);
        } else if command.writes && self.audited {
            // An audit knows nothing of keys that should be gone.
            drill.keys().for_each(|key| g.send(words!["PTTL", KEYS[key]]));
            g.act(Action::Audit);
        }
    }

    fn stock(&self, drill: &Drill, g: &mut Draft) {
        g.swarm.resp3 = false;
        // A change of client ends the pipeline, in which a wrong reply would spoil the cases after it.
        g.as_client(SWEEPER, |g| g.send(words!["DEL", SWEPT.to_vec()]));
        if self.setting == Setting::AllQueued {
            g.send(words!["MULTI"]);
        }
        // Ranges by name are defined only where all scores are equal.
        let is_lex = drill.probe.contains(&"+");
        let data = Vec::from_iter(
            self.data.iter().map(|&(it, score)| (it, if is_lex { "0" } else { score })),
        );
        for index in drill.keys() {
            let (key, Some(family)) = (KEYS[index], self.holdings[index]) else { continue };
            fill(g, family, key, &data[index.min(data.len() - 1)..]);
            if family == Family::Stream && self.is_read {
                g.send(words!["XREADGROUP", "GROUP", "g", "c", "STREAMS", key, ">"]);
            }
            if self.expires {
                g.send(words!["PEXPIRE", key, HOUR]);
            }
        }
    }
}

fn wait_for(family: Family, key: &str) -> Option<Words> {
    match family {
        Family::List => Some(words!["BLPOP", key, 0]),
        Family::SortedSet | Family::Geo => Some(words!["BZPOPMIN", key, 0]),
        Family::Stream => Some(words!["XREAD", "BLOCK", 0, "STREAMS", key, 0]),
        _ => None,
    }
}

fn removal(family: Family, key: &str, first: &str) -> Words {
    match family {
        Family::Hash => words!["HDEL", key, first],
        Family::List => words!["LPOP", key],
        Family::Set => words!["SREM", key, first],
        Family::SortedSet | Family::Geo => words!["ZREM", key, first],
        Family::Stream => words!["XTRIM", key, "MAXLEN", 0],
        _ => words!["DEL", key],
    }
}

/// Gives a key this data, with the IDs and names that the probes use.
fn fill(g: &mut Draft, family: Family, key: &str, data: &[(&str, &str)]) {
    let each = |item: fn(&str, &str) -> Words| -> Words {
        data.iter().flat_map(|&(element, score)| item(element, score)).collect()
    };
    let elements = each(|element, _| words![element]);
    let pairs = each(|element, _| words![element, element]);
    match family {
        Family::Bitmap => g.send(words!["SETBIT", key, 8 * data[0].0.len() + 1, 1]),
        Family::Hash => g.send(words!["HSET", key, pairs]),
        Family::List => g.send(words!["RPUSH", key, elements]),
        Family::Set => g.send(words!["SADD", key, elements]),
        Family::SortedSet => {
            g.send(words!["ZADD", key, each(|element, score| words![score, element])])
        }
        Family::Geo => g.send(words!["GEOADD", key, each(|element, _| words![1, 1, element])]),
        Family::HyperLogLog => {
            g.send(words!["PFADD", key, elements]);
            // Only GET tells the model a sketch's bytes.
            if g.profile.redis_hll {
                g.send(words!["GET", key]);
            }
        }
        Family::Stream => {
            g.send(words!["XADD", key, "0-1", pairs.clone()]);
            g.send(words!["XADD", key, 1, pairs]);
            g.send(words!["XGROUP", "CREATE", key, "g", 0]);
        }
        _ => g.send(words!["SET", key, data[0].0]),
    }
}
