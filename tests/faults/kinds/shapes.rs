//! One reply in the wrong RESP type.

use respcheck_models::Reply;

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("zmscore", "RESP3 scores are strings", |_| true, |c| c.reshape(double_as_string)),
    Fault("zrank", "the RESP3 score of WITHSCORE is a string", |_| true, |c| c.reshape(double_as_string)),
    Fault("spop", "RESP3 gives an array for an empty set",
        |c| *c.reply() == Reply::Set(Vec::new()), |c| c.answer(Reply::Array(Vec::new()))),
    Fault("zpopmin", "RESP3 pairs are flat when the count is 1",
        |c| c.integer(2) == Some(1) && c.count() == 1, |c| c.edit(|pairs| *pairs = pairs[0].items().into())),
    Fault("lcs", "RESP3 gives an array for IDX with WITHMATCHLEN",
        |c| c.has("WITHMATCHLEN"), |c| c.reshape(map_as_array)),
    Fault("xinfo", "RESP3 gives arrays for CONSUMERS",
        |c| c.position("CONSUMERS") == Some(1), |c| c.reshape(map_as_array)),
    Fault("geopos", "RESP3 gives a RESP2 null for a missing member",
        |c| c.is_resp3(), |c| c.reshape(|part| if part.is_null() { Reply::NullArray } else { part })),
    Fault("rpop", "a count on a missing key gives the wrong null",
        |c| *c.reply() == Reply::NullArray, |c| c.answer(Reply::NullBulk)),
];

fn double_as_string(reply: Reply) -> Reply {
    match reply {
        Reply::Double(text) => Reply::Bulk(text),
        other => other,
    }
}

fn map_as_array(reply: Reply) -> Reply {
    match reply {
        Reply::Map(pairs) => Reply::Array(pairs.into_iter().flat_map(|(k, v)| [k, v]).collect()),
        other => other,
    }
}
