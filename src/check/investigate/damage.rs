//! Finds the write that spoilt the data, where a later request is answered wrongly.

use std::collections::BTreeSet;

use super::history::is_plain;
use super::{Investigator, Sighting};
use crate::check::Error;
use crate::check::cause::{Cause, IN_TRANSACTION, Sign, WRONG_VALUE};
use crate::check::kin::are_kin;
use crate::check::plan::{Action, Plan, Step};
use crate::check::run::{DERIVED_READS, Executed, Failure, Run};
use crate::check::session::AUDITOR;
use crate::check::shrink::is_constructor;

/// How many writes back the damage is followed.
const REACH: usize = 8;
/// The fields of XINFO that no command but XSETID goes by.
const BOOKKEEPING: [&str; 7] = [
    "max-deleted-entry-id",
    "recorded-first-entry-id",
    "entries-added",
    "entries-read",
    "lag",
    "idle",
    "inactive",
];

pub struct Damage {
    pub cause: Cause,
    /// The write's place in the trace.
    pub write: usize,
    /// How a plain read shows it right after the write, if one does.
    pub shown: Option<Sighting>,
}

impl Sighting {
    /// Whether a failure has the same sign. A bare wrong value of XINFO must be of the same subject.
    fn shows_like(&self, run: &Run, failure: &Failure) -> bool {
        let subject = |run: &Run, failure: &Failure| {
            let is_vague = failure.sign.command == "xinfo" && failure.sign.symptom == WRONG_VALUE;
            let word = run.trace[failure.request].step.argv().get(1).filter(|_| is_vague);
            word.map(|word| word.to_ascii_uppercase())
        };
        self.failure.sign == failure.sign
            && subject(&self.run, &self.failure) == subject(run, failure)
    }

    /// Whether what an audit has found wrong could have led to this failure.
    fn may_follow_from(&self, found: &Failure) -> bool {
        let field = found.sign.symptom.rsplit_once(" in ").map(|(_, field)| field);
        matches!(&*self.failure.sign.command, "xinfo" | "xsetid")
            || !field.is_some_and(|field| BOOKKEEPING.contains(&field))
    }
}

impl Investigator<'_> {
    /// If the data was wrong before the failing request, the write that made it so.
    pub(super) fn damage(&mut self, sighting: &Sighting) -> Result<Option<Damage>, Error> {
        let Sighting { run, failure } = sighting;
        let traits = sighting.traits();
        if failure.fatal || failure.form_only || failure.quirk.is_some() {
            return Ok(None);
        }
        let mut writes = (0..failure.request)
            .rev()
            .filter(|&at| run.trace[at].writes() && !run.trace[at].spoilt)
            .peekable();
        let Some(&last) = writes.peek() else { return Ok(None) };
        let (mut write, mut shown, mut end) = (last, None::<Sighting>, failure.request);
        for at in writes.take(REACH) {
            let Some(seen) = self.audit(sighting, end, shown.as_ref())? else { break };
            (write, shown, end) = (at, Some(seen), at);
        }
        // Later steps, such as the passing of time, can change how it shows.
        if shown.is_some() && write + 1 < failure.request {
            shown = self.audit(sighting, write + 1, None)?.or(shown);
        }
        // What is left of a key that should be gone may be hidden from an audit, yet not from every read.
        let meets_no_key = !run.trace[failure.request].step.keys().is_empty()
            && !traits.iter().any(|name| name.ends_with(" key") || name == IN_TRANSACTION);
        // Nor need an audit show how a value that was moved differs from one that was not.
        let is_moved = are_kin(run.trace[write].name(), "copy");
        if shown.is_none()
            && !meets_no_key
            && !(is_moved && self.fails_plainly(run, failure)? == Some(false))
        {
            return Ok(None);
        }
        // A plain write may only have woken the client whose request did the harm.
        if is_constructor(run.trace[write].name()) {
            let client = run.trace[write].step.client;
            let waits = |it: &Executed| it.step.client != client && it.step.may_block();
            write = run.trace[..write].iter().rposition(waits).unwrap_or(write);
        }
        let (name, Some(when)) = (run.trace[write].name(), run.trace[write].traits.clone()) else {
            return Ok(None);
        };
        // The plainest writes are what every read is tried on: after one of them, the read is at fault.
        if is_plain(&run.trace[write]) && self.fails_plainly(run, failure)? != Some(false) {
            return Ok(None);
        }
        let Sign { command, symptom } = &shown.as_ref().unwrap_or(sighting).failure.sign;
        let cause = Cause { shown_by: Some(command.clone()), ..Cause::new(name, when, symptom) };
        Ok(Some(Damage { cause, write, shown }))
    }

    /// The damage that an audit shows after so many steps. It must be like that of a `later` audit.
    fn audit(
        &mut self,
        sighting: &Sighting,
        steps: usize,
        later: Option<&Sighting>,
    ) -> Result<Option<Sighting>, Error> {
        let mut plan: Plan = sighting.run.steps().take(steps).cloned().collect();
        // Many reads can show a key that should be gone. PTTL stands for them all.
        let keys = BTreeSet::from_iter(plan.iter().rev().take(REACH).flat_map(Step::keys));
        let read = |key: &[u8]| Step::send(AUDITOR, vec![b"PTTL".into(), key.into()]);
        let reads = Vec::from_iter(keys.into_iter().take(REACH).map(read));
        plan.push(Step { client: 0, action: Action::Audit });
        plan.extend(reads);
        let run = self.describe(plan)?;
        let shows_damage = |seen: &&Failure| {
            // A key that should be gone shows in other ways once it is written again.
            let is_left =
                seen.sign.command == "keys" || seen.sign.command == "pttl" && seen.expected == "-2";
            let is_alike = is_left || later.is_none_or(|later| later.shows_like(&run, seen));
            seen.request >= steps
                && !(seen.fatal || seen.form_only || seen.quirk.is_some())
                && seen.sign.command != "type"
                && is_alike
                && sighting.may_follow_from(seen)
        };
        let is_derived = |seen: &Failure| {
            DERIVED_READS.contains(&seen.sign.command.as_str()) && !sighting.shows_like(&run, seen)
        };
        let failures = Vec::from_iter(run.failures.iter().filter(shows_damage).cloned());
        // What a server derives wrongly may harm nothing, unless both failures need the history.
        let needs_history = failures.iter().any(is_derived)
            && self.fails_plainly(&sighting.run, &sighting.failure)? == Some(false);
        for failure in failures {
            let is_damage = if is_derived(&failure) {
                needs_history && self.fails_plainly(&run, &failure)? == Some(false)
            } else {
                !self.is_own_fault(&run, &failure)?
            };
            if is_damage {
                return Ok(Some(Sighting { run, failure }));
            }
        }
        Ok(None)
    }

    /// Whether a read is known to be wrong in this way. Any damage shows as a wrong value, so there
    /// it must be wrong on plainly made data too.
    fn is_own_fault(&mut self, run: &Run, failure: &Failure) -> Result<bool, Error> {
        Ok(run.is_known_reply(failure, &self.known)
            && (failure.sign.symptom != WRONG_VALUE
                || self.fails_plainly(run, failure)? != Some(false)))
    }
}
