//! Baselines excuse their own causes and nothing else.

use std::cell::Cell;
use std::fs;
use std::rc::Rc;

use respcheck::internals::check::survey::Identity;
use respcheck::{Baseline, Campaign, Embedded, Error, Family, Summary};
use respcheck_models::Reply;
use tempfile::NamedTempFile;

use crate::campaign;
use crate::faulty::{Call, Faulty};

fn miscounts(call: &mut Call, options: [&str; 2]) {
    if call.is("zadd")
        && options.iter().all(|option| call.has(option))
        && let Reply::Integer(count) = call.reply()
    {
        *count += 1;
    }
}

fn first_bug(call: &mut Call) {
    miscounts(call, ["gt", "ch"]);
}

fn check(seed: u64, text: &str, fault: fn(&mut Call)) -> Summary {
    let baseline = read(text).unwrap();
    Campaign { seed, baseline, ..campaign(&[Family::SortedSet], 300) }
        .run(Faulty::new(fault))
        .unwrap()
}

fn read(text: &str) -> Result<Baseline, Error> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    Baseline::read(&file)
}

fn accepted() -> String {
    let file = NamedTempFile::new().unwrap();
    let findings = check(0, "", first_bug).findings;
    assert_eq!(Baseline::accept(file.path(), &findings, &[], &Identity::engine()).unwrap(), 1);
    assert_eq!(Baseline::accept(file.path(), &findings, &[], &Identity::engine()).unwrap(), 0);
    fs::read_to_string(file).unwrap()
}

#[test]
fn an_accepted_cause_is_known_on_any_seed_and_hides_no_other() {
    let text = accepted();
    for seed in 1..3 {
        let summary = check(seed, &text, first_bug);
        summary.assert_clean();
        assert_eq!(summary.findings.len(), 1);
    }
    let summary = check(3, &text, |call| {
        first_bug(call);
        miscounts(call, ["xx", "lt"]);
    });
    let new: Vec<_> = summary.new_findings().map(|finding| finding.cause.to_string()).collect();
    assert_eq!(new, ["ZADD (LT, XX): wrong value"]);
    assert_eq!(check(0, &text, |_| {}).stale.len(), 1);
}

#[test]
fn the_entry_of_a_fixed_bug_hides_no_other_with_the_same_cause() {
    let entry = "[[bug]]\ncommand = 'zadd'\nwhen = ['CH', 'GT']\nsymptom = 'wrong value'\n";
    let fixed = format!("{entry}script = 'ZADD k 1 a'\n");
    let summary = check(0, &fixed, first_bug);
    let new = Vec::from_iter(summary.new_findings().map(|finding| finding.cause.clone()));
    assert_eq!((new.len(), &new), (1, &summary.stale));

    let file = NamedTempFile::new().unwrap();
    fs::write(&file, &fixed).unwrap();
    Baseline::accept(file.path(), &summary.findings, &summary.stale, &Identity::engine()).unwrap();
    check(1, &fs::read_to_string(file).unwrap(), first_bug).assert_clean();

    // Passing proves little of a script that fails only sometimes.
    let summary = check(0, &format!("{entry}script = \"#! tries 3\\nZADD k 1 a\"\n"), first_bug);
    assert_eq!((summary.new_findings().count(), summary.stale.len()), (0, 0));
}

#[test]
fn an_entry_that_passes_only_on_a_fresh_server_still_excuses_its_bug() {
    thread_local!(static ADDS: Cell<usize> = const { Cell::new(0) });
    let summary = check(1, &accepted(), |call| {
        ADDS.set(ADDS.get() + usize::from(call.is("zadd")));
        if ADDS.get() > 100 {
            first_bug(call);
        }
    });
    let known = Vec::from_iter(summary.findings.iter().map(|finding| finding.known));
    assert_eq!((known, summary.stale), (vec![true], vec![]));
}

const ENTRY: &str = "[[bug]]\ncommand = 'zadd'\nwhen = ['CH', 'existing key']\nsymptom = 'no error'\nservers = ['redis 7.0-7.4.7']\nscript = '''\nZADD k CH 1 1\n'''\n";

#[test]
fn a_baseline_reads_the_same_however_it_was_saved() {
    let clean = format!("{:?}", read(ENTRY).unwrap()).to_lowercase();
    let causes = |text: &str| {
        Vec::from_iter(read(text).unwrap().entries().iter().map(|entry| entry.cause.clone()))
    };
    for text in [
        ENTRY.replace('\n', "\r\n"),
        format!("\u{feff}{ENTRY}"),
        ENTRY.replace('\n', "\n\n"),
        ENTRY.to_uppercase(),
        ENTRY.to_lowercase(),
        ENTRY.replace("ZADD", "127.0.0.1:6379> ZADD"),
    ] {
        assert_eq!(format!("{:?}", read(&text).unwrap().entries()[0].script.plan.len()), "1");
        assert_eq!(causes(&text), causes(ENTRY), "{text}");
    }
    assert!(clean.contains("(7, 0, 0)..=(7, 4, 7)"));
}

#[test]
fn a_bad_baseline_names_its_fault() {
    for (from, to, said) in [
        ("symptom =", "symptom", "line 4"),
        ("symptom =", "symtom =", "symtom"),
        ("7.0-7.4.7", "seven", "entry 1"),
        ("CH 1 1", "\"a", "script line 1"),
    ] {
        let message = read(&ENTRY.replace(from, to)).unwrap_err().to_string();
        assert!(message.contains(said), "{message}");
    }
}

