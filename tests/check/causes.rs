//! One bug is one cause, in whatever shape a plan meets it.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::AtomicBool;

use respcheck::internals::check::cause::{Cause, Known};
use respcheck::internals::check::investigate::{Investigator, Trails};
use respcheck::internals::check::plan::Plan;
use respcheck::internals::check::replay::replay_and_shrink;
use respcheck::internals::check::rig::TargetRig;
use respcheck::internals::check::run::Care;
use respcheck::internals::check::shrink::{Trial, shrink, without_history};
use respcheck::{Baseline, Embedded, Family, Finding};
use respcheck_models::Reply;

use crate::faulty::{Call, Faulty, ask};
use crate::{campaign, script};

/// What each script's first failure comes down to, in turn. Its lines are separated by "; ".
fn causes(target: Faulty, scripts: &[&str]) -> Vec<Option<String>> {
    let findings = findings(target, scripts).into_iter();
    findings.map(|finding| Some(finding?.cause.to_string())).collect()
}

fn findings(mut target: Faulty, scripts: &[&str]) -> Vec<Option<Finding>> {
    target.sees_more = true;
    let mut rig = TargetRig::meet(Box::new(target), None, &|_| false).unwrap();
    let stop = AtomicBool::new(false);
    let trails = Trails::default();
    let mut investigator = Investigator {
        rig: &mut rig,
        known: Known::default(),
        trails: trails.clone(),
        stop: &stop,
    };
    let mut finding = |text: &&str| {
        let plan = script(&text.replace("; ", "\n")).plan;
        investigator.trails = trails.clone();
        let run = investigator.run(plan, Care::Describing, Default::default()).unwrap();
        let (finding, traits) = investigator.investigate(&run, &run.failures[0], false).unwrap()?;
        investigator.known.add(&finding.cause);
        if run.failures[0].fatal {
            investigator.known.add_fatal(&finding.cause, &traits);
        }
        Some(finding)
    };
    scripts.iter().map(&mut finding).collect()
}

fn assert_alike(fault: fn(&mut Call), scripts: &[&str], cause: &str) {
    for script in scripts {
        assert_eq!(causes(Faulty::new(fault), &[script]), [Some(cause.into())], "{script}");
    }
}

#[test]
fn damage_is_one_cause_whichever_read_shows_it() {
    let keeps_the_key = |call: &mut Call| {
        if call.is("expire") && call.arg(2) == b"0" {
            call.argv[2] = b"100".into();
        }
    };
    let scripts = ["SADD s a; EXPIRE s 0; SADD s a", "HSET h f v; EXPIRE h 0; HGET h f"];
    assert_alike(
        keeps_the_key,
        &scripts,
        "EXPIRE (existing key, zero): wrong value in a later KEYS",
    );
}

#[test]
fn a_plain_write_that_fails_and_leaves_a_key_is_blamed() {
    let adds_the_first = |call: &mut Call| {
        if call.is("zadd") && call.argv.len() == 6 && call.reply().is_error() {
            call.ask(&call.argv.clone()[..4]);
        }
    };
    let cause = "ZADD (extra arguments): wrong value in a later KEYS";
    assert_alike(adds_the_first, &["ZADD z 1 a x b; ZCARD z"], cause);
}

#[test]
fn how_a_key_came_by_its_value_is_no_part_of_a_cause() {
    let miscounts = |call: &mut Call| {
        if call.is("strlen") && call.on_key("GET", 1) == Reply::Bulk(b"xyz".into()) {
            call.answer(Reply::Integer(0));
        }
    };
    let scripts = ["SETEX a 100 xyz; STRLEN a", "SET b xy; RENAME b a; APPEND a z; STRLEN a"];
    assert_alike(miscounts, &scripts, "STRLEN (existing key): wrong value");
}

#[test]
fn a_request_that_waited_is_wrong_as_one_that_did_not() {
    let takes_one = |call: &mut Call| {
        if call.is("blmpop") && call.has("count") {
            call.argv.truncate(call.argv.len() - 2);
        }
    };
    let scripts = [
        "RPUSH l a b; BLMPOP 0 1 l LEFT COUNT 2",
        "#! client 1; BLMPOP 0 1 l LEFT COUNT 2; #! client 0; RPUSH l a b",
    ];
    assert_alike(takes_one, &scripts, "BLMPOP (COUNT, LEFT|RIGHT, existing key): wrong value");
}

