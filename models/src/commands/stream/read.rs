//! XREAD and XREADGROUP.

use std::collections::BTreeSet;

use super::{
    Attempt, edit_group, elapsed, find, find_group, has_idled, ids, note_attempt, require_group,
};
use crate::Reply;
use crate::args::is_keyword;
use crate::blocking::Wait;
use crate::call::Occasion;
use crate::commands::prelude::*;
use crate::time::{Time, Timeout};
use crate::value::stream::{Counter, Id, Owner, Pending, Stream};

/// A read with CLAIM also wakes when an entry has idled long enough, at a moment that is the
/// server's. So one is judged only if that is further off than this: months, in milliseconds.
const FAR_OFF: i64 = 10_000_000_000;

/// The first half of what follows STREAMS, which may also be the name of a group or a consumer.
pub fn keys(argv: &[Bytes]) -> Vec<usize> {
    let starts = (1..argv.len()).filter(|&at| is_keyword(&argv[at - 1], "STREAMS"));
    starts.flat_map(|start| start..start + (argv.len() - start).div_ceil(2)).collect()
}

pub fn xread(call: &mut Call, args: &mut Args) -> Outcome {
    let read = Read::parse(call, args, false)?;
    let (mut sections, mut wait) = (Vec::new(), call.wait(read.keys, read.block.flatten()));
    let first_id = call.argv.len() - read.ids.len();
    for (index, (key, from)) in read.streams(call) {
        let empty = Stream::default();
        let stream = find(call, key)?.unwrap_or(&empty);
        let found: Vec<Id> = match until_nul(from) {
            b"$" => {
                wait.argv[first_id + index] = stream.last_id.to_string().into();
                Vec::new()
            }
            b"+" if call.since(7, 4) || call.valkey() => {
                stream.entries.keys().next_back().copied().into_iter().collect()
            }
            b">" => {
                return fail(
                    "ERR The > ID can be specified only when calling XREADGROUP using the GROUP \
                     <group> <consumer> option.",
                );
            }
            _ => stream.ids_after(ids::exact(from)?).take(read.count).collect(),
        };
        if !found.is_empty() {
            sections.push((key, Expect::array(found.into_iter().map(|id| stream.show(id)))));
        }
    }
    read.answer(call, sections, wait)
}

pub fn xreadgroup(call: &mut Call, args: &mut Args) -> Outcome {
    let read = Read::parse(call, args, true)?;
    let names = read.names.ok_or("ERR Missing GROUP option for XREADGROUP")?;
    let mut requests = Vec::new();
    for (_, (key, from)) in read.streams(call) {
        requests.push((key, history_start(call, key, names[0], from)?));
    }
    let mut sections = Vec::new();
    for (key, after) in requests {
        let mut reader = Reader { call, read: &read, key, names, attempt: Attempt::Failed };
        let entries = match after {
            Some(after) => reader.history(after)?,
            None => {
                let claimed = reader.claim(sections.len())?;
                let new = reader.unseen(read.count - claimed.len())?;
                [claimed, new].concat()
            }
        };
        let attempt = reader.attempt;
        if attempt != Attempt::Failed {
            sections.push((key, Expect::array(entries)));
        }
        note_attempt(call, key, names, attempt)?;
    }
    let wait =
        Wait { wakes_on_loss: call.since(7, 0), ..call.wait(read.keys, read.block.flatten()) };
    let outcome = read.answer(call, sections, wait);
    if let Err(Stop::Block(_)) = outcome {
        for (_, (key, _)) in read.streams(call) {
            start_waiting(call, key, names, read.min_idle)?;
        }
    }
    outcome
}

fn start_waiting(
    call: &mut Call,
    key: &Bytes,
    names: [&Bytes; 2],
    min_idle: Option<i64>,
) -> Result<()> {
    let now = call.now;
    let group = edit_group(call, key, names[0])?;
    // With no reply, nothing bounds when the server got to the request.
    if let Some(consumer) = group.consumers.get_mut(names[1]) {
        consumer.seen.latest = i64::MAX;
    }
    let longest = group.pending.values().map(|it| elapsed(it.delivered, now).latest).max();
    match min_idle {
        Some(min_idle) if min_idle - longest.unwrap_or(0) < FAR_OFF => Err(Stop::Unsure),
        _ => Ok(()),
    }
}

