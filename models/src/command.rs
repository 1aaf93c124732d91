//! The table of commands.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::args::{Args, is_keyword};
use crate::call::Call;
use crate::commands::FAMILIES;
use crate::error::Outcome;
use crate::number::parse_integer;
use crate::{Bytes, Family};

type Run = fn(&mut Call, &mut Args) -> Outcome;
type FindKeys = fn(&[Bytes]) -> Vec<usize>;

/// What the models know of a command.
#[derive(Clone, Copy, Debug)]
pub struct Command {
    /// In lower case.
    pub name: &'static str,
    pub family: Family,
    /// How many words a request has, the name included; below 0, how many at least.
    pub arity: i32,
    /// It may change data.
    pub writes: bool,
    /// It may wait for a key.
    pub blocks: bool,
    /// Lower-case names, each with its own arity.
    pub subcommands: &'static [(&'static str, i32)],
    pub(crate) run: Run,
    /// The first key's position, the last one's (from the end if below 0), and the step.
    keys: (usize, isize, usize),
    /// The position of a number that says how many more keys follow it.
    key_count: Option<usize>,
    more_keys: Option<FindKeys>,
}

impl Command {
    /// A command that only reads. Its first argument is its one key, unless told otherwise.
    pub(crate) const fn read(name: &'static str, arity: i32, run: Run) -> Self {
        Command {
            name,
            family: Family::Generic,
            arity,
            writes: false,
            blocks: false,
            subcommands: &[],
            run,
            keys: (1, 1, 1),
            key_count: None,
            more_keys: None,
        }
    }

    pub(crate) const fn write(name: &'static str, arity: i32, run: Run) -> Self {
        Command { writes: true, ..Command::read(name, arity, run) }
    }

    pub(crate) const fn blocking(self) -> Self {
        Command { blocks: true, ..self }
    }

    pub(crate) const fn with_subcommands(
        self,
        subcommands: &'static [(&'static str, i32)],
    ) -> Self {
        Command { subcommands, ..self }
    }

    pub(crate) const fn keys(self, first: usize, last: isize, step: usize) -> Self {
        Command { keys: (first, last, step), ..self }
    }

    pub(crate) const fn no_keys(self) -> Self {
        self.keys(1, 0, 1)
    }

    /// Adds the keys that follow a count at this position.
    pub(crate) const fn counted_keys(self, position: usize) -> Self {
        Command { key_count: Some(position), ..self }
    }

    /// Adds the keys that a function finds in the whole request.
    pub(crate) const fn more_keys(self, find: FindKeys) -> Self {
        Command { more_keys: Some(find), ..self }
    }

    /// The position of every argument that is or might be a key, in a malformed request too.
    pub fn key_positions(&self, argv: &[Bytes]) -> Vec<usize> {
        let (first, last, step) = self.keys;
        let last = if last < 0 { argv.len().saturating_add_signed(last) } else { last as usize };
        let mut positions: Vec<usize> = (first..=last).step_by(step).collect();
        if let Some(at) = self.key_count {
            let count = argv.get(at).and_then(|text| parse_integer(text)).unwrap_or(0);
            positions.extend((at + 1..argv.len()).take(count.max(0) as usize));
        }
        positions.extend(self.more_keys.into_iter().flat_map(|find| find(argv)));
        positions.retain(|&position| position < argv.len());
        positions
    }

    /// Whether it counts its keys, and this request says that there are none.
    pub fn counts_no_keys(&self, argv: &[Bytes]) -> bool {
        self.key_count.and_then(|at| argv.get(at)).is_some_and(|count| count == b"0")
    }

    pub(crate) fn keys_in<'a>(
        &self,
        argv: &'a [Bytes],
    ) -> impl Iterator<Item = &'a Bytes> + use<'a> {
        self.key_positions(argv).into_iter().map(|position| &argv[position])
    }

    /// Whether this request of it could wait for a key.
    pub fn may_block(&self, argv: &[Bytes]) -> bool {
        self.blocks
            && (self.family != Family::Stream || argv.iter().any(|it| is_keyword(it, "BLOCK")))
    }

    /// Whether it can reach keys that its request does not name.
    pub fn reads_keyspace(&self) -> bool {
        matches!(
            self.name,
            "keys" | "scan" | "randomkey" | "dbsize" | "sort" | "sort_ro" | "flushdb" | "flushall"
        )
    }

    /// The type that its family works on, as TYPE names it.
    pub fn value_type(&self) -> Option<&'static str> {
        match self.family {
            Family::String | Family::Bitmap | Family::HyperLogLog => Some("string"),
            Family::Hash => Some("hash"),
            Family::List => Some("list"),
            Family::Set => Some("set"),
            Family::SortedSet | Family::Geo => Some("zset"),
            Family::Stream => Some("stream"),
            Family::Generic | Family::Transactions | Family::Connection | Family::Scan => None,
        }
    }
}

static TABLE: LazyLock<BTreeMap<Option<Name>, Command>> = LazyLock::new(|| {
    let mut table = BTreeMap::new();
    for &(family, commands) in FAMILIES {
        let entry = |&it: &Command| (fold(it.name.as_bytes()), Command { family, ..it });
        table.extend(commands.iter().map(entry));
    }
    table
});

/// A name in lower case, as numbers, and its length. Every request is looked up several times.
type Name = (u128, u128, usize);

fn fold(name: &[u8]) -> Option<Name> {
    let mut halves = [[0; 16]; 2];
    halves.as_flattened_mut().get_mut(..name.len())?.copy_from_slice(name);
    halves.as_flattened_mut().make_ascii_lowercase();
    Some((u128::from_be_bytes(halves[0]), u128::from_be_bytes(halves[1]), name.len()))
}

/// The command of that name, in any letter case.
pub fn command(name: &[u8]) -> Option<&'static Command> {
    TABLE.get(&fold(name))
}

/// Every command, by name.
pub fn commands() -> impl Iterator<Item = &'static Command> {
    TABLE.values()
}
