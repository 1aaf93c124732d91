//! Drills: the plainest use of a command or option, changed in one way at a time.
//!
//! Chance leaves a few such cases out of every run, and each seed other ones. So a run's early plans
//! go through all the probes once.

use respcheck_models::{Bytes, Command, Family, command};

use super::cost::waits_noticeably;
use super::draft::Draft;
use super::words::{Words, words};
use super::{TYPES, clock, is_costly, probes};
use crate::check::cause::{keyword, plain_time};
use crate::check::plan::Action;
use crate::check::profile::Profile;

const KEYS: [&str; 2] = ["k", "k2"];
const WAITER: usize = 4;
/// One plan in so many is a drill.
const PERIOD: u64 = 5;
/// A prime above the number of probes, so that neighbours in time are far apart in the list.
const STRIDE: u64 = 7919;

/// One of each class of value that some command takes.
const EDGES: [&str; 9] = [
    "0",
    "-1",
    "2147483648",
    "4294967296",
    "9007199254740991",
    "9223372036854775807",
    "-9223372036854775808",
    "inf",
    "",
];
/// One of each class that nearly all refuse.
const DOUBTFUL: [&str; 8] = ["x", "01", "1.5", "nan", "1\0", "0x1", "1_0", "9223372036854775808"];

/// Three elements, with their scores.
type Data = [(&'static str, &'static str); 3];
const PLAIN: Data = [("1", "0"), ("2", "1"), ("3", "1")];
const ODD: [Data; 3] = [
    [("", "inf"), ("2", "inf"), ("x", "-inf")],
    [("01", "0"), ("1", "-0"), ("+1", "0.5")],
    [("9223372036854775807", "1e308"), ("9223372036854775806", "-1e308"), ("-1", "1")],
];

/// What each key holds before a case.
type Holdings = [Option<Family>; 2];

pub struct Drill {
    command: &'static Command,
    probe: Vec<&'static str>,
    /// It is the command's first probe. The others vary only what they add to it.
    first: Option<Vec<&'static str>>,
}

impl Drill {
    /// The drill that has this plan's number, if one has. The seed says where the list begins.
    pub fn of(seed: u64, number: u64, profile: &Profile) -> Option<Drill> {
        let round = number / PERIOD;
        if number % PERIOD != PERIOD - 1 || round >= probes().count() as u64 {
            return None;
        }
        let requests = probes().filter_map(|probe| probe.rsplit("; ").next());
        let mut requests = Vec::from_iter(requests.filter_map(|request| {
            let words = Vec::from_iter(request.split(' '));
            Some((command(words[0].as_bytes())?, words))
        }));
        requests.retain(|(command, _)| {
            profile.families.contains(&command.family)
                && !matches!(command.family, Family::Connection | Family::Transactions)
                && !profile.missing.contains(command.name)
        });
        let count = Some(requests.len() as u64).filter(|&count| round < count)?;
        let (command, probe) = requests[((seed % count + round) * STRIDE % count) as usize].clone();
        let first = requests.into_iter().find(|(other, _)| other.name == command.name)?.1;
        Some(Drill { command, first: (first != probe).then_some(first), probe })
    }

    pub(super) fn run(&self, g: &mut Draft) {
        g.swarm.resp3 = false;
        self.vary_data(g);
        self.vary_keys(g);
        self.vary_syntax(g);
        self.vary_values(g);
        // A wrong reply in one of these ends the plan.
        self.vary_setting(g);
    }

    fn own(&self) -> Holdings {
        let family = Some(self.command.family).filter(|family| TYPES.contains(family));
        [family.or(Some(Family::List)); 2]
    }

    fn other(&self) -> Holdings {
        let is_string = self.command.value_type() == Some("string");
        [Some(if is_string { Family::List } else { Family::String }); 2]
    }

    fn request(&self, data: Data) -> Words {
        let mut argv = words![self.probe.clone()];
        for at in 1..argv.len() {
            if let Some(time) = plain_time(self.command, &argv, at) {
                argv[at] = time.into();
            } else if ["a", "f", "v"].contains(&self.probe[at]) {
                argv[at] = data[0].0.into();
            }
        }
        argv
    }

