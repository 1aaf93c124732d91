//! The loop that moves bytes between sockets and the core.
#![allow(clippy::disallowed_methods, reason = "this is where the core meets the system")]

use std::io::{self, ErrorKind, Read, Write};
use std::mem;
use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

use super::{ClientId, Core};
use crate::log;

/// The most that is read from one client in one turn, so that none starves the others.
const READ: usize = 64 << 10;
/// The longest wait for events, in milliseconds: a stop, a change of the clock or a freed file
/// descriptor is noticed within it.
const MAX_WAIT: i64 = 100;
/// With mio's 128, a burst of connections overflows, and each one dropped waits a second.
const BACKLOG: i32 = 4096;
const LISTENERS: Token = Token(usize::MAX);

/// Unix milliseconds.
pub fn system_clock() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64)
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot wait for the sockets")]
    Poll(#[from] io::Error),
    #[error(transparent)]
    Log(#[from] log::Error),
}

struct Socket {
    stream: TcpStream,
    /// It is in the list of sockets to read.
    readable: bool,
    /// The peer has closed its side, so a short read does not mean that nothing is left to learn.
    hung_up: bool,
}

pub struct Server {
    pub core: Core,
    poll: Poll,
    events: Events,
    listeners: Vec<TcpListener>,
    /// Connections may be waiting to be accepted.
    backlog: bool,
    sockets: Vec<Option<Socket>>,
    readable: Vec<ClientId>,
    writable: Vec<ClientId>,
    buffer: Vec<u8>,
}

impl Server {
    pub fn new(core: Core) -> io::Result<Self> {
        Ok(Server {
            core,
            poll: Poll::new()?,
            events: Events::with_capacity(1024),
            listeners: Vec::new(),
            backlog: false,
            sockets: Vec::new(),
            readable: Vec::new(),
            writable: Vec::new(),
            buffer: vec![0; READ],
        })
    }

    /// Returns the address, with the port that the system chose if it was 0.
    pub fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let mut listener = TcpListener::bind(address)?;
        socket2::SockRef::from(&listener).listen(BACKLOG)?;
        self.poll.registry().register(&mut listener, LISTENERS, Interest::READABLE)?;
        self.listeners.push_mut(listener).local_addr()
    }

    /// Waits a short while for something to do, runs what has arrived, commits, and sends replies.
    pub fn turn(&mut self, clock: impl Fn() -> i64) -> Result<(), Error> {
        self.wait(clock())?;
        let mut readable = mem::take(&mut self.readable);
        readable.retain(|&id| self.read(id, clock()));
        self.readable = readable;
        if self.backlog {
            self.accept();
        }

        let now = clock();
        self.core.tick(now);
        self.core.commit(now)?;
        let mut writable = mem::take(&mut self.writable);
        self.core.take_active(&mut writable);
        writable.drain(..).for_each(|id| self.write(id, now));
        self.writable = writable;
        Ok(())
    }

    fn wait(&mut self, now: i64) -> io::Result<()> {
        let busy = !self.readable.is_empty() || self.core.has_active();
        let until = if busy { now } else { self.core.next_alarm(now).unwrap_or(i64::MAX) };
        let timeout = Duration::from_millis(until.saturating_sub(now).clamp(0, MAX_WAIT) as u64);
        match self.poll.poll(&mut self.events, Some(timeout)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            other => other?,
        }
        for event in &self.events {
            let id = ClientId(event.token().0);
            self.backlog |= event.token() == LISTENERS;
            let Some(Some(socket)) = self.sockets.get_mut(id.0) else { continue };
            socket.hung_up |= event.is_read_closed() || event.is_error();
            if (event.is_readable() || socket.hung_up) && !mem::replace(&mut socket.readable, true)
            {
                self.readable.push(id);
            }
            if event.is_writable() && !self.core.output(id).is_empty() {
                self.writable.push(id);
            }
        }
        Ok(())
    }

    fn accept(&mut self) {
        self.backlog = false;
        for index in 0..self.listeners.len() {
            let stop = loop {
                match self.listeners[index].accept() {
                    Ok((stream, address)) => self.admit(stream, address),
                    Err(error) => break error,
                }
            };
            // Out of file descriptors, most likely. Those who wait are tried again in every turn.
            self.backlog |= stop.kind() != ErrorKind::WouldBlock;
        }
    }

    fn admit(&mut self, mut stream: TcpStream, address: SocketAddr) {
        let id = self.core.connect();
        self.core.set_address(id, address.to_string());
        let interest = Interest::READABLE | Interest::WRITABLE;
        let registered = self.poll.registry().register(&mut stream, Token(id.0), interest);
        if registered.and_then(|()| stream.set_nodelay(true)).is_err() {
            return self.core.disconnect(id);
        }
        if id.0 >= self.sockets.len() {
            self.sockets.resize_with(id.0 + 1, || None);
        }
        self.sockets[id.0] = Some(Socket { stream, readable: false, hung_up: false });
    }

    /// Returns whether there may be more to read.
    fn read(&mut self, id: ClientId, now: i64) -> bool {
        let Some(socket) = &mut self.sockets[id.0] else { return false };
        socket.readable = match socket.stream.read(&mut self.buffer) {
            Ok(count @ 1..) => {
                self.core.receive(id, &self.buffer[..count], now);
                count == READ || socket.hung_up
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => false,
            Err(error) if error.kind() == ErrorKind::Interrupted => true,
            Ok(0) | Err(_) => {
                self.core.end_input(id, now);
                false
            }
        };
        socket.readable
    }

    /// Sends what is ready now. What that lets run is sent in the next turn.
    fn write(&mut self, id: ClientId, now: i64) {
        let Some(socket) = &mut self.sockets[id.0] else { return };
        let (output, mut sent) = (self.core.output(id), 0);
        while sent < output.len() {
            match socket.stream.write(&output[sent..]) {
                Ok(count @ 1..) => sent += count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return self.close(id),
            }
        }
        self.core.consume_output(id, sent, now);
        if self.core.is_closing(id) && self.core.output(id).is_empty() {
            self.close(id);
        }
    }

    fn close(&mut self, id: ClientId) {
        if self.sockets[id.0].take().is_some_and(|socket| socket.readable) {
            self.readable.retain(|&readable| readable != id);
        }
        self.core.disconnect(id);
    }
}
