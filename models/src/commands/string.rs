//! Strings.

use super::prelude::*;
use crate::time::TimeForm;
use crate::value::string::Str;

pub const COMMANDS: &[Command] = &[Command::read("get", 2, get), Command::write("set", -3, set)];

fn get(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(call.get::<Str>(args.next()?)?.map(|string| &string.bytes).into())
}

fn set(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, value) = (args.next()?, args.next()?);
    let mut expiry = None;
    while let Some(option) = args.keyword() {
        expiry = Some((args.next()?, TimeForm::named(&option).ok_or(SYNTAX)?));
    }
    let deadline = expiry.map(|(amount, form)| call.positive_deadline(amount, form)).transpose()?;
    call.store(key, Str { bytes: value.clone() });
    if let Some(deadline) = deadline {
        call.expire(key, deadline);
    }
    Ok(OK)
}
