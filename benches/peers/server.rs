//! Starting the servers, and reading what they use from /proc.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::client::Client;

#[derive(Clone, Copy)]
pub enum Product {
    Respcheck,
    Redis,
    Valkey,
}

/// In the order of the tables' columns.
pub const PRODUCTS: [Product; 3] = [Product::Respcheck, Product::Redis, Product::Valkey];

pub const IN_MEMORY: &[&str] = &["--appendonly", "no"];
pub const DURABLE: &[&str] = &["--appendonly", "yes", "--appendfsync", "always"];

impl Product {
    pub fn name(self) -> &'static str {
        match self {
            Product::Respcheck => "respcheck",
            Product::Redis => "redis-8.8.0",
            Product::Valkey => "valkey-9.1.0",
        }
    }

    /// A program that comes with this peer, which is installed if need be.
    pub fn program(self, name: &str) -> Result<PathBuf> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/install-peer");
        let output = Command::new(script).arg(self.name()).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "cannot install {}", self.name());
        Ok(PathBuf::from(str::from_utf8(&output.stdout)?.trim_end()).join(name))
    }

    fn command(self) -> Result<Command> {
        Ok(match self {
            Product::Respcheck => {
                let mut command = Command::new(env!("CARGO_BIN_EXE_respcheck"));
                command.arg("serve");
                command
            }
            Product::Redis => Command::new(self.program("redis-server")?),
            Product::Valkey => Command::new(self.program("valkey-server")?),
        })
    }
}

/// Killed when dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Server {
    pub client: Client,
    pub port: u16,
    process: Process,
    _folder: TempDir,
}

impl Server {
    pub fn start(product: Product, options: &[&str]) -> Result<Server> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        // Not the system's temporary folder, which may lie in memory.
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut command = product.command()?;
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
        command.args(options).current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
        let process = Process(command.spawn()?);
        let started = Instant::now();
        let mut client = loop {
            thread::sleep(Duration::from_millis(10));
            if let Ok(client) = Client::connect(port) {
                break client;
            }
            ensure!(started.elapsed().as_secs() < 10, "{} does not start", product.name());
        };
        let is_ours =
            client.ask("INFO server")?.contains(&format!("process_id:{}\r", process.0.id()));
        ensure!(is_ours, "another server took port {port}");
        Ok(Server { client, port, process, _folder: folder })
    }

    pub fn start_all(options: &[&str]) -> Result<Vec<Server>> {
        PRODUCTS.iter().map(|&product| Server::start(product, options)).collect()
    }

    pub fn resident_bytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let size = status.lines().find_map(|line| line.strip_circumfix("VmRSS:", "kB"));
        Ok(size.context("/proc shows no VmRSS")?.trim().parse::<f64>()? * 1024.0)
    }

    /// The nanoseconds of CPU, user and system, that all its threads spend during the work.
    pub fn cpu_during(&mut self, work: impl FnOnce(&mut Server) -> Result<()>) -> Result<f64> {
        let before = self.cpu_so_far()?;
        work(self)?;
        Ok((self.cpu_so_far()? - before) as f64)
    }

    fn cpu_so_far(&self) -> Result<u64> {
        let mut total = 0;
        for task in fs::read_dir(format!("/proc/{}/task", self.process.0.id()))? {
            let task = task?.path();
            // The kernel's count is exact only while the thread is off the processor.
            while fs::read_to_string(task.join("syscall"))?.starts_with("running") {
                thread::sleep(Duration::from_micros(50));
            }
            let counts = fs::read_to_string(task.join("schedstat"))?;
            total += counts.split(' ').next().unwrap_or_default().parse::<u64>()?;
        }
        Ok(total)
    }
}

/// The least that each server gives in several rounds, in which they take turns.
pub fn best_of_rounds(
    servers: &mut [Server],
    mut measure: impl FnMut(&mut Server, usize) -> Result<f64>,
) -> Result<Vec<f64>> {
    let mut best = vec![f64::INFINITY; servers.len()];
    for round in 1..=crate::ROUNDS {
        for (server, best) in servers.iter_mut().zip(&mut best) {
            *best = best.min(measure(server, round)?);
        }
    }
    Ok(best)
}
