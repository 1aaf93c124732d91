//! SET and the commands that share its conditions and deadlines.

use crate::engine::args::{self, Args, Keyword, TimeUnit};
use crate::engine::keyspace::Entry;
use crate::engine::{Argv, Context, Error, Result, Ttl};

/// When a write goes ahead.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Missing,
    Present,
    Value { equal: bool },
    Digest { equal: bool },
}

impl Condition {
    fn from_keyword(keyword: &[u8]) -> Option<Self> {
        match keyword {
            b"NX" => Some(Self::Missing),
            b"XX" => Some(Self::Present),
            b"IFEQ" => Some(Self::Value { equal: true }),
            b"IFNE" => Some(Self::Value { equal: false }),
            b"IFDEQ" => Some(Self::Digest { equal: true }),
            b"IFDNE" => Some(Self::Digest { equal: false }),
            _ => None,
        }
    }

    fn compares(self) -> bool {
        !matches!(self, Self::Missing | Self::Present)
    }

    /// A missing key differs from everything.
    fn holds(self, entry: &Entry, operand: &[u8]) -> Result<bool> {
        Ok(match self {
            Self::Missing => !entry.exists(),
            Self::Present => entry.exists(),
            Self::Value { equal } => (entry.string()? == Some(operand)) == equal,
            Self::Digest { equal } => match entry.string()? {
                None => !equal,
                Some(_) if operand.len() != 16 => {
                    return Err(Error::new("ERR must be exactly 16 hexadecimal characters"));
                }
                Some(string) => super::hex_digest(string).eq_ignore_ascii_case(operand) == equal,
            },
        })
    }
}

/// What an option asks of the deadline. Its amount is read once all options are known to be well formed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expiry {
    Keep,
    Persist,
    Timed(TimeUnit),
}

