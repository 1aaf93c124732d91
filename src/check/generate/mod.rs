//! Draws plans. A plan is a pure function of the seed, its number and what the target supports.
//!
//! Each family's file only says how to draw its commands' arguments, and how to fill and read a key.
//! All else is shared: which keys and numbers, malformed variants, read-back, clients and the clock.

mod choices;
mod clock;
mod cost;
mod draft;
mod drills;
mod exhibit;
mod keys;
mod kinds;
mod ladders;
mod malformed;
mod members;
mod numbers;
mod patterns;
mod rota;
mod swarm;
mod sweeps;
mod tours;
mod words;

mod bitmap;
mod connection;
mod generic;
mod geo;
mod hash;
mod hyperloglog;
mod list;
mod scan;
mod set;
mod sorted_set;
mod stream;
mod string;
mod transactions;

use arbitrary::Unstructured;
use respcheck_models::{Bytes, Family};

pub use choices::Choices;
pub use cost::{is_costly, waits};
pub use drills::{is_drill, rest_of_drill};
pub use swarm::THRESHOLDS;

use super::plan::Plan;
use super::profile::Profile;
use draft::Draft;
use drills::Drill;
use keys::Key;
use ladders::Ladder;
use words::Words;

pub fn plan(seed: u64, number: u64, profile: &Profile) -> Plan {
    let mut draft = Draft::new(Choices::seeded(seed, number), profile);
    if let Some(drill) = Drill::of(seed, number, profile) {
        drill.draw(&mut draft);
    } else if let Some(ladder) = Ladder::of(seed, number, profile) {
        ladder.draw(&mut draft);
    } else {
        kinds::draw(&mut draft, number);
    }
    draft.finish()
}

/// The same, with a fuzzer's bytes making every choice.
pub fn plan_from_bytes(bytes: &[u8], profile: &Profile) -> Plan {
    let mut choices = Choices::Bytes(Unstructured::new(bytes));
    let number = choices.below(256) as u64;
    let mut draft = Draft::new(choices, profile);
    kinds::draw(&mut draft, number);
    draft.finish()
}

/// A plan for a simulation: small values, and mostly several clients or a moving clock.
pub fn concurrent_plan(seed: u64, profile: &Profile) -> Plan {
    let mut draft = Draft::new(Choices::seeded(seed, 0), profile);
    kinds::draw_concurrent(&mut draft);
    draft.finish()
}

/// A minimal valid use of every command and keyword, to learn what a server lacks. Set-up commands
/// come first, joined by "; ".
pub fn probes() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|part| part.probes).copied()
}

/// A command's lower-case name, its weight within its family, and what draws its arguments.
type Entry = (&'static str, usize, fn(&mut Draft) -> Words);

/// How to work with the keys of a family.
struct Typed {
    /// Sends writes that add about so many elements, or bytes to a string.
    fill: fn(&mut Draft, Key, usize),
    /// Sends reads that show the whole value.
    read: fn(&mut Draft, Key),
    /// Sends cheap reads of a large value: its size, and the parts near this write.
    read_near: fn(&mut Draft, Key, &[Bytes]),
}

struct Part {
    family: Family,
    commands: &'static [Entry],
    probes: &'static [&'static str],
    typed: Option<Typed>,
}

impl Part {
    /// How often plans are about this family: by its number of commands, less where they are simple.
    fn share(&self) -> usize {
        match self.family {
            Family::Connection => 4,
            Family::Stream => 2 * self.commands.len() + 6,
            _ => self.commands.len() + 6,
        }
    }
}

macro_rules! part {
    ($family:ident, $file:ident, $typed:expr) => {
        Part {
            family: Family::$family,
            commands: $file::COMMANDS,
            probes: $file::PROBES,
            typed: $typed,
        }
    };
    ($family:ident, $file:ident) => {
        part!(
            $family,
            $file,
            Some(Typed { fill: $file::fill, read: $file::read, read_near: $file::read_near })
        )
    };
}

static FAMILIES: [Part; 12] = [
    part!(String, string),
    part!(Bitmap, bitmap),
    part!(Hash, hash),
    part!(List, list),
    part!(Set, set),
    part!(SortedSet, sorted_set),
    part!(HyperLogLog, hyperloglog),
    part!(Geo, geo),
    part!(Stream, stream),
    part!(Generic, generic, None),
    part!(Transactions, transactions, None),
    part!(Connection, connection, None),
];

/// The families whose commands make keys.
const TYPES: [Family; 9] = [
    Family::String,
    Family::Hash,
    Family::List,
    Family::Set,
    Family::SortedSet,
    Family::Stream,
    Family::Bitmap,
    Family::HyperLogLog,
    Family::Geo,
];

fn typed(family: Family) -> &'static Typed {
    let part = FAMILIES.iter().find(|part| part.family == family);
    part.and_then(|part| part.typed.as_ref()).expect("only families that make keys have sketches")
}

/// What every family's file needs.
mod prelude {
    pub(super) use respcheck_models::{Bytes, Family};

    pub(super) use super::Entry;
    pub(super) use super::draft::Draft;
    pub(super) use super::keys::Key;
    pub(super) use super::words::{Words, options, words};
}
