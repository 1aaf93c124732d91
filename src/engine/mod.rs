//! Runs commands on the keyspace for several clients. Time and the seed are passed in.

pub mod args;
mod blocking;
mod command;
mod commands;
mod config;
mod context;
mod error;
pub mod float;
pub mod glob;
pub mod journal;
mod keyspace;
mod picks;
mod prefetch;
mod replay;
mod session;
mod status;
pub mod value;

use std::collections::{BTreeSet, VecDeque};
use std::mem;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub use blocking::Wait;
pub use command::Command;
pub use config::Config;
pub use context::Context;
pub use error::{Error, Result};
pub use keyspace::{DATABASES, Edit, Entry, Keyspace, Ttl};
pub use prefetch::Request;
pub use session::ClientId;
pub use status::{Ran, Status};

use crate::resp::Writer;
use crate::structures::table::Hasher;
use session::{Client, Peers, Session};

/// A request's words, borrowed from the read buffer.
pub type Argv<'a> = &'a [&'a [u8]];

/// The version of Redis whose behaviour this is.
const REDIS_VERSION: &str = "8.8.0";
/// How many keys a step of active expiry looks at: few, since clients wait for it, and more for each
/// command since the last step, so that it keeps up with any rate of writes.
const EXPIRY_STEP: usize = 128;
const EXPIRY_PER_COMMAND: usize = 4;

pub struct Engine {
    pub keyspace: Keyspace,
    pub config: Config,
    pub status: Status,
    rng: ChaCha8Rng,
    clients: Vec<Option<Client>>,
    vacant: Vec<ClientId>,
    /// Left by a command that blocks.
    wait: Option<Wait>,
    tickets: u64,
    commands_at_tick: u64,
    /// When blocked clients time out or try again, with their tickets.
    alarms: BTreeSet<(i64, u64, ClientId)>,
    /// Clients whose wait has ended, in that order, until the server takes them.
    pub woken: VecDeque<ClientId>,
}

impl Engine {
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let hasher = Hasher::new(rng.next_u64());
        Engine {
            keyspace: Keyspace::new(hasher),
            config: Config::new(hasher),
            status: Status::default(),
            rng,
            clients: Vec::new(),
            vacant: Vec::new(),
            wait: None,
            tickets: 0,
            commands_at_tick: 0,
            alarms: BTreeSet::new(),
            woken: VecDeque::new(),
        }
    }

    pub fn connect(&mut self) -> ClientId {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.clients.push(None);
            ClientId(self.clients.len() - 1)
        });
        self.status.connections += 1;
        let (number, authenticated) = (self.status.connections, self.status.password.is_none());
        let session = Session { number, authenticated, ..Session::default() };
        self.clients[id.0] = Some(Client { session, output: Vec::new() });
        id
    }

    /// Runs nothing more for the client, and ends its wait and its transaction.
    pub fn close(&mut self, id: ClientId) {
        if let Some(blocked) = self.unpark(id) {
            self.leave_queues(id, &blocked);
        }
        self.with_context(id, |ctx| {
            ctx.session.closing = true;
            ctx.session.end_transaction(ctx.db);
        });
    }

    pub fn disconnect(&mut self, id: ClientId) {
        self.close(id);
        self.woken.retain(|&woken| woken != id);
        self.clients[id.0] = None;
        self.vacant.push(id);
    }

    #[inline]
    pub fn client(&self, id: ClientId) -> &Client {
        self.clients[id.0].as_ref().expect("the client is connected")
    }

    #[inline]
    pub fn client_mut(&mut self, id: ClientId) -> &mut Client {
        self.clients[id.0].as_mut().expect("the client is connected")
    }

    /// Runs one request of a client that is not blocked, and then serves those that it wakes.
    #[inline]
    pub fn execute(&mut self, id: ClientId, Request { command, argv }: Request, now: i64) {
        self.keyspace.now = now;
        self.trace(id, false);
        self.with_context(id, |ctx| ctx.dispatch(command, argv));
        if let (Some(command), true) = (command, self.wait.is_some()) {
            let wait = self.wait.take().expect("the command left a wait");
            self.block(id, command, argv, wait);
        }
        if !self.keyspace.ready.is_empty() {
            self.serve_waiters();
        }
    }

    /// Ends the waits whose time has come, and does a step of active expiry.
    pub fn tick(&mut self, now: i64) {
        self.keyspace.now = now;
        self.ring_alarms();
        let before = mem::replace(&mut self.commands_at_tick, self.status.commands);
        let commands = self.status.commands.saturating_sub(before) as usize;
        self.keyspace.expire_step(EXPIRY_STEP + EXPIRY_PER_COMMAND * commands);
        self.serve_waiters();
    }

    /// When [`Engine::tick`] next has something to do, or `i64::MAX`.
    pub fn next_alarm(&self) -> i64 {
        let wait = self.alarms.first().map_or(i64::MAX, |(time, ..)| *time);
        wait.min(self.keyspace.next_expiry())
    }

    #[inline]
    fn trace(&mut self, client: ClientId, woken: bool) {
        if let Some(trace) = &mut self.status.trace {
            trace.push(Ran { client, now: self.keyspace.now, woken });
        }
    }

    #[inline]
    fn with_context<R>(&mut self, id: ClientId, act: impl FnOnce(&mut Context) -> R) -> R {
        let (before, rest) = self.clients.split_at_mut(id.0);
        let [Some(Client { session, output }), after @ ..] = rest else {
            panic!("the client is connected");
        };
        self.keyspace.select(session.db);
        act(&mut Context {
            now: self.keyspace.now,
            db: &mut self.keyspace,
            reply: Writer::new(output, session.protocol),
            config: &mut self.config,
            rng: &mut self.rng,
            session,
            peers: Peers([before, after]),
            status: &mut self.status,
            may_block: true,
            wait: &mut self.wait,
        })
    }
}
