//! Reports for people and for machines.

mod coverage;
mod html;
mod json;
mod junit;
mod merge;
mod plot;
mod terminal;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

pub use json::read;
pub use merge::merge;
pub use terminal::terminal;

use crate::check::Error;
use crate::check::finding::Finding;
use crate::check::summary::Summary;

/// A summary whose findings each have a file.
pub struct Report {
    pub summary: Summary,
    /// Each finding's script, as a path relative to the report's folder.
    paths: Vec<String>,
}

impl Report {
    pub fn new(summary: Summary) -> Self {
        let mut taken = BTreeSet::new();
        let paths = summary.findings.iter().map(|finding| {
            let words = format!("{} {}", finding.cause.command, finding.cause.symptom);
            let words =
                words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            let name = Vec::from_iter(words.take(6)).join("-");
            let suffixes =
                std::iter::once(String::new()).chain((2..).map(|number| format!("-{number}")));
            let mut paths = suffixes.map(|suffix| format!("findings/{name}{suffix}.redis"));
            paths.find(|path| taken.insert(path.clone())).unwrap_or_default()
        });
        Report { paths: paths.collect(), summary }
    }

    /// Each finding with the path of its script.
    pub fn findings(&self) -> impl Iterator<Item = (&Finding, &str)> {
        self.summary.findings.iter().zip(self.paths.iter().map(String::as_str))
    }

    /// The findings that each show a bug first.
    fn bugs(&self) -> impl Iterator<Item = (&Finding, &str)> {
        self.findings().filter(|(finding, _)| finding.like.is_none())
    }

    /// The findings that show this one's bug in other commands.
    fn likes<'a>(&'a self, first: &'a Finding) -> impl Iterator<Item = (&'a Finding, &'a str)> {
        self.findings().filter(|(finding, _)| finding.like.as_ref() == Some(&first.cause))
    }

    /// The commands of those findings; empty if there is none.
    fn also_in(&self, first: &Finding) -> String {
        let commands = self.likes(first).map(|(other, _)| other.command.to_uppercase());
        Vec::from_iter(BTreeSet::from_iter(commands)).join(", ")
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let write = |name: &str, text: &str| {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text))
                .map_err(Error::file(path))
        };
        for (finding, path) in self.findings() {
            write(path, &finding.to_string())?;
            if let Some(log) = &finding.log {
                write(&log_path(path), log)?;
            }
        }
        write("report.html", &html::render(self))?;
        write("junit.xml", &junit::render(self))?;
        write(json::FILE, &json::render(self))
    }
}

/// Where the output of a server that died is kept.
fn log_path(script: &str) -> String {
    script.replace(".redis", ".log")
}
