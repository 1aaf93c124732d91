//! The `respcheck` binary, as a user runs it.

mod bad_input;
mod campaigns;
#[path = "../../fuzz/src/encode.rs"]
mod encode;
#[path = "../check/faulty.rs"]
pub mod faulty;
mod printed;
#[path = "../server/process.rs"]
pub mod process;
mod processes;
mod wrong_server;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_respcheck");

/// An empty folder to run in.
struct Desk(TempDir);

struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Desk {
    fn new() -> Self {
        Desk(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        fs::write(self.path(name), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn report(&self, folder: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(&format!("{folder}/report.json"))).unwrap()
    }

    /// Takes the arguments in a shell's quoting.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(shell_words::split(arguments).unwrap())
            .current_dir(&self.0)
            .env_remove("REDISCLI_AUTH");
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    fn exits(&self, code: i32, arguments: &str) -> Ran {
        let ran = self.run(arguments);
        assert_eq!(ran.code, Some(code), "{arguments}\n{}{}", ran.out, ran.err);
        ran
    }
}
