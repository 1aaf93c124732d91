//! What causes in unrelated commands can have in common, so that one fix mends them all.

use std::collections::{BTreeMap, BTreeSet};

use respcheck_models::Bytes;

use super::traits::{IN_TRANSACTION, is_odd, is_type};
use super::{Cause, Class, LOST_WAKE_UP, MALFORMED_REPLY, WRONG_VALUE, disorder, stream_id};
use crate::check::kin::are_kin;
use crate::check::plan::{Plan, Step};
use crate::check::script::Script;
use crate::check::shrink::is_constructor;

/// Parts of the errors that any server gives for many reasons.
const STOCK_ERRORS: [&str; 9] = [
    "syntax error",
    "wrong number of",
    "out of range",
    "not a valid float",
    "not a float",
    "not an integer",
    "invalid stream id",
    "no such key",
    "wrongtype",
];
/// So many words name one check. Fewer may be what a server says whenever it fails.
const PLAIN_WORDS: usize = 3;
/// In bytes.
const SHORT_SCRIPT: usize = 600;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theme {
    /// A parser takes numbers in a spelling that it should refuse.
    Takes(Class),
    /// A parser refuses numbers of a spelling or size that it should take.
    Refuses(Class),
    /// Arguments are checked when a request is queued, not when it runs.
    RefusesToQueue,
    /// A request is refused in these words, which are the server's own.
    Says(String),
    /// A value that is copied or renamed goes wrong.
    SpoilsWhatItMoves,
    /// Sums are worked out in doubles, not in long doubles.
    Rounds,
    /// A command trips over the order of its items, whichever request then shows it.
    Trips(&'static str, &'static str),
    /// An error quotes an argument with its line break.
    Echoes,
    /// A score of -0 is kept apart from 0.
    SignedZero,
    /// Members whose scores are all infinite come in the wrong order.
    InfiniteTies,
    /// An empty string is sent as a null.
    NullForEmpty,
    /// What this command makes is taken for a type of its own.
    Mistypes(&'static str),
    /// Requests for this type go wrong after a write in the same transaction.
    ReadsBehind(&'static str),
    /// A key that has lost its last element is gone for every read but PTTL.
    EmptyKeyLingers,
    /// A waiter is forgotten after a write to its key that gives it nothing.
    FalseAlarm,
    /// A stream goes wrong once it has an entry in the last millisecond that an ID can have.
    LastMillisecond,
    /// A group's lag goes wrong after XDEL, whichever write comes last.
    LagAfterDeletion,
}

impl Theme {
    /// How many unrelated commands, or types, show that it runs through a server.
    fn witnesses(&self) -> usize {
        match self {
            Theme::Trips(..)
            | Theme::SignedZero
            | Theme::Rounds
            | Theme::ReadsBehind(_)
            | Theme::FalseAlarm
            | Theme::LastMillisecond
            | Theme::LagAfterDeletion => 1,
            Theme::Takes(_)
            | Theme::Refuses(_)
            | Theme::RefusesToQueue
            | Theme::EmptyKeyLingers => 3,
            _ => 2,
        }
    }
}

/// A cause with its script and replies. They are empty for a baseline's entry that has not been replayed.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub cause: &'a Cause,
    pub script: &'a str,
    pub expected: &'a str,
    pub got: &'a str,
}

impl<'a> Case<'a> {
    pub fn bare(cause: &'a Cause) -> Self {
        Case { cause, script: "", expected: "", got: "" }
    }

    pub fn themes(self) -> Vec<Theme> {
        use Class::*;
        let (cause, steps) = (self.cause, self.steps());
        let trips = |step: &Step| {
            let command = step.command()?;
            let disorder = disorder(command, step.argv())?;
            // An older baseline's script may have a repeat that its bug does not need.
            let is_needed = command.name != cause.command || cause.when.contains(disorder);
            (is_needed && !cause.ends_the_server()).then_some(Theme::Trips(command.name, disorder))
        };
        let mut themes = Vec::from_iter(steps.iter().filter_map(trips));
        themes.extend(self.stream_theme(&steps));
        if let Some(kind) = self.type_after_a_queued_write(&steps) {
            themes.push(Theme::ReadsBehind(kind));
        } else if matches!(&*cause.symptom, "no error" | "blocks") && cause.shown_by.is_none() {
            // The number may be one that an earlier step stored.
            let classes = Vec::from_iter(words(&steps).map(|word| Class::of(word)));
            let taken = [LaxNumber, Hexadecimal, Underscored, NotANumber].into_iter();
            themes.extend(
                taken.filter(|&it| cause.has(it) || classes.contains(&it)).map(Theme::Takes),
            );
        } else if cause.is_refusal() {
            let refused = [LaxNumber, Hexadecimal, Exponent, Binary, Past31Bits].into_iter();
            themes.extend(refused.filter(|&class| cause.has(class)).map(Theme::Refuses));
            themes.extend(cause.has(Past32Bits).then_some(Theme::Refuses(Past31Bits)));
            let is_queued = cause.when.contains(IN_TRANSACTION) && cause.command != "exec";
            themes.extend(is_queued.then_some(Theme::RefusesToQueue));
            themes.extend(own_words(self.got).map(Theme::Says));
            let maker = steps.first().filter(|_| steps.len() > 1 && self.got.contains("WRONGTYPE"));
            themes.extend(maker.and_then(Step::command).map(|it| Theme::Mistypes(it.name)));
        } else if cause.symptom == MALFORMED_REPLY && cause.has(Binary) {
            themes.push(Theme::Echoes);
        } else if cause.symptom == LOST_WAKE_UP && has_a_false_alarm(&steps) {
            themes.push(Theme::FalseAlarm);
        } else if self.has_null_for_empty() {
            themes.push(Theme::NullForEmpty);
        } else if cause.shown_by.as_deref() == Some("pttl") && self.expected == "-2" {
            themes.push(Theme::EmptyKeyLingers);
        } else if cause.spoils_what_it_moves() {
            themes.push(Theme::SpoilsWhatItMoves);
        } else if self.is_rounding(&steps) {
            themes.push(Theme::Rounds);
        } else if cause.symptom == WRONG_VALUE {
            themes.extend(self.misplaced_scores(&steps));
        }
        themes
    }

    /// The steps of a short script. A long one has much that the bug does not need.
    pub fn steps(self) -> Plan {
        let script = Some(self.script).filter(|script| script.len() <= SHORT_SCRIPT);
        script.and_then(|it| Some(Script::parse(it.as_bytes()).ok()?.plan)).unwrap_or_default()
    }

    /// The type of its key, if a plain request needs a write before it in its transaction.
    fn type_after_a_queued_write(self, steps: &[Step]) -> Option<&'static str> {
        let commands = steps.iter().filter_map(Step::command);
        let queued = Vec::from_iter(commands.skip_while(|it| it.name != "multi"));
        let at = queued.iter().rposition(|it| it.name == self.cause.command)?;
        let kind = queued[at].value_type()?;
        let is_plain = self.cause.shown_by.is_none()
            && self.cause.select(is_odd).into_iter().eq([IN_TRANSACTION]);
        let is_written = queued[..at].iter().any(|it| it.writes && it.value_type() == Some(kind));
        // A count that goes below zero may be printed as no integer at all.
        let is_answered = !self.cause.is_fatal() || self.cause.symptom == MALFORMED_REPLY;
        (is_plain && is_written && is_answered).then_some(kind)
    }

    fn stream_theme(self, steps: &[Step]) -> Option<Theme> {
        let named = |name| move |step: &&Step| step.command().is_some_and(|it| it.name == name);
        // An XADD that is refused has stored nothing.
        let stored = &steps[..steps.len().saturating_sub(usize::from(self.cause.is_refusal()))];
        let mut ids = words(stored.iter().filter(named("xadd"))).filter_map(|it| stream_id(it));
        if ids.any(|(ms, _)| ms == u64::MAX) && !self.cause.ends_the_server() {
            return Some(Theme::LastMillisecond);
        }
        (self.cause.symptom.ends_with(" in lag") && steps.iter().any(|it| named("xdel")(&it)))
            .then_some(Theme::LagAfterDeletion)
    }

    /// Whether an array has a null in place of each empty string. One on its own may be a lost element.
    fn has_null_for_empty(self) -> bool {
        let count = |reply: &str, word| reply.matches(word).count();
        let nulls = |reply| count(reply, "(nil)") + count(reply, "(null)");
        let lost = count(self.expected, "\"\"").saturating_sub(count(self.got, "\"\""));
        self.got.starts_with(['[', '{'])
            && lost > 0
            && nulls(self.got) == nulls(self.expected) + lost
    }

    /// A mistake in the order of odd scores. How they are printed is another matter.
    fn misplaced_scores(self, steps: &[Step]) -> Option<Theme> {
        let is_scored = |step: &&Step| step.command().is_some_and(|it| it.name == "zadd");
        let count =
            |score: &[u8]| words(steps.iter().filter(is_scored)).filter(|it| *it == score).count();
        if count(b"-0") > 0 && self.expected.contains("-0") == self.got.contains("-0") {
            Some(Theme::SignedZero)
        } else {
            (count(b"inf") > 1).then_some(Theme::InfiniteTies)
        }
    }

    /// Whether a sum is off by no more than a double loses of the script's largest number.
    fn is_rounding(self, steps: &[Step]) -> bool {
        let number = |text: &[u8]| str::from_utf8(text).ok()?.trim_matches('"').parse::<f64>().ok();
        let sizes = words(steps).filter_map(|word| number(word)).map(f64::abs);
        let loss = 2.0 * f64::EPSILON * sizes.fold(0.0, f64::max);
        let replies = number(self.expected.as_bytes()).zip(number(self.got.as_bytes()));
        let adds =
            steps.last().and_then(Step::command).is_some_and(|it| it.name.ends_with("float"));
        adds && replies
            .is_some_and(|(expected, got)| expected != got && (expected - got).abs() <= loss)
    }
}

