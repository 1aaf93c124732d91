//! Ladders: numbers, sizes and lengths, at every rung where code tends to change its way.
//!
//! By chance, an index of exactly 128 meets a value that has one too seldom. So a run's early plans
//! climb every ladder once.

use std::collections::BTreeSet;

use respcheck_models::{Family, command};

use super::draft::{Draft, Drawn};
use super::drills::drilled;
use super::exhibit::{Exhibit, is_string};
use super::numbers::LIMITS;
use super::rota::Rota;
use super::swarm::family_of;
use super::words::{decimal, words};
use super::{Entry, FAMILIES, TYPES, is_costly, typed};
use crate::check::cause::{keyword, plain_time};
use crate::check::profile::Profile;

/// Sizes, and the positions and counts within a value of the last size.
const SIZES: [i64; 16] =
    [16, 32, 44, 64, 100, 127, 128, 129, 255, 256, 257, 512, 513, 1000, 1024, LARGEST as i64];
const LARGEST: usize = 1030;
/// Each entry of a stream takes a request.
const LARGEST_STREAM: usize = 130;
const SMALL: usize = 5;
/// Lengths of members and values.
const LENGTHS: [usize; 7] = [32, 63, 64, 65, 128, 256, 4096];
/// A read costs one request, so it is drawn so many times for each write.
const READS: usize = 3;
/// Where a packed integer or a double runs out, besides [`LIMITS`].
const WIDTHS: [i64; 10] =
    [-129, 4096, 10_000, 32_767, 32_768, -32_768, -32_769, 65_535, 1 << 24, 1 << 53];
/// So many milliseconds outlast a plan.
const LASTING: i64 = 30_000;

