//! Every command on values of three sizes, beside Redis: a cost that grows faster than it should
//! shows along a row.

use anyhow::{Context, Result, ensure};

use crate::Filter;
use crate::client::Batch;
use crate::data::{self, place, scatter};
use crate::server::{IN_MEMORY, Product, Server, best_of_rounds};
use crate::table::{figure, print_head, print_summary};

const SIZES: [usize; 3] = [1000, 10_000, 100_000];
const CASES: &str = include_str!("sweep.txt");

/// What is sent for each element, with the placeholders of sweep.txt.
const FILL: &[&str] = &[
    "SET key:{i} {i}",
    "APPEND string x",
    "APPEND zeros \0",
    "HSET hash m{i} {i}",
    "HSETEX expiring EX 9000 FIELDS 1 m{i} {i}",
    "RPUSH list {i}",
    "SADD set m{i}",
    "SADD set2 m{i}0",
    "ZADD zset {i} m{i}",
    "ZADD zset2 {i} m{i}0",
    "ZADD lex 0 m{i}",
    "PFADD hll {i}",
    "PFADD hll2 m{i}",
    "GEOADD geo {place} m{i}",
    "XADD stream {k}-1 field {i}",
    "XADD pending {k}-1 field {i}",
];
const AFTER_FILL: [&str; 2] =
    ["XGROUP CREATE pending g 0", "XREADGROUP GROUP g c STREAMS pending >"];

struct Case {
    repeats: usize,
    setup: &'static str,
    measured: &'static str,
}

impl Case {
    fn parse(line: &'static str) -> Result<Case> {
        let (repeats, rest) = line.split_once(' ').context("a case starts with its repeats")?;
        let (setup, measured) = rest.split_once(" => ").unwrap_or(("", rest));
        Ok(Case { repeats: repeats.parse()?, setup, measured })
    }

    /// CPU nanoseconds for each repeat.
    fn cost(&self, server: &mut Server, size: usize) -> Result<f64> {
        let lines =
            |text: &'static str, k| text.split_terminator("; ").map(move |it| expand(it, k, size));
        server.client.run(&lines(self.setup, 0).collect())?;
        let batch: Batch = (0..self.repeats).flat_map(|k| lines(self.measured, k)).collect();
        let cpu = server.cpu_during(|server| server.client.run(&batch));
        Ok(cpu.context(self.measured)? / self.repeats as f64)
    }
}

fn expand(template: &str, k: usize, size: usize) -> String {
    let numbers = [("{i}", scatter(k, size)), ("{k}", k), ("{n}", size), ("{half}", size / 2)];
    let text = template.replace("{place}", &place(k));
    numbers.iter().fold(text, |text, (name, number)| text.replace(name, &number.to_string()))
}

fn cases() -> Result<Vec<Case>> {
    let lines = CASES.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let cases: Vec<_> = lines.map(Case::parse).collect::<Result<_>>()?;
    let requests = cases.iter().flat_map(|case| case.measured.split("; "));
    let names: Vec<_> = requests.filter_map(|request| request.split(' ').next()).collect();
    // QUIT ends the connection, and the others are about the server, not the data.
    let exempt = ["quit", "config", "flushall", "flushdb", "info", "time", "command"];
    let missing: Vec<_> = respcheck_models::commands()
        .map(|command| command.name)
        .filter(|name| !names.iter().chain(&exempt).any(|it| it.eq_ignore_ascii_case(name)))
        .collect();
    ensure!(missing.is_empty(), "sweep.txt has no case for {missing:?}");
    Ok(cases)
}

fn filled_servers(size: usize) -> Result<[Server; 2]> {
    let start = |product| Server::start(product, IN_MEMORY);
    let mut servers = [start(Product::Respcheck)?, start(Product::Redis)?];
    for template in FILL {
        data::load(&mut servers, size, |k| expand(template, k, size))?;
    }
    data::load(&mut servers, AFTER_FILL.len(), |i| AFTER_FILL[i].to_owned())?;
    Ok(servers)
}

pub fn run(filter: &Filter) -> Result<()> {
    let cases = cases()?;
    let mut pairs: Vec<_> = SIZES.into_iter().map(filled_servers).collect::<Result<_>>()?;
    let title = "Server CPU per command (ns), respcheck / Redis";
    print_head(title, &["Command", "10³", "10⁴", "10⁵", "Least lead"]);
    let mut leads = Vec::new();
    for case in cases.iter().filter(|case| filter.admits(case.measured)) {
        let mut least = f64::INFINITY;
        print!("| `{}` |", case.measured);
        for (servers, size) in pairs.iter_mut().zip(SIZES) {
            let costs = best_of_rounds(servers, |server, _| case.cost(server, size))?;
            print!(" {} / {} |", figure(costs[0]), figure(costs[1]));
            least = least.min(*leads.push_mut(costs[1] / costs[0]));
        }
        println!(" {least:.2} |");
    }
    print_summary(&leads);
    Ok(())
}
