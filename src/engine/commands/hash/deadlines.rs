//! The commands that name their fields after FIELDS, most of them to set or read deadlines.

use super::{read, write_value, write_values};
use crate::engine::args::{self, Args, TimeUnit};
use crate::engine::value::hash::{Hash, Place};
use crate::engine::{Argv, Context, Error, Result, Ttl};

/// Redis keeps a field's deadline in 46 bits.
const LAST_DEADLINE: i64 = (1 << 46) - 1;

const NO_FIELD: i64 = -2;
const NO_DEADLINE: i64 = -1;
const REFUSED: i64 = 0;
const DONE: i64 = 1;
const DELETED: i64 = 2;

const NUMFIELDS_TOO_SMALL: Error = Error::new("ERR Number of fields must be a positive integer");
const FIELDS_TWICE: Error = Error::new("ERR FIELDS keyword specified multiple times");

fn command_name(argv: Argv) -> String {
    String::from_utf8_lossy(argv[0]).to_lowercase()
}

fn deadline(argv: Argv, unit: TimeUnit, text: &[u8], now: i64) -> Result<i64> {
    let amount = args::integer(text)?;
    if amount < 0 {
        return Err(Error::new("ERR invalid expire time, must be >= 0"));
    }
    let deadline = unit.deadline(amount, now).filter(|&deadline| deadline <= LAST_DEADLINE);
    deadline.ok_or_else(|| args::invalid_expire_time(&command_name(argv)))
}

/// `FIELDS numfields field [field ...]` straight after the key, and nothing else.
fn only_fields(argv: Argv) -> Result<Argv> {
    let mut args = Args(&argv[2..]);
    if !args.accept("FIELDS") {
        return Err(Error::new(
            "ERR Mandatory argument FIELDS is missing or not at the right position",
        ));
    }
    if args::at_least(1, args.word()?, NUMFIELDS_TOO_SMALL)? != args.0.len() {
        return Err(Error::new("ERR The `numfields` parameter must match the number of arguments"));
    }
    Ok(args.0)
}

/// `numfields` and so many groups of `width` words, among other options.
fn counted_fields<'a>(args: &mut Args<'a>, width: usize, bad_count: Error) -> Result<Argv<'a>> {
    let count = args::integer_or(args.word()?, 1..=i32::MAX.into(), bad_count)?;
    args.words(count as usize * width).map_err(|_| Error::new("ERR wrong number of arguments"))
}

fn unknown_argument(word: &[u8]) -> Error {
    Error::quoting("ERR unknown argument: {}", &[word])
}

/// Gives the field at `place` this deadline, or deletes it if that is not in the future.
fn expire_field(hash: &mut Hash, place: Place, deadline: i64, now: i64) -> i64 {
    if deadline > now {
        hash.set_deadline(place, Some(deadline));
        DONE
    } else {
        hash.remove(place);
        DELETED
    }
}

/// Whether a field with the first deadline is to get the second. None counts as infinite.
type Condition = fn(Option<i64>, i64) -> bool;

/// `[NX|XX|GT|LT]` and `FIELDS numfields field [field ...]`, in any order.
fn expire_options(options: Argv) -> Result<(Condition, Argv)> {
    const CONDITIONS: [(&[u8], Condition); 4] = [
        (b"NX", |old, _| old.is_none()),
        (b"XX", |old, _| old.is_some()),
        (b"GT", |old, new| old.is_some_and(|old| new > old)),
        (b"LT", |old, new| old.is_none_or(|old| new < old)),
    ];
    let (mut args, mut names, mut given) = (Args(options), None, 0u8);
    while let Ok(word) = args.word() {
        if let Some(index) = CONDITIONS.iter().position(|it| word.eq_ignore_ascii_case(it.0)) {
            given |= 1 << index;
        } else if !word.eq_ignore_ascii_case(b"FIELDS") {
            return Err(unknown_argument(word));
        } else if names.is_some() {
            return Err(FIELDS_TWICE);
        } else if args.0.len() < 2 {
            return Err(Error::new(
                "ERR FIELDS requires at least numfields and one field argument",
            ));
        } else {
            let bad_count = Error::new("ERR Parameter `numFields` should be greater than 0");
            names = Some(counted_fields(&mut args, 1, bad_count)?);
        }
    }
    let names = names.ok_or(Error::new("ERR missing FIELDS argument"))?;
    match given.count_ones() {
        0 => Ok((|_, _| true, names)),
        1 => Ok((CONDITIONS[given.ilog2() as usize].1, names)),
        _ => Err(Error::new("ERR Multiple condition flags specified")),
    }
}

