//! How many replies `check` judges in a second, beside a client that sends one request at a time.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::driver::{Driver, Load, Workload};
use crate::server::{IN_MEMORY, Product, Server};
use crate::{Filter, ROUNDS};

const FAMILIES: &str = "string,hash,list,set,sorted-set,stream";
const REQUESTS: usize = 100_000;
const ROWS: [&str; 4] = [
    "`redis-benchmark -c 1`, SET",
    "`check` on Redis",
    "`check` on the engine",
    "The same, two jobs",
];

pub fn run(_: &Filter) -> Result<()> {
    let mut rounds = Vec::new();
    for seed in 1..=ROUNDS {
        let redis = Server::start(Product::Redis, IN_MEMORY)?;
        let url = format!("redis://127.0.0.1:{}", redis.port);
        let on_redis = judged(seed, &[&url])?;
        let [one, two] = ["1", "2"].map(|jobs| judged(seed, &["--jobs", jobs]));
        rounds.push([sent(&redis)?, on_redis, one?, two?]);
    }
    let mean = |row: usize| rounds.iter().map(|rates| rates[row]).sum::<f64>() / ROUNDS as f64;
    println!("\n### Commands a second\n\n| Client | Rate | Ratio |\n| --- | ---: | ---: |");
    for (row, name) in ROWS.iter().enumerate() {
        println!("| {name} | {:.0} | {:.1} |", mean(row), mean(row) / mean(0));
    }
    Ok(())
}

fn sent(server: &Server) -> Result<f64> {
    let (driver, start) = (Driver::new(Load { connections: 1, pipeline: 1 })?, Instant::now());
    driver.send(server, Workload { command: "SET key:# xxx", range: 1 }, REQUESTS, 0)?;
    Ok(REQUESTS as f64 / start.elapsed().as_secs_f64())
}

fn judged(seed: usize, arguments: &[&str]) -> Result<f64> {
    let folder = TempDir::new()?;
    let mut check = Command::new(env!("CARGO_BIN_EXE_respcheck"));
    check.args(["check", "--only", FAMILIES, "--seed", &seed.to_string()]).args(arguments);
    let output = check.arg("--out").arg(folder.path()).output()?;
    ensure!(output.status.success(), "{output:?}");
    let report: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("report.json"))?)?;
    let field = |name| report[name].as_f64().context(name);
    Ok(field("commands_checked")? / field("seconds")?)
}
