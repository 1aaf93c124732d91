//! Takes a plan's steps. After each, bytes move and the server's loop makes a turn.

use std::collections::BTreeMap;

use respcheck_models::{Bytes, Client, Model, Rules};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Server;
use super::disk::SimulatedDisk;
use super::history::{Event, History};
use super::judge::{Halt, Wrong};
use super::network::{Connection, garbage};
use crate::check::incident::{Ending, Incident};
use crate::check::plan::{Action, EPOCH, Plan, Request, Slot, Step};
use crate::check::run::{Executed, Run};
use crate::check::session::AUDITOR;
use crate::check::target::catch_panic;
use crate::log;
use crate::server::Core;

/// The most pages that one step asks of a cursor.
const MAX_PAGES: usize = 20_000;

pub struct World<'a> {
    pub(super) server: &'a dyn Server,
    /// Until the first step that needs a server, it is one without a log.
    pub(super) core: Core,
    pub(super) starts: u64,
    pub(super) disk: SimulatedDisk,
    /// For the next start.
    pub(super) options: log::Options,
    /// The running server's.
    pub(super) fsync: log::Fsync,
    pub(super) now: i64,
    /// By the number that the models know each by, which is never used again.
    pub(super) connections: BTreeMap<Client, Connection>,
    connected: usize,
    pub(super) history: History,
    pub(super) slots: BTreeMap<Slot, Bytes>,
    /// For how many more steps the loop turn goes on.
    stall: u32,
    /// For each restart, the first of the states that may have survived to try; then, the one it took.
    pub(super) guesses: Vec<usize>,
    pub(super) restarts: usize,
    pub(super) run: Run,
}

impl<'a> World<'a> {
    pub fn new(server: &'a dyn Server, rules: &Rules, guesses: Vec<usize>) -> Self {
        let options = log::Options::default();
        World {
            server,
            core: Core::new(0),
            starts: 0,
            disk: SimulatedDisk::default(),
            options,
            fsync: options.fsync,
            now: EPOCH,
            connections: BTreeMap::new(),
            connected: 0,
            history: History::new(Model::new(rules.clone())),
            slots: BTreeMap::new(),
            stall: 0,
            guesses,
            restarts: 0,
            run: Run::default(),
        }
    }

    /// Also gives the guesses of the restarts that succeeded.
    pub fn run(mut self, plan: &Plan) -> (Run, Vec<usize>) {
        let played = catch_panic(|| self.play(plan))
            .unwrap_or_else(|panic| Err(Wrong::of_server("crash", "no panic", &panic).into()));
        match played {
            Ok(()) => {}
            Err(Halt::Unsure) => self.run.tally.abandoned += 1,
            Err(Halt::Wrong(wrong)) => self.run.failures.push(wrong.into_failure(&self.run)),
        }
        for fault in std::mem::take(&mut self.disk.clone().drive().struck) {
            self.count(fault);
        }
        self.guesses.truncate(self.restarts);
        (self.run, self.guesses)
    }

    fn play(&mut self, plan: &Plan) -> Result<(), Halt> {
        // Whatever is shrunk away, the script must say that it is a simulation's.
        let marker = Step { client: 0, action: Action::Simulate(Incident::Simulate) };
        for step in
            [&marker].into_iter().chain(plan.iter().filter(|step| step.action != marker.action))
        {
            self.run.trace.push(Executed::new(step.clone()));
            self.take(step)?;
        }
        self.finish()
    }

    fn take(&mut self, Step { client, action }: &Step) -> Result<(), Halt> {
        let is_setup =
            matches!(action, Action::Simulate(Incident::Simulate | Incident::Log { .. }));
        if self.starts == 0 && !is_setup {
            self.start(false, None)?;
        }
        match action {
            Action::Send(request) if request.repeats => return self.walk(*client, request),
            Action::Send(request) => self.send(*client, request),
            Action::Advance(millis) => self.advance(*millis)?,
            Action::Disconnect => self.hang_up(*client)?,
            Action::Audit => self.audit(),
            Action::Simulate(incident) => return self.suffer(*client, *incident),
        }
        self.turn().map(drop)
    }

