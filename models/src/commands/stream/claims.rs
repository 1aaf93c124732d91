//! Moving pending entries to another consumer, or to none.

use super::{
    Attempt, edit, edit_group, has_waiter, ids, is_claimable, note_attempt, require_group,
};
use crate::args::keyword;
use crate::commands::prelude::*;
use crate::time::Time;
use crate::value::stream::{Counter, Id, Owner, Pending};

/// Redis sets memory aside for XAUTOCLAIM's COUNT, and past this may find that it has too little.
const AFFORDABLE_COUNT: i64 = 1 << 20;

/// The terms on which a consumer claims entries, and what it has claimed.
struct Claim<'a> {
    key: &'a Bytes,
    /// The group and the consumer.
    names: [&'a Bytes; 2],
    min_idle: i64,
    delivered: Time,
    deliveries: Option<i64>,
    force: bool,
    just_id: bool,
    claimed: Vec<Expect>,
    /// Pending IDs that turned out to have no entry, and were dropped.
    dangling: Vec<Id>,
}

impl<'a> Claim<'a> {
    fn parse(call: &Call, args: &mut Args<'a>) -> Result<Self> {
        Ok(Claim {
            key: args.next()?,
            names: [args.next()?, args.next()?],
            min_idle: number(call, args, "min-idle-time")?,
            delivered: call.now,
            deliveries: None,
            force: false,
            just_id: false,
            claimed: Vec::new(),
            dangling: Vec::new(),
        })
    }

    fn try_entry(&mut self, call: &mut Call, id: Id) -> Result<()> {
        let (stream, group) = require_group(call, self.key, self.names[0])?;
        let exists = stream.entries.contains_key(&id);
        if !exists && call.since(7, 0) {
            let dropped = edit_group(call, self.key, self.names[0])?.pending.remove(&id);
            self.dangling.extend(dropped.map(|_| id));
            return Ok(());
        }
        let before = match group.pending.get(&id) {
            Some(pending) if is_claimable(pending, self.min_idle, call.now)? => pending.deliveries,
            None if self.force && exists => 1,
            _ => return Ok(()),
        };
        self.claimed.push(match (self.just_id, exists) {
            (true, _) => id.into(),
            (false, true) => stream.show(id),
            (false, false) => Expect::Null,
        });
        let deliveries = self.deliveries.unwrap_or(before.saturating_add(i64::from(!self.just_id)));
        let owner = Owner::Consumer(self.names[1].clone());
        let pending = Pending { owner, delivered: self.delivered, deliveries };
        edit_group(call, self.key, self.names[0])?.pending.insert(id, pending);
        Ok(())
    }

    fn finish(&self, call: &mut Call) -> Result<()> {
        let attempt = if self.claimed.is_empty() { Attempt::Failed } else { Attempt::TookEntries };
        note_attempt(call, self.key, self.names, attempt)
    }
}

fn number(call: &Call, args: &mut Args, what: &str) -> Result<i64> {
    let error = format!("ERR Invalid {what} argument for {}", call.command.name.to_uppercase());
    Ok(parse_integer(args.next()?).ok_or(error)?)
}

pub fn xclaim(call: &mut Call, args: &mut Args) -> Outcome {
    require_group(call, &call.argv[1], &call.argv[2])?;
    let mut claim = Claim::parse(call, args)?;
    let ids: Vec<Id> = { *args }.rest().iter().map_while(|text| ids::exact(text).ok()).collect();
    args.take(ids.len())?;
    let mut last_id = Id::MIN;
    while let Some(option) = args.optional() {
        match (keyword(option).as_str(), args.len()) {
            ("FORCE", _) => claim.force = true,
            ("JUSTID", _) => claim.just_id = true,
            ("IDLE", 1..) => {
                let idle = number(call, args, "IDLE option")?;
                claim.delivered =
                    if idle < 0 { call.now } else { in_the_past(call, call.now.plus(-idle))? };
            }
            ("TIME", 1..) => {
                let time = Time::at(number(call, args, "TIME option")?);
                claim.delivered =
                    if time.is_after(call.now)? { call.now } else { in_the_past(call, time)? };
            }
            ("RETRYCOUNT", 1..) => {
                claim.deliveries =
                    Some(number(call, args, "RETRYCOUNT option")?).filter(|&n| n >= 0);
            }
            ("LASTID", 1..) => last_id = ids::exact(args.next()?)?,
            _ => return Err(quoting("ERR Unrecognized XCLAIM option '{}'", &[option])),
        }
    }
    // Nothing says when a blocked reader learns that an entry was made to look idle.
    if claim.delivered != call.now && has_waiter(call, claim.key, "CLAIM") {
        return Err(Stop::Unsure);
    }
    let excused = call.overlooks(crate::Quirk::LagAfterLastId);
    let group = edit_group(call, claim.key, claim.names[0])?;
    if last_id > group.last_delivered {
        group.last_delivered = last_id;
        group.entries_read = match group.entries_read {
            Counter::Unset | Counter::Known | Counter::Unknown if !excused => Counter::Unknown,
            _ => Counter::Unreliable,
        };
    }
    for id in ids {
        claim.try_entry(call, id)?;
    }
    claim.finish(call)?;
    Ok(Expect::array(claim.claimed))
}

