//! Commands on keys of any type.

mod expire;
mod keys;
mod listing;
mod object;
mod sort;

use crate::engine::Command;
use crate::engine::args::TimeUnit::{Millis, Seconds, UnixMillis, UnixSeconds};
use expire::{expire, time_left};

pub const COMMANDS: &[Command] = &[
    Command::write("copy", -3, keys::copy).keys(1, 2, 1),
    Command::write("del", -2, keys::del).keys(1, -1, 1),
    Command::read("exists", -2, keys::exists).keys(1, -1, 1),
    Command::write("expire", -3, |ctx, argv| expire(ctx, argv, Seconds, "expire")),
    Command::write("expireat", -3, |ctx, argv| expire(ctx, argv, UnixSeconds, "expireat")),
    Command::read("expiretime", 2, |ctx, argv| time_left(ctx, argv, UnixSeconds)),
    Command::keyless("keys", 2, listing::keys),
    Command::write("move", 3, keys::move_key),
    Command::container("object", object::SUBCOMMANDS),
    Command::write("persist", 2, expire::persist),
    Command::write("pexpire", -3, |ctx, argv| expire(ctx, argv, Millis, "pexpire")),
    Command::write("pexpireat", -3, |ctx, argv| expire(ctx, argv, UnixMillis, "pexpireat")),
    Command::read("pexpiretime", 2, |ctx, argv| time_left(ctx, argv, UnixMillis)),
    Command::read("pttl", 2, |ctx, argv| time_left(ctx, argv, Millis)),
    Command::keyless("randomkey", 1, listing::randomkey),
    Command::write("rename", 3, keys::rename).keys(1, 2, 1),
    Command::write("renamenx", 3, keys::renamenx).keys(1, 2, 1),
    Command::keyless("scan", -2, listing::scan),
    Command::write("sort", -2, |ctx, argv| sort::sort(ctx, argv, true)),
    Command::read("sort_ro", -2, |ctx, argv| sort::sort(ctx, argv, false)),
    Command::read("touch", -2, keys::exists).keys(1, -1, 1),
    Command::read("ttl", 2, |ctx, argv| time_left(ctx, argv, Seconds)),
    Command::read("type", 2, keys::type_name),
    Command::write("unlink", -2, keys::unlink).keys(1, -1, 1),
];