#[test]
fn what_a_woken_request_does_is_not_blamed_on_the_push() {
    let pushes_left = |call: &mut Call| {
        if call.is("blmove")
            && call.arg(4) == b"RIGHT"
            && call.on_key("LLEN", 1) == Reply::Integer(0)
        {
            call.argv[4] = b"LEFT".into();
        }
    };
    let script =
        "RPUSH b x; #! client 1; BLMOVE a b LEFT RIGHT 0; #! client 0; RPUSH a y; LINDEX b 0";
    let cause = causes(Faulty::new(pushes_left), &[script]).remove(0).unwrap();
    assert!(cause.starts_with("BLMOVE"), "{cause}");
}

#[test]
fn a_watch_that_misses_any_write_is_one_cause() {
    let watches_nothing = |call: &mut Call| {
        if call.is("watch") {
            call.answer(Reply::Simple(b"OK".into()));
        }
    };
    let scripts = ["WATCH h; HMSET h f v; MULTI; EXEC", "WATCH p; PFADD p a; MULTI; EXEC"];
    assert_alike(watches_nothing, &scripts, "EXEC (in a transaction): empty array for null");
}

/// Whether a RENAME has run, this request included. A setting marks it, since that goes when the
/// engine starts afresh.
fn follows_a_rename(call: &mut Call) -> bool {
    const MARK: &str = "stream-node-max-bytes";
    if call.is("rename") && !call.reply().is_error() {
        call.ask(&["CONFIG", "SET", MARK, "1"]);
    }
    call.ask(&["CONFIG", "GET", MARK]).field(MARK) == Some(&Reply::Bulk(b"1".into()))
}

#[test]
fn known_damage_that_no_audit_shows_is_no_new_cause_and_hides_none() {
    let target = Faulty::new(|call| {
        let is_damaged = follows_a_rename(call);
        let is_wrong = is_damaged
            && call.on_key("EXISTS", 1) == Reply::Integer(1)
            && ["llen", "sismember", "hstrlen"].iter().any(|name| call.is(name))
            || call.is("lpos");
        if is_wrong && let Reply::Integer(number) = call.reply() {
            *number += 1;
        }
    });
    let scripts = [
        "RPUSH a x; RENAME a b; LLEN b",
        "SADD a x; RENAME a b; SISMEMBER b y",
        "HSET a x y; RENAME a b; HSTRLEN b x",
        "RPUSH a x; RENAME a b; LPOS b x",
    ];
    let found = causes(target, &scripts);
    let is_the_move = |it: &Option<String>| it.as_ref().is_some_and(|it| it.starts_with("RENAME"));
    assert!(found[..2].iter().all(is_the_move), "{found:?}");
    assert_eq!(found[2..], [None, Some("LPOS (existing key): wrong value".into())]);
}

/// These commands write their key and put it back, whatever else they do.
fn stirring(commands: &'static [&str]) -> Faulty {
    Faulty::new(|call| {
        if commands.iter().any(|name| call.is(name)) && !call.reply().is_error() {
            call.ask(&[b"SADD".to_vec(), call.arg(1), b"passing".to_vec()]);
            call.ask(&[b"SREM".to_vec(), call.arg(1), b"passing".to_vec()]);
        }
    })
}

#[test]
fn a_needless_abort_is_blamed_on_its_write_unless_many_writes_cause_one() {
    let script = "HELLO 3; WATCH s; SREM s a; MULTI; PING; EXEC";
    let cause = "SREM: trips watch in a later EXEC";
    assert_eq!(causes(stirring(&["srem"]), &[script]), [Some(cause.into())]);
    let late = "WATCH s; MULTI; #! client 1; SREM s a; #! client 0; EXEC";
    assert_eq!(causes(stirring(&["srem"]), &[late]), [Some(cause.into())]);

    let campaign = campaign(&[Family::Set, Family::Transactions], 1000);
    let findings = campaign.run(stirring(&["srem", "sadd", "spop"])).unwrap().findings;
    let mut aborts =
        findings.iter().map(|it| it.cause.to_string()).filter(|it| it.contains("watch"));
    assert_eq!(aborts.next().unwrap(), "Many commands: a write that changes nothing trips watch");
    assert_eq!(aborts.next(), None);
}

