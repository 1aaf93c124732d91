//! Replies that the server may choose, within a rule: random picks, scans and estimates.

use std::cell::RefCell;
use std::collections::BTreeMap;

use respcheck_models::{Bytes, Reply};

use crate::fault::Fault;
use crate::faulty::Call;

#[rustfmt::skip]
pub const FAULTS: &[Fault] = &[
    Fault("srandmember", "a member repeats when the count is just under a size of over 20",
        |c| { let size = c.size(1); size > 20 && c.integer(2).is_some_and(|n| n < size && n > size * 2 / 3) },
        |c| c.edit(|members| members[0] = members[1].clone())),
    Fault("hrandfield", "a negative count with WITHVALUES stops at the size",
        |c| c.has("WITHVALUES") && c.integer(2).is_some_and(|n| n < -c.size(1)),
        |c| { let size = c.size(1); c.put(2, -size) }),
    Fault("zrandmember", "the first two scores change places",
        |c| c.has("WITHSCORES") && c.count() >= 4 && c.reply().items()[0].text().is_some(),
        |c| c.edit(|items| items.swap(1, 3))),
    Fault("spop", "of more than five members, one stays in the set",
        |c| c.count() > 5 && c.size(1) > 0, |c| {
            let member = c.reply().items()[3].text().unwrap().clone();
            c.ask(&[b"SADD", &c.arg(1)[..], &member]);
        }),
    Fault("sscan", "a member is skipped after the set has doubled",
        |c| resized(c, "SCARD $1", |then, now| now >= 2 * then), |c| c.skip_in_page(1)),
    Fault("hscan", "a field is skipped after the hash has shrunk to a quarter",
        |c| resized(c, "HLEN $1", |then, now| now <= then / 4) && !c.has("NOVALUES"),
        |c| c.skip_in_page(2)),
    Fault("scan", "a key is skipped after the keyspace has doubled",
        |c| resized(c, "DBSIZE", |then, now| now >= 2 * then), |c| c.skip_in_page(1)),
    Fault("zscan", "a member is skipped on later pages under MATCH",
        |c| c.has("MATCH") && c.arg(2) != b"0", |c| c.skip_in_page(2)),
    Fault("pfcount", "estimates are 1% too high", |_| true, overestimate),
    Fault("pfcount", "the union of several keys is 1% too high", |c| c.argv.len() > 2, overestimate),
];

/// A server whose sketches cannot be read can be held only to the bounds of many estimates.
pub const OPAQUE_BIAS: Fault = Fault(
    "pfcount get",
    "estimates are 1% too high, on opaque sketches",
    |_| true,
    |c| match c.reply() {
        Reply::Bulk(text) if text.starts_with(b"HYLL") => text[0] = b'?',
        _ => overestimate(c),
    },
);

fn overestimate(call: &mut Call) {
    let estimate = call.reply().integer().unwrap_or(0);
    call.miscount((estimate as f64 / 100.0).round() as i64);
}

/// Whether this is the first page of a walk since the size changed in this way.
fn resized(call: &mut Call, size: &str, changed: fn(i64, i64) -> bool) -> bool {
    thread_local!(static SIZES: RefCell<BTreeMap<(String, Bytes), i64>> = RefCell::default());
    let (key, cursor) =
        if call.is("scan") { (Vec::new(), call.arg(1)) } else { (call.arg(1), call.arg(2)) };
    let now = call.number(size);
    SIZES.with_borrow_mut(|sizes| {
        let then = sizes.entry((size.into(), key)).or_insert(now);
        let resized = cursor != b"0" && changed(*then, now);
        if resized || cursor == b"0" {
            *then = now;
        }
        resized && matches!(call.reply(), Reply::Array(_))
    })
}
