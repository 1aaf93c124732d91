//! Blocked clients. After each command, those that wait for a changed key run their command anew,
//! first come, first served.

use super::session::Words;
use super::value::Type;
use super::{Argv, ClientId, Command, Engine};
use crate::resp::Writer;

/// What a command waits for.
pub struct Wait {
    keys: Words,
    type_name: &'static str,
    timeout: Option<i64>,
    eager: bool,
    retry_at: Option<i64>,
    argv: Option<Words>,
}

impl Wait {
    /// Until one of the keys changes and holds a `T`. A wait that is renewed keeps its first timeout
    /// and its place in the queues.
    pub fn on<T: Type>(keys: Argv, timeout: Option<i64>) -> Self {
        let keys = Words::new(keys);
        Wait { keys, type_name: T::NAME, timeout, eager: false, retry_at: None, argv: None }
    }

    /// Also until one of the keys is deleted or takes another type.
    pub fn or_deletion(self) -> Self {
        Wait { eager: true, ..self }
    }

    /// Also until this time, at which the command may find something although no key has changed.
    pub fn or_until(self, retry_at: Option<i64>) -> Self {
        Wait { retry_at, ..self }
    }

    /// The command is to run anew with these arguments instead of its own.
    pub fn rerun_as(self, argv: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        Wait { argv: Some(Words::new(argv)), ..self }
    }

    fn alarm(&self) -> Option<i64> {
        self.timeout.into_iter().chain(self.retry_at).min()
    }
}

pub struct Blocked {
    wait: Wait,
    command: &'static Command,
    argv: Words,
    ticket: u64,
}

impl Engine {
    #[cold]
    pub(super) fn block(
        &mut self,
        id: ClientId,
        command: &'static Command,
        argv: Argv,
        mut wait: Wait,
    ) {
        self.tickets += 1;
        let ticket = self.tickets;
        wait.keys.iter().for_each(|key| self.keyspace.enqueue(key, ticket, id, wait.eager));
        let argv = wait.argv.take().unwrap_or_else(|| Words::new(argv));
        self.park(id, Box::new(Blocked { wait, command, argv, ticket }));
    }

    fn park(&mut self, id: ClientId, blocked: Box<Blocked>) {
        self.alarms.extend(blocked.wait.alarm().map(|time| (time, blocked.ticket, id)));
        self.client_mut(id).session.blocked = Some(blocked);
    }

    pub(super) fn unpark(&mut self, id: ClientId) -> Option<Box<Blocked>> {
        let blocked = self.client_mut(id).session.blocked.take()?;
        if let Some(time) = blocked.wait.alarm() {
            self.alarms.remove(&(time, blocked.ticket, id));
        }
        Some(blocked)
    }

    pub(super) fn leave_queues(&mut self, id: ClientId, Blocked { wait, ticket, .. }: &Blocked) {
        self.keyspace.within(self.client(id).session.db, |keyspace| {
            wait.keys.iter().for_each(|key| keyspace.dequeue(key, *ticket, wait.eager));
        });
    }

    #[cold]
    pub(super) fn serve_waiters(&mut self) {
        while let Some(key) = self.keyspace.next_ready() {
            let mut from = 0;
            while let Some((ticket, id)) = self.keyspace.next_waiter(&key, from) {
                let held = self.keyspace.item(&key).map(|item| item.type_name());
                let blocked =
                    self.client(id).session.blocked.as_ref().expect("a waiter is blocked");
                if blocked.wait.eager || held == Some(blocked.wait.type_name) {
                    self.retry(id);
                }
                from = ticket + 1;
            }
        }
    }

    fn retry(&mut self, id: ClientId) {
        let mut blocked = self.unpark(id).expect("a waiter is blocked");
        let argv: Vec<_> = blocked.argv.iter().collect();
        let ready = self.keyspace.ready.lengths();
        self.with_context(id, |ctx| ctx.run(blocked.command, &argv));
        if let Some(renewed) = self.wait.take() {
            // What a command changes on its way to blocking is no news to anyone, least of all itself.
            self.keyspace.forget_ready(ready);
            blocked.wait.retry_at = renewed.retry_at.map(|time| time.max(self.keyspace.now + 1));
            self.park(id, blocked);
        } else {
            self.wake(id, &blocked);
        }
    }

    fn wake(&mut self, id: ClientId, blocked: &Blocked) {
        self.leave_queues(id, blocked);
        self.trace(id, true);
        self.woken.push_back(id);
    }

    pub(super) fn ring_alarms(&mut self) {
        let now = self.keyspace.now;
        while let Some(&(time, _, id)) = self.alarms.first().filter(|(time, ..)| *time <= now) {
            let client = self.client_mut(id);
            if client.session.blocked.as_ref().is_some_and(|it| it.wait.timeout != Some(time)) {
                self.retry(id);
                continue;
            }
            Writer::new(&mut client.output, client.session.protocol).null_array();
            let blocked = self.unpark(id).expect("a waiter is blocked");
            self.wake(id, &blocked);
        }
    }
}
