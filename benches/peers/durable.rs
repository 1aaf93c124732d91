//! The rate of writes that are each synced to the disk before their reply.

use std::time::Instant;

use anyhow::Result;

use crate::Filter;
use crate::data::MILLION;
use crate::driver::{Driver, Load, Workload};
use crate::server::{DURABLE, Server, best_of_rounds};
use crate::table::Comparison;

const REQUESTS: usize = 30_000;
const COMMANDS: &[&str] = &[
    "SET key:# value:0123456789",
    "INCR counter:#",
    "HSET hash field:# v1234567",
    "LPUSH list item:1234567",
    "ZADD zset # member:#",
];

pub fn run(filter: &Filter) -> Result<()> {
    let title = "Elapsed time per durable write (µs), 50 connections";
    let mut table = Comparison::new(title, "Command");
    let driver = Driver::new(Load { connections: 50, pipeline: 1 })?;
    for command in COMMANDS.iter().filter(|command| filter.admits(command)) {
        let times = best_of_rounds(&mut Server::start_all(DURABLE)?, |server, round| {
            let start = Instant::now();
            driver.send(server, Workload { command, range: MILLION }, REQUESTS, round)?;
            Ok(start.elapsed().as_secs_f64() * 1e6 / REQUESTS as f64)
        })?;
        table.row(&format!("`{command}`"), &times);
    }
    table.finish();
    Ok(())
}
