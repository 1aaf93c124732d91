//! Strings as arrays of bits, the highest bit of each byte first. The model goes bit by bit.

use std::ops::Range;

use super::prelude::*;
use super::string::{MAX_LENGTH, bytes, padded, places, string, substring};
use crate::args::keyword;
use crate::value::string::{Content, Str};

pub const COMMANDS: &[Command] = &[
    Command::read("bitcount", -2, bitcount),
    Command::write("bitfield", -2, bitfield),
    Command::read("bitfield_ro", -2, bitfield),
    Command::write("bitop", -4, bitop).keys(2, -1, 1),
    Command::read("bitpos", -3, bitpos),
    Command::read("getbit", 3, getbit),
    Command::write("setbit", 4, setbit),
];

const BAD_OFFSET: &str = "ERR bit offset is not an integer or out of range";

/// Past the end all bits are clear.
fn bit(bytes: &[u8], at: usize) -> bool {
    bytes.get(at / 8).is_some_and(|byte| byte & (0x80 >> (at % 8)) != 0)
}

fn set_bit(bytes: &mut [u8], at: usize, value: bool) {
    if bit(bytes, at) != value {
        bytes[at / 8] ^= 0x80 >> (at % 8);
    }
}

/// An offset that counts in steps of so many bits.
fn offset(text: &[u8], step: usize) -> Result<usize> {
    let offset = i128::from(parse_integer(text).ok_or(BAD_OFFSET)?) * step as i128;
    if (0..8 * MAX_LENGTH as i128).contains(&offset) {
        Ok(offset as usize)
    } else {
        fail(BAD_OFFSET)
    }
}

/// Since 7.0 a write that changes nothing does not trip WATCH.
fn touch_if(call: &mut Call, key: &[u8], changed: bool) {
    if changed {
        call.touch(key);
    } else if !call.since(7, 0) || call.other() {
        call.maybe_touch(key);
    }
}

fn getbit(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, at) = (args.next()?, offset(args.next()?, 1)?);
    Ok(bit(bytes(call, key)?, at).into())
}

fn setbit(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, at) = (args.next()?, offset(args.next()?, 1)?);
    let new = match &args.next()?[..] {
        b"0" => false,
        b"1" => true,
        _ => return fail("ERR bit is not an integer or out of range"),
    };
    let before = bytes(call, key)?;
    let (old, grows) = (bit(before, at), at / 8 >= before.len());
    set_bit(padded(call, key, at / 8 + 1)?, at, new);
    touch_if(call, key, grows || old != new);
    Ok(old.into())
}

/// How many bits an index stands for.
fn unit(word: Option<&Bytes>) -> Result<usize> {
    match word.map(|word| keyword(word)).as_deref() {
        None | Some("BYTE") => Ok(8),
        Some("BIT") => Ok(1),
        _ => fail(SYNTAX),
    }
}

fn in_bits(range: Range<usize>, unit: usize) -> Range<usize> {
    range.start * unit..range.end * unit
}

fn bitcount(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, range) = (args.next()?, args.rest());
    let (start, end) = match range {
        [] => (0, -1),
        [start] if !call.refuses(!call.valkey()) => (integer(start)?, -1),
        [start, end] | [start, end, _] => (integer(start)?, integer(end)?),
        _ => return fail(SYNTAX),
    };
    let (unit, bytes) = (unit(range.get(2))?, bytes(call, key)?);
    let bits = in_bits(substring(start, end, bytes.len() * 8 / unit), unit);
    Ok(bits.filter(|&at| bit(bytes, at)).count().into())
}

fn bitpos(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, wanted, range) = (args.next()?, args.integer()?, args.rest());
    if wanted != 0 && wanted != 1 {
        return fail("ERR The bit argument must be 1 or 0.");
    }
    if range.len() > 3 {
        return fail(SYNTAX);
    }
    let start = range.first().map_or(Ok(0), |start| integer(start))?;
    let unit = unit(range.get(2))?;
    let end = range.get(1).map_or(Ok(-1), |end| integer(end))?;
    // A missing key is an endless run of clear bits.
    let Some(bytes) = string(call, key)? else { return Ok((-wanted).into()) };
    let mut bits = in_bits(places(start, end, bytes.len() * 8 / unit), unit);
    // With no end given, the search goes on into the padding.
    if range.len() < 2 && !bits.is_empty() {
        bits.end += 1;
    }
    Ok(bits.find(|&at| bit(bytes, at) == (wanted == 1)).map_or(-1, |at| at as i64).into())
}