/// A delivery time before 1970 counts as now.
fn in_the_past(call: &Call, time: Time) -> Result<Time> {
    Ok(if Time::at(0).is_after(time)? { call.now } else { time })
}

pub fn xautoclaim(call: &mut Call, args: &mut Args) -> Outcome {
    let mut claim = Claim::parse(call, args)?;
    let start = ids::range_start(args.next()?)?;
    let mut count = 100;
    while let Some(option) = args.keyword() {
        match option.as_str() {
            "JUSTID" => claim.just_id = true,
            "COUNT" => {
                count = integer_from(args.next()?, 1, "ERR COUNT must be > 0")?;
                if count > i64::MAX / 16 && (call.reference() || call.failed()) {
                    return fail("ERR COUNT must be > 0");
                }
            }
            _ => return fail(SYNTAX),
        }
    }
    let (_, group) = require_group(call, claim.key, claim.names[0])?;
    if count > AFFORDABLE_COUNT && call.failed() {
        return fail(
            "ERR Insufficient memory, failed allocating transient memory, COUNT too high.",
        );
    }
    let pending: Vec<Id> = group.pending.range(start..).map(|(&id, _)| id).collect();
    let (count, mut cursor) = (count as usize, Id::MIN);
    for (attempts, id) in pending.into_iter().enumerate() {
        if claim.claimed.len() + claim.dangling.len() == count
            || attempts == count.saturating_mul(10)
        {
            cursor = id;
            break;
        }
        claim.try_entry(call, id)?;
    }
    claim.finish(call)?;
    let dangling = call.since(7, 0).then(|| Expect::array(claim.dangling));
    Ok(Expect::array([cursor.into(), Expect::array(claim.claimed)].into_iter().chain(dangling)))
}

pub fn xnack(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, name) = (args.next()?, args.next()?);
    require_group(call, key, name)?;
    let adjust: fn(i64) -> i64 = match keyword(args.next()?).as_str() {
        "SILENT" => |deliveries| (deliveries - 1).max(0),
        "FAIL" => |deliveries| deliveries,
        "FATAL" => |_| i64::MAX,
        _ => return fail("ERR mode must be SILENT, FAIL, or FATAL"),
    };
    let (mut texts, mut retry_count, mut force) = (None, None, false);
    while let Some(option) = args.optional() {
        match (keyword(option).as_str(), args.len()) {
            ("IDS", 1..) => {
                let count = parse_integer(args.next()?).filter(|&n| 0 < n && n < 1 << 31);
                let count = count.ok_or("ERR numids must be a positive integer")?;
                let short = "ERR number of IDs doesn't match numids";
                texts = Some(args.take(count as usize).or(Err(short))?);
            }
            ("RETRYCOUNT", 1..) => match args.integer()? {
                ..0 => return fail("ERR Invalid RETRYCOUNT value, must be >= 0"),
                count => retry_count = Some(count),
            },
            ("FORCE", _) => force = true,
            _ => return Err(quoting("ERR Unrecognized XNACK option '{}'", &[option])),
        }
    }
    let ids = ids::all(texts.ok_or("ERR syntax error, expected IDS keyword")?)?;
    let mut released = 0;
    for id in ids {
        let exists = edit(call, key)?.entries.contains_key(&id);
        let group = edit_group(call, key, name)?;
        let before = match group.pending.get(&id) {
            Some(pending) => pending.deliveries,
            None if force && exists => 0,
            None => continue,
        };
        let (owner, deliveries) =
            (Owner::Released(group.releases), retry_count.unwrap_or(adjust(before)));
        group.pending.insert(id, Pending { owner, delivered: Time::at(0), deliveries });
        group.releases += 1;
        released += 1;
    }
    Ok(released.into())
}
