//! Greedy and careless clients, against a server whose memory is capped.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::process::{Process, query};

fn capped(megabytes: u32) -> Process {
    Process::start(&format!("ulimit -v {}", megabytes << 10), &["--appendonly", "no"]).unwrap()
}

fn exchange(socket: &mut TcpStream, request: &str, reply: &str) {
    socket.write_all(request.as_bytes()).unwrap();
    let mut got = vec![0; reply.len()];
    socket.read_exact(&mut got).unwrap();
    assert!(got == reply.as_bytes(), "got {}", got[..got.len().min(200)].escape_ascii());
}

fn ping(socket: &mut TcpStream) {
    exchange(socket, "PING\r\n", "+PONG\r\n");
}

#[test]
fn an_announced_length_allocates_nothing() {
    let server = capped(400);
    let mut sockets: Vec<_> = (0..50).map(|_| server.socket()).collect();
    for socket in &mut sockets {
        exchange(socket, "PING\r\n*2147483647\r\n$536870912\r\nsome", "+PONG\r\n");
    }
    ping(&mut server.socket());
}

#[test]
fn a_protocol_error_closes_the_socket() {
    let server = capped(400);
    let (mut socket, mut reply) = (server.socket(), String::new());
    socket.write_all(b"*1\r\n$536870913\r\n").unwrap();
    socket.read_to_string(&mut reply).unwrap();
    assert_eq!(reply, "-ERR Protocol error: invalid bulk length\r\n");
}

#[test]
fn requests_for_too_much_are_refused_at_once() {
    let server = capped(400);
    let mut client = server.client();
    for setup in ["SADD s a", "HSET h f v", "ZADD z 1 a", "SETRANGE big 999999 x"] {
        query::<()>(&mut client, setup).unwrap();
    }
    for request in [
        "SRANDMEMBER s -4611686018427387904",
        "HRANDFIELD h -1000000000 WITHVALUES",
        "ZRANDMEMBER z -1000000000",
        "LCS big big",
        "SETRANGE big 536870912 x",
        "SETBIT big 4294967296 1",
        &format!("MGET{}", " big".repeat(2000)),
    ] {
        assert_eq!(query::<()>(&mut client, request).unwrap_err().code(), Some("ERR"), "{request}");
    }
}

#[test]
fn a_large_reply_within_the_limit_is_whole() {
    let server = capped(1024);
    let mut client = server.client();
    query::<()>(&mut client, "SETRANGE big 999999 x").unwrap();
    let values: Vec<String> = query(&mut client, &format!("MGET{}", " big".repeat(40))).unwrap();
    assert_eq!(Vec::from_iter(values.iter().map(String::len)), [1_000_000; 40]);
}

#[test]
fn no_pattern_takes_exponential_time() {
    let server = capped(400);
    let mut client = server.client();
    query::<()>(&mut client, &format!("SET {} v", "a".repeat(200))).unwrap();
    assert_eq!(query(&mut client, &format!("KEYS {}b", "a*".repeat(60))), Ok(Vec::<String>::new()));
}

#[test]
fn a_million_commands_can_be_written_before_any_reply_is_read() {
    let server = capped(400);
    let request = "*2\r\n$4\r\nECHO\r\n$20\r\n01234567890123456789\r\n".repeat(1_000_000);
    exchange(&mut server.socket(), &request, &"$20\r\n01234567890123456789\r\n".repeat(1_000_000));
}

#[test]
fn a_client_that_never_reads_is_closed_at_the_input_limit() {
    let server = capped(4096);
    let (mut greedy, mut other) = (server.socket(), server.socket());
    exchange(&mut other, "SETRANGE big 999999 x\r\n", ":1000000\r\n");
    let mebibyte = "GET big\n".repeat(1 << 17);
    let sent = (0..1100).take_while(|_| greedy.write_all(mebibyte.as_bytes()).is_ok()).count();
    assert!((1024..1100).contains(&sent), "closed after {sent} MiB");
    ping(&mut other);
}

#[test]
fn a_client_that_closes_its_side_still_gets_every_reply() {
    let server = capped(400);
    let (mut socket, mut replies) = (server.socket(), Vec::new());
    exchange(&mut socket, "SETRANGE big 999999 x\r\n", ":1000000\r\n");
    socket.write_all("GET big\n".repeat(30).as_bytes()).unwrap();
    socket.shutdown(Shutdown::Write).unwrap();
    assert_eq!(socket.read_to_end(&mut replies).unwrap(), 30 * 1_000_012);
}

#[test]
fn ten_thousand_idle_connections_harm_nobody() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    let server = capped(400);
    let mut idle = Vec::new();
    for _ in 0..100 {
        idle.extend((0..100).map(|_| server.socket()));
        ping(idle.last_mut().unwrap());
    }
    let info: String = query(&mut server.client(), "INFO clients").unwrap();
    assert!(info.contains("connected_clients:10001"), "{info}");
    ping(&mut idle[0]);
}

#[test]
fn out_of_file_descriptors_newcomers_wait_and_the_log_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let server =
        Process::start("ulimit -n 32", &["--dir", folder.path().to_str().unwrap()]).unwrap();
    let mut sockets: Vec<_> = (0..60).map(|_| server.socket()).collect();
    exchange(
        &mut sockets[0],
        "BGREWRITEAOF\r\n",
        "+Background append only file rewriting started\r\n",
    );
    exchange(&mut sockets[0], "SET k v\r\n", "+OK\r\n");
    let mut last = sockets.pop().unwrap();
    drop(sockets);
    exchange(&mut last, "GET k\r\n", "$1\r\nv\r\n");
}
