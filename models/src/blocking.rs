//! Clients that wait for keys. They are served first come, first served, by running their
//! command anew.

use std::collections::VecDeque;

use crate::call::{Call, Occasion};
use crate::error::{Outcome, Stop};
use crate::expect::Expect;
use crate::state::Place;
use crate::time::{Time, Timeout};
use crate::value::Value;
use crate::{Bytes, Client};

/// What a blocked command waits for.
#[derive(Clone, Debug)]
pub struct Wait {
    pub database: usize,
    pub keys: Vec<Bytes>,
    /// Only a value of this type wakes it.
    pub value_type: Option<&'static str>,
    /// So does the key's loss, or a value of another type.
    pub wakes_on_loss: bool,
    pub deadline: Option<Time>,
    /// The request to run on waking.
    pub argv: Vec<Bytes>,
    /// One of its keys woke it and had nothing to give. Redis then queues it anew on the others.
    pub was_woken_in_vain: bool,
}

impl Wait {
    fn is_woken_by(&self, place: &Place, value: Option<&Value>) -> bool {
        self.database == place.0
            && self.keys.contains(&place.1)
            && (self.wakes_on_loss || value.map(Value::type_name) == self.value_type)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Waiters {
    /// In order of arrival.
    pub queue: Vec<(Client, Wait)>,
    /// The keys that may serve a waiter, in the order in which they were written.
    pub ready: VecDeque<Place>,
    /// Keys that were written and could serve nobody then. They have no place in that order.
    pub stirred: VecDeque<Place>,
    /// One of the keys is ready because a result was stored over a value of another type.
    pub overwritten: bool,
}

impl Waiters {
    pub fn of(&self, client: Client) -> Option<&Wait> {
        self.queue.iter().find(|(waiter, _)| *waiter == client).map(|(_, wait)| wait)
    }

    pub fn remove(&mut self, client: Client) -> Option<Wait> {
        let index = self.queue.iter().position(|(waiter, _)| *waiter == client)?;
        Some(self.queue.remove(index).1)
    }

    /// The waiters that a key with this value wakes.
    pub fn on<'a>(
        &'a self,
        place: &'a Place,
        value: Option<&'a Value>,
    ) -> impl Iterator<Item = &'a (Client, Wait)> {
        self.queue.iter().filter(move |(_, wait)| wait.is_woken_by(place, value))
    }

    /// The key whose waiters are tried next.
    pub fn next_ready(&mut self) -> Option<Place> {
        if self.ready.is_empty() {
            self.ready = std::mem::take(&mut self.stirred);
        }
        self.ready.front().cloned()
    }

    pub fn observe(&mut self, place: &Place, value: Option<&Value>) {
        if self.on(place, value).next().is_some() && !self.ready.contains(place) {
            self.ready.push_back(place.clone());
        }
    }
}

impl<'a> Call<'a> {
    /// Takes note of a value that is about to be stored, for [`Quirk::StoreWakesNobody`].
    ///
    /// [`Quirk::StoreWakesNobody`]: crate::Quirk::StoreWakesNobody
    pub fn note_overwrite(&mut self, key: &[u8], value: &Value) {
        let awaits = |(_, wait): &(Client, Wait)| {
            wait.database == self.selected()
                && wait.value_type == Some(value.type_name())
                && wait.keys.iter().any(|awaited| awaited == key)
        };
        let retypes =
            || self.entry(key).is_some_and(|old| old.value.type_name() != value.type_name());
        if self.state.waiters.queue.iter().any(awaits) && retypes() {
            self.state.waiters.overwritten = true;
        }
    }

    /// Waits for a value of the command's type in one of the keys.
    pub fn block(&self, keys: &[Bytes], timeout: Timeout) -> Outcome {
        self.block_on(self.wait(keys, timeout))
    }

    pub fn wait(&self, keys: &[Bytes], timeout: Timeout) -> Wait {
        Wait {
            database: self.selected(),
            keys: keys.to_vec(),
            value_type: self.command.value_type(),
            wakes_on_loss: false,
            deadline: timeout.map(|ms| self.now.plus(ms)),
            argv: self.argv.to_vec(),
            was_woken_in_vain: false,
        }
    }

    /// Inside a transaction nothing blocks, and the reply is that of a timeout.
    pub fn block_on(&self, wait: Wait) -> Outcome {
        if self.occasion == Occasion::InExec {
            Ok(Expect::NullArray)
        } else {
            Err(Stop::Block(Box::new(wait)))
        }
    }

    /// The keys that a blocking pop tries. Before 7.2 a woken one tries only the key that woke it.
    pub fn keys_to_try<'k>(&self, keys: &'k [Bytes]) -> &'k [Bytes]
    where
        'a: 'k,
    {
        match self.occasion {
            Occasion::Woken(key) if !self.since(7, 2) => std::slice::from_ref(key),
            _ => keys,
        }
    }
}
