//! What the models accept and refuse, apart from any one command's logic: shapes, dialects, quirks,
//! time, waiters and cursor walks.

use std::assert_matches;

use respcheck_models::Reply::{Array, Integer, Null, NullArray, NullBulk};
use respcheck_models::{Bytes, Client, Dialect, Model, Now, Product, Quirk, Reply, Rules, Verdict};

const RIGHT: &str = "right";

struct Session {
    model: Model,
    now: Now,
}

fn words(line: &str) -> Vec<Bytes> {
    line.split(' ').map(Bytes::from).collect()
}

fn bulk(text: &str) -> Reply {
    Reply::Bulk(text.into())
}

fn bulks(line: &str) -> Vec<Reply> {
    line.split_whitespace().map(bulk).collect()
}

fn status(text: &str) -> Reply {
    Reply::Simple(text.into())
}

fn error(text: &str) -> Reply {
    Reply::Error(text.into())
}

fn page(cursor: &str, elements: &str) -> Reply {
    Array(vec![bulk(cursor), Array(bulks(elements))])
}

impl Session {
    fn new(rules: Rules) -> Self {
        Session { model: Model::new(rules), now: Now::at(1000) }
    }

    fn reference() -> Self {
        Session::new(Rules::reference())
    }

    fn valkey() -> Self {
        let dialect = Dialect { product: Product::Valkey, version: (9, 1, 0) };
        Session::new(Rules { dialect, ..Rules::reference() })
    }

    fn resp3() -> Self {
        let mut session = Session::reference();
        session.given("HELLO 3", Reply::Map(vec![(bulk("proto"), Integer(3))]));
        session
    }

    #[track_caller]
    fn given(&mut self, line: &str, reply: Reply) {
        self.given_to(0, line, reply);
    }

    #[track_caller]
    fn given_to(&mut self, client: Client, line: &str, reply: Reply) {
        assert_eq!(self.model.judge(client, &words(line), self.now, Some(&reply)), Verdict::Right);
    }

    fn verdict(&self, line: &str, reply: Reply) -> Verdict {
        self.model.clone().judge(0, &words(line), self.now, Some(&reply))
    }

    /// The kind of mismatch that a reply would be.
    fn kind(&self, line: &str, reply: Reply) -> String {
        match self.verdict(line, reply) {
            Verdict::Wrong(mismatch) => mismatch.kind,
            verdict => format!("{verdict:?}").to_lowercase(),
        }
    }
}

#[test]
fn the_three_kinds_of_nothing_differ() {
    let session = Session::reference();
    assert_eq!(session.kind("LPOP k 1", NullArray), RIGHT);
    assert_eq!(session.kind("LPOP k 1", NullBulk), "null string for null array");
    assert_eq!(session.kind("LPOP k 1", Array(vec![])), "empty array for null array");
    assert_eq!(session.kind("LPOP k 1", Null), "null for null array");
    assert_eq!(Session::resp3().kind("LPOP k 1", Null), RIGHT);
    assert_eq!(Session::resp3().kind("LPOP k 1", NullArray), "null array for null");
}

#[test]
fn resp3_has_its_own_shapes() {
    let mut session = Session::resp3();
    session.given("HSET h f v", Integer(1));
    session.given("ZADD z 1 m", Integer(1));
    let pair = Array(vec![bulk("m"), Reply::Double("1".into())]);
    assert_eq!(session.kind("HGETALL h", Reply::Map(vec![(bulk("f"), bulk("v"))])), RIGHT);
    assert_eq!(session.kind("HGETALL h", Array(bulks("f v"))), "array for map");
    assert_eq!(session.kind("SMEMBERS s", Array(vec![])), "empty array for set");
    assert_eq!(session.kind("ZSCORE z m", bulk("1")), "string for double");
    assert_eq!(session.kind("ZRANGE z 0 -1 WITHSCORES", Array(vec![pair.clone()])), RIGHT);
    assert_eq!(session.kind("ZRANGE z 0 -1 WITHSCORES", pair), "extra element");
}

#[test]
fn free_order_still_fixes_the_elements() {
    let mut session = Session::reference();
    session.given("SADD s a b", Integer(2));
    session.given("HSET h f 1 g 2", Integer(2));
    for (line, elements, kind) in [
        ("SMEMBERS s", "b a", RIGHT),
        ("SMEMBERS s", "a", "missing element"),
        ("SMEMBERS s", "a a", "repeated element"),
        ("SMEMBERS s", "a c", "wrong element"),
        ("SRANDMEMBER s 2", "b b", "repeated element"),
        ("SRANDMEMBER s -3", "b b b", RIGHT),
        ("SRANDMEMBER s -3", "b b", "missing element"),
        ("HGETALL h", "g 2 f 1", RIGHT),
        ("HGETALL h", "g 1 f 2", "wrong string"),
        ("HGETALL h", "g 2 f", "odd number of elements"),
    ] {
        assert_eq!(session.kind(line, Array(bulks(elements))), kind, "{line}: {elements}");
    }
}

