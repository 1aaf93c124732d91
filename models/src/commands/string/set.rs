//! SET and the commands that share its conditions and deadlines.

use super::{digest_of, shown, string};
use crate::args::keyword;
use crate::commands::prelude::*;
use crate::time::{Time, TimeForm};
use crate::value::string::Str;

const PRESENCE: [&str; 2] = ["NX", "XX"];
const COMPARISONS: [&str; 4] = ["IFEQ", "IFNE", "IFDEQ", "IFDNE"];

/// What a write does to the key's deadline.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    Kept,
    Endless,
    Until(Time),
    Over,
}

impl Lifetime {
    pub fn timed(call: &Call, amount: &[u8], form: TimeForm) -> Result<Lifetime> {
        Ok(call.positive_deadline(amount, form)?.map_or(Lifetime::Over, Lifetime::Until))
    }
}

pub fn write(call: &mut Call, key: &[u8], value: Str, lifetime: Lifetime) {
    let deadline = match lifetime {
        Lifetime::Kept => call.entry(key).and_then(|entry| entry.deadline),
        Lifetime::Endless => None,
        Lifetime::Until(deadline) => Some(deadline),
        Lifetime::Over => {
            call.maybe_touch(key);
            return drop(call.remove(key));
        }
    };
    call.store(key, value);
    call.set_deadline(key, deadline);
}

/// An option's name, and its argument if it takes one.
type Choice<'a> = Option<(String, &'a [u8])>;

#[derive(Default)]
struct Options<'a> {
    condition: Choice<'a>,
    expiry: Choice<'a>,
    get: Choice<'a>,
}

impl<'a> Options<'a> {
    /// Takes EX, PX, EXAT, PXAT and the other options listed. Options of one kind exclude each
    /// other. The same one may come again, and then the last counts.
    fn parse(call: &Call, args: &mut Args<'a>, others: &[&[&str]]) -> Result<Self> {
        let mut options = Options::default();
        while let Some(name) = args.keyword() {
            let (timed, compares) =
                (TimeForm::named(&name).is_some(), COMPARISONS.contains(&&*name));
            if !timed && !others.concat().contains(&&*name) {
                return fail(SYNTAX);
            }
            let argument = if timed || compares { &args.next()?[..] } else { &[] };
            let choice = match &*name {
                "GET" => &mut options.get,
                "KEEPTTL" | "PERSIST" => &mut options.expiry,
                _ if timed => &mut options.expiry,
                _ => &mut options.condition,
            };
            if let Some((earlier, _)) = choice
                && (*earlier != name || call.refuses(call.valkey() && compares))
            {
                return fail(SYNTAX);
            }
            *choice = Some((name, argument));
        }
        Ok(options)
    }

    fn lifetime(&self, call: &Call) -> Result<Lifetime> {
        let Some((name, amount)) = &self.expiry else { return Ok(Lifetime::Endless) };
        match TimeForm::named(name) {
            Some(form) => Lifetime::timed(call, amount, form),
            None if name == "KEEPTTL" => Ok(Lifetime::Kept),
            None => Ok(Lifetime::Endless),
        }
    }

    fn permit(&self, call: &Call, key: &[u8]) -> Result<bool> {
        self.condition.as_ref().map_or(Ok(true), |(name, operand)| holds(call, key, name, operand))
    }
}

fn holds(call: &Call, key: &[u8], condition: &str, operand: &[u8]) -> Result<bool> {
    let has_digest = || match string(call, key)? {
        None => Ok(false),
        Some(_) if operand.len() != 16 => fail("ERR must be exactly 16 hexadecimal characters"),
        Some(bytes) => Ok(digest_of(bytes).as_bytes().eq_ignore_ascii_case(operand)),
    };
    match condition {
        "NX" => Ok(!call.exists(key)),
        "XX" => Ok(call.exists(key)),
        "IFEQ" => Ok(string(call, key)? == Some(operand)),
        "IFNE" => Ok(string(call, key)? != Some(operand)),
        "IFDEQ" => has_digest(),
        _ => Ok(!has_digest()?),
    }
}

