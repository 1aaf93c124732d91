//! `respcheck serve`: the engine as a server.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, bail};
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, ValueEnum};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Outcome, stop_on_signals};
use crate::engine::args::memory_size;
use crate::log::{self, Folder, Fsync};
use crate::server::{Core, Server, system_clock};

const EXAMPLES: &str = "\
Examples:
  respcheck serve --port 6379 --dir data     No acknowledged write is lost, even on power loss
  respcheck serve --port 0 --appendonly no   In memory, on a free port that it prints";

/// Runs the engine as a Redis server
#[derive(Args)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub struct Serve {
    /// The TCP port; 0 takes a free one
    #[arg(long, default_value_t = 6379)]
    port: u16,
    /// The addresses to listen on; any but a loopback address needs --requirepass
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", num_args = 1.., value_delimiter = ' ')]
    bind: Vec<IpAddr>,
    /// The password that clients must give
    #[arg(long, value_name = "PASSWORD")]
    requirepass: Option<String>,
    /// The folder of the log; it is created if need be
    #[arg(long, default_value = ".")]
    dir: PathBuf,
    /// Whether to keep a log; without one, the data lives in memory alone
    #[arg(long, value_name = "yes|no", default_value = "yes", action = ArgAction::Set)]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    appendonly: bool,
    /// When the log is synced to the disk
    #[arg(long, value_name = "WHEN", default_value = "always")]
    appendfsync: When,
    /// The size below which the log is not compacted
    #[arg(long, value_name = "SIZE", default_value = "4mb", value_parser = size)]
    auto_aof_rewrite_min_size: u64,
    /// Only "" is taken, as scripts for redis-server pass it: there are no snapshots
    #[arg(long, value_name = "\"\"", value_parser = [""], hide_possible_values = true)]
    save: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum When {
    /// Before any reply that could reveal a write
    Always,
    /// Once a second: a power loss can take that second's writes
    Everysec,
}

fn size(text: &str) -> Result<u64, &'static str> {
    memory_size(text.as_bytes()).map(i64::cast_unsigned).ok_or("expected a size such as 64mb")
}

impl Serve {
    pub fn run(self) -> Result<Outcome> {
        let password = self.requirepass.clone().filter(|password| !password.is_empty());
        if let (None, Some(open)) = (&password, self.bind.iter().find(|ip| !ip.is_loopback())) {
            bail!("will not listen on {open} without a password: add --requirepass");
        }
        // Each client takes a file descriptor. If the limit cannot be raised, later ones wait.
        let limit = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });

        let mut server = Server::new(self.open_core()?)?;
        report_notices(&mut server.core);
        let stop = stop_on_signals()?;
        let mut port = self.port;
        for &ip in &self.bind {
            let wanted = SocketAddr::new(ip, port);
            let address =
                server.listen(wanted).with_context(|| format!("cannot listen on {wanted}"))?;
            port = address.port();
            eprintln!("Ready to accept connections on {address}");
        }
        let status = server.core.status();
        let (disposal, garbage) = mpsc::channel();
        thread::spawn(move || garbage.into_iter().for_each(drop));
        status.disposal = Some(disposal);
        status.password = password.map(String::into_bytes);
        status.fixed.extend([("port", port.to_string()), ("dir", self.dir.display().to_string())]);
        status.facts =
            vec![("process_id", std::process::id().to_string()), ("tcp_port", port.to_string())];

        let stopped = || format!("stopped serving from {}", self.dir.display());
        while !stop.load(Ordering::Relaxed) && !server.core.status().shutdown_requested {
            server.turn(system_clock).with_context(stopped)?;
            report_notices(&mut server.core);
        }
        server.core.close(system_clock()).with_context(stopped)?;
        // The system takes the memory back at once; freeing each key would take seconds.
        std::mem::forget(server);
        Ok(Outcome::Clean)
    }

    fn open_core(&self) -> Result<Core> {
        let seed = RandomState::new().hash_one(());
        if !self.appendonly {
            return Ok(Core::new(seed));
        }
        let fsync = match self.appendfsync {
            When::Always => Fsync::Always,
            When::Everysec => Fsync::EverySecond,
        };
        let compact_from = self.auto_aof_rewrite_min_size;
        let options = log::Options { fsync, compact_from, ..log::Options::default() };
        let context = || format!("cannot use the folder {}", self.dir.display());
        let folder = Folder::lock(&self.dir).with_context(context)?;
        Core::open(seed, Box::new(folder), options).with_context(context)
    }
}

fn report_notices(core: &mut Core) {
    core.take_notices().iter().for_each(|notice| eprintln!("warning: {notice}"));
}
