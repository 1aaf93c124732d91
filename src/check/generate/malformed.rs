//! Turns a valid request of any command into a nearly valid one.

use respcheck_models::{Command, Family};

use super::cost::waits_noticeably;
use super::draft::Draft;
use super::probes;
use super::words::{Words, decimal, words};

impl Draft<'_> {
    pub(super) fn spoil(&mut self, command: &Command, argv: &mut Words) {
        // These steer the plan itself, and draw their own bad arguments.
        if matches!(command.family, Family::Connection | Family::Transactions) {
            return;
        }
        let valid = argv.clone();
        let numbers = self.numbers_in(argv);
        let is_keyword =
            |at: &usize| argv[*at].len() > 1 && argv[*at].iter().all(u8::is_ascii_uppercase);
        let keywords: Vec<usize> = (1..argv.len()).filter(is_keyword).collect();
        let at = argv.len() - self.below(argv.len() - 1).min(argv.len() - 1) - 1;
        match self.below(20) {
            _ if at == 0 => argv.push(self.value()),
            0..6 if !numbers.is_empty() => argv[self.pick(&numbers)] = self.doubtful_number(),
            6..8 if !numbers.is_empty() => argv[self.pick(&numbers)] = decimal(self.edge_integer()),
            8..10 if !numbers.is_empty() => {
                argv[self.pick(&numbers)] = decimal(self.between(-2, 2))
            }
            10 if !keywords.is_empty() => {
                let keyword = &mut argv[self.pick(&keywords)];
                if self.chance(50) {
                    keyword.push(b'X')
                } else {
                    keyword.truncate(keyword.len() - 1)
                }
            }
            11 if !keywords.is_empty() => argv.push(valid[self.pick(&keywords)].clone()),
            12 if !keywords.is_empty() => {
                // An option and its value, moved to the end or given again.
                let from = self.pick(&keywords);
                let option = from..valid.len().min(from + 2);
                if self.chance(50) {
                    argv.drain(option.clone());
                }
                argv.extend_from_slice(&valid[option]);
            }
            13 | 14 => {
                let after_key = 2.min(argv.len());
                let at = self.pick(&[&keywords[..], &[after_key, argv.len()]].concat());
                let option = self.pick(&options_of_kin(command));
                argv.splice(at..at, words![option, self.chance(30).then_some(1)]);
            }
            _ => match self.below(7) {
                0 => drop(argv.pop()),
                1 => argv.push(self.value()),
                2 => drop(argv.remove(at)),
                3 => argv.insert(at, valid[at].clone()),
                4 => argv.swap(at, (at - 1).max(1)),
                5 => argv.truncate(at),
                _ => argv[at] = self.odd_string(),
            },
        }
        if !self.profile.virtual_clock && waits_noticeably(command, argv) {
            *argv = valid;
        }
    }

    /// The positions of the arguments that look like numbers.
    pub(super) fn numbers_in(&self, argv: &Words) -> Vec<usize> {
        let is_number = |at: &usize| {
            argv[*at].last().is_some_and(u8::is_ascii_digit) && self.keys.find(&argv[*at]).is_none()
        };
        (1..argv.len()).filter(is_number).collect()
    }
}

/// The options of all commands on the same type. Commands that share a parser may take each other's.
pub(super) fn options_of_kin(command: &Command) -> Vec<&'static str> {
    let is_kin = |probe: &&str| {
        let name = probe.split(' ').next().unwrap_or_default();
        respcheck_models::command(name.as_bytes())
            .is_some_and(|other| other.value_type() == command.value_type())
    };
    let requests = probes().flat_map(|probe| probe.split("; ")).filter(is_kin);
    // A server that took these would wait, or make a key that the plan does not know of.
    let is_option = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_uppercase())
            && !["BLOCK", "STORE", "STOREDIST"].contains(word)
    };
    requests.flat_map(|it| it.split(' ').skip(1)).filter(is_option).collect()
}
