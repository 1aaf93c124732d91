//! The model of one server, as the test-bed sees it.

use crate::call::Occasion;
use crate::error::{Outcome, Stop};
use crate::execute::Request;
use crate::expect::{Expect, Matcher};
use crate::settings::Settings;
use crate::state::State;
use crate::value::request;
use crate::{Bytes, Client, Family, Now, Quirk, Reply, Rules, command};

/// What a [`Model`] makes of a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Right,
    Wrong(Mismatch),
    /// The silence is right, and the client now waits.
    Blocked,
    /// The model cannot tell, say because a deadline lies inside "now". The plan cannot go on.
    Unsure,
}

/// How a reply is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// For people, in the notation of a displayed [`Reply`].
    pub expected: String,
    /// The innermost difference in a few words and without values, such as "integer for error".
    pub kind: String,
    /// The values are right, and only the RESP types that carry them are not.
    pub form_only: bool,
    /// The quirk that explains it, if one does.
    pub quirk: Option<Quirk>,
    /// In an EXEC, the queued command whose reply was wrong.
    pub queued: Option<Vec<Bytes>>,
}

/// Follows one server from empty, and judges each of its replies.
#[derive(Clone, Debug)]
pub struct Model {
    rules: Rules,
    state: State,
    /// The waiter that is being served, and the key that woke it.
    woken: Option<(Client, Bytes)>,
}

impl Model {
    /// The model of an empty server.
    pub fn new(rules: Rules) -> Model {
        Model { state: State::new(rules.databases, Settings::of(&rules)), rules, woken: None }
    }

    /// Applies a request and judges its reply. `None` is silence, which is right if it blocks.
    pub fn judge(
        &mut self,
        client: Client,
        argv: &[Bytes],
        now: Now,
        reply: Option<&Reply>,
    ) -> Verdict {
        let request =
            Request { rules: &self.rules, client, argv, now, reply, occasion: Occasion::Sent };
        match request.execute(&mut self.state) {
            Err(Stop::Block(wait)) => {
                self.state.waiters.queue.push((client, *wait));
                reply.map_or(Verdict::Blocked, |reply| self.judge_waiter(client, now, reply))
            }
            outcome => match self.verdict(client, outcome, reply) {
                Verdict::Wrong(_) if self.state.fields_may_linger && !reads_fields(argv) => {
                    Verdict::Unsure
                }
                verdict => verdict,
            },
        }
    }

    /// Whether a request blocks, if the model can tell.
    pub fn would_block(&self, client: Client, argv: &[Bytes], now: Now) -> Option<bool> {
        let request = Request {
            rules: &self.rules,
            client,
            argv,
            now,
            reply: None,
            occasion: Occasion::Sent,
        };
        let may_block =
            argv.first().and_then(|name| command(name)).is_some_and(|it| it.may_block(argv));
        match (may_block && !self.in_transaction(client)).then(|| request.try_out(&self.state)) {
            Some(Err(Stop::Unsure)) => None,
            outcome => Some(matches!(outcome, Some(Err(Stop::Block(_))))),
        }
    }

    /// When a blocked client's wait ends, if ever.
    pub fn timeout_of(&self, client: Client) -> Option<Now> {
        self.state.waiters.of(client)?.deadline
    }

    /// The waiter that must be served next. Its reply goes to [`Model::judge_waiter`].
    pub fn next_woken(&mut self, now: Now) -> Option<Client> {
        // If a deadline is in doubt, the next verdict says so.
        let _ = self.state.expire(now);
        while let Some(place) = self.state.waiters.next_ready() {
            let value = self.state.databases[place.0].get(&place.1).map(|entry| &entry.value);
            let waiters: Vec<_> = self.state.waiters.on(&place, value).cloned().collect();
            for (client, wait) in waiters {
                let occasion = Occasion::Woken(&place.1);
                let request = Request {
                    rules: &self.rules,
                    client,
                    argv: &wait.argv,
                    now,
                    reply: None,
                    occasion,
                };
                if !matches!(request.try_out(&self.state), Err(Stop::Block(_))) {
                    self.woken = Some((client, place.1.clone()));
                    return Some(client);
                }
                // A try that fails can leave a trace, as of a stream's consumer, but wakes nobody.
                let waiters = self.state.waiters.clone();
                let _ = request.execute(&mut self.state);
                self.state.waiters = waiters;
                let tried = self.state.waiters.queue.iter_mut().filter(|it| it.0 == client);
                tried.for_each(|(_, wait)| wait.was_woken_in_vain = wait.keys.len() > 1);
            }
            self.state.waiters.ready.pop_front();
        }
        self.state.waiters.overwritten = false;
        None
    }

    /// The quirk that would explain it if the waiter that [`Model::next_woken`] named stays silent.
    pub fn quirk_of_silence(&self) -> Option<Quirk> {
        self.state.waiters.overwritten.then_some(Quirk::StoreWakesNobody)
    }

    /// Whether the waiter that [`Model::next_woken`] named may as well sleep on: the model cannot tell if
    /// it has anything to take or is still first in line, or all that it would get is an error about a
    /// key that did not wake it.
    pub fn doubts_wake_up(&self, now: Now) -> bool {
        let Some((client, key)) = &self.woken else { return false };
        let Some(wait) = self.state.waiters.of(*client) else { return false };
        let rivals = self.state.waiters.queue.iter().filter(|(_, it)| it.keys.contains(key));
        if wait.was_woken_in_vain && rivals.count() > 1 {
            return true;
        }
        let occasion = Occasion::Woken(key);
        let request = Request {
            rules: &self.rules,
            client: *client,
            argv: &wait.argv,
            now,
            reply: None,
            occasion,
        };
        let holds =
            self.state.databases[wait.database].get(key).map(|entry| entry.value.type_name());
        match request.try_out(&self.state) {
            Err(Stop::Error(text)) => text.starts_with(b"WRONGTYPE") && holds == wait.value_type,
            outcome => matches!(outcome, Err(Stop::Unsure)),
        }
    }

