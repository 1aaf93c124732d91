//! Managing groups and consumers, acknowledging, and listing what is pending.

use super::{
    edit, edit_group, elapsed, find, find_group, has_waiter, ids, is_claimable, no_group,
    require_group, subcommand_syntax,
};
use crate::Reply;
use crate::commands::prelude::*;
use crate::value::stream::{Consumer, Counter, Group, Id, Owner, Stream};

const KEY_REQUIRED: &str = "ERR The XGROUP subcommand requires the key to exist. Note that for \
    CREATE you may want to use the MKSTREAM option to create an empty stream automatically.";

pub fn xgroup(call: &mut Call, args: &mut Args) -> Outcome {
    let subcommand = args.keyword().unwrap_or_default();
    if subcommand == "HELP" {
        return Ok(Expect::Anything);
    }
    let (key, name) = (args.next()?, args.next()?);
    match subcommand.as_str() {
        "CREATE" => create(call, key, name, args),
        "SETID" => set_id(call, key, name, args),
        "DESTROY" => {
            find(call, key)?.ok_or(KEY_REQUIRED)?;
            Ok(edit(call, key)?.groups.remove(name).is_some().into())
        }
        "CREATECONSUMER" => create_consumer(call, key, name, args.next()?),
        _ => delete_consumer(call, key, name, args.next()?),
    }
}

fn create(call: &mut Call, key: &Bytes, name: &Bytes, args: &mut Args) -> Outcome {
    let at = args.next()?;
    let (mkstream, read) = placement(call, args, true)?;
    let empty = Stream::default();
    let stream = find(call, key)?.or(mkstream.then_some(&empty)).ok_or(KEY_REQUIRED)?;
    if call.argv.len() > 8 {
        return Err(subcommand_syntax(call));
    }
    let id = if until_nul(at) == b"$" { stream.last_id } else { ids::exact(at)? };
    if stream.groups.contains_key(name) {
        return fail("BUSYGROUP Consumer Group name already exists");
    }
    let entries_read = counter(stream, id, read);
    if !call.exists(key) {
        call.store(key, Stream::default());
    }
    let group = Group { last_delivered: id, entries_read, ..Group::default() };
    edit(call, key)?.groups.insert(name.clone(), group);
    Ok(OK)
}

fn set_id(call: &mut Call, key: &Bytes, name: &Bytes, args: &mut Args) -> Outcome {
    let at = args.next()?;
    let (_, read) = placement(call, args, false)?;
    let stream = find(call, key)?.ok_or(KEY_REQUIRED)?;
    stream.groups.get(name).ok_or_else(|| no_group(key, name))?;
    if call.argv.len() > 7 {
        return Err(subcommand_syntax(call));
    }
    let id = if until_nul(at) == b"$" { stream.last_id } else { ids::or_extreme(at, 0)? };
    // Nothing says whether this wakes a reader of the group. Redis lets it sleep until the next add.
    if stream.ids_after(id).next().is_some() && has_waiter(call, key, "GROUP") {
        return Err(Stop::Unsure);
    }
    let entries_read = counter(stream, id, read);
    let group = edit_group(call, key, name)?;
    (group.last_delivered, group.entries_read) = (id, entries_read);
    Ok(OK)
}

/// MKSTREAM, and the number after ENTRIESREAD.
fn placement(call: &Call, args: &mut Args, creating: bool) -> Result<(bool, i64)> {
    let (mut mkstream, mut read) = (false, -1);
    while let Some(option) = args.keyword() {
        match option.as_str() {
            "MKSTREAM" if mkstream && call.refuses(!call.since(7, 0)) => return fail(SYNTAX),
            "MKSTREAM" if creating => mkstream = true,
            "ENTRIESREAD" if !args.is_empty() => read = args.integer()?,
            _ => return Err(subcommand_syntax(call)),
        }
        if read < -1 {
            return fail("ERR value for ENTRIESREAD must be positive or -1");
        }
    }
    Ok((mkstream, read))
}

