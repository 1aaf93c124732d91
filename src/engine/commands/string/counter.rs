//! Strings as numbers: INCR and its kin.

use super::set::Expiry;
use crate::engine::args::{self, Args, TimeUnit};
use crate::engine::float::LongDouble;
use crate::engine::keyspace::Entry;
use crate::engine::{Argv, Context, Error, Result, Ttl};
use crate::resp::Writer;
use crate::structures::decimal;

pub fn incr(ctx: &mut Context, argv: Argv) -> Result {
    add(ctx, argv[1], 1)
}

pub fn decr(ctx: &mut Context, argv: Argv) -> Result {
    add(ctx, argv[1], -1)
}

pub fn incrby(ctx: &mut Context, argv: Argv) -> Result {
    add(ctx, argv[1], args::integer(argv[2])?)
}

pub fn decrby(ctx: &mut Context, argv: Argv) -> Result {
    let increment = args::integer(argv[2])?.checked_neg();
    add(ctx, argv[1], increment.ok_or(Error::new("ERR decrement would overflow"))?)
}

#[inline]
fn add(ctx: &mut Context, key: &[u8], increment: i64) -> Result {
    let mut entry = ctx.db.entry(key);
    let sum = i64::stored(entry.string()?)?.checked_add(increment).ok_or(Error::OVERFLOW)?;
    sum.store(&mut entry, Ttl::Keep);
    ctx.reply.integer(sum);
    Ok(())
}

pub fn incrbyfloat(ctx: &mut Context, argv: Argv) -> Result {
    let mut entry = ctx.db.entry(argv[1]);
    let old = entry.string()?.map_or(Some(LongDouble::ZERO), LongDouble::parse);
    let (old, increment) = old.zip(LongDouble::parse(argv[2])).ok_or(Error::NOT_FLOAT)?;
    let sum = old
        .checked_add(increment)
        .ok_or(Error::new("ERR increment would produce NaN or Infinity"))?;
    let text = sum.to_text();
    ctx.reply.bulk(&text);
    entry.set_float_text(text, Ttl::Keep);
    Ok(())
}

/// What INCREX counts in.
trait Number: Copy + PartialOrd {
    const ZERO: Self;
    /// Ends the error for an argument that does not parse.
    const REFUSAL: &str;
    const APPLIED_OVERFLOW: Error;

    /// The lowest and the highest.
    fn limits() -> (Self, Self);
    fn parse(text: &[u8]) -> Option<Self>;
    fn stored(text: Option<&[u8]>) -> Result<Self>;
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn store(self, entry: &mut Entry, ttl: Ttl);
    fn write(self, reply: &mut Writer);

    fn argument(name: &str, text: &[u8]) -> Result<Self> {
        Self::parse(text).ok_or_else(|| format!("ERR {name} is not {}", Self::REFUSAL).into())
    }
}

impl Number for i64 {
    const ZERO: i64 = 0;
    const REFUSAL: &str = "an integer or out of range";
    const APPLIED_OVERFLOW: Error = Error::new("ERR applied increment would overflow");

    fn limits() -> (i64, i64) {
        (i64::MIN, i64::MAX)
    }

    fn parse(text: &[u8]) -> Option<i64> {
        decimal::parse(text)
    }

    #[inline]
    fn stored(text: Option<&[u8]>) -> Result<i64> {
        text.map_or(Ok(0), args::integer)
    }

    fn plus(self, other: i64) -> Option<i64> {
        self.checked_add(other)
    }

    fn minus(self, other: i64) -> Option<i64> {
        self.checked_sub(other)
    }

    #[inline]
    fn store(self, entry: &mut Entry, ttl: Ttl) {
        entry.set_string(itoa::Buffer::new().format(self).as_bytes(), ttl);
    }

    fn write(self, reply: &mut Writer) {
        reply.integer(self);
    }
}

impl Number for LongDouble {
    const ZERO: Self = LongDouble::ZERO;
    const REFUSAL: &str = "a valid float";
    const APPLIED_OVERFLOW: Error = Error::new("ERR applied increment would be Infinity");

    fn limits() -> (Self, Self) {
        (-Self::largest(), Self::largest())
    }

    fn parse(text: &[u8]) -> Option<Self> {
        LongDouble::parse(text)
    }

