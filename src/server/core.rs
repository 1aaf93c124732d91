//! The whole server without its sockets and its clock: bytes and time in, bytes out.

use std::mem;

use super::pipeline::Pipeline;
use crate::engine::{ClientId, Engine};
use crate::resp::{MAX_LINE, Parser};
use crate::structures::Invalid;

/// The most input that a client can have waiting, and so the largest request.
const MAX_INPUT: usize = 1 << 30;
/// An emptied buffer keeps its memory up to this size.
const KEPT_CAPACITY: usize = 64 << 10;

#[derive(Default)]
struct Connection {
    parser: Parser,
    /// What has arrived and could not run yet lies from `read` on.
    input: Vec<u8>,
    read: usize,
    /// How much of the engine's output has been sent.
    sent: usize,
}

pub struct Core {
    engine: Engine,
    connections: Vec<Connection>,
}

impl Core {
    /// An empty server that keeps its data in memory. All its randomness comes from the seed.
    pub fn new(seed: u64) -> Core {
        Core { engine: Engine::new(seed), connections: Vec::new() }
    }

    pub fn connect(&mut self) -> ClientId {
        let id = self.engine.connect();
        if id.0 == self.connections.len() {
            self.connections.push(Connection::default());
        }
        id
    }

    pub fn disconnect(&mut self, id: ClientId) {
        self.engine.disconnect(id);
        self.connections[id.0] = Connection::default();
    }

    /// Takes bytes from a client and runs what it can, and then what the clients that it woke sent.
    pub fn receive(&mut self, id: ClientId, bytes: &[u8], now: i64) {
        self.advance(id, bytes, now);
        self.resume_woken(now);
    }

    /// Ends the waits whose time has come, and does a step of active expiry.
    pub fn tick(&mut self, now: i64) {
        self.engine.tick(now);
        self.resume_woken(now);
    }

    /// What is ready to be sent to the client.
    pub fn output(&self, id: ClientId) -> &[u8] {
        &self.engine.client(id).output[self.connections[id.0].sent..]
    }

    /// Notes that so much of the output has been sent. Requests that waited for that now run.
    pub fn consume_output(&mut self, id: ClientId, count: usize, now: i64) {
        let (output, connection) =
            (&mut self.engine.client_mut(id).output, &mut self.connections[id.0]);
        connection.sent += count;
        drop_front(output, &mut connection.sent);
        if !connection.input.is_empty() {
            self.receive(id, &[], now);
        }
    }

    /// Whether the connection is to be closed once its output is sent.
    pub fn is_closing(&self, id: ClientId) -> bool {
        self.engine.client(id).session.closing
    }

    /// Checks every structure and index in every database.
    pub fn validate(&self) -> Result<(), Invalid> {
        self.engine.keyspace.validate()
    }

    fn advance(&mut self, id: ClientId, bytes: &[u8], now: i64) {
        let Connection { parser, input, read, .. } = &mut self.connections[id.0];
        let mut pipeline = Pipeline { engine: &mut self.engine, parser, id, now };
        if input.is_empty() {
            let done = pipeline.run(bytes);
            input.extend_from_slice(&bytes[done..]);
        } else {
            input.extend_from_slice(bytes);
            *read += pipeline.run(&input[*read..]);
            drop_front(input, read);
        }
        let session = &pipeline.engine.client(id).session;
        let limit = if session.authenticated { MAX_INPUT } else { MAX_LINE };
        if session.closing {
            (*input, *read) = (Vec::new(), 0);
        } else if input.len() - *read > limit {
            (*input, *read) = (Vec::new(), 0);
            pipeline.hang_up("ERR Protocol error: too much input is waiting");
        }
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
