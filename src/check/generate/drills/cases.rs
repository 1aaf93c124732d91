//! What a drill changes: the data, the keys, the syntax, the values and the setting.

use respcheck_models::{Bytes, Family};

use super::stage::{Case, Data, Holdings, Setting};
use super::{Drill, KEYS, Probe};
use crate::check::cause::{keyword, plain_time};
use crate::check::generate::TYPES;
use crate::check::generate::words::{Words, words};

/// One of each class of number that some command takes.
const EDGES: [&str; 13] = [
    "0",
    "-1",
    "2147483647",
    "2147483648",
    "-2147483648",
    "4294967295",
    "4294967296",
    "-4294967295",
    "9007199254740991",
    "9223372036854775807",
    "-9223372036854775808",
    "inf",
    "",
];
/// One of each class that nearly all refuse.
const DOUBTFUL: [&str; 8] = ["x", "01", "1.5", "nan", "1\0", "0x1", "1_0", "9223372036854775808"];
/// What may stand for a stream's ID.
const IDS: [&str; 10] = [
    "$",
    ">",
    "-",
    "+",
    "*",
    "1-*",
    "*-1",
    "(0",
    "(18446744073709551614-18446744073709551615",
    "18446744073709551615-18446744073709551615",
];
/// Those with which a server may take a short cut past its checks.
const SHORT_CUTS: [&str; 4] = ["0", "-1", "9007199254740991", "x"];

const PLAIN: Data = &[("1", "0"), ("2", "1"), ("3", "1")];
const SINGLE: Data = &[("1", "1")];
const ODD: [Data; 5] = [
    &[("", "inf"), ("2", "inf"), ("x", "-inf")],
    &[("01", "0"), ("1", "-0"), ("+1", "0.5")],
    &[("9223372036854775807", "1e308"), ("9223372036854775806", "-1e308"), ("-1", "1")],
    // The longest element that compact encodings hold, and one that none does.
    &[(text(&[b'x'; 64]), "1"), ("2", "1")],
    &[(text(&[b'x'; 9000]), "1"), ("2", "1")],
];
const MISSING: Holdings = [None; 2];

impl Drill {
    pub(super) fn cases(&self) -> Vec<Case> {
        [self.on_data(), self.on_keys(), self.in_syntax(), self.with_values(), self.in_settings()]
            .concat()
    }

    fn own_type(&self) -> Family {
        Some(self.command.family).filter(|family| TYPES.contains(family)).unwrap_or(Family::List)
    }

    fn wrong_type(&self) -> Family {
        if self.command.value_type() == Some("string") { Family::List } else { Family::String }
    }

    /// A probe that names the data's first element, and whose times race with no clock.
    fn request(&self, probe: &Probe, data: Data) -> Words {
        let mut argv = words![probe.clone()];
        for at in 1..argv.len() {
            if let Some(time) = plain_time(self.command, &argv, at) {
                argv[at] = time.into();
            } else if ["a", "f", "v"].contains(&probe[at]) {
                argv[at] = data[0].0.into();
            } else if probe[at..] == ["1", "f", "v"] && self.command.name == "xadd" {
                // The stream has that ID already.
                argv[at] = b"2".into();
            }
        }
        argv
    }

    fn plain_request(&self) -> Words {
        self.request(&self.probe, PLAIN)
    }

    fn plain(&self) -> Case {
        self.sending(self.plain_request())
    }

    fn sending(&self, request: Words) -> Case {
        let holdings = [Some(self.own_type()); 2];
        Case {
            holdings,
            data: PLAIN,
            // Only writes can lose a deadline, and only generic reads show one.
            expires: self.command.writes || self.command.family == Family::Generic,
            is_read: true,
            setting: Setting::Alone,
            follows_a_removal: false,
            request,
            audited: true,
        }
    }

    fn holding(&self, key: usize, family: Option<Family>) -> Case {
        let mut case = self.plain();
        case.holdings[key] = family;
        case
    }

    fn on_data(&self) -> Vec<Case> {
        let on = |data| Case { data, ..self.sending(self.request(&self.probe, data)) };
        let lasting = Case { expires: false, ..self.plain() };
        let unread = Case { is_read: false, ..self.plain() };
        let unread = (self.command.family == Family::Stream).then_some(unread);
        [SINGLE].into_iter().chain(ODD).map(on).chain([lasting]).chain(unread).collect()
    }

    fn on_keys(&self) -> Vec<Case> {
        let types = if self.earlier.is_empty() { &TYPES[..] } else { &[self.wrong_type()] };
        let states = types.iter().copied().map(Some).chain([None]);
        let mut cases = Vec::new();
        for key in self.keys() {
            cases.extend(states.clone().map(|family| self.holding(key, family)));
        }
        if let Some(second) = self.probe.iter().position(|&word| word == KEYS[1]) {
            let wrong = Some(self.wrong_type());
            let renamed = |name| self.sending(with(&self.plain_request(), second, name));
            cases.extend([
                renamed(""),
                renamed(KEYS[0]),
                Case { data: SINGLE, ..renamed(KEYS[0]) },
            ]);
            cases.extend(
                [MISSING, [None, wrong], [wrong, None]]
                    .map(|holdings| Case { holdings, ..self.plain() }),
            );
        }
        cases
    }

