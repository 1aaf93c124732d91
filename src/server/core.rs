//! The whole server without its sockets and its clock: bytes and time in, bytes out.

use std::mem;

use super::pipeline::{OUTPUT_PAUSE, Pipeline};
use crate::engine::{ClientId, Engine, Ran, Status};
use crate::log::{self, Disk, Fsync, Log};
use crate::resp::{MAX_LINE, Parser};
use crate::structures::Invalid;

/// The most input that a client can have waiting, and so the largest request.
const MAX_INPUT: usize = 1 << 30;
/// An emptied buffer keeps its memory up to this size.
const KEPT_CAPACITY: usize = 256 << 10;

#[derive(Default)]
struct Connection {
    parser: Parser,
    /// What has arrived and could not run yet lies from `read` on.
    input: Vec<u8>,
    read: usize,
    input_ended: bool,
    /// How much of the engine's output has been sent, and how much after that the log lets out.
    sent: usize,
    committed: usize,
    active: bool,
}

pub struct Core {
    engine: Engine,
    log: Option<Log>,
    connections: Vec<Connection>,
    /// The clients that may have something new to send.
    active: Vec<ClientId>,
}

impl Core {
    /// An empty server that keeps its data in memory. All its randomness comes from the seed.
    pub fn new(seed: u64) -> Core {
        Core { engine: Engine::new(seed), log: None, connections: Vec::new(), active: Vec::new() }
    }

    /// A server with the data that the disk holds. Its replies show only after [`Core::commit`].
    pub fn open(
        seed: u64,
        disk: Box<dyn Disk + Send>,
        options: log::Options,
    ) -> Result<Core, log::Error> {
        let mut core = Core::new(seed);
        core.log = Some(Log::open(disk, options, &mut core.engine)?);
        let fsync = if options.fsync == Fsync::Always { "always" } else { "everysec" };
        core.status().fixed.extend([("appendonly", "yes".into()), ("appendfsync", fsync.into())]);
        Ok(core)
    }

    /// The password, what INFO and CONFIG GET show, and whether SHUTDOWN was sent.
    pub fn status(&mut self) -> &mut Status {
        &mut self.engine.status
    }

    pub fn connect(&mut self) -> ClientId {
        let id = self.engine.connect();
        if id.0 >= self.connections.len() {
            self.connections.resize_with(id.0 + 1, Connection::default);
        }
        id
    }

    /// Says where the client comes from, for CLIENT LIST.
    pub fn set_address(&mut self, id: ClientId, address: String) {
        self.engine.client_mut(id).session.address = address;
    }

    pub fn disconnect(&mut self, id: ClientId) {
        self.engine.disconnect(id);
        if mem::take(&mut self.connections[id.0]).active {
            self.active.retain(|&active| active != id);
        }
    }

    /// Takes bytes from a client and runs what it can, and then what the clients that it woke sent.
    pub fn receive(&mut self, id: ClientId, bytes: &[u8], now: i64) {
        self.advance(id, bytes, now);
        self.resume_woken(now);
    }

    /// The client will send no more. What it sent is still answered, up to a command that blocks.
    pub fn end_input(&mut self, id: ClientId, now: i64) {
        self.connections[id.0].input_ended = true;
        self.receive(id, &[], now);
    }

    /// Ends the waits whose time has come, and does a step of active expiry.
    pub fn tick(&mut self, now: i64) {
        self.engine.tick(now);
        self.resume_woken(now);
    }

    /// Ends a loop turn: logs all its writes, and only then lets its replies out. After an error the
    /// server must stop; nothing more is ever let out.
    pub fn commit(&mut self, now: i64) -> Result<(), log::Error> {
        let Some(log) = &mut self.log else { return Ok(()) };
        log.commit(&mut self.engine, now)?;
        for &id in &self.active {
            let connection = &mut self.connections[id.0];
            connection.committed = self.engine.client(id).output.len() - connection.sent;
        }
        Ok(())
    }

    /// Leaves the log whole and synced.
    pub fn close(&mut self, now: i64) -> Result<(), log::Error> {
        self.log.as_mut().map_or(Ok(()), |log| log.close(&mut self.engine, now))
    }

    /// When [`Core::tick`] and [`Core::commit`] next have work to do, if no client sends anything.
    pub fn next_alarm(&self, now: i64) -> Option<i64> {
        let of_log = self.log.as_ref().map_or(i64::MAX, |log| log.next_alarm(now));
        Some(self.engine.next_alarm().min(of_log)).filter(|&time| time < i64::MAX)
    }

