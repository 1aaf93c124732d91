//! Commands on keys of any type.

mod expire;
mod keys;
mod scan;
mod sort;

pub use scan::scan_collection;

use crate::Command;
use crate::time::TimeForm::{Ex, ExAt, Px, PxAt};
use expire::{expire, time_left};

const OBJECT: &[(&str, i32)] =
    &[("encoding", 3), ("freq", 3), ("help", 2), ("idletime", 3), ("refcount", 3)];

pub const COMMANDS: &[Command] = &[
    Command::write("copy", -3, keys::copy).keys(1, 2, 1),
    Command::write("del", -2, keys::del).keys(1, -1, 1),
    Command::read("exists", -2, keys::exists).keys(1, -1, 1),
    Command::write("expire", -3, |call, args| expire(call, args, Ex)),
    Command::write("expireat", -3, |call, args| expire(call, args, ExAt)),
    Command::read("expiretime", 2, |call, args| time_left(call, args, ExAt)),
    Command::read("keys", 2, keys::keys).no_keys(),
    Command::write("move", 3, keys::move_key),
    Command::read("object", -2, keys::object).keys(2, 2, 1).with_subcommands(OBJECT),
    Command::write("persist", 2, expire::persist),
    Command::write("pexpire", -3, |call, args| expire(call, args, Px)),
    Command::write("pexpireat", -3, |call, args| expire(call, args, PxAt)),
    Command::read("pexpiretime", 2, |call, args| time_left(call, args, PxAt)),
    Command::read("pttl", 2, |call, args| time_left(call, args, Px)),
    Command::read("randomkey", 1, keys::randomkey).no_keys(),
    Command::write("rename", 3, keys::rename).keys(1, 2, 1),
    Command::write("renamenx", 3, keys::renamenx).keys(1, 2, 1),
    Command::read("scan", -2, scan::scan).no_keys(),
    Command::write("sort", -2, sort::sort).more_keys(sort::destinations),
    Command::read("sort_ro", -2, sort::sort),
    Command::read("touch", -2, keys::exists).keys(1, -1, 1),
    Command::read("ttl", 2, |call, args| time_left(call, args, Ex)),
    Command::read("type", 2, keys::type_name),
    Command::write("unlink", -2, keys::del).keys(1, -1, 1),
];
