//! What makes two failures one bug. Grouping, skipping and baselines all rest on [`Cause`].

mod checks;
mod class;
mod items;
mod known;
mod likeness;
mod theme;
mod traits;

use std::fmt;

use respcheck_models::Quirk;
use serde::{Deserialize, Serialize};

pub use class::Class;
pub use items::{disorder, item_positions, stream_id};
pub use known::{Known, Sign};
pub use theme::{Case, Theme, pervasive};
pub use traits::{
    EITHER, EXISTING_KEY, IN_PIPELINE, IN_TRANSACTION, LARGE_KEY, RESP3, Traits, UNCONFIRMED,
    WOKEN_BY, argument_traits, cursor_position, form_of, keyword, keywords, plain_time,
    state_traits,
};

pub const LOST_WAKE_UP: &str = "lost wake-up";
pub const MALFORMED_REPLY: &str = "malformed reply";
pub const NO_TIMEOUT: &str = "no timeout";
pub const UNEXPECTED_ERROR: &str = "unexpected error";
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

    fn has(&self, class: Class) -> bool {
        class.name().is_some_and(|name| self.when.contains(&name))
    }

    fn is_refusal(&self) -> bool {
        self.shown_by.is_none() && matches!(&*self.symptom, UNEXPECTED_ERROR | "wrong error")
    }

    pub(crate) fn ends_the_server(&self) -> bool {
        ends_the_server(&self.symptom)
    }

    /// Whether running into it ends a plan.
    pub(crate) fn is_fatal(&self) -> bool {
        self.ends_the_server()
            || self.only_upsets_a_connection()
            || matches!(&*self.symptom, "blocks" | LOST_WAKE_UP | NO_TIMEOUT)
    }

    pub(crate) fn only_upsets_a_connection(&self) -> bool {
        matches!(&*self.symptom, "dropped connection" | MALFORMED_REPLY | "extra reply")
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
