//! Replies that pass the limit, as the last ones of a large transaction can.

use respcheck::internals::engine::{ClientId, Engine, Request};
use respcheck::internals::resp::MAX_OUTPUT;

const TOO_LARGE: &str = "-ERR reply would exceed the server's limit\r\n";

/// The reply to a request that runs behind so many bytes of output, which take no real memory.
fn reply(engine: &mut Engine, client: ClientId, behind: usize, request: &str) -> String {
    let mut output = vec![0; behind + 4096];
    output.truncate(behind);
    engine.client_mut(client).output = output;
    let argv: Vec<_> = request.split(' ').map(str::as_bytes).collect();
    engine.execute(client, Request::new(&argv), 0);
    String::from_utf8_lossy(&engine.client(client).output[behind..]).into_owned()
}

#[test]
fn a_refused_pop_or_move_changes_nothing_and_is_not_logged() {
    let mut engine = Engine::new(1);
    let client = engine.connect();
    reply(&mut engine, client, 0, "RPUSH l a b");
    engine.start_recording();
    engine.keyspace.effects().unwrap().clear();
    for request in ["LPOP l", "RPOP l 2", "BLPOP l 0", "RPOPLPUSH l other", "RPOPLPUSH l l"] {
        assert_eq!(reply(&mut engine, client, MAX_OUTPUT, request), TOO_LARGE, "{request}");
        assert_eq!(engine.keyspace.effects().unwrap().len(), 0, "{request}");
    }
    assert_eq!(reply(&mut engine, client, 0, "LRANGE l 0 -1"), "*2\r\n$1\r\na\r\n$1\r\nb\r\n");
    assert_eq!(reply(&mut engine, client, 0, "EXISTS other"), ":0\r\n");
}

#[test]
fn a_verbatim_string_counts_against_the_limit() {
    let mut engine = Engine::new(1);
    let client = engine.connect();
    reply(&mut engine, client, 0, "HELLO 3");
    assert_eq!(reply(&mut engine, client, MAX_OUTPUT, "CLIENT INFO"), TOO_LARGE);
}
