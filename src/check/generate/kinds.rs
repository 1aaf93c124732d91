//! The kinds of plan. Each gets a fixed share of the plan numbers: the costlier, the smaller.

use respcheck_models::{Family, command};

use super::draft::Draft;
use super::{TYPES, hyperloglog, scan};

/// The families that have blocking commands.
const BLOCKING: [Family; 3] = [Family::List, Family::SortedSet, Family::Stream];

pub fn draw(g: &mut Draft, number: u64) {
    let profile = g.profile;
    let wants = |family| profile.families.contains(&family);
    let families: Vec<Family> =
        profile.families.iter().copied().filter(|&family| family != Family::Scan).collect();
    // The periods are prime, so that every shard gets every kind.
    let every = |period: u64| number % period == period / 2;
    let accuracy_period = if families.len() == 1 { 3 } else { 89 };
    if wants(Family::Scan) && (families.is_empty() || every(43)) {
        scan::plan(g);
    } else if wants(Family::HyperLogLog) && every(accuracy_period) {
        hyperloglog::accuracy_plan(g, number / accuracy_period);
    } else if families.is_empty() {
        // Nothing was asked for.
    } else if every(53) {
        let size = g.between(1000, 2500) * g.pick(&[1, 1, 1, 2]);
        large_values(g, &families, size);
    } else if every(13) {
        let size = g.pick(&[64, 100, 128, 128, 128, 200, 256, 512]) + g.between(-3, 3);
        large_values(g, &families, size);
    } else if every(if profile.virtual_clock { 11 } else { 211 }) {
        expiry(g, &families);
    } else if every(if profile.virtual_clock { 7 } else { 17 }) {
        several_clients(g, &families);
    } else {
        everyday(g, &families);
    }
}

pub fn draw_concurrent(g: &mut Draft) {
    let mut families = g.profile.families.clone();
    let scans = families.extract_if(.., |family| *family == Family::Scan).count() > 0;
    match g.below(400) {
        choice if scans && (choice == 0 || families.is_empty()) => scan::plan(g),
        _ if families.is_empty() => {}
        0..10 => large_values(g, &families, 130),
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
    let length = g.weighted(&[(4, 8), (4, 20), (2, 40), (1, 120)]);
    steps(g, length, 1);
}

/// Values around and far past the default thresholds, by their real size.
fn large_values(g: &mut Draft, families: &[Family], size: i64) {
    let mut holders = families.to_vec();
    holders.retain(|family| TYPES.contains(family) || *family == Family::Generic);
    if holders.is_empty() {
        return everyday(g, families);
    }
    g.draw_commands(&holders);
    g.swarm.size = size as usize;
    (g.swarm.large_fills, g.swarm.keys, g.swarm.refills) = (4, g.swarm.keys.min(2), 100);
    (g.swarm.strays, g.swarm.malformed) = (3, 2);
    g.swarm.long_strings = g.chance(30);
    steps(g, 40, 1);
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
        _ if g.swarm.size > 50 && g.chance(80) => None,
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
