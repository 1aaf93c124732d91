//! When two causes that are not equal are still one bug. Each rule needs evidence beyond a shared
//! command and symptom, so that one bug does not hide another.

use super::traits::{LOWER_CASE, UNCONFIRMED, is_common, is_odd, is_odd_value, is_option};
use super::{Case, Cause, Class, EITHER, EXISTING_KEY, Theme, Traits, WRONG_VALUE};
use crate::check::kin::{are_kin, is_spelling};

const LARGE_KEY: &str = "key: large";

impl Cause {
    /// Whether the other cause is this one again, shrunk otherwise. It must have the same options.
    /// Only a cause that is already odd in some way accounts for other values or state.
    pub(crate) fn covers(&self, other: &Cause) -> bool {
        // Each try of a fault is slow, so it is seldom shrunk to the end.
        self.covers_roughly(other, self.is_fatal() && !self.options().is_empty())
    }

    /// The same, where either cause `is_rough`: its script may have more than the bug needs.
    pub(crate) fn covers_roughly(&self, other: &Cause, is_rough: bool) -> bool {
        if self.symptom != other.symptom {
            return false;
        } else if self.symptom == "crash" && self.when.contains(UNCONFIRMED) {
            // Its command is only the last of a pipeline.
            return other.when.contains(UNCONFIRMED);
        } else if let Some(needs) = self.crash_needs() {
            return self.is_kin_of(other) && needs.iter().all(|name| self.is_in(other, name));
        } else if self.command != other.command {
            return false;
        }
        let is_loose = is_rough || self.is_telling();
        let stores = self.stores_what_is_wrong(other);
        let has_pair = self.own_options().len() >= 2;
        let refuses_no_zero =
            self.symptom == "no error" && self.has(Class::Zero) && !self.options().is_empty();
        let is_syntax =
            |name: &str| self.ends_the_server() && self.is_telling() && is_spelling(name);
        let may_lack = |name: &str| {
            is_loose && is_common(name)
                || is_rough && name == LOWER_CASE
                || has_pair && !refuses_no_zero && name == "zero"
                || refuses_no_zero && name == EXISTING_KEY
                || is_syntax(name)
        };
        let may_add = |name: &str| match is_option(name) {
            false => is_loose || has_pair || refuses_no_zero,
            true => {
                is_loose && self.only_leads_up(name)
                    || stores && name.starts_with("STORE")
                    || is_syntax(name)
            }
        };
        (self.shown_by == other.shown_by || stores)
            && self.when.iter().all(|name| self.is_in(other, name) || may_lack(name))
            && other.when.iter().all(|name| other.is_in(self, name) || may_add(name))
    }

    /// Whether an option only brings about what earlier commands could: by waiting, or as one more operation.
    fn only_leads_up(&self, option: &str) -> bool {
        let is_operation = |name| matches!(name, "GET" | "SET" | "INCRBY");
        option == "BLOCK" || self.command == "bitfield" && option.split(EITHER).all(is_operation)
    }

    /// Whether one of this cause's traits is the other's too.
    fn is_in(&self, other: &Cause, name: &str) -> bool {
        // A cut to 32 bits shows on both sides of 2^32. What an option makes of a number may well
        // depend on another argument, such as a width, and a read out of bounds on what is in memory.
        let wide = match self.symptom.as_str() {
            "crash" => &Class::MAGNITUDES[..],
            WRONG_VALUE if !self.options().is_empty() => &Class::MAGNITUDES[1..4],
            _ => &Class::MAGNITUDES[1..3],
        };
        let is_wide = |name: &str| wide.iter().any(|class| class.name().as_deref() == Some(name));
        let mut others = other.when.iter().flat_map(|it| it.split(EITHER));
        others.any(|one| name.split(EITHER).any(|it| it == one || is_wide(it) && is_wide(one)))
    }

    /// Whether it rests on an odd value or state, or names the type or field of a reply that is wrong.
    pub(super) fn is_telling(&self) -> bool {
        self.when.iter().any(|name| is_odd(name))
            || [" for ", " in "].iter().any(|word| self.symptom.contains(word))
    }

    /// Whether the other cause stores the result that this one's options get wrong.
    fn stores_what_is_wrong(&self, other: &Cause) -> bool {
        let is_content =
            |cause: &Cause| !matches!(cause.shown_by.as_deref(), Some("pttl" | "keys" | "exec"));
        let stores = self.command.ends_with("store")
            || self.shown_by.is_none() && self.is_in(other, "STORE");
        stores && !self.options().is_empty() && is_content(self) && is_content(other)
    }

