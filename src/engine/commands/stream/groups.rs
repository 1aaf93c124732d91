//! Managing groups and consumers, acknowledging, and listing what is pending.

use super::{Stream, change_group, ids, no_group, no_key_or_group, subcommand_syntax};
use crate::engine::args::{self, Args};
use crate::engine::commands::admin::help_text;
use crate::engine::keyspace::{Edit, Keyspace};
use crate::engine::value::stream::{Group, Holder, Pending};
use crate::engine::{Argv, Command, Context, Error, Result};
use crate::resp::Writer;
use crate::structures::stream::Id;

pub const XGROUP: &[Command] = &[
    Command::write("xgroup|create", -5, create).keys(2, 2, 1),
    Command::write("xgroup|createconsumer", 5, create_consumer).keys(2, 2, 1),
    Command::write("xgroup|delconsumer", 5, delete_consumer).keys(2, 2, 1),
    Command::write("xgroup|destroy", 4, destroy).keys(2, 2, 1),
    Command::keyless("xgroup|help", 2, |ctx, _| help_text(ctx, HELP)),
    Command::write("xgroup|setid", -5, set_id).keys(2, 2, 1),
];

const HELP: &[&str] = &[
    "XGROUP CREATE key group id|$ [MKSTREAM] [ENTRIESREAD count]",
    "XGROUP CREATECONSUMER key group consumer",
    "XGROUP DELCONSUMER key group consumer",
    "XGROUP DESTROY key group",
    "XGROUP SETID key group id|$ [ENTRIESREAD count]",
];

const KEY_REQUIRED: Error = Error::new(
    "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use \
     the MKSTREAM option to create an empty stream automatically.",
);

fn create(ctx: &mut Context, argv: Argv) -> Result {
    let (mkstream, read) = placement(argv, true)?;
    let mut stream = ctx.db.edit_or_create::<Stream>(argv[2])?;
    if stream.is_new() && !mkstream {
        return Err(KEY_REQUIRED);
    }
    if argv.len() > 8 {
        return Err(subcommand_syntax(argv));
    }
    let id = if argv[4] == b"$" { stream.history.last_id } else { ids::strict(argv[4])? };
    if stream.groups.get(argv[3]).is_some() {
        return Err(Error::new("BUSYGROUP Consumer Group name already exists"));
    }
    let group = Group::new(id, read.map(|read| read.min(stream.history.added)));
    stream.groups.insert(argv[3], group);
    stream.quietly();
    ctx.reply.ok();
    Ok(())
}

fn set_id(ctx: &mut Context, argv: Argv) -> Result {
    let (_, read) = placement(argv, false)?;
    let mut stream = edit_existing(ctx.db, argv)?;
    stream.feeds_waiters();
    if argv.len() > 7 {
        return Err(subcommand_syntax(argv));
    }
    let id = if argv[4] == b"$" { stream.history.last_id } else { ids::bound(argv[4], 0)? };
    let read = read.map(|read| read.min(stream.history.added));
    change_group(stream, argv[3], |group, _| {
        (group.last_delivered, group.entries_read) = (id, read)
    });
    ctx.reply.ok();
    Ok(())
}

/// MKSTREAM and ENTRIESREAD.
fn placement(argv: Argv, creating: bool) -> Result<(bool, Option<u64>)> {
    let (mut mkstream, mut read) = (false, None);
    let mut args = Args(&argv[5..]);
    while let Some(keyword) = args.keyword() {
        match (&*keyword, args.0.len()) {
            (b"MKSTREAM", _) if creating => mkstream = true,
            (b"ENTRIESREAD", 1..) => match args.integer()? {
                ..-1 => return Err(Error::new("ERR value for ENTRIESREAD must be positive or -1")),
                count => read = count.try_into().ok(),
            },
            _ => return Err(subcommand_syntax(argv)),
        }
    }
    Ok((mkstream, read))
}

fn destroy(ctx: &mut Context, argv: Argv) -> Result {
    let mut stream = ctx.db.edit::<Stream>(argv[2])?.ok_or(KEY_REQUIRED)?;
    let found = stream.groups.get(argv[3]).is_some();
    if found {
        stream.groups.remove(argv[3]);
        stream.quietly();
    }
    ctx.reply.integer(found);
    Ok(())
}

fn create_consumer(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(change_group(edit_existing(ctx.db, argv)?, argv[3], |group, _| {
        group.consumer_named(argv[4]).is_none().then(|| group.greet(argv[4], ctx.now)).is_some()
    }));
    Ok(())
}

