//! Starts a campaign from what its baseline says.

use std::ops::DerefMut;

use super::Campaign;
use crate::check::Error;
use crate::check::cause::Cause;
use crate::check::finding::Finding;
use crate::check::ledger::Ledger;
use crate::check::replay::{Today, reproduce};
use crate::check::rig::Rig;
use crate::check::survey::Survey;

impl Campaign {
    /// Replays the baseline's entries, and gives what is then known and the entries that no longer fail.
    pub(super) fn recall(&self, rig: &mut dyn Rig) -> Result<(Ledger, Vec<Cause>), Error> {
        let Survey { identity, profile, .. } = rig.survey().clone();
        let (mut ledger, mut stale) = (Ledger::default(), Vec::new());
        for entry in self.baseline.entries_for(&identity) {
            let cause = &entry.cause;
            let family =
                respcheck_models::command(cause.command.as_bytes()).map(|command| command.family);
            let would_end_server = !profile.owned && cause.ends_the_server();
            let is_left_out =
                family.is_some_and(|family| !self.families.contains(&family)) && !cause.is_fatal();
            let is_replayed = !would_end_server && !is_left_out;
            let today = is_replayed.then(|| reproduce(rig, entry, &self.stop)).transpose()?;
            // Once its bug is fixed, whatever has the same cause is another bug.
            if !(matches!(today, Some(Today::Passes)) && entry.passes_only_if_fixed()) {
                ledger.excuse(cause.clone(), entry.reason.clone());
            }
            match today {
                None if would_end_server => ledger.avoid(cause, &cause.when),
                None => {}
                Some(Today::Fails(finding)) => note_again(&mut ledger, cause, *finding),
                Some(Today::Differs | Today::Passes) => {
                    // With other things in memory it may still strike, and then in many ways.
                    if cause.symptom == "crash" {
                        ledger.suspect(cause);
                    }
                    stale.push(cause.clone());
                }
            }
        }
        Ok((ledger, stale))
    }

    /// Replays the entries of this cause that were taken for fixed. A read of stale memory can pass on
    /// a fresh server every time, and fail on one that has been used.
    pub(super) fn reconsider<Guard: DerefMut<Target = Ledger>>(
        &self,
        rig: &mut dyn Rig,
        found: &Cause,
        ledger: impl Fn() -> Guard,
    ) -> Result<(), Error> {
        let identity = rig.survey().identity.clone();
        for entry in self.baseline.entries_for(&identity).filter(|it| it.cause.covers(found)) {
            if !ledger().excuses(&entry.cause)
                && let Today::Fails(finding) = reproduce(rig, entry, &self.stop)?
            {
                let mut ledger = ledger();
                ledger.excuse(entry.cause.clone(), entry.reason.clone());
                note_again(&mut ledger, &entry.cause, *finding);
            }
        }
        Ok(())
    }
}

/// Adds the finding of an entry's script, under the entry's cause.
fn note_again(ledger: &mut Ledger, cause: &Cause, finding: Finding) {
    // The script outlasts any change to how causes are described.
    if finding.cause.command == cause.command
        && (cause.is_fatal() || finding.cause.symptom == cause.symptom)
    {
        ledger.alias(finding.cause.clone(), cause.clone());
    }
    // A script may go wrong earlier than it says, and then its last request is not at fault.
    let is_fatal = cause.ends_the_server() || cause.is_fatal() && finding.cause.is_fatal();
    let finding = Finding { cause: cause.clone(), ..finding };
    if is_fatal && finding.is_worth_avoiding() {
        ledger.avoid(cause, &cause.when);
    }
    ledger.add(finding);
}
