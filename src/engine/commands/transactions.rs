//! MULTI, EXEC and WATCH.

use crate::engine::session::Transaction;
use crate::engine::{Argv, Command, Context, Error, Result};

pub const COMMANDS: &[Command] = &[
    Command::keyless("discard", 1, discard).immediate(),
    Command::keyless("exec", 1, exec).immediate(),
    Command::keyless("multi", 1, multi).immediate(),
    Command::keyless("unwatch", 1, unwatch),
    Command::read("watch", -2, watch).keys(1, -1, 1).immediate(),
];

fn multi(ctx: &mut Context, _: Argv) -> Result {
    if ctx.session.transaction.is_some() {
        return Err(Error::new("ERR MULTI calls can not be nested"));
    }
    ctx.session.transaction = Some(Transaction::default());
    ctx.reply.ok();
    Ok(())
}

fn discard(ctx: &mut Context, _: Argv) -> Result {
    if ctx.session.transaction.is_none() {
        return Err(Error::new("ERR DISCARD without MULTI"));
    }
    ctx.session.end_transaction(ctx.db);
    ctx.reply.ok();
    Ok(())
}

fn exec(ctx: &mut Context, _: Argv) -> Result {
    let queue = ctx.session.transaction.take().ok_or(Error::new("ERR EXEC without MULTI"))?;
    let tripped = ctx.session.unwatch(ctx.db);
    if queue.spoiled {
        return Err(Error::new("EXECABORT Transaction discarded because of previous errors."));
    }
    if tripped {
        ctx.reply.null_array();
        return Ok(());
    }
    ctx.may_block = false;
    ctx.reply.array(queue.commands.len());
    let (mut words, mut argv) = (queue.words.iter(), Vec::new());
    for &(command, count) in &queue.commands {
        argv.clear();
        argv.extend(words.by_ref().take(count));
        ctx.run(command, &argv);
    }
    Ok(())
}

fn watch(ctx: &mut Context, argv: Argv) -> Result {
    if ctx.session.transaction.is_some() {
        return Err(Error::new("ERR WATCH inside MULTI is not allowed"));
    }
    for &key in &argv[1..] {
        ctx.session
            .watches
            .entry((ctx.session.db, key.into()))
            .or_insert_with(|| ctx.db.watch(key));
    }
    ctx.reply.ok();
    Ok(())
}

fn unwatch(ctx: &mut Context, _: Argv) -> Result {
    ctx.session.unwatch(ctx.db);
    ctx.reply.ok();
    Ok(())
}
