//! A script for HyperLogLog estimates that are wrong only taken together.

use std::collections::BTreeSet;
use std::time::Instant;

use super::Campaign;
use super::job::{SHRINK_ALLOWANCE, Work};
use crate::check::Error;
use crate::check::cause::Known;
use crate::check::finding::Finding;
use crate::check::plan::{Action, Plan, Step};
use crate::check::replay::accuracy_finding;
use crate::check::rig::Rig;
use crate::check::run::{Care, Conditions, Tally};
use crate::check::script::Script;

impl Campaign {
    /// If the run's trials break a bound, joins their plans, shortest first, until the script breaks one too.
    pub(super) fn show_inaccuracy(
        &self,
        rig: &mut dyn Rig,
        total: &Work,
        known: &Known,
    ) -> Result<Option<Finding>, Error> {
        let Some(failure) = total.tally.accuracy.failure() else { return Ok(None) };
        let is_suspect = |step: &Step| {
            let cardinality = step.request().and_then(|request| request.estimates);
            cardinality.is_some_and(|cardinality| failure.cardinalities.contains(&cardinality))
        };
        let ending = |&number: &u64| {
            Some((rig.plan(self.seed, number).iter().rposition(is_suspect)?, number))
        };
        let plans: BTreeSet<_> = total.trial_plans.iter().filter_map(ending).collect();
        let mut script =
            Script { overlooked: known.overlooked.clone(), ..Script::new(Plan::new()) };
        let (mut tally, started) = (Tally::default(), Instant::now());
        for (last, number) in plans.into_iter().take_while(|_| started.elapsed() < SHRINK_ALLOWANCE)
        {
            let mut plan = rig.plan(self.seed, number);
            plan.truncate(last + 1);
            let keys: BTreeSet<_> = plan.iter().flat_map(Step::keys).map(Vec::from).collect();
            plan.push(Step { client: 0, action: Action::Disconnect });
            plan.push(Step::send(0, [b"DEL".to_vec()].into_iter().chain(keys).collect()));
            tally.add(
                &rig.run(plan.clone(), Conditions::new(known, Care::Exploring, &self.stop))?.tally,
            );
            script.plan.append(&mut plan);
            if let Some(finding) = accuracy_finding(&tally, &script) {
                return Ok(Some(finding));
            }
        }
        Ok(accuracy_finding(&total.tally, &script)
            .map(|finding| Finding { failed_replays: 0, ..finding }))
    }
}
