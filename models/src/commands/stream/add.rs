//! Adding and trimming entries, and the settings that govern adding.

use super::{edit, find, ids, references};
use crate::Reply;
use crate::commands::prelude::*;
use crate::value::stream::{Id, Message, References, Stream};

/// How long past its time a server may still remember a message, in milliseconds.
const FORGETTING_DELAY: i64 = 60_000;

enum NewId {
    Auto,
    NextIn(u64),
    Exactly(Id),
}

pub fn xadd(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let options = Options::parse(args, true)?;
    let wanted = args.optional().map(|text| new_id(call, text)).transpose()?;
    if options.idempotent.is_some() && !matches!(wanted, None | Some(NewId::Auto)) {
        return fail("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
    }
    options.check_limit(false)?;
    let pairs = args.rest();
    let wanted = wanted.filter(|_| !pairs.is_empty() && pairs.len().is_multiple_of(2));
    let wanted = wanted.ok_or_else(|| wrong_arity("xadd"))?;
    if let NewId::Exactly(Id::MIN) = wanted {
        return fail("ERR The ID specified in XADD must be greater than 0-0");
    }
    let last = match find(call, key)? {
        None if options.no_mkstream => return Ok(Expect::Null),
        found => found.map_or(Id::MIN, |stream| stream.last_id),
    };
    let message = options.idempotent.map(|(producer, name)| (producer, message_name(name, pairs)));
    if let Some((producer, name)) = &message
        && let Some(earlier) = repeated(call, key, producer, name)?
    {
        edit(call, key)?.idempotency.duplicates += 1;
        return Ok(earlier.into());
    }

    if let (Some((producer, _)), true) = (&message, call.exists(key)) {
        // The server may note a producer even if the add then fails.
        edit(call, key)?.idempotency.producers.entry(producer.to_vec()).or_default();
    }

    let id = choose_id(call, wanted, last)?;
    let now = call.now;
    call.touch(key);
    let stream = call.get_or_create::<Stream>(key)?;
    stream.entries.insert(id, pairs.to_vec());
    stream.last_id = id;
    stream.entries_added += 1;
    if let Some((producer, name)) = message {
        let idempotency = &mut stream.idempotency;
        idempotency.added += 1;
        // What may have been forgotten by now stays so, even if the clock is set back.
        for message in idempotency.producers.values_mut().flatten() {
            message.kept = message.is_kept(now);
        }
        let messages = idempotency.producers.entry(producer.clone()).or_default();
        messages.retain(|message| message.name != name);
        messages.push(Message { name, id, due: now.plus(idempotency.duration * 1000), kept: true });
        messages.drain(..messages.len().saturating_sub(idempotency.max_size as usize));
    }
    let (sure, optional) = options.victims(stream);
    sure.into_iter().for_each(|id| stream.trim(id, options.references()));
    if !optional.is_empty() {
        stream.unsettled = Some((optional, options.references()));
    }
    Ok(id.into())
}

fn new_id(call: &Call, text: &[u8]) -> Result<NewId> {
    match ids::open_ended(text) {
        _ if until_nul(text) == b"*" => Ok(NewId::Auto),
        Some(ms) if call.since(7, 0) => Ok(NewId::NextIn(ms)),
        _ => Ok(NewId::Exactly(ids::exact(text)?)),
    }
}

fn choose_id(call: &Call, wanted: NewId, last: Id) -> Result<Id> {
    let exhausted = "ERR The stream has exhausted the last possible ID, unable to add more items";
    let next = last.next().ok_or(exhausted)?;
    let id = match wanted {
        NewId::Auto => {
            // The reply tells which millisecond the server's clock showed.
            let claimed = call.reply.and_then(Reply::text).and_then(|text| ids::exact(text).ok());
            let clock = call.now.map(|ms| ms.max(0));
            let ms = claimed.map_or(0, |id| id.0).clamp(clock.earliest as u64, clock.latest as u64);
            next.max(Id(ms, 0))
        }
        NewId::NextIn(ms) if ms == next.0 => next,
        NewId::NextIn(ms) => Id(ms, 0),
        NewId::Exactly(id) => id,
    };
    if id <= last {
        return fail(
            "ERR The ID specified in XADD is equal or smaller than the target stream top item",
        );
    }
    Ok(id)
}

fn message_name(given: Option<&Bytes>, pairs: &[Bytes]) -> Vec<Bytes> {
    let mut sorted: Vec<&[Bytes]> = pairs.chunks(2).collect();
    sorted.sort();
    given.map_or_else(|| sorted.concat(), |name| vec![name.clone()])
}

/// The entry that this message made before, if the server still remembers it.
fn repeated(call: &Call, key: &[u8], producer: &Bytes, name: &[Bytes]) -> Result<Option<Id>> {
    let Some(stream) = find(call, key)? else { return Ok(None) };
    let mut messages = stream.idempotency.producers.get(producer).into_iter().flatten();
    let Some(message) = messages.find(|message| message.name == name) else { return Ok(None) };
    // Redis counts from the time in the ID, which may lie ahead.
    let id_time = i64::try_from(message.id.0).unwrap_or(i64::MAX);
    let due = message.due.latest.max(id_time.saturating_add(stream.idempotency.duration * 1000));
    let may = call.now.earliest - FORGETTING_DELAY < due;
    let remembered = message.is_kept(call.now) || may && call.replied(&message.id.into());
    Ok(remembered.then_some(message.id))
}

pub fn xtrim(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let options = Options::parse(args, false)?;
    args.end()?;
    options.check_limit(true)?;
    let (sure, optional) = find(call, key)?.map_or_default(|it| options.victims(it));
    let (least, most) = (sure.len() as i64, (sure.len() + optional.len()) as i64);
    let count = call.reply.and_then(Reply::integer).unwrap_or(0).clamp(least, most);
    for id in sure.into_iter().chain(optional).take(count as usize) {
        call.touch(key);
        edit(call, key)?.trim(id, options.references());
    }
    Ok(if least < most { Expect::Between(least, most) } else { most.into() })
}

#[derive(Clone, Copy)]
enum Threshold {
    MaxLen(usize),
    MinId(Id),
}

/// The options of XADD and XTRIM.
#[derive(Default)]
struct Options<'a> {
    threshold: Option<Threshold>,
    approximate: bool,
    limit: Option<usize>,
    references: Option<References>,
    no_mkstream: bool,
    /// The producer, and its name for the message unless that is automatic.
    idempotent: Option<(&'a Bytes, Option<&'a Bytes>)>,
}