/// Demands the group. Returns the ID after which the consumer's history starts, or none for `>`.
fn history_start(call: &Call, key: &Bytes, group: &Bytes, from: &Bytes) -> Result<Option<Id>> {
    if matches!(call.occasion, Occasion::Woken(_))
        && !matches!(call.get::<Stream>(key), Ok(Some(_)))
    {
        let gone = "UNBLOCKED the stream key no longer exists";
        if !call.since(7, 2) || call.other() && call.replied(&Expect::error(gone)) {
            return fail(gone);
        }
    }
    if find_group(call, key, group)?.is_none() {
        let template =
            "NOGROUP No such key '{}' or consumer group '{}' in XREADGROUP with GROUP option";
        return Err(quoting(template, &[key, group]));
    }
    match until_nul(from) {
        b">" => Ok(None),
        b"$" | b"+" => Err(quoting(
            "ERR The {} ID is meaningless in the context of XREADGROUP: you want to read the \
             history of this consumer by specifying a proper ID, or use the > ID to get new \
             messages. The {} ID would just return an empty result set.",
            &[from, from],
        )),
        _ => ids::exact(from).map(Some),
    }
}

#[derive(Default)]
struct Read<'a> {
    keys: &'a [Bytes],
    ids: &'a [Bytes],
    count: usize,
    block: Option<Timeout>,
    /// The group and the consumer.
    names: Option<[&'a Bytes; 2]>,
    min_idle: Option<i64>,
    no_ack: bool,
}

impl<'a> Read<'a> {
    fn parse(call: &Call, args: &mut Args<'a>, grouped: bool) -> Result<Self> {
        let mut read = Read { count: usize::MAX, ..Read::default() };
        loop {
            let option = args.keyword().ok_or(SYNTAX)?;
            match (option.as_str(), args.len()) {
                ("STREAMS", 1..) => break,
                ("COUNT", 1..) => {
                    read.count = match call.lax_count(args)? {
                        ..=0 => usize::MAX,
                        count => count as usize,
                    }
                }
                ("BLOCK", 1..) => read.block = Some(call.timeout_in_ms(args.next()?)?),
                ("GROUP", 2..) | ("CLAIM", 1..) | ("NOACK", _) if !grouped => {
                    return fail(format!(
                        "ERR The {option} option is only supported by XREADGROUP. You called XREAD instead."
                    ));
                }
                ("GROUP", 2..) => read.names = Some([args.next()?, args.next()?]),
                ("NOACK", _) => read.no_ack = true,
                ("CLAIM", 1..) => match parse_integer(args.next()?) {
                    None => return fail("ERR min-idle-time is not an integer or out of range"),
                    Some(..0) => return fail("ERR min-idle-time must be a positive integer"),
                    min_idle => read.min_idle = min_idle,
                },
                _ => return fail(SYNTAX),
            }
        }
        if !args.len().is_multiple_of(2) {
            let (name, special) =
                (call.command.name, if grouped { " or '>'" } else { ", '+', or '$'" });
            return fail(format!(
                "ERR Unbalanced '{name}' list of streams: for each stream key an ID{special} must be specified."
            ));
        }
        (read.keys, read.ids) = (args.take(args.len() / 2)?, args.rest());
        Ok(read)
    }

    /// Each key with its ID, numbered. Before 7.2 a woken read tries only the key that woke it, once.
    fn streams(&self, call: &Call) -> Vec<(usize, (&'a Bytes, &'a Bytes))> {
        let mut all = self.keys.iter().zip(self.ids).enumerate();
        match call.occasion {
            Occasion::Woken(woken) if !call.since(7, 2) => {
                all.find(|(_, (key, _))| *key == woken).into_iter().collect()
            }
            _ => all.collect(),
        }
    }

    fn answer(&self, call: &Call, sections: Vec<(&Bytes, Expect)>, wait: Wait) -> Outcome {
        match self.block {
            _ if !sections.is_empty() => Ok(Expect::many(Shape::Keyed, Order::Fixed, sections)),
            Some(_) => call.block_on(wait),
            None => Ok(Expect::NullArray),
        }
    }
}

/// A consumer at one of its streams.
struct Reader<'r, 'a> {
    call: &'r mut Call<'a>,
    read: &'r Read<'r>,
    key: &'r Bytes,
    names: [&'r Bytes; 2],
    attempt: Attempt,
}

impl Reader<'_, '_> {
    /// The consumer's own pending entries. Each that still exists counts as delivered again.
    fn history(&mut self, after: Id) -> Result<Vec<Expect>> {
        let (stream, group) = require_group(self.call, self.key, self.names[0])?;
        let held = group.held_by(self.names[1]).filter(|&(id, _)| id > after).take(self.read.count);
        let held: Vec<(Id, i64)> = held.map(|(id, pending)| (id, pending.deliveries)).collect();
        let shown = held.iter().map(|&(id, _)| stream.show(id)).collect();
        let live: Vec<_> =
            held.into_iter().filter(|(id, _)| stream.entries.contains_key(id)).collect();
        for (id, deliveries) in live {
            self.deliver(id, deliveries)?;
        }
        self.attempt = Attempt::Answered;
        Ok(shown)
    }

