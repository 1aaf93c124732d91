//! What the models leave open about streams: whole blocks, waits that time ends, and exact dumps.

use respcheck::internals::log::LOG;

use crate::fixture::Fixture;

fn add(server: &mut Fixture, ids: std::ops::RangeInclusive<u32>) {
    ids.for_each(|id| drop(server.send(0, &format!("XADD s {id} f v"))));
}

#[test]
fn an_approximate_trim_takes_whole_blocks_within_its_limit() {
    let mut server = Fixture::new();
    add(&mut server, 1..=550);
    server.expect(0, "XTRIM s MAXLEN ~ 451; XTRIM s MAXLEN ~ 450", ":0 :100");
    server.expect(0, "XTRIM s MINID ~ 200; XTRIM s MINID ~ 201", ":0 :100");
    server.expect(0, "XTRIM s MAXLEN ~ 0 LIMIT 199; XTRIM s MAXLEN ~ 0 LIMIT 0", ":100 :250");
}

#[test]
fn a_blocked_claim_wakes_when_an_entry_has_idled_long_enough() {
    let mut server = Fixture::new();
    server.send(0, "XADD s 1 f v; XGROUP CREATE s g 0; XREADGROUP GROUP g a STREAMS s >");
    server.expect(1, "XREADGROUP GROUP g b BLOCK 0 CLAIM 500 STREAMS s >", "");
    server.pass(499);
    assert_eq!(server.raw(1, ""), "");
    server.pass(1);
    assert_eq!(server.raw(1, ""), "*1 *2 $1 s *1 *4 $3 1-0 *2 $1 f $1 v :500 :1");
}

#[test]
fn moving_a_group_back_wakes_its_readers() {
    let mut server = Fixture::new();
    server.send(0, "XADD s 1 f v; XGROUP CREATE s g $");
    server.expect(1, "XREADGROUP GROUP g c BLOCK 0 STREAMS s >", "");
    server.expect(0, "XGROUP SETID s g 0", "+OK");
    assert_eq!(server.raw(1, ""), "*1 *2 $1 s *1 *2 $3 1-0 *2 $1 f $1 v");
}

#[test]
fn an_idempotent_message_is_forgotten_on_time() {
    let mut server = Fixture::new();
    let send = "XADD s IDMP p i * f v; XLEN s";
    server.expect(0, send, "$15 1700000000000-0 :1");
    server.pass(100_000);
    server.expect(0, send, "$15 1700000000000-0 :1");
    server.pass(1);
    assert!(server.send(0, "XINFO STREAM s").contains("pids-tracked :0 $12 iids-tracked :0"));
    server.expect(0, send, "$15 1700000100001-0 :2");
}

#[test]
fn a_compacted_log_rebuilds_a_stream_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Fixture::in_folder(folder.path());
    add(&mut server, 1..=250);
    for commands in [
        "XGROUP CREATE s g 0; XGROUP CREATE s h 7 ENTRIESREAD 3; XGROUP CREATECONSUMER s h idle",
        "XREADGROUP GROUP g a COUNT 120 STREAMS s >; XREADGROUP GROUP g b COUNT 5 STREAMS s >",
        "XCLAIM s g b 0 110 111 IDLE 9000 RETRYCOUNT 7; XNACK s g FAIL IDS 3 115 113 114",
        "XDEL s 112 123 250; XADD s MAXLEN ~ 120 300 f 5; XACK s g 104; XTRIM s MINID 105 ACKED",
        "XCFGSET s IDMP-MAXSIZE 2; XADD s IDMP p i * f v; XADD s IDMPAUTO q * f v",
        "XADD s IDMP p i * f v; XADD empty MAXLEN 0 9 f v; XSETID empty 5 ENTRIESADDED 4",
    ] {
        server.pass(10);
        server.send(0, commands);
    }
    let look = |server: &mut Fixture| {
        let shown = server.send(0, "XINFO STREAM s FULL COUNT 0; XINFO STREAM empty FULL");
        // How the entries fall into blocks is no part of a stream.
        let words: Vec<&str> = shown.split(' ').collect();
        let kept = words.windows(2).filter(|pair| !pair[0].starts_with("radix-tree"));
        kept.map(|pair| pair[1]).collect::<Vec<_>>().join(" ")
    };
    let (before, now) = (look(&mut server), server.now);
    for compaction in ["PING", "BGREWRITEAOF"] {
        server.send(0, compaction);
        (0..10).for_each(|_| server.core.commit(now).unwrap());
        drop(server);
        server = Fixture { now, ..Fixture::in_folder(folder.path()) };
        assert_eq!(look(&mut server), before, "after {compaction}");
    }
    let log = std::fs::read(folder.path().join(LOG)).unwrap();
    assert!(log.windows(8).any(|word| word == b"XRESTORE"), "the log was compacted");
    server.expect(0, "XADD s IDMP p i * f v", "$15 1700000000050-0");
    let released = server.send(0, "XREADGROUP GROUP g c COUNT 3 CLAIM 99999 STREAMS s >");
    let ids: Vec<&str> = released.split(' ').filter(|word| word.ends_with("-0")).collect();
    assert_eq!(ids, ["115-0", "113-0", "114-0"]);
}