#[test]
fn an_option_that_only_suits_the_data_is_no_part_of_a_cause() {
    let ignores_get = |call: &mut Call| {
        let is_get = |word: &Vec<u8>| word == b"GET";
        if let Some(at) = call.argv.iter().position(is_get).filter(|_| call.is("sort")) {
            call.argv.drain(at..(at + 2).min(call.argv.len()));
        }
    };
    let scripts = [
        "RPUSH l 1; SORT l GET x",
        "RPUSH l word; SORT l GET x ALPHA",
        "SADD l word; SORT l BY nosort GET x",
        "GEOADD l 1 1 5; SORT l GET x DESC",
    ];
    assert_alike(ignores_get, &scripts, "SORT (GET, existing key, key: list): wrong value");

    let ignores_count = |call: &mut Call| {
        if call.is("geosearch") && call.argv.len() > 2 && call.argv[call.argv.len() - 2] == b"COUNT"
        {
            call.argv.truncate(call.argv.len() - 2);
        }
    };
    let scripts = [
        "GEOADD g 40 40 x 40.1 40 y; GEOSEARCH g FROMLONLAT 40 40 BYBOX 50 50 km COUNT 1",
        "GEOADD g -7 -9 x -7 -9.1 y; GEOSEARCH g FROMMEMBER x BYRADIUS 50 km COUNT 1",
    ];
    let cause = "GEOSEARCH (BYRADIUS, COUNT, FROMMEMBER, existing key): wrong value";
    assert_alike(ignores_count, &scripts, cause);
}

fn is_wrong_type(call: &mut Call) -> bool {
    matches!(call.reply(), Reply::Error(text) if text.starts_with(b"WRONGTYPE"))
}

#[test]
fn keys_go_with_their_weights() {
    let takes_any_type = |call: &mut Call| {
        if call.is("zunion") && is_wrong_type(call) {
            call.answer(Reply::Array(Vec::new()));
        }
    };
    let script = "SET c x; ZUNION 9 a b c d e f g h i WEIGHTS 1 2 3 4 5 6 7 8 9";
    assert_alike(takes_any_type, &[script], "ZUNION (wrong-type key): no error");
}

#[test]
fn a_finding_is_put_to_its_command_s_kin() {
    // No plan has a key named d, but the request that SUNION's script becomes has.
    let target = Faulty::new(|call| {
        let is_wrong = call.is("sunion") || call.is("sunionstore") && call.arg(1) == b"d";
        if is_wrong && is_wrong_type(call) {
            call.answer(Reply::Integer(0));
        }
    });
    let findings = campaign(&[Family::Set], 100).run(target).unwrap().findings;
    let commands = Vec::from_iter(findings.iter().map(|it| it.cause.command.as_str()));
    assert_eq!(commands, ["sunion", "sunionstore"]);
    assert_eq!(findings[1].like.as_ref(), Some(&findings[0].cause));
}

#[test]
fn a_known_bad_move_is_not_blamed_on_a_later_write() {
    let target = Faulty::new(|call| {
        if !follows_a_rename(call) {
            return;
        }
        let counts = ["llen", "sismember"].iter().any(|name| call.is(name));
        if call.is("hsetnx") {
            call.ask(&[b"HSET".into(), call.arg(1), b"stray".into(), b"1".into()]);
        } else if counts
            && call.on_key("EXISTS", 1) == Reply::Integer(1)
            && let Reply::Integer(number) = call.reply()
        {
            *number += 1;
        }
    });
    let scripts = ["RPUSH a x; RENAME a b; LLEN b", "HSET a f v; RENAME a b; HSETNX b g v; HLEN b"];
    assert_eq!(causes(target, &scripts)[1], None);
}

