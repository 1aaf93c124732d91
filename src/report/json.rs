//! report.json

use serde::Serialize;

use super::Report;
use crate::check::finding::Finding;
use crate::check::summary::Summary;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    findings: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    script: &'a str,
    #[serde(flatten)]
    finding: &'a Finding,
}

pub fn render(report: &Report) -> String {
    let findings = report.findings().map(|(finding, script)| Listed { script, finding }).collect();
    let document = Document { summary: &report.summary, findings };
    serde_json::to_string_pretty(&document).expect("every map's keys are strings") + "\n"
}
