//! Commands of the list family.

use super::prelude::*;
use crate::call::Occasion;
use crate::value::list::{Encoding, List};
use End::{Left, Right};

pub const COMMANDS: &[Command] = &[
    Command::write("blmove", 6, blmove).keys(1, 2, 1).blocking(),
    Command::write("blmpop", -5, blmpop).no_keys().counted_keys(2).blocking(),
    Command::write("blpop", -3, |call, args| blocking_pop(call, args, Left))
        .keys(1, -2, 1)
        .blocking(),
    Command::write("brpop", -3, |call, args| blocking_pop(call, args, Right))
        .keys(1, -2, 1)
        .blocking(),
    Command::write("brpoplpush", 4, brpoplpush).keys(1, 2, 1).blocking(),
    Command::read("lindex", 3, lindex),
    Command::write("linsert", 5, linsert),
    Command::read("llen", 2, |call, args| Ok(items(call, args.next()?)?.len().into())),
    Command::write("lmove", 5, lmove).keys(1, 2, 1),
    Command::write("lmpop", -4, lmpop).no_keys().counted_keys(1),
    Command::write("lpop", -2, |call, args| pop_command(call, args, Left)),
    Command::read("lpos", -3, lpos),
    Command::write("lpush", -3, |call, args| push(call, args.next()?, Left, args.rest())),
    Command::write("lpushx", -3, |call, args| push_if_exists(call, args, Left)),
    Command::read("lrange", 4, lrange),
    Command::write("lrem", 4, lrem),
    Command::write("lset", 4, lset),
    Command::write("ltrim", 4, ltrim),
    Command::write("rpop", -2, |call, args| pop_command(call, args, Right)),
    Command::write("rpoplpush", 3, rpoplpush).keys(1, 2, 1),
    Command::write("rpush", -3, |call, args| push(call, args.next()?, Right, args.rest())),
    Command::write("rpushx", -3, |call, args| push_if_exists(call, args, Right)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

fn end(args: &mut Args) -> Result<End> {
    match args.keyword().as_deref() {
        Some("LEFT") => Ok(Left),
        Some("RIGHT") => Ok(Right),
        _ => fail(SYNTAX),
    }
}

/// The list's elements; none for a missing key.
fn items<'a>(call: &'a Call, key: &[u8]) -> Result<&'a [Bytes]> {
    Ok(call.get::<List>(key)?.map_or(&[], |list| &list.items))
}

/// Changes a list by adding these elements, and returns its new length.
fn grow(
    call: &mut Call,
    key: &[u8],
    added: &[Bytes],
    add: impl FnOnce(&mut Vec<Bytes>),
) -> Outcome {
    let settings = call.settings();
    let list = call.get_or_create::<List>(key)?;
    list.offer(added, settings);
    add(&mut list.items);
    list.has_grown(settings);
    let len = list.items.len();
    call.touch(key);
    Ok(len.into())
}

/// Changes a list by removing elements, if any.
fn shrink<T>(call: &mut Call, key: &[u8], remove: impl FnOnce(&mut Vec<Bytes>) -> T) -> Result<T> {
    let settings = call.settings();
    let list = call.get_or_create::<List>(key)?;
    let len = list.items.len();
    let result = remove(&mut list.items);
    list.has_shrunk(settings);
    if list.items.len() < len {
        call.touch(key);
    }
    Ok(result)
}

fn push(call: &mut Call, key: &[u8], end: End, elements: &[Bytes]) -> Outcome {
    grow(call, key, elements, |items| match end {
        Left => drop(items.splice(..0, elements.iter().rev().cloned())),
        Right => items.extend_from_slice(elements),
    })
}

fn push_if_exists(call: &mut Call, args: &mut Args, end: End) -> Outcome {
    let key = args.next()?;
    if call.exists(key) { push(call, key, end, args.rest()) } else { Ok(0.into()) }
}

/// Removes up to `count` elements, the outermost first.
fn pop(call: &mut Call, key: &[u8], end: End, count: usize) -> Result<Vec<Bytes>> {
    shrink(call, key, |items| match end {
        Left => items.drain(..count.min(items.len())).collect(),
        Right => items.drain(items.len().saturating_sub(count)..).rev().collect(),
    })
}

