//! What a command works with, and the steps that every request goes through.

use rand_chacha::ChaCha8Rng;

use super::blocking::Wait;
use super::session::{Peers, Session};
use super::{Argv, Command, Config, Error, Keyspace, Result, Status, float};
use crate::resp::{MAX_OUTPUT, Mark, Writer};
use crate::structures::listpack::Entry;

/// Past this much output a read is first measured, so that a reply which is refused takes no memory.
const TRIAL_OUTPUT: usize = 32 << 20;

/// The fields can be borrowed apart: `ctx.reply.bulk_or_null(ctx.db.string(key)?)`.
pub struct Context<'a> {
    pub db: &'a mut Keyspace,
    pub reply: Writer<'a>,
    pub config: &'a mut Config,
    pub rng: &'a mut ChaCha8Rng,
    /// Unix milliseconds.
    pub now: i64,
    pub session: &'a mut Session,
    pub peers: Peers<'a>,
    pub status: &'a mut Status,
    /// False inside a transaction, where a blocking command replies as if it had timed out.
    pub may_block: bool,
    pub(super) wait: &'a mut Option<Wait>,
}

impl Context<'_> {
    /// Makes the client wait, with nothing written, and later runs the command anew. If it may not
    /// wait, replies with a null array, as a timeout does.
    pub fn block(&mut self, wait: Wait) -> Result {
        if self.may_block {
            *self.wait = Some(wait);
        } else {
            self.reply.null_array();
        }
        Ok(())
    }

    /// Refuses, queues or runs a client's request.
    #[inline]
    pub(super) fn dispatch(&mut self, command: Option<&'static Command>, argv: Argv) {
        let admitted = self.admit(command, argv);
        let queued = match (admitted, &mut self.session.transaction) {
            (Ok(command), Some(queue)) if !command.immediate => queue.push(command, argv),
            (Ok(command), _) => return self.run(command, argv),
            (Err(error), _) => Err(error),
        };
        match queued {
            Ok(()) => self.reply.simple("QUEUED"),
            Err(error) => self.refuse(command, &error, argv),
        }
    }

    #[inline]
    fn admit(&self, command: Option<&'static Command>, argv: Argv) -> Result<&'static Command> {
        let command = command.filter(|command| !command.log_only);
        let command = command.ok_or_else(|| Error::unknown_command(argv))?.resolve(argv)?;
        if !self.session.authenticated && !command.open {
            return Err(Error::new("NOAUTH Authentication required."));
        }
        Ok(command)
    }

    #[cold]
    fn refuse(&mut self, command: Option<&Command>, error: &Error, argv: Argv) {
        // A web page can make a browser send an HTTP request here, with commands in its body.
        if [&b"post"[..], b"host:"].iter().any(|word| argv[0].eq_ignore_ascii_case(word)) {
            self.session.closing = true;
        } else if command.is_some_and(|command| command.name == "exec") {
            self.session.end_transaction(self.db);
            let reason = error.text().trim_prefix(b"ERR ");
            self.reply.error(&[b"EXECABORT Transaction discarded because of: ", reason].concat());
        } else {
            self.session.transaction.iter_mut().for_each(|queue| queue.spoil());
            self.reply.error(error.text());
        }
    }

    /// Runs a command that has been admitted, and logs it if it wrote.
    #[inline]
    pub(super) fn run(&mut self, command: &Command, argv: Argv) {
        let start = self.reply.mark();
        self.reply.limit = if command.writes { MAX_OUTPUT } else { TRIAL_OUTPUT };
        self.db.begin_command(command.writes);
        let outcome = (command.handler)(self, argv);
        self.db.end_command(argv);
        self.status.commands += 1;
        if outcome.is_err() || self.reply.overflow().is_some() {
            self.mend_reply(start, outcome, command, argv);
        }
    }

    /// Replaces what a command wrote by its error. A read whose large reply was only measured, and
    /// turns out to fit, runs again.
    #[cold]
    fn mend_reply(&mut self, start: Mark, mut outcome: Result, command: &Command, argv: Argv) {
        if outcome.is_ok() && !command.writes && self.reply.overflow() <= Some(MAX_OUTPUT) {
            self.reply.rewind(start);
            self.reply.limit = MAX_OUTPUT;
            outcome = (command.handler)(self, argv);
        }
        if outcome.is_err() || self.reply.overflow().is_some() {
            self.reply.rewind(start);
            self.reply.error(outcome.err().unwrap_or(Error::REPLY_TOO_LARGE).text());
        }
    }
}

impl Writer<'_> {
    /// A score: a double in RESP3, a bulk string in RESP2.
    #[inline]
    pub fn double(&mut self, value: f64) {
        self.double_text(&float::Text::new(value));
    }

    /// A listpack's entry as a bulk string.
    #[inline]
    pub fn entry(&mut self, entry: Entry) {
        match entry {
            Entry::Int(int) => self.bulk_integer(int),
            Entry::Bytes(bytes) => self.bulk(bytes),
        }
    }
}
