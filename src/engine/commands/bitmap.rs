//! Commands on strings as arrays of bits.

use std::ops::Range;

use super::string::{clamped_range, substring_range};
use crate::engine::args::{self, Args, Keyword};
use crate::engine::value::string::RawString;
use crate::engine::{Argv, Command, Context, Error, Result};
use crate::resp::MAX_BULK;
use crate::structures::bits::{self, Operation};
use crate::structures::decimal;

pub const COMMANDS: &[Command] = &[
    Command::read("bitcount", -2, bitcount),
    Command::write("bitfield", -2, |ctx, argv| bitfield(ctx, argv, true)),
    Command::read("bitfield_ro", -2, |ctx, argv| bitfield(ctx, argv, false)),
    Command::write("bitop", -4, bitop).keys(2, -1, 1),
    Command::read("bitpos", -3, bitpos),
    Command::read("getbit", 3, getbit),
    Command::write("setbit", 4, setbit),
];

/// The most that BITOP's number of sources times the length of the longest may be.
const MAX_COMBINED: u64 = 1 << 35;

const BAD_OFFSET: Error = Error::new("ERR bit offset is not an integer or out of range");

/// An offset that counts in steps of so many bits, as an offset in bits.
#[inline]
fn offset(text: &[u8], step: u32) -> Result<u64> {
    let offset =
        decimal::parse(text).and_then(|steps| u64::try_from(steps).ok()?.checked_mul(step.into()));
    offset.filter(|offset| offset / 8 < MAX_BULK as u64).ok_or(BAD_OFFSET)
}

fn getbit(ctx: &mut Context, argv: Argv) -> Result {
    let offset = offset(argv[2], 1)?;
    ctx.reply.integer(bits::field(ctx.db.string(argv[1])?.unwrap_or_default(), offset, 1));
    Ok(())
}

fn setbit(ctx: &mut Context, argv: Argv) -> Result {
    let offset = offset(argv[2], 1)?;
    let bit =
        args::integer_or(argv[3], 0..=1, Error::new("ERR bit is not an integer or out of range"))?
            as u64;
    let mut string = ctx.db.edit_or_create::<RawString>(argv[1])?;
    let bytes = &mut *string;
    let grew = bytes.pad_to(offset as usize / 8 + 1);
    let old = bits::field(bytes, offset, 1);
    bits::set_field(bytes, offset, 1, bit);
    string.changed_if(grew || old != bit);
    ctx.reply.integer(old);
    Ok(())
}

/// How many bits an index of BITCOUNT or BITPOS stands for.
fn unit(word: Option<&&[u8]>) -> Result<u64> {
    match word.map(|word| Keyword::new(word)).as_deref() {
        None | Some(b"BYTE") => Ok(8),
        Some(b"BIT") => Ok(1),
        _ => Err(Error::SYNTAX),
    }
}

fn in_bits(range: Range<u64>, unit: u64) -> Range<u64> {
    range.start * unit..range.end * unit
}

fn bitcount(ctx: &mut Context, argv: Argv) -> Result {
    let (start, end) = match argv[2..] {
        [] => (0, -1),
        [start, end] | [start, end, _] => (args::integer(start)?, args::integer(end)?),
        _ => return Err(Error::SYNTAX),
    };
    let unit = unit(argv.get(4))?;
    let string = ctx.db.string(argv[1])?.unwrap_or_default();
    let range = substring_range(start, end, string.len() as u64 * 8 / unit);
    ctx.reply.integer(bits::count(string, in_bits(range, unit)));
    Ok(())
}

fn bitpos(ctx: &mut Context, argv: Argv) -> Result {
    let wanted = match args::integer(argv[2])? {
        0 => false,
        1 => true,
        _ => return Err(Error::new("ERR The bit argument must be 1 or 0.")),
    };
    if argv.len() > 6 {
        return Err(Error::SYNTAX);
    }
    let index = |at: usize| argv.get(at).map(|text| args::integer(text)).transpose();
    let (start, unit, end) = (index(3)?, unit(argv.get(5))?, index(4)?);
    let Some(string) = ctx.db.string(argv[1])? else {
        ctx.reply.integer(if wanted { -1 } else { 0 });
        return Ok(());
    };
    let range =
        clamped_range(start.unwrap_or(0), end.unwrap_or(-1), string.len() as u64 * 8 / unit);
    let range = in_bits(range, unit);
    // Without an end, the string counts as padded with zeros.
    let padding = (!wanted && end.is_none() && !range.is_empty()).then_some(range.end);
    ctx.reply
        .integer(bits::position(string, range, wanted).or(padding).map_or(-1, |bit| bit as i64));
    Ok(())
}

fn bitop(ctx: &mut Context, argv: Argv) -> Result {
    let (name, destination, keys) = (Keyword::new(argv[1]), argv[2], &argv[3..]);
    let operation = match &*name {
        b"AND" => Operation::And,
        b"OR" => Operation::Or,
        b"XOR" => Operation::Xor,
        b"NOT" => Operation::Not,
        b"DIFF" => Operation::Diff,
        b"DIFF1" => Operation::Diff1,
        b"ANDOR" => Operation::AndOr,
        b"ONE" => Operation::One,
        _ => return Err(Error::SYNTAX),
    };
    match (operation, keys.len()) {
        (Operation::Not, 2..) => {
            return Err(Error::new("ERR BITOP NOT must be called with a single source key."));
        }
        (Operation::Diff | Operation::Diff1 | Operation::AndOr, 1) => {
            return Err(Error::quoting(
                "ERR BITOP {} must be called with at least two source keys.",
                &[&name],
            ));
        }
        _ => {}
    }
    let sources = ctx.db.items(keys).map(|item| item.map_or(Ok(&[][..]), |item| item.string()));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let len = sources.iter().map(|source| source.len()).max().unwrap_or(0);
    if len as u64 * sources.len() as u64 > MAX_COMBINED {
        return Err(Error::new("ERR BITOP would exceed the server's limit on work"));
    }
    let result = bits::combine(operation, &sources);
    if result.is_empty() {
        ctx.db.remove(destination);
    } else {
        ctx.db.store(destination, RawString(result));
    }
    ctx.reply.integer(len);
    Ok(())
}

