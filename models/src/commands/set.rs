//! Sets.

use std::collections::BTreeSet;

use super::generic::scan_collection;
use super::prelude::*;
use crate::value::set::Set;

pub const COMMANDS: &[Command] = &[
    Command::write("sadd", -3, sadd),
    Command::read("scard", 2, scard),
    Command::read("sdiff", -2, |call, args| show(call, args, difference)).keys(1, -1, 1),
    Command::write("sdiffstore", -3, sdiffstore).keys(1, -1, 1),
    Command::read("sinter", -2, |call, args| show(call, args, intersection)).keys(1, -1, 1),
    Command::read("sintercard", -3, sintercard).no_keys().counted_keys(1),
    Command::write("sinterstore", -3, |call, args| store(call, args, intersection)).keys(1, -1, 1),
    Command::read("sismember", 3, sismember),
    Command::read("smembers", 2, smembers),
    Command::read("smismember", -3, smismember),
    Command::write("smove", 4, smove).keys(1, 2, 1),
    Command::write("spop", -2, spop),
    Command::read("srandmember", -2, srandmember),
    Command::write("srem", -3, srem),
    Command::read("sscan", -3, scan_collection::<Set>),
    Command::read("sunion", -2, |call, args| show(call, args, union)).keys(1, -1, 1),
    Command::write("sunionstore", -3, |call, args| store(call, args, union)).keys(1, -1, 1),
];

type Members = BTreeSet<Bytes>;

/// A missing key is an empty set.
fn members<'a>(call: &'a Call, key: &[u8]) -> Result<&'a Members> {
    static NONE: Members = Members::new();
    Ok(call.get::<Set>(key)?.map_or(&NONE, |set| &set.members))
}

fn sadd(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, settings) = (args.next()?, call.settings());
    let set = call.get_or_create::<Set>(key)?;
    set.expect(args.len(), settings);
    let added = set.add(args.rest(), settings);
    if added > 0 {
        call.touch(key);
    }
    Ok(added.into())
}

fn srem(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(remove(call, args.next()?, args.rest())?.into())
}

fn remove(call: &mut Call, key: &[u8], unwanted: &[Bytes]) -> Result<usize> {
    let set = call.get_or_create::<Set>(key)?;
    let removed = unwanted.iter().filter(|&member| set.members.remove(member)).count();
    if removed > 0 {
        call.touch(key);
    }
    Ok(removed)
}

fn scard(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(members(call, args.next()?)?.len().into())
}

fn sismember(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(members(call, args.next()?)?.contains(args.next()?).into())
}

fn smismember(call: &mut Call, args: &mut Args) -> Outcome {
    let members = members(call, args.next()?)?;
    Ok(Expect::array(args.rest().iter().map(|member| members.contains(member))))
}

fn smembers(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(Expect::set(members(call, args.next()?)?))
}

fn smove(call: &mut Call, args: &mut Args) -> Outcome {
    let (source, destination, member) = (args.next()?, args.next()?, args.rest());
    let found = members(call, source)?.contains(&member[0]);
    // The documentation promises both 0 for a missing source and an error for a wrong destination.
    if call.exists(source) || call.refuses(false) {
        members(call, destination)?;
    }
    if found && source != destination {
        remove(call, source, member)?;
        let settings = call.settings();
        if call.get_or_create::<Set>(destination)?.add(member, settings) > 0 {
            call.touch(destination);
        }
    }
    Ok(found.into())
}

fn spop(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, wanted) = (args.next()?, args.optional());
    args.end()?;
    let expect = match wanted.map(|text| count(text)).transpose()? {
        Some(count) => Expect::picks(Shape::Set, count as i64, members(call, key)?),
        None => Expect::pick(members(call, key)?),
    };
    let replies = call.reply.into_iter().flat_map(|reply| reply.items().iter().chain([reply]));
    let chosen: Vec<Bytes> = replies.filter_map(|reply| reply.text().cloned()).collect();
    remove(call, key, &chosen)?;
    // It is cheaper to rebuild a set than to take most of it away.
    if let Some(set) = call.get_mut::<Set>(key)?.filter(|set| set.members.len() < chosen.len()) {
        set.allow_any_encoding();
    }
    Ok(expect)
}

fn srandmember(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, count) = (args.next()?, args.optional());
    args.end()?;
    let Some(count) = count else { return Ok(Expect::pick(members(call, key)?)) };
    let count = call.negatable(count)?;
    Ok(Expect::picks(Shape::Array, count, members(call, key)?))
}

type Operation = fn(&Members, &Members) -> Members;

fn intersection(a: &Members, b: &Members) -> Members {
    a & b
}

fn union(a: &Members, b: &Members) -> Members {
    a | b
}

fn difference(a: &Members, b: &Members) -> Members {
    a - b
}

/// Applies the operation from left to right.
fn combine(call: &Call, keys: &[Bytes], operation: Operation) -> Result<Members> {
    let mut result = members(call, &keys[0])?.clone();
    for key in &keys[1..] {
        result = operation(&result, members(call, key)?);
    }
    Ok(result)
}

fn show(call: &mut Call, args: &mut Args, operation: Operation) -> Outcome {
    Ok(Expect::set(combine(call, args.rest(), operation)?))
}

fn store(call: &mut Call, args: &mut Args, operation: Operation) -> Outcome {
    let (destination, result) = (args.next()?, combine(call, args.rest(), operation)?);
    let len = result.len();
    call.store(destination, Set::stored(result, call.settings()));
    Ok(len.into())
}

fn sdiffstore(call: &mut Call, args: &mut Args) -> Outcome {
    let len = store(call, args, difference)?;
    if let Some(set) = call.get_mut::<Set>(&call.argv[1])? {
        set.allow_any_encoding();
    }
    Ok(len)
}

fn sintercard(call: &mut Call, args: &mut Args) -> Outcome {
    let count = integer_from(args.next()?, 1, "ERR numkeys should be greater than 0")?;
    let keys = args.take(count as usize);
    let keys = keys.or(Err("ERR Number of keys can't be greater than number of args"))?;
    call.overriding(args.len() > 2)?;
    let limit = args.final_limit()?;
    Ok(combine(call, keys, intersection)?.len().min(limit).into())
}
