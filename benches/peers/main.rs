//! Measures `respcheck serve` beside Redis and Valkey, and prints Markdown tables.
//!
//! `cargo bench --bench peers -- [SECTION...] [WORD...]` runs the named sections, or all, and in them
//! the rows whose names contain one of the words, or all. It reads /proc, so it needs Linux.

mod checker;
mod client;
mod cpu;
mod data;
mod driver;
mod durable;
mod latency;
mod memory;
mod server;
mod sweep;
mod table;

use anyhow::Result;

use driver::Load;

/// How often each figure is taken. The servers take turns, and the best of each counts.
const ROUNDS: usize = 3;

type Section = fn(&Filter) -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("pipelined", |filter| cpu::run(Load { connections: 8, pipeline: 64 }, filter)),
    ("single", |filter| cpu::run(Load { connections: 1, pipeline: 1 }, filter)),
    ("concurrent", |filter| cpu::run(Load { connections: 50, pipeline: 1 }, filter)),
    ("durable", durable::run),
    ("memory", memory::run),
    ("latency", latency::run),
    ("sweep", sweep::run),
    ("checker", checker::run),
];

/// The words that choose rows.
struct Filter(Vec<String>);

impl Filter {
    fn admits(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        self.0.is_empty() || self.0.iter().any(|word| name.contains(&word.to_lowercase()))
    }
}

fn main() -> Result<()> {
    // Cargo adds `--bench`.
    let args = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let (chosen, words): (Vec<_>, Vec<_>) =
        args.partition(|arg| SECTIONS.iter().any(|(name, _)| name == arg));
    let filter = Filter(words);
    for (name, run) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            run(&filter)?;
        }
    }
    Ok(())
}
