//! XINFO.

use super::{Stream, no_group, subcommand_syntax};
use crate::engine::args::{self, Keyword};
use crate::engine::commands::admin::help_text;
use crate::engine::value::stream::{Consumer, Group, Idempotency};
use crate::engine::{Argv, Command, Context, Error, Result};
use crate::resp::Writer;
use crate::structures::stream::Id;

pub const XINFO: &[Command] = &[
    Command::read("xinfo|consumers", 4, consumers).keys(2, 2, 1),
    Command::read("xinfo|groups", 3, groups).keys(2, 2, 1),
    Command::keyless("xinfo|help", 2, |ctx, _| help_text(ctx, HELP)),
    Command::read("xinfo|stream", -3, stream).keys(2, 2, 1),
];

const HELP: &[&str] =
    &["XINFO CONSUMERS key group", "XINFO GROUPS key", "XINFO STREAM key [FULL [COUNT count]]"];

/// How much of each list FULL shows without COUNT.
const SHOWN: usize = 10;

impl Writer<'_> {
    /// Starts a field of a record.
    fn field(&mut self, name: &str) -> &mut Self {
        self.bulk(name.as_bytes());
        self
    }

    fn or_null<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        match value {
            Some(value) => write(self, value),
            None => self.null(),
        }
    }
}

fn consumers(ctx: &mut Context, argv: Argv) -> Result {
    let stream = ctx.db.get::<Stream>(argv[2])?.ok_or(Error::NO_SUCH_KEY)?;
    let group = stream.groups.get(argv[3]).ok_or_else(|| no_group(argv[2], argv[3]))?;
    let ago = |time: i64| (ctx.now - time).max(0);
    ctx.reply.array_of(group.consumers(), |reply, consumer| {
        reply.map(4);
        reply.field("name").bulk(&consumer.name);
        reply.field("pending").integer(consumer.pending().len());
        reply.field("idle").integer(ago(consumer.seen_at));
        reply.field("inactive").integer(consumer.active_at.map_or(-1, ago));
    });
    Ok(())
}

fn groups(ctx: &mut Context, argv: Argv) -> Result {
    let stream = ctx.db.get::<Stream>(argv[2])?.ok_or(Error::NO_SUCH_KEY)?;
    ctx.reply.array_of(stream.groups.iter(), |reply, named| {
        let group = named.value();
        reply.map(6);
        reply.field("name").bulk(&named.key());
        reply.field("consumers").integer(group.consumer_count());
        reply.field("pending").integer(group.pending().len());
        progress(reply, stream, group);
    });
    Ok(())
}

/// Three fields.
fn progress(reply: &mut Writer, stream: &Stream, group: &Group) {
    reply.field("last-delivered-id").id(group.last_delivered);
    reply.field("entries-read").or_null(group.entries_read, Writer::integer);
    reply.field("lag").or_null(stream.lag(group), Writer::integer);
}

fn stream(ctx: &mut Context, argv: Argv) -> Result {
    let stream = ctx.db.get::<Stream>(argv[2])?.ok_or(Error::NO_SUCH_KEY)?;
    let is = |word: &[u8], keyword: &[u8]| &*Keyword::new(word) == keyword;
    let shown = match argv[3..] {
        [] => None,
        [full] if is(full, b"FULL") => Some(SHOWN),
        [full, count, n] if is(full, b"FULL") && is(count, b"COUNT") => match args::integer(n)? {
            0 => Some(usize::MAX),
            n => Some(n.try_into().unwrap_or(SHOWN)),
        },
        _ => return Err(subcommand_syntax(argv)),
    };
    let (reply, entries) = (&mut ctx.reply, &stream.entries);
    reply.map(if shown.is_some() { 15 } else { 16 });
    reply.field("length").integer(entries.len());
    reply.field("radix-tree-keys").integer(entries.block_count());
    reply.field("radix-tree-nodes").integer(entries.node_count());
    reply.field("last-generated-id").id(stream.history.last_id);
    reply.field("max-deleted-entry-id").id(stream.history.max_deleted);
    reply.field("entries-added").integer(stream.history.added);
    reply.field("recorded-first-entry-id").id(entries.first().map_or(Id::MIN, |first| first.id));
    idempotency(reply, stream.idempotency.as_deref().unwrap_or(&Idempotency::default()), ctx.now);
    if let Some(shown) = shown {
        reply.field("entries").array_of(entries.up_from(Id::MIN).take(shown), Writer::stream_entry);
        reply.field("groups").array_of(stream.groups.iter(), |reply, named| {
            full_group(reply, stream, &named.key(), named.value(), shown);
        });
    } else {
        reply.field("groups").integer(stream.groups.len());
        reply.field("first-entry").or_null(entries.first(), Writer::stream_entry);
        reply.field("last-entry").or_null(entries.last(), Writer::stream_entry);
    }
    Ok(())
}

/// Six fields.
fn idempotency(reply: &mut Writer, idempotency: &Idempotency, now: i64) {
    let (producers, messages) = idempotency.tracked(now);
    reply.field("idmp-duration").integer(idempotency.seconds);
    reply.field("idmp-maxsize").integer(idempotency.capacity);
    reply.field("pids-tracked").integer(producers);
    reply.field("iids-tracked").integer(messages);
    reply.field("iids-added").integer(idempotency.added);
    reply.field("iids-duplicates").integer(idempotency.duplicates);
}

fn full_group(reply: &mut Writer, stream: &Stream, name: &[u8], group: &Group, shown: usize) {
    let held: usize = group.consumers().map(|consumer| consumer.pending().len()).sum();
    reply.map(8);
    reply.field("name").bulk(name);
    progress(reply, stream, group);
    reply.field("pel-count").integer(group.pending().len());
    reply.field("nacked-count").integer(group.pending().len() - held);
    reply.field("pending").array_of(group.pending().iter().take(shown), |reply, (&id, pending)| {
        reply.array(4);
        reply.id(id);
        reply.bulk(group.name_of(pending.holder));
        reply.integer(pending.holder.since());
        reply.integer(pending.deliveries);
    });
    reply.field("consumers").array_of(group.consumers(), |reply, consumer| {
        full_consumer(reply, group, consumer, shown);
    });
}

fn full_consumer(reply: &mut Writer, group: &Group, consumer: &Consumer, shown: usize) {
    reply.map(5);
    reply.field("name").bulk(&consumer.name);
    reply.field("seen-time").integer(consumer.seen_at);
    reply.field("active-time").integer(consumer.active_at.unwrap_or(-1));
    reply.field("pel-count").integer(consumer.pending().len());
    reply.field("pending").array_of(consumer.pending().iter().take(shown), |reply, id| {
        let pending = group.pending()[id];
        reply.array(3);
        reply.id(*id);
        reply.integer(pending.holder.since());
        reply.integer(pending.deliveries);
    });
}
