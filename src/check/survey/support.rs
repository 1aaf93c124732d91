//! The commands and options that a server lacks. They are left out of plans and are no finding.

use std::collections::{BTreeMap, BTreeSet};

use respcheck_models::{Bytes, Command};

use crate::check::cause::{Traits, form_of};

#[derive(Clone, Default)]
pub struct Support {
    /// For each command, the forms that it lacks. The empty form is the whole command.
    lacking: BTreeMap<&'static str, BTreeSet<Traits>>,
    plain_refusals: BTreeMap<&'static str, String>,
    /// For each command, the keywords of the forms that it has.
    accepted: BTreeMap<&'static str, Traits>,
}

impl Support {
    /// Notes a form that is written as a command and its keywords.
    pub(super) fn lacks(&mut self, form: &str) {
        let mut words = form.split(' ');
        if let Some(command) =
            words.next().and_then(|name| respcheck_models::command(name.as_bytes()))
        {
            self.lacking.entry(command.name).or_default().insert(words.map(String::from).collect());
        }
    }

    pub fn note_acceptance(&mut self, command: &'static Command, argv: &[Bytes]) {
        self.accepted.entry(command.name).or_default().extend(form_of(command, argv));
    }

    /// Takes the error that a probe got. The plainest form of a command is lacking only if the server
    /// says so: else the error is a bug, and the same error tells nothing of the other forms.
    pub fn note_refusal(&mut self, command: &'static Command, argv: &[Bytes], error: &[u8]) {
        let text = String::from_utf8_lossy(error).to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
        // What is lacking is the keyword that the probe adds, whatever it is then combined with.
        let form = form_of(command, argv);
        let added = &form - self.accepted.entry(command.name).or_default();
        let form = if added.is_empty() { form } else { added };
        if says(&["unknown command", "unsupported command"]) && !says(&["subcommand"]) {
            self.lacking.insert(command.name, [Traits::new()].into());
        } else if says(&[
            "unknown",
            "support",
            "implemented",
            "noperm",
            "not allowed",
            "disabled command",
        ]) {
            self.lacking.entry(command.name).or_default().insert(form);
        } else if form.is_empty() || command.name == "auth" {
            self.plain_refusals.insert(command.name, text);
        } else if self.plain_refusals.get(command.name) != Some(&text) {
            self.lacking.entry(command.name).or_default().insert(form);
        }
    }

    pub fn allows(&self, command: &Command, argv: &[Bytes]) -> bool {
        self.lacking.get(command.name).is_none_or(|forms| {
            let used = form_of(command, argv);
            !forms.iter().any(|form| form.is_subset(&used))
        })
    }

    pub fn missing_commands(&self) -> BTreeSet<String> {
        let missing = self.lacking.iter().filter(|(_, forms)| forms.contains(&Traits::new()));
        missing.map(|(name, _)| name.to_string()).collect()
    }

    /// All that is lacking, for people: `delex`, `set IFEQ`.
    pub fn list(&self) -> BTreeSet<String> {
        let spell = |name: &str, form: &Traits| {
            form.iter().fold(name.to_string(), |text, part| text + " " + part)
        };
        self.lacking
            .iter()
            .flat_map(|(name, forms)| forms.iter().map(move |form| spell(name, form)))
            .collect()
    }
}
