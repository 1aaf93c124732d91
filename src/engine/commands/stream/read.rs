//! XREAD and XREADGROUP, which may wait for entries.

use super::{Stream, ids};
use crate::engine::args::{self, Args};
use crate::engine::blocking::Wait;
use crate::engine::value::stream::{ConsumerId, Group, History, Holder, Pending};
use crate::engine::{Argv, Context, Error, Result};
use crate::resp::Writer;
use crate::structures::stream::{Entry, Id, Stream as Entries};

pub fn xread(ctx: &mut Context, argv: Argv) -> Result {
    let read = Read::parse(argv, ctx.now, false)?;
    let (mark, mut served) = (ctx.reply.mark(), 0);
    for (key, &from) in read.keys.iter().zip(read.ids) {
        let stream = ctx.db.get::<Stream>(key)?;
        let start = match from {
            b"$" => None,
            b"+" => stream.and_then(|stream| stream.entries.last()).map(|last| last.id),
            b">" => {
                return Err(Error::new(
                    "ERR The > ID can be specified only when calling XREADGROUP using the GROUP \
                     <group> <consumer> option.",
                ));
            }
            _ => ids::strict(from)?.after(),
        };
        if let (Some(stream), Some(start)) = (stream, start) {
            served += section(&mut ctx.reply, key, |reply| {
                reply.array_of(stream.entries.up_from(start).take(read.count), Writer::stream_entry)
                    > 0
            });
        }
    }
    if served > 0 {
        ctx.reply.insert(mark, |header| sections(header, served));
        return Ok(());
    }
    let Some(timeout) = read.block else {
        ctx.reply.null_array();
        return Ok(());
    };
    // `$` keeps the meaning that it has now.
    let mut pinned: Vec<Vec<u8>> = argv.iter().map(|word| word.to_vec()).collect();
    for (key, from) in read.keys.iter().zip(&mut pinned[argv.len() - read.ids.len()..]) {
        if from == b"$" {
            let last = ctx.db.get::<Stream>(key)?.map_or(Id::MIN, |stream| stream.history.last_id);
            *from = last.text().to_vec();
        }
    }
    ctx.block(Wait::on::<Stream>(read.keys, timeout).rerun_as(pinned))
}

pub fn xreadgroup(ctx: &mut Context, argv: Argv) -> Result {
    let read = Read::parse(argv, ctx.now, true)?;
    let [name, consumer] =
        read.group.ok_or(Error::new("ERR Missing GROUP option for XREADGROUP"))?;
    // A fault in a later stream must leave the earlier ones unread.
    if read.keys.len() > 1 {
        for (key, from) in read.keys.iter().zip(read.ids) {
            history_start(ctx.db.get::<Stream>(key)?, key, name, from)?;
        }
    }
    let (mark, mut served, mut claimable_at) = (ctx.reply.mark(), 0, None);
    for (key, from) in read.keys.iter().zip(read.ids) {
        let edit = ctx.db.edit::<Stream>(key)?;
        let after = history_start(edit.as_deref(), key, name, from)?;
        let mut edit = edit.expect("the stream has the group");
        let history = edit.history;
        let (group, entries) = edit.group_mut(name);
        let (consumer, now) = (group.greet(consumer, ctx.now), ctx.now);
        let mut reader = Reader { read: &read, entries, history, group, consumer, now };
        let found = section(&mut ctx.reply, key, |reply| match after {
            Some(after) => reader.reread(reply, after),
            None => reader.read_new(reply),
        });
        if found == 0 {
            claimable_at = reader.claimable_at().into_iter().chain(claimable_at).min();
        }
        served += found;
        edit.quietly();
    }
    match read.block {
        _ if served > 0 => ctx.reply.insert(mark, |header| sections(header, served)),
        Some(timeout) => {
            ctx.block(Wait::on::<Stream>(read.keys, timeout).or_deletion().or_until(claimable_at))?;
        }
        None => ctx.reply.null_array(),
    }
    Ok(())
}

/// Writes a stream's part of the reply unless `write` has nothing to say. Returns 1 or 0.
fn section(reply: &mut Writer, key: &[u8], write: impl FnOnce(&mut Writer) -> bool) -> usize {
    let mark = reply.mark();
    if !reply.is_resp3() {
        reply.array(2);
    }
    reply.bulk(key);
    // Rewinding would forget that the reply is too large, and is to be replaced anyway.
    let keep = write(reply) || reply.overflow().is_some();
    if !keep {
        reply.rewind(mark);
    }
    keep.into()
}

fn sections(header: &mut Writer, count: usize) {
    if header.is_resp3() { header.map(count) } else { header.array(count) }
}

/// Demands the group. Returns the ID after which to read the consumer's history, or none for `>`.
fn history_start(
    stream: Option<&Stream>,
    key: &[u8],
    group: &[u8],
    from: &[u8],
) -> Result<Option<Id>> {
    if stream.is_none_or(|stream| stream.groups.get(group).is_none()) {
        let template =
            "NOGROUP No such key '{}' or consumer group '{}' in XREADGROUP with GROUP option";
        return Err(Error::quoting(template, &[key, group]));
    }
    match from {
        b">" => Ok(None),
        b"$" | b"+" => Err(Error::quoting(
            "ERR The {} ID is meaningless in the context of XREADGROUP: you want to read the \
             history of this consumer by specifying a proper ID, or use the > ID to get new \
             messages. The {} ID would just return an empty result set.",
            &[from, from],
        )),
        _ => ids::strict(from).map(Some),
    }
}

