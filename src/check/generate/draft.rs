//! A plan while it is being drawn, and the one way in which a command gets into it.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use respcheck_models::{Bytes, Client, Command, Family, command};

use super::choices::Choices;
use super::clock::Clock;
use super::keys::{Key, Keys};
use super::members::Pool;
use super::swarm::{Swarm, family_of};
use super::words::{Words, words};
use super::{Entry, is_costly, typed};
use crate::check::plan::{Action, Plan, Request, Slot, Step};
use crate::check::profile::Profile;

/// Clients from this number on do nothing but block, so that the others can always go on.
const FIRST_WAITER: Client = 4;
/// A value of up to this size is read in full after every write.
const SMALL: usize = 48;
/// How many requests in a row may be unwanted.
const MOST_DRAWS: usize = 60;

/// A request that has been drawn, and not yet sent.
pub struct Drawn {
    pub command: &'static Command,
    pub request: Request,
    /// Requests that must come right after it.
    then: Vec<Words>,
}

impl Drawn {
    fn is_symbolic(&self) -> bool {
        self.request.repeats || !self.request.uses.is_empty() || self.request.estimates.is_some()
    }

    /// What must follow a request, and what steers the plan, would not survive a repeat.
    pub fn is_repeatable(&self) -> bool {
        let steers = matches!(self.command.family, Family::Connection | Family::Transactions);
        !(self.is_symbolic() || steers) && self.then.is_empty() && self.request.saves.is_none()
    }
}

pub struct Draft<'a> {
    choices: Choices<'a>,
    pub profile: &'a Profile,
    pub swarm: Swarm,
    pub keys: Keys,
    pub(super) pool: Pool,
    pub(super) clock: Clock,
    /// The client whose turn it is.
    pub client: Client,
    /// The lower-case name of the command whose arguments are being drawn.
    pub name: &'static str,
    /// The slots that this command saves and uses. Its `argv` is filled in afterwards.
    pub request: Request,
    /// Requests that must come right after it.
    pub then: Vec<Words>,
    /// The database of each connected client.
    connected: BTreeMap<Client, usize>,
    /// The client that is inside MULTI.
    pub(super) queueing: Option<Client>,
    slots: Slot,
    steps: Plan,
}

impl<'a> Deref for Draft<'a> {
    type Target = Choices<'a>;
    fn deref(&self) -> &Self::Target {
        &self.choices
    }
}

impl DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.choices
    }
}

impl<'a> Draft<'a> {
    pub(super) fn new(choices: Choices<'a>, profile: &'a Profile) -> Self {
        let mut draft = Draft {
            choices,
            profile,
            swarm: Swarm::default(),
            keys: Keys::default(),
            pool: Pool::default(),
            clock: Clock::default(),
            client: 0,
            name: "",
            request: Request::default(),
            then: Vec::new(),
            connected: BTreeMap::new(),
            queueing: None,
            slots: 0,
            steps: Plan::new(),
        };
        draft.draw_swarm();
        draft
    }

    pub(super) fn finish(mut self) -> Plan {
        self.client = 0;
        self.act(Action::Audit);
        self.steps
    }

    pub fn new_slot(&mut self) -> Slot {
        self.slots = self.slots.wrapping_add(1);
        self.slots
    }

    pub(super) fn act(&mut self, action: Action) {
        self.steps.push(Step { client: self.client, action });
    }

    /// Sends a request just as it is, with no read-back.
    pub fn send(&mut self, argv: Words) {
        self.send_request(Request::new(argv));
    }

    pub fn send_request(&mut self, request: Request) {
        if !self.connected.contains_key(&self.client) {
            self.connected.insert(self.client, 0);
            if self.swarm.resp3 {
                self.send(words!["HELLO", 3]);
            }
        }
        self.act(Action::Send(request));
    }

    pub fn database(&self) -> usize {
        self.connected.get(&self.client).copied().unwrap_or(0)
    }

    pub fn select(&mut self, database: usize) {
        if database != self.database() {
            self.send(words!["SELECT", database]);
            self.connected.insert(self.client, database);
        }
    }

    pub fn disconnect(&mut self, client: Client) {
        if self.connected.remove(&client).is_some() {
            self.steps.push(Step { client, action: Action::Disconnect });
        }
    }

    /// Has another client act, in the same database.
    pub fn as_client(&mut self, client: Client, act: impl FnOnce(&mut Self)) {
        let database = self.database();
        let previous = std::mem::replace(&mut self.client, client);
        self.select(database);
        act(self);
        self.client = previous;
    }

    /// Draws one of the plan's commands.
    pub fn step(&mut self) {
        if !self.swarm.commands.is_empty() {
            let entry = self.choices.weighted(&self.swarm.commands);
            self.perform(entry);
        }
        if self.choices.chance(self.swarm.ticks) {
            self.pass_time();
        }
    }

    /// Draws one of the plan's commands on keys, if a few tries find one.
    pub(super) fn step_on_keys(&mut self) {
        for _ in 0..8 {
            let entry = self.choices.weighted(&self.swarm.commands);
            if !matches!(family_of(entry), Some(Family::Transactions | Family::Connection)) {
                return self.perform(entry);
            }
        }
    }

    /// Has a few of its own family's writes act, probably on this key. It may be called while a
    /// command is being drawn, before that sets `request` or `then`.
    pub fn stir(&mut self, key: Key) {
        let (family, size) = (self.sketch(key).family, self.size(key));
        let mut writes = self.entries_of(family);
        writes
            .retain(|entry| command(entry.0.as_bytes()).is_some_and(|it| it.writes && !it.blocks));
        if writes.is_empty() || !self.profile.families.contains(&family) {
            return self.fill(key, size.min(SMALL) + 1);
        }
        let (name, named) = (self.name, self.keys.named.clone());
        for _ in 0..1 + self.below(4) {
            let entry = self.pick(&writes);
            self.perform(entry);
        }
        (self.name, self.keys.named) = (name, named);
    }

