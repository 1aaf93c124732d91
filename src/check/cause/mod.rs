//! What makes two failures one bug. Grouping, skipping and baselines all rest on [`Cause`].

mod class;
mod known;
mod theme;
mod traits;

use std::collections::BTreeSet;
use std::fmt;

use respcheck_models::Quirk;
use serde::{Deserialize, Serialize};

pub use class::Class;
pub use known::{Known, Sign};
pub use theme::{Theme, pervasive};
pub use traits::{
    EITHER, EXISTING_KEY, IN_TRANSACTION, RESP3, Traits, argument_traits, cursor_position, form_of,
    keyword, keywords, plain_time, state_traits,
};

use super::kin::{are_kin, is_spelling};
use traits::{LOWER_CASE, is_common, is_odd, is_option};

pub const WRONG_VALUE: &str = "wrong value";

/// The command of a cause that runs through everything.
const EVERY_COMMAND: &str = "*";

/// One wrong behaviour, as computed from a shrunk script.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cause {
    /// The command at fault, in lower case: the write, where a later read shows the damage.
    pub command: String,
    /// The options, the classes of arguments and the state that the bug needs.
    #[serde(default)]
    pub when: Traits,
    /// The kind of mismatch.
    pub symptom: String,
    /// The read that shows the damage, if the command's own reply is right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown_by: Option<String>,
}

impl Cause {
    pub(crate) fn new(command: &str, when: Traits, symptom: &str) -> Self {
        Cause { command: command.into(), when, symptom: symptom.into(), shown_by: None }
    }

    pub(crate) fn of_quirk(quirk: Quirk) -> Self {
        Cause::new(EVERY_COMMAND, Traits::new(), quirk.name())
    }

    pub(crate) fn quirk(&self) -> Option<Quirk> {
        Quirk::ALL.into_iter().find(|&quirk| *self == Cause::of_quirk(quirk))
    }

    /// Whether the other cause is this one again, shrunk otherwise. It must have the same options, but
    /// may store the wrong result in place of giving it. Only a cause that is already odd in some way
    /// accounts for other values or state.
    pub(crate) fn covers(&self, other: &Cause) -> bool {
        let is_in = |traits: &Traits, name: &str| {
            let mut all = traits.iter().flat_map(|it| it.split(EITHER));
            // A cut to 32 bits shows on both sides of 2^32.
            let is_wide =
                |name: &str| matches!(name, "number past 31 bits" | "number past 32 bits");
            all.any(|one| name.split(EITHER).any(|it| it == one || is_wide(it) && is_wide(one)))
        };
        let is_telling = self.is_telling();
        let has_option = self.when.iter().any(|name| is_option(name));
        let stores = has_option && self.shown_by.is_none() && is_in(&other.when, "STORE");
        // Each try of a fault is slow, so it is seldom shrunk to the end.
        let is_rough = has_option && self.is_fatal();
        let may_lack = |name: &str| {
            (is_telling || is_rough) && is_common(name) || is_rough && name == LOWER_CASE
        };
        let may_add = |name: &str| {
            (is_telling || is_rough) && !is_option(name) || stores && name.starts_with("STORE")
        };
        (&self.command, &self.symptom) == (&other.command, &other.symptom)
            && (self.shown_by == other.shown_by || stores)
            && self.when.iter().all(|name| is_in(&other.when, name) || may_lack(name))
            && other.when.iter().all(|name| is_in(&self.when, name) || may_add(name))
    }

    /// Whether it rests on an odd value or state, or names the type or field of a reply that is wrong.
    fn is_telling(&self) -> bool {
        !self.odd_traits().is_empty()
            || [" for ", " in "].iter().any(|word| self.symptom.contains(word))
    }

    fn odd_traits(&self) -> BTreeSet<&String> {
        self.when.iter().filter(|name| is_odd(name)).collect()
    }

    /// Whether the other cause may be this one in a kindred command, whose syntax has other keywords.
    pub(crate) fn is_twin_of(&self, other: &Cause) -> bool {
        let [options, other_options] = [self, other].map(|cause| {
            let options = cause.when.iter().filter(|name| is_option(name));
            BTreeSet::from_iter(options.filter(|name| !is_spelling(name)))
        });
        self.command != other.command
            && (&self.symptom, &self.shown_by, options, self.odd_traits())
                == (&other.symptom, &other.shown_by, other_options, other.odd_traits())
            && are_kin(&self.command, &other.command)
    }

    pub(crate) fn ends_the_server(&self) -> bool {
        ends_the_server(&self.symptom)
    }

    /// Whether running into it ends a plan.
    pub(crate) fn is_fatal(&self) -> bool {
        let fatal = [
            "crash",
            "blocks",
            "hang",
            "dropped connection",
            "malformed reply",
            "extra reply",
            "lost wake-up",
            "no timeout",
        ];
        fatal.contains(&self.symptom.as_str())
    }

    /// The same cause in the letter case that respcheck writes.
    pub(crate) fn normalized(self) -> Self {
        let command = respcheck_models::command(self.command.as_bytes());
        let is_keyword =
            |word: &str| command.is_some_and(|command| keyword(command, word.as_bytes()).is_some());
        let normalize = |name: String| {
            if name.split(EITHER).all(is_keyword) {
                name.to_uppercase()
            } else {
                name.to_lowercase()
            }
        };
        Cause {
            when: self.when.into_iter().map(normalize).collect(),
            command: self.command.to_lowercase(),
            symptom: self.symptom.to_lowercase(),
            shown_by: self.shown_by.map(|read| read.to_lowercase()),
        }
    }
}

/// Whether a symptom is a crash or a hang. A server can take seconds to die, so at first they look alike.
pub fn ends_the_server(symptom: &str) -> bool {
    matches!(symptom, "crash" | "hang")
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.command.as_str() {
            EVERY_COMMAND => write!(f, "Many commands")?,
            command => write!(f, "{}", command.to_uppercase())?,
        }
        if !self.when.is_empty() {
            write!(f, " ({})", Vec::from_iter(self.when.iter().cloned()).join(", "))?;
        }
        write!(f, ": {}", self.symptom)?;
        match &self.shown_by {
            Some(read) => write!(f, " in a later {}", read.to_uppercase()),
            None => Ok(()),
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
