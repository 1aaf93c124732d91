//! What a whole campaign promises.

use std::assert_matches;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use respcheck::internals::check::campaign::Jobs;
use respcheck::internals::check::replay::replay;
use respcheck::internals::check::rig::TargetRig;
use respcheck::internals::check::survey::Survey;
use respcheck::{Baseline, Campaign, Embedded, Error, Family, Shard, Summary};
use respcheck_models::Reply;

use crate::faulty::{Call, Faulty};
use crate::{campaign, script};

fn culprits(summary: &Summary) -> Vec<&str> {
    summary.findings.iter().map(|finding| &*finding.cause.command).collect()
}

#[test]
fn the_engine_is_clean_and_lacks_nothing() {
    let summary = campaign(&Family::ALL, 400).run(Embedded::default()).unwrap();
    summary.assert_clean();
    assert_eq!(summary.unsupported, BTreeSet::new());
    assert!(summary.commands_checked > 10_000);
}

#[test]
fn shards_are_disjoint_and_make_up_the_whole() {
    let run = |shard| {
        Campaign { shard, ..campaign(&[Family::Hash, Family::List], 50) }
            .run(Embedded::default())
            .unwrap()
    };
    let digest = |summary: &Summary| u64::from_str_radix(&summary.digest, 16).unwrap();
    let whole = run(Shard::new(0, 1).unwrap());
    let shards = [0, 1, 2].map(|index| run(Shard::new(index, 3).unwrap()));
    assert!(shards.iter().all(|shard| (16..=17).contains(&shard.plans)));
    assert_eq!(
        shards.iter().map(|shard| shard.commands_checked).sum::<u64>(),
        whole.commands_checked
    );
    assert_eq!(shards.iter().map(digest).fold(0, u64::wrapping_add), digest(&whole));
}

#[test]
fn a_run_that_checks_nothing_is_an_error() {
    assert_matches!(
        campaign(&Family::ALL, 0).run(Embedded::default()),
        Err(Error::NothingChecked(_))
    );
}

#[test]
fn what_a_server_lacks_is_listed_and_is_no_finding() {
    let target = Faulty::new(|call| {
        if ["getdel", "config", "object", "hello", "info", "time"].iter().any(|name| call.is(name))
        {
            call.answer(Reply::Error(b"ERR unknown command".into()));
        } else if call.is("set") && call.has("keepttl") {
            call.answer(Reply::Error(b"ERR syntax error".into()));
        }
    });
    let summary = campaign(&[Family::String], 150).run(target).unwrap();
    summary.assert_clean();
    assert!(summary.unsupported.contains("getdel") && summary.unsupported.contains("set KEEPTTL"));
    assert!(summary.commands.contains_key("set") && !summary.commands.contains_key("getdel"));
}

#[test]
fn a_difference_that_runs_through_everything_is_reported_once_and_seen_past() {
    fn simplify(reply: &mut Reply) {
        match reply {
            Reply::Bulk(text) if text.iter().all(u8::is_ascii_alphanumeric) => {
                *reply = Reply::Simple(text.clone())
            }
            Reply::Array(items) => items.iter_mut().for_each(simplify),
            _ => {}
        }
    }
    let target = Faulty::new(|call| {
        simplify(call.reply());
        if call.is("llen")
            && let Reply::Integer(length @ 3..) = call.reply()
        {
            *length += 1;
        }
    });
    assert_eq!(culprits(&campaign(&[Family::List], 150).run(target).unwrap()), ["*", "llen"]);
}

#[test]
fn shallow_bugs_do_not_hide_others_and_each_is_reported_once() {
    let fault = |call: &mut Call| {
        call.crashes = call.is("hstrlen");
        if call.is("hlen")
            && let Reply::Integer(length) = call.reply()
        {
            *length += 1;
        } else if call.is("hdel") && *call.reply() == Reply::Integer(1) {
            call.on_key("PERSIST", 1);
        }
    };
    let summary = campaign(&[Family::Hash], 300).run(Faulty::new(fault)).unwrap();
    assert_eq!(culprits(&summary), ["hdel", "hlen", "hstrlen"], "{summary}");
    assert!(summary.skipped > 0);
}

