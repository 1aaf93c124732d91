//! Commands on the client's own connection, and the few on the whole server that harm nobody.

use super::THRESHOLDS;
use super::prelude::*;

pub const COMMANDS: &[Entry] = &[
    ("auth", 2, auth),
    ("client", 4, client),
    ("config", 2, config),
    ("dbsize", 2, dbsize),
    ("echo", 2, echo),
    ("flushall", 2, flush),
    ("flushdb", 2, flush),
    ("hello", 3, hello),
    ("ping", 2, ping),
    ("quit", 2, quit),
    ("reset", 2, reset),
    ("select", 3, select),
    ("time", 2, |_| words![]),
];

pub const PROBES: &[&str] = &[
    "AUTH nosuch x",
    "CLIENT GETNAME",
    "CLIENT SETNAME x",
    "CLIENT ID",
    "CLIENT INFO",
    "CLIENT LIST",
    "CLIENT HELP",
    "CLIENT SETINFO LIB-NAME x",
    "CLIENT SETINFO LIB-VER x",
    "DBSIZE",
    "ECHO x",
    "FLUSHALL",
    "FLUSHALL SYNC",
    "FLUSHALL ASYNC",
    "FLUSHDB",
    "FLUSHDB SYNC",
    "FLUSHDB ASYNC",
    "HELLO 2",
    "HELLO",
    "HELLO 2 SETNAME x",
    "PING",
    "QUIT",
    "RESET",
    "SELECT 0",
    "TIME",
];

fn auth(g: &mut Draft) -> Words {
    if has_no_password(g) && g.chance(25) {
        return words![g.value()];
    }
    words![user(g), g.value(), g.chance(20).then_some("x")]
}

/// Only a server in this process is known to have none.
fn has_no_password(g: &Draft) -> bool {
    g.profile.virtual_clock && g.profile.owned
}

/// A user who does not exist fails the same way whatever the server's passwords.
fn user(g: &mut Draft) -> &'static str {
    if has_no_password(g) && g.chance(50) { "default" } else { "nosuch" }
}

fn name(g: &mut Draft) -> Bytes {
    if g.chance(70) { g.pick(&["a", "b", ""]).into() } else { g.odd_string() }
}

fn client(g: &mut Draft) -> Words {
    match g.below(13) {
        0..3 => words!["GETNAME", g.chance(10).then_some("x")],
        3..7 => {
            g.then.push(words!["CLIENT", "GETNAME"]);
            words!["SETNAME", name(g)]
        }
        7 => words!["ID"],
        8 => words!["SETINFO", g.pick(&["LIB-NAME", "LIB-VER", "nosuch"]), name(g)],
        9..12 => words![g.pick(&["INFO", "INFO", "LIST", "HELP"])],
        _ => words!["nosuch"],
    }
}

fn config(g: &mut Draft) -> Words {
    if g.profile.thresholds { words!["GET", g.pick(THRESHOLDS)] } else { words![] }
}

fn dbsize(g: &mut Draft) -> Words {
    g.any_key();
    words![]
}

fn echo(g: &mut Draft) -> Words {
    words![g.value(), g.chance(5).then_some("x")]
}

fn flush(g: &mut Draft) -> Words {
    g.any_key();
    for key in g.keys.all().collect::<Vec<_>>() {
        g.sketch(key).size = 0;
    }
    g.then.push(words!["KEYS", "*"]);
    words![g.chance(50).then(|| g.pick(&["SYNC", "ASYNC", "nosuch"]))]
}

fn hello(g: &mut Draft) -> Words {
    g.then.push(words!["CLIENT", "GETNAME"]);
    let version = if g.profile.resp3 { g.pick(&["2", "3", "3"]) } else { "2" };
    match g.below(10) {
        0 if has_no_password(g) => words![version, "AUTH", user(g), g.value()],
        0..5 => words![version],
        5..7 => words![version, "SETNAME", g.pick(&["a", "b", ""])],
        7 => words![],
        8 => words![g.pick(&["1", "4", "0", "-1", "x", "3.0", "4294967299"])],
        _ => words![version, g.pick(&["nosuch", "SETNAME"])],
    }
}

fn ping(g: &mut Draft) -> Words {
    (0..g.pick(&[0, 0, 1, 1, 2])).map(|_| g.value()).collect()
}

/// It must wait for earlier replies, also where the pipeline takes the server several reads.
fn quit(g: &mut Draft) -> Words {
    if g.chance(50) {
        let length = g.pick(&[4100, 17_000]);
        (0..2).for_each(|_| g.send(words!["ECHO", vec![b'x'; length]]));
    }
    g.then.push(words!["CLIENT", "GETNAME"]);
    words![]
}

/// It must undo everything: the name, the database, the protocol, WATCH and MULTI.
fn reset(g: &mut Draft) -> Words {
    let key = g.any_key();
    if g.chance(50) {
        g.send(words!["WATCH", key]);
    }
    if g.chance(50) && !g.profile.missing.contains("reset") {
        g.send(words!["MULTI"]);
    }
    g.then = vec![words!["CLIENT", "GETNAME"], words!["DEL", key], words!["MULTI"], words!["EXEC"]];
    words![]
}

fn select(g: &mut Draft) -> Words {
    let count = g.profile.databases as i64;
    let key = g.any_key();
    g.then.push(words!["TYPE", key]);
    match g.below(10) {
        _ if count < 2 => words![0],
        0..7 => words![g.pick(&[0, 0, 1, count - 1])],
        7..9 => words![g.pick(&[count, -1, 1 << 32, i64::MAX])],
        _ => words![g.doubtful_number()],
    }
}
