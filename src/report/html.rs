//! report.html: one page that needs nothing else. The template escapes all that it is given.

use askama::Template;
use indicatif::HumanCount;
use respcheck_models::Family;

use super::coverage::{self, Cell, Status};
use super::{Report, plot};
use crate::check::finding::Finding;
use crate::check::summary::Summary;

/// The page shows so many bytes of a script, and links to the whole.
const SCRIPT_BYTES: usize = 4_000;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    summary: &'a Summary,
    new: usize,
    known: usize,
    groups: Vec<(&'static str, Vec<Bug<'a>>)>,
    matrix: Vec<(Family, Vec<Cell>)>,
    plot: String,
}

/// A finding, the commands of its variants, and the variants.
type Bug<'a> = (Card<'a>, String, Vec<Card<'a>>);

struct Card<'a> {
    finding: &'a Finding,
    path: &'a str,
    script: String,
    /// Each reply as what comes before the difference, the difference, and what comes after.
    replies: [(&'static str, [&'a str; 3]); 2],
}

pub fn render(report: &Report) -> String {
    let summary = &report.summary;
    let mut findings: Vec<_> = report.bugs().collect();
    findings.sort_by_key(|(finding, _)| finding.family());
    let groups = findings.chunk_by(|a, b| a.0.family() == b.0.family());
    let groups = groups.map(|group| {
        let bugs = group.iter().map(|&bug| {
            (card(bug), report.also_in(bug.0), report.likes(bug.0).map(card).collect())
        });
        (coverage::group_of(group[0].0), bugs.collect())
    });
    let new = findings.iter().filter(|(finding, _)| !finding.known).count();
    let page = Page {
        summary,
        new,
        known: findings.len() - new,
        groups: groups.collect(),
        matrix: coverage::by_family(summary),
        plot: plot::accuracy(&summary.hll),
    };
    page.render().expect("writing to a string does not fail")
}

fn card<'a>((finding, path): (&'a Finding, &'a str)) -> Card<'a> {
    let cut = finding.script.ceil_char_boundary(finding.script.len().saturating_sub(SCRIPT_BYTES));
    let script = format!("{}{}", if cut > 0 { "... " } else { "" }, &finding.script[cut..]);
    let [expected, got] = around_difference(&finding.expected, &finding.got);
    Card { finding, path, script, replies: [("expected", expected), ("got", got)] }
}

/// Splits two texts after the words that they start with alike, and before those that they end with alike.
fn around_difference<'a>(first: &'a str, second: &'a str) -> [[&'a str; 3]; 2] {
    let words = |text: &'a str| text.split_inclusive([' ', '[', ']', ',', '{', '}']);
    let alike = |pairs: &mut dyn Iterator<Item = (&str, &str)>| {
        pairs.take_while(|(a, b)| a == b).map(|(word, _)| word.len()).sum::<usize>()
    };
    let start = alike(&mut words(first).zip(words(second)));
    let end = alike(&mut words(&first[start..]).rev().zip(words(&second[start..]).rev()));
    [first, second]
        .map(|text| [&text[..start], &text[start..text.len() - end], &text[text.len() - end..]])
}

fn thousands(count: impl std::borrow::Borrow<u64>) -> HumanCount {
    HumanCount(*count.borrow())
}
