//! After a wrong reply, server and model may disagree about some keys. Requests already in the
//! pipeline spread that; none of them is judged, and then the keys are deleted on both sides.

use std::collections::{BTreeMap, BTreeSet};

use respcheck_models::{Bytes, Client};

use super::Executed;

#[derive(Default)]
pub struct Taint {
    keys: BTreeSet<Bytes>,
    /// For each client, the steps that its next EXEC rests on: WATCH and what is queued.
    transactions: BTreeMap<Client, Vec<usize>>,
}

impl Taint {
    pub fn defer(&mut self, client: Client, at: usize) {
        self.transactions.entry(client).or_default().push(at);
    }

    pub fn end_transaction(&mut self, client: Client) {
        self.transactions.remove(&client);
    }

    /// The step itself and, for an EXEC, those that it rests on.
    pub fn reach<'a>(
        &self,
        trace: &'a [Executed],
        at: usize,
    ) -> impl Iterator<Item = (usize, &'a Executed)> {
        let deferred =
            self.transactions.get(&trace[at].step.client).filter(|_| trace[at].is("exec"));
        deferred.into_iter().flatten().copied().chain([at]).map(|at| (at, &trace[at]))
    }

    pub fn affects(&self, trace: &[Executed], at: usize) -> bool {
        !self.keys.is_empty()
            && self.reach(trace, at).any(|(_, executed)| {
                executed.command.is_some_and(|command| command.reads_keyspace())
                    || executed.step.keys().iter().any(|key| self.keys.contains(*key))
            })
    }

    pub fn spread(&mut self, trace: &[Executed], at: usize) {
        let keys: Vec<_> =
            self.reach(trace, at).flat_map(|(_, executed)| executed.step.keys()).collect();
        self.keys.extend(keys.into_iter().map(<[u8]>::to_vec));
    }

    pub fn is_watched(&self, trace: &[Executed], keys: &BTreeSet<Bytes>) -> bool {
        let deferred = self.transactions.values().flatten().map(|&at| &trace[at]);
        let watches = deferred.filter(|executed| executed.is("watch"));
        watches.flat_map(|watch| watch.step.keys()).any(|key| keys.contains(key))
    }

    pub fn take(&mut self) -> BTreeSet<Bytes> {
        std::mem::take(&mut self.keys)
    }
}