#[test]
fn a_size_shrinks_together_with_the_number_that_goes_with_it() {
    let misses_the_end = |call: &mut Call| {
        if call.is("lindex")
            && call.integer(2).map(|index| index + 1) == call.on_key("LLEN", 1).integer()
        {
            call.answer(Reply::Bulk(b"other".into()));
        }
    };
    let script = format!("RPUSH l{}; LINDEX l 1999", " x".repeat(2000));
    assert_alike(misses_the_end, &[&script], "LINDEX (existing key): wrong value");
}

#[test]
fn ways_of_watching_are_causes_of_their_own() {
    let watches_one_key = |call: &mut Call| {
        if call.is("watch") {
            call.argv.truncate(2);
        }
    };
    let scripts = ["WATCH a b; SET b x; MULTI; EXEC", "WATCH a b; SADD b x; MULTI; GET a; EXEC"];
    let cause = "EXEC (in a transaction, several watched keys): empty array for null";
    assert_alike(watches_one_key, &scripts, cause);
}

#[test]
fn each_write_that_wakes_nobody_is_a_cause_of_its_own() {
    let does_nothing = |call: &mut Call| {
        if call.is("zincrby") || call.is("rename") {
            let reply = if call.is("rename") {
                Reply::Simple(b"OK".into())
            } else {
                Reply::Bulk(b"1".into())
            };
            call.answer(reply);
        }
    };
    let scripts = [
        "#! client 1; BZPOPMIN z 0; #! client 0; ZINCRBY z 1 a",
        "ZADD y 1 a; #! client 1; BZPOPMIN z 0; #! client 0; RENAME y z",
    ];
    let expected = ["zincrby", "rename"]
        .map(|write| Some(format!("BZPOPMIN (woken by {write}): lost wake-up")));
    assert_eq!(causes(Faulty::new(does_nothing), &scripts), expected);
}

#[test]
fn a_wrong_null_is_one_cause_in_both_protocols() {
    let has_no_empty_range = |call: &mut Call| {
        if call.is("lrange") && call.reply().items().is_empty() {
            let null = call.ask(&["GET", "missing"]);
            call.answer(null);
        }
    };
    let scripts = ["LRANGE l 1 2", "HELLO 3; LRANGE l 1 2"];
    assert_alike(has_no_empty_range, &scripts, "LRANGE: null string for array");
}

#[test]
fn a_wrong_reply_that_is_a_crash_when_replayed_gives_the_crash() {
    let calls = Cell::new(0);
    let target = Faulty::new(move |call| {
        if call.is("llen") && *call.reply() == Reply::Integer(1) {
            call.answer(Reply::Integer(9));
            call.crashes = calls.replace(1) > 0;
        }
    });
    let cause = "LLEN (existing key): crash";
    assert_eq!(causes(target, &["RPUSH l a; LLEN l"]), [Some(cause.into())]);
}

#[test]
fn a_repeat_is_part_of_a_cause_only_if_the_bug_needs_it() {
    let counts_each_mention = |call: &mut Call| {
        if call.is("sadd") && call.argv.len() > 3 && call.arg(2) == call.arg(3) {
            call.answer(Reply::Integer(7));
        }
    };
    let cause = "SADD (extra arguments, repeated item): wrong value";
    assert_alike(counts_each_mention, &["SADD s x x y"], cause);

    let miscounts_several = |call: &mut Call| {
        if call.is("srem") && call.argv.len() > 3 {
            call.answer(Reply::Integer(7));
        }
    };
    let cause = "SREM (extra arguments): wrong value";
    assert_alike(miscounts_several, &["SREM s x x", "SREM s x y"], cause);
}

#[test]
fn a_member_that_is_spelt_like_an_option_is_none() {
    let counts_no_repeat = |call: &mut Call| {
        if call.is("zadd") && call.arg(2) == b"CH" && call.argv.len() == 7 {
            let repeats = call.arg(4) == call.arg(6);
            if let (true, Reply::Integer(count)) = (repeats, call.reply()) {
                *count = 1;
            }
        }
    };
    let scripts = ["ZADD z CH 1 x 2 x", "ZADD z CH 1 NX 2 NX"];
    assert_alike(counts_no_repeat, &scripts, "ZADD (CH, repeated item): wrong value");
}