struct Read<'a> {
    keys: Argv<'a>,
    ids: Argv<'a>,
    count: usize,
    /// If it may block: until when.
    block: Option<Option<i64>>,
    /// The names of the group and the consumer.
    group: Option<[&'a [u8]; 2]>,
    min_idle: Option<i64>,
    no_ack: bool,
}

impl<'a> Read<'a> {
    fn parse(argv: Argv<'a>, now: i64, grouped: bool) -> Result<Self> {
        let (mut count, mut block, mut group, mut min_idle, mut no_ack) =
            (0, None, None, None, false);
        let mut args = Args(&argv[1..]);
        loop {
            let keyword = args.keyword().ok_or(Error::SYNTAX)?;
            match (&*keyword, args.0.len()) {
                (b"STREAMS", 1..) => break,
                (b"COUNT", _) => count = args.integer()?,
                (b"BLOCK", _) => block = Some(args::timeout_millis(args.word()?, now)?),
                (b"GROUP", 2..) | (b"CLAIM", 1..) | (b"NOACK", _) if !grouped => {
                    let template = "ERR The {} option is only supported by XREADGROUP. You called XREAD instead.";
                    return Err(Error::quoting(template, &[&keyword]));
                }
                (b"GROUP", _) => group = Some([args.word()?, args.word()?]),
                (b"NOACK", _) => no_ack = true,
                (b"CLAIM", _) => {
                    let error = Error::new("ERR min-idle-time is not an integer or out of range");
                    if *min_idle.insert(args::integer(args.word()?).or(Err(error))?) < 0 {
                        return Err(Error::new("ERR min-idle-time must be a positive integer"));
                    }
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        if !args.0.len().is_multiple_of(2) {
            let (name, ids) =
                if grouped { ("xreadgroup", " or '>'") } else { ("xread", ", '+', or '$'") };
            let rule = format!("for each stream key an ID{ids} must be specified");
            return Err(format!("ERR Unbalanced '{name}' list of streams: {rule}.").into());
        }
        let (keys, ids) = args.0.split_at(args.0.len() / 2);
        let count = if count > 0 { count as usize } else { usize::MAX };
        Ok(Read { keys, ids, count, block, group, min_idle, no_ack })
    }
}

/// A consumer at one of its streams.
struct Reader<'a> {
    read: &'a Read<'a>,
    entries: &'a Entries,
    history: History,
    group: &'a mut Group,
    consumer: ConsumerId,
    now: i64,
}

impl Reader<'_> {
    /// Delivers the consumer's own pending entries again.
    fn reread(&mut self, reply: &mut Writer, after: Id) -> bool {
        let next = |group: &Group, id: Id| {
            group.consumer(self.consumer).pending().range(id.after()?..).next().copied()
        };
        let (mark, mut last, mut count) = (reply.mark(), after, 0);
        while count < self.read.count
            && let Some(id) = next(self.group, last)
        {
            if let Some(entry) = self.entries.get(id) {
                reply.stream_entry(entry);
                self.group.redeliver(id, self.consumer, self.now);
            } else {
                reply.array(2);
                reply.id(id);
                reply.null_array();
            }
            (last, count) = (id, count + 1);
        }
        reply.insert(mark, |header| header.array(count));
        true
    }

    /// Claims idle entries if asked to, then delivers those that the group has not seen.
    fn read_new(&mut self, reply: &mut Writer) -> bool {
        let mark = reply.mark();
        let claimed = self.read.min_idle.map_or(0, |min_idle| self.claim(reply, min_idle));
        let unseen = self.group.last_delivered.after().into_iter();
        let unseen = unseen.flat_map(|start| self.entries.up_from(start));
        let (mut span, mut count) = (None, 0);
        for entry in unseen.take(self.read.count - claimed) {
            match self.read.min_idle {
                Some(_) => write_claimed(reply, entry, 0, 0),
                None => reply.stream_entry(entry),
            }
            if !self.read.no_ack {
                let holder = Holder::Consumer { id: self.consumer, since: self.now };
                self.group.set(entry.id, Pending { holder, deliveries: 1 });
            }
            span.get_or_insert([entry.id; 2])[1] = entry.id;
            count += 1;
        }
        if let Some(span) = span {
            self.group.advance(self.entries, &self.history, span, count);
        }
        if claimed > 0 || (count > 0 && !self.read.no_ack) {
            self.group.consumer_mut(self.consumer).active_at = Some(self.now);
        }
        reply.insert(mark, |header| header.array(claimed + count));
        claimed + count > 0
    }

    fn claim(&mut self, reply: &mut Writer, min_idle: i64) -> usize {
        let idle =
            self.group.longest_idle().take_while(|(_, it)| it.holder.idle(self.now) >= min_idle);
        let live = idle.filter_map(|(id, pending)| Some((self.entries.get(id)?, pending)));
        let claimed: Vec<_> = live.take(self.read.count).collect();
        for &(entry, pending) in &claimed {
            write_claimed(reply, entry, pending.holder.idle(self.now), pending.deliveries);
            self.group.redeliver(entry.id, self.consumer, self.now);
        }
        claimed.len()
    }

    /// When the next pending entry will have been idle long enough.
    fn claimable_at(&mut self) -> Option<i64> {
        let min_idle = self.read.min_idle?;
        let (_, oldest) =
            self.group.longest_idle().find(|&(id, _)| self.entries.get(id).is_some())?;
        oldest.holder.since().checked_add(min_idle)
    }
}

fn write_claimed(reply: &mut Writer, entry: Entry, idle: i64, deliveries: i64) {
    reply.array(4);
    reply.id_and_fields(entry);
    reply.integer(idle);
    reply.integer(deliveries);
}