    /// One word more, fewer words, and the option twice, in another place, or on each side of each other one.
    fn in_syntax(&self) -> Vec<Case> {
        let (request, option) = (self.plain_request(), self.option_of(&self.probe));
        let mut variants = vec![words![request.clone(), 1], words![request.clone(), "x", "x"]];
        variants.extend(option.clone().map(|end| request[..end].to_vec()));
        let insert =
            |argv: &Words, at: usize| [&argv[..at], &request[option.clone()], &argv[at..]].concat();
        if let [_, others @ ..] = &self.earlier[..] {
            let rest = [&request[..option.start], &request[option.end..]].concat();
            let leads = rest.get(1).and_then(|word| keyword(self.command, word)).map(|_| 1);
            let places = leads.into_iter().chain([2.min(rest.len()), rest.len()]);
            variants.extend(places.map(|at| insert(&rest, at)));
            let beside = |other, at| insert(&self.request(other, PLAIN), at);
            variants.extend(others.iter().map(|it| beside(it, self.option_of(it).start)));
            let all = others.iter().chain([&self.probe]);
            variants.extend(all.map(|it| beside(it, self.option_of(it).end)));
        }
        variants.extend(self.without_keys());
        variants.retain(|it| *it != request);
        // What a shorter request makes of nothing is seldom tested.
        let shorter = variants.iter().filter(|it| it.len() < request.len() && self.command.writes);
        let on_nothing = shorter.map(|it| Case { holdings: MISSING, ..self.sending(it.clone()) });
        on_nothing.chain(variants.iter().map(|it| self.sending(it.clone()))).collect()
    }

    /// A request that counts its keys, with a count of 0 and nothing but keywords after that.
    fn without_keys(&self) -> Option<Words> {
        let counts = |pair: &[&str]| pair[0].parse::<u8>().is_ok() && KEYS.contains(&pair[1]);
        let at = self.probe.windows(2).position(counts)?;
        let is_keyword = |word: &&&str| keyword(self.command, word.as_bytes()).is_some();
        let keywords = Vec::from_iter(self.probe[at..].iter().filter(is_keyword).copied());
        Some(words![self.plain_request()[..at].to_vec(), 0, keywords])
    }

    fn with_values(&self) -> Vec<Case> {
        let (request, option) = (self.plain_request(), self.option_of(&self.probe));
        let mut cases = Vec::from_iter(self.with_a_far_range());
        for (at, word) in self.probe.iter().enumerate().skip(1) {
            let taken = |value| self.sending(with(&request, at, value));
            let refused = |value| Case { expires: false, audited: false, ..taken(value) };
            let is_name = KEYS.contains(word) || keyword(self.command, word.as_bytes()).is_some();
            let (is_number, is_new) = (word.parse::<f64>().is_ok(), option.contains(&at));
            if is_new && self.command.family == Family::Stream && (is_number || IDS.contains(word))
            {
                cases.extend(IDS.map(taken));
                let holdings = [Some(self.wrong_type()); 2];
                cases.extend(IDS[..2].iter().map(|it| Case { holdings, ..refused(it) }));
            }
            if is_number {
                let short_cuts = &SHORT_CUTS[..if is_new { SHORT_CUTS.len() } else { 1 }];
                for holdings in [MISSING, [Some(self.wrong_type()); 2]] {
                    cases.extend(short_cuts.iter().map(|it| Case { holdings, ..refused(it) }));
                }
                if is_new {
                    cases.extend(EDGES.map(taken).into_iter().chain(DOUBTFUL.map(refused)));
                }
                if self.command.blocks && is_new {
                    // Neither may turn into a wait for ever.
                    let timeouts = ["0.0001", "9223372036854775807"];
                    cases.extend(timeouts.map(|it| Case { holdings: MISSING, ..refused(it) }));
                }
            } else if is_new && !is_name {
                cases.extend(["", "1", "a\r\n"].map(taken));
            }
        }
        cases
    }

    /// One far index alone is mostly cut short by the other.
    fn with_a_far_range(&self) -> Option<Case> {
        let at = self.probe.windows(2).position(|pair| matches!(pair, ["0", "1" | "-1"]))?;
        let far = |request: Words, at| with(&request, at, "2147483647");
        Some(self.sending([at, at + 1].into_iter().fold(self.plain_request(), far)))
    }

    fn in_settings(&self) -> Vec<Case> {
        let mut cases = vec![self.plain(), Case { setting: Setting::AllQueued, ..self.plain() }];
        for setting in [Setting::Resp3, Setting::Transaction] {
            cases.push(Case { setting, ..self.plain() });
            cases.push(Case { setting, holdings: MISSING, ..self.plain() });
        }
        for (setting, data) in [(Setting::Alone, SINGLE), (Setting::Transaction, PLAIN)] {
            cases.push(Case { setting, data, follows_a_removal: true, ..self.plain() });
        }
        for key in self.keys().filter(|_| self.command.writes && !self.command.blocks) {
            let watches = [Setting::Watched(key), Setting::WatchedAgain(key)];
            cases.extend(watches.map(|setting| Case { setting, ..self.plain() }));
            let waits = Setting::Awaited(key, self.own_type());
            cases.push(Case { setting: waits, ..self.holding(key, None) });
        }
        cases.extend(self.waiting_for_ever());
        cases
    }

    fn waiting_for_ever(&self) -> Option<Case> {
        let request = self.plain_request();
        let timeout =
            (1..request.len()).find(|&at| plain_time(self.command, &request, at).is_some());
        let request = with(&request, timeout.filter(|_| self.command.blocks)?, "0");
        // A group needs its stream, all of which it has read.
        let holdings = [(self.command.name == "xreadgroup").then_some(Family::Stream), None];
        Some(Case { setting: Setting::Waiting, holdings, ..self.sending(request) })
    }
}

fn with(request: &[Bytes], at: usize, value: &str) -> Words {
    [&request[..at], &[value.into()], &request[at + 1..]].concat()
}

const fn text(bytes: &'static [u8]) -> &'static str {
    match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(_) => panic!("not text"),
    }
}
