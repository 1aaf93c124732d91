//! What the engine knows of a command, and finding one by name.

use std::iter;
use std::sync::LazyLock;

use super::commands::FAMILIES;
use super::{Argv, Context, Error, Result};

/// Runs a command whose arity is right. `argv[0]` is its name.
pub type Handler = fn(&mut Context, Argv) -> Result;

/// Some places in a request, as COMMAND tells those of keys: `last` counts from the end if negative.
#[derive(Clone, Copy)]
pub struct Places {
    pub first: usize,
    pub last: isize,
    pub step: usize,
}

impl Places {
    const NONE: Places = Places { first: 0, last: 0, step: 0 };

    /// The words at these places, or none if the request is too short.
    #[inline]
    pub fn words<'a>(self, argv: Argv<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let Places { first, last, step } = self;
        let last = if last < 0 { argv.len().saturating_add_signed(last) } else { last as usize };
        let mut rest = argv.get(first..=last).filter(|_| step > 0).unwrap_or_default();
        iter::from_fn(move || {
            let word = *rest.first()?;
            rest = rest.get(step..).unwrap_or_default();
            Some(word)
        })
    }
}

pub struct Command {
    /// In lower case; a subcommand's is `object|encoding`.
    pub name: &'static str,
    /// The number of arguments, the name included; if negative, the least number.
    pub arity: i32,
    pub keys: Places,
    pub members: Places,
    pub writes: bool,
    /// Runs at once inside MULTI, instead of being queued.
    pub immediate: bool,
    /// Runs before the client has authenticated.
    pub open: bool,
    /// Exists only for the log, to rebuild what no public command can.
    pub log_only: bool,
    pub subcommands: &'static [Command],
    pub handler: Handler,
}

impl Command {
    /// A command that changes no data, with one key as its first argument.
    pub const fn read(name: &'static str, arity: i32, handler: Handler) -> Self {
        Command {
            name,
            arity,
            keys: Places { first: 1, last: 1, step: 1 },
            members: Places::NONE,
            writes: false,
            immediate: false,
            open: false,
            log_only: false,
            subcommands: &[],
            handler,
        }
    }

    /// A command that may change data, with one key as its first argument.
    pub const fn write(name: &'static str, arity: i32, handler: Handler) -> Self {
        Command { writes: true, ..Self::read(name, arity, handler) }
    }

    /// A command that touches no key.
    pub const fn keyless(name: &'static str, arity: i32, handler: Handler) -> Self {
        Self::read(name, arity, handler).no_keys()
    }

    /// A command that does nothing without one of its subcommands.
    pub const fn container(name: &'static str, subcommands: &'static [Command]) -> Self {
        Self::keyless(name, -2, |_, _| unreachable!("a subcommand is always chosen"))
            .with_subcommands(subcommands)
    }

    pub const fn with_subcommands(self, subcommands: &'static [Command]) -> Self {
        Command { subcommands, ..self }
    }

    /// The keys at fixed places. They serve COMMAND and prefetching; nothing else relies on them.
    pub const fn keys(self, first: usize, last: isize, step: usize) -> Self {
        Command { keys: Places { first, last, step }, ..self }
    }

    /// Where the members or fields that it looks up most likely are. They serve prefetching alone.
    pub const fn members(self, first: usize, last: isize, step: usize) -> Self {
        Command { members: Places { first, last, step }, ..self }
    }

    pub const fn no_keys(self) -> Self {
        Command { keys: Places::NONE, ..self }
    }

    pub const fn immediate(self) -> Self {
        Command { immediate: true, ..self }
    }

    pub const fn open(self) -> Self {
        Command { open: true, ..self }
    }

    pub const fn log_only(self) -> Self {
        Command { log_only: true, ..self }
    }

    /// The command of this name, in any letter case.
    #[inline]
    pub fn named(name: &[u8]) -> Option<&'static Command> {
        let index = &*INDEX;
        let mut place = place_of(name);
        loop {
            let command = index[place % INDEX_SIZE]?;
            if command.name.len() == name.len()
                && command.name.bytes().zip(name).all(|(a, b)| a == b.to_ascii_lowercase())
            {
                return Some(command);
            }
            place += 1;
        }
    }

    /// The command itself or the subcommand that the request names, if the arity is right.
    #[inline]
    pub fn resolve(&'static self, argv: Argv) -> Result<&'static Command> {
        let command = match argv {
            [_, name, ..] if !self.subcommands.is_empty() => {
                let own_name = |it: &Command| &it.name.as_bytes()[self.name.len() + 1..];
                let found =
                    self.subcommands.iter().find(|it| own_name(it).eq_ignore_ascii_case(name));
                found.ok_or_else(|| Error::unknown_subcommand(argv))?
            }
            _ => self,
        };
        let wanted = command.arity.unsigned_abs() as usize;
        let fits = argv.len() == wanted || (command.arity < 0 && argv.len() > wanted);
        if fits { Ok(command) } else { Err(Error::arity(command.name)) }
    }
}

pub fn all() -> impl Iterator<Item = &'static Command> {
    FAMILIES.iter().copied().flatten()
}

const INDEX_SIZE: usize = 1024;

/// An open-addressed table, sparse enough that most names are found at the first try.
static INDEX: LazyLock<[Option<&Command>; INDEX_SIZE]> = LazyLock::new(|| {
    let mut index = [None; INDEX_SIZE];
    for command in all() {
        let mut places = (place_of(command.name.as_bytes())..).map(|place| place % INDEX_SIZE);
        let free = places.find(|&place| index[place].is_none());
        index[free.expect("the index has room")] = Some(command);
    }
    index
});

#[inline]
fn place_of(name: &[u8]) -> usize {
    let word = name.iter().take(10).fold(0, |word, byte| word << 6 | u64::from(byte & 31));
    (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - INDEX_SIZE.ilog2())) as usize
}
