//! Commands of the stream family.

mod add;
mod claims;
mod entries;
mod groups;
mod ids;
mod info;
mod read;

use super::prelude::*;
use crate::args::keyword;
use crate::call::Occasion;
use crate::time::{Now, Time};
use crate::value::stream::{Consumer, Group, Owner, Pending, References, Stream};

pub const COMMANDS: &[Command] = &[
    Command::write("xack", -4, groups::xack),
    Command::write("xackdel", -6, entries::xackdel),
    Command::write("xadd", -5, add::xadd),
    Command::write("xautoclaim", -6, claims::xautoclaim),
    Command::write("xcfgset", -2, add::xcfgset),
    Command::write("xclaim", -6, claims::xclaim),
    Command::write("xdel", -3, entries::xdel),
    Command::write("xdelex", -5, entries::xdelex),
    Command::write("xgroup", -2, groups::xgroup).keys(2, 2, 1).with_subcommands(&[
        ("create", -5),
        ("createconsumer", 5),
        ("delconsumer", 5),
        ("destroy", 4),
        ("help", 2),
        ("setid", -5),
    ]),
    Command::read("xinfo", -2, info::xinfo).keys(2, 2, 1).with_subcommands(&[
        ("consumers", 4),
        ("groups", 3),
        ("help", 2),
        ("stream", -3),
    ]),
    Command::read("xlen", 2, entries::xlen),
    Command::write("xnack", -7, claims::xnack),
    Command::read("xpending", -3, groups::xpending),
    Command::read("xrange", -4, entries::xrange),
    Command::read("xread", -4, read::xread).blocking().no_keys().more_keys(read::keys),
    Command::write("xreadgroup", -7, read::xreadgroup).blocking().no_keys().more_keys(read::keys),
    Command::read("xrevrange", -4, entries::xrevrange),
    Command::write("xsetid", -3, add::xsetid),
    Command::write("xtrim", -4, add::xtrim),
];

/// A delivery count, which stops at the largest integer.
fn deliveries(call: &Call, count: i64) -> Expect {
    let may_have_wrapped = count == i64::MAX && call.overlooks(crate::Quirk::CountersGoNegative);
    if may_have_wrapped { Expect::Between(i64::MIN, i64::MAX) } else { count.into() }
}

/// The stream at a key, provided that it is known what it holds.
fn find<'c>(call: &'c Call, key: &[u8]) -> Result<Option<&'c Stream>> {
    match call.get::<Stream>(key)? {
        Some(stream) if stream.unsettled.is_some() => Err(Stop::Unsure),
        found => Ok(found),
    }
}

fn find_group<'c>(call: &'c Call, key: &[u8], name: &Bytes) -> Result<Option<&'c Group>> {
    Ok(find(call, key)?.and_then(|stream| stream.groups.get(name)))
}

/// The stream and its group, which must exist.
fn require_group<'c>(call: &'c Call, key: &[u8], name: &Bytes) -> Result<(&'c Stream, &'c Group)> {
    let found = find(call, key)?.zip(find_group(call, key, name)?);
    found.ok_or_else(|| quoting("NOGROUP No such key '{}' or consumer group '{}'", &[key, name]))
}

/// Changes a stream beside its entries. Redis does not show that to WATCH; another server may.
fn edit<'c>(call: &'c mut Call, key: &[u8]) -> Result<&'c mut Stream> {
    if call.other() {
        call.maybe_touch(key);
    }
    Ok(call.get_mut::<Stream>(key)?.ok_or(NO_SUCH_KEY)?)
}

fn edit_group<'c>(call: &'c mut Call, key: &[u8], name: &Bytes) -> Result<&'c mut Group> {
    edit(call, key)?.groups.get_mut(name).ok_or_else(|| no_group(key, name))
}

fn no_group(key: &[u8], name: &[u8]) -> Stop {
    quoting("NOGROUP No such consumer group '{}' for key name '{}'", &[name, key])
}

fn subcommand_syntax(call: &Call) -> Stop {
    let template = "ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.";
    quoting(template, &[&call.argv[1], call.command.name.to_uppercase().as_bytes()])
}

fn references(keyword: &str) -> Option<References> {
    match keyword {
        "KEEPREF" => Some(References::Keep),
        "DELREF" => Some(References::Delete),
        "ACKED" => Some(References::Acked),
        _ => None,
    }
}

/// How a read or a claim went for its consumer.
#[derive(PartialEq)]
enum Attempt {
    /// There was nothing for it. Before 7.2 that leaves no trace.
    Failed,
    /// It was answered, but took over no entry.
    Answered,
    TookEntries,
}

fn note_attempt(
    call: &mut Call,
    key: &[u8],
    [group, name]: [&Bytes; 2],
    attempt: Attempt,
) -> Result<()> {
    if attempt == Attempt::Failed && !call.since(7, 2) {
        return Ok(());
    }
    // Which changes make a server try a blocked read again is its own affair.
    let retried = matches!(call.occasion, Occasion::Woken(_));
    let (now, doubtful) = (call.now, attempt == Attempt::Failed && (call.other() || retried));
    let consumers = &mut edit_group(call, key, group)?.consumers;
    let consumer =
        consumers.entry(name.clone()).or_insert(Consumer { seen: now, active: None, doubtful });
    consumer.seen = if doubtful {
        Time {
            earliest: consumer.seen.earliest.min(now.earliest),
            latest: consumer.seen.latest.max(now.latest),
        }
    } else {
        now
    };
    consumer.doubtful &= doubtful;
    if attempt == Attempt::TookEntries {
        consumer.active = Some(now);
    }
    Ok(())
}

/// The time since a moment, which is never negative, even if the clock was set back.
fn elapsed(since: Time, now: Now) -> Time {
    now.since(since).map(|ms| ms.max(0))
}

fn has_idled(pending: &Pending, min_idle: i64, now: Now) -> Result<bool> {
    Ok(!Time::at(min_idle).is_after(elapsed(pending.delivered, now))?)
}

/// For XCLAIM, XAUTOCLAIM and XPENDING a released entry is idle beyond any minimum.
fn is_claimable(pending: &Pending, min_idle: i64, now: Now) -> Result<bool> {
    Ok(matches!(pending.owner, Owner::Released(_)) || has_idled(pending, min_idle, now)?)
}

/// Whether an XREADGROUP that has this keyword is blocked on the key.
fn has_waiter(call: &Call, key: &Bytes, with: &str) -> bool {
    call.state.waiters.queue.iter().any(|(_, wait)| {
        wait.keys.contains(key) && wait.argv.iter().any(|word| keyword(word) == with)
    })
}
