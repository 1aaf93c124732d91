//! One key, or one member, in two roles.

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("lmove", "rotating a list of one loses its TTL",
        |c| c.same(1, 2) && c.size(1) == 1 && !c.fails(), |c| c.then("PERSIST $1")),
    Fault("smove", "a move within one set removes the member",
        |c| c.same(1, 2) && c.gives(1), |c| c.then("SREM $1 $3")),
    Fault("sdiffstore", "a destination that is also the second source is emptied first",
        |c| c.same(1, 3) && !c.same(1, 2) && c.holds(1, "set"), |c| c.first("DEL $1")),
    Fault("zunionstore", "a destination that is also a source keeps its TTL",
        |c| c.same(1, 3) && c.has_ttl(1), |c| c.keep_ttl(1)),
    Fault("bitop", "XOR of a key with itself drops one of them",
        |c| c.position("XOR") == Some(1) && c.same(3, 4), |c| drop(c.argv.remove(4))),
    Fault("msetnx", "of a key named twice, the first value wins",
        |c| c.same(1, 3) && c.gives(1), |c| c.then("SET $1 $2")),
    Fault("rename", "renaming a key to itself loses its TTL",
        |c| c.same(1, 2) && !c.fails(), |c| c.then("PERSIST $1")),
    Fault("geosearchstore", "storing over the source with STOREDIST stores hashes",
        |c| c.same(1, 2) && c.has("STOREDIST"), |c| c.ignore("STOREDIST", 0)),
    Fault("hdel", "a field named twice is counted twice",
        |c| c.same(2, 3) && c.number("HEXISTS $1 $2") == 1, |c| c.miscount(1)),
    Fault("xack", "an ID named twice is counted twice",
        |c| c.same(3, 4) && c.argv.len() == 5 && c.gives(1), |c| c.miscount(1)),
];