    fn keys(&self) -> impl Iterator<Item = (usize, &'static str)> {
        KEYS.into_iter().enumerate().filter(|(_, key)| self.probe.contains(key))
    }

    /// The positions of the words that this probe adds to the command's first.
    fn added(&self) -> std::ops::Range<usize> {
        let Some(first) = &self.first else { return 1..self.probe.len() };
        let start = self.probe.iter().zip(first).take_while(|(a, b)| a == b).count();
        let ends = self.probe[start..].iter().rev().zip(first[start..].iter().rev());
        start..self.probe.len() - ends.take_while(|(a, b)| a == b).count()
    }

    fn vary_data(&self, g: &mut Draft) {
        for data in [PLAIN].into_iter().chain(ODD) {
            self.stock(g, self.own(), data, false);
            self.check(g, self.request(data));
        }
    }

    fn vary_keys(&self, g: &mut Draft) {
        let request = self.request(PLAIN);
        let types = if self.first.is_none() { &TYPES[..] } else { &[self.other()[0].unwrap()] };
        for (index, key) in self.keys() {
            for family in types.iter().copied().map(Some).chain([None]) {
                let mut holdings = self.own();
                holdings[index] = family;
                self.case(g, holdings, request.clone());
            }
            if index > 0 {
                for name in [KEYS[0], ""] {
                    let rename = |word: &Bytes| {
                        if word == key.as_bytes() { name.into() } else { word.clone() }
                    };
                    self.case(g, self.own(), request.iter().map(rename).collect());
                    g.send(words!["DEL", name]);
                }
                self.case(g, [None, self.other()[1]], request.clone());
                self.case(g, [None; 2], request.clone());
            }
        }
    }

    /// One word more, fewer words, and the option twice or in another place.
    fn vary_syntax(&self, g: &mut Draft) {
        let (request, added) = (self.request(PLAIN), self.added());
        let mut variants = vec![words![request.clone(), 1], words![request.clone(), "x"]];
        variants.extend(added.clone().map(|end| request[..end].to_vec()));
        if self.first.is_some() {
            let mut rest = request.clone();
            let option = Vec::from_iter(rest.drain(added.clone()));
            let insert = |argv: &Words, at: usize| [&argv[..at], &option, &argv[at..]].concat();
            variants.push(insert(&request, added.end));
            variants.extend([2.min(rest.len()), rest.len()].map(|at| insert(&rest, at)));
        }
        variants
            .into_iter()
            .filter(|it| *it != request)
            .for_each(|it| self.case(g, self.own(), it));
    }

    fn vary_values(&self, g: &mut Draft) {
        let request = self.request(PLAIN);
        let is_value = |&at: &usize| {
            keyword(self.command, &request[at]).is_none() && !KEYS.contains(&self.probe[at])
        };
        for at in self.added().filter(is_value) {
            let with = |value: &str| [&request[..at], &[value.into()], &request[at + 1..]].concat();
            let is_number = self.probe[at].parse::<f64>().is_ok();
            for value in EDGES.into_iter().filter(|it| is_number || it.is_empty()) {
                self.case(g, self.own(), with(value));
            }
            if is_number {
                self.stock(g, self.own(), PLAIN, true);
                DOUBTFUL.into_iter().for_each(|value| self.send(g, with(value)));
                // A server may take a short cut past its checks.
                for holdings in [[None; 2], self.other()] {
                    self.stock(g, holdings, PLAIN, true);
                    for value in [EDGES[0], EDGES[1], EDGES[4], "x"] {
                        self.send(g, with(value));
                    }
                }
            }
        }
    }

    /// In RESP3, while watched, while a client waits, and in a transaction.
    fn vary_setting(&self, g: &mut Draft) {
        let request = self.request(PLAIN);
        let has = |g: &Draft, name| !g.profile.missing.contains(name);
        if g.profile.resp3 {
            g.send(words!["HELLO", 3]);
            for holdings in [self.own(), [None; 2]] {
                self.case(g, holdings, request.clone());
            }
            g.disconnect(g.client);
        }
        if g.profile.families.contains(&Family::Transactions) && has(g, "multi") {
            for holdings in [self.own(), [None; 2]] {
                self.stock(g, holdings, PLAIN, true);
                for argv in [words!["MULTI"], request.clone(), words!["EXEC"]] {
                    g.send(argv);
                }
            }
            for (_, key) in
                self.keys().filter(|_| self.command.writes && has(g, "watch")).collect::<Vec<_>>()
            {
                self.stock(g, self.own(), PLAIN, true);
                g.send(words!["WATCH", key]);
                self.send(g, request.clone());
                for name in ["MULTI", "EXEC"] {
                    g.send(words![name]);
                }
            }
        }
        if self.command.writes && !self.command.blocks {
            self.wake(g, request);
        }
    }

