//! How much a fresh server's resident memory grows for each element, slack included.

use std::iter;

use anyhow::Result;

use crate::Filter;
use crate::data::MEASURED;
use crate::server::{IN_MEMORY, Server};
use crate::table::Comparison;

fn resident(servers: &[Server]) -> Result<Vec<f64>> {
    servers.iter().map(Server::resident_bytes).collect()
}

pub fn run(filter: &Filter) -> Result<()> {
    let mut table = Comparison::new("Resident memory per element (bytes)", "A million elements in");
    for data in MEASURED.iter().filter(|data| filter.admits(data.name)) {
        let mut servers = Server::start_all(IN_MEMORY)?;
        let idle = resident(&servers)?;
        data.load(&mut servers)?;
        let elements = (data.requests * data.elements_each) as f64;
        let each =
            iter::zip(idle, resident(&servers)?).map(|(idle, full)| (full - idle) / elements);
        table.row(data.name, &each.collect::<Vec<_>>());
    }
    table.finish();

    let idle = resident(&Server::start_all(IN_MEMORY)?)?;
    let megabytes: Vec<_> = idle.iter().map(|bytes| bytes / 1e6).collect();
    Comparison::new("Resident memory (MB)", "State").row("empty", &megabytes);
    Ok(())
}
