//! What a campaign has found so far, shared by its jobs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use respcheck_models::Quirk;

use super::cause::{Cause, Known, Traits, pervasive};
use super::finding::Finding;
use super::run::Failure;

/// A difference runs through everything once so many commands show it, or more causes.
const PERVASIVE: usize = 2;

#[derive(Default)]
pub struct Ledger {
    known: Arc<Known>,
    findings: BTreeMap<Cause, Finding>,
    /// The causes that baselines list, with their reasons.
    excused: BTreeMap<Cause, Option<String>>,
    /// Today's descriptions of causes that a baseline describes otherwise.
    aliases: BTreeMap<Cause, Cause>,
    /// The fingerprints of failures that have been shrunk.
    settled: HashSet<u64>,
    /// For each quirk, the single commands' causes that it would account for.
    suspected: BTreeMap<Quirk, BTreeSet<Cause>>,
}

impl Ledger {
    pub fn known(&self) -> Arc<Known> {
        self.known.clone()
    }

    pub fn is_settled(&self, fingerprint: u64) -> bool {
        self.settled.contains(&fingerprint)
    }

    pub fn new_findings(&self) -> usize {
        self.findings.values().filter(|finding| !finding.known).count()
    }

    pub fn excuse(&mut self, cause: Cause, reason: Option<String>) {
        self.excused.insert(cause, reason);
    }

    pub fn alias(&mut self, today: Cause, listed: Cause) {
        Arc::make_mut(&mut self.known).add(&today);
        self.aliases.insert(today, listed);
    }

    /// Keeps requests that would run into a cause out of the plans.
    pub fn avoid(&mut self, cause: &Cause, traits: &Traits) {
        Arc::make_mut(&mut self.known).add_fatal(cause, traits);
    }

    /// Adds a finding, unless its cause has one with a script as short. Tells whether it is news.
    pub fn add(&mut self, mut finding: Finding) -> bool {
        // What never failed again explains nothing else.
        if finding.failed_replays > 0 {
            Arc::make_mut(&mut self.known).add(&finding.cause);
        }
        let name = self.name_of(&finding).clone();
        let is_named_alike = name.covers(&finding.cause) && name.shown_by == finding.cause.shown_by;
        finding.cause = name;
        let Finding { cause, .. } = &finding;
        self.findings.retain(|other, it| it.known || other == cause || !cause.covers(other));
        if let Some(reason) = self.excused.get(&finding.cause) {
            (finding.known, finding.reason) = (true, reason.clone());
        } else if !cause.themes().is_empty() {
            let accepted = pervasive(self.excused.keys());
            finding.known |= cause.themes().iter().any(|theme| accepted.contains(theme));
        }
        let is_news = !finding.known && !self.findings.contains_key(&finding.cause);
        let kept = self.findings.entry(finding.cause.clone()).or_insert_with(|| finding.clone());
        if finding.script.lines().count() < kept.script.lines().count()
            && is_named_alike
            && finding.caveat().is_none()
        {
            *kept = Finding {
                known: kept.known,
                plan: kept.plan,
                found_after: kept.found_after,
                ..finding
            };
        }
        is_news
    }

    /// The cause under which this one is reported: as a baseline or an earlier finding has it.
    fn name_of<'a>(&'a self, finding: &'a Finding) -> &'a Cause {
        let cause = &finding.cause;
        let listed = self.excused.keys().map(|listed| (listed, listed)).chain(&self.aliases);
        let names = listed.chain(self.findings.keys().map(|found| (found, found)));
        let same = names.clone().find(|(name, _)| *name == cause);
        let named = same.or_else(|| names.clone().find(|(name, _)| name.covers(cause)));
        named.map(|(_, name)| name).unwrap_or_else(|| {
            let own = self.findings.values().filter(|it| it.cause.command == cause.command);
            let alike = own.filter(|it| it.shares_a_check(finding)).min_by_key(|it| !it.known);
            &alike.unwrap_or(finding).cause
        })
    }

    /// Takes what came of shrinking a failure whose request had these traits, and tells whether it is news.
    pub fn settle(
        &mut self,
        failure: &Failure,
        (fingerprint, was_explained): (u64, bool),
        traits: &Traits,
        mut finding: Finding,
    ) -> bool {
        if let Some(quirk) = failure.quirk {
            let causes = self.suspected.entry(quirk).or_default();
            causes.insert(finding.cause.clone());
            if !quirk.may_be_local()
                || causes.len() > PERVASIVE
                || causes.iter().map(|cause| &cause.command).collect::<BTreeSet<_>>().len()
                    >= PERVASIVE
            {
                self.findings.retain(|cause, _| !causes.contains(cause));
                finding.cause = Cause::of_quirk(quirk);
            }
        }
        let cause = finding.cause.clone();
        if failure.fatal && finding.failed_replays > 0 {
            self.avoid(&cause, traits);
        } else if cause.shown_by.is_some() {
            Arc::make_mut(&mut self.known).add_sign(&cause, failure.sign.clone());
        }
        // Unless it was foreseen, damage from another kind of write could look just the same.
        if cause.shown_by.is_none() || was_explained {
            self.settled.insert(fingerprint);
        }
        self.add(finding)
    }

    /// New findings first. Each that shows an earlier one's bug in another command says so.
    pub fn into_findings(self) -> Vec<Finding> {
        let mut findings: Vec<_> = self.findings.into_values().collect();
        findings.sort_by_key(|finding| (finding.known, finding.family()));
        let themes = pervasive(findings.iter().map(|finding| &finding.cause));
        let mut heads: Vec<&Finding> = Vec::new();
        let likes = Vec::from_iter(findings.iter().map(|finding| {
            let head = heads.iter().copied().find(|head| finding.is_like(head, &themes));
            heads.extend(head.is_none().then_some(finding));
            head.map(|head| head.cause.clone())
        }));
        findings.into_iter().zip(likes).map(|(finding, like)| Finding { like, ..finding }).collect()
    }
}
