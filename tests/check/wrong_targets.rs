//! Each kind of wrongness is caught, blamed on the right command, and shrunk.

use std::cell::Cell;
use std::io;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use respcheck::internals::check::replay::replay;
use respcheck::internals::check::rig::TargetRig;
use respcheck::internals::check::target::catch_panic;
use respcheck::{Baseline, Campaign, Embedded, Family, Finding, Target, Tenure};
use respcheck_models::Reply;

use crate::faulty::{Call, Faulty};
use crate::{campaign, commands, script};

/// The first finding, which must be short, must fail again, and must pass on the correct engine.
fn catch(family: Family, fault: fn(&mut Call)) -> Finding {
    let summary =
        Campaign { fail_fast: true, ..campaign(&[family], 3000) }.run(Faulty::new(fault)).unwrap();
    let finding = summary.findings.first().expect("the fault was not caught").clone();
    assert!(commands(&finding).len() <= 5, "{finding}");
    let findings = |mut rig: TargetRig| {
        replay(
            &mut rig,
            &script(&finding.to_string()),
            &Baseline::default(),
            &AtomicBool::new(false),
        )
        .unwrap()
        .findings
    };
    let wrong = TargetRig::meet(Box::new(Faulty::new(fault)), None, &|_| false).unwrap();
    assert_eq!(
        findings(wrong).first().map(|again| &again.cause),
        Some(&finding.cause),
        "{finding}"
    );
    assert!(findings(TargetRig::of_engine()).is_empty(), "{finding}");
    finding
}

#[test]
fn an_off_by_one_rank() {
    let finding = catch(Family::SortedSet, |call| {
        if call.is("zrank")
            && let Reply::Integer(rank @ 1..) = call.reply()
        {
            *rank -= 1;
        }
    });
    assert_eq!((&*finding.cause.command, &*finding.expected, &*finding.got), ("zrank", "1", "0"));
}

#[test]
fn a_lost_ttl_is_blamed_on_the_write() {
    let finding = catch(Family::String, |call| {
        if call.is("append") && matches!(call.reply(), Reply::Integer(_)) {
            call.on_key("PERSIST", 1);
        }
    });
    assert_eq!(finding.cause.command, "append");
    assert!(
        finding.cause.when.contains("key: ttl") && finding.cause.shown_by.is_some(),
        "{finding}"
    );
    assert!(
        finding.script.contains(" 3600") || finding.script.contains(" 4102444800"),
        "{finding}"
    );
}

#[test]
fn a_skipped_scan_element() {
    let finding = catch(Family::Scan, |call| {
        if call.is("sscan")
            && call.arg(2) != b"0"
            && let Reply::Array(page) = call.reply()
            && let Reply::Array(members) = &mut page[1]
        {
            members.pop();
        }
    });
    assert_eq!(finding.cause.command, "sscan");
}

#[test]
fn a_bias_of_one_percent_shows_over_many_sets() {
    let biased = Faulty::new(|call| {
        if call.is("pfcount")
            && let Reply::Integer(count) = call.reply()
        {
            *count += *count / 100;
        }
    });
    // Only Redis and Valkey are held to an exact count.
    let dialect = Some("other".parse().unwrap());
    let summary = Campaign { dialect, ..campaign(&[Family::HyperLogLog], 45) }.run(biased).unwrap();
    let is_bias = |finding: &Finding| finding.cause.symptom == "biased estimates";
    assert!(summary.findings.iter().any(is_bias), "{summary}");
}

#[test]
fn a_repeated_random_member() {
    let finding = catch(Family::Set, |call| {
        if call.is("srandmember")
            && call.integer(2) > Some(0)
            && let Reply::Array(members) = call.reply()
            && members.len() > 1
        {
            members[1] = members[0].clone();
        }
    });
    assert_eq!(finding.cause.command, "srandmember");
    assert_eq!(commands(&finding).len(), 2, "{finding}");
}

