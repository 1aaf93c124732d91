//! Round-trip times while the server has upkeep to do: resizing its table, and expiring keys.

use std::time::{Duration, Instant, SystemTime};
use std::{slice, thread};

use anyhow::{Context, Result};

use crate::Filter;
use crate::client::Batch;
use crate::data::{self, MILLION};
use crate::server::{IN_MEMORY, PRODUCTS, Server};
use crate::table::Comparison;

type Scenario = fn(&mut Server) -> Result<Vec<Duration>>;

const SCENARIOS: [(&str, Scenario); 2] = [
    ("64 SETs while growing to 10 million keys", grow),
    ("GET while a million keys expire", expire),
];
const QUANTILES: [(&str, f64); 3] =
    [("median", 0.5), ("99.9th percentile", 0.999), ("maximum", 1.0)];

pub fn run(filter: &Filter) -> Result<()> {
    let mut table = Comparison::new("Round trip (µs), one connection", "Requests");
    for (name, scenario) in SCENARIOS.iter().filter(|(name, _)| filter.admits(name)) {
        let mut samples = Vec::new();
        for product in PRODUCTS {
            samples.push_mut(scenario(&mut Server::start(product, IN_MEMORY)?)?).sort();
        }
        for (quantile, share) in QUANTILES {
            let at = |times: &Vec<Duration>| times[((times.len() - 1) as f64 * share) as usize];
            let micros: Vec<_> =
                samples.iter().map(|times| at(times).as_secs_f64() * 1e6).collect();
            table.row(&format!("{name}: {quantile}"), &micros);
        }
    }
    Ok(())
}

fn round_trip(server: &mut Server, batch: &Batch) -> Result<Duration> {
    let start = Instant::now();
    server.client.run(batch)?;
    Ok(start.elapsed())
}

fn grow(server: &mut Server) -> Result<Vec<Duration>> {
    let batch = |first| (first..first + 64).map(data::STRINGS.request).collect();
    (0..10 * MILLION).step_by(64).map(|first| round_trip(server, &batch(first))).collect()
}

fn expire(server: &mut Server) -> Result<Vec<Duration>> {
    let mut load = |options: &str| {
        let request = |i| (data::STRINGS.request)(i) + options;
        data::load(slice::from_mut(server), MILLION, request)
    };
    // A first pass tells how far ahead the deadline must lie for the second to end before it.
    let start = Instant::now();
    load("")?;
    let deadline = SystemTime::now() + start.elapsed() * 3;
    let millis = deadline.duration_since(SystemTime::UNIX_EPOCH)?.as_millis();
    load(&format!(" PXAT {millis}"))?;
    thread::sleep(deadline.duration_since(SystemTime::now()).context("loading took too long")?);

    let (get, mut times) = (Batch::from_iter(["GET other"]), Vec::new());
    while !server.client.ask("INFO stats")?.contains(&format!("expired_keys:{MILLION}")) {
        for _ in 0..1000 {
            times.push(round_trip(server, &get)?);
        }
    }
    Ok(times)
}
