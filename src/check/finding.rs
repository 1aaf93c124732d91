//! One cause, with the script that shows it.

use std::fmt;

use respcheck_models::{Family, Quirk};
use serde::{Deserialize, Serialize};

use super::cause::{Case, Cause};
use super::kin::{are_kin, twins};
use super::plan::{Plan, Step};
use super::run::Failure;
use super::script::Script;
use super::shrink::without_history;

/// How much of a reply is kept on each side of the first difference.
const CONTEXT: usize = 400;
/// How often a script that fails only sometimes is put to each kindred command.
const FLAKY_TWINS: usize = 4;

/// A wrong behaviour of the target. It prints as a script that `respcheck replay` reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What makes it one bug, whichever plan shows it.
    pub cause: Cause,
    /// The command at fault in the script, also where the cause runs through many.
    pub command: String,
    /// The commands that show it, from an empty server.
    #[serde(rename = "steps")]
    pub script: String,
    /// What the models would have accepted.
    pub expected: String,
    /// What the server did.
    pub got: String,
    /// The cause of an earlier finding that shows the same bug in another command, or on another type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub like: Option<Cause>,
    /// Whether a baseline lists it.
    pub known: bool,
    /// Why the baseline holds it to be a bug.
    pub reason: Option<String>,
    /// How often the script was replayed to confirm it.
    pub replays: u32,
    /// How many of those replays failed.
    pub failed_replays: u32,
    /// The number of the plan that first met it.
    pub plan: Option<u64>,
    /// How many seconds of exploring that took.
    pub found_after: f64,
    /// What the server had printed when it crashed or hung.
    #[serde(skip)]
    pub log: Option<String>,
}

impl Finding {
    pub(crate) fn new(cause: Cause, script: &Script, expected: &str, got: &str) -> Self {
        let shared = expected.bytes().zip(got.bytes()).take_while(|(a, b)| a == b).count();
        Finding {
            command: cause.command.clone(),
            cause,
            script: script.to_string(),
            expected: excerpt(expected, shared),
            got: excerpt(got, shared),
            like: None,
            known: false,
            reason: None,
            replays: 1,
            failed_replays: 1,
            plan: None,
            found_after: 0.0,
            log: None,
        }
    }

    pub(crate) fn of_failure(cause: Cause, script: &Script, failure: &Failure) -> Self {
        Finding {
            log: failure.log.clone(),
            ..Finding::new(cause, script, &failure.expected, &failure.got)
        }
    }

    /// The family of the command at fault; none for a difference in form that runs through everything.
    pub(crate) fn family(&self) -> Option<Family> {
        let is_general = self.cause.quirk().is_some_and(Quirk::may_be_local);
        respcheck_models::command(self.command.as_bytes())
            .filter(|_| !is_general)
            .map(|command| command.family)
    }

    /// Its script, put to the kindred commands of these families.
    pub(crate) fn twins(&self, families: &[Family]) -> Vec<Plan> {
        let script = Script::parse(self.script.as_bytes()).ok().filter(|_| self.failed_replays > 0);
        let twins = script.map_or_default(|it| twins(&it.plan, &self.command, families));
        vec![twins; if self.caveat().is_some() { FLAKY_TWINS } else { 1 }].concat()
    }

    /// Whether plans should leave out requests like its last. That would lose more than it saves if its
    /// cause fits everyday requests, most of which are harmless, and no restart comes of it.
    pub(crate) fn is_worth_avoiding(&self) -> bool {
        let is_rare = self.case().is_due_an_error()
            || self.cause.only_upsets_a_connection() && !self.has_plain_data();
        self.cause.is_telling() || self.cause.ends_the_server() || !is_rare
    }

    /// Whether its script's keys hold nothing odd, and are made by plain writes.
    fn has_plain_data(&self) -> bool {
        let (plan, family) = (self.case().steps(), self.family());
        let is_plain = without_history(&plan).is_some_and(|plain| {
            let name = |step: &Step| step.command().map(|command| command.name);
            plan.iter().all(|step| plain.iter().any(|it| name(it) == name(step)))
        });
        // Not every sorted set is a geo index, nor every string a sketch.
        let is_foreign = matches!(family, Some(Family::Geo | Family::HyperLogLog))
            && plan.iter().filter_map(Step::command).any(|it| Some(it.family) != family);
        is_plain && !is_foreign && self.case().odd_data().is_empty()
    }

    /// Whether it is a crash, and the other is one that no replay showed, in a plan with this one's command or its kin.
    pub(crate) fn accounts_for_a_crash(&self, other: &Finding) -> bool {
        let has_it = |script: Script| {
            let mut commands = script.plan.iter().filter_map(Step::command);
            commands.any(|it| it.name == self.command || are_kin(it.name, &self.command))
        };
        [self, other].iter().all(|it| it.cause.symptom == "crash")
            && (self.failed_replays > 0 && other.failed_replays == 0)
            && Script::parse(other.script.as_bytes()).is_ok_and(has_it)
    }

    /// How many commands its script has.
    pub(crate) fn steps(&self) -> usize {
        self.script.lines().filter(|line| !line.starts_with('#')).count()
    }

    pub(crate) fn case(&self) -> Case<'_> {
        let Finding { cause, script, expected, got, .. } = self;
        Case { cause, script, expected, got }
    }

    /// What to say of a script that does not fail every time.
    pub(crate) fn caveat(&self) -> Option<String> {
        match (self.failed_replays, self.replays) {
            (_, 0) => Some("Not shrunk or replayed: the server did not come back.".into()),
            (0, replays) => {
                Some(format!("Seen once: {replays} replays of this script did not fail."))
            }
            (failed, replays) if failed < replays => {
                Some(format!("Fails only sometimes: {failed} of {replays} replays."))
            }
            _ => None,
        }
    }
}

/// The part of a reply around byte `at`, with nothing in it that a terminal would act on.
fn excerpt(text: &str, at: usize) -> String {
    let start = if text.len() <= 2 * CONTEXT {
        0
    } else {
        text.floor_char_boundary(at.saturating_sub(CONTEXT))
    };
    let end = text.ceil_char_boundary(start + 2 * CONTEXT);
    let cut = |is_cut: bool| if is_cut { "..." } else { "" };
    format!("{}{}{}", cut(start > 0), printable(&text[start..end]), cut(end < text.len()))
}

/// Escapes control characters, so that foreign text stays text on a terminal and on one line.
pub fn printable(text: &str) -> String {
    let escape = |c: char| {
        if matches!(c, '"' | '\'' | '\\') { c.to_string() } else { c.escape_debug().to_string() }
    };
    text.chars().map(escape).collect()
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "# {}", printable(&self.cause.to_string()))?;
        if let Some(caveat) = self.caveat() {
            writeln!(f, "# {caveat}")?;
        }
        write!(f, "{}# expected: {}\n# got:      {}\n", self.script, self.expected, self.got)
    }
}
