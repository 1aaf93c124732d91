//! Transactions, blocking and the state of a connection.

use respcheck_models::Reply;

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("watch", "only the first of several keys is watched",
        |c| c.argv.len() > 2, |c| c.argv.truncate(2)),
    Fault("watch", "a second WATCH forgets the first", |c| c.argv.len() > 1, |c| c.first("UNWATCH")),
    Fault("watch", "a missing key is not watched",
        |c| c.argv.len() == 2 && c.number("EXISTS $1") == 0, |c| c.answer(Reply::Simple(b"OK".into()))),
    Fault("srem", "removing nothing trips a watcher",
        |c| c.holds(1, "set") && c.gives(0),
        |c| { c.then("SADD $1 faults:member"); c.then("SREM $1 faults:member") }),
    Fault("exec", "replies end at the first error",
        |c| c.reply().items().iter().any(Reply::is_error),
        |c| c.edit(|replies| replies.truncate(1 + replies.iter().position(Reply::is_error).unwrap()))),
    Fault("blmpop", "a request that has to wait forgets its COUNT",
        |c| c.integer(2) == Some(1) && c.after("COUNT") > Some(1) && c.number("EXISTS $3") == 0,
        |c| c.ignore("COUNT", 1)),
    Fault("bzpopmin", "a request that has to wait does not wait for its second key",
        |c| c.argv.len() == 4 && c.number("EXISTS $1 $2") == 0, |c| drop(c.argv.remove(2))),
    Fault("bzmpop", "a request that has to wait takes its count for a key",
        |c| c.argv.len() == 5 && c.integer(2) == Some(1) && c.number("EXISTS $3 $2") == 0,
        |c| c.argv.insert(2, b"2".into())),
    Fault("blpop", "a timeout below a millisecond never ends",
        |c| c.argv.last().is_some_and(|timeout| timeout.starts_with(b"0.000")),
        |c| c.put(c.argv.len() - 1, "0")),
    Fault("blmove", "a request that has to wait pushes on the left",
        |c| c.position("RIGHT") == Some(4) && c.number("EXISTS $1") == 0, |c| c.put(4, "LEFT")),
    Fault("xreadgroup", "NOACK is lost beside BLOCK",
        |c| c.all("NOACK BLOCK"), |c| c.ignore("NOACK", 0)),
    Fault("reset", "the connection stays in RESP3",
        |c| c.is_resp3(), |c| c.then("HELLO 3")),
];