impl Expiry {
    pub(super) fn resolve(self, amount: &[u8], now: i64, command: &str) -> Result<Ttl> {
        match self {
            Self::Keep => Ok(Ttl::Keep),
            Self::Persist => Ok(Ttl::Clear),
            Self::Timed(unit) => unit.parse_positive(amount, now, command).map(Ttl::At),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grammar {
    Set,
    Msetex,
    Getex,
}

#[derive(Default)]
struct Options<'a> {
    condition: Option<Condition>,
    operand: &'a [u8],
    expiry: Option<Expiry>,
    amount: &'a [u8],
    get: bool,
}

impl<'a> Options<'a> {
    /// An option may be repeated, and then the last counts, but it excludes the others of its kind.
    fn parse(words: Argv<'a>, grammar: Grammar) -> Result<Self> {
        fn choose<T: PartialEq + Copy>(chosen: &mut Option<T>, choice: T) -> Result {
            if *chosen.get_or_insert(choice) == choice { Ok(()) } else { Err(Error::SYNTAX) }
        }
        let (mut options, mut args) = (Options::default(), Args(words));
        while let Some(keyword) = args.keyword() {
            if let Some(unit) = TimeUnit::from_keyword(&keyword) {
                choose(&mut options.expiry, Expiry::Timed(unit))?;
                options.amount = args.word()?;
                continue;
            }
            match (&*keyword, Condition::from_keyword(&keyword), grammar) {
                (b"PERSIST", _, Grammar::Getex) => choose(&mut options.expiry, Expiry::Persist)?,
                (_, _, Grammar::Getex) => return Err(Error::SYNTAX),
                (b"KEEPTTL", ..) => choose(&mut options.expiry, Expiry::Keep)?,
                (b"GET", _, Grammar::Set) => options.get = true,
                (_, Some(condition), _) if !condition.compares() => {
                    choose(&mut options.condition, condition)?
                }
                (_, Some(condition), Grammar::Set) => {
                    choose(&mut options.condition, condition)?;
                    options.operand = args.word()?;
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(options)
    }

    fn ttl(&self, now: i64, command: &str) -> Result<Ttl> {
        self.expiry.map_or(Ok(Ttl::Clear), |expiry| expiry.resolve(self.amount, now, command))
    }

    fn permit(&self, entry: &Entry) -> Result<bool> {
        self.condition.map_or(Ok(true), |condition| condition.holds(entry, self.operand))
    }
}

pub fn set(ctx: &mut Context, argv: Argv) -> Result {
    if let [_, key, value] = argv {
        return store(ctx, key, value, Ttl::Clear);
    }
    let options = Options::parse(&argv[3..], Grammar::Set)?;
    let ttl = options.ttl(ctx.now, "set")?;
    let mut entry = ctx.db.entry(argv[1]);
    let permitted = options.permit(&entry)?;
    match (options.get, permitted) {
        (true, _) => ctx.reply.bulk_or_null(entry.string()?),
        (false, true) => ctx.reply.ok(),
        (false, false) => ctx.reply.null(),
    }
    if permitted {
        entry.set_string(argv[2], ttl);
    }
    Ok(())
}

pub fn setex(ctx: &mut Context, argv: Argv) -> Result {
    let deadline = TimeUnit::Seconds.parse_positive(argv[2], ctx.now, "setex")?;
    store(ctx, argv[1], argv[3], Ttl::At(deadline))
}

pub fn psetex(ctx: &mut Context, argv: Argv) -> Result {
    let deadline = TimeUnit::Millis.parse_positive(argv[2], ctx.now, "psetex")?;
    store(ctx, argv[1], argv[3], Ttl::At(deadline))
}

#[inline]
fn store(ctx: &mut Context, key: &[u8], value: &[u8], ttl: Ttl) -> Result {
    ctx.db.entry(key).set_string(value, ttl);
    ctx.reply.ok();
    Ok(())
}

pub fn setnx(ctx: &mut Context, argv: Argv) -> Result {
    let mut entry = ctx.db.entry(argv[1]);
    ctx.reply.integer(!entry.exists());
    if !entry.exists() {
        entry.set_string(argv[2], Ttl::Clear);
    }
    Ok(())
}

pub fn getset(ctx: &mut Context, argv: Argv) -> Result {
    let mut entry = ctx.db.entry(argv[1]);
    ctx.reply.bulk_or_null(entry.string()?);
    entry.set_string(argv[2], Ttl::Clear);
    Ok(())
}

pub fn getex(ctx: &mut Context, argv: Argv) -> Result {
    let options = Options::parse(&argv[2..], Grammar::Getex)?;
    let mut entry = ctx.db.entry(argv[1]);
    ctx.reply.bulk_or_null(entry.string()?);
    if let (Some(item), Some(_)) = (entry.item(), options.expiry) {
        let ttl = options.ttl(ctx.now, "getex")?;
        if ttl != Ttl::Clear || item.deadline().is_some() {
            entry.set_ttl(ttl);
        }
    }
    Ok(())
}

pub fn delex(ctx: &mut Context, argv: Argv) -> Result {
    let mut entry = ctx.db.entry(argv[1]);
    let permitted = match argv[2..] {
        [] => true,
        [_, _] if !entry.exists() => false,
        [keyword, operand] => {
            if entry.string().is_err() {
                return Err(Error::new(
                    "ERR Key should be of string type if conditions are specified",
                ));
            }
            let condition =
                Condition::from_keyword(&Keyword::new(keyword)).filter(|it| it.compares());
            let error = Error::new("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
            condition.ok_or(error)?.holds(&entry, operand)?
        }
        _ => return Err(Error::arity("delex")),
    };
    ctx.reply.integer(permitted && entry.remove().is_some());
    Ok(())
}

pub fn mset(ctx: &mut Context, argv: Argv) -> Result {
    let (pairs, []) = argv[1..].as_chunks() else { return Err(Error::arity("mset")) };
    store_all(ctx, pairs, None, Ttl::Clear);
    ctx.reply.ok();
    Ok(())
}

pub fn msetnx(ctx: &mut Context, argv: Argv) -> Result {
    let (pairs, []) = argv[1..].as_chunks() else { return Err(Error::arity("msetnx")) };
    let stored = store_all(ctx, pairs, Some(Condition::Missing), Ttl::Clear);
    ctx.reply.integer(stored);
    Ok(())
}

pub fn msetex(ctx: &mut Context, argv: Argv) -> Result {
    let count =
        args::integer_or(argv[1], 1..=i32::MAX.into(), Error::new("ERR invalid numkeys value"))?;
    let split = argv[2..].split_at_checked(count as usize * 2);
    let (pairs, options) = split.ok_or(Error::new("ERR wrong number of key-value pairs"))?;
    let options = Options::parse(options, Grammar::Msetex)?;
    let ttl = options.ttl(ctx.now, "msetex")?;
    let stored = store_all(ctx, pairs.as_chunks().0, options.condition, ttl);
    ctx.reply.integer(stored);
    Ok(())
}

/// Stores all pairs or, unless the condition holds for every key, none.
fn store_all(
    ctx: &mut Context,
    pairs: &[[&[u8]; 2]],
    condition: Option<Condition>,
    ttl: Ttl,
) -> bool {
    let permitted = condition.is_none_or(|condition| {
        pairs.iter().all(|[key, _]| condition.holds(&ctx.db.entry(key), &[]) == Ok(true))
    });
    if permitted {
        pairs.iter().for_each(|[key, value]| ctx.db.entry(key).set_string(value, ttl));
    }
    permitted
}