fn counter(stream: &Stream, id: Id, read: i64) -> Counter {
    match read {
        -1 => Counter::Unset,
        _ if read == stream.position(id) && id <= stream.last_id && !stream.falsified => {
            Counter::Known
        }
        _ => Counter::Planted(read, (read as u64).min(stream.entries_added) as i64),
    }
}

fn create_consumer(call: &mut Call, key: &Bytes, group: &Bytes, name: &Bytes) -> Outcome {
    find(call, key)?.ok_or(KEY_REQUIRED)?;
    let (now, said_new) = (call.now, call.reply == Some(&Reply::Integer(1)));
    let consumers = &mut edit_group(call, key, group)?.consumers;
    let is_new = consumers.get(name).is_none_or(|consumer| consumer.doubtful && said_new);
    if is_new {
        consumers.insert(name.clone(), Consumer { seen: now, active: None, doubtful: false });
    }
    consumers.entry(name.clone()).and_modify(|consumer| consumer.doubtful = false);
    Ok(is_new.into())
}

fn delete_consumer(call: &mut Call, key: &Bytes, group: &Bytes, name: &Bytes) -> Outcome {
    find(call, key)?.ok_or(KEY_REQUIRED)?;
    let group = edit_group(call, key, group)?;
    let held = group.held_by(name).count();
    group.pending.retain(|_, pending| pending.owner != Owner::Consumer(name.clone()));
    group.consumers.remove(name);
    Ok(held.into())
}

pub fn xack(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name) = (args.next()?, args.next()?);
    if find_group(call, key, name)?.is_none() {
        return Ok(0.into());
    }
    let ids = ids::all(args.rest())?;
    let group = edit_group(call, key, name)?;
    Ok(ids.iter().filter_map(|id| group.pending.remove(id)).count().into())
}

pub fn xpending(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name) = (args.next()?, args.next()?);
    if args.is_empty() {
        return Ok(summary(call, require_group(call, key, name)?.1));
    }
    if !(3..=6).contains(&args.len()) {
        return fail(SYNTAX);
    }
    let min_idle = if args.flag("IDLE") { args.integer()? } else { 0 };
    let (start, end, count) = (args.next()?, args.next()?, args.integer()?.max(0) as usize);
    let (start, end) = (ids::range_start(start)?, ids::range_end(end)?);
    let only = args.optional().map(|consumer| Owner::Consumer(consumer.clone()));
    // Redis overlooks words after the consumer.
    if call.refuses(false) {
        args.end()?;
    }
    let mut rows = Vec::new();
    for (&id, pending) in &require_group(call, key, name)?.1.pending {
        let wanted =
            (start..=end).contains(&id) && only.as_ref().is_none_or(|it| *it == pending.owner);
        if wanted && rows.len() < count && is_claimable(pending, min_idle, call.now)? {
            let (owner, idle) = match &pending.owner {
                Owner::Consumer(name) => (name.into(), elapsed(pending.delivered, call.now).into()),
                Owner::Released(_) => ("".into(), Expect::Integer(-1)),
            };
            rows.push(Expect::array([
                id.into(),
                owner,
                idle,
                super::deliveries(call, pending.deliveries),
            ]));
        }
    }
    Ok(Expect::array(rows))
}

fn summary(call: &Call, group: &Group) -> Expect {
    let (first, last) = (group.pending.keys().next(), group.pending.keys().next_back());
    let counts = group.consumers.keys().map(|name| (name, group.held_by(name).count()));
    let owners =
        counts.filter(|&(_, count)| count > 0).map(|(name, count)| (name, count.to_string()));
    let order = if call.other() { Order::Any } else { Order::Fixed };
    let owners =
        if first.is_some() { Expect::many(Shape::Array, order, owners) } else { Expect::NullArray };
    Expect::array([group.pending.len().into(), first.copied().into(), last.copied().into(), owners])
}
