//! What plans must hold, whatever a target makes of them.

use std::collections::{BTreeMap, HashSet};

use respcheck::internals::check::generate::{is_costly, is_drill, plan, probes};
use respcheck::internals::check::plan::Step;
use respcheck::internals::check::profile::Profile;

/// A core runs about 10,000 plans in 30 seconds, in which each command must be judged 100 times.
#[test]
fn every_command_is_drawn_often_and_none_is_costly() {
    let mut drawn: BTreeMap<_, _> =
        respcheck_models::commands().map(|command| (command.name, 0)).collect();
    for number in 0..2000 {
        for step in plan(0, number, &Profile::embedded()) {
            assert!(!is_costly(step.argv()), "plan {number}");
            step.command()
                .into_iter()
                .for_each(|command| *drawn.entry(command.name).or_default() += 1);
        }
    }
    drawn.retain(|_, times| *times < 20);
    assert!(drawn.is_empty(), "{drawn:?}");
}

#[test]
fn a_borrowed_server_is_never_flushed() {
    let families = vec![respcheck::Family::Connection];
    let profile = Profile { families, owned: false, ..Profile::embedded() };
    let steps: Vec<Step> = (0..50).flat_map(|number| plan(0, number, &profile)).collect();
    let names: Vec<_> =
        steps.iter().filter_map(Step::command).map(|command| command.name).collect();
    assert!(names.contains(&"dbsize"));
    assert!(!names.iter().any(|name| name.starts_with("flush")));
}

#[test]
fn long_members_never_come_in_thousands() {
    // On the engine, every 101st plan has members of kilobytes.
    for number in (50..70_000).step_by(101).chain([728_260]) {
        for step in plan(1_312_976_831, number, &Profile::embedded()) {
            let bytes: usize = step.argv().iter().map(Vec::len).sum();
            assert!(bytes < 32 << 20, "plan {number} has a request of {bytes} bytes");
        }
    }
}

#[test]
fn a_string_s_length_is_never_taken_for_a_count_of_members() {
    let profile = Profile { virtual_clock: false, ..Profile::embedded() };
    for number in (1700..1800).chain([2745, 3543, 21_517, 26_343]) {
        let longest = plan(602, number, &profile).iter().map(|step| step.argv().len()).max();
        assert!(longest < Some(50_000), "plan {number} has {longest:?} arguments");
    }
}

#[test]
fn every_seed_drills_each_probe_once_in_an_order_of_its_own() {
    let profile = Profile { families: vec![respcheck::Family::List], ..Profile::embedded() };
    let drills = |seed| {
        let plans = (0..1000).map(|number| plan(seed, number, &profile));
        Vec::from_iter(plans.filter(|plan| is_drill(plan)))
    };
    let (first, second) = (drills(1), drills(2));
    let name = |probe: &str| probe.rsplit("; ").next()?.split(' ').next().map(str::to_owned);
    let commands = probes().filter_map(|it| respcheck_models::command(name(it)?.as_bytes()));
    let count = commands.filter(|command| command.family == respcheck::Family::List).count();
    assert_eq!(HashSet::<_>::from_iter(&first).len(), count);
    assert_eq!(HashSet::<_>::from_iter(&first), HashSet::from_iter(&second));
    assert!(first.len() == count && first != second);
}

#[test]
fn every_seed_climbs_each_ladder_early() {
    use respcheck::Family::{List, Transactions};
    let profile = Profile { families: vec![List, Transactions], ..Profile::embedded() };
    for seed in 1..4 {
        let plans = Vec::from_iter((0..150).map(|number| plan(seed, number, &profile)));
        let sends = |name: &str, is_wanted: &dyn Fn(&[Vec<u8>]) -> bool| {
            let mut requests = plans.iter().flatten().map(Step::argv);
            requests.any(|argv| argv.len() > 1 && argv[0] == name.as_bytes() && is_wanted(argv))
        };
        for rung in ["-7", "128", "1024", "32768", "9007199254740992"] {
            for name in ["LINDEX", "LPOP", "LREM", "LSET", "LTRIM"] {
                let has_rung =
                    |argv: &[Vec<u8>]| argv.get(2).is_some_and(|it| it == rung.as_bytes());
                assert!(sends(name, &has_rung), "seed {seed} lacks {name} with {rung}");
            }
        }
        assert!(sends("LPOP", &|argv| argv.iter().any(|it| it == b"RANK")), "seed {seed}");
        assert!(sends("LLEN", &|argv| argv[1].len() > 4096), "seed {seed} has no long key");
        let is_long = |plan: &Vec<Step>| {
            let mut stretches = plan.split(|step| step.argv() == [b"MULTI"]).skip(1);
            stretches.any(|it| it.iter().position(|step| step.argv() == [b"EXEC"]) > Some(1000))
        };
        assert!(plans.iter().any(is_long), "seed {seed} has no long transaction");
    }
}
