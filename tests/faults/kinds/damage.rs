//! A right reply, and harm that only a later read shows.

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("setbit", "growing the string loses its TTL",
        |c| c.has_ttl(1) && c.integer(2) >= Some(8 * c.size(1)) && !c.fails(),
        |c| c.then("PERSIST $1")),
    Fault("hincrbyfloat", "the field loses its TTL",
        |c| !c.fails(), |c| c.then("HPERSIST $1 FIELDS 1 $2")),
    Fault("hsetnx", "a refused write clears the field's TTL",
        |c| c.gives(0), |c| c.then("HPERSIST $1 FIELDS 1 $2")),
    Fault("lset", "an index out of range loses the list's TTL",
        |c| c.holds(1, "list") && c.integer(2).is_some() && c.fails(), |c| c.then("PERSIST $1")),
    Fault("rpoplpush", "the element is lost when the destination has another type",
        |c| c.argv.len() == 3 && c.holds(1, "list") && c.fails(), |c| c.then("RPOP $1")),
    Fault("zadd", "a bad score in a later pair leaves the first pair added",
        |c| c.argv.len() >= 6 && c.argv.len() % 2 == 0 && c.fails(), |c| c.then("ZADD $1 $2 $3")),
    Fault("zrangestore", "an empty result leaves the old destination",
        |c| c.argv.len() == 5 && c.holds(1, "zset") && c.integer(3) > Some(c.size(2))
            && c.run("ZRANGE $2 $3 $4") == respcheck_models::Reply::Array(Vec::new()),
        |c| c.answer(respcheck_models::Reply::Integer(0))),
    Fault("pfmerge", "the last source loses its TTL",
        |c| c.argv.len() == 4 && !c.same(1, 3) && !c.fails(), |c| c.then("PERSIST $3")),
    Fault("xdel", "the entry also leaves the first group's pending list",
        |c| c.gives(1), |c| {
            let groups = c.run("XINFO GROUPS $1");
            if let Some(name) = groups.items().first().and_then(|group| group.field("name")) {
                c.ask(&[b"XACK", &c.arg(1)[..], name.text().unwrap(), &c.arg(2)]);
            }
        }),
    Fault("xautoclaim", "JUSTID counts as a delivery",
        |c| c.has("JUSTID"), |c| {
            let claimed = c.reply().items().get(1).and_then(|ids| ids.items().first().cloned());
            if let Some(id) = claimed.as_ref().and_then(|id| id.text()) {
                c.run(&format!("XCLAIM $1 $2 $3 0 {}", id.escape_ascii()));
            }
        }),
    Fault("move", "a refused move takes the TTL off the key in the other database",
        |c| c.number("EXISTS $1") == 1 && c.gives(0), |c| {
            let info = c.run("CLIENT INFO").to_string();
            let home = info.split(' ').find_map(|field| field.strip_prefix("db=")).unwrap();
            for line in ["SELECT $2", "PERSIST $1", &format!("SELECT {home}")] {
                c.run(line);
            }
        }),
    Fault("renamenx", "a refused rename loses the source's TTL",
        |c| !c.same(1, 2) && c.gives(0), |c| c.then("PERSIST $1")),
    Fault("incr", "an overflow resets the counter",
        |c| c.argv.len() == 2 && c.run("GET $1").to_string() == format!("\"{}\"", i64::MAX),
        |c| c.then("SET $1 0 KEEPTTL")),
];
