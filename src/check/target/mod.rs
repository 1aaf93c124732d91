//! What gets checked: anything that takes RESP bytes and gives RESP bytes back.

mod address;
mod embedded;
mod remote;
mod spawned;
#[cfg(feature = "cli")]
pub mod tls;

use std::io;
use std::time::Duration;

pub use address::Address;
pub use embedded::{Embedded, catch_panic};
pub use remote::Remote;
pub use spawned::{Launch, Spawned};

/// A server under test, as a set of numbered connections.
///
/// An error from [`send`](Self::send) or [`receive`](Self::receive) means that the connection is
/// gone, and its text becomes part of the finding.
pub trait Target {
    /// Writes whole requests to a connection, opening it first if it is new.
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()>;

    /// Appends the bytes that a connection has been sent, waiting up to `patience` for the first.
    /// Appending nothing means silence; a target that answers within `send` need not wait.
    fn receive(&mut self, client: usize, into: &mut Vec<u8>, patience: Duration) -> io::Result<()>;

    /// Closes a connection, if it is open.
    fn disconnect(&mut self, client: usize);

    /// Whose server this is, which decides what may be done to it.
    fn tenure(&self) -> Tenure {
        Tenure::Borrowed
    }

    /// Replaces the server with a new, empty one. Never called on a [`Tenure::Borrowed`] target.
    fn restart(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Unix time in milliseconds, on a target whose clock moves only by [`advance`](Self::advance).
    fn virtual_time(&self) -> Option<i64> {
        None
    }

    /// Moves a virtual clock.
    fn advance(&mut self, _millis: i64) -> io::Result<()> {
        Ok(())
    }

    /// Checks the server's own invariants between requests.
    fn validate(&mut self) -> Result<(), String> {
        Ok(())
    }

    /// What the server has printed since it started, and how it ended if it has.
    fn log(&mut self) -> Option<String> {
        None
    }

    /// Whether the target logs each new connection in.
    fn has_password(&self) -> bool {
        false
    }

    /// How messages name the target. It must not hold a password.
    fn name(&self) -> String {
        "the target".into()
    }
}

/// Whose server a [`Target`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenure {
    /// Someone else's: it is never flushed or restarted.
    Borrowed,
    /// Started for this run: it is restarted after a crash or a hang.
    Owned,
    /// So cheap to restart that every plan gets a new one.
    Disposable,
}
