//! Requests and replies over a target's byte streams, with the time that each reply came.

use std::collections::BTreeMap;
use std::io;
use std::thread;
use std::time::Duration;

use respcheck_models::{Client, Reply};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Error;
use super::clock::Clock;
use super::target::Target;
use crate::client::{Malformed, ReplyParser, write_request};

/// So much silence is a hang.
pub const HANG: Duration = Duration::from_secs(10);

/// The client that reads everything back. Plans number theirs below it.
pub const AUDITOR: Client = 99;
/// The test-bed's own connection, for probing and cleaning up.
pub const CONTROL: Client = 100;

/// A way for a target to fail other than by a wrong reply.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Closed(String),
    #[error("{0}")]
    Crash(String),
    #[error("no reply, while other clients are served")]
    Blocks,
    #[error("no reply")]
    Hang,
    #[error("bytes that are not RESP ({0})")]
    Malformed(#[from] Malformed),
    #[error("one reply too many, {0}")]
    ExtraReply(Reply),
    #[error("{0}")]
    Invariant(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::WouldBlock => Fault::Hang,
            _ => Fault::Closed(error.to_string()),
        }
    }
}

pub struct Session {
    pub target: Box<dyn Target>,
    pub clock: Clock,
    /// How much silence counts as a hang.
    pub patience: Duration,
    /// A running hash of the bytes that went either way.
    pub digest: u64,
    /// The latest that the server's clock can have shown when bytes last came in.
    pub received_at: i64,
    parsers: BTreeMap<Client, ReplyParser>,
}

impl Session {
    pub fn new(target: Box<dyn Target>) -> Self {
        let (clock, parsers) = (Clock::default(), BTreeMap::new());
        Session { target, clock, patience: HANG, digest: 0, received_at: 0, parsers }
    }

    /// The server's time now, as an interval.
    pub fn now(&self) -> respcheck_models::Now {
        match self.target.virtual_time() {
            Some(now) => respcheck_models::Now { earliest: now, latest: now },
            None => self.clock.now(),
        }
    }

    pub fn send(&mut self, client: Client, requests: &[u8]) -> Result<(), Fault> {
        self.parsers.entry(client).or_default();
        self.digest = xxh3_64_with_seed(requests, self.digest);
        Ok(self.target.send(client, requests)?)
    }

    /// The client's next reply, or `None` after `patience` of silence.
    pub fn poll(&mut self, client: Client, patience: Duration) -> Result<Option<Reply>, Fault> {
        loop {
            if let Some(reply) = self.parsers.entry(client).or_default().parse()? {
                return Ok(Some(reply));
            } else if !self.read(client, patience)? {
                return Ok(None);
            }
        }
    }

    /// Whether a reply has begun to come, or does so within `patience`.
    pub fn has_input(&mut self, client: Client, patience: Duration) -> Result<bool, Fault> {
        Ok(!self.parsers.entry(client).or_default().input().is_empty()
            || self.read(client, patience)?)
    }

    /// Takes in the client's next bytes, and tells whether any came.
    fn read(&mut self, client: Client, patience: Duration) -> Result<bool, Fault> {
        let input = self.parsers.entry(client).or_default().input();
        let known = input.len();
        self.target.receive(client, input, patience)?;
        if input.len() == known {
            return Ok(false);
        }
        self.digest = xxh3_64_with_seed(&input[known..], self.digest);
        self.received_at = self.now().latest;
        Ok(true)
    }

    pub fn receive(&mut self, client: Client) -> Result<Reply, Fault> {
        self.poll(client, self.patience)?.ok_or(Fault::Hang)
    }

    pub fn request(&mut self, client: Client, argv: &[impl AsRef<[u8]>]) -> Result<(), Fault> {
        let mut request = Vec::new();
        write_request(&mut request, argv);
        self.send(client, &request)
    }

    pub fn call(&mut self, client: Client, argv: &[impl AsRef<[u8]>]) -> Result<Reply, Fault> {
        self.request(client, argv)?;
        self.receive(client)
    }

    /// Sends a few short requests at once and gives their replies.
    pub fn pipeline<A: AsRef<[u8]>>(
        &mut self,
        client: Client,
        requests: &[Vec<A>],
    ) -> Result<Vec<Reply>, Fault> {
        let mut bytes = Vec::new();
        requests.iter().for_each(|argv| write_request(&mut bytes, argv));
        self.send(client, &bytes)?;
        requests.iter().map(|_| self.receive(client)).collect()
    }

    pub fn disconnect(&mut self, client: Client) {
        self.parsers.remove(&client);
        self.target.disconnect(client);
    }

    pub fn disconnect_all(&mut self) {
        while let Some((client, _)) = self.parsers.pop_first() {
            self.target.disconnect(client);
        }
    }

    /// The `name:value` lines of an INFO section; none if the server has no INFO.
    pub fn info(&mut self, section: &str) -> Result<BTreeMap<String, String>, Fault> {
        let reply = self.call(CONTROL, &["INFO", section])?;
        let text = text_of(&reply).unwrap_or_default();
        let fields = text.lines().filter_map(|line| line.split_once(':'));
        Ok(fields.map(|(name, value)| (name.into(), value.into())).collect())
    }

    /// How many clients the server says are blocked.
    pub fn blocked_clients(&mut self) -> Result<Option<usize>, Fault> {
        Ok(self.info("clients")?.get("blocked_clients").and_then(|count| count.parse().ok()))
    }

    /// Waits a little for the count of blocked clients to be as wanted, and tells whether it came to be.
    pub fn await_blocked_clients(&mut self, wanted: impl Fn(usize) -> bool) -> Result<bool, Fault> {
        for pause in pauses() {
            if self.blocked_clients()?.is_some_and(&wanted) {
                return Ok(true);
            }
            thread::sleep(pause);
        }
        Ok(false)
    }

    /// Measures the server's clock against ours, if the last measure has aged.
    pub fn synchronize(&mut self) -> Result<(), Fault> {
        if self.target.virtual_time().is_none() && self.clock.is_stale() {
            let sent = self.clock.local_micros();
            let reply = self.call(CONTROL, &["TIME"])?;
            let number = |reply: &Reply| reply.integer().or_else(|| text_of(reply)?.parse().ok());
            let micros = match reply.items() {
                [seconds, micros] => number(seconds).zip(number(micros)),
                _ => None,
            };
            let micros = micros
                .and_then(|(seconds, micros)| seconds.checked_mul(1_000_000)?.checked_add(micros));
            self.clock.measured(sent, micros);
        }
        Ok(())
    }

    /// A fault outside any plan: no finding can come of it.
    pub fn unusable(&self, why: impl ToString) -> Error {
        Error::Unusable { target: self.target.name(), why: why.to_string() }
    }
}

/// A string reply as text.
pub fn text_of(reply: &Reply) -> Option<String> {
    reply.text().map(|text| String::from_utf8_lossy(text).into_owned())
}

/// The pauses between looks at something that a server should do at once: half a second in all. It is
/// the looks that are counted, so a server that is stalled for a while loses none of them.
pub fn pauses() -> impl Iterator<Item = Duration> {
    (0..20).map(|look| Duration::from_millis(look * look / 5))
}
