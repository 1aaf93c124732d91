//! Commands on the server as a whole.

mod catalog;
mod config;
mod info;

pub use catalog::{help, help_text};

use crate::engine::args::{Args, Keyword};
use crate::engine::{Argv, Command, Context, DATABASES, Error, Keyspace, Result};

pub const COMMANDS: &[Command] = &[
    Command::keyless("bgrewriteaof", 1, bgrewriteaof),
    Command::keyless("command", -1, catalog::info).with_subcommands(catalog::COMMANDS),
    Command::container("config", config::COMMANDS),
    Command::keyless("dbsize", 1, dbsize),
    Command::write("flushall", -1, flushall).no_keys(),
    Command::write("flushdb", -1, flushdb).no_keys(),
    Command::keyless("info", -1, info::info),
    Command::keyless("shutdown", -1, shutdown).immediate(),
    Command::keyless("time", 1, time),
];

fn dbsize(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.integer(count_keys(ctx.db));
    Ok(())
}

/// Exact, unless more than about a thousand keys are due.
fn count_keys(db: &mut Keyspace) -> usize {
    db.expire_some(&mut 1024);
    db.table().len()
}

fn flushdb(ctx: &mut Context, argv: Argv) -> Result {
    flush(ctx, argv, [ctx.session.db])
}

fn flushall(ctx: &mut Context, argv: Argv) -> Result {
    flush(ctx, argv, 0..DATABASES)
}

fn flush(ctx: &mut Context, argv: Argv, databases: impl IntoIterator<Item = usize>) -> Result {
    let mut args = Args(&argv[1..]);
    let later = !args.accept("SYNC") && args.accept("ASYNC");
    args.end()?;
    for db in databases {
        let items = ctx.db.within(db, Keyspace::flush);
        if later && !items.is_empty() {
            ctx.status.dispose_of(items);
        }
    }
    ctx.reply.ok();
    Ok(())
}

fn time(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.array(2);
    ctx.reply.bulk_integer(ctx.now.div_euclid(1000));
    ctx.reply.bulk_integer(ctx.now.rem_euclid(1000) * 1000);
    Ok(())
}

/// The options change nothing: the log is always complete, and there are no replicas to wait for.
fn shutdown(ctx: &mut Context, argv: Argv) -> Result {
    if let Some(queue) = &mut ctx.session.transaction {
        queue.spoil();
        return Err(Error::new("ERR Command not allowed inside a transaction"));
    }
    let known =
        |word: &&[u8]| matches!(&*Keyword::new(word), b"NOSAVE" | b"SAVE" | b"NOW" | b"FORCE");
    if !argv[1..].iter().all(known) {
        return Err(Error::SYNTAX);
    }
    ctx.status.shutdown_requested = true;
    ctx.session.closing = true;
    Ok(())
}

fn bgrewriteaof(ctx: &mut Context, _: Argv) -> Result {
    if !ctx.db.is_recording() {
        return Err(Error::new("ERR there is no log to rewrite: appendonly is off"));
    }
    if ctx.status.log.compacting {
        return Err(Error::new("ERR Background append only file rewriting already in progress"));
    }
    ctx.status.log.compacting = true;
    ctx.reply.simple("Background append only file rewriting started");
    Ok(())
}
