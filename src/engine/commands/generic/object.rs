//! OBJECT. The engine neither shares nor evicts values, so it tracks no references or accesses.

use crate::engine::commands::admin::help_text;
use crate::engine::{Argv, Command, Context, Error, Result};

pub const SUBCOMMANDS: &[Command] = &[
    Command::read("object|encoding", 3, encoding).keys(2, 2, 1),
    Command::read("object|freq", 3, |ctx, argv| constant(ctx, argv, Err(NO_LFU))).keys(2, 2, 1),
    Command::keyless("object|help", 2, |ctx, _| help_text(ctx, HELP)),
    Command::read("object|idletime", 3, |ctx, argv| constant(ctx, argv, Ok(0))).keys(2, 2, 1),
    Command::read("object|refcount", 3, |ctx, argv| constant(ctx, argv, Ok(1))).keys(2, 2, 1),
];

const HELP: &[&str] = &[
    "OBJECT ENCODING <key>: how the value is stored.",
    "OBJECT FREQ <key>: an error, since accesses are not counted.",
    "OBJECT IDLETIME <key>: always 0.",
    "OBJECT REFCOUNT <key>: always 1.",
];

const NO_LFU: Error = Error::new(
    "ERR An LFU maxmemory policy is not selected, access frequency not tracked. Please note that \
     when switching between policies at runtime LRU and LFU data will take some time to adjust.",
);

fn encoding(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.bulk_or_null(ctx.db.item(argv[2]).map(|item| item.encoding().as_bytes()));
    Ok(())
}

/// Gives the same answer for every key that exists.
fn constant(ctx: &mut Context, argv: Argv, answer: Result<i64>) -> Result {
    match ctx.db.item(argv[2]) {
        Some(_) => ctx.reply.integer(answer?),
        None => ctx.reply.null(),
    }
    Ok(())
}