fn bitop(call: &mut Call, args: &mut Args) -> Outcome {
    let (operation, destination, keys) = (keyword(args.next()?), args.next()?, args.rest());
    // From the first source's bit, and from how many of how many other sources have theirs set.
    let rule: fn(bool, usize, usize) -> bool = match &*operation {
        "AND" => |first, set, others| first && set == others,
        "OR" => |first, set, _| first || set > 0,
        "XOR" => |first, set, _| (usize::from(first) + set) % 2 == 1,
        "NOT" => |first, _, _| !first,
        "DIFF" => |first, set, _| first && set == 0,
        "DIFF1" => |first, set, _| !first && set > 0,
        "ANDOR" => |first, set, _| first && set > 0,
        "ONE" => |first, set, _| usize::from(first) + set == 1,
        _ => return fail(SYNTAX),
    };
    if operation == "NOT" && keys.len() > 1 {
        return fail("ERR BITOP NOT must be called with a single source key.");
    }
    if ["DIFF", "DIFF1", "ANDOR"].contains(&&*operation) && keys.len() < 2 {
        return fail(format!(
            "ERR BITOP {operation} must be called with at least two source keys."
        ));
    }
    let sources = keys.iter().map(|key| bytes(call, key)).collect::<Result<Vec<_>>>()?;
    let length = sources.iter().map(|source| source.len()).max().unwrap_or(0);
    let mut result = vec![0; length];
    for at in 0..8 * length {
        let set = sources[1..].iter().filter(|other| bit(other, at)).count();
        set_bit(&mut result, at, rule(bit(sources[0], at), set, sources.len() - 1));
    }
    match length {
        0 => drop(call.remove(destination)),
        _ => call.store(destination, Str::raw(Content::Bytes(result))),
    }
    Ok(length.into())
}

/// One of BITFIELD's subcommands.
struct Access {
    verb: String,
    bits: Range<usize>,
    /// The numbers that the field can hold.
    values: Range<i128>,
    argument: i64,
    overflow: String,
}

impl Access {
    fn parse(verb: String, overflow: &str, args: &mut Args) -> Result<Access> {
        let words = args.take(if verb == "GET" { 2 } else { 3 })?;
        let (width, values) = match (words[0].first(), words[0].get(1..).and_then(parse_integer)) {
            (Some(b'i'), Some(width @ 1..=64)) => {
                (width as usize, -(1 << (width - 1))..1 << (width - 1))
            }
            (Some(b'u'), Some(width @ 1..=63)) => (width as usize, 0..1 << width),
            _ => {
                return fail(
                    "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.",
                );
            }
        };
        let start = match words[1].strip_prefix(b"#") {
            Some(fields) => offset(fields, width)?,
            None => offset(&words[1], 1)?,
        };
        let argument = words.get(2).map_or(Ok(0), |text| integer(text))?;
        Ok(Access { verb, bits: start..start + width, values, argument, overflow: overflow.into() })
    }

    fn wrap(&self, value: i128) -> i128 {
        self.values.start
            + (value - self.values.start).rem_euclid(self.values.end - self.values.start)
    }

    fn read(&self, bytes: &[u8]) -> i64 {
        self.wrap(self.bits.clone().fold(0, |value, at| 2 * value + i128::from(bit(bytes, at))))
            as i64
    }

    /// Gives the reply, which is null if the write fails.
    fn run(&self, bytes: &mut [u8]) -> Option<i64> {
        let old = self.read(bytes);
        let wanted = match &*self.verb {
            "GET" => return Some(old),
            // An unsigned field takes its new value as an unsigned 64-bit number.
            "SET" if self.values.start == 0 => i128::from(self.argument as u64),
            "SET" => i128::from(self.argument),
            _ => i128::from(old) + i128::from(self.argument),
        };
        let new = match &*self.overflow {
            "SAT" => wanted.clamp(self.values.start, self.values.end - 1),
            "FAIL" if !self.values.contains(&wanted) => return None,
            _ => self.wrap(wanted),
        };
        for (place, at) in self.bits.clone().rev().enumerate() {
            set_bit(bytes, at, (new >> place) & 1 == 1);
        }
        Some(if self.verb == "SET" { old } else { new as i64 })
    }
}

fn bitfield(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let (mut accesses, mut overflow) = (Vec::new(), "WRAP".to_string());
    while let Some(verb) = args.keyword() {
        match &*verb {
            "GET" | "SET" | "INCRBY" => accesses.push(Access::parse(verb, &overflow, args)?),
            "OVERFLOW" => overflow = keyword(args.next()?),
            _ => return fail(SYNTAX),
        }
        if !["WRAP", "SAT", "FAIL"].contains(&&*overflow) {
            return fail("ERR Invalid OVERFLOW type specified");
        }
    }
    let writes = accesses.iter().filter(|access| access.verb != "GET");
    let Some(length) = writes.map(|access| access.bits.end.div_ceil(8)).max() else {
        let bytes = bytes(call, key)?;
        return Ok(Expect::array(accesses.iter().map(|access| access.read(bytes))));
    };
    if !call.command.writes {
        return fail("ERR BITFIELD_RO only supports the GET subcommand");
    }

    let (grows, mut changed) = (bytes(call, key)?.len() < length, false);
    let bytes = padded(call, key, length)?;
    let mut replies = Vec::new();
    for access in &accesses {
        let old = access.read(bytes);
        replies.push(access.run(bytes));
        changed |= access.read(bytes) != old;
    }
    if grows && !changed && call.overlooks(crate::Quirk::FailedBitfieldTripsNoWatch) {
        call.maybe_touch(key);
    } else {
        touch_if(call, key, grows || changed);
    }
    Ok(Expect::array(replies))
}
