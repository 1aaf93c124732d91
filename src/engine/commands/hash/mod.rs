//! Commands on hashes.

mod deadlines;

use crate::engine::args::TimeUnit::{Millis, Seconds, UnixMillis, UnixSeconds};
use crate::engine::args::{self, ScanOptions, Scanned};
use crate::engine::float::LongDouble;
use crate::engine::picks::Picks;
use crate::engine::value::hash::{Field, Hash, Layout};
use crate::engine::{Argv, Command, Context, Error, Keyspace, Result};
use crate::resp::Writer;
use crate::structures::decimal;
use crate::structures::listpack::{Entry, Listpack};
use deadlines::{expire, time_left};

pub const COMMANDS: &[Command] = &[
    Command::write("hdel", -3, hdel).members(2, -1, 1),
    Command::read("hexists", 3, hexists).members(2, 2, 1),
    Command::write("hexpire", -6, |ctx, argv| expire(ctx, argv, Seconds)).members(5, -1, 1),
    Command::write("hexpireat", -6, |ctx, argv| expire(ctx, argv, UnixSeconds)).members(5, -1, 1),
    Command::read("hexpiretime", -5, |ctx, argv| time_left(ctx, argv, UnixSeconds))
        .members(4, -1, 1),
    Command::read("hget", 3, hget).members(2, 2, 1),
    Command::read("hgetall", 2, hgetall),
    Command::write("hgetdel", -5, deadlines::hgetdel).members(4, -1, 1),
    Command::write("hgetex", -5, deadlines::hgetex).members(4, -1, 1),
    Command::write("hincrby", 4, hincrby).members(2, 2, 1),
    Command::write("hincrbyfloat", 4, hincrbyfloat).members(2, 2, 1),
    Command::read("hkeys", 2, |ctx, argv| column(ctx, argv, |field| field.name)),
    Command::read("hlen", 2, hlen),
    Command::read("hmget", -3, hmget).members(2, -1, 1),
    Command::write("hmset", -4, |ctx, argv| set(ctx, argv, "hmset").map(|_| ctx.reply.ok()))
        .members(2, -1, 2),
    Command::write("hpersist", -5, deadlines::hpersist).members(4, -1, 1),
    Command::write("hpexpire", -6, |ctx, argv| expire(ctx, argv, Millis)).members(5, -1, 1),
    Command::write("hpexpireat", -6, |ctx, argv| expire(ctx, argv, UnixMillis)).members(5, -1, 1),
    Command::read("hpexpiretime", -5, |ctx, argv| time_left(ctx, argv, UnixMillis))
        .members(4, -1, 1),
    Command::read("hpttl", -5, |ctx, argv| time_left(ctx, argv, Millis)).members(4, -1, 1),
    Command::read("hrandfield", -2, hrandfield),
    Command::read("hscan", -3, hscan),
    Command::write("hset", -4, |ctx, argv| {
        set(ctx, argv, "hset").map(|new| ctx.reply.integer(new))
    })
    .members(2, -1, 2),
    Command::write("hsetex", -6, deadlines::hsetex).members(4, -1, 2),
    Command::write("hsetnx", 4, hsetnx).members(2, 2, 1),
    Command::read("hstrlen", 3, hstrlen).members(2, 2, 1),
    Command::read("httl", -5, |ctx, argv| time_left(ctx, argv, Seconds)).members(4, -1, 1),
    Command::read("hvals", 2, |ctx, argv| column(ctx, argv, |field| field.value)),
];

/// What a missing key reads as.
static EMPTY: Hash = Hash::Pairs(Listpack::new());

#[inline]
fn read<'a>(db: &'a mut Keyspace, key: &[u8]) -> Result<&'a Hash> {
    Ok(db.get(key)?.unwrap_or(&EMPTY))
}

#[inline]
fn write_value(reply: &mut Writer, field: Option<Field>) {
    match field {
        Some(field) => reply.entry(field.value),
        None => reply.null(),
    }
}

/// Sets the pairs and returns how many fields are new.
fn set(ctx: &mut Context, argv: Argv, name: &str) -> Result<usize> {
    let (pairs, []) = argv[2..].as_chunks() else { return Err(Error::arity(name)) };
    let hash = &mut *ctx.db.edit_or_create::<Hash>(argv[1])?;
    let len = hash.len();
    hash.expect(pairs.len(), ctx.config);
    for &pair @ [name, _] in pairs {
        hash.put(hash.find(name), pair, None, ctx.config);
    }
    Ok(hash.len() - len)
}

fn hsetnx(ctx: &mut Context, argv: Argv) -> Result {
    let mut hash = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let place = hash.find(argv[2]);
    if !place.exists() {
        hash.put(place, [argv[2], argv[3]], None, ctx.config);
    }
    ctx.reply.integer(!place.exists());
    Ok(())
}

