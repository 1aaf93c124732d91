//! Options that work alone, and not together.

use crate::fault::Fault;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("set", "KEEPTTL is lost beside GET",
        |c| c.all("KEEPTTL GET"), |c| c.ignore("KEEPTTL", 0)),
    Fault("set", "XX with PXAT sets no deadline",
        |c| c.all("XX PXAT"), |c| c.ignore("PXAT", 1)),
    Fault("zadd", "LT is lost beside INCR",
        |c| c.all("LT INCR") && !c.has("NX") && !c.has("GT"), |c| c.ignore("LT", 0)),
    Fault("zadd", "CH is lost beside GT and XX",
        |c| c.all("GT XX CH"), |c| c.ignore("CH", 0)),
    Fault("zrangestore", "LIMIT is lost beside BYLEX and REV",
        |c| c.all("BYLEX REV LIMIT") && c.argv.len() == 10, |c| c.ignore("LIMIT", 2)),
    Fault("zinterstore", "WEIGHTS with AGGREGATE MIN takes the maximum",
        |c| c.all("WEIGHTS AGGREGATE MIN"), |c| c.put(c.position("MIN").unwrap(), "MAX")),
    Fault("lpos", "MAXLEN reaches one further under a negative RANK",
        |c| c.after("RANK").is_some_and(|rank| rank < 0) && c.after("MAXLEN") > Some(0),
        |c| c.shift(c.position("MAXLEN").unwrap() + 1, 1)),
    Fault("pexpireat", "XX is lost beside LT",
        |c| c.all("XX LT") && !c.has("NX"), |c| c.ignore("XX", 0)),
    Fault("sort", "DESC is lost beside ALPHA and STORE",
        |c| c.all("DESC ALPHA STORE"), |c| c.ignore("DESC", 0)),
    Fault("geosearch", "BYBOX with DESC and WITHHASH sorts upwards",
        |c| c.all("BYBOX DESC WITHHASH"), |c| c.put(c.position("DESC").unwrap(), "ASC")),
    Fault("geoadd", "XX is lost beside CH",
        |c| c.all("XX CH") && !c.has("NX"), |c| c.ignore("XX", 0)),
    Fault("xadd", "NOMKSTREAM is lost beside MINID",
        |c| c.all("NOMKSTREAM MINID"), |c| c.ignore("NOMKSTREAM", 0)),
    Fault("xclaim", "RETRYCOUNT is lost beside JUSTID",
        |c| c.has("JUSTID") && c.after("RETRYCOUNT") >= Some(0), |c| c.ignore("RETRYCOUNT", 1)),
    Fault("hsetex", "KEEPTTL is lost beside FXX",
        |c| c.all("FXX KEEPTTL"), |c| c.ignore("KEEPTTL", 0)),
    Fault("copy", "REPLACE is lost beside DB",
        |c| c.has("REPLACE") && c.after("DB") > Some(0), |c| c.ignore("REPLACE", 0)),
];