    /// Has a client wait for the last key, which the request may make.
    fn wake(&self, g: &mut Draft, request: Words) {
        let Some((index, key)) = self.keys().last() else { return };
        let wait = match self.own()[0] {
            Some(Family::List) => words!["BLPOP", key, 0],
            Some(Family::SortedSet | Family::Geo) => words!["BZPOPMIN", key, 0],
            Some(Family::Stream) => words!["XREAD", "BLOCK", 0, "STREAMS", key, 0],
            _ => return,
        };
        let mut holdings = self.own();
        holdings[index] = None;
        self.stock(g, holdings, PLAIN, true);
        g.as_client(WAITER, |g| g.send(wait));
        g.send(request);
        g.disconnect(WAITER);
    }

    fn case(&self, g: &mut Draft, holdings: Holdings, request: Words) {
        self.stock(g, holdings, PLAIN, true);
        self.check(g, request);
    }

    fn check(&self, g: &mut Draft, request: Words) {
        self.send(g, request);
        if self.command.writes {
            self.keys().for_each(|(_, key)| g.send(words!["PTTL", key]));
            g.act(Action::Audit);
        }
    }

    fn send(&self, g: &mut Draft, request: Words) {
        let is_plain = request == self.request(PLAIN);
        if is_costly(&request) || !is_plain && waits_noticeably(self.command, &request) {
            return;
        } else if self.command.may_block(&request) {
            g.as_client(WAITER, |g| g.send(request));
            return g.disconnect(WAITER);
        }
        g.send(request);
    }

    fn stock(&self, g: &mut Draft, holdings: Holdings, data: Data, expires: bool) {
        g.send(words!["DEL", KEYS.to_vec()]);
        for (index, key) in self.keys() {
            let Some(family) = holdings[index] else { continue };
            // Ranges by name are defined only where all scores are equal.
            let is_lex = self.probe.contains(&"+");
            let data = data.map(|(element, score)| (element, if is_lex { "0" } else { score }));
            writes(family, key, &data[index..]).into_iter().for_each(|write| g.send(write));
            // Only GET tells the model a sketch's bytes.
            if family == Family::HyperLogLog && g.profile.redis_hll {
                g.send(words!["GET", key]);
            }
            if expires {
                g.send(words!["PEXPIRE", key, clock::HOUR]);
            }
        }
    }
}

/// The writes that give a key this data, under the names that the probes use.
fn writes(family: Family, key: &str, data: &[(&str, &str)]) -> Vec<Words> {
    let each = |item: fn(&str, &str) -> Words| -> Words {
        data.iter().flat_map(|&(element, score)| item(element, score)).collect()
    };
    let elements = each(|element, _| words![element]);
    let pairs = each(|element, _| words![element, element]);
    let write = match family {
        Family::Bitmap => words!["SETBIT", key, 9, 1],
        Family::Hash => words!["HSET", key, pairs],
        Family::List => words!["RPUSH", key, elements],
        Family::Set => words!["SADD", key, elements],
        Family::SortedSet => words!["ZADD", key, each(|element, score| words![score, element])],
        Family::HyperLogLog => words!["PFADD", key, elements],
        Family::Geo => words!["GEOADD", key, each(|element, _| words![1, 1, element])],
        Family::Stream => {
            return vec![
                words!["XADD", key, "0-1", pairs.clone()],
                words!["XADD", key, 1, pairs],
                words!["XGROUP", "CREATE", key, "g", 0],
                words!["XREADGROUP", "GROUP", "g", "c", "STREAMS", key, ">"],
            ];
        }
        _ => words!["SET", key, data[0].0],
    };
    vec![write]
}