#[test]
fn what_goes_wrong_for_any_new_consumer_is_one_cause() {
    let lists_it_twice = |call: &mut Call| {
        if call.is("xinfo") && call.arg(1) == b"CONSUMERS" && !call.reply().items().is_empty() {
            let consumer = call.reply().items()[0].clone();
            call.answer(Reply::Array(vec![consumer; 2]));
        }
    };
    let makers = ["XCLAIM s g c 0 1 FORCE", "XREADGROUP GROUP g c STREAMS s >"];
    let scripts =
        makers.map(|it| format!("XADD s 1 f v; XGROUP CREATE s g 0; {it}; XINFO CONSUMERS s g"));
    let cause = "XGROUP (CREATECONSUMER, existing key): wrong value in a later XINFO";
    assert_alike(lists_it_twice, &scripts.each_ref().map(String::as_str), cause);
}

#[test]
fn a_transaction_that_only_delays_a_request_is_no_part_of_a_cause() {
    let miscounts = |call: &mut Call| {
        let one = Reply::Integer(1);
        if call.is("llen") && *call.reply() == one {
            call.answer(Reply::Integer(9));
        } else if call.is("exec") && call.reply().items() == [one] {
            call.answer(Reply::Array(vec![Reply::Integer(9)]));
        }
    };
    let script = "MULTI; LLEN l; #! client 1; RPUSH l a; #! client 0; EXEC";
    assert_alike(miscounts, &[script], "LLEN (existing key): wrong value");
}

#[test]
fn shrinking_keeps_to_the_words_of_a_refusal() {
    let refuses = |call: &mut Call| {
        if call.is("lpos") && call.has("rank") {
            let key = String::from_utf8_lossy_owned(call.arg(1));
            call.answer(Reply::Error(format!("ERR cannot rank '{key}'").into()));
        } else if call.is("lpos") {
            call.answer(Reply::Error(b"ERR nothing found".into()));
        }
    };
    let scripts = ["RPUSH queue x; LPOS queue x RANK 2 COUNT 1"];
    assert_alike(refuses, &scripts, "LPOS (RANK): unexpected error");
}

#[test]
fn steps_that_undo_each_other_go_together() {
    let plan = script("WATCH a\nPING\nUNWATCH\nECHO b").plan;
    let mut fails = |plan: Plan| {
        let has = |name: &str| plan.iter().any(|step| step.argv()[0] == name.as_bytes());
        let is_alike = has("PING") && has("ECHO") && has("WATCH") == has("UNWATCH");
        if is_alike { Trial::Fails(plan) } else { Trial::Passes }
    };
    assert_eq!(shrink(plan, &mut fails).len(), 2);
}

#[test]
fn a_deadline_is_given_in_the_way_that_suits_any_type() {
    let drops_it = |call: &mut Call| {
        let is_keeping = call.is("set") && call.has("keepttl");
        if is_keeping && call.on_key("GET", 1).text().is_none_or(|it| it == b"@") {
            call.argv.truncate(3);
        }
    };
    let scripts = ["SETBIT k 1 1; GETEX k EX 100", "SADD k x; EXPIRE k 100"];
    let scripts = scripts.map(|setup| format!("{setup}; SET k a KEEPTTL; TTL k"));
    let cause = "SET (KEEPTTL, key: ttl, wrong-type key): wrong value in a later PTTL";
    assert_alike(drops_it, &scripts.each_ref().map(String::as_str), cause);
}

#[test]
fn what_a_stream_s_history_has_spoilt_is_blamed_on_the_write() {
    // An audit shows it only in XINFO, which a server may get wrong with no harm done.
    let destroys_another = |call: &mut Call| {
        if call.is("xgroup") && call.arg(1) == b"DESTROY" && call.reply() == &Reply::Integer(1) {
            let groups = call.ask(&[b"XINFO".into(), b"GROUPS".into(), call.arg(2)]);
            for name in groups.items().iter().filter_map(|group| group.field("name")?.text()) {
                call.ask(&[
                    b"XGROUP".into(),
                    b"SETID".into(),
                    call.arg(2),
                    name.clone(),
                    b"0".into(),
                ]);
            }
        }
    };
    let setup = "XADD s 1 f v; XGROUP CREATE s g 1; XGROUP CREATE s h 1; XGROUP DESTROY s h";
    let scripts = ["XREADGROUP GROUP g c STREAMS s >", "XINFO GROUPS s"];
    let scripts = scripts.map(|read| format!("{setup}; {read}"));
    let cause = "XGROUP (DESTROY, existing key): wrong value in last-delivered-id in a later XINFO";
    assert_alike(destroys_another, &scripts.each_ref().map(String::as_str), cause);
}