    /// Draws a command's arguments, perhaps spoils them, sends it, and reads back what it wrote.
    pub fn perform(&mut self, entry: &Entry) {
        if let Some(drawn) = self.draw(entry) {
            if drawn.is_repeatable()
                && self.queueing.is_none()
                && self.choices.chance(self.swarm.sweeps)
            {
                self.sweep(&drawn);
            }
            self.carry_out(drawn);
        }
    }

    /// Draws requests until one is wanted, or too many are not. The set-up of the others is undone.
    pub(super) fn draw_until(
        &mut self,
        entry: &Entry,
        mut is_wanted: impl FnMut(&Self, &Drawn) -> bool,
    ) -> Option<Drawn> {
        let length = self.steps.len();
        let before = (self.keys.clone(), self.clock.clone(), self.connected.clone(), self.slots);
        for _ in 0..if self.is_spent() { 0 } else { MOST_DRAWS } {
            if let Some(drawn) = self.draw(entry).filter(|drawn| is_wanted(self, drawn)) {
                return Some(drawn);
            }
            self.steps.truncate(length);
            (self.keys, self.clock, self.connected, self.slots) = before.clone();
        }
        None
    }

    /// Sends what a request needs first. One that would cost a server too much is dropped.
    fn draw(&mut self, &(name, _, draw): &Entry) -> Option<Drawn> {
        let command = command(name.as_bytes())?;
        self.name = name;
        self.keys.named.clear();
        let argv = words![name.to_ascii_uppercase(), draw(self)];
        let request = Request { argv, ..std::mem::take(&mut self.request) };
        let mut drawn = Drawn { command, request, then: std::mem::take(&mut self.then) };
        if !drawn.is_symbolic() && self.choices.chance(self.swarm.malformed) {
            self.spoil(command, &mut drawn.request.argv);
        }
        if self.choices.chance(self.swarm.lower_case) {
            self.vary_case(&mut drawn.request.argv);
        }
        (!is_costly(&drawn.request.argv)).then_some(drawn)
    }

    /// The keys that a request may change.
    pub(super) fn written_by(&self, Drawn { command, request, .. }: &Drawn) -> Vec<Key> {
        let may_write = command.writes || command.blocks;
        if may_write { self.keys_of(command, &request.argv) } else { Vec::new() }
    }

    fn carry_out(&mut self, drawn: Drawn) {
        let written = self.written_by(&drawn);
        let Drawn { command, request, then } = drawn;
        let write = if written.is_empty() { Words::new() } else { request.argv.clone() };
        let may_watch = self.queueing.is_none() && !written.is_empty();
        let watched = may_watch && self.choices.chance(self.swarm.watched);
        if watched {
            let key = self.pick(&written);
            self.send(words!["WATCH", key]);
        }
        if command.may_block(&request.argv) && self.queueing != Some(self.client) {
            self.send_blocking(command, request);
        } else {
            self.send_request(request);
        }
        then.into_iter().for_each(|argv| self.send(argv));
        if watched {
            ["MULTI", "EXEC"].into_iter().for_each(|name| self.send(words![name]));
        }
        for key in written {
            if self.size(key) == 0 && self.sketch(key).family == command.family && self.chance(30) {
                self.grow(key, 1);
            }
            if self.choices.chance(self.swarm.read_backs) {
                self.read_back(key, &write);
            }
        }
    }

    /// A client of its own sends it. If that blocks, it is woken, times out, or hangs up.
    fn send_blocking(&mut self, command: &Command, request: Request) {
        let lingering = self.swarm.lingering;
        let waiter = FIRST_WAITER + if lingering { self.below(4) } else { 0 };
        let keys = self.keys_of(command, &request.argv);
        if self.chance(30) {
            self.disconnect(waiter);
        }
        // Serving a client that has waited is a path of its own, for every command and option.
        let starves = command.family != Family::Stream && !keys.is_empty() && self.chance(30);
        if starves {
            self.send(words!["DEL", keys.clone()]);
            keys.iter().for_each(|&key| self.replace(key, command.family, 0));
        }
        self.as_client(waiter, |draft| draft.send_request(request));
        if !keys.is_empty() && self.chance(if starves { 85 } else { 35 }) {
            for _ in 0..keys.len().min(2) {
                let (key, count) = (self.pick(&keys), 1 + self.below(4));
                self.fill(key, count);
            }
        } else if self.profile.virtual_clock && self.chance(40) {
            self.pass_time();
        }
        if !lingering {
            self.disconnect(waiter);
        }
    }

    /// The plan's keys that a request names, once each.
    fn keys_of(&self, command: &Command, argv: &Words) -> Vec<Key> {
        let named: Vec<_> = command
            .key_positions(argv)
            .into_iter()
            .filter_map(|at| self.keys.find(&argv[at]))
            .collect();
        self.keys.all().filter(|key| named.contains(key)).collect()
    }

    /// Reads all that a write could have damaged: contents, deadline and existence.
    pub fn read_back(&mut self, key: Key, write: &[Bytes]) {
        let reads = typed(self.sketch(key).family);
        let size = self.size(key);
        if size <= SMALL || self.below(size.min(20 * SMALL)) < SMALL {
            (reads.read)(self, key);
        } else {
            (reads.read_near)(self, key, write);
        }
        self.send(words!["PTTL", key]);
    }
}
