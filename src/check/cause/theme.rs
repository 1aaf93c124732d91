//! What causes with other options or commands can have in common, so that one fix mends them all.

use std::collections::{BTreeMap, BTreeSet};

use super::traits::{IN_TRANSACTION, is_option, is_type};
use super::{Cause, Class};
use crate::check::kin::are_kin;

/// A theme runs through a server once so many unrelated commands, or types, show it.
const WITNESSES: usize = 3;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theme {
    /// A parser takes numbers in a spelling that it should refuse.
    Takes(Class),
    /// A parser refuses numbers of a spelling or size that it should take.
    Refuses(Class),
    /// Arguments are checked when a request is queued, not when it runs.
    RefusesToQueue,
    /// A value that is copied or renamed goes wrong.
    SpoilsWhatItMoves,
}

impl Cause {
    fn has(&self, class: Class) -> bool {
        class.name().is_some_and(|name| self.when.contains(&name))
    }

    fn is_refusal(&self) -> bool {
        self.shown_by.is_none() && matches!(&*self.symptom, "unexpected error" | "wrong error")
    }

    pub(crate) fn themes(&self) -> Vec<Theme> {
        use Class::{
            Binary, Exponent, Hexadecimal, LaxNumber, Past31Bits, Past32Bits, Underscored,
        };
        let mut themes = Vec::new();
        if self.symptom == "no error" && self.shown_by.is_none() {
            let taken = [LaxNumber, Hexadecimal, Underscored].into_iter();
            themes.extend(taken.filter(|&class| self.has(class)).map(Theme::Takes));
        } else if self.is_refusal() {
            let refused = [LaxNumber, Hexadecimal, Exponent, Binary, Past31Bits].into_iter();
            themes.extend(refused.filter(|&class| self.has(class)).map(Theme::Refuses));
            themes.extend(self.has(Past32Bits).then_some(Theme::Refuses(Past31Bits)));
            let is_queued = self.when.contains(IN_TRANSACTION) && self.command != "exec";
            themes.extend(is_queued.then_some(Theme::RefusesToQueue));
        } else if self.shown_by.is_some() && are_kin(&self.command, "copy") {
            themes.extend(self.key_type().map(|_| Theme::SpoilsWhatItMoves));
        }
        themes
    }

    fn key_type(&self) -> Option<&str> {
        self.when.iter().map(String::as_str).find(|&name| is_type(name) || name == "key: hll")
    }

    /// Whether two causes of one command or its kin, with what the server said to each, trip on the same check.
    pub(crate) fn shares_a_check(&self, said: &str, other: &Cause, other_said: &str) -> bool {
        let causes = [self, other];
        let both = |holds: &dyn Fn(&Cause) -> bool| causes.into_iter().all(holds);
        let [options, other_options] =
            causes.map(|it| BTreeSet::from_iter(it.when.iter().filter(|name| is_option(name))));
        let are_nested = options.is_subset(&other_options) || other_options.is_subset(&options);
        let has_symbol = |it: &Cause| it.when.iter().any(|name| name.len() == 1);
        let is_odd = |it: &Cause| !it.odd_traits().is_empty();
        let is_huge = |it: &Cause| Class::MAGNITUDES.into_iter().any(|class| it.has(class));
        if both(&Cause::is_refusal) && said == other_said {
            let is_stock = STOCK_ERRORS.iter().any(|part| said.to_lowercase().contains(part));
            let shares_a_value = self.odd_traits().intersection(&other.odd_traits()).count() > 0;
            if (!is_stock && (are_nested || both(&|it| is_odd(it) || has_symbol(it))))
                || (are_nested && (shares_a_value || both(&has_symbol) || both(&is_huge)))
            {
                return true;
            }
        }
        // Whether another error was due depends on the keys, and the text may name the option.
        if both(&Cause::is_refusal)
            && both(&is_odd)
            && (&options, self.odd_traits()) == (&other_options, other.odd_traits())
        {
            return true;
        }
        let is_shared = |it: &Theme| *it != Theme::SpoilsWhatItMoves && other.themes().contains(it);
        self.themes().iter().any(is_shared)
            || (both(&Cause::ends_the_server) && both(&is_huge) && options == other_options)
    }
}

/// The themes that run through these causes.
pub fn pervasive<'a>(causes: impl IntoIterator<Item = &'a Cause>) -> BTreeSet<Theme> {
    let mut witnesses = BTreeMap::<Theme, Vec<&str>>::new();
    for cause in causes {
        for theme in cause.themes() {
            let witness = cause.key_type().filter(|_| theme == Theme::SpoilsWhatItMoves);
            let witness = witness.unwrap_or(&cause.command);
            let seen = witnesses.entry(theme).or_default();
            if !seen.iter().any(|&other| other == witness || are_kin(other, witness)) {
                seen.push(witness);
            }
        }
    }
    witnesses.into_iter().filter(|(_, seen)| seen.len() >= WITNESSES).map(|it| it.0).collect()
}