impl<'a> Options<'a> {
    /// Reads up to the first word that is no option.
    fn parse(args: &mut Args<'a>, adding: bool) -> Result<Self> {
        let mut options = Options::default();
        let mut rest = *args;
        while let Some(word) = rest.keyword() {
            match (word.as_str(), rest.len()) {
                ("MAXLEN" | "MINID", 1..) if options.threshold.is_some() => {
                    return syntax("MAXLEN and MINID options at the same time are not compatible");
                }
                ("MAXLEN" | "MINID", more @ 1..) => {
                    options.approximate = more > 1 && !rest.flag("=") && rest.flag("~");
                    options.threshold = Some(match word.as_str() {
                        "MAXLEN" => Threshold::MaxLen(size(&mut rest, "MAXLEN")?),
                        _ => Threshold::MinId(ids::exact(rest.next()?)?),
                    });
                }
                ("LIMIT", 1..) => options.limit = Some(size(&mut rest, "LIMIT")?),
                ("NOMKSTREAM", _) if adding => options.no_mkstream = true,
                ("IDMPAUTO", 1..) | ("IDMP", 2..) if adding => {
                    if options.idempotent.is_some() {
                        return syntax("IDMP/IDMPAUTO specified multiple times");
                    }
                    let mut name = |role: &str| match rest.next()? {
                        name if name.is_empty() => {
                            syntax(&format!("{word} requires a non-empty {role} ID"))
                        }
                        name => Ok(name),
                    };
                    let producer = name("producer")?;
                    let message = (word == "IDMP").then(|| name("idempotent")).transpose()?;
                    options.idempotent = Some((producer, message));
                }
                _ if options.references.is_none() && references(&word).is_some() => {
                    options.references = references(&word);
                }
                _ => break,
            }
            *args = rest;
        }
        Ok(options)
    }

    fn check_limit(&self, must_trim: bool) -> Result<()> {
        match (self.threshold, self.limit) {
            (None, Some(1..)) => {
                syntax("LIMIT cannot be used without specifying a trimming strategy")
            }
            (None, _) if must_trim => syntax("XTRIM must be called with a trimming strategy"),
            (_, Some(_)) if !self.approximate => {
                syntax("LIMIT cannot be used without the special ~ option")
            }
            _ => Ok(()),
        }
    }

