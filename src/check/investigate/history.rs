//! Tells whether a failure needs the way in which its keys came by their values, or only the values.

use super::quarry::Quarry;
use super::{Investigator, Sighting, Until};
use crate::check::Error;
use crate::check::cause::{EXISTING_KEY, MALFORMED_REPLY};
use crate::check::kin::are_kin;
use crate::check::plan::Plan;
use crate::check::run::{Care, Executed, Failure, Run};
use crate::check::shrink::{SHRUNK, is_constructor, without_history};

impl Investigator<'_> {
    /// Whether a failure also happens with each key made by plain writes, if that can be done.
    pub(super) fn fails_plainly(
        &mut self,
        run: &Run,
        failure: &Failure,
    ) -> Result<Option<bool>, Error> {
        let Some(plain) = without_history(&run.reproducer(failure)) else { return Ok(None) };
        let setup = plain.len() - 1;
        let run = self.describe(plain)?;
        let fails = run.failures.iter().any(|seen| seen.sign == failure.sign);
        Ok((fails || is_sound(&run, setup)).then_some(fails))
    }

    /// Whether a read that showed damage has been changed into one that is known to be wrong by itself.
    pub(super) fn slips_into_a_known_read(
        &mut self,
        old: &Sighting,
        new: &Sighting,
    ) -> Result<bool, Error> {
        let [before, after] = [old, new].map(|it| &it.run.trace[it.failure.request]);
        Ok((before.step != after.step && !after.writes() && !new.failure.fatal)
            && new.run.is_known_reply(&new.failure, &self.known)
            && self.fails_plainly(&old.run, &old.failure)? == Some(false)
            && self.fails_plainly(&new.run, &new.failure)? == Some(true))
    }

    /// Whether a shrunk failure needs a write before its culprit that is known to do damage, though no
    /// audit shows any.
    pub(super) fn is_hidden_damage(
        &mut self,
        sighting: &Sighting,
        culprit: usize,
        quarry: &Quarry,
    ) -> Result<bool, Error> {
        let trace = &sighting.run.trace;
        let moves = |write: &Executed| self.known.spoils_what_it_moves(write.name());
        let is_harmful =
            |write: &Executed| moves(write) || !is_plain(write) && write.does_damage(&self.known);
        let Some(at) = trace[..culprit].iter().rposition(is_harmful) else { return Ok(false) };
        // Where no other way leads to such a value, shrinking would have dropped a harmless move.
        let otherwise = are_kin(trace[at].name(), "copy") && sighting.failure.length <= SHRUNK;
        Ok(self.needs_history(sighting, at, quarry)?.unwrap_or(otherwise))
    }

    /// The same before shrinking, for a copy or rename alone: plans restore large values by COPY.
    pub(super) fn is_spoilt_by_a_move(
        &mut self,
        sighting: &Sighting,
        quarry: &Quarry,
    ) -> Result<bool, Error> {
        let Sighting { run, failure } = sighting;
        let moves = |write: &Executed| self.known.spoils_what_it_moves(write.name());
        match run.trace[..failure.request].iter().rposition(moves) {
            Some(at) if !failure.fatal => {
                Ok(self.needs_history(sighting, at, quarry)? == Some(true))
            }
            _ => Ok(false),
        }
    }

    /// Whether a malformed reply only prints what an earlier wrong reply has left, such as a count below
    /// zero. If not, it is kept from becoming that.
    pub(super) fn is_a_consequence(
        &mut self,
        sighting: &Sighting,
        quarry: &mut Quarry,
    ) -> Result<bool, Error> {
        if quarry.care != Care::Pinning || sighting.failure.sign.symptom != MALFORMED_REPLY {
            return Ok(false);
        }
        quarry.care = Care::LockStep;
        let run = self.run(sighting.plan(), quarry.care, quarry.patience)?;
        Ok(run.failures.last().is_some_and(|last| !last.fatal))
    }

    /// Whether a failure goes away when all that this step leaves is made plainly, if it can be.
    fn needs_history(
        &mut self,
        Sighting { run, failure }: &Sighting,
        at: usize,
        quarry: &Quarry,
    ) -> Result<Option<bool>, Error> {
        let steps: Plan = run.steps().take(failure.length).cloned().collect();
        let Some(mut plain) = without_history(&steps[..at + 2]) else { return Ok(None) };
        let setup = plain.len() - 1;
        plain.extend_from_slice(&steps[at + 2..]);
        if self.replay(&plain, quarry, quarry.tries, Until::Failure)?.failed > 0 {
            return Ok(Some(false));
        }
        plain.truncate(setup);
        Ok(is_sound(&self.describe(plain)?, setup).then_some(true))
    }
}

/// Whether a write is a constructor with no option or odd value.
pub fn is_plain(write: &Executed) -> bool {
    let plain = [EXISTING_KEY, "extra arguments", "many arguments", "zero", "CREATE", "MKSTREAM"];
    is_constructor(write.name()) && write.traits.iter().flatten().all(|it| plain.contains(&&**it))
}

/// Whether a run's first steps were sent and did what they should. Plain writes can have bugs of their own.
fn is_sound(run: &Run, steps: usize) -> bool {
    run.tally.skipped == 0
        && run.failures.iter().all(|failure| failure.request >= steps || failure.form_only)
}