#[test]
fn each_shipped_entry_has_its_reason_and_is_not_the_engine_s() {
    let baseline = Baseline::shipped();
    assert!(!baseline.entries().is_empty());
    assert!(baseline.entries().iter().all(|entry| entry.reason.is_some()));
    let summary =
        Campaign { baseline, ..campaign(&Family::ALL, 1) }.run(Embedded::default()).unwrap();
    assert!(summary.findings.is_empty() && summary.stale.is_empty(), "an entry names no server");
}

/// These commands take a number with a leading zero.
fn lax(commands: &'static [&str]) -> Faulty {
    Faulty::new(|call| {
        if commands.iter().any(|name| call.is(name))
            && let Some(number) = call.integer(2).filter(|_| call.arg(2).starts_with(b"0"))
        {
            call.argv[2] = number.to_string().into_bytes();
        }
    })
}

#[test]
fn a_habit_of_three_unrelated_commands_is_one_bug_and_accepted_for_all() {
    let run = |baseline, commands| {
        Campaign { baseline, ..campaign(&[Family::List], 400) }.run(lax(commands)).unwrap()
    };
    let new_beside = |accepted: &'static [&str]| {
        let (file, findings) =
            (NamedTempFile::new().unwrap(), run(Baseline::default(), accepted).findings);
        assert_eq!(
            Baseline::accept(file.path(), &findings, &[], &Identity::engine()).unwrap(),
            accepted.len()
        );
        let bugs = findings.iter().filter(|finding| finding.like.is_none()).count();
        let summary = run(Baseline::read(file).unwrap(), &["lindex", "lrange", "lrem", "ltrim"]);
        assert_eq!(summary.findings.len(), 4);
        (bugs, summary.new_findings().count())
    };
    assert_eq!(new_beside(&["lindex", "lrange"]), (2, 2));
    assert_eq!(new_beside(&["lindex", "lrange", "lrem"]), (1, 0));
}

#[test]
fn an_entry_that_fails_only_at_times_is_not_called_stale() {
    let entry = "[[bug]]\ncommand = 'echo'\nsymptom = 'wrong value'\nscript = 'ECHO rare'\n";
    let calls = Cell::new(0);
    let target = Faulty::new(move |call| {
        if call.arg(1) == b"rare" && calls.replace(calls.get() + 1) >= 2 {
            call.answer(Reply::Bulk(b"other".into()));
        }
    });
    let campaign =
        Campaign { baseline: read(entry).unwrap(), ..campaign(&[Family::Connection], 1) };
    let summary = campaign.run(target).unwrap();
    assert_eq!((summary.stale.len(), summary.findings.len()), (0, 1));
}

#[test]
fn an_entry_that_fails_again_and_again_is_replayed_only_a_few_times() {
    const READS: usize = 100;
    let script = format!("SET k rare\n{}", "GETRANGE k 0 77\n".repeat(READS));
    let entry = format!(
        "[[bug]]\ncommand = 'getrange'\nsymptom = 'wrong value'\nscript = '''\n{script}'''"
    );
    let writes = Rc::new(Cell::new(0));
    let counter = writes.clone();
    let target = Faulty::new(move |call| {
        counter.set(counter.get() + usize::from(call.arg(2) == b"rare"));
        if call.is("getrange") && call.arg(3) == b"77" {
            call.answer(Reply::Bulk(b"other".into()));
        }
    });
    let campaign = Campaign { baseline: read(&entry).unwrap(), ..campaign(&[Family::String], 1) };
    assert!(campaign.run(target).unwrap().stale.is_empty());
    assert!((1..READS / 5).contains(&writes.get()), "{} replays", writes.get());
}

#[test]
fn an_everyday_request_that_goes_wrong_only_after_special_steps_is_still_sent() {
    let skipped = |script: &str| {
        let entry = format!(
            "[[bug]]\ncommand = 'scard'\nwhen = ['existing key']\nsymptom = 'malformed reply'\n\
            script = \"{script}\\nSCARD rare\""
        );
        let target = Faulty::new(|call| {
            if call.is("scard") && call.arg(1) == b"rare" {
                call.raw = Some(b":x\r\n".into());
            } else if call.is("sadd") && call.arg(2) == b"miscounted" {
                *call.reply() = Reply::Integer(2);
            }
        });
        let campaign = Campaign { baseline: read(&entry).unwrap(), ..campaign(&[Family::Set], 30) };
        let summary = campaign.run(target).unwrap();
        assert!(summary.stale.is_empty());
        summary.skipped
    };
    assert!(skipped("SADD rare a") > 0);
    assert_eq!(skipped("SADD rare a b\\nSREM rare a"), 0);
    assert_eq!(skipped("SADD rare inf"), 0);
    assert_eq!(skipped("SADD rare miscounted"), 0);
}

#[test]
fn a_fault_on_foreign_data_or_in_a_malformed_request_takes_no_valid_request_out_of_plans() {
    let skipped = |family, command: &str, when: &str, script: &str| {
        let entry = format!(
            "[[bug]]\ncommand = '{command}'\nwhen = [{when}]\nsymptom = 'malformed reply'\n\
            script = \"{script}\""
        );
        let target = Faulty::new(|call| {
            if call.arg(1) == b"rare" && !call.is("zadd") && !call.is("del") {
                call.raw = Some(b":x\r\n".into());
            }
        });
        let campaign = Campaign { baseline: read(&entry).unwrap(), ..campaign(&[family], 30) };
        let summary = campaign.run(target).unwrap();
        assert!(summary.stale.is_empty());
        summary.skipped
    };
    assert!(skipped(Family::Set, "spop", "'extra arguments'", "SPOP rare 1") > 0);
    assert_eq!(skipped(Family::Set, "spop", "'extra arguments'", "SPOP rare 1 1"), 0);
    assert_eq!(
        skipped(Family::Geo, "geodist", "'existing key'", "ZADD rare 1 a\\nGEODIST rare a a"),
        0
    );
}