/// The keyword before a number, and how far before.
type Place = (Option<&'static str>, usize);

#[derive(Clone, Copy)]
pub enum Ladder {
    /// The numbers in a command's requests, and the options of its kin.
    Numbers(&'static Entry),
    /// Each of a family's commands, on a value of exactly each size.
    Sizes(Family, &'static [i64]),
    /// Each of a family's commands, on members of exactly each length.
    Lengths(Family),
    /// Each of a family's commands and the generic ones, on keys with very long names.
    Names(Family),
    /// A string or a field that counts across each rung.
    Counter(Family),
    /// Ever more requests in one transaction.
    Transaction,
}

impl Ladder {
    /// The ladder that has this plan's number, if one has.
    pub fn of(seed: u64, number: u64, profile: &Profile) -> Option<Ladder> {
        Rota::Ladders.turn(seed, number, || Ladder::all(profile))?.pop()
    }

    pub fn all(profile: &Profile) -> Vec<Ladder> {
        let wants = |family: &Family| profile.families.contains(family);
        let probes = drilled(profile);
        let numbered = FAMILIES.iter().flat_map(|part| part.commands).filter(|entry| {
            let mut words = probes.iter().filter(|it| it.0.name == entry.0).flat_map(|it| &it.1);
            words.any(|word| word.parse::<i64>().is_ok())
        });
        let sizes = |family| SIZES.chunks(4).map(move |sizes| Ladder::Sizes(family, sizes));
        let types = || TYPES.into_iter().filter(wants);
        let transacts = wants(&Family::Transactions) && !profile.missing.contains("multi");
        (numbered.map(Ladder::Numbers))
            .chain(types().flat_map(sizes))
            .chain(types().filter(|&family| !is_string(family)).map(Ladder::Lengths))
            .chain(types().map(Ladder::Names))
            .chain([Family::String, Family::Hash].into_iter().filter(wants).map(Ladder::Counter))
            .chain(transacts.then_some(Ladder::Transaction))
            .collect()
    }

    pub fn draw(self, g: &mut Draft) {
        g.calm_down();
        match self {
            Ladder::Numbers(entry) => numbers(g, entry),
            Ladder::Sizes(family, sizes) => {
                sizes.iter().for_each(|&size| at_size(g, family, size as usize))
            }
            Ladder::Lengths(family) => {
                for length in LENGTHS {
                    g.pad_members(length);
                    (g.swarm.value_length, g.swarm.long_strings) = (Some(length), length > 256);
                    visit(g, &[family], SMALL);
                }
            }
            Ladder::Names(family) => {
                g.lengthen_names();
                visit(g, &[family, Family::Generic], SMALL);
            }
            Ladder::Counter(family) => counter(g, family),
            Ladder::Transaction => transactions(g),
        }
    }
}

fn numbers(g: &mut Draft, entry: &'static Entry) {
    let family = family_of(entry).filter(|family| TYPES.contains(family)).unwrap_or(Family::List);
    g.swarm.commands = vec![(1, entry)];
    for size in [SMALL, if family == Family::Stream { LARGEST_STREAM } else { LARGEST }] {
        g.swarm.size = size;
        let exhibit = Exhibit::exact(g, family, size);
        let mut climbed = BTreeSet::new();
        while let Some(drawn) =
            g.draw_until(entry, |g, drawn| places(g, drawn).any(|it| !climbed.contains(&it.0)))
        {
            if size == SMALL && climbed.is_empty() {
                g.sweep_options(&drawn);
                exhibit.restore(g);
            }
            for (place, at) in Vec::from_iter(places(g, &drawn)) {
                if climbed.insert(place) {
                    climb(g, &drawn, at);
                }
            }
            exhibit.restore(g);
        }
        exhibit.remove(g);
    }
}

/// The numbers of a request that are worth a ladder, with their positions.
fn places(g: &Draft, drawn: &Drawn) -> impl Iterator<Item = (Place, usize)> {
    let (command, argv) = (drawn.command, &drawn.request.argv);
    let is_plain = drawn.is_repeatable() && !command.may_block(argv);
    (1..argv.len()).filter(move |&at| is_plain && is_integer(&argv[at])).filter_map(move |at| {
        let found =
            (1..at).rev().find_map(|before| Some((keyword(command, &argv[before])?, before)));
        // All but the first few of a list have the same place.
        let place = (found.map(|it| it.0), (at - found.map_or(1, |it| it.1)).min(3));
        // Any other count of the keys or fields that follow is only a syntax error.
        let is_a_tally = matches!(place, (Some("FIELDS" | "IDS"), _))
            || argv.get(at + 1).is_some_and(|next| g.keys.find(next).is_some());
        (!is_a_tally).then_some((place, at))
    })
}

fn is_integer(word: &[u8]) -> bool {
    str::from_utf8(word).is_ok_and(|text| text.parse::<i64>().is_ok())
}

/// Sends a request with each rung at this position.
fn climb(g: &mut Draft, drawn: &Drawn, at: usize) {
    let argv = &drawn.request.argv;
    let reach = SMALL as i64 + 2;
    let mut rungs = match g.swarm.size {
        SMALL => Vec::from_iter((-reach..=reach).chain(far_rungs())),
        _ => Vec::from_iter([8, 10, -128].into_iter().chain(SIZES)),
    };
    rungs.retain(|&rung| rung > LASTING || plain_time(drawn.command, argv, at).is_none());
    // Far into a large value, a range's other end would mostly leave it empty.
    let is_range = g.swarm.size > SMALL && argv.get(at + 1).is_some_and(|it| is_integer(it));
    let target = g.written_by(drawn).first().map(|&key| Exhibit::of(g, key, "rung:"));
    for rung in rungs {
        let mut variant = argv.clone();
        variant[at..=at + usize::from(is_range)].fill(decimal(rung));
        if !is_costly(&variant) {
            g.send(variant.clone());
            target.iter().for_each(|it| it.inspect_and_restore(g, &variant));
        }
    }
    target.into_iter().for_each(|it| it.forget(g));
}

fn at_size(g: &mut Draft, family: Family, size: usize) {
    if family != Family::Stream || !(LARGEST_STREAM..LARGEST).contains(&size) {
        (g.swarm.newcomers, g.swarm.crowds) = (50, if size == LARGEST { 100 } else { 10 });
        visit(g, &[family], size);
    }
}

/// Each command of these families meets the same value, which is of the first.
fn visit(g: &mut Draft, families: &[Family], size: usize) {
    let wanted = families.iter().filter(|family| g.profile.families.contains(family));
    let mut deck = Vec::from_iter(wanted.flat_map(|&family| g.entries_of(family)));
    g.shuffle(&mut deck);
    g.swarm.commands = deck.iter().map(|&entry| (1, entry)).collect();
    let crowds = std::mem::take(&mut g.swarm.crowds);
    g.swarm.size = size;
    let exhibit = Exhibit::exact(g, families[0], size);
    g.swarm.crowds = crowds;
    for entry in deck {
        if command(entry.0.as_bytes()).is_some_and(|it| it.writes) {
            g.perform(entry);
            exhibit.restore(g);
        } else {
            (0..READS).for_each(|_| g.perform(entry));
        }
    }
    exhibit.remove(g);
}

fn transactions(g: &mut Draft) {
    let key = g.new_key(Family::String);
    for size in [16, 33, 129, LARGEST] {
        g.send(words!["MULTI"]);
        (0..size).for_each(|_| g.send(words!["INCR", key]));
        g.send(words!["EXEC"]);
    }
}

fn counter(g: &mut Draft, family: Family) {
    let key = g.new_key(family);
    for rung in far_rungs().into_iter().chain(SIZES) {
        let below = rung.saturating_sub(1);
        let requests = if family == Family::Hash {
            let steps = [1, 1, -1, -1, -1].map(|by| words!["HINCRBY", key, "f", by]);
            [vec![words!["HSET", key, "f", below]], steps.into()].concat()
        } else {
            let steps = ["INCR", "INCR", "DECR", "DECR"].map(|name| words![name, key]);
            let leaps = ["INCRBY", "INCRBY", "DECRBY", "DECRBY"].map(|name| words![name, key, 1]);
            [vec![words!["SET", key, below]], steps.into(), leaps.into()].concat()
        };
        requests.into_iter().for_each(|request| g.send(request));
        (typed(family).read)(g, key);
    }
}

fn far_rungs() -> BTreeSet<i64> {
    LIMITS.into_iter().chain(WIDTHS).collect()
}