    fn stored(text: Option<&[u8]>) -> Result<Self> {
        let value = text.map_or(Some(Self::ZERO), Self::parse).ok_or(Error::NOT_FLOAT)?;
        if value.is_finite() { Ok(value) } else { Err(Error::new("ERR value cannot be Infinity")) }
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn minus(self, other: Self) -> Option<Self> {
        self.checked_add(-other)
    }

    fn store(self, entry: &mut Entry, ttl: Ttl) {
        entry.set_float_text(self.to_text(), ttl);
    }

    fn write(self, reply: &mut Writer) {
        reply.double_text(&self.to_text());
    }
}

#[derive(Clone, Copy)]
enum Increment {
    Integer(i64),
    Float(LongDouble),
}

/// INCREX's options. None of them may be repeated.
#[derive(Default)]
struct Options<'a> {
    increment: Option<Increment>,
    lower: Option<&'a [u8]>,
    upper: Option<&'a [u8]>,
    saturate: bool,
    expiry: Option<Expiry>,
    amount: &'a [u8],
    only_first_deadline: bool,
}

impl<'a> Options<'a> {
    fn parse(words: Argv<'a>) -> Result<Self> {
        let (mut it, mut args) = (Options::default(), Args(words));
        while let Some(keyword) = args.keyword() {
            match (&*keyword, TimeUnit::from_keyword(&keyword)) {
                (b"BYINT", _) if it.increment.is_none() => {
                    it.increment =
                        Some(Increment::Integer(i64::argument("Increment", args.word()?)?));
                }
                (b"BYFLOAT", _) if it.increment.is_none() => {
                    let increment = LongDouble::argument("Increment", args.word()?)?;
                    if !increment.is_finite() {
                        return Err(Error::new("ERR BYFLOAT increment cannot be Infinity"));
                    }
                    it.increment = Some(Increment::Float(increment));
                }
                (b"LBOUND", _) if it.lower.is_none() => it.lower = Some(args.word()?),
                (b"UBOUND", _) if it.upper.is_none() => it.upper = Some(args.word()?),
                (b"SATURATE", _) if !it.saturate => it.saturate = true,
                (b"ENX", _) if !it.only_first_deadline && it.expiry != Some(Expiry::Persist) => {
                    it.only_first_deadline = true;
                }
                (b"PERSIST", _) if !it.only_first_deadline && it.expiry.is_none() => {
                    it.expiry = Some(Expiry::Persist);
                }
                (_, Some(unit)) if it.expiry.is_none() => {
                    (it.expiry, it.amount) = (Some(Expiry::Timed(unit)), args.word()?);
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(it)
    }
}

pub fn increx(ctx: &mut Context, argv: Argv) -> Result {
    let options = Options::parse(&argv[2..])?;
    match options.increment.unwrap_or(Increment::Integer(1)) {
        Increment::Integer(increment) => add_within_bounds(ctx, argv[1], increment, &options),
        Increment::Float(increment) => add_within_bounds(ctx, argv[1], increment, &options),
    }
}

fn add_within_bounds<N: Number>(
    ctx: &mut Context,
    key: &[u8],
    increment: N,
    options: &Options,
) -> Result {
    let (min, max) = N::limits();
    let lower = options.lower.map_or(Ok(min), |text| N::argument("LBOUND", text))?;
    let upper = options.upper.map_or(Ok(max), |text| N::argument("UBOUND", text))?;
    if lower > upper {
        return Err(Error::new("ERR LBOUND can't be greater than UBOUND"));
    }
    if options.only_first_deadline && options.expiry.is_none() {
        return Err(Error::new("ERR ENX flag requires an expiration"));
    }
    let ttl = options.expiry.unwrap_or(Expiry::Keep).resolve(options.amount, ctx.now, "increx")?;

    let mut entry = ctx.db.entry(key);
    let old = N::stored(entry.string()?)?;
    let new = match old.plus(increment) {
        Some(sum) if (lower..=upper).contains(&sum) => Some(sum),
        _ if !options.saturate => None,
        Some(sum) => Some(if sum > upper { upper } else { lower }),
        None => Some(if increment > N::ZERO { upper } else { lower }),
    };
    let applied = new.map_or(Some(N::ZERO), |new| new.minus(old)).ok_or(N::APPLIED_OVERFLOW)?;
    if let Some(new) = new {
        let has_deadline = entry.item().is_some_and(|item| item.deadline().is_some());
        new.store(
            &mut entry,
            if options.only_first_deadline && has_deadline { Ttl::Keep } else { ttl },
        );
    }
    ctx.reply.array(2);
    new.unwrap_or(old).write(&mut ctx.reply);
    applied.write(&mut ctx.reply);
    Ok(())
}
