//! The summary that a run prints.

use std::path::Path;

use super::{Report, log_path};
use crate::check::finding::{Finding, printable};

/// So many new findings are printed whole, and the rest as a line each.
const WHOLE: usize = 12;
const SCRIPT_LINES: usize = 16;
const LINE_WIDTH: usize = 240;

/// `target` are the arguments that lead `replay` to the same server.
pub fn terminal(report: &Report, folder: &Path, target: &[String]) -> String {
    let summary = &report.summary;
    let file = |path: &str| folder.join(path).display().to_string();
    let mut lines = Vec::new();
    let new_bugs = Vec::from_iter(report.bugs().filter(|(finding, _)| !finding.known));
    for (index, &(finding, path)) in new_bugs.iter().enumerate() {
        let others = report.also_in(finding);
        let also = (!others.is_empty()).then(|| format!("  also in:  {others}"));
        if index < WHOLE {
            lines.extend(whole(finding).into_iter().chain(also));
            lines.extend(
                finding.log.iter().map(|_| format!("  output:   {}", file(&log_path(path)))),
            );
            let replay = ["respcheck".into(), "replay".into(), file(path)]
                .into_iter()
                .chain(target.iter().cloned());
            lines.extend([format!("  replay:   {}", shell_words::join(replay)), String::new()]);
        } else {
            lines.push(format!("NEW {}  {}", finding.cause, file(path)));
            lines.extend(also);
        }
    }
    lines.extend(summary.stale.iter().map(|cause| format!("No longer reproduces: {cause}")));
    let mut list = |label: &str, names: Vec<&str>| {
        lines.extend((!names.is_empty()).then(|| format!("{label}: {}", names.join(", "))))
    };
    list("Unsupported, and left out", summary.unsupported.iter().map(String::as_str).collect());
    let only_fail = summary
        .succeeded
        .iter()
        .filter(|&(name, &count)| count == 0 && summary.commands[name] >= 100);
    list("Never answered but by an error", only_fail.map(|(name, _)| name.as_str()).collect());
    if !summary.faults.is_empty() {
        let faults = summary.faults.iter().map(|(kind, &times)| format!("{kind} {times}"));
        lines.push(format!("Faults injected: {}", Vec::from_iter(faults).join(", ")));
    }
    lines.extend(summary.stopped.iter().map(|why| format!("Stopped early: {why}")));
    let new = summary.new_findings().count();
    lines.push(format!(
        "{}: {} judged in {} and {:.1} s, seed {}",
        summary.server,
        count(summary.commands_checked, "reply", "replies"),
        count(summary.plans, "plan", "plans"),
        summary.seconds,
        summary.seed,
    ));
    let likes = (new - new_bugs.len()) as u64;
    let likes = (likes > 0).then(|| format!(" (and {})", count(likes, "variant", "variants")));
    lines.push(format!(
        "{}{}, {} known. Report: {}",
        count(new_bugs.len() as u64, "new finding", "new findings"),
        likes.unwrap_or_default(),
        report.bugs().count() - new_bugs.len(),
        file("report.html")
    ));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

fn whole(finding: &Finding) -> Vec<String> {
    let mut lines = vec![format!("NEW {}", finding.cause)];
    let script: Vec<_> = finding.script.lines().collect();
    let hidden = script.len().saturating_sub(SCRIPT_LINES);
    lines.extend((hidden > 0).then(|| format!("    ... {hidden} more lines")));
    lines.extend(script[hidden..].iter().map(|line| match line.len() > LINE_WIDTH {
        true => format!("    {} ...", &line[..line.floor_char_boundary(LINE_WIDTH)]),
        false => format!("    {line}"),
    }));
    lines.extend([
        format!("  expected: {}", finding.expected),
        format!("  got:      {}", finding.got),
    ]);
    lines.extend(finding.caveat().map(|caveat| format!("  {caveat}")));
    lines
}

fn count(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", indicatif::HumanCount(number), if number == 1 { one } else { many })
}
