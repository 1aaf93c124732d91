//! junit.xml: a suite for each family, with a case for each finding and for each other command.

use std::collections::BTreeMap;
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::Report;
use super::coverage::{self, Status};

pub fn render(report: &Report) -> String {
    let mut cases = BTreeMap::<&str, Vec<_>>::new();
    for (finding, path) in report.findings() {
        let mut status = if finding.known {
            TestCaseStatus::skipped()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        };
        let known = if finding.known { "known bug: " } else { "" };
        status.set_message(format!("{known}expected {}, got {}", finding.expected, finding.got));
        status.set_description(format!("# {path}\n{finding}"));
        cases
            .entry(coverage::group_of(finding))
            .or_default()
            .push(TestCase::new(finding.cause.to_string(), status));
    }
    for (family, cells) in coverage::by_family(&report.summary) {
        for cell in cells {
            let mut status = TestCaseStatus::skipped();
            match cell.status {
                Status::Failed | Status::Known => continue,
                Status::Passed => status = TestCaseStatus::success(),
                Status::Unsupported | Status::NeverReached => {
                    _ = status.set_message(cell.status.name())
                }
            }
            cases
                .entry(family.name())
                .or_default()
                .push(TestCase::new(cell.command.to_uppercase(), status));
        }
    }
    if let Some(why) = &report.summary.stopped {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(why);
        cases.entry("run").or_default().push(TestCase::new("runs to its end", status));
    }
    let mut document = quick_junit::Report::new("respcheck");
    document.set_time(Duration::try_from_secs_f64(report.summary.seconds).unwrap_or_default());
    for (name, mut cases) in cases {
        cases.iter_mut().for_each(|case| _ = case.set_classname(name));
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(cases);
        document.add_test_suite(suite);
    }
    document.to_string().expect("writing to a string does not fail")
}