#[test]
fn only_the_reference_owes_the_full_error_text() {
    assert_eq!(Session::reference().kind("INCRBY k x", error("ERR no")), "wrong error text");
    assert_eq!(Session::valkey().kind("INCRBY k x", error("ERR no")), RIGHT);
    assert_eq!(Session::valkey().kind("INCRBY k x", error("WRONGTYPE no")), "wrong error");
}

#[test]
fn other_dialects_may_report_either_of_two_faults() {
    let (mut valkey, mut reference) = (Session::valkey(), Session::reference());
    valkey.given("SADD s a", Integer(1));
    reference.given("SADD s a", Integer(1));
    assert_eq!(valkey.kind("INCRBY s x", error("WRONGTYPE no")), RIGHT);
    assert_eq!(valkey.kind("LINDEX s x", error("ERR no")), RIGHT);
    assert_eq!(valkey.kind("LINDEX s 0", error("ERR no")), "wrong error");
    assert_eq!(reference.kind("INCRBY s x", error("WRONGTYPE no")), "wrong error");
}

#[test]
fn a_quirk_is_named_and_then_seen_past() {
    let mut session = Session::reference();
    session.given("ZADD z 1 m", Integer(1));
    for (line, reply, quirk) in [
        ("ECHO a", status("a"), Some(Quirk::SimpleForBulk)),
        ("ECHO a", status("b"), None),
        ("PING", bulk("PONG"), Some(Quirk::BulkForSimple)),
        ("ZSCORE z m", bulk("1.0"), Some(Quirk::FloatText)),
        ("ZSCORE z m", bulk("1.5"), None),
        ("GET z", error("ERR WRONGTYPE no"), Some(Quirk::ErrorCode)),
    ] {
        let Verdict::Wrong(mismatch) = session.verdict(line, reply) else {
            panic!("{line} passes")
        };
        assert_eq!(mismatch.quirk, quirk, "{line}");
    }
    let lenient =
        Session::new(Rules { overlooked: [Quirk::SimpleForBulk].into(), ..Rules::reference() });
    assert_eq!(lenient.kind("ECHO a", status("a")), RIGHT);
    assert_eq!(lenient.kind("ECHO a", status("b")), "wrong string");
}

#[test]
fn a_key_dies_after_its_deadline_and_a_doubt_is_no_finding() {
    let mut session = Session::reference();
    session.given("SET k v PX 10", status("OK"));
    for (earliest, latest, kind) in
        [(1010, 1010, RIGHT), (1010, 1011, "unsure"), (1011, 1020, "string for null string")]
    {
        session.now = Now { earliest, latest };
        assert_eq!(session.kind("GET k", bulk("v")), kind);
    }
}

#[test]
fn exec_names_the_queued_command_that_was_wrong() {
    let mut session = Session::reference();
    session.given("MULTI", status("OK"));
    session.given("INCR k", status("QUEUED"));
    session.given("GET k", status("QUEUED"));
    let Verdict::Wrong(mismatch) = session.verdict("EXEC", Array(vec![Integer(1), bulk("2")]))
    else {
        panic!()
    };
    assert_eq!((mismatch.queued, mismatch.expected.as_str()), (Some(words("GET k")), "[1, \"1\"]"));
}

#[test]
fn watch_trips_on_a_write_and_not_on_a_refused_one() {
    for (write, reply, exec) in
        [("SET k v", status("OK"), NullArray), ("SET k v XX", NullBulk, Array(vec![]))]
    {
        let mut session = Session::reference();
        session.given("WATCH k", status("OK"));
        session.given_to(1, write, reply);
        session.given("MULTI", status("OK"));
        assert_eq!(session.kind("EXEC", exec), RIGHT, "{write}");
    }
}

#[test]
fn waiters_are_served_in_order_and_never_time_out_early() {
    let mut session = Session::reference();
    let now = session.now;
    for client in [2, 1] {
        assert_eq!(
            session.model.judge(client, &words("BLPOP q 0.007"), now, None),
            Verdict::Blocked
        );
    }
    session.given("RPUSH q a", Integer(1));
    let model = &mut session.model;
    assert_eq!(model.next_woken(now), Some(2));
    assert_eq!(model.judge_waiter(2, now, &Array(bulks("q a"))), Verdict::Right);
    assert_eq!(model.next_woken(now), None);
    assert_ne!(model.clone().judge_waiter(1, now.plus(6), &NullArray), Verdict::Right);
    assert_eq!(model.judge_waiter(1, now.plus(7), &NullArray), Verdict::Right);
}

