//! The kinds of plan. Each gets a fixed share of the plan numbers: the costlier, the smaller.

use respcheck_models::{Family, command};

use super::draft::Draft;
use super::ladders::Ladder;
use super::{hyperloglog, scan, tours};

/// The families that have blocking commands.
const BLOCKING: [Family; 3] = [Family::List, Family::SortedSet, Family::Stream];

pub fn draw(g: &mut Draft, number: u64) {
    let profile = g.profile;
    let wants = |family| profile.families.contains(&family);
    let families: Vec<Family> =
        profile.families.iter().copied().filter(|&family| family != Family::Scan).collect();
    let subjects = tours::subjects(&families);
    // The periods are prime, so that every shard gets every kind. A real server runs few plans, so
    // the rare kinds come round sooner; the engine runs many, and waits for no clock.
    let round = |on_server: u64, on_engine: u64| {
        let period = if profile.virtual_clock { on_engine } else { on_server };
        (number % period == period / 2).then_some(number / period)
    };
    let tour = |on_server, on_engine| {
        let turn = round(on_server, on_engine)?.checked_rem(subjects.len() as u64)?;
        Some(subjects[turn as usize])
    };
    // Without an exact count to compare with, a bias shows only in some sixty trials.
    let trials = match profile.redis_hll && profile.redis_estimator {
        _ if families.len() == 1 => round(3, 3),
        true => round(67, 89),
        false => round(23, 23),
    };
    if wants(Family::Scan) && (families.is_empty() || round(11, 43).is_some()) {
        scan::plan(g);
    } else if let Some(round) = trials.filter(|_| wants(Family::HyperLogLog)) {
        hyperloglog::accuracy_plan(g, round);
    } else if families.is_empty() {
        // Nothing was asked for.
    } else if let Some(family) = tour(19, 149) {
        let (least, most) =
            g.weighted(&[(9, (1030, 2600)), (10, (4100, 5500)), (1, (10_001, 10_500))]);
        let size = g.between(least, most) as usize;
        tours::large_values(g, family, size, usize::MAX);
    } else if let Some(family) = tour(29, 31) {
        // Around the default thresholds.
        let size = g.pick(&[64, 100, 128, 128, 128, 200, 256, 512, 512]) + g.between(-3, 3);
        tours::large_values(g, family, size as usize, usize::MAX);
    } else if let Some(family) = tour(37, 101) {
        let length = g.pick(&[300, 1100, 2100, 4200, 5200, 8300, 8300, 17_000]);
        tours::long_members(g, family, length);
    } else if round(41, 151).is_some()
        && let ladders @ [_, ..] = &Ladder::all(profile)[..]
    {
        g.pick(ladders).draw(g);
    } else if round(211, 11).is_some() {
        expiry(g, &families);
    } else if round(13, 7).is_some() {
        several_clients(g, &families);
    } else {
        everyday(g, &families);
    }
}

pub fn draw_concurrent(g: &mut Draft) {
    let mut families = g.profile.families.clone();
    let scans = families.extract_if(.., |family| *family == Family::Scan).count() > 0;
    let subjects = tours::subjects(&families);
    match g.below(400) {
        choice if scans && (choice == 0 || families.is_empty()) => scan::plan(g),
        _ if families.is_empty() => {}
        0..10 if !subjects.is_empty() => {
            let family = g.pick(&subjects);
            tours::large_values(g, family, 130, 40);
        }
        10..80 => expiry(g, &families),
        80..240 => several_clients(g, &families),
        _ => everyday(g, &families),
    }
}

/// One client and small values. Most plans are short, and a few give one value a long history.
fn everyday(g: &mut Draft, families: &[Family]) {
    g.draw_commands(families);
    if g.profile.databases > 1 && g.chance(3) {
        g.select(1);
    }
    if families.contains(&Family::Transactions) && !g.profile.missing.contains("watch") {
        g.swarm.watched = g.weighted(&[(14, 0), (1, 70)]);
    }
    let length = g.weighted(&[(3, 8), (4, 20), (3, 40), (1, 120)]);
    steps(g, length, 1);
}

/// Keys and fields that expire while the plan runs. A real clock is waited for once.
fn expiry(g: &mut Draft, families: &[Family]) {
    g.draw_commands(families);
    (g.swarm.deadlines, g.swarm.short_deadlines) = (90, 80);
    if g.profile.virtual_clock {
        g.swarm.ticks = 30;
        return steps(g, 30, 1);
    }
    (g.swarm.keys, g.swarm.lingering) = (4, false);
    steps(g, 10, 1);
    g.pass_time();
    (g.swarm.short_deadlines, g.swarm.refills) = (0, 0);
    steps(g, 20, 1);
}

/// Clients that take turns on the same few keys, while others wait for them.
fn several_clients(g: &mut Draft, families: &[Family]) {
    let mut blocking = families.to_vec();
    blocking.retain(|family| BLOCKING.contains(family));
    let blocks = !blocking.is_empty() && g.chance(75);
    g.draw_commands(if blocks { &blocking } else { families });
    if blocks {
        (g.swarm.lingering, g.swarm.refills, g.swarm.size) = (true, 20, 2);
        for (weight, entry) in &mut g.swarm.commands {
            *weight *= if command(entry.0.as_bytes()).is_some_and(|command| command.blocks) {
                6
            } else {
                1
            };
        }
    }
    for family in [Family::Transactions, Family::Generic] {
        if families.contains(&family) && g.chance(50) {
            g.add_commands(family);
        }
    }
    let clients = 2 + g.below(2);
    steps(g, 30, clients);
}

fn steps(g: &mut Draft, count: usize, clients: usize) {
    // Thresholds mostly move before there are values, and sometimes under them.
    let lowers_at = match g.below(100) {
        0..70 => None,
        70..96 => Some(0),
        _ => Some(g.below(count)),
    };
    for index in 0..count {
        if g.is_spent() {
            break;
        }
        if lowers_at == Some(index) {
            g.lower_thresholds();
        }
        if clients > 1 && g.chance(50) {
            g.client = g.below(clients);
        }
        g.step();
    }
}
