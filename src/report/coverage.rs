//! How each command fared.

use respcheck_models::{Command, Family};

use crate::check::finding::Finding;
use crate::check::summary::Summary;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// All its findings are in a baseline.
    Known,
    Unsupported,
    NeverReached,
}

impl Status {
    pub const ALL: [Status; 5] =
        [Status::Passed, Status::Failed, Status::Known, Status::Unsupported, Status::NeverReached];

    pub fn name(self) -> &'static str {
        match self {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::Known => "known bug",
            Status::Unsupported => "unsupported",
            Status::NeverReached => "never reached",
        }
    }
}

pub struct Cell {
    pub command: &'static str,
    pub status: Status,
    pub judged: u64,
    pub succeeded: u64,
}

/// Each family that has commands, with how they fared.
pub fn by_family(summary: &Summary) -> Vec<(Family, Vec<Cell>)> {
    let row = |family| {
        let commands = respcheck_models::commands().filter(|command| command.family == family);
        (family, commands.map(|command| cell(summary, command)).collect::<Vec<_>>())
    };
    Family::ALL.into_iter().map(row).filter(|(_, cells)| !cells.is_empty()).collect()
}

fn cell(summary: &Summary, command: &Command) -> Cell {
    let count = |counts: &std::collections::BTreeMap<String, u64>| {
        counts.get(command.name).copied().unwrap_or(0)
    };
    let has = |known: bool| {
        summary
            .findings
            .iter()
            .any(|finding| finding.command == command.name && finding.known == known)
    };
    let status = match count(&summary.commands) {
        _ if has(false) => Status::Failed,
        _ if has(true) => Status::Known,
        _ if summary.unsupported.contains(command.name) => Status::Unsupported,
        0 => Status::NeverReached,
        _ => Status::Passed,
    };
    Cell {
        command: command.name,
        status,
        judged: count(&summary.commands),
        succeeded: count(&summary.succeeded),
    }
}

/// The heading that a finding stands under.
pub fn group_of(finding: &Finding) -> &'static str {
    finding.family().map_or("all families", Family::name)
}
