//! Transactions. Queueing itself is in `execute`.

use super::prelude::*;
use crate::call::Occasion;
use crate::execute::Request;
use crate::state::{Transaction, Tripped};
use crate::{Quirk, Reply};

pub const COMMANDS: &[Command] = &[
    Command::read("multi", 1, multi).no_keys(),
    Command::write("exec", 1, exec).no_keys(),
    Command::read("discard", 1, discard).no_keys(),
    Command::read("watch", -2, watch).keys(1, -1, 1),
    Command::read("unwatch", 1, unwatch).no_keys(),
];

fn multi(call: &mut Call, _: &mut Args) -> Outcome {
    refuse_in_transaction(call, "ERR MULTI calls can not be nested")?;
    call.session().transaction = Some(Transaction::default());
    Ok(OK)
}

fn exec(call: &mut Call, args: &mut Args) -> Outcome {
    let transaction = call.session().transaction.take().ok_or("ERR EXEC without MULTI")?;
    let tripped = call.session().tripped;
    unwatch(call, args)?;
    if transaction.aborted {
        return fail("EXECABORT Transaction discarded because of previous errors.");
    }
    let quirk = Quirk::IdleWriteTripsWatch;
    match (tripped, call.reply.is_some_and(Reply::is_null)) {
        (Tripped::Yes, _) | (Tripped::Maybe, true) => return Ok(Expect::NullArray),
        (Tripped::Named, true) if call.overlooks(quirk) => return Ok(Expect::NullArray),
        (Tripped::Named, true) => {
            let expected = "the transaction's replies, as no watched key has changed".into();
            let wrong = Expect::Wrong { kind: "needless abort", expected };
            return Ok(Expect::Unless(quirk, Box::new(wrong)));
        }
        _ => {}
    }
    let mut replies = Vec::new();
    for (index, argv) in transaction.queue.into_iter().enumerate() {
        let reply = call.reply.and_then(|reply| reply.items().get(index));
        let Call { rules, client, now, .. } = *call;
        let request =
            Request { rules, client, argv: &argv, now, reply, occasion: Occasion::InExec };
        let expect = match request.execute(call.state) {
            Err(Stop::Error(text)) => Expect::Error(text),
            outcome => outcome?,
        };
        replies.push(Expect::Queued(argv, Box::new(expect)));
    }
    Ok(Expect::array(replies))
}

fn discard(call: &mut Call, args: &mut Args) -> Outcome {
    call.session().transaction.take().ok_or("ERR DISCARD without MULTI")?;
    unwatch(call, args)
}

fn watch(call: &mut Call, args: &mut Args) -> Outcome {
    refuse_in_transaction(call, "ERR WATCH inside MULTI is not allowed")?;
    for key in args.rest() {
        let place = (call.selected(), key.clone());
        // Before 7.0, clearing away a key that had already expired counts as a write.
        let stale = !call.since(7, 0) && call.state.expired.contains(&place);
        call.session().watched.insert(place);
        if stale {
            call.maybe_touch(key);
        }
    }
    Ok(OK)
}

fn unwatch(call: &mut Call, _: &mut Args) -> Outcome {
    call.session().watched.clear();
    call.session().tripped = Tripped::No;
    Ok(OK)
}

/// In Valkey the refusal also aborts the transaction.
fn refuse_in_transaction(call: &mut Call, error: &str) -> Result<()> {
    let aborts = call.valkey();
    let Some(transaction) = &mut call.session().transaction else { return Ok(()) };
    transaction.aborted |= aborts;
    fail(error)
}