fn delete_consumer(ctx: &mut Context, argv: Argv) -> Result {
    let held =
        change_group(edit_existing(ctx.db, argv)?, argv[3], |group, _| group.dismiss(argv[4]));
    ctx.reply.integer(held.unwrap_or(0));
    Ok(())
}

fn edit_existing<'a>(db: &'a mut Keyspace, argv: Argv<'a>) -> Result<Edit<'a, Stream>> {
    let stream = db.edit::<Stream>(argv[2])?.ok_or(KEY_REQUIRED)?;
    stream.groups.get(argv[3]).ok_or_else(|| no_group(argv[2], argv[3]))?;
    Ok(stream)
}

pub fn xack(ctx: &mut Context, argv: Argv) -> Result {
    let mut count = 0;
    if let Some(stream) =
        ctx.db.edit::<Stream>(argv[1])?.filter(|it| it.groups.get(argv[2]).is_some())
    {
        let ids = ids::all(&argv[3..])?;
        count =
            change_group(stream, argv[2], |group, _| ids.filter_map(|id| group.remove(id)).count());
    }
    ctx.reply.integer(count);
    Ok(())
}

pub fn xpending(ctx: &mut Context, argv: Argv) -> Result {
    let listing = (argv.len() > 3).then(|| Listing::parse(&argv[3..])).transpose()?;
    let group = ctx.db.get::<Stream>(argv[1])?.and_then(|stream| stream.groups.get(argv[2]));
    let group = group.ok_or_else(|| no_key_or_group(argv[1], argv[2]))?;
    match listing {
        Some(listing) => listing.write(&mut ctx.reply, group, ctx.now),
        None => summarize(&mut ctx.reply, group),
    }
    Ok(())
}

fn summarize(reply: &mut Writer, group: &Group) {
    let ids = group.pending().keys();
    reply.array(4);
    reply.integer(ids.len());
    let Some((&first, &last)) = ids.clone().next().zip(ids.clone().next_back()) else {
        reply.null();
        reply.null();
        return reply.null_array();
    };
    reply.id(first);
    reply.id(last);
    reply.array_of(group.consumers().filter(|it| !it.pending().is_empty()), |reply, consumer| {
        reply.array(2);
        reply.bulk(&consumer.name);
        reply.bulk_integer(consumer.pending().len());
    });
}

/// The long form of XPENDING.
struct Listing<'a> {
    min_idle: i64,
    start: Id,
    end: Id,
    count: usize,
    consumer: Option<&'a [u8]>,
}

impl<'a> Listing<'a> {
    fn parse(words: Argv<'a>) -> Result<Self> {
        if !(3..=6).contains(&words.len()) {
            return Err(Error::SYNTAX);
        }
        let mut args = Args(words);
        let min_idle = if args.accept("IDLE") { args.integer()? } else { 0 };
        let [start, end, count, rest @ ..] = args.0 else { return Err(Error::SYNTAX) };
        let count = args::integer(count)?.try_into().unwrap_or(0);
        let consumer = rest.first().copied();
        Ok(Listing { min_idle, start: ids::start(start)?, end: ids::end(end)?, count, consumer })
    }

    fn write(&self, reply: &mut Writer, group: &Group, now: i64) {
        let Some(name) = self.consumer else {
            return self.write_some(reply, group, now, group.pending().range(self.start..));
        };
        let held =
            group.consumer_named(name).into_iter().flat_map(|it| it.pending().range(self.start..));
        self.write_some(reply, group, now, held.map(|id| (id, &group.pending()[id])));
    }

    fn write_some<'g>(
        &self,
        reply: &mut Writer,
        group: &Group,
        now: i64,
        pending: impl Iterator<Item = (&'g Id, &'g Pending)>,
    ) {
        let in_range = pending.take_while(|&(&id, _)| id <= self.end);
        let idle = in_range.filter(|(_, it)| it.holder.is_idle_for(self.min_idle, now));
        reply.array_of(idle.take(self.count), |reply, (&id, pending)| {
            reply.array(4);
            reply.id(id);
            reply.bulk(group.name_of(pending.holder));
            reply.integer(match pending.holder {
                Holder::Consumer { .. } => pending.holder.idle(now),
                Holder::Nobody { .. } => -1,
            });
            reply.integer(pending.deliveries);
        });
    }
}