    fn references(&self) -> References {
        self.references.unwrap_or_default()
    }

    /// The entries that must go, and those that may go after them, oldest first.
    ///
    /// With `~` the server may stop anywhere. Where ACKED keeps some of MAXLEN's excess, newer
    /// entries may go in their place; Redis looks for them to the end of a block.
    fn victims(&self, stream: &Stream) -> (Vec<Id>, Vec<Id>) {
        let limit = match self.limit {
            Some(limit @ 1..) => limit,
            None if self.approximate => 10_000,
            _ => usize::MAX,
        };
        let ids = stream.entries.keys().copied();
        let free = |id: &Id| self.references() != References::Acked || !stream.is_referenced(*id);
        let excess = match self.threshold {
            None => 0,
            Some(Threshold::MinId(min)) => stream.entries.range(..min).count(),
            Some(Threshold::MaxLen(max)) => stream.entries.len().saturating_sub(max),
        };
        let reach =
            if let Some(Threshold::MinId(_)) = self.threshold { excess } else { usize::MAX };
        let sure = if self.approximate { 0 } else { ids.clone().take(excess).filter(free).count() };
        let mut victims: Vec<Id> = ids.take(reach).filter(free).take(excess.min(limit)).collect();
        let optional = victims.split_off(sure);
        (victims, optional)
    }
}

fn syntax<T>(reason: &str) -> Result<T> {
    fail(format!("{SYNTAX}, {reason}"))
}

fn size(args: &mut Args, option: &str) -> Result<usize> {
    usize::try_from(args.integer()?).or(fail(format!("ERR The {option} argument must be >= 0.")))
}

pub fn xsetid(call: &mut Call, args: &mut Args) -> Outcome {
    let too_small =
        |what, than| fail(format!("ERR The {what} specified in XSETID is smaller than {than}"));
    let (key, id) = (args.next()?, ids::exact(args.next()?)?);
    let (mut added, mut max_deleted) = (None, Id::MIN);
    while let Some(option) = args.keyword() {
        match option.as_str() {
            "ENTRIESADDED" => {
                added = Some(
                    u64::try_from(args.integer()?).or(Err("ERR entries_added must be positive"))?,
                );
            }
            "MAXDELETEDID" => max_deleted = ids::exact(args.next()?)?,
            _ => return fail(SYNTAX),
        }
        if id < max_deleted {
            return too_small("ID", "the provided max_deleted_entry_id");
        }
    }
    let stream = find(call, key)?.ok_or(NO_SUCH_KEY)?;
    if id < stream.max_deleted && call.refuses(call.since(7, 0)) {
        return too_small("ID", "current max_deleted_entry_id");
    }
    if stream.ids_after(id).next().is_some() {
        return too_small("ID", "the target stream top item");
    }
    if added.is_some_and(|added| added < stream.entries.len() as u64) {
        return too_small("entries_added", "the target stream length");
    }
    call.maybe_touch(key);
    let stream = edit(call, key)?;
    stream.falsified |= id < stream.last_id || added.is_some() || max_deleted != Id::MIN;
    stream.last_id = id;
    stream.entries_added = added.unwrap_or(stream.entries_added);
    if max_deleted != Id::MIN {
        stream.max_deleted = max_deleted;
    }
    Ok(OK)
}

pub fn xcfgset(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    find(call, key)?.ok_or(NO_SUCH_KEY)?;
    let (mut duration, mut max_size) = (None, None);
    while let Some(option) = args.keyword() {
        let (setting, max, unit) = match option.as_str() {
            "IDMP-DURATION" if !args.is_empty() => (&mut duration, 86_400, "seconds"),
            "IDMP-MAXSIZE" if !args.is_empty() => (&mut max_size, 10_000, "entries"),
            _ => return fail(SYNTAX),
        };
        if setting.is_some() {
            return fail(format!("ERR {option} specified multiple times"));
        }
        if !(1..=max).contains(setting.insert(args.integer()?)) {
            return fail(format!("ERR {option} must be between 1 and {max} {unit}"));
        }
    }
    duration.or(max_size).ok_or("ERR At least one parameter must be specified")?;
    let idempotency = &mut edit(call, key)?.idempotency;
    let old = (idempotency.duration, idempotency.max_size);
    let new = (duration.unwrap_or(old.0), max_size.unwrap_or(old.1));
    if new != old {
        (idempotency.duration, idempotency.max_size) = new;
        idempotency.producers.clear();
    }
    Ok(OK)
}
