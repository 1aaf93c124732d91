use crate::fixture::Fixture;

#[test]
fn a_password_guards_everything_but_logging_in() {
    let mut server = Fixture::with_password(Some("secret"));
    let (no_auth, wrong) = ("-NOAUTH Authentication required.", "-WRONGPASS");
    server.expect(0, "GET k; MULTI; SHUTDOWN", &[no_auth; 3].join(" "));
    for guess in ["secre", "secretsecret", "Secret", "''", "other secret"] {
        assert!(server.send(0, &format!("AUTH {guess}")).starts_with(wrong), "{guess}");
    }
    assert!(server.send(0, "HELLO 3").starts_with("-NOAUTH HELLO"));
    server.expect(0, "AUTH secret; GET k; RESET; GET k", &format!("+OK $-1 +RESET {no_auth}"));
    assert!(server.send(1, "HELLO 3 AUTH default secret; GET k").ends_with("*0 _"));

    let flood = format!("*1\r\n$100000\r\n{}", "x".repeat(70_000));
    assert_eq!(server.raw(2, flood), "-ERR Protocol error: too much input is waiting");
    assert!(server.is_closing(2));
}

#[test]
fn reset_undoes_all_that_a_connection_chose() {
    let mut server = Fixture::new();
    server.send(0, "HELLO 3 SETNAME me; SELECT 3; SET k v; WATCH k; MULTI");
    assert!(
        server
            .send(1, "CLIENT LIST ID 1")
            .contains("name=me flags=x db=3 multi=0 watch=1 user=default resp=3")
    );
    server.expect(0, "RESET; GET k; CLIENT GETNAME; CLIENT ID", "+RESET $-1 $-1 :1");
}

#[test]
fn config_set_is_all_or_nothing() {
    let mut server = Fixture::new();
    let failure = "-ERR CONFIG SET failed (possibly related to argument";
    for bad in ["set-max-listpack-entries -1", "databases 2", "set-max-intset-entries 2"] {
        assert!(
            server
                .send(0, &format!("CONFIG SET set-max-intset-entries 1 {bad}"))
                .starts_with(failure)
        );
    }
    server.expect(0, "CONFIG GET *INTSET*", "*2 $22 set-max-intset-entries $3 512");
    server.expect(0, "CONFIG SET hash-max-ziplist-value 1kb set-max-intset-entries 1", "+OK");
    server.expect(
        0,
        "CONFIG GET hash-max-listpack-value",
        "*2 $23 hash-max-listpack-value $4 1024",
    );
    server.expect(0, "SADD s 1 2; OBJECT ENCODING s", ":2 $8 listpack");
}

#[test]
fn info_counts_keys_and_flushes_clear_them() {
    let mut server = Fixture::new();
    server.send(0, "SET a 1; SET b 2 EX 9; SELECT 15; SET c 3");
    assert!(
        server
            .send(0, "INFO keyspace")
            .ends_with("# Keyspace db0:keys=2,expires=1 db15:keys=1,expires=0")
    );
    server.expect(0, "FLUSHDB ASYNC; DBSIZE; SELECT 0; DBSIZE", "+OK :0 +OK :2");
    server.expect(0, "FLUSHALL now; FLUSHALL; DBSIZE", "-ERR syntax error +OK :0");
}

#[test]
fn command_and_time_describe_the_server() {
    let mut server = Fixture::new();
    server.expect(
        0,
        "COMMAND INFO MSET x",
        "*2 *10 $4 mset :-3 *1 +write :1 :-1 :2 *0 *0 *0 *0 $-1",
    );
    let count = server.send(0, "COMMAND COUNT").replace(':', "*");
    assert!(
        server.send(0, "COMMAND").starts_with(&count)
            && server.send(0, "COMMAND LIST").starts_with(&count)
    );
    server.now += 25;
    server.expect(0, "TIME", "*2 $10 1700000000 $5 25000");
}

#[test]
fn unlink_and_an_async_flush_leave_large_values_to_be_freed_elsewhere() {
    let mut server = Fixture::new();
    let (disposal, garbage) = std::sync::mpsc::channel();
    server.core.status().disposal = Some(disposal);
    let members: String = (0..1000).map(|number| format!(" m{number}")).collect();
    server.send(0, &format!("SADD large{members}; COPY large other; SADD small m; SET k v"));
    server.expect(0, "UNLINK small; DEL other", ":1 :1");
    assert_eq!(garbage.try_iter().count(), 0);
    server.expect(0, "UNLINK large missing; FLUSHALL ASYNC; DBSIZE", ":1 +OK :0");
    assert_eq!(garbage.try_iter().count(), 2);
}