    /// What it takes to crash the server with an option that the command's kin share. Such a crash often
    /// depends on what is in memory, so a try in one of them proves nothing either way.
    pub(super) fn crash_needs(&self) -> Option<Traits> {
        let options = (self.symptom == "crash").then(|| self.own_options())?;
        (!options.is_empty()).then(|| &options | &self.select(is_odd_value))
    }

    /// Whether the other cause may be this one in a kindred command.
    pub(crate) fn is_twin_of(&self, other: &Cause) -> bool {
        self.command != other.command
            && (&self.symptom, &self.shown_by) == (&other.symptom, &other.shown_by)
            && self.select(is_odd) == other.select(is_odd)
            && self.is_kin_of(other)
            && self.own_options() == other.own_options()
    }

    pub(crate) fn is_kin_of(&self, other: &Cause) -> bool {
        self.command == other.command || are_kin(&self.command, &other.command)
    }

    fn select(&self, wanted: impl Fn(&str) -> bool) -> Traits {
        self.when.iter().filter(|name| wanted(name)).cloned().collect()
    }

    fn options(&self) -> Traits {
        self.select(is_option)
    }

    /// Its options, but for those that only spell what its kin say without them.
    fn own_options(&self) -> Traits {
        self.select(|name| is_option(name) && !is_spelling(name))
    }
}

impl Case<'_> {
    /// Whether two causes of one command or its kin go wrong at the same check, to judge by what they
    /// share and by what the server said to each.
    pub fn shares_a_check(self, case: Case) -> bool {
        let (own, other) = (self.cause, case.cause);
        let both = |holds: &dyn Fn(&Cause) -> bool| holds(own) && holds(other);
        let (options, other_options) = (own.options(), other.options());
        let same_options = options == other_options;
        let nested = options.is_subset(&other_options) || other_options.is_subset(&options);
        let (values, other_values) = (own.select(is_odd_value), other.select(is_odd_value));
        let share_a_value = !values.is_disjoint(&other_values);
        let are_huge = both(&|it| Class::MAGNITUDES.into_iter().any(|class| it.has(class)));
        let has_symbol = |it: &Cause| it.when.iter().any(|name| name.len() == 1);
        let same_words = self.got == case.got;
        let themes = [self.themes(), case.themes()];
        let mut shared = themes[0].iter().filter(|theme| themes[1].contains(theme));
        let is_odd = |it: &Cause| has_symbol(it) || it.when.iter().any(|name| is_odd(name));
        if shared.any(|theme| match theme {
            // The same words for two pairs of options may be for two reasons.
            Theme::Says(_) => nested || both(&is_odd),
            Theme::SpoilsWhatItMoves => false,
            _ => true,
        }) {
            return true;
        } else if both(&Cause::is_refusal) {
            // Whether another error was due depends on the keys, and the words may name the option.
            return same_words && nested && (share_a_value || are_huge || both(&has_symbol))
                || same_options
                    && values == other_values
                    && (share_a_value || same_words && !options.is_empty());
        } else if both(&Cause::ends_the_server) {
            return same_options && are_huge || both(&|it| it.when.contains(LARGE_KEY));
        }
        own.symptom == other.symptom
            && match own.symptom.as_str() {
                "no error" => own.own_options() == other.own_options() && share_a_value,
                "extra reply" | "malformed reply" => nested && same_words,
                "trips watch" | "trips no watch" => nested,
                _ => false,
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(known: &str, found: &str) -> bool {
        let cause =
            |when: &str| Cause::new("lset", when.split(", ").map(Into::into).collect(), "no error");
        cause(known).covers(&cause(found))
    }

    #[test]
    fn a_cause_covers_leftovers_of_shrinking_and_no_other_bug() {
        assert!(covers("existing key, nan", "existing key, nan, zero"));
        assert!(covers("EX|PX, existing key", "EX|EXAT, existing key"));
        assert!(covers("existing key, nan", "nan, zero"));
        assert!(!covers("existing key", "zero"));
        assert!(!covers("existing key, nan", "existing key, nan, REV"));
        assert!(!covers("existing key, nan", "existing key"));
        assert!(!covers("existing key, zero", "existing key, nan, zero"));
        assert!(!covers("LIMIT, existing key", "LIMIT, existing key, key: ttl"));
    }
}