impl Cause {
    pub(super) fn spoils_what_it_moves(&self) -> bool {
        self.shown_by.is_some() && self.key_type().is_some() && are_kin(&self.command, "copy")
    }

    fn key_type(&self) -> Option<&str> {
        self.when.iter().map(String::as_str).find(|&name| is_type(name) || name == "key: hll")
    }
}

/// Whether a client waits, and then its key is written twice, the second time plainly.
fn has_a_false_alarm(steps: &[Step]) -> bool {
    let [.., wait, first, second] = steps else { return false };
    let is_its_key = |write: &Step| write.keys().iter().any(|key| wait.keys().contains(key));
    (wait.may_block() && is_its_key(first) && is_its_key(second))
        && second.command().is_some_and(|it| is_constructor(it.name))
}

fn words<'a>(steps: impl IntoIterator<Item = &'a Step>) -> impl Iterator<Item = &'a Bytes> {
    steps.into_iter().flat_map(|step| step.argv().iter().skip(1))
}

/// An error's first clause that names a check. A stock error has none.
fn own_words(said: &str) -> Option<String> {
    let said = said.to_lowercase();
    let (_code, words) = said.strip_prefix("(error) ")?.split_once(' ')?;
    let clause = words.split(": ").find(|clause| clause.split(' ').count() >= PLAIN_WORDS);
    clause.filter(|_| !STOCK_ERRORS.iter().any(|part| said.contains(part))).map(Into::into)
}

/// The themes that run through these cases.
pub fn pervasive<'a>(cases: impl IntoIterator<Item = Case<'a>>) -> BTreeSet<Theme> {
    let mut witnesses = BTreeMap::<Theme, Vec<&str>>::new();
    for case @ Case { cause, .. } in cases {
        // A command's trouble with its items is witnessed by its own finding, not by one in its wake.
        let is_own = |it: &Theme| !matches!(it, Theme::Trips(name, _) if *name != cause.command);
        for theme in case.themes().into_iter().filter(is_own) {
            let witness = cause.key_type().filter(|_| theme == Theme::SpoilsWhatItMoves);
            let (witness, enough) = (witness.unwrap_or(&cause.command), theme.witnesses());
            let seen = witnesses.entry(theme).or_default();
            if seen.len() < enough && !seen.iter().any(|&it| it == witness || are_kin(it, witness))
            {
                seen.push(witness);
            }
        }
    }
    witnesses.retain(|theme, seen| seen.len() >= theme.witnesses());
    witnesses.into_keys().collect()
}
