//! The command line.

mod campaign;
mod check;
mod output;
mod replay;
mod report;
mod serve;
mod sim;
mod target;

use std::io;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{CommandFactory, Parser, Subcommand};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::check::finding::printable;
use crate::check::summary::Summary;

const EXAMPLES: &str = "\
Examples:
  respcheck check                                   The embedded engine, for 10 seconds
  respcheck check redis://127.0.0.1:6379            An empty server that is already running
  respcheck check --spawn 'my-server --port {port}' A server that respcheck starts and stops
  respcheck replay bug.redis redis://127.0.0.1:6379 One script

Exit status: 0 if nothing new is wrong, 1 on a new finding, 2 if the job could not be done.";

/// Finds the shortest command sequence on which a Redis implementation is wrong.
#[derive(Parser)]
#[command(name = "respcheck", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Check),
    Sim(sim::Sim),
    Replay(replay::Replay),
    Serve(serve::Serve),
    Report(report::Report),
    /// Prints a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

/// How a command that did its job ends.
pub enum Outcome {
    Clean,
    NewFinding,
}

impl Outcome {
    fn of(summary: &Summary) -> Self {
        if summary.new_findings().next().is_some() { Outcome::NewFinding } else { Outcome::Clean }
    }
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && credentials().next().is_some() => {
            return fail(&error.to_string());
        }
        Err(error) => error.exit(),
    };
    let result = match cli.command {
        Command::Check(check) => check.run(),
        Command::Sim(sim) => sim.run(),
        Command::Replay(replay) => replay.run(),
        Command::Serve(serve) => serve.run(),
        Command::Report(report) => report.run(),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "respcheck", &mut io::stdout());
            Ok(Outcome::Clean)
        }
    };
    match result {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::NewFinding) => ExitCode::from(1),
        Err(error) => fail(&format!("error: {error:#}")),
    }
}

/// Prints a message. It may quote a URL that was typed in the place of another argument.
fn fail(message: &str) -> ExitCode {
    let message = credentials()
        .fold(message.to_owned(), |text, secret| text.replace(&secret, "://PASSWORD@"));
    message.lines().for_each(|line| eprintln!("{}", printable(line)));
    ExitCode::from(2)
}

/// The `://USER:PASSWORD@` of each URL among the arguments.
fn credentials() -> impl Iterator<Item = String> {
    std::env::args_os().filter_map(|argument| {
        let argument = argument.to_string_lossy();
        Some(argument.get(argument.find("://")?..=argument.rfind('@')?)?.to_owned())
            .filter(|it| !it.is_empty())
    })
}

/// A flag that Ctrl-C and its kin set, so that the server can be put back as it was.
fn stop_on_signals() -> io::Result<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}