#[test]
fn a_walk_owes_what_was_there_throughout_and_nothing_else() {
    let mut session = Session::reference();
    session.given("HSET h a 1 b 1 c 1", Integer(3));
    session.given("HSCAN h 0", page("7", "a 1"));
    session.given("HDEL h c", Integer(1));
    session.given("HSET h b 2 c 1 d 1", Integer(2));
    for (elements, kind) in [
        ("b 1", RIGHT),
        ("a 1 b 2 c 1 d 1", RIGHT),
        ("c 1", "missing element"),
        ("b 3", "wrong string"),
        ("b 1 e 1", "wrong element"),
    ] {
        assert_eq!(session.kind("HSCAN h 7", page("0", elements)), kind, "{elements}");
    }
    assert_eq!(session.kind("HSCAN h 8", page("0", "")), RIGHT);
    assert_eq!(session.kind("HSCAN h 0 MATCH a", page("0", "a 1 b 2")), "wrong element");
}

#[test]
fn replies_display_on_one_line_without_control_characters() {
    let reply = Array(vec![bulk("a\"\n\x1b"), status("OK"), Integer(1), NullBulk, NullArray]);
    assert_eq!(reply.to_string(), r#"["a\"\n\x1b", +OK, 1, (nil), (nil array)]"#);
}

fn other() -> Session {
    let dialect = Dialect { product: Product::Other, version: (0, 0, 0) };
    Session::new(Rules { dialect, ..Rules::reference() })
}

#[test]
fn an_other_server_may_refuse_to_queue_only_what_could_never_run() {
    let (mut session, mut valkey) = (other(), Session::valkey());
    session.given("SET k a", status("OK"));
    session.given("MULTI", status("OK"));
    valkey.given("MULTI", status("OK"));
    assert_ne!(valkey.kind("DECRBY k a", error("ERR no")), RIGHT);
    assert_ne!(session.kind("DECRBY k 1", error("ERR no")), RIGHT);
    assert_eq!(session.kind("DECRBY k a", status("QUEUED")), RIGHT);
    session.given("DECRBY k a", error("ERR no"));
    assert_ne!(session.kind("EXEC", Array(vec![])), RIGHT);
    session.given("EXEC", error("EXECABORT"));
}

#[test]
fn an_other_server_may_refuse_what_redis_takes_undocumented() {
    for line in
        ["LINDEX k a", "XDEL k a", "XRANGE k - + COUNT -1", "SINTERCARD 1 k LIMIT 1 LIMIT 1"]
    {
        assert_eq!(other().kind(line, error("ERR no")), RIGHT, "{line}");
        assert_ne!(Session::valkey().kind(line, error("ERR no")), RIGHT, "{line}");
    }
    for line in ["LINDEX k 1", "XDEL k 1", "XRANGE k - + COUNT 1", "SINTERCARD 1 k LIMIT 1"] {
        assert_ne!(other().kind(line, error("ERR no")), RIGHT, "{line}");
    }
}

#[test]
fn what_an_other_server_may_refuse_it_may_refuse_before_it_looks_at_the_key() {
    let search = |options| format!("GEOSEARCH s FROMLONLAT 1 1 BYRADIUS 1 m {options}");
    let mut session = other();
    session.given("SADD s a", Integer(1));
    assert_eq!(session.kind(&search("ASC DESC"), error("ERR no")), RIGHT);
    assert_eq!(session.kind(&search("ASC"), error("ERR no")), "wrong error");
    session.given("MULTI", status("OK"));
    assert_eq!(session.kind(&search("ASC DESC"), error("ERR no")), RIGHT);
    assert_ne!(session.kind(&search("ASC"), error("ERR no")), RIGHT);
}

#[test]
fn what_an_other_server_may_refuse_it_may_refuse_in_place_of_waiting() {
    let verdict = |count| {
        let Session { mut model, now } = other();
        let request = words(&format!("XREAD COUNT {count} BLOCK 0 STREAMS s 1"));
        assert_eq!(model.judge(0, &request, now, None), Verdict::Blocked);
        model.judge_waiter(0, now, &error("ERR no"))
    };
    assert_eq!(verdict(-1), Verdict::Unsure);
    assert_matches!(verdict(1), Verdict::Wrong(_));
}

#[test]
fn a_range_that_depends_on_the_sign_of_a_byte_is_not_judged() {
    let mut session = Session::reference();
    session.given("SET k a", status("OK"));
    assert_eq!(session.verdict("KEYS [a-\u{e9}]", Array(Vec::new())), Verdict::Unsure);
    assert_eq!(session.verdict("SCAN 0 MATCH [a-\u{e9}]", page("0", "")), Verdict::Unsure);
    assert_ne!(session.kind("KEYS [a-z]", Array(Vec::new())), RIGHT);
    assert_ne!(session.kind("KEYS ?", Array(Vec::new())), RIGHT);
}
