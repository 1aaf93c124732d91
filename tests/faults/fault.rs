//! What a narrow fault is, and the words in which they are written.

use respcheck::Target;
use respcheck_models::{Bytes, Reply};

use crate::faulty::{Call, Faulty};

/// The commands that have it, what is wrong, when it strikes, and what it does then.
#[derive(Clone, Copy)]
pub struct Fault(pub &'static str, pub &'static str, pub fn(&mut Call) -> bool, pub fn(&mut Call));

impl Fault {
    /// The first of its commands, and what is wrong.
    pub fn title(&self) -> String {
        format!("{}: {}", self.0.split(' ').next().unwrap().to_uppercase(), self.1)
    }

    pub fn apply(&self, call: &mut Call) {
        let Fault(commands, _, strikes, effect) = self;
        if commands.split(' ').any(|name| call.is(name)) && strikes(call) {
            effect(call);
        }
    }
}

/// A server with a layer in front of it.
pub fn behind(server: impl Target + 'static, layer: impl Fn(&mut Call) + 'static) -> Faulty {
    let mut target = Faulty::over(server, layer);
    target.sees_more = true;
    target
}

/// Questions. A number names the argument at that position.
impl Call<'_> {
    pub fn all(&self, options: &str) -> bool {
        options.split(' ').all(|option| self.has(option))
    }

    pub fn position(&self, option: &str) -> Option<usize> {
        (1..self.argv.len()).rfind(|&at| self.argv[at].eq_ignore_ascii_case(option.as_bytes()))
    }

    /// The integer that follows an option.
    pub fn after(&self, option: &str) -> Option<i64> {
        self.integer(self.position(option)? + 1)
    }

    pub fn same(&self, one: usize, other: usize) -> bool {
        other < self.argv.len() && self.arg(one) == self.arg(other)
    }

    /// Runs a command in which `$2` stands for the request's second argument.
    pub fn run(&mut self, line: &str) -> Reply {
        let word = |word: &str| match word.strip_prefix('$').and_then(|at| at.parse().ok()) {
            Some(at) => self.arg(at),
            None => word.into(),
        };
        self.ask(&line.split(' ').map(word).collect::<Vec<Bytes>>())
    }

    /// The integer that a command gives, alone or as the first of an array; otherwise -9.
    pub fn number(&mut self, line: &str) -> i64 {
        let reply = self.run(line);
        reply.items().first().unwrap_or(&reply).integer().unwrap_or(-9)
    }

    pub fn holds(&mut self, at: usize, kind: &str) -> bool {
        self.on_key("TYPE", at).text().is_some_and(|text| text == kind.as_bytes())
    }

    pub fn has_ttl(&mut self, at: usize) -> bool {
        self.on_key("PTTL", at).integer() > Some(0)
    }

    /// The bytes or elements at a key.
    pub fn size(&mut self, at: usize) -> i64 {
        let lengths = ["STRLEN", "LLEN", "HLEN", "SCARD", "ZCARD", "XLEN"];
        lengths.iter().find_map(|length| self.on_key(length, at).integer()).unwrap_or(0)
    }

    /// Whether the key at 1 holds something, and the argument is this function of its size.
    pub fn is_at(&mut self, at: usize, boundary: fn(i64) -> i64) -> bool {
        let size = self.size(1);
        size > 0 && self.integer(at) == Some(boundary(size))
    }

    pub fn is_resp3(&mut self) -> bool {
        self.run("GET faults:missing") == Reply::Null
    }

    pub fn fails(&mut self) -> bool {
        self.reply().is_error()
    }

    pub fn gives(&mut self, integer: i64) -> bool {
        self.reply().integer() == Some(integer)
    }

    /// How many items the reply has.
    pub fn count(&mut self) -> usize {
        self.reply().items().len()
    }
}

/// Effects.
impl Call<'_> {
    pub fn put(&mut self, at: usize, word: impl ToString) {
        self.argv[at] = word.to_string().into_bytes();
    }

    /// Moves an integer argument.
    pub fn shift(&mut self, at: usize, by: i64) {
        if let Some(integer) = self.integer(at) {
            self.put(at, integer.saturating_add(by));
        }
    }

    /// Takes an option, with so many arguments, out of the request.
    pub fn ignore(&mut self, option: &str, arguments: usize) {
        if let Some(at) = self.position(option) {
            self.argv.drain(at..(at + 1 + arguments).min(self.argv.len()));
        }
    }

    /// Runs a command after the request.
    pub fn then(&mut self, line: &str) {
        self.reply();
        self.run(line);
    }

    /// Runs a command before the request.
    pub fn first(&mut self, line: &str) {
        self.run(line);
    }

    /// Gives a key the deadline back that it had before the request.
    pub fn keep_ttl(&mut self, at: usize) {
        let deadline = self.number(&format!("PEXPIRETIME ${at}"));
        self.then(&format!("PEXPIREAT ${at} {deadline}"));
    }

    pub fn miscount(&mut self, by: i64) {
        if let Reply::Integer(integer) = self.reply() {
            *integer = integer.wrapping_add(by);
        }
    }

    /// Changes the reply's items, if it has any.
    pub fn edit(&mut self, change: impl FnOnce(&mut Vec<Reply>)) {
        if let Reply::Array(items) | Reply::Set(items) = self.reply()
            && !items.is_empty()
        {
            change(items);
        }
    }

    pub fn drop_last(&mut self) {
        self.edit(|items| drop(items.pop()));
    }

    /// Takes the last entry, of so many items, off a scan's page.
    pub fn skip_in_page(&mut self, width: usize) {
        self.edit(|reply| {
            if let Some(Reply::Array(page)) = reply.get_mut(1) {
                page.truncate(page.len().saturating_sub(width));
            }
        });
    }

    /// Rewrites every part of the reply, from the inside out.
    pub fn reshape(&mut self, change: fn(Reply) -> Reply) {
        let reply = reshaped(self.reply().clone(), change);
        self.answer(reply);
    }
}

fn reshaped(reply: Reply, change: fn(Reply) -> Reply) -> Reply {
    let inner = |item| reshaped(item, change);
    change(match reply {
        Reply::Array(items) => Reply::Array(items.into_iter().map(inner).collect()),
        Reply::Map(pairs) => Reply::Map(pairs.into_iter().map(|(k, v)| (k, inner(v))).collect()),
        other => other,
    })
}
