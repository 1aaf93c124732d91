//! Accepted causes, in TOML. An entry names one cause and holds the script that shows it.

use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Error;
use super::cause::{Cause, Traits, UNCONFIRMED};
use super::finding::Finding;
use super::plan::Step;
use super::script::Script;
use super::survey::{Identity, parse_version};

macro_rules! shipped {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../corpora/known/", $name, ".toml")))),*] };
}

/// The bugs of Redis and Valkey that respcheck knows.
const SHIPPED: [(&str, &str); 12] = shipped!(
    "string",
    "bitmap",
    "hash",
    "list",
    "set",
    "sorted-set",
    "hyperloglog",
    "geo",
    "stream",
    "generic",
    "transactions",
    "connection"
);

/// Causes that do not fail a run.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub cause: Cause,
    pub script: Script,
    pub reason: Option<String>,
    /// The servers that have the bug; any server if there is none.
    servers: Vec<Servers>,
}

impl Entry {
    /// Whether one script can show that its bug is gone. A fault can depend on what is in memory, an
    /// estimate on chance, and on a released version only the settings can differ.
    pub fn passes_only_if_fixed(&self) -> bool {
        let estimates = |step: &Step| step.request().is_some_and(|it| it.estimates.is_some());
        (self.servers.is_empty() && !self.cause.is_fatal())
            && !self.cause.when.contains(UNCONFIRMED)
            && !self.script.is_flaky()
            && !self.script.plan.iter().any(estimates)
    }
}

/// One server's versions, as in `redis 7.0.0-7.4.7`.
#[derive(Clone, Debug)]
struct Servers {
    name: String,
    versions: std::ops::RangeInclusive<super::survey::Version>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    bug: Vec<Stored>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    command: String,
    #[serde(default)]
    when: Traits,
    symptom: String,
    shown_by: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    servers: Vec<String>,
    reason: Option<String>,
    script: String,
}

impl Baseline {
    /// The known bugs of Redis and Valkey, each for the versions that have it.
    pub fn shipped() -> Self {
        let parse =
            |(name, text)| Baseline::parse(text).unwrap_or_else(|why| panic!("{name}.toml: {why}"));
        Baseline { entries: SHIPPED.into_iter().flat_map(|file| parse(file).entries).collect() }
    }

    /// Reads a TOML file, as `respcheck check --known FILE --accept` writes it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = fs::read_to_string(path).map_err(Error::file(path))?;
        Baseline::parse(&text).map_err(|why| Error::Baseline { path: path.into(), why })
    }

    /// The same, where a file that is not there yet is an empty baseline.
    pub(crate) fn read_or_empty(path: &Path) -> Result<Self, Error> {
        match Baseline::read(path) {
            Err(Error::File { source, .. }) if source.kind() == ErrorKind::NotFound => {
                Ok(Baseline::default())
            }
            result => result,
        }
    }

    /// Both baselines' entries.
    pub fn and(mut self, other: Baseline) -> Self {
        self.entries.extend(other.entries);
        self
    }

    fn parse(text: &str) -> Result<Self, String> {
        let table = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            format!("line {line}: {}", error.message())
        })?;
        let file: File =
            lower_case_keys(table).try_into().map_err(|error| error.message().to_owned())?;
        let entries = file.bug.into_iter().enumerate().map(|(index, stored)| {
            Entry::try_from(stored).map_err(|why| format!("entry {}: {why}", index + 1))
        });
        Ok(Baseline { entries: entries.collect::<Result<_, _>>()? })
    }

    pub(crate) fn entries_for<'a>(
        &'a self,
        server: &'a Identity,
    ) -> impl Iterator<Item = &'a Entry> {
        let includes = |servers: &Servers| {
            servers.name == server.name && servers.versions.contains(&server.version)
        };
        self.entries
            .iter()
            .filter(move |entry| entry.servers.is_empty() || entry.servers.iter().any(includes))
    }

    #[doc(hidden)]
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Appends the new findings that a file lacks, or has only `stale` entries for, and counts them.
    /// Appending keeps its comments.
    #[doc(hidden)]
    pub fn accept(
        path: &Path,
        findings: &[Finding],
        stale: &[Cause],
        server: &Identity,
    ) -> Result<usize, Error> {
        let baseline = Baseline::read_or_empty(path)?;
        let listed = baseline.entries_for(server).map(|entry| &entry.cause);
        let listed = BTreeSet::from_iter(listed.filter(|cause| !stale.contains(cause)));
        let new =
            findings.iter().filter(|finding| !finding.known && !listed.contains(&finding.cause));
        let file = File { bug: new.map(Stored::from).collect() };
        let text = toml::to_string(&file)
            .map_err(|why| Error::Baseline { path: path.into(), why: why.to_string() })?;
        let text = if file.bug.is_empty() { String::new() } else { format!("\n{text}") };
        let out = fs::OpenOptions::new().create(true).append(true).open(path);
        out.and_then(|mut out| out.write_all(text.as_bytes())).map_err(Error::file(path))?;
        Ok(file.bug.len())
    }
}

fn lower_case_keys(value: toml::Value) -> toml::Value {
    let toml::Value::Table(table) = value else {
        return match value {
            toml::Value::Array(items) => {
                items.into_iter().map(lower_case_keys).collect::<Vec<_>>().into()
            }
            value => value,
        };
    };
    let mut lowered = toml::Table::new();
    for (key, value) in table {
        match (lowered.get_mut(&key.to_lowercase()), lower_case_keys(value)) {
            // `[[BUG]]` and `[[bug]]` are one list.
            (Some(toml::Value::Array(items)), toml::Value::Array(more)) => items.extend(more),
            (_, value) => drop(lowered.insert(key.to_lowercase(), value)),
        }
    }
    lowered.into()
}

impl TryFrom<Stored> for Entry {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let Stored { command, when, symptom, shown_by, servers, reason, script } = stored;
        Ok(Entry {
            cause: Cause { command, when, symptom, shown_by }.normalized(),
            script: Script::parse(script.as_bytes()).map_err(|error| format!("script {error}"))?,
            reason,
            servers: servers.iter().map(|text| Servers::parse(text)).collect::<Result<_, _>>()?,
        })
    }
}

impl From<&Finding> for Stored {
    fn from(finding: &Finding) -> Self {
        let Cause { command, when, symptom, shown_by } = finding.cause.clone();
        let script = format!(
            "{}# expected: {}\n# got:      {}\n",
            finding.script, finding.expected, finding.got
        );
        Stored { command, when, symptom, shown_by, servers: Vec::new(), reason: None, script }
    }
}

impl Servers {
    fn parse(text: &str) -> Result<Self, String> {
        let parts = text.trim().split_once(' ').and_then(|(name, versions)| {
            let (first, last) = versions.split_once('-').unwrap_or((versions, versions));
            Some(Servers {
                name: name.to_lowercase(),
                versions: parse_version(first)?..=parse_version(last)?,
            })
        });
        parts.ok_or_else(|| {
            format!("{text:?} is not a server's name and versions, such as \"redis 7.0.0-7.4.7\"")
        })
    }
}