fn pop_command(call: &mut Call, args: &mut Args, end: End) -> Outcome {
    let key = args.next()?;
    match args.rest() {
        [] => Ok(pop(call, key, end, 1)?.pop().into()),
        [wanted] => {
            let (wanted, exists) = (count(wanted)?, call.exists(key));
            Ok(if exists { Expect::array(pop(call, key, end, wanted)?) } else { Expect::NullArray })
        }
        _ => fail(wrong_arity(call.command.name)),
    }
}

fn first_existing<'k>(call: &Call, keys: &'k [Bytes]) -> Option<&'k Bytes> {
    keys.iter().find(|key| call.exists(key))
}

fn blocking_pop(call: &mut Call, args: &mut Args, end: End) -> Outcome {
    let keys = args.take(args.len() - 1)?;
    let timeout = call.timeout_in_seconds(args.next()?)?;
    match first_existing(call, call.keys_to_try(keys)) {
        Some(key) => Ok((key, pop(call, key, end, 1)?.pop()).into()),
        None => call.block(keys, timeout),
    }
}

fn lmpop(call: &mut Call, args: &mut Args) -> Outcome {
    let (keys, end, count) = args.multi_pop(end)?;
    match first_existing(call, keys) {
        Some(key) => Ok((key, Expect::array(pop(call, key, end, count)?)).into()),
        None => Ok(Expect::NullArray),
    }
}

fn blmpop(call: &mut Call, args: &mut Args) -> Outcome {
    let timeout = args.next()?;
    let (keys, end, count) = args.multi_pop(end)?;
    let timeout = call.timeout_in_seconds(timeout)?;
    match first_existing(call, call.keys_to_try(keys)) {
        Some(key) => Ok((key, Expect::array(pop(call, key, end, count)?)).into()),
        None => call.block(keys, timeout),
    }
}

/// `keys` are the source and the destination, whose type matters only if there is a source.
fn move_element(call: &mut Call, keys: &[Bytes], from: End, to: End) -> Outcome {
    if items(call, &keys[0])?.is_empty() {
        return Ok(Expect::Null);
    }
    items(call, &keys[1])?;
    let is_small =
        call.get::<List>(&keys[0])?.is_some_and(|list| list.encoding == Encoding::Listpack);
    let mut moved = pop(call, &keys[0], from, 1)?;
    push(call, &keys[1], to, &moved)?;
    // A list that is turned about is never empty, so it does not start afresh.
    if keys[0] == keys[1] && !is_small && items(call, &keys[0])?.len() == 1 {
        call.get_or_create::<List>(&keys[0])?.encoding = Encoding::Either;
    }
    Ok(moved.pop().into())
}

fn lmove(call: &mut Call, args: &mut Args) -> Outcome {
    move_element(call, args.take(2)?, end(args)?, end(args)?)
}

fn rpoplpush(call: &mut Call, args: &mut Args) -> Outcome {
    move_element(call, args.take(2)?, Right, Left)
}

fn blocking_move(call: &mut Call, keys: &[Bytes], from: End, to: End, timeout: &[u8]) -> Outcome {
    let timeout = call.timeout_in_seconds(timeout)?;
    if call.exists(&keys[0]) || call.occasion == Occasion::InExec {
        move_element(call, keys, from, to)
    } else {
        call.block(&keys[..1], timeout)
    }
}

fn blmove(call: &mut Call, args: &mut Args) -> Outcome {
    blocking_move(call, args.take(2)?, end(args)?, end(args)?, args.next()?)
}

fn brpoplpush(call: &mut Call, args: &mut Args) -> Outcome {
    blocking_move(call, args.take(2)?, Right, Left, args.next()?)
}

/// The position that an index stands for: below 0, it counts from the end.
fn position(index: i64, len: usize) -> Option<usize> {
    let position = if index < 0 { index + len as i64 } else { index };
    (0..len as i64).contains(&position).then_some(position as usize)
}