#[test]
fn a_stream_that_is_made_anew_reads_the_same() {
    let history = "XADD s 1 f v; XADD s 2 g w; XADD s 3 h x; XADD s 4 i y; XGROUP CREATE s a 0; \
        XGROUP CREATE s b 2; XREADGROUP GROUP a c COUNT 3 STREAMS s >; XACK s a 2; \
        XCLAIM s a d 0 3; XGROUP CREATECONSUMER s b e; XTRIM s MAXLEN 3; XDEL s 4; PING";
    let plan = script(&history.replace("; ", "\n")).plan;
    let plain = without_history(&plan).unwrap();
    assert!(plain.iter().all(|step| step.argv()[0] != b"XCLAIM"));
    let [before, after] = [plan, plain].map(|plan| {
        let mut engine = Embedded::default();
        plan.iter().for_each(|step| drop(ask(&mut engine, 0, step.argv())));
        let reads = ["XRANGE s - +", "XPENDING s a - + 9", "XINFO GROUPS s", "XADD s 4-* j z"];
        let replies = reads.map(|read| ask(&mut engine, 0, &Vec::from_iter(read.split(' '))));
        let fields = ["name", "consumers", "pending", "last-delivered-id"];
        let groups = replies[2].items().iter().map(|it| fields.map(|name| it.field(name).cloned()));
        (Vec::from_iter(groups), [0, 1, 3].map(|at| replies[at].clone()))
    });
    assert_eq!(before, after);
}

#[test]
fn a_timeout_does_not_change_with_a_number_that_equals_it() {
    // A timeout that ends within the full wait would make the script pass when it is confirmed.
    let mut fails = |plan: Plan| {
        let argv = plan[0].argv();
        let waits = argv[1] == b"0" || argv[1].len() == 1 && argv[1][0] > b'3' || argv[1] == b"999";
        if waits && argv.ends_with(&[b"0".into()]) { Trial::Fails(plan) } else { Trial::Passes }
    };
    let plan = shrink(script("BLMPOP 7 1 k LEFT COUNT 0").plan, &mut fails);
    assert_eq!(plan[0].argv()[1], b"0");
}

#[test]
fn a_move_that_a_bug_does_not_need_is_dropped() {
    let miscounts_marked = |call: &mut Call| {
        if call.is("hlen") && *call.reply() == Reply::Integer(1) {
            let ttl = call.ask(&[
                b"HTTL".into(),
                call.arg(1),
                b"FIELDS".into(),
                b"1".into(),
                b"f".into(),
            ]);
            if matches!(ttl.items(), [Reply::Integer(1..)]) {
                call.answer(Reply::Integer(0));
            }
        }
    };
    // No plain write gives a field a deadline.
    let mut rig =
        TargetRig::meet(Box::new(Faulty::new(miscounts_marked)), None, &|_| false).unwrap();
    let script = script("HSET a f v\nHEXPIRE a 3600 FIELDS 1 f\nCOPY a b\nHLEN b");
    let stop = AtomicBool::new(false);
    let summary = replay_and_shrink(&mut rig, &script, &Baseline::default(), &stop).unwrap();
    assert!(!summary.findings[0].script.contains("COPY"), "{}", summary.findings[0]);
}

#[test]
fn a_walk_keeps_its_cursor_or_is_one_page() {
    let walk = script("#! use 1 as 2\n#! save 1\n#! repeat\nHSCAN k 7 COUNT 1").plan;
    let mut repeats = |plan: Plan| {
        if plan[0].request().unwrap().repeats { Trial::Fails(plan) } else { Trial::Passes }
    };
    assert_eq!(shrink(walk, &mut repeats)[0].request().unwrap().uses, [(2, 1)]);
}