fn hincrby(ctx: &mut Context, argv: Argv) -> Result {
    let increment = args::integer(argv[3])?;
    let mut hash = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let place = hash.find(argv[2]);
    let field = hash.at(place);
    let old = match field.map_or(Entry::Int(0), |field| field.value) {
        Entry::Int(old) => old,
        Entry::Bytes(text) => {
            decimal::parse(text).ok_or(Error::new("ERR hash value is not an integer"))?
        }
    };
    let sum = old.checked_add(increment).ok_or(Error::OVERFLOW)?;
    let deadline = field.and_then(|field| field.deadline);
    hash.put(place, [argv[2], itoa::Buffer::new().format(sum).as_bytes()], deadline, ctx.config);
    ctx.reply.integer(sum);
    Ok(())
}

fn hincrbyfloat(ctx: &mut Context, argv: Argv) -> Result {
    let increment = LongDouble::parse(argv[3]).ok_or(Error::NOT_FLOAT)?;
    if !increment.is_finite() {
        return Err(Error::new("ERR value is NaN or Infinity"));
    }
    let mut hash = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let place = hash.find(argv[2]);
    let field = hash.at(place);
    let old = field.map_or(Some(LongDouble::ZERO), |field| LongDouble::parse(&field.value.text()));
    let sum = old.ok_or(Error::new("ERR hash value is not a float"))?.checked_add(increment);
    let text = sum.ok_or(Error::new("ERR increment would produce NaN or Infinity"))?.to_text();
    let deadline = field.and_then(|field| field.deadline);
    hash.put(place, [argv[2], &text], deadline, ctx.config);
    ctx.reply.bulk(&text);
    Ok(())
}

fn hdel(ctx: &mut Context, argv: Argv) -> Result {
    let removed = ctx.db.edit::<Hash>(argv[1])?.map_or(0, |mut edit| {
        let hash = &mut *edit;
        let removed = argv[2..].iter().filter(|name| hash.remove(hash.find(name))).count();
        edit.changed_if(removed > 0);
        removed
    });
    ctx.reply.integer(removed);
    Ok(())
}

fn hget(ctx: &mut Context, argv: Argv) -> Result {
    write_value(&mut ctx.reply, read(ctx.db, argv[1])?.get(argv[2]));
    Ok(())
}

fn hmget(ctx: &mut Context, argv: Argv) -> Result {
    write_values(&mut ctx.reply, read(ctx.db, argv[1])?, &argv[2..]);
    Ok(())
}

fn write_values(reply: &mut Writer, hash: &Hash, names: Argv) {
    reply.array(names.len());
    names.iter().for_each(|name| write_value(reply, hash.get(name)));
}

fn hexists(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(read(ctx.db, argv[1])?.find(argv[2]).exists());
    Ok(())
}

fn hstrlen(ctx: &mut Context, argv: Argv) -> Result {
    let field = read(ctx.db, argv[1])?.get(argv[2]);
    ctx.reply.integer(field.map_or(0, |field| field.value.text().len()));
    Ok(())
}

fn hlen(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(read(ctx.db, argv[1])?.len());
    Ok(())
}

fn hgetall(ctx: &mut Context, argv: Argv) -> Result {
    let hash = read(ctx.db, argv[1])?;
    ctx.reply.map(hash.len());
    hash.for_each(|field| {
        ctx.reply.entry(field.name);
        ctx.reply.entry(field.value);
    });
    Ok(())
}

fn column(ctx: &mut Context, argv: Argv, part: impl Fn(Field) -> Entry) -> Result {
    let hash = read(ctx.db, argv[1])?;
    ctx.reply.array(hash.len());
    hash.for_each(|field| ctx.reply.entry(part(field)));
    Ok(())
}

fn hrandfield(ctx: &mut Context, argv: Argv) -> Result {
    let picks = Picks::parse(&argv[2..], Some("WITHVALUES"))?;
    let write = |reply: &mut Writer, field: Field| {
        reply.entry(field.name);
        if picks.with_values {
            reply.entry(field.value);
        }
    };
    let Some(hash) = ctx.db.get::<Hash>(argv[1])? else { return picks.none(&mut ctx.reply) };
    match hash.layout() {
        Layout::Packed(packed) => {
            picks.among(&mut ctx.reply, ctx.rng, hash.len(), packed.fields(), write)
        }
        Layout::Table(table) => {
            picks.in_table(&mut ctx.reply, ctx.rng, table, |reply, it| write(reply, it.into()))
        }
    }
}

fn hscan(ctx: &mut Context, argv: Argv) -> Result {
    let cursor = args::cursor(argv[2])?;
    let (start, mut next, mut items) = (ctx.reply.mark(), 0, 0);
    if let Some(hash) = ctx.db.get::<Hash>(argv[1])? {
        let options = ScanOptions::parse(&argv[3..], Scanned::Fields)?;
        let width = if options.no_values { 1 } else { 2 };
        next = hash.scan(cursor, options.count, |field| {
            if options.matches(&field.name.text()) {
                [field.name, field.value][..width].iter().for_each(|&it| ctx.reply.entry(it));
                items += width;
            }
        });
    }
    ctx.reply.scan_page(start, next, items);
    Ok(())
}
