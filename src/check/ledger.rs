//! What a campaign has found so far, shared by its jobs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use respcheck_models::Quirk;

use super::cause::{Case, Cause, Known, Theme, Traits, pervasive};
use super::finding::Finding;
use super::run::Failure;
use super::shrink::SHRUNK;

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
    /// The names that faults were given on the evidence of their scripts. Later ones are not shrunk.
    faults: BTreeMap<Cause, Cause>,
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
        if let Some(finding) = self.findings.get_mut(&cause) {
            (finding.known, finding.reason) = (true, reason.clone());
        }
        self.excused.insert(cause, reason);
    }

    pub fn excuses(&self, cause: &Cause) -> bool {
        self.excused.contains_key(cause)
    }

    pub fn alias(&mut self, today: Cause, listed: Cause) {
        self.suspect(&today);
        self.aliases.insert(today, listed);
    }

    /// Lets a cause account for failures, with no finding of its own.
    pub fn suspect(&mut self, cause: &Cause) {
        Arc::make_mut(&mut self.known).add(cause);
    }

    /// Keeps requests that would run into a cause out of the plans.
    pub fn avoid(&mut self, cause: &Cause, traits: &Traits) {
        Arc::make_mut(&mut self.known).add_fatal(cause, traits);
    }

    /// Adds a finding, unless its cause has one with a script as short. Tells whether it is news.
    pub fn add(&mut self, mut finding: Finding) -> bool {
        // What never failed again explains nothing else.
        if finding.failed_replays > 0 {
            self.suspect(&finding.cause);
        }
        let name = self.name_of(&finding).clone();
        if finding.cause.is_fatal() {
            self.faults.insert(finding.cause.clone(), name.clone());
        }
        let bare = |cause: &Cause| Cause { when: Traits::new(), ..cause.clone() };
        let is_named_alike = name.covers(&finding.cause) && bare(&name) == bare(&finding.cause);
        finding.cause = name;
        let Finding { cause, .. } = &finding;
        let replaces = |it: &Finding| cause.covers(&it.cause) || finding.accounts_for_a_crash(it);
        self.findings.retain(|other, it| it.known || other == cause || !replaces(it));
        if let Some(reason) = self.excused.get(&finding.cause) {
            (finding.known, finding.reason) = (true, reason.clone());
        } else if !self.findings.contains_key(cause) && !finding.case().themes().is_empty() {
            let accepted = pervasive(self.listed());
            finding.known |= finding.case().themes().iter().any(|theme| accepted.contains(theme));
        }
        let is_news = !finding.known && !self.findings.contains_key(&finding.cause);
        let kept = self.findings.entry(finding.cause.clone()).or_insert_with(|| finding.clone());
        if finding.steps() < kept.steps() && is_named_alike && finding.caveat().is_none() {
            *kept = Finding {
                known: kept.known,
                plan: kept.plan,
                found_after: kept.found_after,
                ..finding
            };
        }
        is_news
    }

    fn listed(&self) -> impl Iterator<Item = Case<'_>> {
        let case = |cause| self.findings.get(cause).map_or(Case::bare(cause), Finding::case);
        self.excused.keys().map(case)
    }

    /// The cause under which a finding is reported: as a baseline or an earlier finding has it.
    fn name_of<'a>(&'a self, finding: &'a Finding) -> &'a Cause {
        let (cause, is_flaky) = (&finding.cause, finding.caveat().is_some());
        let listed = self.excused.keys().map(|listed| (listed, listed)).chain(&self.aliases);
        let names = listed.chain(self.findings.keys().map(|found| (found, found)));
        let named = |accounts: &dyn Fn(&Cause) -> bool| {
            names.clone().find(|(name, _)| accounts(name)).map(|(_, name)| name)
        };
        let at_the_same_check = || {
            let cases = self.listed().chain(self.findings.values().map(Finding::case));
            let mut own = cases.filter(|case| case.cause.command == cause.command);
            own.find(|case| case.shares_a_check(finding.case())).map(|case| case.cause)
        };
        named(&|name| name == cause)
            .or_else(|| named(&|name| name.covers(cause)))
            .or_else(|| named(&|name| is_flaky && name.is_roughly(cause)))
            .or_else(|| {
                named(&|name| is_flaky && finding.steps() > SHRUNK && name.is_within(cause))
            })
            .or_else(at_the_same_check)
            .or_else(|| self.faults.get(cause).filter(|name| self.findings.contains_key(name)))
            .unwrap_or(cause)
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
        if (failure.fatal || cause.is_fatal()) && finding.failed_replays > 0 {
            // Only a fault's first script is shrunk.
            if self.findings.get(&cause).unwrap_or(&finding).is_worth_avoiding() {
                self.avoid(&cause, traits);
            }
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
        let pervasive = pervasive(findings.iter().map(Finding::case));
        let mut firsts: Vec<(&Finding, BTreeSet<Theme>)> = Vec::new();
        let likes = Vec::from_iter(findings.iter().map(|finding| {
            let themes = &BTreeSet::from_iter(finding.case().themes()) & &pervasive;
            let first =
                firsts.iter().filter(|(it, _)| it.known == finding.known).find(|(it, its)| {
                    !its.is_disjoint(&themes)
                        || it.cause.is_twin_of(&finding.cause)
                        || it.cause.is_kin_of(&finding.cause)
                            && it.case().shares_a_check(finding.case())
                });
            let like = first.map(|(first, _)| first.cause.clone());
            firsts.extend(like.is_none().then_some((finding, themes)));
            like
        }));
        findings.into_iter().zip(likes).map(|(finding, like)| Finding { like, ..finding }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::cause::UNCONFIRMED;
    use crate::check::script::Script;

    #[test]
    fn a_crash_that_was_seen_once_gives_way_to_a_confirmed_one_in_its_plan() {
        let crash = |command, when: &str, script: &str| {
            let cause = Cause::new(command, [when.into()].into(), "crash");
            let finding = Finding::new(cause, &Script::parse(script.as_bytes()).unwrap(), "", "");
            Finding { failed_replays: u32::from(when != UNCONFIRMED), ..finding }
        };
        let mut ledger = Ledger::default();
        ledger.add(crash("get", UNCONFIRMED, "XLEN k\nGET k"));
        ledger.add(crash("llen", "zero", "LLEN k"));
        assert_eq!(ledger.new_findings(), 2);
        ledger.add(crash("xlen", "zero", "XLEN k"));
        let commands = Vec::from_iter(ledger.into_findings().into_iter().map(|it| it.command));
        assert_eq!(commands, ["llen", "xlen"]);
    }
}
