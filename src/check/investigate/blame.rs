//! Names the command at fault in a shrunk script, and what it needs to fail.

use std::collections::BTreeSet;

use respcheck_models::Quirk;

use super::quarry::Quarry;
use super::{Investigator, Sighting};
use crate::check::Error;
use crate::check::cause::{
    Cause, EITHER, EXISTING_KEY, IN_TRANSACTION, RESP3, Sign, Traits, keyword, keywords,
};
use crate::check::finding::Finding;
use crate::check::generate::is_costly;
use crate::check::plan::{Action, Plan, Step};
use crate::check::run::{Care, DERIVED_READS, Executed, Failure};
use crate::check::script::Script;
use crate::check::session::HANG;
use crate::check::shrink::{is_constructor, without_history};

impl Investigator<'_> {
    /// Turns each keyword of a cause into all those that do as well in its place, as in `MAX|MIN`.
    pub(super) fn widen(
        &mut self,
        cause: &mut Cause,
        sighting: &Sighting,
        culprit: usize,
        quarry: &Quarry,
    ) -> Result<(), Error> {
        let (plan, Executed { step, command: Some(command), .. }) =
            (sighting.plan(), &sighting.run.trace[culprit])
        else {
            return Ok(());
        };
        let Some(at) = plan.iter().rposition(|candidate| candidate == step) else { return Ok(()) };
        let used: Vec<_> = step.argv().iter().map(|argument| keyword(command, argument)).collect();
        for (position, word) in
            used.iter().enumerate().filter_map(|(position, word)| Some((position, (*word)?)))
        {
            let mut alike = BTreeSet::from([word]);
            for other in keywords(command).filter(|&other| !used.contains(&Some(other))) {
                let mut candidate = plan.clone();
                candidate[at].set(position, other.as_bytes());
                if !is_costly(candidate[at].argv()) && self.sight(candidate, quarry)?.is_some() {
                    alike.insert(other);
                }
            }
            if cause.when.remove(word) {
                cause.when.insert(Vec::from_iter(alike).join(EITHER));
            }
        }
        Ok(())
    }

    /// Names the cause of a failure whose plan is already as short as it will get, and gives the
    /// culprit's place in the trace.
    pub fn diagnose(&mut self, sighting: &Sighting, tries: u32) -> Result<(Finding, usize), Error> {
        let Sighting { failure, .. } = sighting;
        let mut earlier = [queued_fault, watched_write, lingering_protocol].into_iter();
        let earlier = match earlier.find_map(|blame| blame(sighting)) {
            None => self.damage(sighting)?,
            found => found,
        };
        let (cause, culprit) = earlier.unwrap_or_else(|| (sighting.own_cause(), failure.request));
        let script =
            Script { plan: sighting.plan(), overlooked: self.quirks_met(sighting)?, tries };
        Ok((Finding::of_failure(cause, &script, failure), culprit))
    }

    /// Whether the failure needs a write that is known to do damage, though no audit shows any:
    /// with the same data made plainly, it does not happen.
    pub(super) fn is_hidden_damage(
        &mut self,
        sighting: &Sighting,
        quarry: &Quarry,
    ) -> Result<bool, Error> {
        let Sighting { run, failure } = sighting;
        let is_harmful = |write: &Executed| {
            let traits = write.traits.as_ref().filter(|_| !is_constructor(write.name()));
            traits.is_some_and(|traits| self.known.does_damage(write.name(), traits))
        };
        let is_suspect = !failure.fatal
            && quarry.tries == 1
            && run.writes_before(failure.request).any(is_harmful);
        match is_suspect.then(|| without_history(&sighting.plan())).flatten() {
            Some(plain) => Ok(self.sight(plain, quarry)?.is_none()),
            None => Ok(false),
        }
    }

    /// The overlooked quirks that a script would run into.
    fn quirks_met(&mut self, sighting: &Sighting) -> Result<BTreeSet<Quirk>, Error> {
        let mut overlooked = self.known.overlooked.clone();
        let mut met = BTreeSet::new();
        // Running a fatal script again would cost a restart.
        if !overlooked.is_empty() && !sighting.failure.fatal {
            self.known.overlooked.clear();
            let run = self.run(sighting.plan(), Care::Describing, HANG);
            self.known.overlooked.clone_from(&overlooked);
            let run = run?;
            let is_same = |seen: &Failure| {
                seen.sign == sighting.failure.sign && seen.quirk == sighting.failure.quirk
            };
            if !run.failures.iter().any(is_same) {
                return Ok(overlooked);
            }
            met.extend(run.failures.iter().filter_map(|seen| seen.quirk));
        }
        // One reply shows only one difference in form, however many it has.
        let any_form = sighting.failure.fatal || met.iter().any(|quirk| quirk.is_about_form());
        overlooked.retain(|quirk| met.contains(quirk) || (any_form && quirk.is_about_form()));
        Ok(overlooked)
    }

    /// Many reads can show a key that should be gone. PTTL stands for them all, if it shows it too.
    fn sign_of_remains(&mut self, Sighting { run, failure }: &Sighting) -> Result<Sign, Error> {
        let failed = &run.trace[failure.request].step;
        let read = |key: &[u8]| Step::send(failed.client, vec![b"PTTL".into(), key.into()]);
        let before = run.steps().take(failure.request).cloned();
        let plan = before.chain(failed.keys().into_iter().map(read)).collect();
        let failures = self.run(plan, Care::Describing, HANG)?.failures;
        let shown = failures.iter().find(|seen| seen.sign.command == "pttl" && !seen.fatal);
        Ok(shown.unwrap_or(failure).sign.clone())
    }

    /// If the data was wrong before the failing request, the write that made it so.
    fn damage(&mut self, sighting: &Sighting) -> Result<Option<(Cause, usize)>, Error> {
        let Sighting { run, failure } = sighting;
        if failure.fatal || failure.form_only || failure.quirk.is_some() {
            return Ok(None);
        }
        let writes = run.trace[..failure.request]
            .iter()
            .enumerate()
            .filter(|(_, step)| step.writes() && !step.spoilt);
        let mut culprit: Option<(usize, Sign)> = None;
        let mut end = failure.request;
        for (at, _) in writes.rev().take(8) {
            let mut plan: Plan =
                run.trace[..end].iter().map(|executed| executed.step.clone()).collect();
            plan.push(Step { client: 0, action: Action::Audit });
            let audit = self.run(plan, Care::Describing, HANG)?;
            let shows_damage = |seen: &&Failure| {
                let own_fault = audit.is_known_reply(seen, &self.known);
                let is_derived = DERIVED_READS.contains(&seen.sign.command.as_str());
                seen.request >= end
                    && !(seen.fatal || own_fault || seen.form_only || seen.quirk.is_some())
                    && (!is_derived || (seen.sign == failure.sign && seen.sign.command != "type"))
                    // A key that should be gone shows in other ways once it is written again.
                    && (seen.sign.command == "keys" || culprit.as_ref().is_none_or(|(_, sign)| *sign == seen.sign))
            };
            match audit.failures.iter().find(shows_damage) {
                Some(seen) => culprit = Some((at, seen.sign.clone())),
                None => break,
            }
            end = at;
        }
        // What is left of a key that should be gone may be hidden from an audit, yet not from every read.
        let meets_no_key = run
            .traits_of(failure)
            .is_some_and(|traits| !traits.iter().any(|name| name.ends_with(" key")));
        if culprit.is_none() && meets_no_key && !run.trace[failure.request].step.keys().is_empty() {
            let write =
                run.trace[..failure.request].iter().rposition(|step| step.writes() && !step.spoilt);
            let sign = self.sign_of_remains(sighting)?;
            culprit = write.map(|at| (at, sign));
        }
        // The plainest writes are what every read is tried on: after one of them, the read is at fault.
        let is_plain = |name: &String| {
            [EXISTING_KEY, "extra arguments", "many arguments", "zero", "CREATE", "MKSTREAM"]
                .contains(&name.as_str())
        };
        Ok(culprit.and_then(|(at, sign)| {
            let (name, when) = (run.trace[at].name(), run.trace[at].traits.clone()?);
            let is_innocent = is_constructor(name) && when.iter().all(is_plain);
            let cause =
                Cause { shown_by: Some(sign.command), ..Cause::new(name, when, &sign.symptom) };
            (!is_innocent).then_some((cause, at))
        }))
    }
}

