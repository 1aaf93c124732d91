//! The commands that name their fields after FIELDS, most of them to set or read deadlines.

use std::collections::BTreeSet;

use super::fields;
use crate::Reply;
use crate::args::keyword;
use crate::commands::prelude::*;
use crate::time::{Time, TimeForm};
use crate::value::hash::Hash;

const NO_FIELD: i64 = -2;
const NO_DEADLINE: i64 = -1;
const REFUSED: i64 = 0;
const DONE: i64 = 1;
const DELETED: i64 = 2;

const FIELDS_TWICE: &str = "ERR FIELDS keyword specified multiple times";

#[derive(Clone, Copy)]
struct Deadline {
    time: Time,
    /// It is not in the future, so it deletes the field.
    has_come: bool,
}

impl Deadline {
    fn parse(call: &Call, text: &[u8], form: TimeForm) -> Result<Deadline> {
        let amount = integer(text)?;
        if amount < 0 {
            return fail("ERR invalid expire time, must be >= 0");
        }
        let has_come = call.deadline(amount, form)?.is_none();
        let time = call.moment(amount, form)?;
        if call.refuses(!call.valkey()) && time.is_after(Time::at((1 << 46) - 1))? {
            return fail(call.invalid_expire_time());
        }
        Ok(Deadline { time, has_come })
    }

    fn apply(self, hash: &mut Hash, name: &Bytes) -> i64 {
        if self.has_come {
            hash.remove(name);
            DELETED
        } else {
            hash.deadlines.insert(name.clone(), self.time);
            DONE
        }
    }
}

/// `key FIELDS numfields field [field ...]`, and nothing else.
fn key_and_fields<'a>(call: &Call, args: &mut Args<'a>) -> Result<(&'a Bytes, &'a [Bytes])> {
    let key = args.next()?;
    fields(call, key)?;
    if !args.flag("FIELDS") {
        return fail("ERR Mandatory argument FIELDS is missing or not at the right position");
    }
    let count = integer_from(args.next()?, 1, "ERR Number of fields must be a positive integer")?;
    if count as usize != args.len() {
        return fail("ERR The `numfields` parameter must match the number of arguments");
    }
    Ok((key, args.rest()))
}

/// `numfields` and so many groups of `width` words. Options may follow them since Redis 8.4.
fn counted<'a>(
    call: &Call,
    args: &mut Args<'a>,
    width: usize,
    bad_count: &str,
) -> Result<&'a [Bytes]> {
    let count = parse_integer(args.next()?).filter(|count| (1..=i32::MAX.into()).contains(count));
    let words = args.take(count.ok_or(bad_count)? as usize * width);
    if !args.is_empty() && call.refuses(!call.since(8, 4)) {
        return fail(SYNTAX);
    }
    words.or(fail("ERR wrong number of arguments"))
}

fn unknown_argument<T>(word: &[u8]) -> Result<T> {
    fail(quoting("ERR unknown argument: {}", &[word]))
}

/// Runs `each` on the fields in turn. It gives its answer, and whether it changed anything.
fn for_each_field<T: Into<Expect>>(
    call: &mut Call,
    key: &[u8],
    names: &[Bytes],
    mut each: impl FnMut(&mut Hash, &Bytes) -> (T, bool),
) -> Outcome {
    let hash = call.get_or_create::<Hash>(key)?;
    let outcomes: Vec<_> = names.iter().map(|name| each(hash, name)).collect();
    if outcomes.iter().any(|(_, changed)| *changed) {
        call.touch(key);
    }
    Ok(Expect::array(outcomes.into_iter().map(|(answer, _)| answer)))
}

/// `[NX|XX|GT|LT]` and the fields. Valkey takes XX together with GT or LT, as EXPIRE does.
fn conditions_and_fields<'a>(
    call: &Call,
    args: &mut Args<'a>,
) -> Result<(BTreeSet<String>, &'a [Bytes])> {
    let (mut conditions, mut names) = (BTreeSet::new(), None);
    while let Some(word) = args.optional() {
        match keyword(word).as_str() {
            condition @ ("NX" | "XX" | "GT" | "LT") => {
                let repeated = !conditions.insert(condition.to_string());
                if repeated && call.refuses(!call.since(8, 4) && !call.valkey()) {
                    return fail(SYNTAX);
                }
            }
            "FIELDS" if names.is_some() => return fail(FIELDS_TWICE),
            "FIELDS" if args.len() < 2 => {
                return fail("ERR FIELDS requires at least numfields and one field argument");
            }
            "FIELDS" => {
                let bad_count = "ERR Parameter `numFields` should be greater than 0";
                names = Some(counted(call, args, 1, bad_count)?);
            }
            _ => return unknown_argument(word),
        }
    }
    let names = names.ok_or("ERR missing FIELDS argument")?;
    let narrowed = conditions.len() == 2 && conditions.contains("XX") && !conditions.contains("NX");
    if conditions.len() > 1 && (!narrowed || call.refuses(!call.valkey())) {
        return fail("ERR Multiple condition flags specified");
    }
    Ok((conditions, names))
}

