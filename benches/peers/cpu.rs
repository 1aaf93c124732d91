//! Server CPU for each command. It is measured instead of throughput, which the client limits.

use anyhow::Result;

use crate::Filter;
use crate::data::*;
use crate::driver::{Driver, Load, Workload};
use crate::server::{IN_MEMORY, Server, best_of_rounds};
use crate::table::Comparison;

/// The nanoseconds of CPU that a round takes the slowest server.
const ROUND: f64 = 1.5e8;
/// A first run of so many requests tells how many a round needs.
const TRIAL_REQUESTS: usize = 1024;
/// Few enough that the commands which remove something keep finding it.
const MAX_REQUESTS: usize = 100_000;

/// The data, the range of `#`, and the commands: reads first, since writes change the data.
const WORKLOADS: &[(&Data, usize, &[&str])] = &[
    (
        &STRINGS,
        MILLION,
        &[
            "GET key:#",
            "MGET key:# key:# key:# key:# key:# key:# key:# key:# key:# key:#",
            "SCAN 0 COUNT 100",
            "SET key:# value:0123456789",
            "SET new:# value:0123456789",
            "DEL key:#",
        ],
    ),
    (&EXPIRING, MILLION, &["GET key:#", "SET key:# value:0123456789 EX 3600", "EXPIRE key:# 7200"]),
    (&COUNTERS, MILLION, &["INCR key:#"]),
    (
        &SMALL_HASHES,
        100_000,
        &[
            "HGET key:# field:5",
            "HGETALL key:#",
            "HSET key:# field:5 v1234567",
            "HINCRBY key:# count 1",
        ],
    ),
    (&BIG_HASH, MILLION, &["HGET big field:#", "HSET big field:# v1234567"]),
    (&SMALL_LISTS, 100_000, &["LRANGE key:# 0 -1", "LPUSH key:# item:1234567", "RPOP key:#"]),
    (
        &BIG_LIST,
        MILLION,
        &[
            "LRANGE big 0 99",
            "LINDEX big 500000",
            "LPUSH big item:1234567",
            "RPUSH big item:1234567",
            "LPOP big",
            "RPOP big",
        ],
    ),
    (&SMALL_SETS, 100_000, &["SISMEMBER key:# member:7", "SMEMBERS key:#", "SADD key:# member:7"]),
    (&INTEGER_SETS, 10_000, &["SISMEMBER key:# 50000", "SINTER key:# key:#", "SUNION key:# key:#"]),
    (
        &MIDDLE_SETS,
        1000,
        &["SINTER key:# key:#", "SUNIONSTORE union key:# key:#", "SDIFF key:# key:#"],
    ),
    (&BIG_SET, MILLION, &["SISMEMBER big member:#", "SADD big new:#", "SPOP big"]),
    (
        &SMALL_SORTED_SETS,
        100_000,
        &["ZSCORE key:# member:5", "ZRANGE key:# 0 -1 WITHSCORES", "ZADD key:# # member:5"],
    ),
    (
        &BIG_SORTED_SET,
        MILLION,
        &[
            "ZSCORE big member:#",
            "ZRANK big member:#",
            "ZRANGE big 500000 500009",
            "ZRANGE big # +inf BYSCORE LIMIT 0 10",
            "ZADD big # member:#",
            "ZINCRBY big 1 member:#",
            "ZPOPMIN big",
        ],
    ),
    (
        &BITMAPS,
        200,
        &[
            "GETBIT key:# 500000",
            "BITCOUNT key:#",
            "BITPOS key:# 1",
            "BITOP XOR result key:# key:#",
            "SETBIT key:# 500000 1",
        ],
    ),
    (&HYPERLOGLOGS, 200, &["PFCOUNT key:# key:#", "PFMERGE union key:# key:#", "PFADD key:# #:#"]),
    (
        &PLACES,
        MILLION,
        &["GEODIST big place:# place:#", "GEOSEARCH big FROMMEMBER place:# BYRADIUS 3 km ASC"],
    ),
    (&BIG_STREAM, MILLION, &["XRANGE big # + COUNT 10", "XADD big * sensor 17 reading 123456"]),
];

pub fn run(load: Load, filter: &Filter) -> Result<()> {
    let Load { connections, pipeline } = load;
    let title = format!("Server CPU per command (ns), `-c {connections} -P {pipeline}`");
    let mut table = Comparison::new(&title, "Data: command");
    let driver = Driver::new(load)?;
    for &(data, range, commands) in WORKLOADS {
        let name = |command| format!("{}: `{command}`", data.name);
        let chosen: Vec<_> = commands.iter().filter(|it| filter.admits(&name(*it))).collect();
        if chosen.is_empty() {
            continue;
        }
        let mut servers = Server::start_all(IN_MEMORY)?;
        data.load(&mut servers)?;
        for command in chosen {
            let cost = |server: &mut Server, requests: usize, seed| -> Result<f64> {
                let send =
                    |it: &mut Server| driver.send(it, Workload { command, range }, requests, seed);
                Ok(server.cpu_during(send)? / requests as f64)
            };
            let mut slowest = 0.0_f64;
            for server in &mut servers {
                slowest = slowest.max(cost(server, TRIAL_REQUESTS, 0)?);
            }
            let requests = ((ROUND / slowest) as usize).clamp(TRIAL_REQUESTS, MAX_REQUESTS);
            // redis-benchmark sends only whole pipelines.
            let requests = requests.next_multiple_of(pipeline);
            let costs =
                best_of_rounds(&mut servers, |server, round| cost(server, requests, round))?;
            table.row(&name(command), &costs);
        }
    }
    table.finish();
    Ok(())
}