    /// The entries that have idled long enough: the released in turn, then the longest idle.
    fn claim(&mut self, section: usize) -> Result<Vec<Expect>> {
        let Some(min_idle) = self.read.min_idle else { return Ok(Vec::new()) };
        let (stream, group) = require_group(self.call, self.key, self.names[0])?;
        let age = |id: Id| match group.pending[&id].owner {
            Owner::Released(turn) => Time::at(i64::MIN + turn),
            Owner::Consumer(_) => group.pending[&id].delivered,
        };
        let mut queue = BTreeSet::new();
        for (&id, pending) in &group.pending {
            if stream.entries.contains_key(&id) && has_idled(pending, min_idle, self.call.now)? {
                queue.insert((age(id).latest, id));
            }
        }
        let (mut replied, mut claimed, mut shown) =
            (replied_ids(self.call.reply, section), Vec::new(), Vec::new());
        while let Some(&(oldest, default)) =
            queue.first().filter(|_| claimed.len() < self.read.count)
        {
            // Among entries that may be equally old, the choice is the server's.
            let is_queued =
                |&id: &Id| group.pending.contains_key(&id) && queue.contains(&(age(id).latest, id));
            let id = replied
                .next()
                .filter(is_queued)
                .filter(|&id| age(id).earliest <= oldest)
                .unwrap_or(default);
            queue.remove(&(age(id).latest, id));
            let Pending { delivered, deliveries, .. } = group.pending[&id];
            shown.push(with_statistics(stream, id, elapsed(delivered, self.call.now), deliveries));
            claimed.push((id, deliveries));
        }
        for (id, deliveries) in claimed {
            self.deliver(id, deliveries)?;
            self.attempt = Attempt::TookEntries;
        }
        Ok(shown)
    }

    /// The entries that the group has not seen.
    fn unseen(&mut self, count: usize) -> Result<Vec<Expect>> {
        let (stream, group) = require_group(self.call, self.key, self.names[0])?;
        let ids: Vec<Id> = stream.ids_after(group.last_delivered).take(count).collect();
        let Some(&last) = ids.last() else { return Ok(Vec::new()) };
        let show = |&id: &Id| match self.read.min_idle {
            Some(_) => with_statistics(stream, id, Time::at(0), 0),
            None => stream.show(id),
        };
        let shown = ids.iter().map(show).collect();
        let counted_on = group.entries_read == Counter::Known || Some(ids[0]) == stream.first_id();
        let entries_read = match group.entries_read {
            Counter::Planted(..) | Counter::Unreliable => Counter::Unreliable,
            _ if last == stream.last_id => Counter::Known,
            _ if counted_on && stream.is_whole_from(group.last_delivered) => Counter::Known,
            _ => Counter::Unknown,
        };
        let group = edit_group(self.call, self.key, self.names[0])?;
        (group.last_delivered, group.entries_read) = (last, entries_read);
        if !self.read.no_ack {
            ids.into_iter().try_for_each(|id| self.deliver(id, 0))?;
            self.attempt = Attempt::TookEntries;
        } else if self.attempt == Attempt::Failed {
            self.attempt = Attempt::Answered;
        }
        Ok(shown)
    }

    fn deliver(&mut self, id: Id, deliveries_before: i64) -> Result<()> {
        let (owner, delivered) = (Owner::Consumer(self.names[1].clone()), self.call.now);
        let pending = Pending { owner, delivered, deliveries: deliveries_before.saturating_add(1) };
        edit_group(self.call, self.key, self.names[0])?.pending.insert(id, pending);
        Ok(())
    }
}

/// An entry as a read with CLAIM shows it.
fn with_statistics(stream: &Stream, id: Id, idle: Time, deliveries: i64) -> Expect {
    Expect::array([id.into(), Expect::array(&stream.entries[&id]), idle.into(), deliveries.into()])
}

/// The IDs in one stream's part of the actual reply.
fn replied_ids(reply: Option<&Reply>, section: usize) -> impl Iterator<Item = Id> {
    let entries = match reply {
        Some(Reply::Map(sections)) => sections.get(section).map(|(_, entries)| entries),
        _ => reply.and_then(|reply| reply.items().get(section)?.items().get(1)),
    };
    let entries = entries.into_iter().flat_map(Reply::items);
    entries.filter_map(|entry| ids::exact(entry.items().first()?.text()?).ok())
}
