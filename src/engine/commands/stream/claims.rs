//! Moving pending entries to another consumer, or to none.

use super::{change_group, edit_with_group, ids};
use crate::engine::args::{self, Args, Keyword};
use crate::engine::value::stream::{ConsumerId, Group, Holder, Pending};
use crate::engine::{Argv, Context, Error, Result};
use crate::resp::Writer;
use crate::structures::stream::{Entry, Id};

/// XAUTOCLAIM looks at so many pending entries for each that it may claim.
const ATTEMPTS_EACH: usize = 10;

/// What a claim does to each entry.
struct Claim {
    now: i64,
    delivered_at: i64,
    deliveries: Option<i64>,
    just_id: bool,
}

impl Claim {
    fn new(now: i64) -> Claim {
        Claim { now, delivered_at: now, deliveries: None, just_id: false }
    }

    fn apply(&self, reply: &mut Writer, group: &mut Group, to: ConsumerId, entry: Entry, had: i64) {
        let deliveries = self.deliveries.unwrap_or(had.saturating_add((!self.just_id).into()));
        let holder = Holder::Consumer { id: to, since: self.delivered_at };
        group.set(entry.id, Pending { holder, deliveries });
        group.consumer_mut(to).active_at = Some(self.now);
        if self.just_id { reply.id(entry.id) } else { reply.stream_entry(entry) }
    }
}

fn integer(text: &[u8], what: &str, command: &str) -> Result<i64> {
    args::integer(text).map_err(|_| format!("ERR Invalid {what} argument for {command}").into())
}

pub fn xclaim(ctx: &mut Context, argv: Argv) -> Result {
    let stream = edit_with_group(ctx.db, argv[1], argv[2])?;
    let min_idle = integer(argv[4], "min-idle-time", "XCLAIM")?;
    let ids = argv[5..].iter().map_while(|text| ids::strict(text).ok());
    let (mut claim, mut force, mut last_id) = (Claim::new(ctx.now), false, Id::MIN);
    let mut args = Args(&argv[5 + ids.clone().count()..]);
    while let Ok(option) = args.word() {
        match (&*Keyword::new(option), args.0.len()) {
            (b"FORCE", _) => force = true,
            (b"JUSTID", _) => claim.just_id = true,
            (b"IDLE", 1..) => {
                let idle = integer(args.word()?, "IDLE option", "XCLAIM")?;
                claim.delivered_at = ctx.now.saturating_sub(idle);
            }
            (b"TIME", 1..) => claim.delivered_at = integer(args.word()?, "TIME option", "XCLAIM")?,
            (b"RETRYCOUNT", 1..) => {
                let count = integer(args.word()?, "RETRYCOUNT option", "XCLAIM")?;
                claim.deliveries = (count >= 0).then_some(count);
            }
            (b"LASTID", 1..) => last_id = ids::strict(args.word()?)?,
            _ => return Err(Error::quoting("ERR Unrecognized XCLAIM option '{}'", &[option])),
        }
    }
    if !(0..=ctx.now).contains(&claim.delivered_at) {
        claim.delivered_at = ctx.now;
    }
    change_group(stream, argv[2], |group, entries| {
        if last_id > group.last_delivered {
            (group.last_delivered, group.entries_read) = (last_id, None);
        }
        let consumer = group.greet(argv[3], ctx.now);
        let (mark, mut claimed) = (ctx.reply.mark(), 0);
        for id in ids {
            let Some(entry) = entries.get(id) else {
                group.remove(id);
                continue;
            };
            let had = match group.get(id) {
                Some(pending) if pending.holder.is_idle_for(min_idle, ctx.now) => {
                    pending.deliveries
                }
                None if force => 1,
                _ => continue,
            };
            claim.apply(&mut ctx.reply, group, consumer, entry, had);
            claimed += 1;
        }
        ctx.reply.insert(mark, |header| header.array(claimed));
    });
    Ok(())
}