#[test]
fn each_way_of_breaking_the_conversation() {
    type Fault = fn(&mut Call);
    let faults: [(&str, Fault); 5] = [
        ("crash", |call| call.crashes = call.is("lrem")),
        ("dropped connection", |call| call.hangs_up = call.is("lrem")),
        ("hang", |call| call.raw = call.is("lrem").then(Vec::new)),
        ("malformed reply", |call| call.raw = call.is("lrem").then(|| b":1x\r\n".into())),
        ("extra reply", |call| call.raw = call.is("lrem").then(|| b":0\r\n:0\r\n".into())),
    ];
    for (symptom, fault) in faults {
        let finding = catch(Family::List, fault);
        assert_eq!((&*finding.cause.command, &*finding.cause.symptom), ("lrem", symptom));
        assert_eq!(commands(&finding).len(), 1, "{finding}");
    }
}

#[test]
fn a_fault_that_comes_and_goes_says_so() {
    let calls = Cell::new(0);
    let target = Faulty::new(move |call| {
        if call.is("strlen")
            && let Reply::Integer(length) = call.reply()
        {
            calls.set(calls.get() + 1);
            *length += i64::from(calls.get() % 3 == 0);
        }
    });
    let summary =
        Campaign { fail_fast: true, ..campaign(&[Family::String], 500) }.run(target).unwrap();
    let text = summary.findings[0].to_string();
    assert!(text.contains("Fails only sometimes") && text.contains("#! tries"), "{text}");
}

/// The engine, with a panic or a broken invariant once it has been sent some bytes.
struct Unsound {
    engine: Embedded,
    panics: bool,
    broken: bool,
}

impl Target for Unsound {
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()> {
        self.broken |= bytes.to_ascii_uppercase().windows(7).any(|word| word == b"\nLTRIM\r");
        catch_panic(|| assert!(!(self.panics && self.broken), "index out of bounds"))
            .map_err(io::Error::other)?;
        self.engine.send(client, bytes)
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
        self.engine.receive(client, into, patience)
    }

    fn disconnect(&mut self, client: usize) {
        self.engine.disconnect(client);
    }

    fn tenure(&self) -> Tenure {
        Tenure::Disposable
    }

    fn restart(&mut self) -> io::Result<()> {
        self.broken = false;
        self.engine.restart()
    }

    fn virtual_time(&self) -> Option<i64> {
        self.engine.virtual_time()
    }

    fn advance(&mut self, millis: i64) -> io::Result<()> {
        self.engine.advance(millis)
    }

    fn validate(&mut self) -> Result<(), String> {
        if self.broken { Err("a block is empty".into()) } else { Ok(()) }
    }
}

#[test]
fn a_panic_and_a_broken_invariant_are_findings() {
    for (panics, symptom, said) in
        [(true, "crash", "index out of bounds"), (false, "broken invariant", "a block is empty")]
    {
        let target = Unsound { engine: Embedded::default(), panics, broken: false };
        let summary =
            Campaign { fail_fast: true, ..campaign(&[Family::List], 500) }.run(target).unwrap();
        let finding = &summary.findings[0];
        assert_eq!((&*finding.cause.command, &*finding.cause.symptom), ("ltrim", symptom));
        assert!(finding.got.contains(said) && commands(finding).len() == 1, "{finding}");
    }
}

#[test]
fn a_crash_in_a_transaction_is_blamed_on_what_was_queued() {
    let mut target = Faulty::new(|call| {
        let is_minus_one = |reply: &Reply| reply.integer() == Some(-1);
        call.crashes = call.is("exec") && call.reply().items().iter().any(is_minus_one);
    });
    target.sees_more = true;
    let campaign = campaign(&[Family::List, Family::Transactions], 3000);
    let summary = Campaign { fail_fast: true, ..campaign }.run(target).unwrap();
    let cause = &summary.findings[0].cause;
    assert!(cause.command != "exec" && cause.when.contains("in a transaction"), "{cause}");
}