    /// Right after a commit: moves the clients that may have new output, or may be closing, to the list.
    pub fn take_active(&mut self, list: &mut Vec<ClientId>) {
        self.active.iter().for_each(|id| self.connections[id.0].active = false);
        list.append(&mut self.active);
    }

    pub fn has_active(&self) -> bool {
        !self.active.is_empty()
    }

    /// What is ready to be sent to the client.
    pub fn output(&self, id: ClientId) -> &[u8] {
        let unsent = self.unsent_output(id);
        if self.log.is_some() { &unsent[..self.connections[id.0].committed] } else { unsent }
    }

    /// Notes that so much of the output has been sent. Requests that waited for that now run.
    pub fn consume_output(&mut self, id: ClientId, count: usize, now: i64) {
        let (output, connection) =
            (&mut self.engine.client_mut(id).output, &mut self.connections[id.0]);
        let was_paused = output.len() >= OUTPUT_PAUSE;
        connection.sent += count;
        connection.committed = connection.committed.saturating_sub(count);
        drop_front(output, &mut connection.sent);
        if was_paused {
            self.receive(id, &[], now);
        }
    }

    /// Whether the client waits in a blocking command.
    pub fn is_blocked(&self, id: ClientId) -> bool {
        self.engine.client(id).session.blocked.is_some()
    }

    /// Whether the connection is to be closed once its output is sent.
    pub fn is_closing(&self, id: ClientId) -> bool {
        let client = self.engine.client(id);
        let shown = self.connections[id.0].sent + self.output(id).len();
        client.session.closing && shown == client.output.len()
    }

    /// What the operator should hear of, such as a torn tail that was dropped.
    pub fn take_notices(&mut self) -> Vec<String> {
        self.log.as_mut().map_or_default(|log| mem::take(&mut log.notices))
    }

    /// Keeps the order in which requests run and waits end.
    pub fn start_trace(&mut self) {
        self.engine.status.trace = Some(Vec::new());
    }

    /// All output that is not sent yet, even what the log holds back. With the trace, it lets a
    /// simulation judge writes whose replies a crash keeps from the client.
    pub fn unsent_output(&self, id: ClientId) -> &[u8] {
        &self.engine.client(id).output[self.connections[id.0].sent..]
    }

    pub fn take_trace(&mut self) -> Vec<Ran> {
        self.engine.status.trace.as_mut().map_or_default(mem::take)
    }

    /// Checks every structure and index in every database.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.engine.keyspace.validate()
    }

    fn advance(&mut self, id: ClientId, bytes: &[u8], now: i64) {
        let Connection { parser, input, read, input_ended, active, .. } =
            &mut self.connections[id.0];
        if !mem::replace(active, true) {
            self.active.push(id);
        }
        let mut pipeline = Pipeline { engine: &mut self.engine, parser, id, now };
        if input.is_empty() {
            let done = pipeline.run(bytes);
            input.extend_from_slice(&bytes[done..]);
        } else {
            input.extend_from_slice(bytes);
            *read += pipeline.run(&input[*read..]);
            drop_front(input, read);
        }

        let client = pipeline.engine.client(id);
        let limit = if client.session.authenticated { MAX_INPUT } else { MAX_LINE };
        let is_paused = client.output.len() >= OUTPUT_PAUSE && client.session.blocked.is_none();
        if client.session.closing || (*input_ended && !is_paused) {
            pipeline.engine.close(id);
        } else if input.len() - *read <= limit {
            return;
        } else if is_paused {
            // It is not reading, so it would never get to an error.
            pipeline.engine.close(id);
            pipeline.engine.client_mut(id).output = Vec::new();
            self.connections[id.0] = Connection { active: true, ..Connection::default() };
            return;
        } else {
            pipeline.hang_up("ERR Protocol error: too much input is waiting");
        }
        (*input, *read) = (Vec::new(), 0);
    }

    fn resume_woken(&mut self, now: i64) {
        while let Some(id) = self.engine.woken.pop_front() {
            self.advance(id, &[], now);
        }
    }
}

/// Forgets the used front of a buffer once that is most of it, so that moving the rest is amortized.
fn drop_front(buffer: &mut Vec<u8>, used: &mut usize) {
    if *used > 0 && *used >= buffer.len() - *used {
        buffer.drain(..mem::take(used));
        buffer.shrink_to(KEPT_CAPACITY.max(buffer.len() * 4));
    }
}