/// If a reply needs an earlier HELLO to take the wrong form though its client should speak RESP2,
/// the command that should have left the client there.
fn lingering_protocol(sighting: &Sighting) -> Option<(Cause, usize)> {
    let Sighting { run, failure } = sighting;
    if !failure.form_only || failure.quirk.is_some() || sighting.traits().contains(RESP3) {
        return None;
    }
    let before = &run.trace[..failure.request];
    let at = before.iter().rposition(|step| step.is("hello") || step.is("reset"))?;
    Some((Cause::new(before[at].name(), Traits::new(), "leaves the client in resp3"), at))
}

/// If a transaction is wrongly aborted or wrongly run, the write that its WATCH saw or missed.
fn watched_write(Sighting { run, failure }: &Sighting) -> Option<(Cause, usize)> {
    let is_null = |reply: &str| reply.starts_with("(n");
    let symptom = match (is_null(&failure.expected), is_null(&failure.got)) {
        _ if failure.sign.command != "exec" || failure.fatal || failure.quirk.is_some() => None,
        (false, true) => Some("trips watch"),
        (true, false) => Some("trips no watch"),
        _ => None,
    }?;
    let last = |name| run.trace[..failure.request].iter().rposition(|step| step.is(name));
    let at = (last("watch")?..last("multi")?).rfind(|&at| run.trace[at].writes())?;
    let write = &run.trace[at];
    // Any write would do, if the plainest does.
    if write.is("set") && write.step.argv().len() == 3 {
        return None;
    }
    let cause = Cause::new(write.name(), write.traits.clone()?, symptom);
    Some((Cause { shown_by: Some("exec".into()), ..cause }, at))
}

/// If an EXEC ends the conversation, the last request that it needs to have queued.
fn queued_fault(Sighting { run, failure }: &Sighting) -> Option<(Cause, usize)> {
    let at = failure
        .request
        .checked_sub(1)
        .filter(|_| failure.fatal && failure.sign.command == "exec")?;
    let traits = run.trace[at].traits.clone().filter(|traits| traits.contains(IN_TRANSACTION))?;
    Some((Cause::new(run.trace[at].name(), traits, &failure.sign.symptom), at))
}
