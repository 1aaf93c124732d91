//! The simulator, proved on servers that are wrong on purpose.

mod wrong_servers;

use std::sync::atomic::AtomicBool;

use respcheck::internals::check::cause::Known;
use respcheck::internals::check::replay::replay;
use respcheck::internals::check::rig::Rig;
use respcheck::internals::check::run::{Care, Conditions};
use respcheck::internals::check::script::Script;
use respcheck::internals::sim::{Real, Server, Simulator};
use respcheck::{Baseline, Campaign, Family, Finding, Limit, Summary};
use wrong_servers::*;

fn campaign(families: &[Family], plans: u64) -> Campaign {
    Campaign {
        families: families.to_vec(),
        limit: Limit::Plans(plans),
        fail_fast: true,
        ..Campaign::default()
    }
}

fn replay_on(server: impl Server, script: &str) -> Summary {
    let script = Script::parse(script.as_bytes()).unwrap();
    replay(&mut Simulator::new(server), &script, &Baseline::default(), &AtomicBool::new(false))
        .unwrap()
}

/// The first finding. Its script must be short, fail again in the same way, and pass on the real server.
fn catch(server: impl Server + Copy, families: &[Family], symptom: &str) -> Finding {
    let summary = campaign(families, 2000).run_alone(&mut Simulator::new(server)).unwrap();
    let finding = summary.findings.into_iter().next().expect("the fault is found");
    assert_eq!(finding.cause.symptom, symptom, "{finding}");
    assert!(finding.script.lines().count() <= 10, "{finding}");
    let again = replay_on(server, &finding.script).findings;
    assert_eq!((&again[0].expected, &again[0].got), (&finding.expected, &finding.got));
    assert!(replay_on(Real, &finding.script).findings.is_empty(), "{finding}");
    finding
}

#[test]
fn a_reply_before_the_fsync_is_caught() {
    let finding = catch(RepliesBeforeFsync, &[Family::String], "wrong data after a restart");
    assert!(finding.script.contains("power-loss"), "{finding}");
}

#[test]
fn a_rename_without_a_folder_sync_is_caught() {
    let finding = catch(SkipsFolderSync, &[Family::Set], "wrong data after a restart");
    assert!(finding.script.contains("power-loss"), "{finding}");
}

#[test]
fn a_transaction_logged_in_two_pieces_is_caught() {
    let finding = catch(LogsInTwoPieces, &[Family::Transactions], "wrong data after a restart");
    assert!(finding.script.to_uppercase().contains("EXEC"), "{finding}");
}

#[test]
fn a_lost_wake_up_is_caught() {
    catch(ForgetsWaiters, &[Family::List], "lost wake-up");
}

#[test]
fn the_real_server_survives_every_kind_of_fault() {
    let summary = campaign(&Family::ALL, 100).run_alone(&mut Simulator::new(Real)).unwrap();
    assert!(summary.findings.is_empty(), "{}", summary.findings[0]);
    assert_eq!(summary.faults.len(), 23, "{:?}", summary.faults);
    assert!(summary.simulated_seconds > 0.0);
}

#[test]
fn equal_seeds_give_equal_runs() {
    let digest = |seed| {
        let campaign = Campaign { seed, ..campaign(&Family::ALL, 5) };
        campaign.run_alone(&mut Simulator::new(Real)).unwrap().digest
    };
    assert_eq!(digest(1), digest(1));
    assert_ne!(digest(1), digest(2));
}

#[test]
fn plans_read_back_from_their_scripts() {
    for number in 0..50 {
        let script = Script::new(Simulator::new(Real).plan(0, number));
        assert_eq!(Script::parse(script.to_string().as_bytes()).unwrap(), script);
    }
}

/// Which entry was given back last decides the order of a claim, and no read shows it.
#[test]
fn a_lost_write_that_no_audit_shows_is_no_finding() {
    let script = "XADD k 1 a 1\nXADD k 2 a 1\nXGROUP CREATE k g 0\nXREADGROUP GROUP g c STREAMS k >\n\
                  XNACK k g FAIL IDS 1 1\nXNACK k g FAIL IDS 1 2\n#! disk kill after 0 seed 0\n\
                  XNACK k g FAIL IDS 1 1\nXREADGROUP GROUP g c CLAIM 1 STREAMS k >";
    let summary = replay_on(Real, script);
    assert!(summary.findings.is_empty(), "{}", summary.findings[0]);
    assert_eq!(summary.commands["xreadgroup"], 2);
}

#[test]
fn a_failed_write_need_not_wake_a_reader_for_an_error_about_another_key() {
    let script = "XADD k 1 a 1\nXREAD BLOCK 10 STREAMS k k2 1 1\n#! client 1\nSET k2 a\nHSET k 1 1";
    let script = Script::parse(script.as_bytes()).unwrap();
    let (known, stop) = (Known::default(), AtomicBool::new(false));
    let run =
        Simulator::new(Real).run(script.plan, Conditions::new(&known, Care::Exploring, &stop));
    assert!(run.unwrap().failures.is_empty());
}