    /// Judges the reply that ends a wait: of the command if it was woken, else of a timeout.
    pub fn judge_waiter(&mut self, client: Client, now: Now, reply: &Reply) -> Verdict {
        let woken = self.woken.take_if(|(woken, _)| *woken == client);
        let is_due = self.timeout_of(client).is_some_and(|end| now.latest >= end.earliest);
        let outcome = match (self.state.waiters.remove(client), woken) {
            // When one step of the clock both ends the wait and expires its key, either may count.
            (Some(_), woken) if is_due && (woken.is_none() || reply.is_null()) => {
                Ok(Expect::NullArray)
            }
            (Some(wait), Some((_, key))) => {
                let (argv, occasion) = (&wait.argv, Occasion::Woken(&key));
                Request { rules: &self.rules, client, argv, now, reply: Some(reply), occasion }
                    .execute(&mut self.state)
            }
            // It was never a waiter, if the server is free to refuse it. The model took it for one.
            (Some(wait), None) if self.may_refuse(client, &wait.argv, now, reply) => {
                Err(Stop::Unsure)
            }
            _ => Ok(Expect::Wrong { kind: "reply for silence", expected: "no reply yet".into() }),
        };
        self.verdict(client, outcome, Some(reply))
    }

    fn may_refuse(&self, client: Client, argv: &[Bytes], now: Now, reply: &Reply) -> bool {
        let occasion = Occasion::Sent;
        let request =
            Request { rules: &self.rules, client, argv, now, reply: Some(reply), occasion };
        reply.is_error() && matches!(request.try_out(&self.state), Err(Stop::Error(_)))
    }

    fn verdict(&self, client: Client, outcome: Outcome, reply: Option<&Reply>) -> Verdict {
        let expect = match outcome {
            Ok(expect) => expect,
            Err(Stop::Error(text)) => Expect::Error(text),
            Err(Stop::Block(_) | Stop::Unsure) => return Verdict::Unsure,
        };
        let matcher = Matcher::new(&self.rules, self.speaks_resp3(client));
        match reply {
            Some(reply) => matcher.mismatch(&expect, reply).map_or(Verdict::Right, Verdict::Wrong),
            None => {
                let (expected, kind) = (matcher.show(&expect), "silence for reply".into());
                Verdict::Wrong(Mismatch {
                    expected,
                    kind,
                    form_only: false,
                    quirk: None,
                    queued: None,
                })
            }
        }
    }

    /// Ends the client's wait, transaction and scans. Its next request is on a new connection.
    pub fn disconnect(&mut self, client: Client) {
        self.state.sessions.remove(&client);
        self.state.waiters.remove(client);
        self.state.walks.abandon(client);
    }

    /// The server has started anew with its data. Connections and changed settings are gone.
    pub fn restart(&mut self) {
        for client in Vec::from_iter(self.state.sessions.keys().copied()) {
            self.disconnect(client);
        }
        (self.state.settings, self.woken) = (Settings::of(&self.rules), None);
    }

    /// Whether the client is between MULTI and its end.
    pub fn in_transaction(&self, client: Client) -> bool {
        self.state.sessions.get(&client).is_some_and(|session| session.transaction.is_some())
    }

    /// Whether the client has switched with HELLO 3.
    pub fn speaks_resp3(&self, client: Client) -> bool {
        self.state.speaks_resp3(client)
    }

    /// The database that the client has selected.
    pub fn database_of(&self, client: Client) -> usize {
        self.state.database_of(client)
    }

    /// Reads, for a fresh client, that show everything held. They end in database 0.
    pub fn audit(&self) -> Vec<Vec<Bytes>> {
        let mut reads = Vec::new();
        for (index, database) in self.state.databases.iter().enumerate() {
            if index > 0 && !self.state.written.contains(&index) {
                continue;
            }
            reads.extend((index > 0).then(|| request("SELECT {}", index.to_string().as_bytes())));
            reads.push(request("KEYS {}", b"*"));
            for (key, entry) in database {
                reads.extend([request("TYPE {}", key), request("PTTL {}", key)]);
                reads.extend(entry.value.audit(key));
            }
            reads.extend((index > 0).then(|| request("SELECT {}", b"0")));
        }
        reads
    }

    /// Plain writes that make what database 0 holds, if its values can all be made so.
    pub fn construction(&self, now: Now) -> Option<Vec<Vec<Bytes>>> {
        let mut writes = Vec::new();
        for (key, entry) in &self.state.databases[0] {
            writes.extend(entry.value.construction(key)?);
            let expire =
                |end: Now| request(&format!("PEXPIRE {{}} {}", end.latest - now.latest), key);
            writes.extend(entry.deadline.map(expire));
        }
        Some(writes)
    }

    /// Words for the state of a key: "missing", or its type and then any of "ttl", "large" and more.
    pub fn describe(&self, client: Client, key: &[u8]) -> Vec<&'static str> {
        let Some(entry) = self.state.databases[self.database_of(client)].get(key) else {
            return vec!["missing"];
        };
        let mut classes = vec![entry.value.type_name()];
        classes.extend(entry.deadline.map(|_| "ttl"));
        classes.extend(entry.value.classes());
        classes
    }
}

/// Whether the request is a read that never shows a field past its deadline.
fn reads_fields(argv: &[Bytes]) -> bool {
    let command = argv.first().and_then(|name| command(name));
    command.is_some_and(|it| it.family == Family::Hash && !it.writes && it.name != "hlen")
}