    fn suffer(&mut self, client: usize, incident: Incident) -> Result<(), Halt> {
        match incident {
            Incident::Simulate => {}
            Incident::Log { fsync, compact_from, compaction_step } => {
                self.options = log::Options { fsync, compact_from, compaction_step };
            }
            Incident::Upload(rate) => self.connection_of(client).upload = rate,
            Incident::Download(rate) => self.connection_of(client).download = rate,
            Incident::Garbage(seed) => {
                self.count("garbage");
                self.connect(None).sent = garbage(seed);
            }
            Incident::Stall(steps) => {
                self.count("long loop turn");
                self.stall = steps;
            }
            Incident::Stop(ending, seed) => self.restart(ending, seed)?,
            Incident::Disk(fault, after, seed) => {
                self.disk.drive().armed.push_back((fault, after, seed))
            }
        }
        Ok(())
    }

    pub(super) fn count(&mut self, fault: &'static str) {
        *self.run.tally.faults.entry(fault).or_default() += 1;
    }

    fn connect(&mut self, owner: Option<usize>) -> &mut Connection {
        self.connected += 1;
        self.connections
            .entry(self.connected)
            .or_insert(Connection::new(self.core.connect(), owner))
    }

    fn number_of(&self, client: usize) -> Option<Client> {
        self.connections
            .iter()
            .find(|(_, connection)| connection.owner == Some(client))
            .map(|(number, _)| *number)
    }

    fn connection_of(&mut self, client: usize) -> &mut Connection {
        match self.number_of(client) {
            Some(number) => self.connection(number),
            None => self.connect(Some(client)),
        }
    }

    pub(super) fn connection(&mut self, number: Client) -> &mut Connection {
        self.connections.get_mut(&number).expect("the connection is open")
    }

    fn send(&mut self, client: usize, request: &Request) {
        let mut argv = request.argv.clone();
        for (at, slot) in &request.uses {
            if let Some((argument, value)) = argv.get_mut(*at).zip(self.slots.get(slot)) {
                argument.clone_from(value);
            }
        }
        let (step, quits) = (self.run.trace.len() - 1, argv[0].eq_ignore_ascii_case(b"quit"));
        let connection = self.connection_of(client);
        connection.send(step, argv, request.saves);
        connection.owner.take_if(|_| quits);
    }

    /// Asks for page after page, as long as each is answered within its turn.
    fn walk(&mut self, client: usize, request: &Request) -> Result<(), Halt> {
        for _ in 0..MAX_PAGES {
            self.send(client, request);
            self.turn()?;
            let cursor = request.saves.and_then(|slot| self.slots.get(&slot));
            if cursor.is_none_or(|cursor| cursor == b"0")
                || !self.connection_of(client).unanswered.is_empty()
            {
                return Ok(());
            }
        }
        Err(Wrong::of_server("endless scan", "a cursor of 0 at last", "none").into())
    }

    fn audit(&mut self) {
        for argv in self.history.model.audit() {
            self.send(AUDITOR, &Request::new(argv));
        }
    }

    fn advance(&mut self, millis: i64) -> Result<(), Halt> {
        self.count(if millis < 0 { "clock jump back" } else { "clock jump forward" });
        self.run.tally.simulated_millis += millis.max(0).unsigned_abs();
        self.now += millis;
        self.core.tick(self.now);
        self.observe()?;
        self.settle()
    }

    fn hang_up(&mut self, client: usize) -> Result<(), Halt> {
        let Some(number) = self.number_of(client) else { return Ok(()) };
        let connection = &self.connections[&number];
        let moments = [
            (connection.is_in_mid_request(), "disconnect in mid-request"),
            (connection.blocked.is_some(), "disconnect while blocked"),
            (self.history.model.in_transaction(number), "disconnect in a transaction"),
        ];
        moments.into_iter().filter(|(now, _)| *now).for_each(|(_, fault)| self.count(fault));
        self.close(number)
    }

    fn close(&mut self, number: Client) -> Result<(), Halt> {
        let id = self.connection(number).id;
        self.connections.remove(&number);
        self.core.disconnect(id);
        self.history.record(self.now, Event::Left(number));
        self.observe()
    }

