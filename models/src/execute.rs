//! Takes a request to its outcome: finds the command, queues it or runs it.

use crate::args::Args;
use crate::blocking::Waiters;
use crate::call::{Call, Occasion};
use crate::error::{Outcome, Result, Stop, code, fail, quoting, until_nul, wrong_arity};
use crate::expect::Expect;
use crate::state::{Place, State, Tripped};
use crate::time::Now;
use crate::value::string::{Content, Str};
use crate::value::{Value, request};
use crate::{Bytes, Client, Command, Dialect, Family, Product, Quirk, Reply, Rules, command};

/// One request, with all that bears on it but the state.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub rules: &'a Rules,
    pub client: Client,
    pub argv: &'a [Bytes],
    pub now: Now,
    pub reply: Option<&'a Reply>,
    pub occasion: Occasion<'a>,
}

/// The commands that act at once inside a transaction.
const NEVER_QUEUED: [&str; 6] = ["multi", "exec", "discard", "watch", "quit", "reset"];

/// A command that makes a key of each type.
const STAND_INS: [&str; 6] =
    ["SET {} 1", "RPUSH {} 1", "HSET {} 1 1", "SADD {} 1", "ZADD {} 1 1", "XADD {} 1 1 1"];

/// A request names its group within so many words.
const GROUP_REACH: usize = 12;

