//! Names the command at fault in a shrunk script, and what it needs to fail.

use std::collections::BTreeSet;

use respcheck_models::Quirk;

use super::quarry::Quarry;
use super::{Investigator, Sighting};
use crate::check::Error;
use crate::check::cause::{
    Cause, EITHER, IN_TRANSACTION, RESP3, Traits, WRONG_VALUE, keyword, keywords,
};
use crate::check::finding::Finding;
use crate::check::generate::is_costly;
use crate::check::run::{Executed, Failure, Run};
use crate::check::script::Script;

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
            None => self.damage(sighting)?.map(|damage| (damage.cause, damage.write)),
            found => found,
        };
        let (mut cause, culprit) =
            earlier.unwrap_or_else(|| (sighting.own_cause(), failure.request));
        if culprit == failure.request && failure.wrongly_aborts().is_some() {
            cause.when.extend(watch_traits(&sighting.run));
        }
        let script =
            Script { plan: sighting.plan(), overlooked: self.quirks_met(sighting)?, tries };
        Ok((Finding::of_failure(cause, &script, failure), culprit))
    }

    /// The overlooked quirks that a script would run into.
    fn quirks_met(&mut self, sighting: &Sighting) -> Result<BTreeSet<Quirk>, Error> {
        let mut overlooked = self.known.overlooked.clone();
        let mut met = BTreeSet::new();
        // Running a fatal script again would cost a restart.
        if !overlooked.is_empty() && !sighting.failure.fatal {
            self.known.overlooked.clear();
            let run = self.describe(sighting.plan());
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
    let symptom = if failure.wrongly_aborts()? { "trips watch" } else { "trips no watch" };
    let last = |name| run.trace[..failure.request].iter().rposition(|step| step.is(name));
    let (multi, client) = (last("multi")?, run.trace[failure.request].step.client);
    let has_run = |at: usize| at < multi || run.trace[at].step.client != client;
    let at =
        (last("watch")?..failure.request).rfind(|&at| run.trace[at].writes() && has_run(at))?;
    let write = &run.trace[at];
    // Any write would do, if the plainest does.
    if write.is("set") && write.step.argv().len() == 3 {
        return None;
    }
    let when = write.traits.iter().flatten().filter(|name| *name != RESP3).cloned().collect();
    let cause = Cause::new(write.name(), when, symptom);
    Some((Cause { shown_by: Some("exec".into()), ..cause }, at))
}

/// What is special about the way in which a script watches its keys.
fn watch_traits(run: &Run) -> impl Iterator<Item = String> {
    let watches = Vec::from_iter(run.trace.iter().filter(|step| step.is("watch")));
    let traits = [
        (watches.len() > 1, "second watch"),
        (watches.iter().any(|watch| watch.step.keys().len() > 1), "several watched keys"),
        (run.trace.iter().any(|step| step.is("unwatch")), "after unwatch"),
    ];
    traits.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| name.into())
}

/// The last request that an EXEC needs to have queued, if the EXEC ends the conversation, or has no
/// reply for a command that can block.
fn queued_fault(Sighting { run, failure }: &Sighting) -> Option<(Cause, usize)> {
    let at = failure.request.checked_sub(1).filter(|_| failure.sign.command == "exec")?;
    let queued = &run.trace[at];
    let traits = queued.traits.clone().filter(|traits| traits.contains(IN_TRANSACTION))?;
    let is_unanswered = failure.got == "[]" && failure.sign.symptom == WRONG_VALUE;
    let symptom = match failure.fatal {
        true => failure.sign.symptom.as_str(),
        false => (is_unanswered && queued.command?.blocks).then_some("blocks")?,
    };
    Some((Cause::new(queued.name(), traits, symptom), at))
}