pub fn expire(call: &mut Call, args: &mut Args, form: TimeForm) -> Outcome {
    let key = args.next()?;
    fields(call, key)?;
    let new = Deadline::parse(call, args.next()?, form)?;
    let (conditions, names) = conditions_and_fields(call, args)?;
    let mut answers = call.reply_items().iter();
    for_each_field(call, key, names, |hash, name| {
        // The server knows better which of two nearly equal deadlines is later.
        let done = answers.next().and_then(|answer| answer.integer()) != Some(REFUSED);
        let is_later = |a: Time, b: Time| a.is_after(b).unwrap_or(done);
        let old = hash.deadlines.get(name).copied();
        let allowed = conditions.iter().all(|condition| match condition.as_str() {
            "NX" => old.is_none(),
            "XX" => old.is_some(),
            "GT" => old.is_some_and(|old| is_later(new.time, old)),
            _ => old.is_none_or(|old| is_later(old, new.time)),
        });
        hash.timed = true;
        match hash.fields.get(name) {
            None => (NO_FIELD, false),
            Some(_) if !allowed => (REFUSED, false),
            Some(_) => (new.apply(hash, name), true),
        }
    })
}

/// Redis rounds seconds up, and Valkey to the nearest. Others may round down.
pub fn read_deadlines(call: &mut Call, args: &mut Args, form: TimeForm) -> Outcome {
    let (key, names) = key_and_fields(call, args)?;
    let none = Hash::default();
    let hash = call.get::<Hash>(key)?.unwrap_or(&none);
    let seconds =
        |ms: i64, nearest| ms / 1000 + i64::from(ms % 1000 >= if nearest { 500 } else { 1 });
    Ok(Expect::array(names.iter().map(|name| {
        let Some(&deadline) = hash.deadlines.get(name) else {
            return if hash.fields.contains_key(name) { NO_DEADLINE } else { NO_FIELD }.into();
        };
        let ms = if form.is_relative() { deadline.since(call.now) } else { deadline };
        if !form.in_seconds() {
            return ms.into();
        }
        let least =
            if call.other() { ms.earliest / 1000 } else { seconds(ms.earliest, call.valkey()) };
        Expect::Between(least, seconds(ms.latest, call.valkey()))
    })))
}

pub fn hpersist(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, names) = key_and_fields(call, args)?;
    for_each_field(call, key, names, |hash, name| match hash.deadlines.remove(name) {
        Some(_) => (DONE, true),
        None if hash.fields.contains_key(name) => (NO_DEADLINE, false),
        None => (NO_FIELD, false),
    })
}

pub fn hgetdel(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, names) = key_and_fields(call, args)?;
    for_each_field(call, key, names, |hash, name| {
        let value = hash.remove(name);
        (value.clone(), value.is_some())
    })
}

/// The options of HGETEX and HSETEX, which come in any order.
#[derive(Default)]
struct Options<'a> {
    keywords: BTreeSet<String>,
    deadline: Option<Deadline>,
    words: &'a [Bytes],
}

