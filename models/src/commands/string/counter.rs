//! Strings as numbers: INCR and its kin.

use std::collections::BTreeMap;

use super::set::{Lifetime, write};
use super::string;
use crate::Reply;
use crate::commands::prelude::*;
use crate::long_double::LongDouble;
use crate::time::TimeForm;
use crate::value::string::Str;

pub fn incr(call: &mut Call, args: &mut Args) -> Outcome {
    add(call, args.next()?, 1)
}

pub fn decr(call: &mut Call, args: &mut Args) -> Outcome {
    add(call, args.next()?, -1)
}

pub fn incrby(call: &mut Call, args: &mut Args) -> Outcome {
    add(call, args.next()?, args.integer()?)
}

pub fn decrby(call: &mut Call, args: &mut Args) -> Outcome {
    add(call, args.next()?, args.integer()?.checked_neg().ok_or("ERR decrement would overflow")?)
}

fn add(call: &mut Call, key: &[u8], increment: i64) -> Outcome {
    let sum = stored_integer(call, key)?.checked_add(increment);
    let sum = sum.ok_or("ERR increment or decrement would overflow")?;
    write(call, key, Str::new(key, sum.to_string().into()), Lifetime::Kept);
    Ok(sum.into())
}

fn stored_integer(call: &Call, key: &[u8]) -> Result<i64> {
    integer(string(call, key)?.unwrap_or(b"0"))
}

fn stored_float(call: &Call, key: &[u8]) -> Result<LongDouble> {
    Ok(LongDouble::parse(string(call, key)?.unwrap_or(b"0")).ok_or(NOT_FLOAT)?)
}

pub fn incrbyfloat(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let sum = stored_float(call, key)?.plus(LongDouble::parse(args.next()?).ok_or(NOT_FLOAT)?);
    let sum = sum.ok_or("ERR increment would produce NaN or Infinity")?;
    write(call, key, Str::text(key, call.spelling(sum, call.reply)), Lifetime::Kept);
    Ok(Expect::Decimal(sum.text()))
}

/// INCREX's options by name, each with its argument if it takes one.
type Options<'a> = BTreeMap<String, &'a [u8]>;

pub fn increx(call: &mut Call, args: &mut Args) -> Outcome {
    const EXCLUSIVE: [&[&str]; 3] =
        [&["BYINT", "BYFLOAT"], &["EX", "PX", "EXAT", "PXAT", "PERSIST"], &["ENX", "PERSIST"]];
    let key = args.next()?;
    let mut options = Options::new();
    let (mut by_integer, mut by_float) = (1, None);
    while let Some(name) = args.keyword() {
        let mut rivals = EXCLUSIVE.into_iter().filter(|group| group.contains(&&*name)).flatten();
        if options.contains_key(&name) || rivals.any(|&rival| options.contains_key(rival)) {
            return fail(SYNTAX);
        }
        let argument = match &*name {
            "SATURATE" | "PERSIST" | "ENX" => &[][..],
            "BYINT" | "BYFLOAT" | "LBOUND" | "UBOUND" | "EX" | "PX" | "EXAT" | "PXAT" => {
                args.next()?
            }
            _ => return fail(SYNTAX),
        };
        match &*name {
            "BYINT" => by_integer = named_integer("Increment", argument)?,
            "BYFLOAT" => by_float = Some(named_float("Increment", argument)?),
            _ => {}
        }
        if by_float.is_some_and(|increment| !increment.is_finite()) {
            return fail("ERR BYFLOAT increment cannot be Infinity");
        }
        options.insert(name, argument);
    }
    match by_float {
        Some(increment) => add_float_within(call, key, increment, &options),
        None => add_integer_within(call, key, by_integer, &options),
    }
}

fn add_integer_within(call: &mut Call, key: &[u8], increment: i64, options: &Options) -> Outcome {
    let (lower, upper) = bounds(options, named_integer, i64::MIN, i64::MAX)?;
    let lifetime = lifetime(call, key, options)?;
    let old = stored_integer(call, key)?;
    let sum = i128::from(old) + i128::from(increment);
    let new = sum.clamp(lower.into(), upper.into()) as i64;
    if i128::from(new) != sum && !options.contains_key("SATURATE") {
        return Ok((old, 0).into());
    }
    let applied = new.checked_sub(old).ok_or("ERR applied increment would overflow")?;
    write(call, key, Str::new(key, new.to_string().into()), lifetime);
    Ok((new, applied).into())
}

fn add_float_within(
    call: &mut Call,
    key: &[u8],
    increment: LongDouble,
    options: &Options,
) -> Outcome {
    let (lower, upper) =
        bounds(options, named_float, LongDouble::largest().negated(), LongDouble::largest())?;
    let lifetime = lifetime(call, key, options)?;
    let old = stored_float(call, key)?;
    if !old.is_finite() {
        return fail("ERR value cannot be Infinity");
    }
    let sum = old.plus(increment);
    let new = match sum {
        Some(sum) if sum < lower => lower,
        Some(sum) if sum <= upper => sum,
        None if increment < LongDouble::ZERO => lower,
        _ => upper,
    };
    if Some(new) != sum && !options.contains_key("SATURATE") {
        return Ok(floats(call, [old, LongDouble::ZERO]));
    }
    let applied = new.plus(old.negated()).ok_or("ERR applied increment would be Infinity")?;
    let text = call.spelling(new, call.reply.and_then(|reply| reply.items().first()));
    write(call, key, Str::text(key, text), lifetime);
    Ok(floats(call, [new, applied]))
}

/// In RESP3 these are doubles, though with all the digits of a long double.
fn floats(call: &Call, numbers: [LongDouble; 2]) -> Expect {
    let mut replies = call.reply_items().iter();
    Expect::array(numbers.map(|number| match (number.text(), replies.next()) {
        (text, _) if !call.resp3() => Expect::Decimal(text),
        (text, Some(Reply::Double(got))) if *got == text => Expect::Anything,
        (text, _) => Expect::score(parse_lax_float(&text).unwrap_or(f64::NAN)),
    }))
}

fn bounds<N: PartialOrd>(
    options: &Options,
    parse: fn(&str, &[u8]) -> Result<N>,
    min: N,
    max: N,
) -> Result<(N, N)> {
    let lower = options.get("LBOUND").map_or(Ok(min), |text| parse("LBOUND", text))?;
    let upper = options.get("UBOUND").map_or(Ok(max), |text| parse("UBOUND", text))?;
    if lower <= upper {
        Ok((lower, upper))
    } else {
        fail("ERR LBOUND can't be greater than UBOUND")
    }
}

fn lifetime(call: &Call, key: &[u8], options: &Options) -> Result<Lifetime> {
    let timed = options.iter().find_map(|(name, amount)| Some((amount, TimeForm::named(name)?)));
    let asked = match timed {
        Some((amount, form)) => Lifetime::timed(call, amount, form)?,
        None if options.contains_key("ENX") => return fail("ERR ENX flag requires an expiration"),
        None if options.contains_key("PERSIST") => Lifetime::Endless,
        None => Lifetime::Kept,
    };
    let has_deadline = call.entry(key).is_some_and(|entry| entry.deadline.is_some());
    Ok(if options.contains_key("ENX") && has_deadline { Lifetime::Kept } else { asked })
}

fn named_integer(name: &str, text: &[u8]) -> Result<i64> {
    Ok(parse_integer(text).ok_or(format!("ERR {name} is not an integer or out of range"))?)
}

fn named_float(name: &str, text: &[u8]) -> Result<LongDouble> {
    Ok(LongDouble::parse(text).ok_or(format!("ERR {name} is not a valid float"))?)
}