#[derive(Clone, Copy)]
enum Overflow {
    Wrap,
    Saturate,
    Fail,
}

#[derive(Clone, Copy)]
struct Field {
    signed: bool,
    width: u32,
    offset: u64,
}

impl Field {
    fn parse(kind: &[u8], place: &[u8]) -> Result<Field> {
        let kind =
            kind.split_first().and_then(|(sign, width)| Some((sign, decimal::parse(width)?)));
        let (signed, width) = match kind {
            Some((b'i', width @ 1..=64)) => (true, width as u32),
            Some((b'u', width @ 1..=63)) => (false, width as u32),
            _ => {
                return Err(Error::new(
                    "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.",
                ));
            }
        };
        let (steps, step) = place.strip_prefix(b"#").map_or((place, 1), |steps| (steps, width));
        Ok(Field { signed, width, offset: offset(steps, step)? })
    }

    fn end(self) -> usize {
        (self.offset + u64::from(self.width)).div_ceil(8) as usize
    }

    fn read(self, string: &[u8]) -> i64 {
        self.wrap(bits::field(string, self.offset, self.width))
    }

    /// The number that the low bits stand for.
    fn wrap(self, bits: u64) -> i64 {
        let unused = 64 - self.width;
        if self.signed {
            (bits << unused) as i64 >> unused
        } else {
            (bits << unused >> unused) as i64
        }
    }

    fn fit(self, value: i128, overflow: Overflow) -> Option<i64> {
        let max = (1 << (self.width - u32::from(self.signed))) - 1;
        let clamped = value.clamp(if self.signed { -max - 1 } else { 0 }, max);
        match overflow {
            Overflow::Wrap => Some(self.wrap(value as u64)),
            Overflow::Saturate => Some(clamped as i64),
            Overflow::Fail => (clamped == value).then_some(value as i64),
        }
    }
}

#[derive(Clone, Copy)]
enum Access {
    Get,
    Set(i64, Overflow),
    Add(i64, Overflow),
}

/// BITFIELD's subcommands. They are parsed twice, to check and to run, rather than stored.
fn accesses(words: Argv) -> impl Iterator<Item = Result<(Field, Access)>> {
    let (mut args, mut overflow) = (Args(words), Overflow::Wrap);
    let mut next = move || loop {
        let Some(keyword) = args.keyword() else { return Ok(None) };
        match (&*keyword, args.0) {
            (b"OVERFLOW", _) => {
                overflow = match &*Keyword::new(args.word()?) {
                    b"WRAP" => Overflow::Wrap,
                    b"SAT" => Overflow::Saturate,
                    b"FAIL" => Overflow::Fail,
                    _ => return Err(Error::new("ERR Invalid OVERFLOW type specified")),
                }
            }
            (b"GET", [_, _, ..]) | (b"SET" | b"INCRBY", [_, _, _, ..]) => {
                let field = Field::parse(args.word()?, args.word()?)?;
                let access = match &*keyword {
                    b"GET" => Access::Get,
                    b"SET" => Access::Set(args.integer()?, overflow),
                    _ => Access::Add(args.integer()?, overflow),
                };
                return Ok(Some((field, access)));
            }
            _ => return Err(Error::SYNTAX),
        }
    };
    std::iter::from_fn(move || next().transpose())
}

fn bitfield(ctx: &mut Context, argv: Argv, may_write: bool) -> Result {
    let (mut count, mut written_end) = (0, 0);
    for parsed in accesses(&argv[2..]) {
        count += 1;
        if let (field, Access::Set(..) | Access::Add(..)) = parsed? {
            written_end = field.end().max(written_end);
        }
    }
    ctx.reply.array(count);
    let accesses = accesses(&argv[2..]).flatten();
    if written_end == 0 {
        let string = ctx.db.string(argv[1])?.unwrap_or_default();
        accesses.for_each(|(field, _)| ctx.reply.integer(field.read(string)));
        return Ok(());
    }
    if !may_write {
        return Err(Error::new("ERR BITFIELD_RO only supports the GET subcommand"));
    }
    if written_end > MAX_BULK {
        return Err(BAD_OFFSET);
    }

    let mut string = ctx.db.edit_or_create::<RawString>(argv[1])?;
    let bytes = &mut *string;
    let mut changed = bytes.pad_to(written_end);
    for (field, access) in accesses {
        let old = field.read(bytes);
        let new = match access {
            Access::Get => Some(old),
            Access::Set(value, overflow) if field.signed => field.fit(value.into(), overflow),
            // To an unsigned field, a negative value is a huge one.
            Access::Set(value, overflow) => field.fit(value.cast_unsigned().into(), overflow),
            Access::Add(increment, overflow) => {
                field.fit(i128::from(old) + i128::from(increment), overflow)
            }
        };
        let Some(new) = new else {
            ctx.reply.null();
            continue;
        };
        if new != old {
            bits::set_field(bytes, field.offset, field.width, new as u64);
            changed = true;
        }
        ctx.reply.integer(if matches!(access, Access::Add(..)) { new } else { old });
    }
    string.changed_if(changed);
    Ok(())
}
