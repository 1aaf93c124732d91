use crate::fixture::Fixture;

#[test]
fn errors_inside_exec_do_not_roll_back() {
    let replies =
        "+OK +QUEUED +QUEUED +QUEUED *3 +OK -ERR value is not an integer or out of range $1 v";
    Fixture::new().expect(0, "MULTI; SET k v; INCR k; GET k; EXEC", replies);
}

#[test]
fn a_refused_command_aborts_the_transaction() {
    let mut server = Fixture::new();
    server.send(0, "MULTI; SET k v; GET; SET k w");
    server.expect(
        0,
        "EXEC; EXISTS k",
        "-EXECABORT Transaction discarded because of previous errors. :0",
    );
    server.send(0, "MULTI; SET k v; MULTI; WATCH k");
    server.expect(0, "EXEC", "*1 +OK");
    let abort =
        "-EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' command";
    server.expect(0, "MULTI; EXEC now; EXEC", &format!("+OK {abort} -ERR EXEC without MULTI"));
}

#[test]
fn watch_trips_on_changes_only() {
    for (between, trips) in [
        ("SET s v", true),
        ("SET missing v; DEL missing", true),
        ("SADD set b", true),
        ("FLUSHALL", true),
        ("SADD set a", false),
        ("SETNX s w", false),
        ("DEL missing; SREM missing a; GET s", false),
        ("SELECT 1; SET s v; FLUSHDB", false),
    ] {
        let mut server = Fixture::new();
        server.send(0, "SET s v; SADD set a; WATCH s set missing; MULTI");
        server.send(1, between);
        assert_eq!(server.send(0, "EXEC"), if trips { "*-1" } else { "*0" }, "after {between}");
        server.expect(0, "MULTI; EXEC", "+OK *0");
    }
}

#[test]
fn watch_trips_on_expiry_unless_the_key_was_due_before() {
    let mut server = Fixture::new();
    server.send(0, "SET a v PX 5; SET b v PX 5; WATCH a");
    server.now += 6;
    server.expect(0, "MULTI; EXEC", "+OK *-1");
    server.expect(0, "WATCH b; MULTI; EXEC", "+OK +OK *0");
}
