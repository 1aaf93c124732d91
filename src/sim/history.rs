//! All that the server has done since it started, in its order, and how much of that must survive.

use std::collections::VecDeque;

use respcheck_models::{Bytes, Client, Model, Now, Reply, Verdict, command};

use crate::log::Fsync;

pub enum Event {
    /// A request ran. With no reply, it blocked.
    Ran(Client, Vec<Bytes>, Option<Reply>),
    /// A wait ended.
    Woke(Client, Reply),
    Left(Client),
    /// The server has looked at the clock, and served every waiter that it could.
    Settled,
}

pub struct History {
    start: Model,
    events: Vec<(i64, Event)>,
    pub model: Model,
    /// So many events lie behind a reply that was let out.
    revealed: usize,
    /// So many of those have had to be synced.
    synced: usize,
    /// The steps of `revealed` beyond `synced`, with their times.
    unsynced: VecDeque<(i64, usize)>,
}

impl History {
    pub fn new(start: Model) -> Self {
        History {
            model: start.clone(),
            start,
            events: Vec::new(),
            revealed: 0,
            synced: 0,
            unsynced: VecDeque::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn record(&mut self, now: i64, event: Event) -> Verdict {
        let verdict = event.apply(&mut self.model, now);
        self.events.push((now, event));
        verdict
    }

    /// Notes that a client can see a reply which rests on so many events.
    pub fn reveal(&mut self, length: usize, now: i64, fsync: Fsync) {
        self.revealed = self.revealed.max(length);
        match fsync {
            Fsync::Always => self.synced = self.revealed,
            Fsync::EverySecond => self.unsynced.push_back((now, self.revealed)),
        }
    }

    /// Notes that a loop turn has ended, which syncs what was revealed a second ago.
    pub fn end_turn(&mut self, now: i64) {
        while let Some((_, length)) = self.unsynced.pop_front_if(|(time, _)| now - *time >= 1000) {
            self.synced = length;
        }
    }

    /// The states that a restart may find, latest first: after any prefix that has all that is owed.
    pub fn survivors(&self, only_synced: bool) -> Vec<Model> {
        let owed = if only_synced { self.synced } else { self.revealed };
        let (mut model, mut survivors) = (self.start.clone(), Vec::new());
        let mut then = None;
        for (index, (now, event)) in self.events.iter().enumerate() {
            let time_passed = then.replace(*now) != Some(*now);
            if index >= owed && (time_passed || event.may_write()) {
                survivors.push(model.clone());
            }
            event.apply(&mut model, *now);
        }
        survivors.push(model);
        survivors.reverse();
        survivors.iter_mut().for_each(Model::restart);
        survivors
    }
}

impl Event {
    fn apply(&self, model: &mut Model, now: i64) -> Verdict {
        let now = Now::at(now);
        match self {
            Event::Ran(client, argv, reply) => {
                return model.judge(*client, argv, now, reply.as_ref());
            }
            Event::Woke(client, reply) => {
                model.next_woken(now);
                return model.judge_waiter(*client, now, reply);
            }
            Event::Left(client) => model.disconnect(*client),
            Event::Settled => drop(model.next_woken(now)),
        }
        Verdict::Right
    }

    fn may_write(&self) -> bool {
        match self {
            // Counting a HyperLogLog stores the count.
            Event::Ran(_, argv, _) => {
                command(&argv[0]).is_some_and(|command| command.writes || command.name == "pfcount")
            }
            Event::Woke(..) => true,
            Event::Left(_) | Event::Settled => false,
        }
    }
}