pub fn xautoclaim(ctx: &mut Context, argv: Argv) -> Result {
    let min_idle = integer(argv[4], "min-idle-time", "XAUTOCLAIM")?;
    let start = ids::start(argv[5])?;
    let (mut claim, mut count) = (Claim::new(ctx.now), 100);
    let mut args = Args(&argv[6..]);
    while let Some(keyword) = args.keyword() {
        match &*keyword {
            b"COUNT" => {
                let error = Error::new("ERR COUNT must be > 0");
                count = args::integer_or(args.word()?, 1..=i64::MAX / 16, error)? as usize;
            }
            b"JUSTID" => claim.just_id = true,
            _ => return Err(Error::SYNTAX),
        }
    }
    change_group(edit_with_group(ctx.db, argv[1], argv[2])?, argv[2], |group, entries| {
        let first_from =
            |group: &Group, id: Id| group.pending().range(id..).map(|(id, it)| (*id, *it)).next();
        let consumer = group.greet(argv[3], ctx.now);
        let (mark, mut claimed, mut dangling) = (ctx.reply.mark(), 0, Vec::new());
        let mut next = first_from(group, start);
        for _ in 0..count * ATTEMPTS_EACH {
            let Some((id, pending)) = next.filter(|_| claimed + dangling.len() < count) else {
                break;
            };
            match entries.get(id) {
                None => dangling.extend(group.remove(id).map(|_| id)),
                Some(entry) if pending.holder.is_idle_for(min_idle, ctx.now) => {
                    claim.apply(&mut ctx.reply, group, consumer, entry, pending.deliveries);
                    claimed += 1;
                }
                Some(_) => {}
            }
            next = id.after().and_then(|id| first_from(group, id));
        }
        ctx.reply.insert(mark, |header| {
            header.array(3);
            header.id(next.map_or(Id::MIN, |(id, _)| id));
            header.array(claimed);
        });
        ctx.reply.array_of(dangling.into_iter(), Writer::id);
    });
    Ok(())
}

pub fn xnack(ctx: &mut Context, argv: Argv) -> Result {
    let stream = edit_with_group(ctx.db, argv[1], argv[2])?;
    let adjust: fn(i64) -> i64 = match &*Keyword::new(argv[3]) {
        b"SILENT" => |had| (had - 1).max(0),
        b"FAIL" => |had| had,
        b"FATAL" => |_| i64::MAX,
        _ => return Err(Error::new("ERR mode must be SILENT, FAIL, or FATAL")),
    };
    let (mut texts, mut deliveries, mut force) = (None, None, false);
    let mut args = Args(&argv[4..]);
    while let Ok(option) = args.word() {
        match (&*Keyword::new(option), args.0.len()) {
            (b"IDS", 1..) => {
                let error = Error::new("ERR numids must be a positive integer");
                let count = args::integer_or(args.word()?, 1..=i32::MAX.into(), error)? as usize;
                let error = Error::new("ERR number of IDs doesn't match numids");
                texts = Some(args.words(count).or(Err(error))?);
            }
            (b"RETRYCOUNT", 1..) => match args.integer()? {
                ..0 => return Err(Error::new("ERR Invalid RETRYCOUNT value, must be >= 0")),
                count => deliveries = Some(count),
            },
            (b"FORCE", _) => force = true,
            _ => return Err(Error::quoting("ERR Unrecognized XNACK option '{}'", &[option])),
        }
    }
    let ids = ids::all(texts.ok_or(Error::new("ERR syntax error, expected IDS keyword"))?)?;
    change_group(stream, argv[2], |group, entries| {
        let mut released = 0;
        for id in ids {
            let forced = || (force && entries.get(id).is_some()).then_some(0);
            if let Some(had) = group.get(id).map(|pending| pending.deliveries).or_else(forced) {
                group.release(id, deliveries.unwrap_or(adjust(had)));
                released += 1;
            }
        }
        ctx.reply.integer(released);
    });
    Ok(())
}
