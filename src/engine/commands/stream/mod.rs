//! Streams and their consumer groups.

mod add;
mod claims;
mod entries;
mod groups;
mod ids;
mod info;
mod read;
mod restore;

use crate::engine::keyspace::{Edit, Keyspace};
use crate::engine::value::stream::{self, Group, References};
use crate::engine::{Argv, Command, Error, Result};
use crate::resp::Writer;
use crate::structures::stream::{Entry, Id, Stream as Entries};

type Stream = Box<stream::Stream>;

pub const COMMANDS: &[Command] = &[
    Command::write("xack", -4, groups::xack),
    Command::write("xackdel", -6, entries::xackdel),
    Command::write("xadd", -5, add::xadd),
    Command::write("xautoclaim", -6, claims::xautoclaim),
    Command::write("xcfgset", -2, add::xcfgset),
    Command::write("xclaim", -6, claims::xclaim),
    Command::write("xdel", -3, entries::xdel),
    Command::write("xdelex", -5, entries::xdelex),
    Command::container("xgroup", groups::XGROUP),
    Command::container("xinfo", info::XINFO),
    Command::read("xlen", 2, entries::xlen),
    Command::write("xnack", -7, claims::xnack),
    Command::read("xpending", -3, groups::xpending),
    Command::read("xrange", -4, entries::xrange),
    Command::read("xread", -4, read::xread).no_keys(),
    Command::write("xreadgroup", -7, read::xreadgroup).no_keys(),
    Command::container("xrestore", restore::XRESTORE).log_only(),
    Command::read("xrevrange", -4, entries::xrevrange),
    Command::write("xsetid", -3, add::xsetid),
    Command::write("xtrim", -4, add::xtrim),
];

/// Opens a stream that has the group.
fn edit_with_group<'a>(
    db: &'a mut Keyspace,
    key: &'a [u8],
    group: &[u8],
) -> Result<Edit<'a, Stream>> {
    let stream = db.edit::<Stream>(key)?.filter(|stream| stream.groups.get(group).is_some());
    stream.ok_or_else(|| no_key_or_group(key, group))
}

/// Changes a group, with its stream's entries in view. WATCH does not see it.
fn change_group<R>(
    mut stream: Edit<Stream>,
    name: &[u8],
    change: impl FnOnce(&mut Group, &Entries) -> R,
) -> R {
    let (group, entries) = stream.group_mut(name);
    let result = change(group, entries);
    stream.quietly();
    result
}

fn no_key_or_group(key: &[u8], group: &[u8]) -> Error {
    Error::quoting("NOGROUP No such key '{}' or consumer group '{}'", &[key, group])
}

fn no_group(key: &[u8], group: &[u8]) -> Error {
    Error::quoting("NOGROUP No such consumer group '{}' for key name '{}'", &[group, key])
}

fn subcommand_syntax(argv: Argv) -> Error {
    let template = "ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.";
    Error::quoting(template, &[argv[1], &argv[0].to_ascii_uppercase()])
}

fn references(keyword: &[u8]) -> Option<References> {
    References::ALL.into_iter().find(|it| it.keyword().as_bytes() == keyword)
}

impl Writer<'_> {
    fn id(&mut self, id: Id) {
        self.bulk(&id.text());
    }

    fn stream_entry(&mut self, entry: Entry) {
        self.array(2);
        self.id_and_fields(entry);
    }

    fn id_and_fields(&mut self, entry: Entry) {
        self.id(entry.id);
        let fields = entry.fields();
        self.array(fields.len() * 2);
        for (name, value) in fields {
            self.entry(name);
            self.entry(value);
        }
    }

    /// An array of as many items as there turn out to be, whose number it returns.
    fn array_of<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> usize {
        let (mark, mut len) = (self.mark(), 0);
        for item in items {
            write(self, item);
            len += 1;
        }
        self.insert(mark, |header| header.array(len));
        len
    }
}
