//! XRESTORE, the log's own command. It sets what a stream's dump cannot say in public commands.

use super::{Stream, change_group, edit_with_group, ids};
use crate::engine::value::stream::{Group, Holder, Idempotency, Pending, Record};
use crate::engine::{Argv, Command, Context, Error, Result, args};

pub const XRESTORE: &[Command] = &[
    Command::write("xrestore|stream", 4, stream),
    Command::write("xrestore|group", 6, group),
    Command::write("xrestore|consumer", 7, consumer),
    Command::write("xrestore|held", -8, held),
    Command::write("xrestore|released", -7, released),
    Command::write("xrestore|idempotency", 7, idempotency),
    Command::write("xrestore|messages", -7, messages),
];

fn natural(text: &[u8]) -> Result<i64> {
    args::integer_between(text, 0, i64::MAX)
}

/// A number that is -1 if unknown.
fn optional(text: &[u8]) -> Result<Option<i64>> {
    Ok(Some(args::integer(text)?).filter(|&number| number >= 0))
}

/// `key last-hole`
fn stream(ctx: &mut Context, argv: Argv) -> Result {
    ctx.db.edit_or_create::<Stream>(argv[2])?.history.last_hole = ids::strict(argv[3])?;
    Ok(())
}

/// `key group last-delivered entries-read`
fn group(ctx: &mut Context, argv: Argv) -> Result {
    let group = Group::new(ids::strict(argv[4])?, optional(argv[5])?.map(|read| read as u64));
    ctx.db.edit_or_create::<Stream>(argv[2])?.groups.insert(argv[3], group);
    Ok(())
}

/// `key group consumer seen-at active-at`
fn consumer(ctx: &mut Context, argv: Argv) -> Result {
    let (seen_at, active_at) = (natural(argv[5])?, optional(argv[6])?);
    change_group(edit_with_group(ctx.db, argv[2], argv[3])?, argv[3], |group, _| {
        let id = group.greet(argv[4], seen_at);
        group.consumer_mut(id).active_at = active_at;
    });
    Ok(())
}

/// `key group consumer [id deliveries since ...]`
fn held(ctx: &mut Context, argv: Argv) -> Result {
    change_group(edit_with_group(ctx.db, argv[2], argv[3])?, argv[3], |group, _| {
        let seen_at = group.consumer_named(argv[4]).ok_or(Error::SYNTAX)?.seen_at;
        let id = group.greet(argv[4], seen_at);
        pending(group, &argv[5..], |since| Holder::Consumer { id, since })
    })
}

/// `key group [id deliveries turn ...]`
fn released(ctx: &mut Context, argv: Argv) -> Result {
    change_group(edit_with_group(ctx.db, argv[2], argv[3])?, argv[3], |group, _| {
        pending(group, &argv[4..], |turn| Holder::Nobody { turn })
    })
}

fn pending(group: &mut Group, words: Argv, holder: impl Fn(i64) -> Holder) -> Result {
    for item in words.chunks(3) {
        let [id, deliveries, age] = item else { return Err(Error::SYNTAX) };
        let pending = Pending { holder: holder(natural(age)?), deliveries: natural(deliveries)? };
        group.set(ids::strict(id)?, pending);
    }
    Ok(())
}

/// `key seconds capacity added duplicates`
fn idempotency(ctx: &mut Context, argv: Argv) -> Result {
    let mut restored = Idempotency::default();
    let capacity = args::integer_between(argv[4], 1, Idempotency::MAX_CAPACITY)? as usize;
    restored.configure(args::integer_between(argv[3], 1, Idempotency::MAX_SECONDS)?, capacity);
    (restored.added, restored.duplicates) = (natural(argv[5])? as u64, natural(argv[6])? as u64);
    ctx.db.edit_or_create::<Stream>(argv[2])?.idempotency = Some(restored.into());
    Ok(())
}

/// `key [producer message id added-at ...]`
fn messages(ctx: &mut Context, argv: Argv) -> Result {
    let mut stream = ctx.db.edit_or_create::<Stream>(argv[2])?;
    for item in argv[3..].chunks(4) {
        let [producer, message, id, added_at] = *item else { return Err(Error::SYNTAX) };
        let (entry, added_at) = (ids::strict(id)?, natural(added_at)?);
        let record = Record { producer: producer.into(), message: message.into(), entry, added_at };
        stream.idempotency.get_or_insert_default().remember(record);
    }
    Ok(())
}
