//! A correct target behind a layer that gets something wrong.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::Duration;

use respcheck::internals::client::{ReplyParser, write_request};
use respcheck::{Embedded, Target, Tenure};
use respcheck_models::{Bytes, Reply};

use crate::encode::encode;

/// Sees each request outside a transaction. It may change the request, or make the reply.
pub type Fault = dyn Fn(&mut Call);

pub struct Call<'a> {
    pub argv: Vec<Bytes>,
    server: &'a mut dyn Target,
    client: usize,
    reply: Option<Reply>,
    /// Bytes to send in place of the reply.
    pub raw: Option<Bytes>,
    pub hangs_up: bool,
    /// Every connection fails until the target is restarted.
    pub crashes: bool,
}

impl Call<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.argv[0].eq_ignore_ascii_case(name.as_bytes())
    }

    pub fn has(&self, option: &str) -> bool {
        self.argv.iter().skip(2).any(|word| word.eq_ignore_ascii_case(option.as_bytes()))
    }

    /// An argument; empty if there is none.
    pub fn arg(&self, at: usize) -> Bytes {
        self.argv.get(at).cloned().unwrap_or_default()
    }

    pub fn integer(&self, at: usize) -> Option<i64> {
        str::from_utf8(self.argv.get(at)?).ok()?.parse().ok()
    }

    /// Runs the request, once, and gives its reply to change.
    pub fn reply(&mut self) -> &mut Reply {
        let reply = self.reply.take().unwrap_or_else(|| self.ask(&self.argv.clone()));
        self.reply.insert(reply)
    }

    /// Replies without running the request.
    pub fn answer(&mut self, reply: Reply) {
        self.reply = Some(reply);
    }

    /// Runs another command on the same connection.
    pub fn ask(&mut self, argv: &[impl AsRef<[u8]>]) -> Reply {
        ask(self.server, self.client, argv)
    }

    /// Runs `COMMAND key`, for the key at this position.
    pub fn on_key(&mut self, command: &str, at: usize) -> Reply {
        self.ask(&[command.into(), self.arg(at)])
    }
}

pub fn ask(server: &mut dyn Target, client: usize, argv: &[impl AsRef<[u8]>]) -> Reply {
    let (mut request, mut parser) = (Vec::new(), ReplyParser::default());
    write_request(&mut request, argv);
    server.send(client, &request).unwrap();
    loop {
        let known = parser.input().len();
        server.receive(client, parser.input(), Duration::from_secs(10)).unwrap();
        assert!(parser.input().len() > known, "the correct server did not answer");
        if let Some(reply) = parser.parse().unwrap() {
            return reply;
        }
    }
}

#[derive(Default)]
struct Connection {
    output: Bytes,
    in_transaction: bool,
    /// The server's next reply is passed on untouched.
    may_be_blocked: bool,
    closed: bool,
}

pub struct Faulty {
    /// Shared, so that a test can look at what a campaign left.
    pub server: Rc<RefCell<dyn Target>>,
    pub tenure: Tenure,
    /// The fault also sees EXEC, and requests that may block, which it can only rewrite.
    pub sees_more: bool,
    fault: Rc<Fault>,
    connections: BTreeMap<usize, Connection>,
    crashed: bool,
}

impl Faulty {
    pub fn new(fault: impl Fn(&mut Call) + 'static) -> Self {
        Faulty::over(Embedded::default(), fault)
    }

    pub fn over(server: impl Target + 'static, fault: impl Fn(&mut Call) + 'static) -> Self {
        let (tenure, server) = (server.tenure(), Rc::new(RefCell::new(server)));
        Faulty {
            server,
            tenure,
            sees_more: false,
            fault: Rc::new(fault),
            connections: BTreeMap::new(),
            crashed: false,
        }
    }
}

impl Target for Faulty {
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()> {
        let (server, connection) =
            (&mut *self.server.borrow_mut(), self.connections.entry(client).or_default());
        let mut parser = ReplyParser::default();
        parser.input().extend(bytes);
        let words = |request: Reply| {
            request.items().iter().map(|word| word.text().unwrap().clone()).collect()
        };
        let mut requests = std::iter::from_fn(|| parser.parse().unwrap().map(words)).peekable();
        while let Some(argv) = requests.next().filter(|_| !connection.closed && !self.crashed) {
            let mut call = Call {
                argv,
                server,
                client,
                reply: None,
                raw: None,
                hangs_up: false,
                crashes: false,
            };
            let blocks =
                respcheck_models::command(&call.argv[0]).is_some_and(|command| command.blocks);
            let waits = blocks
                && (!call.argv[0].to_ascii_lowercase().starts_with(b"x")
                    || call.argv.iter().any(|word| word.eq_ignore_ascii_case(b"block")));
            // Only the last request of a batch can be one that blocks.
            connection.may_be_blocked =
                waits && requests.peek().is_none() && !connection.in_transaction;
            let is_seen = match connection.in_transaction {
                true => self.sees_more && call.is("exec"),
                false => self.sees_more || !connection.may_be_blocked,
            };
            if is_seen {
                (self.fault)(&mut call);
            }
            if connection.may_be_blocked {
                let mut request = Vec::new();
                write_request(&mut request, &call.argv);
                return server.send(client, &request);
            }
            (connection.closed, self.crashed) = (call.hangs_up, call.crashes);
            let reply = call.reply().clone();
            match call.raw.take() {
                _ if call.hangs_up || call.crashes => {}
                Some(raw) => connection.output.extend(raw),
                None => encode(&reply, &mut connection.output),
            }
            let is_error = matches!(&reply, Reply::Error(text) if !text.starts_with(b"EXECABORT"));
            if !is_error && ["multi", "exec", "discard", "reset"].iter().any(|name| call.is(name)) {
                connection.in_transaction = call.is("multi");
            }
        }
        Ok(())
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
        let connection = self.connections.get_mut(&client).ok_or(ErrorKind::NotConnected)?;
        match connection.output.is_empty() {
            true if connection.closed || self.crashed => Err(ErrorKind::UnexpectedEof.into()),
            true if connection.may_be_blocked => {
                self.server.borrow_mut().receive(client, into, patience)
            }
            _ => {
                into.append(&mut connection.output);
                Ok(())
            }
        }
    }

    fn disconnect(&mut self, client: usize) {
        self.connections.remove(&client);
        self.server.borrow_mut().disconnect(client);
    }

    fn tenure(&self) -> Tenure {
        self.tenure
    }

    fn restart(&mut self) -> io::Result<()> {
        assert_ne!(self.tenure, Tenure::Borrowed, "someone else's server was restarted");
        self.crashed = false;
        self.connections.clear();
        self.server.borrow_mut().restart()
    }

    fn virtual_time(&self) -> Option<i64> {
        self.server.borrow().virtual_time()
    }

    fn advance(&mut self, millis: i64) -> io::Result<()> {
        self.server.borrow_mut().advance(millis)
    }
}
