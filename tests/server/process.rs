//! A `respcheck serve` process on a free port.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};
use std::time::Duration;

const PATIENCE: Option<Duration> = Some(Duration::from_secs(120));

pub struct Process {
    pub child: Child,
    pub port: u16,
    /// What it printed before it was ready.
    pub greeting: String,
    stderr: BufReader<ChildStderr>,
}

impl Process {
    pub fn in_memory() -> Process {
        Process::start("true", &["--appendonly", "no"]).unwrap()
    }

    /// Runs the shell command `limits` first. If the server does not start, returns its message.
    pub fn start(limits: &str, flags: &[&str]) -> Result<Process, String> {
        let mut child = Command::new("sh")
            .args([
                "-c",
                &format!("{limits} && exec \"$@\""),
                "sh",
                env!("CARGO_BIN_EXE_respcheck"),
            ])
            .args(["serve", "--port", "0"])
            .args(flags)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stderr, mut greeting) =
            (BufReader::new(child.stderr.take().unwrap()), String::new());
        while stderr.read_line(&mut greeting).unwrap() > 0 {
            if let Some((_, port)) =
                greeting.split_once("Ready to accept connections on 127.0.0.1:")
            {
                return Ok(Process { child, port: port.trim().parse().unwrap(), greeting, stderr });
            }
        }
        assert_eq!(child.wait().unwrap().code(), Some(2), "{greeting}");
        Err(greeting)
    }

    pub fn client(&self) -> redis::Connection {
        let client =
            redis::Client::open(("127.0.0.1", self.port)).unwrap().get_connection().unwrap();
        client.set_read_timeout(PATIENCE).unwrap();
        client
    }

    pub fn socket(&self) -> TcpStream {
        let socket = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        socket.set_read_timeout(PATIENCE).unwrap();
        socket
    }

    /// Waits for it to end by itself, and returns its exit code and last words.
    pub fn ending(mut self) -> (Option<i32>, String) {
        let mut message = String::new();
        self.stderr.read_to_string(&mut message).unwrap();
        (self.child.wait().unwrap().code(), message)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Runs a command in redis-cli quoting.
pub fn query<T: redis::FromRedisValue>(
    client: &mut redis::Connection,
    line: &str,
) -> redis::RedisResult<T> {
    redis::Cmd::new()
        .arg(respcheck::internals::resp::inline::split(line.as_bytes()).unwrap())
        .query(client)
}
