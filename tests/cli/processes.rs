//! Signals, and the servers that respcheck starts.

use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::process::{Process, query};
use crate::{BINARY, Desk};

#[track_caller]
fn eventually<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let found = (0..12_000).find_map(|_| {
        probe().or_else(|| {
            thread::sleep(Duration::from_millis(10));
            None
        })
    });
    found.expect("it never happened")
}

fn start(desk: &Desk, arguments: &str) -> Child {
    desk.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn ctrl_c_leaves_a_borrowed_server_as_it_was() {
    let (desk, server) = (Desk::new(), Process::in_memory());
    desk.write(
        "slow.redis",
        "CONFIG SET hash-max-listpack-entries 1\nSELECT 3\nHSET k a 1\n#! advance 60000\nHLEN k\n",
    );
    let mut owner = server.client();
    let mut state = || {
        ["CONFIG GET hash-max-listpack-entries", "INFO keyspace"]
            .map(|line| query::<redis::Value>(&mut owner, line).unwrap())
    };
    let before = state();
    let mut child = start(&desk, &format!("replay slow.redis redis://127.0.0.1:{}", server.port));
    eventually(|| state().iter().zip(&before).all(|(now, before)| now != before).then_some(()));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert_eq!(state(), before);
}

/// A wrapper that notes its port and process, and keeps the server as a grandchild.
fn spawn_argument(desk: &Desk) -> String {
    let notes = desk.path("started").display().to_string();
    desk.write("server.sh", &format!("'{BINARY}' serve --appendonly no --port $1 &\necho $1 $! >> '{notes}'\nwait\necho 'it went down' >&2\n"));
    format!("--spawn 'sh {} {{port}}'", desk.path("server.sh").display())
}

fn started(desk: &Desk) -> Vec<(u16, Pid)> {
    let notes = std::fs::read_to_string(desk.path("started")).unwrap_or_default();
    let server = |line: &str| {
        line.split_once(' ')
            .and_then(|(port, pid)| port.parse().ok().zip(Pid::from_raw(pid.parse().ok()?)))
    };
    notes.lines().filter_map(server).collect()
}

fn is_up(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

#[test]
fn a_spawned_server_is_never_left_running() {
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let desk = Desk::new();
        let limit = if signal.is_some() { "--time 5m" } else { "--plans 6" };
        let mut child =
            start(&desk, &format!("check --seed 1 --jobs 2 {limit} {}", spawn_argument(&desk)));
        let servers = eventually(|| Some(started(&desk)).filter(|servers| servers.len() == 2));
        signal.inspect(|&signal| kill_process(Pid::from_child(&child), signal).unwrap());
        assert_eq!(child.wait().unwrap().success(), signal.is_none());
        eventually(|| servers.iter().all(|&(port, _)| !is_up(port)).then_some(()));
    }
}

#[test]
fn a_server_that_dies_is_a_finding_with_its_output_and_is_restarted() {
    let desk = Desk::new();
    desk.write("slow.redis", "SET marker 1\n#! advance 3000\nGET marker\n");
    let mut child = start(&desk, &format!("replay slow.redis {}", spawn_argument(&desk)));
    let (port, pid) = eventually(|| started(&desk).pop());
    let holds_marker = || {
        query::<bool>(
            &mut redis::Client::open(("127.0.0.1", port))?.get_connection()?,
            "EXISTS marker",
        )
    };
    eventually(|| holds_marker().ok().filter(|&holds| holds));
    kill_process(pid, Signal::KILL).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(desk.read("respcheck-out/findings/get-crash.log").contains("it went down"));
    assert_eq!(started(&desk).len(), 2);
}
