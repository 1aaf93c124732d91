//! The data that the servers are filled with. Numbers in names have twelve digits, as
//! redis-benchmark's have.

use anyhow::Result;

use crate::client::Batch;
use crate::server::Server;

pub const MILLION: usize = 1_000_000;

pub struct Data {
    pub name: &'static str,
    /// The number of requests that make it, and of elements that each adds.
    pub requests: usize,
    pub elements_each: usize,
    pub request: fn(usize) -> String,
}

impl Data {
    pub fn load(&self, servers: &mut [Server]) -> Result<()> {
        load(servers, self.requests, self.request)
    }
}

pub fn load(
    servers: &mut [Server],
    requests: usize,
    request: impl Fn(usize) -> String,
) -> Result<()> {
    let mut lines = (0..requests).map(request).peekable();
    while lines.peek().is_some() {
        let batch: Batch = lines.by_ref().take(4096).collect();
        servers.iter_mut().try_for_each(|server| server.client.run(&batch))?;
    }
    Ok(())
}

/// The `count` words of request `i`, joined, for the elements from `i * count` on.
fn words(i: usize, count: usize, word: impl Fn(usize) -> String) -> String {
    (i * count..(i + 1) * count).map(word).collect::<Vec<_>>().join(" ")
}

/// A number below `range` that looks random. It takes each value once as `i` goes through the range.
pub fn scatter(i: usize, range: usize) -> usize {
    i * 2_654_435_761 % range
}

/// One of a million places in an area of about 700 by 1,100 km.
pub fn place(i: usize) -> String {
    let cell = scatter(i, MILLION);
    format!("{:.2} {:.2}", 5.0 + (cell % 1000) as f64 / 100.0, 45.0 + (cell / 1000) as f64 / 100.0)
}

const fn million(name: &'static str, elements_each: usize, request: fn(usize) -> String) -> Data {
    Data { name, requests: MILLION / elements_each, elements_each, request }
}

pub const STRINGS: Data =
    million("short strings", 1, |i| format!("SET key:{i:012} value:{:010}", scatter(i, MILLION)));
pub const EXPIRING: Data = million("short strings with a TTL", 1, |i| {
    format!("SET key:{i:012} value:{:010} EX 3600", scatter(i, MILLION))
});
pub const COUNTERS: Data = million("counters", 1, |i| format!("SET key:{i:012} {i}"));

pub const SMALL_HASHES: Data = million("hashes of 10", 10, |i| {
    format!("HSET key:{i:012} {}", words(i, 10, |n| format!("field:{} v{n:07}", n % 10)))
});
pub const BIG_HASH: Data = million("one hash", 100, |i| {
    format!("HSET big {}", words(i, 100, |n| format!("field:{n:012} v{n:07}")))
});

pub const SMALL_LISTS: Data = million("lists of 10", 10, |i| {
    format!("RPUSH key:{i:012} {}", words(i, 10, |n| format!("item:{n:07}")))
});
pub const BIG_LIST: Data = million("one list", 100, |i| {
    format!("RPUSH big {}", words(i, 100, |n| format!("item:{n:07}")))
});

pub const SMALL_SETS: Data = million("sets of 10", 10, |i| {
    format!("SADD key:{i:012} {}", words(i, 10, |n| format!("member:{}", n % 25)))
});
pub const INTEGER_SETS: Data = million("sets of 100 integers", 100, |i| {
    format!("SADD key:{i:012} {}", words(i, 100, |n| (scatter(n, 997) * 100).to_string()))
});
pub const BIG_SET: Data = million("one set", 100, |i| {
    format!("SADD big {}", words(i, 100, |n| format!("member:{n:012}")))
});
pub const MIDDLE_SETS: Data = million("sets of 1,000", 1000, |i| {
    format!("SADD key:{i:012} {}", words(i, 1000, |n| format!("member:{}", scatter(n, 19_997))))
});

pub const SMALL_SORTED_SETS: Data = million("sorted sets of 10", 10, |i| {
    format!(
        "ZADD key:{i:012} {}",
        words(i, 10, |n| format!("{} member:{}", scatter(n, 997), n % 10))
    )
});
pub const BIG_SORTED_SET: Data = million("one sorted set", 100, |i| {
    format!("ZADD big {}", words(i, 100, |n| format!("{} member:{n:012}", scatter(n, MILLION))))
});
pub const PLACES: Data = million("one geo set", 100, |i| {
    format!("GEOADD big {}", words(i, 100, |n| format!("{} place:{n:012}", place(n))))
});

pub const SMALL_STREAMS: Data = million("streams of 10", 1, |i| {
    format!("XADD key:{:012} {}-0 sensor {} reading {i}", i / 10, i + 1, i % 100)
});
pub const BIG_STREAM: Data =
    million("one stream", 1, |i| format!("XADD big {}-0 sensor {} reading {i}", i + 1, i % 100));

/// Their elements are bytes.
pub const BITMAPS: Data = Data {
    name: "bitmaps of 128 kB",
    requests: 200,
    elements_each: 128 << 10,
    request: |i| format!("SETRANGE key:{i:012} 0 {}1", "\0\0\0\0\0\0\0\0".repeat((16 << 10) - 1)),
};
pub const HYPERLOGLOGS: Data = Data {
    name: "HyperLogLogs of 5,000",
    requests: 200,
    elements_each: 5000,
    request: |i| format!("PFADD key:{i:012} {}", words(i, 5000, |n| n.to_string())),
};

/// The data sets whose memory is measured. Bitmaps and HyperLogLogs have one layout in all servers.
pub const MEASURED: &[&Data] = &[
    &STRINGS,
    &EXPIRING,
    &COUNTERS,
    &SMALL_HASHES,
    &BIG_HASH,
    &SMALL_LISTS,
    &BIG_LIST,
    &SMALL_SETS,
    &INTEGER_SETS,
    &MIDDLE_SETS,
    &BIG_SET,
    &SMALL_SORTED_SETS,
    &BIG_SORTED_SET,
    &SMALL_STREAMS,
    &BIG_STREAM,
];