impl<'a> Options<'a> {
    /// One keyword of each group may be given. Valkey lets it be repeated, and the last time counts.
    fn parse(
        call: &Call,
        args: &mut Args<'a>,
        width: usize,
        groups: &[(&[&str], &str)],
    ) -> Result<Self> {
        let lenient = !call.refuses(!call.valkey());
        let (mut options, mut deadline) = (Options::default(), None);
        while let Some(word) = args.optional() {
            let option = keyword(word);
            if option == "FIELDS" {
                match (options.words, args.is_empty()) {
                    ([_, ..], _) => return fail(FIELDS_TWICE),
                    (_, true) => return fail(wrong_arity(call.command.name)),
                    _ => {
                        options.words = counted(call, args, width, "ERR invalid number of fields")?
                    }
                }
                continue;
            }
            let group = groups.iter().find(|(group, _)| group.contains(&option.as_str()));
            let Some((group, listed)) = group else { return unknown_argument(word) };
            let mut earlier = options.keywords.iter().filter(|it| group.contains(&it.as_str()));
            if earlier.any(|earlier| *earlier != option || !lenient) {
                return fail(format!("ERR Only one of {listed} arguments can be specified"));
            }
            if let Some(form) = TimeForm::named(&option) {
                let parsed =
                    Deadline::parse(call, args.optional().ok_or("ERR missing expire time")?, form);
                deadline = Some(if lenient { parsed } else { Ok(parsed?) });
            }
            options.keywords.insert(option);
        }
        if options.words.is_empty() {
            return fail(SYNTAX);
        }
        // Valkey turns a request down for its key's sake before it reads the time.
        let is_moot = lenient
            && (options.has("XX") || options.has("NX"))
            && call.reply == Some(&Reply::Integer(0));
        let deadline = deadline.filter(|time| time.is_ok() || !is_moot).transpose()?;
        Ok(Options { deadline, ..options })
    }

    fn has(&self, keyword: &str) -> bool {
        self.keywords.contains(keyword)
    }
}

pub fn hgetex(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    fields(call, key)?;
    let times = (&["EX", "PX", "EXAT", "PXAT", "PERSIST"][..], "EX, PX, EXAT, PXAT or PERSIST");
    let options = Options::parse(call, args, 1, &[times])?;
    for_each_field(call, key, options.words, |hash, name| {
        let value = hash.fields.get(name).cloned();
        hash.timed |= !options.keywords.is_empty();
        let changed = match options.deadline {
            Some(deadline) => value.is_some() && deadline.apply(hash, name) >= DONE,
            None => options.has("PERSIST") && hash.deadlines.remove(name).is_some(),
        };
        (value, changed)
    })
}

pub fn hsetex(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, settings) = (args.next()?, call.settings());
    let mut groups = vec![
        (&["EX", "PX", "EXAT", "PXAT", "KEEPTTL"][..], "EX, PX, EXAT, PXAT or KEEPTTL"),
        (&["FXX", "FNX"], "FXX or FNX"),
    ];
    if !call.refuses(!call.valkey()) {
        groups.push((&["XX", "NX"], "XX or NX"));
    }
    let options = Options::parse(call, args, 2, &groups)?;
    let (pairs, _) = options.words.as_chunks();
    let old = fields(call, key)?;
    if options.has("KEEPTTL") && call.state.fields_may_linger {
        return Err(Stop::Unsure);
    }
    let present = pairs.iter().filter(|[name, _]| old.contains_key(name)).count();
    let unmet = [
        ("FNX", present > 0),
        ("FXX", present < pairs.len()),
        ("NX", !old.is_empty()),
        ("XX", old.is_empty()),
    ];
    if unmet.iter().any(|&(condition, unmet)| unmet && options.has(condition)) {
        return Ok(0.into());
    }
    // Redis weighs the options that follow the pairs as if they were more of them.
    let from_pairs = call.argv.iter().skip_while(|&word| !std::ptr::eq(word, &pairs[0][0]));
    let lengths: Vec<i64> = from_pairs.map(|word| word.len() as i64).collect();
    let hash = call.get_or_create::<Hash>(key)?;
    hash.may_be_large |= lengths.len() as i64 / 2 > settings.hash_max_listpack_entries
        || lengths.iter().any(|&length| length > settings.hash_max_listpack_value);
    hash.make_room(pairs.len(), settings);
    hash.timed |= options.deadline.is_some();
    for [name, value] in pairs {
        hash.set(name, value, settings);
        match options.deadline {
            Some(deadline) => _ = deadline.apply(hash, name),
            None if options.has("KEEPTTL") => {}
            None => _ = hash.deadlines.remove(name),
        }
    }
    // Fields that are gone at once, and were not there before, need not count as a write.
    let in_vain = present == 0 && options.deadline.is_some_and(|deadline| deadline.has_come);
    if in_vain && !call.reference() {
        call.maybe_touch(key)
    } else {
        call.touch(key)
    }
    Ok(1.into())
}