#[test]
fn a_known_crash_leaves_no_option_behind_in_another_bug_s_cause() {
    let target = Faulty::new(|call| {
        if call.is("bitpos") && call.arg(2) == b"1" {
            call.crashes = call.argv.len() == 5;
        } else if call.is("bitpos") && call.argv.len() > 3 && !call.reply().is_error() {
            call.answer(Reply::Integer(7));
        }
    });
    let found = ["BITPOS (extra arguments): crash", "BITPOS (extra arguments): wrong value"];
    let scripts = ["BITPOS k 1 1 1", "BITPOS k 0 1 1 BYTE"];
    assert_eq!(causes(target, &scripts), found.map(|cause| Some(cause.into())));
}

#[test]
fn a_read_that_shows_damage_is_not_shrunk_into_a_known_bug_of_its_own() {
    let target = Faulty::new(|call| {
        if call.is("lrange") && call.arg(3) == b"1" && *call.reply() != Reply::Array(vec![]) {
            call.answer(Reply::Array(vec![]));
        } else if call.is("lset") {
            call.argv[3].push(b'!');
        }
    });
    let scripts = ["RPUSH l a; LRANGE l 0 1", "RPUSH l a; LSET l 0 b; LRANGE l 0 -1"];
    let damage = findings(target, &scripts).remove(1).unwrap();
    assert_eq!(damage.cause.command, "lset");
    assert!(!damage.script.ends_with(" 1\n"), "{damage}");
}

#[test]
fn a_malformed_reply_that_follows_from_a_wrong_one_is_no_cause_of_its_own() {
    let target = || {
        Faulty::new(|call| {
            if call.is("set") && call.has("ex") && call.reply().is_error() {
                let key = call.arg(1);
                let done = call.ask(&[&b"SET"[..], &key, b"odd"]);
                call.answer(done);
            } else if call.is("strlen") && call.on_key("GET", 1) == Reply::Bulk(b"odd".into()) {
                call.raw = Some(b":odd\r\n".into());
            }
        })
    };
    assert_eq!(causes(target(), &["SET k a EX 0; STRLEN k"]), [None]);
    let own = Some("STRLEN (existing key): malformed reply".into());
    assert_eq!(causes(target(), &["SET k odd; STRLEN k"]), [own]);
}

#[test]
fn a_failure_that_joins_an_earlier_one_s_trail_is_shrunk_no_further() {
    let cost = |scripts: &[&str]| {
        let requests = Rc::new(Cell::new(0));
        let counter = requests.clone();
        let target = Faulty::new(move |call| {
            counter.set(counter.get() + usize::from(call.is("getrange")));
            if call.is("getrange") && [b"77".to_vec(), b"-1".to_vec()].contains(&call.arg(3)) {
                call.answer(Reply::Bulk(b"no".into()));
            }
        });
        (causes(target, scripts), requests.get())
    };
    let (first, again) = ("GETRANGE k 5 77", "SET b 1; GETRANGE k 5 77");
    let [(_, once), (causes, twice)] = [cost(&[first]), cost(&[first, again])];
    assert_eq!(causes[0], causes[1]);
    assert!(4 * (twice - once) < once, "{once} requests, then {twice}");
    let (causes, _) = cost(&[first, "GETRANGE k 5 -1"]);
    assert_eq!(causes[1].as_deref(), Some("GETRANGE (negative number): wrong value"));
}

#[test]
fn a_member_that_is_spelt_like_an_option_is_no_part_of_a_cause() {
    let miscounts = |call: &mut Call| {
        if call.is("zadd") && call.has("ch") && *call.reply() == Reply::Integer(0) {
            call.answer(Reply::Integer(1));
        }
    };
    let scripts = ["ZADD z 1 a; ZADD z CH 1 a", "ZADD z 1 NX; ZADD z CH 1 NX"];
    assert_alike(miscounts, &scripts, "ZADD (CH, existing key): wrong value");
}

#[test]
fn an_index_counts_from_the_start_if_it_can() {
    let loses_one = |call: &mut Call| {
        if call.is("lindex") && *call.reply() == Reply::Bulk(b"lost".into()) {
            let ends = ["0", "-1"].map(|at| call.ask(&["LINDEX".into(), call.arg(1), at.into()]));
            if !ends.contains(call.reply()) && call.on_key("LLEN", 1).integer() > Some(9) {
                call.answer(Reply::NullBulk);
            }
        }
    };
    let script = |index| format!("RPUSH l a a a a a lost a a a a; LINDEX l {index}");
    assert_alike(loses_one, &[&script(5), &script(-5)], "LINDEX (existing key): wrong value");
}