    /// Moves bytes in, ends the server's turn, and moves bytes out. Tells whether any moved.
    fn turn(&mut self) -> Result<bool, Halt> {
        let numbers: Vec<Client> = self.connections.keys().copied().collect();
        let mut moved = false;
        for &number in &numbers {
            moved |= self.upload(number)?;
        }
        if self.stall > 0 {
            self.stall -= 1;
        } else if let Some((ending, seed)) = self.commit()? {
            return self.restart(ending, seed).map(|()| true);
        }
        self.note_revealed();
        for &number in &numbers {
            moved |= self.download(number)?;
        }
        Ok(moved)
    }

    /// Gives the way in which the server ends, if it does.
    fn commit(&mut self) -> Result<Option<(Ending, u64)>, Halt> {
        let committed = self.core.commit(self.now);
        let (ended, failed) = {
            let drive = self.disk.drive();
            (drive.ended, drive.failed)
        };
        match committed {
            _ if ended.is_some() => Ok(ended),
            Ok(()) => {
                self.history.end_turn(self.now);
                Ok(None)
            }
            // It exits, and anything that it has let out on its way counts.
            Err(_) if failed => {
                self.note_revealed();
                Ok(Some((Ending::Kill, 0)))
            }
            Err(error) => {
                Err(Wrong::of_server("exit", "it to go on with a sound disk", &error.to_string())
                    .into())
            }
        }
    }

    fn note_revealed(&mut self) {
        for connection in self.connections.values_mut() {
            let shown = connection.read + self.core.output(connection.id).len();
            while let Some((_, length)) = connection.held.pop_front_if(|(end, _)| *end <= shown) {
                self.history.reveal(length, self.now, self.fsync);
            }
        }
    }

    fn upload(&mut self, number: Client) -> Result<bool, Halt> {
        let connection = self.connections.get_mut(&number).expect("the connection is open");
        let (start, waiting) = (connection.arrived, connection.sent.len() - connection.arrived);
        let count = waiting.min(connection.upload.unwrap_or(usize::MAX));
        if count > 0 {
            connection.arrived += count;
            self.server.receive(
                &mut self.core,
                connection.id,
                &connection.sent[start..start + count],
                self.now,
            );
            self.observe()?;
        }
        if count < waiting {
            self.count(if count > 0 { "split request" } else { "delayed request" });
        }
        Ok(count > 0)
    }

    fn download(&mut self, number: Client) -> Result<bool, Halt> {
        let connection = self.connections.get_mut(&number).expect("the connection is open");
        let (id, output) = (connection.id, self.core.output(connection.id));
        let count = output.len().min(connection.download.unwrap_or(usize::MAX));
        let is_slow = count < output.len();
        if count > 0 {
            if !connection.made[connection.read..].starts_with(output) {
                return Err(Wrong::of_server(
                    "changed reply",
                    "the bytes that it made",
                    "other bytes",
                )
                .into());
            }
            self.run.digest = xxh3_64_with_seed(&output[..count], self.run.digest ^ number as u64);
            connection.read += count;
            self.core.consume_output(id, count, self.now);
            self.observe()?;
        }
        if is_slow {
            self.count("slow reader");
        } else if self.core.is_closing(id) && self.core.output(id).is_empty() {
            if self.connection(number).owner.is_some() {
                return Err(
                    Wrong::of_server("dropped connection", "it to stay open", "a close").into()
                );
            }
            self.close(number)?;
        }
        Ok(count > 0)
    }

    /// With the faults at an end, every client must finish, or wait for something that never comes.
    fn finish(&mut self) -> Result<(), Halt> {
        self.stall = 0;
        self.disk.drive().disarm();
        self.connections
            .values_mut()
            .for_each(|connection| (connection.upload, connection.download) = (None, None));
        loop {
            while self.turn()? {}
            let ends =
                self.connections.keys().filter_map(|&number| self.history.model.timeout_of(number));
            let Some(end) = ends.map(|end| end.latest).filter(|end| end - self.now < 1 << 40).min()
            else {
                break;
            };
            self.advance((end - self.now).max(0) + 1)?;
        }
        self.require_finished()?;
        self.validate()
    }
}
