//! Setting, clearing and reading a key's deadline.

use crate::args::keyword;
use crate::commands::prelude::*;
use crate::time::{Time, TimeForm};

pub fn expire(call: &mut Call, args: &mut Args, form: TimeForm) -> Outcome {
    let (key, amount, options) = (args.next()?, args.next()?, args.rest());
    let known = ["NX", "XX", "GT", "LT"];
    if let Some(unknown) = options.iter().find(|it| !known.contains(&keyword(it).as_str())) {
        return fail(quoting("ERR Unsupported option {}", &[unknown]));
    }
    let [nx, xx, gt, lt] = known.map(|name| options.iter().any(|option| keyword(option) == name));
    if nx && (xx || gt || lt) {
        return fail("ERR NX and XX, GT or LT options at the same time are not compatible");
    }
    if gt && lt {
        return fail("ERR GT and LT options at the same time are not compatible");
    }
    let amount = integer(amount)?;
    let (deadline, new) = (call.deadline(amount, form)?, call.moment(amount, form)?);
    // If the clock leaves it open which is later, the server's word counts.
    let later = |a: Time, b: Time| a.is_after(b).unwrap_or(call.replied(&1.into()));
    let allowed = match call.entry(key).map(|entry| entry.deadline) {
        None => false,
        Some(None) => !xx && !gt,
        Some(Some(old)) => !nx && (!gt || later(new, old)) && (!lt || later(old, new)),
    };
    if allowed {
        call.expire(key, deadline);
    }
    Ok(allowed.into())
}

pub fn persist(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let had_deadline = call.entry(key).is_some_and(|entry| entry.deadline.is_some());
    if had_deadline {
        call.set_deadline(key, None);
    }
    Ok(had_deadline.into())
}

/// TTL, PTTL, EXPIRETIME and PEXPIRETIME.
pub fn time_left(call: &mut Call, args: &mut Args, form: TimeForm) -> Outcome {
    let Some(entry) = call.entry(args.next()?) else { return Ok((-2).into()) };
    let Some(deadline) = entry.deadline else { return Ok((-1).into()) };
    let ms = if form.is_relative() { deadline.since(call.now) } else { deadline };
    let nearest_second = |ms: i64| ((i128::from(ms) + 500) / 1000) as i64;
    Ok(match form.in_seconds() {
        // The documentation does not say how seconds are rounded.
        true if call.other() => Expect::any_of([ms.map(nearest_second), ms.map(|ms| ms / 1000)]),
        true => ms.map(nearest_second).into(),
        false => ms.into(),
    })
}
