//! Plans that estimate fresh sets of known size, for the accuracy bounds over a whole run.

use crate::check::generate::prelude::*;
use crate::check::plan::Request;

/// From a first round on, one in so many has a set of this size. Together they cost about as much
/// as two sets of a thousand in every round, and even a short run has each but the largest.
const RARE: [(u64, u64, u64); 5] =
    [(129, 2048, 1_000_000), (6, 256, 100_000), (4, 128, 40_000), (2, 32, 10_000), (3, 8, 3000)];

/// `round` counts these plans. Sets of about a thousand show a bias or noise at the least cost.
pub fn accuracy_plan(g: &mut Draft, round: u64) {
    let in_turn = |sizes: &[u64]| sizes[round as usize % sizes.len()];
    let rare = RARE.iter().find(|(first, period, _)| round % period == *first);
    // By default a sketch turns dense at about 1650 elements.
    let last = rare.map_or(in_turn(&[500, 1650, 500, 2000, 500]), |&(.., size)| size);
    let keys = [0; 2].map(|_| g.new_key(Family::HyperLogLog));
    for cardinality in [in_turn(&[1, 10, 100]), 1000, 1000, 1000, 1000, last] {
        g.send(words!["DEL", keys.to_vec()]);
        trial(g, keys, cardinality);
    }
}

/// Adds the set to one key, or in overlapping parts to two that are then merged or counted together.
fn trial(g: &mut Draft, [key, other]: [Key; 2], cardinality: u64) {
    let prefix = format!("{:x}.", g.bits() >> 24);
    let cut = if g.chance(25) { g.below(cardinality as usize) as u64 } else { 0 };
    let mut count = words!["PFCOUNT", key];
    add(g, key, &prefix, cut..cardinality);
    if cut > 0 {
        add(g, other, &prefix, 0..cardinality.min(cut + 50));
        if g.chance(50) && !g.profile.missing.contains("pfmerge") {
            g.send(words!["PFMERGE", key, other]);
        } else {
            count.push(other.name().into());
        }
    }
    g.send_request(Request { estimates: Some(cardinality), ..Request::new(count) });
}

fn add(g: &mut Draft, key: Key, prefix: &str, numbers: std::ops::Range<u64>) {
    const BATCH: u64 = 2000;
    let mut digits = itoa::Buffer::new();
    for first in numbers.clone().step_by(BATCH as usize) {
        let mut request = words!["PFADD", key];
        let batch = first..numbers.end.min(first + BATCH);
        request.extend(batch.map(|number| [prefix, digits.format(number)].concat().into_bytes()));
        g.send(request);
    }
}
