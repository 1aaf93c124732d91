use crate::fixture::Fixture;

#[test]
fn a_malformed_request_is_answered_after_earlier_ones_and_closes() {
    let long = "1".repeat(65_537);
    for (request, fault) in [
        ("*x\r\n", "invalid multibulk length"),
        ("*2147483648\r\n", "invalid multibulk length"),
        ("*1\r\n$-1\r\n", "invalid bulk length"),
        ("*1\r\n$01\r\n", "invalid bulk length"),
        ("*1\r\n$536870913\r\n", "invalid bulk length"),
        ("*1\r\n:1\r\n", "expected '$', got ':'"),
        ("ECHO \"a\n", "unbalanced quotes in request"),
        ("ECHO 'a'b\n", "unbalanced quotes in request"),
        (&long, "too big inline request"),
        (&format!("*{long}"), "too big mbulk count string"),
        (&format!("*1\r\n${long}"), "too big bulk count string"),
    ] {
        let mut server = Fixture::new();
        let replies = server.raw(0, format!("PING\r\n{request}PING\r\n"));
        assert_eq!(replies, format!("+PONG -ERR Protocol error: {fault}"));
        assert!(server.is_closing(0));
        assert_eq!(server.send(0, "PING"), "");
        server.expect(1, "PING", "+PONG");
    }
}

#[test]
fn empty_requests_get_no_reply() {
    assert_eq!(Fixture::new().raw(0, "\r\n\n*0\r\n*-1\r\n  \r\nPING\r\n"), "+PONG");
}

#[test]
fn inline_commands_take_quotes_and_escapes() {
    let mut server = Fixture::new();
    server.expect(0, r#"echo "a\x41\t\"b""#, "$5 aA\t\"b");
    server.expect(0, r"ECHO 'it\'s \n'", r"$7 it's \n");
    server.expect(0, r#"EcHo a"b c""#, "$4 ab c");
}

#[test]
fn a_pipeline_may_arrive_a_byte_at_a_time() {
    let mut server = Fixture::new();
    let bytes = b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\na\r\nb\r\nSTRLEN k\n".repeat(40);
    let replies: String = bytes.iter().map(|&byte| server.raw(0, [byte])).collect();
    assert_eq!(replies, "+OK:4".repeat(40));
}

#[test]
fn command_errors_name_the_command_and_keep_the_connection() {
    let mut server = Fixture::new();
    server.expect(0, "nosuch", "-ERR unknown command 'nosuch'");
    server.expect(
        0,
        r#"nosuch a "b\n""#,
        "-ERR unknown command 'nosuch', with args beginning with: 'a' 'b '",
    );
    server.expect(0, "GET", "-ERR wrong number of arguments for 'get' command");
    server.expect(0, "config get", "-ERR wrong number of arguments for 'config|get' command");
    server.expect(0, "client x", "-ERR unknown subcommand 'x'. Try CLIENT HELP.");
    assert!(!server.is_closing(0));
}

#[test]
fn quit_and_http_requests_end_the_connection() {
    let mut server = Fixture::new();
    server.expect(0, "QUIT; SET k v", "+OK");
    server.expect(1, "POST / HTTP/1.1; SET k v", "");
    server.expect(2, "Host: x; SET k v", "");
    assert!((0..3).all(|client| server.is_closing(client)));
    server.expect(3, "EXISTS k", ":0");
}

#[test]
fn a_client_that_does_not_read_is_paused_and_then_resumed() {
    let mut server = Fixture::new();
    server.expect(0, "SETRANGE big 99999 x", ":100000");
    let id = server.clients[0];
    server.core.receive(id, "GET big\nINCR n\n".repeat(100).as_bytes(), server.now);
    assert!(server.core.output(id).len() < 1_200_000);
    server.expect(1, "GET n", "$2 10");
    assert!(server.raw(0, "").ends_with(":100"));
}
