//! Real clients, with their default settings.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use redis::{Commands, Value};
use serde_json::json;

use crate::process::{Process, query};

fn to_json(value: Value) -> serde_json::Value {
    match value {
        Value::Nil => json!(null),
        Value::Okay => json!("OK"),
        Value::Int(number) => json!(number),
        Value::SimpleString(text) => json!(text),
        Value::BulkString(bytes) => json!(String::from_utf8(bytes).unwrap()),
        Value::Array(items) => items.into_iter().map(to_json).collect(),
        other => panic!("not RESP2: {other:?}"),
    }
}

#[test]
fn the_tutorial_sessions_pass() {
    let server = Process::in_memory();
    let mut client = server.client();
    let (mut lines, mut judged) = (include_str!("../../corpora/tutorial-sessions.txt").lines(), 0);
    while let Some(line) = lines.next() {
        if line.starts_with("# ") {
            query::<()>(&mut client, "FLUSHALL").unwrap();
        }
        let Some(command) = line.strip_prefix("> ") else { continue };
        let mut got = query(&mut client, command).map(to_json).unwrap_or_else(
            |error| json!({ "error": format!("{} {}", error.code().unwrap(), error.detail().unwrap()) }),
        );
        let (rule, expected) = lines.next().unwrap().split_at(2);
        let mut expected: serde_json::Value = serde_json::from_str(expected).unwrap();
        if rule == "~ " {
            for items in [&mut got, &mut expected] {
                items.as_array_mut().unwrap().sort_by_key(ToString::to_string);
            }
        }
        assert!(
            if rule == "? " { !got.is_object() } else { got == expected },
            "{command}: {got}, not {expected}"
        );
        judged += 1;
    }
    assert_eq!(judged, 206);
}

#[test]
fn the_redis_crate_works_in_both_protocols_with_a_password() {
    let server =
        Process::start("true", &["--appendonly", "no", "--requirepass", "secret"]).unwrap();
    for (db, protocol) in [(1, "resp2"), (2, "resp3")] {
        let url = format!("redis://:secret@127.0.0.1:{}/{db}?protocol={protocol}", server.port);
        let connect = || redis::Client::open(url.as_str()).unwrap().get_connection().unwrap();
        let mut client = connect();
        let () = client.hset_multiple("h", &[("a", 1), ("b", 2)]).unwrap();
        let fields: BTreeMap<String, i32> = client.hgetall("h").unwrap();
        assert_eq!(fields, [("a".into(), 1), ("b".into(), 2)].into());
        let add = |client: &mut redis::Connection, pipe: &mut redis::Pipeline| {
            pipe.zincr("z", "m", 1.5).query(client)
        };
        assert_eq!(
            redis::transaction::<_, _, (f64,), _>(&mut client, &["z"], add).unwrap(),
            (1.5,)
        );
        assert_eq!(client.scan::<String>().unwrap().count(), 2);

        let mut waiter = connect();
        let popped = std::thread::spawn(move || waiter.blpop::<_, [String; 2]>("q", 0.0).unwrap());
        let () = client.rpush("q", "job").unwrap();
        assert_eq!(popped.join().unwrap(), ["q", "job"]);
        assert_eq!(client.blpop::<_, Option<[String; 2]>>("q", 0.01).unwrap(), None);
    }
}

#[test]
fn it_will_not_listen_openly_without_a_password() {
    let flags = ["--appendonly", "no", "--bind", "0.0.0.0", "--requirepass", ""];
    let message = Process::start("true", &flags).err().unwrap();
    assert_eq!(
        message,
        "error: will not listen on 0.0.0.0 without a password: add --requirepass\n"
    );
}

/// Runs one of Redis's programs, from the folder that `REDIS_BIN` names.
fn tool(server: &Process, name: &str, args: &str, input: &[u8]) -> String {
    let folder = PathBuf::from(std::env::var_os("REDIS_BIN").expect("REDIS_BIN is set"));
    let mut child = Command::new(folder.join(name))
        .args(["-h", "127.0.0.1", "-p", &server.port.to_string()])
        .args(args.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{name} {args}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs REDIS_BIN, the folder of redis-cli"]
fn redis_cli_works() {
    let server = Process::in_memory();
    let cli = |args, input: &str| tool(&server, "redis-cli", args, input.as_bytes());
    let sets: String = (0..1000).map(|number| format!("SET key:{number} v\r\n")).collect();
    assert!(cli("--pipe", &sets).contains("errors: 0, replies: 1000"));
    assert_eq!(cli("-3", "RPUSH list a b c\nLRANGE list 1 -1\n"), "3\nb\nc\n");
    assert_eq!(cli("--scan --pattern key:*", "").lines().count(), 1000);
    let summary = cli("--bigkeys", "");
    assert!(
        summary.contains("Sampled 1001 keys") && summary.contains("\"list\" has 3 items"),
        "{summary}"
    );
}

#[test]
#[ignore = "needs REDIS_BIN, the folder of redis-benchmark"]
fn redis_benchmark_works() {
    let report = tool(&Process::in_memory(), "redis-benchmark", "-n 200 --csv", b"");
    assert!(
        ["PING_INLINE", "LRANGE_600", "XADD"].iter().all(|test| report.contains(test)),
        "{report}"
    );
}