impl Request<'_> {
    pub fn execute(self, state: &mut State) -> Outcome {
        state.expire(self.now)?;
        let found = self.find_command();
        let is_refused_early = self.is_refused_early(state);
        let session = state.sessions.entry(self.client).or_default();
        let Some(transaction) = &mut session.transaction else { return self.run(found?, state) };
        // Before 7.0 a fault in the subcommand shows only when the command runs.
        let checks_early = match self.rules.dialect.product {
            Product::Other => self.reply.is_some_and(Reply::is_error),
            _ => self.rules.dialect.since(7, 0),
        };
        let checked = |command| if checks_early { self.check_subcommand(command) } else { Ok(()) };
        match found.and_then(|command| checked(command).map(|()| command)) {
            Ok(command) if NEVER_QUEUED.contains(&command.name) => self.run(command, state),
            Ok(_) if is_refused_early => {
                transaction.aborted = true;
                fail("ERR syntax error")
            }
            Ok(_) => {
                transaction.queue.push(self.argv.to_vec());
                Ok(Expect::Status("QUEUED"))
            }
            Err(error) => {
                transaction.aborted = true;
                Err(error)
            }
        }
    }

    /// Whether a server other than the reference refuses to queue a request that is wrong whatever its keys hold.
    /// The documentation lets a command that is "syntactically wrong" fail then.
    fn is_refused_early(self, state: &State) -> bool {
        let session = state.sessions.get(&self.client);
        let may_refuse = |text: &Bytes| match self.rules.dialect.product {
            Product::Other => true,
            // An option that came later is one argument too many.
            _ => self.rules.dialect != Dialect::REFERENCE && text.starts_with(b"ERR wrong number"),
        };
        matches!(self.reply, Some(Reply::Error(text)) if may_refuse(text))
            && session.is_some_and(|session| session.transaction.is_some())
            && self.find_command().is_ok_and(|command| {
                let mut stand_ins = STAND_INS.map(Some).into_iter().chain([None]);
                stand_ins.all(|stand_in| self.error_with(stand_in, command, state).is_some())
            })
    }

    /// What the request would come to, leaving the state as it is.
    pub fn try_out(self, state: &State) -> Outcome {
        let keys = self.find_command()?.keys_in(self.argv);
        self.execute(&mut state.excerpt(self.client, keys))
    }

    fn find_command(self) -> Result<&'static Command> {
        let command = self
            .argv
            .first()
            .and_then(|name| command(name))
            .ok_or_else(|| unknown_command(self.argv))?;
        if self.fits(command.arity) { Ok(command) } else { Err(wrong_arity(command.name)) }
    }

    fn fits(self, arity: i32) -> bool {
        match arity.unsigned_abs() as usize {
            least if arity < 0 => self.argv.len() >= least,
            exactly => self.argv.len() == exactly,
        }
    }

    fn check_subcommand(self, command: &Command) -> Result<()> {
        if let (Some(word), [_, ..]) = (self.argv.get(1), command.subcommands) {
            let known = command
                .subcommands
                .iter()
                .find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()));
            let Some((name, arity)) = known else {
                let help = command.name.to_uppercase();
                return Err(quoting(
                    "ERR unknown subcommand '{}'. Try {} HELP.",
                    &[cut(word, 128), help.as_bytes()],
                ));
            };
            if !self.fits(*arity) {
                return Err(wrong_arity(&format!("{}|{name}", command.name)));
            }
        }
        Ok(())
    }

    /// The command's own outcome, and the places that it wrote.
    fn call(self, command: &'static Command, state: &mut State) -> (Outcome, Vec<Place>) {
        let Request { rules, client, argv, now, reply, occasion } = self;
        let mut call =
            Call { state, rules, client, now, command, argv, occasion, reply, written: Vec::new() };
        let outcome = self
            .check_subcommand(command)
            .and_then(|()| (command.run)(&mut call, &mut Args::new(&argv[1..])));
        (outcome, call.written)
    }

    fn run(self, command: &'static Command, state: &mut State) -> Outcome {
        let Request { rules, client, argv, reply, .. } = self;
        let (outcome, written) = self.call(command, state);
        if command.writes && state.sessions.values().any(|session| !session.watched.is_empty()) {
            let database = state.database_of(client);
            command.keys_in(argv).for_each(|key| state.trip(database, key, Tripped::Named));
        }
        self.settle(&written, state);
        if state.waiters.overwritten && rules.overlooked.contains(&Quirk::StoreWakesNobody) {
            return Err(Stop::Unsure);
        }
        match (&outcome, reply) {
            (Err(Stop::Error(text)), Some(Reply::Error(got)))
                if rules.dialect != Dialect::REFERENCE
                    && code(text) != code(got)
                    && self.also_deserves(code(got), command, state) =>
            {
                Err(Stop::Error(got.clone()))
            }
            // A HyperLogLog in the server's own format may pass for a value of any type.
            (Err(Stop::Error(text)), Some(got))
                if code(text) == b"WRONGTYPE"
                    && !(got.is_error() && got.to_string().contains("WRONGTYPE"))
                    && self.names_opaque(command, state) =>
            {
                Err(Stop::Unsure)
            }
            _ => outcome,
        }
    }

    fn settle(self, written: &[Place], state: &mut State) {
        let earlier = state.waiters.ready.len();
        written.iter().for_each(|place| state.settle(place));
        for place in state.waiters.ready.split_off(earlier) {
            let value = state.databases[place.0].get(&place.1).map(|entry| &entry.value);
            let serves = state.waiters.on(&place, value).any(|(client, wait)| {
                let (argv, occasion) = (&wait.argv, Occasion::Woken(&place.1));
                let retry = Request { client: *client, argv, occasion, reply: None, ..self };
                !matches!(retry.try_out(state), Err(Stop::Block(_)))
            });
            let Waiters { ready, stirred, .. } = &mut state.waiters;
            if serves { ready } else { stirred }.push_back(place);
        }
    }

    fn names_opaque(self, command: &Command, state: &State) -> bool {
        let database = &state.databases[state.database_of(self.client)];
        let mut held = command.keys_in(self.argv).filter_map(|key| database.get(key));
        held.any(|entry| {
            matches!(entry.value, Value::String(Str { content: Content::Opaque(_), .. }))
        })
    }

    /// Whether a request that fails has a second fault, with this code. Dialects may report either.
    fn also_deserves(self, other: &[u8], command: &'static Command, state: &State) -> bool {
        let database = &state.databases[state.database_of(self.client)];
        let keys: Vec<&Bytes> = command.keys_in(self.argv).collect();
        if other == b"WRONGTYPE" {
            let mut held = keys.iter().filter_map(|&key| database.get(key));
            return held.any(|entry| Some(entry.value.type_name()) != command.value_type());
        }
        if other == b"NOGROUP" {
            return command.family == Family::Stream;
        }
        // A fault in the arguments shows once the keys are of the right type, or missing.
        STAND_INS.map(Some).into_iter().chain([None]).any(|stand_in| {
            self.error_with(stand_in, command, state).is_some_and(|text| code(&text) == other)
        })
    }

    /// The request's error, if it has one when its keys are made by a stand-in, or are missing.
    fn error_with(
        self,
        stand_in: Option<&str>,
        command: &'static Command,
        state: &State,
    ) -> Option<Bytes> {
        let keys: Vec<&Bytes> = command.keys_in(self.argv).collect();
        let unaided = Request { reply: None, occasion: Occasion::InExec, ..self };
        let mut state = state.excerpt(self.client, [].into_iter());
        for argv in keys.iter().filter_map(|key| Some(request(stand_in?, key))) {
            let _ = Request { argv: &argv, ..unaided }.execute(&mut state);
        }
        // A stream needs the group too, whichever argument names it.
        if command.family == Family::Stream && stand_in.is_some() {
            for (key, name) in keys
                .iter()
                .flat_map(|key| self.argv.iter().take(GROUP_REACH).map(move |name| (key, name)))
            {
                let argv = [request("XGROUP CREATE {}", key), request("{} 0", name)].concat();
                let _ = Request { argv: &argv, ..unaided }.execute(&mut state);
            }
        }
        // The reply tells whether the server refuses what it is free to refuse.
        match (Request { reply: self.reply, ..unaided }).call(command, &mut state).0 {
            Err(Stop::Error(text)) => Some(text),
            _ => None,
        }
    }
}

fn unknown_command(argv: &[Bytes]) -> Stop {
    let name = argv.first().map_or(&[][..], |name| cut(name, 128));
    if argv.len() < 2 {
        return quoting("ERR unknown command '{}'", &[name]);
    }
    let mut listed = Bytes::new();
    for arg in &argv[1..] {
        if listed.len() < 128 {
            listed.extend([b"'", cut(until_nul(arg), 128 - listed.len()), b"' "].concat());
        }
    }
    quoting("ERR unknown command '{}', with args beginning with: {}", &[name, &listed])
}

fn cut(text: &[u8], length: usize) -> &[u8] {
    &text[..text.len().min(length)]
}
