use crate::fixture::Fixture;

#[test]
fn waiters_are_served_in_order_after_the_whole_command() {
    let mut server = Fixture::new();
    server.expect(2, "BLPOP q q 0; PING", "");
    server.expect(1, "BLPOP other q 0", "");
    server.expect(0, "LPUSH q 1 2 3", ":3");
    assert_eq!(server.raw(2, ""), "*2 $1 q $1 3 +PONG");
    assert_eq!(server.raw(1, ""), "*2 $1 q $1 2");
    server.expect(0, "RPUSH other x; LLEN other; LLEN q", ":1 :1 :1");
}

#[test]
fn a_served_waiter_can_wake_another() {
    let mut server = Fixture::new();
    server.send(1, "BLPOP b 0");
    server.send(2, "BLMOVE a b LEFT LEFT 0");
    server.expect(0, "RPUSH a x; EXISTS a b", ":1 :0");
    assert_eq!(server.raw(1, ""), "*2 $1 b $1 x");
}

#[test]
fn what_does_not_last_or_has_another_type_wakes_nobody() {
    let mut server = Fixture::new();
    server.send(1, "BLPOP q 0");
    server.send(0, "MULTI; RPUSH q x; DEL q; EXEC; SET q v; DEL q; SELECT 1; RPUSH q y");
    assert_eq!(server.raw(1, ""), "");
    server.expect(0, "MOVE q 0", ":1");
    assert_eq!(server.raw(1, ""), "*2 $1 q $1 y");
}

#[test]
fn a_timeout_fires_on_time() {
    let mut server = Fixture::new();
    server.send(0, "BLPOP q 0.25; PING");
    assert_eq!(server.core.next_alarm(server.now), Some(server.now + 250));
    server.pass(249);
    assert_eq!(server.raw(0, ""), "");
    server.pass(1);
    assert_eq!(server.raw(0, ""), "*-1 +PONG");
    assert_eq!(server.core.next_alarm(server.now), None);
}

#[test]
fn a_waiter_that_has_gone_takes_nothing() {
    let mut server = Fixture::new();
    server.send(1, "BLPOP q 1");
    server.send(2, "BLPOP q 0");
    server.core.disconnect(server.clients[1]);
    server.core.end_input(server.clients[2], server.now);
    assert!(server.is_closing(2));
    server.pass(1000);
    server.expect(0, "RPUSH q x; LLEN q", ":1 :1");
}

#[test]
fn nothing_blocks_in_a_transaction() {
    Fixture::new().expect(0, "MULTI; BLPOP q 0; EXEC", "+OK +QUEUED *1 *-1");
}
