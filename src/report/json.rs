//! report.json

use std::borrow::Cow;
use std::fs;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Report, log_path};
use crate::check::Error;
use crate::check::finding::Finding;
use crate::check::summary::Summary;

pub const FILE: &str = "report.json";

#[derive(Serialize, Deserialize)]
struct Document<'a> {
    #[serde(flatten)]
    summary: Cow<'a, Summary>,
    findings: Vec<Listed<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Listed<'a> {
    script: Cow<'a, str>,
    #[serde(flatten)]
    finding: Cow<'a, Finding>,
}

pub fn render(report: &Report) -> String {
    let findings = report
        .findings()
        .map(|(finding, path)| Listed { script: path.into(), finding: Cow::Borrowed(finding) });
    let document =
        Document { summary: Cow::Borrowed(&report.summary), findings: findings.collect() };
    serde_json::to_string_pretty(&document).expect("every map's keys are strings") + "\n"
}

/// The summary in a report's folder.
pub fn read(folder: &Path) -> Result<Summary, Error> {
    let path = folder.join(FILE);
    let parse = |text: String| {
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(io::Error::from)
    };
    let Document { summary, findings } =
        fs::read_to_string(&path).and_then(parse).map_err(Error::file(&path))?;
    let findings = findings.into_iter().map(|Listed { script, finding }| {
        let name = Path::new(&*log_path(&script)).file_name().unwrap_or_default().to_owned();
        Finding {
            log: fs::read_to_string(folder.join("findings").join(name)).ok(),
            ..finding.into_owned()
        }
    });
    Ok(Summary { findings: findings.collect(), ..summary.into_owned() })
}