pub fn expire(ctx: &mut Context, argv: Argv, unit: TimeUnit) -> Result {
    let mut edit = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let deadline = deadline(argv, unit, argv[2], ctx.now)?;
    let (condition, names) = expire_options(&argv[3..])?;
    let (hash, mut changed) = (&mut *edit, false);
    hash.allow_deadlines();
    ctx.reply.array(names.len());
    for name in names {
        let place = hash.find(name);
        let outcome = match hash.at(place) {
            None => NO_FIELD,
            Some(field) if !condition(field.deadline, deadline) => REFUSED,
            Some(_) => expire_field(hash, place, deadline, ctx.now),
        };
        changed |= outcome >= DONE;
        ctx.reply.integer(outcome);
    }
    edit.changed_if(changed);
    Ok(())
}

/// Seconds are rounded up.
pub fn time_left(ctx: &mut Context, argv: Argv, unit: TimeUnit) -> Result {
    let hash = read(ctx.db, argv[1])?;
    let names = only_fields(argv)?;
    let (origin, millis) = match unit {
        TimeUnit::Seconds => (ctx.now, 1000),
        TimeUnit::Millis => (ctx.now, 1),
        TimeUnit::UnixSeconds => (0, 1000),
        TimeUnit::UnixMillis => (0, 1),
    };
    ctx.reply.array(names.len());
    for name in names {
        ctx.reply.integer(hash.get(name).map_or(NO_FIELD, |field| {
            field.deadline.map_or(NO_DEADLINE, |deadline| (deadline - origin + millis - 1) / millis)
        }));
    }
    Ok(())
}

fn persist_field(hash: &mut Hash, place: Place) -> i64 {
    match hash.at(place).map(|field| field.deadline) {
        None => NO_FIELD,
        Some(None) => NO_DEADLINE,
        Some(Some(_)) => {
            hash.set_deadline(place, None);
            DONE
        }
    }
}

pub fn hpersist(ctx: &mut Context, argv: Argv) -> Result {
    let mut edit = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let names = only_fields(argv)?;
    let (hash, mut changed) = (&mut *edit, false);
    ctx.reply.array(names.len());
    for name in names {
        let outcome = persist_field(hash, hash.find(name));
        changed |= outcome == DONE;
        ctx.reply.integer(outcome);
    }
    edit.changed_if(changed);
    Ok(())
}

pub fn hgetdel(ctx: &mut Context, argv: Argv) -> Result {
    let mut edit = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let names = only_fields(argv)?;
    let (hash, mut changed) = (&mut *edit, false);
    ctx.reply.array(names.len());
    for name in names {
        let place = hash.find(name);
        write_value(&mut ctx.reply, hash.at(place));
        changed |= hash.remove(place);
    }
    edit.changed_if(changed);
    Ok(())
}

/// The options of HGETEX and HSETEX, which come in any order.
#[derive(Default)]
struct Options<'a> {
    ttl: Option<Ttl>,
    /// FXX or FNX: whether all fields must exist, or none.
    must_exist: Option<bool>,
    words: Argv<'a>,
}