pub fn set(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, value) = (args.next()?, args.next()?);
    let options = Options::parse(call, args, &[&PRESENCE, &COMPARISONS, &["GET", "KEEPTTL"]])?;
    let lifetime = options.lifetime(call)?;
    let permitted = options.permit(call, key)?;
    let expect = match options.get {
        Some(_) => shown(call, key, call.reply)?,
        None if permitted => OK,
        None => Expect::Null,
    };
    if permitted {
        write(call, key, Str::new(key, value.clone()), lifetime);
    }
    Ok(expect)
}

pub fn setex(call: &mut Call, args: &mut Args) -> Outcome {
    set_for(call, args, TimeForm::Ex)
}

pub fn psetex(call: &mut Call, args: &mut Args) -> Outcome {
    set_for(call, args, TimeForm::Px)
}

fn set_for(call: &mut Call, args: &mut Args, form: TimeForm) -> Outcome {
    let (key, amount, value) = (args.next()?, args.next()?, args.next()?);
    write(call, key, Str::new(key, value.clone()), Lifetime::timed(call, amount, form)?);
    Ok(OK)
}

pub fn getex(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let options = Options::parse(call, args, &[&["PERSIST"]])?;
    if call.refuses(call.valkey()) {
        options.lifetime(call)?;
    }
    let value = shown(call, key, call.reply)?;
    if let (Some(entry), Some(_)) = (call.entry(key), &options.expiry) {
        match options.lifetime(call)? {
            Lifetime::Until(deadline) => call.set_deadline(key, Some(deadline)),
            Lifetime::Over => drop(call.remove(key)),
            Lifetime::Endless if entry.deadline.is_some() => call.set_deadline(key, None),
            Lifetime::Endless | Lifetime::Kept => {}
        }
    }
    Ok(value)
}

pub fn delex(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let permitted = match args.rest() {
        [] => true,
        [condition, operand] => {
            let condition = keyword(condition);
            let known = COMPARISONS.contains(&&*condition);
            if !call.exists(key) && (known || !call.refuses(false)) {
                return Ok(0.into());
            }
            call.get::<Str>(key)
                .map_err(|_| "ERR Key should be of string type if conditions are specified")?;
            if !known {
                return fail("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
            }
            holds(call, key, &condition, operand)?
        }
        _ => return Err(wrong_arity("delex")),
    };
    Ok((permitted && call.remove(key).is_some()).into())
}

pub fn mset(call: &mut Call, args: &mut Args) -> Outcome {
    write_all(call, pairs(call, args)?, Lifetime::Endless);
    Ok(OK)
}

pub fn msetnx(call: &mut Call, args: &mut Args) -> Outcome {
    let pairs = pairs(call, args)?;
    let permitted = !pairs.iter().any(|[key, _]| call.exists(key));
    if permitted {
        write_all(call, pairs, Lifetime::Endless);
    }
    Ok(permitted.into())
}

pub fn msetex(call: &mut Call, args: &mut Args) -> Outcome {
    let count = parse_integer(args.next()?).filter(|count| (1..=i32::MAX.into()).contains(count));
    let count = count.ok_or("ERR invalid numkeys value")? as usize;
    let pairs =
        args.take(2 * count).map_err(|_| "ERR wrong number of key-value pairs")?.as_chunks().0;
    let options = Options::parse(call, args, &[&PRESENCE, &["KEEPTTL"]])?;
    let lifetime = options.lifetime(call)?;
    for [key, _] in pairs {
        if !options.permit(call, key)? {
            return Ok(0.into());
        }
    }
    write_all(call, pairs, lifetime);
    Ok(1.into())
}

pub fn msetex_keys(argv: &[Bytes]) -> Vec<usize> {
    let count = argv.get(1).and_then(|count| parse_integer(count)).unwrap_or(i64::MAX);
    (2..argv.len()).step_by(2).take(count.max(1) as usize).collect()
}

fn pairs<'a>(call: &Call, args: &mut Args<'a>) -> Result<&'a [[Bytes; 2]]> {
    match args.rest().as_chunks() {
        (pairs, []) => Ok(pairs),
        _ => Err(wrong_arity(call.command.name)),
    }
}

fn write_all(call: &mut Call, pairs: &[[Bytes; 2]], lifetime: Lifetime) {
    for [key, value] in pairs {
        write(call, key, Str::new(key, value.clone()), lifetime);
    }
}
