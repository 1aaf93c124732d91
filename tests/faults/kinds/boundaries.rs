//! One number, fixed or relative to the value's size.

use respcheck_models::Reply;

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("incrby", "an increment of exactly 2^31 turns negative",
        |c| c.integer(2) == Some(1 << 31), |c| c.put(2, i32::MIN)),
    Fault("hincrby", "a sum of exactly 2^63-1 is called an overflow",
        |c| c.gives(i64::MAX),
        |c| c.answer(Reply::Error(b"ERR increment or decrement would overflow".into()))),
    Fault("lindex", "index -(length+1) gives the head",
        |c| c.is_at(2, |size| -size - 1), |c| c.put(2, 0)),
    Fault("lrange", "an end of exactly 2^32 is cut to 32 bits",
        |c| c.integer(3) == Some(1 << 32), |c| c.put(3, 0)),
    Fault("setrange", "an offset of length+1 leaves no gap",
        |c| c.is_at(2, |size| size + 1), |c| c.shift(2, -1)),
    Fault("spop", "a count equal to the size leaves one member",
        |c| c.is_at(2, |size| size), |c| c.shift(2, -1)),
    Fault("zpopmax", "a count of size+1 pops the lowest first",
        |c| c.is_at(2, |size| size + 1), |c| c.put(0, "ZPOPMIN")),
    Fault("zremrangebyrank", "a start equal to the size removes the last member",
        |c| c.is_at(2, |size| size), |c| c.shift(2, -1)),
    Fault("getbit", "the very last bit reads as 0",
        |c| c.is_at(2, |size| 8 * size - 1) && c.gives(1), |c| c.miscount(-1)),
    Fault("bitfield", "u63 is read as u62",
        |c| c.argv.iter().any(|word| word == b"u63"), |c| c.put(c.position("u63").unwrap(), "u62")),
    Fault("xtrim", "MAXLEN of length-1 trims nothing",
        |c| c.argv.len() == 4 && c.has("MAXLEN") && c.is_at(3, |size| size - 1), |c| c.shift(3, 1)),
    Fault("sintercard", "a LIMIT of one less than the answer is overrun",
        |c| c.integer(1) == Some(2) && c.after("LIMIT") > Some(0)
            && c.after("LIMIT") == Some(c.number("SINTERCARD 2 $2 $3") - 1),
        |c| c.miscount(1)),
    Fault("hstrlen", "a value of exactly 64 bytes is one short",
        |c| c.gives(64), |c| c.miscount(-1)),
    Fault("sadd", "the member 32768 is stored as -32768",
        |c| c.has("32768"), |c| c.put(c.position("32768").unwrap(), i16::MIN)),
];
