//! Tours: every command of one family, on values that are costly to build.
//!
//! Chance alone would take too many such plans to bring each command to such a value. So the
//! families take turns, commands are dealt like cards, and a value that has shrunk is put back.

use respcheck_models::Family;

use super::draft::Draft;
use super::exhibit::Exhibit;
use super::{Entry, TYPES};

/// A family with few commands goes through them again, to about this many steps.
const FEWEST_STEPS: usize = 40;

/// The families that a tour can be about.
pub fn subjects(families: &[Family]) -> Vec<Family> {
    let types: Vec<Family> = TYPES.into_iter().filter(|it| families.contains(it)).collect();
    if types.is_empty() && families.contains(&Family::Generic) { TYPES.into() } else { types }
}

/// A few members, fields and values of about so many bytes each.
pub fn long_members(g: &mut Draft, family: Family, length: usize) {
    let deck = deal(g, family);
    (g.swarm.size, g.swarm.long_strings) = (6, true);
    g.pad_members(length);
    let key = g.new_key(family);
    g.fill(key, 4);
    deck.into_iter().for_each(|entry| g.perform(entry));
}

/// Values of about so many elements, or strings of as many bytes and more.
pub fn large_values(g: &mut Draft, family: Family, size: usize, most_steps: usize) {
    let deck = deal(g, family);
    // Each entry of a stream takes a request.
    let size = if family == Family::Stream && g.chance(80) { size.min(2600) } else { size };
    (g.swarm.size, g.swarm.long_strings) = (size, g.chance(20));
    g.swarm.large_fills = usize::from(family != Family::Stream);
    if g.chance(8) {
        g.lower_thresholds();
    }
    let mut exhibits = vec![Exhibit::new(g, family, size)];
    if matches!(family, Family::Set | Family::SortedSet | Family::Bitmap | Family::HyperLogLog) {
        let other = g.pick(&[size, size * 2 / 3]);
        exhibits.push(Exhibit::new(g, family, other));
    }
    for entry in deck.into_iter().take(most_steps) {
        if g.is_spent() {
            break;
        }
        exhibits.iter_mut().for_each(|exhibit| exhibit.maintain(g));
        g.perform(entry);
    }
    exhibits.into_iter().for_each(|exhibit| exhibit.forget(g));
}

/// Each of the family's commands as often as its weight, and some generic ones, shuffled.
fn deal(g: &mut Draft, family: Family) -> Vec<&'static Entry> {
    (g.swarm.keys, g.swarm.refills, g.swarm.short_deadlines) = (1, 100, 0);
    (g.swarm.strays, g.swarm.malformed, g.swarm.edges) = (3, 2, g.swarm.edges.min(12));
    let [mut deck, mut generic] = [family, Family::Generic].map(|family| {
        let entries = g.entries_of(family).into_iter();
        let wanted = entries.filter(|_| g.profile.families.contains(&family));
        wanted.flat_map(|entry| vec![entry; entry.1]).collect::<Vec<_>>()
    });
    if !deck.is_empty() {
        deck = deck.repeat((FEWEST_STEPS / deck.len()).max(1));
        generic.retain(|_| g.chance(25));
    }
    deck.append(&mut generic);
    g.shuffle(&mut deck);
    g.swarm.commands = deck.iter().map(|&entry| (1, entry)).collect();
    deck
}
