//! The engine, with its conversation written down.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::iter::from_fn;
use std::rc::Rc;
use std::time::Duration;

use respcheck::internals::check::script::command_line;
use respcheck::internals::client::ReplyParser;
use respcheck::{Embedded, Reply, Target, Tenure};

pub struct Recorder {
    engine: Embedded,
    /// The script's clients. The checker has others of its own.
    clients: BTreeSet<usize>,
    pub lines: Rc<RefCell<Vec<String>>>,
}

impl Recorder {
    pub fn new(clients: BTreeSet<usize>) -> Self {
        Recorder { engine: Embedded::default(), clients, lines: Rc::default() }
    }

    fn note(&self, client: usize, bytes: &[u8], line: impl Fn(Reply) -> String) {
        let mut parser = ReplyParser::default();
        parser.input().extend(bytes);
        let lines = from_fn(|| parser.parse().unwrap()).map(line);
        // The checker follows each request with an ECHO, to see that there is no second reply.
        let is_shown =
            |line: &String| self.clients.contains(&client) && !line.contains("respcheck-fence");
        self.lines.borrow_mut().extend(lines.filter(is_shown));
    }
}

impl Target for Recorder {
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()> {
        self.note(client, bytes, |request| {
            let argv = Vec::from_iter(request.items().iter().filter_map(Reply::text).cloned());
            format!("{client}> {}", command_line(&argv))
        });
        self.engine.send(client, bytes)
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
        let known = into.len();
        self.engine.receive(client, into, patience)?;
        self.note(client, &into[known..], |reply| format!("{client}<     {reply}"));
        Ok(())
    }

    fn advance(&mut self, millis: i64) -> io::Result<()> {
        self.lines.borrow_mut().push(format!("# {millis} ms pass"));
        self.engine.advance(millis)
    }

    fn disconnect(&mut self, client: usize) {
        self.engine.disconnect(client);
    }

    fn tenure(&self) -> Tenure {
        self.engine.tenure()
    }

    fn restart(&mut self) -> io::Result<()> {
        self.engine.restart()
    }

    fn virtual_time(&self) -> Option<i64> {
        self.engine.virtual_time()
    }

    fn validate(&mut self) -> Result<(), String> {
        self.engine.validate()
    }
}