#[test]
fn a_wake_up_that_the_models_cannot_foresee_is_no_finding() {
    let trimmed_or_not = "XGROUP CREATE k g 0 MKSTREAM
        #! client 1
        XREADGROUP GROUP g c BLOCK 0 STREAMS k >
        #! client 0
        XADD k MAXLEN ~ 0 1 f v";
    let first_in_line_or_not = "XGROUP CREATE k g 0 MKSTREAM
        XGROUP CREATE k2 g 0 MKSTREAM
        #! client 1
        XREADGROUP GROUP g c BLOCK 0 STREAMS k k2 > >
        #! client 2
        XREADGROUP GROUP g d BLOCK 0 STREAMS k >
        #! client 0
        XADD k2 MAXLEN 0 1 f v
        XADD k 1 f v";
    for text in [trimmed_or_not, first_in_line_or_not] {
        let (mut rig, stop) = (TargetRig::of_engine(), Default::default());
        let result = replay(&mut rig, &script(text), &Baseline::default(), &stop);
        assert_matches!(result, Err(Error::Unplayable(_)), "{text}");
    }
}

#[test]
fn a_case_that_ends_a_drill_s_plan_loses_none_of_the_others() {
    // Only drills have these requests, and in this order.
    let target = Faulty::new(|call| {
        let is_drilled = call.is("sismember") && call.arg(1) == b"k";
        if is_drilled && call.arg(2) == [b'x'; 64] {
            call.answer(Reply::Error(b"ERR too long".into()));
        } else if is_drilled && call.arg(2).len() == 9000 {
            call.hangs_up = true;
        } else if is_drilled && call.arg(2) == b"a\r\n" {
            call.answer(Reply::Integer(7));
        }
    });
    let findings = campaign(&[Family::Set], 100).run(target).unwrap().findings;
    let symptoms = Vec::from_iter(findings.iter().map(|it| it.cause.symptom.as_str()));
    assert_eq!(symptoms, ["unexpected error", "wrong value", "dropped connection"]);
}

#[test]
fn a_stand_in_starts_only_while_a_job_is_held_up_by_a_fault() {
    for (crashes, can_start) in [(false, true), (true, true), (true, false)] {
        let started = Arc::new(AtomicBool::new(false));
        let (has_started, crashed) = (started.clone(), Cell::new(false));
        let target = Faulty::new(move |call| {
            call.crashes = crashes && call.is("llen") && call.reply().integer() == Some(2);
            // The first crash is a plan's. The later ones are tries of it.
            if call.crashes && crashed.replace(true) {
                let waits = (0..3000).take_while(|_| !has_started.load(Ordering::Relaxed));
                waits.for_each(|_| thread::sleep(Duration::from_millis(10)));
            }
        });
        let mut first = TargetRig::meet(Box::new(target), None, &|_| true).unwrap();
        let another = |survey: &Survey| {
            started.store(true, Ordering::Relaxed);
            if !can_start {
                return Err(Error::Spawn("no room".into()));
            }
            Ok(Box::new(TargetRig::surveyed(Box::new(Embedded::default()), survey.clone())) as _)
        };
        let jobs =
            Jobs { count: NonZeroUsize::MIN, stand_ins: 1, another: &another, progress: &|_| {} };
        let (summary, error) = campaign(&[Family::List], 60).run_jobs(&mut first, &jobs).unwrap();
        assert!(error.is_none(), "{error:?}");
        assert_eq!(started.load(Ordering::Relaxed), crashes);
        assert_eq!((summary.plans, summary.findings.is_empty()), (60, !crashes));
    }
}
