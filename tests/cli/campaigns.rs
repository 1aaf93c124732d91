//! Digests, shards, baselines and reports.

use respcheck_models::Reply;

use crate::Desk;
use crate::faulty::Call;
use crate::wrong_server::WrongServer;

#[test]
fn the_digest_depends_on_the_seed_and_not_on_jobs_or_shards() {
    let desk = Desk::new();
    let run = |name: &str, more: &str| {
        desk.exits(0, &format!("check --plans 40 --out {name} {more}"));
        desk.report(name)
    };
    let whole = run("whole", "--seed 1 --jobs 1");
    assert_eq!(run("jobs", "--seed 1 --jobs 3")["digest"], whole["digest"]);
    assert_ne!(run("other", "--seed 2")["digest"], whole["digest"]);
    run("0", "--seed 1 --shard 0/2");
    run("1", "--seed 1 --shard 1/2");
    desk.exits(0, "report 0 1 --out merged");
    for field in ["digest", "plans", "commands_checked", "commands"] {
        assert_eq!(desk.report("merged")[field], whole[field]);
    }
}

const HOSTILE: &str = "<script>alert(1)</script>]]>\x1b[2J\x07";

fn hostile_llen(call: &mut Call) {
    if call.is("llen") && *call.reply() == Reply::Integer(0) {
        call.answer(Reply::Bulk(HOSTILE.into()));
    }
}

#[test]
fn a_finding_fails_the_gate_until_it_is_accepted_and_stays_text() {
    let (desk, server) = (Desk::new(), WrongServer::start(hostile_llen));
    let check = |more: &str| format!("check {} --only list --plans 12 {more}", server.url);
    let ran = desk.exits(1, &check("--seed 1 --out a"));
    let texts =
        ["report.json", "report.html", "junit.xml"].map(|name| desk.read(&format!("a/{name}")));
    assert!(
        texts
            .iter()
            .chain([&ran.out])
            .all(|text| text.contains("alert(1)") && !text.contains(['\x1b', '\x07']))
    );
    assert!(!texts[1].contains("<script") && !texts[2].contains("<script"));

    let replay =
        ran.out.lines().find_map(|line| line.strip_prefix("  replay:   respcheck ")).unwrap();
    desk.exits(1, replay);
    desk.exits(
        0,
        &format!("replay a/{}", desk.report("a")["findings"][0]["script"].as_str().unwrap()),
    );

    desk.exits(0, &check("--seed 2 --out b --known known.toml --accept"));
    desk.exits(1, "report a b --out merged");
    assert_eq!(desk.report("merged")["findings"].as_array().unwrap().len(), 1);
    desk.exits(0, &check("--seed 3 --out c --known known.toml"));
    assert_eq!(desk.report("c")["findings"][0]["known"], true);
    desk.exits(1, &check("--seed 1 --known known.toml --strict --fail-fast"));
    assert!(
        desk.exits(0, "check --plans 1 --known known.toml")
            .out
            .contains("No longer reproduces: LLEN")
    );
}

#[test]
fn one_bug_in_two_commands_is_shown_once_with_a_script_for_each() {
    let server = WrongServer::start(|call| {
        if (call.is("lpushx") || call.is("rpushx")) && *call.reply() == Reply::Integer(0) {
            call.answer(Reply::Integer(1));
        }
    });
    let desk = Desk::new();
    let ran =
        desk.exits(1, &format!("check {} --only list --plans 12 --seed 1 --out a", server.url));
    assert!(ran.out.contains("  also in:  RPUSHX\n"), "{}", ran.out);
    assert!(ran.out.contains("1 new finding (and 1 variant), 0 known"), "{}", ran.out);
    assert!(desk.read("a/report.html").contains("Also in <code>RPUSHX</code>"));
    let findings = &desk.report("a")["findings"];
    assert_eq!(findings[1]["like"], findings[0]["cause"]);
    desk.exits(1, &format!("replay a/{} {}", findings[1]["script"].as_str().unwrap(), server.url));
}