impl<'a> Options<'a> {
    fn parse(argv: Argv<'a>, sets: bool, now: i64) -> Result<Self> {
        let (untimed, untimed_ttl) =
            if sets { ("KEEPTTL", Ttl::Keep) } else { ("PERSIST", Ttl::Clear) };
        let (mut args, mut options) = (Args(&argv[2..]), Options::default());
        while let Ok(word) = args.word() {
            let keyword = args::Keyword::new(word);
            let unit = TimeUnit::from_keyword(&keyword);
            match &*keyword {
                b"FIELDS" if !options.words.is_empty() => return Err(FIELDS_TWICE),
                b"FIELDS" if args.0.is_empty() => return Err(Error::arity(&command_name(argv))),
                b"FIELDS" => {
                    let bad_count = Error::new("ERR invalid number of fields");
                    options.words = counted_fields(&mut args, 1 + usize::from(sets), bad_count)?;
                }
                b"FXX" | b"FNX" if sets => {
                    if options.must_exist.replace(*keyword == *b"FXX").is_some() {
                        return Err(Error::new(
                            "ERR Only one of FXX or FNX arguments can be specified",
                        ));
                    }
                }
                other if unit.is_none() && other != untimed.as_bytes() => {
                    return Err(unknown_argument(word));
                }
                _ if options.ttl.is_some() => {
                    let template =
                        "ERR Only one of EX, PX, EXAT, PXAT or {} arguments can be specified";
                    return Err(Error::quoting(template, &[untimed.as_bytes()]));
                }
                _ => {
                    let timed = unit.map(|unit| {
                        let text =
                            args.word().map_err(|_| Error::new("ERR missing expire time"))?;
                        deadline(argv, unit, text, now).map(Ttl::At)
                    });
                    options.ttl = Some(timed.unwrap_or(Ok(untimed_ttl))?);
                }
            }
        }
        // Without FIELDS, the arity leaves too many words for the other options to be valid.
        Ok(options)
    }
}

pub fn hgetex(ctx: &mut Context, argv: Argv) -> Result {
    let mut edit = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let Options { ttl, words: names, .. } = Options::parse(argv, false, ctx.now)?;
    let Some(ttl) = ttl else {
        write_values(&mut ctx.reply, &edit, names);
        return Ok(());
    };
    let (hash, mut changed) = (&mut *edit, false);
    hash.allow_deadlines();
    ctx.reply.array(names.len());
    for name in names {
        let place = hash.find(name);
        write_value(&mut ctx.reply, hash.at(place));
        changed |= match ttl {
            Ttl::At(deadline) => {
                place.exists() && expire_field(hash, place, deadline, ctx.now) >= DONE
            }
            _ => persist_field(hash, place) == DONE,
        };
    }
    edit.changed_if(changed);
    Ok(())
}

pub fn hsetex(ctx: &mut Context, argv: Argv) -> Result {
    let Options { ttl, must_exist, words } = Options::parse(argv, true, ctx.now)?;
    let (pairs, _) = words.as_chunks();
    let mut edit = ctx.db.edit_or_create::<Hash>(argv[1])?;
    let allowed = must_exist
        .is_none_or(|wanted| pairs.iter().all(|[name, _]| edit.find(name).exists() == wanted));
    ctx.reply.integer(allowed);
    if !allowed {
        return Ok(());
    }
    let hash = &mut *edit;
    hash.expect(pairs.len(), ctx.config);
    if let Some(Ttl::At(_)) = ttl {
        hash.allow_deadlines();
    }
    for &pair @ [name, _] in pairs {
        let place = hash.find(name);
        let deadline = match ttl.unwrap_or(Ttl::Clear) {
            Ttl::Keep => hash.at(place).and_then(|field| field.deadline),
            Ttl::Clear => None,
            Ttl::At(deadline) => Some(deadline),
        };
        hash.put(place, pair, deadline, ctx.config);
        if matches!(ttl, Some(Ttl::At(deadline)) if deadline <= ctx.now) {
            hash.remove(hash.find(name));
        }
    }
    drop(edit);
    // Even if the key only came and went.
    ctx.db.trip_watchers(argv[1]);
    Ok(())
}
