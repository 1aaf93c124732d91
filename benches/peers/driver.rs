//! Sending a workload with redis-benchmark.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::server::{Product, Server};

#[derive(Clone, Copy)]
pub struct Load {
    pub connections: usize,
    pub pipeline: usize,
}

/// A command in which each `#` stands for a random number below `range`, in twelve digits.
#[derive(Clone, Copy)]
pub struct Workload {
    pub command: &'static str,
    pub range: usize,
}

pub struct Driver {
    program: PathBuf,
    load: Load,
}

impl Driver {
    pub fn new(load: Load) -> Result<Driver> {
        Ok(Driver { program: Product::Redis.program("redis-benchmark")?, load })
    }

    /// Equal seeds give equal requests. redis-benchmark fails at the first error reply.
    pub fn send(
        &self,
        server: &Server,
        workload: Workload,
        requests: usize,
        seed: usize,
    ) -> Result<()> {
        let options = [
            ("-p", server.port.into()),
            ("-c", self.load.connections),
            ("-P", self.load.pipeline),
            ("-n", requests),
            ("-r", workload.range),
            ("--seed", seed),
        ];
        let mut command = Command::new(&self.program);
        command.args(["-h", "127.0.0.1", "-q"]);
        command
            .args(options.iter().flat_map(|(name, value)| [name.to_string(), value.to_string()]));
        let output =
            command.args(workload.command.replace('#', "__rand_int__").split(' ')).output()?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}: {complaint}", workload.command);
        Ok(())
    }
}
