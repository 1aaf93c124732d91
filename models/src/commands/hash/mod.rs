//! Commands of the hash family.

mod deadlines;

use std::collections::BTreeMap;

use super::prelude::*;
use crate::long_double::LongDouble;
use crate::time::TimeForm::{Ex, ExAt, Px, PxAt};
use crate::value::hash::Hash;
use deadlines::{expire, read_deadlines};

pub const COMMANDS: &[Command] = &[
    Command::write("hdel", -3, hdel),
    Command::read("hexists", 3, |call, args| Ok(value(call, args)?.is_some().into())),
    Command::write("hexpire", -6, |call, args| expire(call, args, Ex)),
    Command::write("hexpireat", -6, |call, args| expire(call, args, ExAt)),
    Command::read("hexpiretime", -5, |call, args| read_deadlines(call, args, ExAt)),
    Command::read("hget", 3, |call, args| Ok(value(call, args)?.into())),
    Command::read("hgetall", 2, hgetall),
    Command::write("hgetdel", -5, deadlines::hgetdel),
    Command::write("hgetex", -5, deadlines::hgetex),
    Command::write("hincrby", 4, hincrby),
    Command::write("hincrbyfloat", 4, hincrbyfloat),
    Command::read("hkeys", 2, |call, args| {
        Ok(Expect::any_order(fields(call, args.next()?)?.keys()))
    }),
    Command::read("hlen", 2, |call, args| Ok(fields(call, args.next()?)?.len().into())),
    Command::read("hmget", -3, hmget),
    Command::write("hmset", -4, |call, args| hset(call, args).map(|_| OK)),
    Command::write("hpersist", -5, deadlines::hpersist),
    Command::write("hpexpire", -6, |call, args| expire(call, args, Px)),
    Command::write("hpexpireat", -6, |call, args| expire(call, args, PxAt)),
    Command::read("hpexpiretime", -5, |call, args| read_deadlines(call, args, PxAt)),
    Command::read("hpttl", -5, |call, args| read_deadlines(call, args, Px)),
    Command::read("hrandfield", -2, hrandfield),
    Command::read("hscan", -3, super::generic::scan_collection::<Hash>),
    Command::write("hset", -4, hset),
    Command::write("hsetex", -6, deadlines::hsetex),
    Command::write("hsetnx", 4, hsetnx),
    Command::read("hstrlen", 3, |call, args| Ok(value(call, args)?.map_or(0, Vec::len).into())),
    Command::read("httl", -5, |call, args| read_deadlines(call, args, Ex)),
    Command::read("hvals", 2, |call, args| {
        Ok(Expect::any_order(fields(call, args.next()?)?.values()))
    }),
];

/// The hash's fields; none for a missing key.
fn fields<'a>(call: &'a Call, key: &[u8]) -> Result<&'a BTreeMap<Bytes, Bytes>> {
    static NONE: BTreeMap<Bytes, Bytes> = BTreeMap::new();
    Ok(call.get::<Hash>(key)?.map_or(&NONE, |hash| &hash.fields))
}

/// `key field`
fn value<'a>(call: &'a Call, args: &mut Args) -> Result<Option<&'a Bytes>> {
    Ok(fields(call, args.next()?)?.get(args.next()?))
}

/// Sets a field, which keeps its deadline.
fn update(call: &mut Call, key: &[u8], name: &Bytes, value: &Bytes) -> Result<()> {
    let settings = call.settings();
    call.get_or_create::<Hash>(key)?.set(name, value, settings);
    call.touch(key);
    Ok(())
}

fn hset(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, settings) = (args.next()?, call.settings());
    let (pairs, []) = args.rest().as_chunks() else { return fail(wrong_arity(call.command.name)) };
    let hash = call.get_or_create::<Hash>(key)?;
    let len = hash.fields.len();
    hash.make_room(pairs.len(), settings);
    for [name, value] in pairs {
        hash.set(name, value, settings);
        hash.deadlines.remove(name);
    }
    let added = hash.fields.len() - len;
    call.touch(key);
    Ok(added.into())
}

fn hsetnx(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name, value) = (args.next()?, args.next()?, args.next()?);
    let is_new = !fields(call, key)?.contains_key(name);
    if is_new {
        update(call, key, name, value)?;
    }
    Ok(is_new.into())
}

fn hincrby(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name, increment) = (args.next()?, args.next()?, args.integer()?);
    let old = fields(call, key)?.get(name).map_or(Some(0), |text| parse_integer(text));
    let sum = old.ok_or("ERR hash value is not an integer")?.checked_add(increment);
    let sum = sum.ok_or("ERR increment or decrement would overflow")?;
    update(call, key, name, &sum.to_string().into())?;
    Ok(sum.into())
}

fn hincrbyfloat(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name) = (args.next()?, args.next()?);
    let increment = LongDouble::parse(args.next()?).ok_or(NOT_FLOAT)?;
    if !increment.is_finite() {
        return fail("ERR value is NaN or Infinity");
    }
    let old =
        fields(call, key)?.get(name).map_or(Some(LongDouble::ZERO), |it| LongDouble::parse(it));
    let sum = old.ok_or("ERR hash value is not a float")?.plus(increment);
    let sum = sum.ok_or("ERR increment would produce NaN or Infinity")?;
    update(call, key, name, &call.spelling(sum, call.reply))?;
    Ok(Expect::Decimal(sum.text()))
}

fn hdel(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let hash = call.get_or_create::<Hash>(key)?;
    let removed = args.rest().iter().filter_map(|name| hash.remove(name)).count();
    if removed > 0 {
        call.touch(key);
    }
    Ok(removed.into())
}

fn hmget(call: &mut Call, args: &mut Args) -> Outcome {
    let fields = fields(call, args.next()?)?;
    Ok(Expect::array(args.rest().iter().map(|name| fields.get(name))))
}

fn hgetall(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(Expect::many(Shape::Map, Order::Any, fields(call, args.next()?)?))
}

fn hrandfield(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let Some(count) = args.optional() else {
        return Ok(Expect::pick(fields(call, key)?.keys()));
    };
    let (count, with_values) = call.pick_count(count, args, "WITHVALUES")?;
    let fields = fields(call, key)?;
    Ok(match with_values {
        true => Expect::picks(Shape::Pairs, count, fields),
        false => Expect::picks(Shape::Array, count, fields.keys()),
    })
}
