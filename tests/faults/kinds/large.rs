//! Only on thousands of elements or bytes.

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("linsert", "AFTER inserts before, in a list of over 2,000",
        |c| c.position("AFTER") == Some(2) && c.size(1) > 2000, |c| c.put(2, "BEFORE")),
    Fault("lrem", "a negative count works from the head, in a list of over 1,000",
        |c| c.integer(2).is_some_and(|count| count < 0) && c.size(1) > 1000,
        |c| c.put(2, c.integer(2).unwrap().saturating_neg())),
    Fault("zrevrank", "ranks past 1,024 are one too low",
        |c| c.reply().integer() > Some(1024), |c| c.miscount(-1)),
    Fault("zcount", "one short when over 2,000 match",
        |c| c.reply().integer() > Some(2000), |c| c.miscount(-1)),
    Fault("sinter", "a result of over 1,000 lacks a member",
        |c| c.argv.len() > 2 && c.count() > 1000, |c| c.drop_last()),
    Fault("hvals", "one short on over 3,000 fields",
        |c| c.count() > 3000, |c| c.drop_last()),
    Fault("append", "passing 4,096 bytes damages one",
        |c| c.size(1) <= 4096 && c.size(1) > 0 && c.reply().integer() > Some(4096),
        |c| c.then("SETRANGE $1 4095 ?")),
    Fault("bitpos", "a bit past 8,192 bytes is found one late",
        |c| c.reply().integer() > Some(8 * 8192), |c| c.miscount(1)),
    Fault("xrevrange", "COUNT gives one too few, in a stream of over 1,000",
        |c| c.has("COUNT") && c.size(1) > 1000, |c| c.drop_last()),
    Fault("copy", "a sorted set of over 1,000 loses its highest member",
        |c| c.argv.len() == 3 && c.holds(1, "zset") && c.size(1) > 1000 && c.gives(1),
        |c| c.then("ZPOPMAX $2")),
    Fault("hget", "a value of over 5,000 bytes is cut",
        |c| c.reply().text().is_some_and(|text| text.len() > 5000), |c| {
            let cut = c.reply().text().unwrap()[..5000].to_vec();
            c.answer(respcheck_models::Reply::Bulk(cut));
        }),
    Fault("georadius", "the last match is missed, among over 1,000 places",
        |c| !c.has("COUNT") && c.size(1) > 1000, |c| c.drop_last()),
];
