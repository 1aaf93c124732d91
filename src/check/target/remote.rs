//! A server at the other end of a socket.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use respcheck_models::Reply;
use rustix::net::sockopt::{Timeout, set_socket_timeout};

use super::Target;
use super::address::{Address, Socket};
use crate::check::session::HANG;
use crate::client::{ReplyParser, write_request};

/// The longest single wait on a socket.
const LOOK: Duration = Duration::from_secs(1);

/// A server that someone else started.
pub struct Remote {
    address: Address,
    connections: BTreeMap<usize, Connection>,
    chunk: Box<[u8]>,
}

impl Remote {
    /// Connects only once there is something to send.
    pub fn new(address: Address) -> Self {
        Remote { address, connections: BTreeMap::new(), chunk: vec![0; 64 << 10].into() }
    }

    pub(super) fn address(&self) -> &Address {
        &self.address
    }
}

impl Target for Remote {
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()> {
        let connection = match self.connections.entry(client) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => new.insert(Connection::open(&self.address)?),
        };
        connection.write(bytes)
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
        let connection = self.connections.get_mut(&client).ok_or(ErrorKind::NotConnected)?;
        in_looks(patience, LOOK, |wait| {
            let bytes = connection.read(&mut self.chunk, wait)?;
            into.extend_from_slice(bytes);
            Ok(!bytes.is_empty())
        })
    }

    fn disconnect(&mut self, client: usize) {
        self.connections.remove(&client);
    }

    fn has_password(&self) -> bool {
        self.address.password.is_some()
    }

    fn name(&self) -> String {
        self.address.to_string()
    }
}

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

struct Connection {
    stream: Box<dyn Stream>,
    /// The socket under `stream`, for setting timeouts.
    socket: OwnedFd,
    patience: Duration,
    /// Part of the answer to the last write has been read.
    mid_answer: bool,
}

impl Connection {
    fn open(address: &Address) -> io::Result<Self> {
        let (socket, stream): (_, Box<dyn Stream>) = match &address.socket {
            Socket::Unix(path) => {
                let stream = UnixStream::connect(path)?;
                (stream.as_fd().try_clone_to_owned()?, Box::new(stream))
            }
            Socket::Tcp { host, port, tls } => {
                let stream = connect_tcp(host, *port)?;
                let socket = stream.as_fd().try_clone_to_owned()?;
                match tls {
                    false => (socket, Box::new(stream)),
                    #[cfg(feature = "cli")]
                    true => (socket, Box::new(address.tls.wrap(host, stream)?)),
                    #[cfg(not(feature = "cli"))]
                    true => return Err(io::Error::other("TLS needs the `cli` feature")),
                }
            }
        };
        set_socket_timeout(&socket, Timeout::Send, Some(LOOK))?;
        set_socket_timeout(&socket, Timeout::Recv, Some(LOOK))?;
        let mut connection = Connection { stream, socket, patience: LOOK, mid_answer: false };
        if let Some(password) = &address.password {
            connection.log_in(address.user.as_deref(), password)?;
        }
        Ok(connection)
    }

    fn log_in(&mut self, user: Option<&[u8]>, password: &[u8]) -> io::Result<()> {
        let argv: Vec<&[u8]> =
            [Some(&b"AUTH"[..]), user, Some(password)].into_iter().flatten().collect();
        let mut request = Vec::new();
        write_request(&mut request, &argv);
        self.write(&request)?;
        // The server's own words stay out of these messages: they can echo the password.
        let (mut parser, mut chunk) = (ReplyParser::default(), [0; 512]);
        loop {
            let why = match parser.parse() {
                Ok(None) => match self.read(&mut chunk, HANG)? {
                    [] => "no answer to AUTH",
                    bytes => {
                        parser.input().extend_from_slice(bytes);
                        continue;
                    }
                },
                Ok(Some(Reply::Error(text))) if text.starts_with(b"WRONGPASS") => "wrong password",
                Ok(Some(Reply::Error(_))) => {
                    "the password was refused: it is wrong, or the server has none"
                }
                Ok(Some(_)) => return Ok(()),
                Err(_) => "the answer to AUTH is not RESP",
            };
            return Err(io::Error::new(ErrorKind::PermissionDenied, why));
        }
    }

    fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        self.mid_answer = false;
        while !bytes.is_empty() {
            match patiently(|| self.stream.write(bytes))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                written => bytes = &bytes[written..],
            }
        }
        patiently(|| self.stream.flush())
    }

    fn read<'a>(&mut self, chunk: &'a mut [u8], patience: Duration) -> io::Result<&'a [u8]> {
        // A server without TCP_NODELAY sends the rest only once we acknowledge, which the system
        // would put off for 40 ms. A Unix socket refuses the option, and has no need of it.
        if std::mem::replace(&mut self.mid_answer, true) {
            #[cfg(target_os = "linux")]
            let _ = rustix::net::sockopt::set_tcp_quickack(&self.socket, true);
        }
        if patience.is_zero() {
            rustix::io::ioctl_fionbio(&self.socket, true)?;
        } else if patience != self.patience {
            set_socket_timeout(&self.socket, Timeout::Recv, Some(patience))?;
            self.patience = patience;
        }
        let result = loop {
            match self.stream.read(chunk) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                result => break result,
            }
        };
        if patience.is_zero() {
            rustix::io::ioctl_fionbio(&self.socket, false)?;
        }
        match result {
            Ok(0) => {
                Err(io::Error::new(ErrorKind::UnexpectedEof, "the server closed the connection"))
            }
            Ok(length) => Ok(&chunk[..length]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(&[]),
            Err(error) => Err(error),
        }
    }
}

/// Waits until a look `finds` something. Silence is counted in looks, not by the clock, so a machine
/// that pauses loses only one.
pub(super) fn in_looks(
    mut patience: Duration,
    look: Duration,
    mut finds: impl FnMut(Duration) -> io::Result<bool>,
) -> io::Result<()> {
    while !finds(patience.min(look))? && patience > look {
        patience -= look;
    }
    Ok(())
}

/// Tries a write until the server takes some of it, or has taken none for the length of a hang.
fn patiently<T>(mut write: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut left = HANG;
    loop {
        match write() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock && left > LOOK => left -= LOOK,
            result => return result,
        }
    }
}

fn connect_tcp(host: &str, port: u16) -> io::Result<TcpStream> {
    let mut attempt = Err(ErrorKind::AddrNotAvailable.into());
    for address in (host, port).to_socket_addrs()? {
        attempt = attempt.or_else(|_| TcpStream::connect_timeout(&address, HANG));
    }
    let stream = attempt?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_gives_up_only_after_a_hang_s_worth_of_looks() {
        let succeeds_after = |timeouts: usize| {
            let mut outcomes = (0..timeouts).map(|_| Err(ErrorKind::WouldBlock.into()));
            patiently(|| outcomes.next().unwrap_or(Ok(()))).is_ok()
        };
        assert_eq!([9, 10].map(succeeds_after), [true, false]);
    }
}