fn lindex(call: &mut Call, args: &mut Args) -> Outcome {
    let (list, index) = (call.get(args.next()?)?, args.integer());
    let Some(List { items, .. }) = list else {
        return if call.refuses(false) { index.map(|_| Expect::Null) } else { Ok(Expect::Null) };
    };
    Ok(position(index?, items.len()).map(|position| &items[position]).into())
}

fn lset(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, settings) = (args.next()?, call.settings());
    let list = call.get_mut::<List>(key)?.ok_or(NO_SUCH_KEY)?;
    let (index, element) = (args.integer()?, args.rest());
    list.offer(element, settings);
    let position = position(index, list.items.len()).ok_or("ERR index out of range")?;
    list.items[position] = element[0].clone();
    list.has_shrunk(settings);
    call.touch(key);
    Ok(OK)
}

fn lrange(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, start, stop) = (args.next()?, args.integer()?, args.integer()?);
    let items = items(call, key)?;
    Ok(Expect::array(&items[index_range(start, stop, items.len())]))
}

fn ltrim(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, start, stop) = (args.next()?, args.integer()?, args.integer()?);
    // In Redis it trips WATCH even if it removes nothing.
    if !items(call, key)?.is_empty() {
        if call.reference() { call.touch(key) } else { call.maybe_touch(key) }
    }
    shrink(call, key, |items| {
        *items = items.drain(index_range(start, stop, items.len())).collect()
    })?;
    Ok(OK)
}

fn linsert(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, settings) = (args.next()?, call.settings());
    let offset = match args.keyword().as_deref() {
        Some("BEFORE") => 0,
        Some("AFTER") => 1,
        _ => return fail(SYNTAX),
    };
    let (pivot, element) = (args.next()?, args.rest());
    let Some(list) = call.get_mut::<List>(key)? else { return Ok(0.into()) };
    list.offer(element, settings);
    let Some(pivot) = list.items.iter().position(|item| item == pivot) else {
        return Ok((-1).into());
    };
    grow(call, key, element, |items| items.insert(pivot + offset, element[0].clone()))
}

/// A count or rank whose sign picks the end.
fn signed(call: &Call, text: &[u8]) -> Result<(End, usize)> {
    let number = call.negatable(text)?;
    Ok((if number < 0 { Right } else { Left }, number.unsigned_abs() as usize))
}

/// The positions of `wanted` among the first `reach` elements from this end, in the order met.
fn matches(items: &[Bytes], wanted: &Bytes, from: End, reach: usize) -> Vec<usize> {
    let position = |step| if from == Left { step } else { items.len() - 1 - step };
    (0..reach.min(items.len())).map(position).filter(|&at| items[at] == *wanted).collect()
}

/// A limit of 0 is none.
fn unless_zero(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}

fn lrem(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, (from, count), unwanted) = (args.next()?, signed(call, args.next()?)?, args.next()?);
    let mut doomed = matches(items(call, key)?, unwanted, from, usize::MAX);
    doomed.truncate(unless_zero(count));
    doomed.sort();
    shrink(call, key, |items| doomed.iter().rev().for_each(|&at| drop(items.remove(at))))?;
    Ok(doomed.len().into())
}

fn lpos(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, wanted) = (args.next()?, args.next()?);
    let (mut from, mut rank, mut count, mut reach) = (Left, 1, None, 0);
    while let Some(keyword) = args.keyword() {
        match (keyword.as_str(), args.next()?) {
            ("RANK", text) => (from, rank) = signed(call, text)?,
            ("COUNT", text) => count = Some(integer_from(text, 0, "ERR COUNT can't be negative")?),
            ("MAXLEN", text) => reach = integer_from(text, 0, "ERR MAXLEN can't be negative")?,
            _ => return fail(SYNTAX),
        }
        if rank == 0 {
            return fail(
                "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... \
                 or use negative to start from the end of the list",
            );
        }
    }
    let found = matches(items(call, key)?, wanted, from, unless_zero(reach as usize));
    let mut found = found.into_iter().skip(rank - 1);
    Ok(match count {
        Some(count) => Expect::array(found.take(unless_zero(count as usize))),
        None => found.next().into(),
    })
}
