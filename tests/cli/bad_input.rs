//! What cannot be done gets one clear message and exit status 2.

use std::net::TcpListener;

use crate::Desk;
use crate::process::{Process, query};

#[track_caller]
fn refused(desk: &Desk, arguments: &str, said: &str) {
    let ran = desk.exits(2, arguments);
    assert!(ran.err.contains(said) && ran.err.matches("error:").count() == 1, "{}", ran.err);
    assert!(!ran.err.contains("hunter2") && ran.out.is_empty(), "{}{}", ran.out, ran.err);
}

#[test]
fn bad_arguments_and_files() {
    let desk = Desk::new();
    desk.write("bad.redis", "GET k\nSET k \"v\n")
        .write("empty.redis", "# nothing\n")
        .write("bad.toml", "[[bug]\n");
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (arguments, said) in [
        (&*format!("check redis://:hunter2@{closed}"), "refused"),
        ("check 127.0.0.1:6379", "bad URL"),
        ("check http://:hunter2@127.0.0.1", "unknown scheme"),
        ("check redis://:hunter2@127.0.0.1:port", "invalid port"),
        ("check redis://127.0.0.1:1/hunter2@127.0.0.1", "percent-encode"),
        ("sim redis://:hunter2@127.0.0.1", "unexpected argument"),
        ("replay redis://:hunter2@127.0.0.1 bad.redis", "No such file"),
        ("check --spawn '#{port}'", "{port}"),
        ("check --spawn 'sh -c \"echo $1; exit 3\" {port} --requirepass=hunter2'", "=PASSWORD"),
        (
            "check --spawn 'sh -c \"echo $2; exit 3\" {port} --requirepass hunter2' redis://u:hunter@127.0.0.1:{port}",
            "PASSWORD",
        ),
        ("check --plans 0", "no reply was judged"),
        ("check --shard 2/2", "I from 0"),
        ("check --only strings", "possible values"),
        ("check --known missing.toml", "missing.toml"),
        ("check --known bad.toml", "line 1"),
        ("check --spawn 'no-such-server --port {port}'", "no-such-server"),
        ("check --spawn 'sh -c \"echo no config; exit 3\" {port}'", "no config"),
        ("check --spawn true", "{port}"),
        ("replay bad.redis", "bad.redis: line 2"),
        ("replay empty.redis", "no reply was judged"),
        ("replay missing.redis", "missing.redis"),
        ("report nowhere", "nowhere/report.json"),
    ] {
        refused(&desk, arguments, said);
    }
}

#[test]
fn passwords_work_and_are_never_shown() {
    let (desk, server) = (
        Desk::new(),
        Process::start("true", &["--appendonly", "no", "--requirepass", "hunter2/#"]).unwrap(),
    );
    let at = format!("127.0.0.1:{}", server.port);
    refused(&desk, &format!("check redis://{at}"), "needs a password");
    refused(&desk, &format!("check redis://:hunter2@{at}"), "wrong password");
    let ran = desk.exits(
        0,
        &format!(
            "check redis://default:hunter2%2F%23@{at} --plans 20 --seed 1 --only connection,string"
        ),
    );
    let written = ["report.json", "report.html", "junit.xml"]
        .map(|name| desk.read(&format!("respcheck-out/{name}")));
    assert!(written.iter().chain([&ran.out, &ran.err]).all(|text| !text.contains("hunter2")));
}

#[test]
fn check_and_replay_refuse_a_server_that_holds_a_key() {
    let (desk, server) = (Desk::new(), Process::in_memory());
    let mut owner = server.client();
    for line in ["SELECT 7", "SET precious 1"] {
        query::<()>(&mut owner, line).unwrap();
    }
    desk.write("a.redis", "SELECT 7\nDEL precious\n");
    for verb in ["check", "replay a.redis"] {
        refused(
            &desk,
            &format!("{verb} redis://127.0.0.1:{}", server.port),
            "database 7 holds the key precious",
        );
    }
    assert_eq!(query::<String>(&mut owner, "GET precious").unwrap(), "1");
}