#[test]
fn wrong_bookkeeping_in_xinfo_is_not_blamed_for_another_command_s_reply() {
    let target = Faulty::new(|call| {
        let key = call.arg(1);
        if call.is("xtrim") && call.reply().integer() > Some(0) {
            call.ask(&[&b"XSETID"[..], &key, b"1", b"ENTRIESADDED", b"9"]);
        } else if call.is("xlen") && *call.reply() == Reply::Integer(0) {
            let info = call.ask(&[&b"XINFO"[..], b"STREAM", &key]);
            if info.items().contains(&Reply::Integer(9)) {
                call.answer(Reply::Integer(1));
            }
        }
    });
    let cause = causes(target, &["XADD k 1 a a; XTRIM k MAXLEN 0; XLEN k"]).remove(0).unwrap();
    assert!(cause.ends_with("XLEN"), "{cause}");
}

#[test]
fn a_copy_stays_in_its_database_if_it_can() {
    let loses_the_deadline = |call: &mut Call| {
        if call.is("copy") {
            call.on_key("PERSIST", 1);
            call.reply();
            call.ask(&["PEXPIREAT".into(), call.arg(1), "4102444800000".into()]);
        }
    };
    let scripts = ["COPY a b; PTTL b", "COPY a b DB 1; SELECT 1; PTTL b"];
    let scripts = scripts.map(|it| format!("SET a 1 PXAT 4102444800000; {it}"));
    let cause = "COPY (existing key, key: ttl): wrong value in a later PTTL";
    assert_alike(loses_the_deadline, &[&scripts[0], &scripts[1]], cause);
}

#[test]
fn a_failure_that_is_seen_once_after_known_damage_is_in_doubt() {
    let target = Faulty::new(|call| {
        if call.is("hrandfield") {
            call.answer(Reply::Bulk(b"no".into()));
        }
    });
    let mut rig = TargetRig::meet(Box::new(target), None, &|_| false).unwrap();
    let (stop, trails) = (AtomicBool::new(false), Trails::default());
    let mut investigator =
        Investigator { rig: &mut rig, known: Known::default(), trails, stop: &stop };
    let mut known = Known::default();
    let symptom = "wrong value".into();
    let (command, shown_by) = ("hincrby".into(), Some("hgetall".into()));
    known.add(&Cause { command, when: Default::default(), symptom, shown_by });
    for (write, is_in_doubt) in [("HINCRBY k a 1", true), ("HSET k a 1", false)] {
        let plan = script(&format!("{write}\nHRANDFIELD k")).plan;
        let run = investigator.run(plan, Care::Describing, Default::default()).unwrap();
        assert_eq!(run.casts_doubt_on(&run.failures[0], &known), is_in_doubt, "{write}");
    }
}

#[test]
fn a_blocking_command_that_exec_does_not_answer_is_at_fault() {
    let target = Faulty::new(|call| {
        if call.is("exec") && matches!(call.reply().items(), [only] if only.is_null()) {
            *call.reply() = Reply::Array(Vec::new());
        }
    });
    let expected = [Some("BLPOP (in a transaction): blocks".to_owned())];
    assert_eq!(causes(target, &["MULTI; BLPOP k 1; EXEC"]), expected);
}

#[test]
fn a_lost_wake_up_is_not_shrunk_into_a_write_that_is_refused() {
    let target = Faulty::new(|call| {
        if call.is("zunionstore") && call.on_key("TYPE", 3) == Reply::Simple(b"set".into()) {
            call.answer(Reply::Error(b"WRONGTYPE".into()));
        } else if call.is("zunionstore") {
            let size = call.on_key("ZCARD", 3);
            call.answer(size);
        }
    });
    let text = "ZADD y 1 a; #! client 1; BZPOPMIN z 0; #! client 0; ZUNIONSTORE z 1 y";
    let finding = findings(target, &[text]).remove(0).unwrap();
    assert!(finding.script.contains("ZADD"), "{finding}");
}
