//! Each plan draws its own few commands, sizes and rates, so that plans differ far more than
//! requests drawn from one fixed mix would.

use respcheck_models::{Family, command};

use super::draft::Draft;
use super::members::{Pool, SHORT_LIMITS};
use super::words::words;
use super::{Entry, FAMILIES, TYPES};

/// The CONFIG names that plans may set.
pub const THRESHOLDS: &[&str] = &[
    "hash-max-listpack-entries",
    "hash-max-listpack-value",
    "set-max-intset-entries",
    "set-max-listpack-entries",
    "set-max-listpack-value",
    "zset-max-listpack-entries",
    "zset-max-listpack-value",
    "list-max-listpack-size",
    "stream-node-max-entries",
    "stream-node-max-bytes",
    "hll-sparse-max-bytes",
];

/// Rates are in percent.
#[derive(Default)]
pub struct Swarm {
    /// The commands to draw from, with their weights.
    pub commands: Vec<(usize, &'static Entry)>,
    /// How many keys a family uses.
    pub keys: usize,
    /// How many elements a key is filled with.
    pub size: usize,
    /// How many more keys may be filled to a large size.
    pub large_fills: usize,
    /// Odd strings have thousands of bytes.
    pub long_strings: bool,
    /// Most values are within a byte of this length.
    pub value_length: Option<usize>,
    pub resp3: bool,
    /// Of numbers that lie on an edge.
    pub edges: usize,
    /// Of keys that are missing or of the wrong type.
    pub strays: usize,
    /// Of keys that the same request has named already.
    pub aliases: usize,
    /// Of writes that are made under WATCH, which then shows whether they count as changes.
    pub watched: usize,
    /// Of empty keys that are filled before use.
    pub refills: usize,
    /// Of filled keys that get a deadline.
    pub deadlines: usize,
    /// Of deadlines that fall within the plan.
    pub short_deadlines: usize,
    /// Of steps after which time passes.
    pub ticks: usize,
    /// Of requests that are malformed.
    pub malformed: usize,
    /// Of requests that are first sent with many values for one of their numbers.
    pub sweeps: usize,
    /// Of members that the key does not hold, besides the usual few.
    pub newcomers: usize,
    /// Of lists of arguments that are as long as a value.
    pub crowds: usize,
    /// Of requests whose keywords are not all upper case.
    pub lower_case: usize,
    /// Of writes that are read back. A read can mend or hide a fault, so a few plans do without.
    pub read_backs: usize,
    /// Blocked clients are left waiting while others go on.
    pub lingering: bool,
}

impl Draft<'_> {
    pub(super) fn draw_swarm(&mut self) {
        let virtual_clock = self.profile.virtual_clock;
        self.swarm = Swarm {
            keys: self.pick(&[1, 1, 2, 2, 3]),
            size: self.pick(&[3, 5, 5, 8, 12]),
            long_strings: self.chance(4),
            value_length: self.chance(8).then(|| self.pick(&SHORT_LIMITS)),
            resp3: self.profile.resp3 && self.chance(35),
            edges: self.pick(&[3, 15, 30, 55]),
            strays: self.pick(&[2, 5, 15, 30]),
            aliases: self.pick(&[8, 12, 12, 40]),
            refills: self.pick(&[90, 90, 70, 25]),
            deadlines: self.pick(&[0, 50, 90, 90]),
            short_deadlines: if virtual_clock { self.pick(&[0, 0, 10]) } else { 0 },
            ticks: if virtual_clock { self.pick(&[0, 3, 15]) } else { 0 },
            malformed: self.pick(&[0, 3, 8, 25]),
            sweeps: self.pick(&[0, 0, 5, 13]),
            lower_case: self.pick(&[0, 0, 20, 80]),
            read_backs: self.weighted(&[(9, 100), (1, 10)]),
            ..Swarm::default()
        };
        self.draw_names();
        self.draw_pool();
    }

    /// Keeps to valid requests on one key, whose members are plain and distinct.
    pub(super) fn calm_down(&mut self) {
        let Swarm { resp3, .. } = self.swarm;
        self.swarm = Swarm {
            keys: 1,
            resp3,
            refills: 100,
            deadlines: 90,
            read_backs: 100,
            ..Swarm::default()
        };
        self.pool = Pool::plain(self.chance(25));
    }

    /// Draws a few of these families, then some of their commands.
    pub(super) fn draw_commands(&mut self, among: &[Family]) {
        let sizes = FAMILIES.iter().filter(|part| among.contains(&part.family));
        let sizes: Vec<_> = sizes.map(|part| (part.share(), part.family)).collect();
        for _ in 0..self.weighted(&[(6, 1), (3, 2), (1, 4)]) {
            let family = self.weighted(&sizes);
            self.add_commands(family);
        }
        for (family, percent) in
            [(Family::Generic, 20), (Family::Transactions, 10), (Family::Connection, 3)]
        {
            if self.profile.families.contains(&family) && self.chance(percent) {
                self.add_commands(family);
            }
        }
        // A transaction needs something to queue.
        if self
            .swarm
            .commands
            .iter()
            .all(|(_, entry)| family_of(entry) == Some(Family::Transactions))
        {
            let mut types = among.to_vec();
            types.retain(|family| TYPES.contains(family));
            let family = self.pick(if types.is_empty() { &TYPES } else { &types });
            self.add_commands(family);
        }
    }

    /// The family's commands that the target has and may be sent.
    pub(super) fn entries_of(&self, family: Family) -> Vec<&'static Entry> {
        let entries =
            FAMILIES.iter().filter(|part| part.family == family).flat_map(|part| part.commands);
        let mut entries: Vec<_> =
            entries.filter(|entry| !self.profile.missing.contains(entry.0)).collect();
        entries.retain(|entry| self.profile.owned || !entry.0.starts_with("flush"));
        entries
    }

    pub(super) fn add_commands(&mut self, family: Family) {
        let mut entries = self.entries_of(family);
        self.shuffle(&mut entries);
        // Weights rank a family's own commands. On average they weigh as much as any other's.
        let (all, total) = (entries.len(), entries.iter().map(|entry| entry.1).sum::<usize>());
        entries.truncate(self.pick(&[all, all, all / 2, all / 4]).max(3));
        for entry in entries {
            let skew = self.pick(&[1, 1, 2, 4]);
            self.swarm.commands.push((entry.1 * skew * 100 * all / total, entry));
        }
    }

    /// Lowers the thresholds of the plan's types, so that a few elements cross them.
    pub fn lower_thresholds(&mut self) {
        if !self.profile.thresholds {
            return;
        }
        let families: Vec<_> =
            self.swarm.commands.iter().filter_map(|(_, entry)| family_of(entry)).collect();
        for &name in THRESHOLDS {
            let (users, values): (&[Family], &[i64]) = match name {
                "list-max-listpack-size" => (&[Family::List], &[1, 2, 3, 4, 5, 8, 0, -1]),
                "stream-node-max-entries" => (&[Family::Stream], &[1, 2, 3, 5, 0]),
                "stream-node-max-bytes" => (&[Family::Stream], &[4096, 100, 200, 0]),
                "hll-sparse-max-bytes" if self.profile.virtual_clock => {
                    (&[Family::HyperLogLog], &[0, 20, 30, 60, 200])
                }
                // Below 40, PFADD can crash Redis 7.2 to 8.8 and Valkey: see the regression
                // sparse-limit-below-a-short-sketch. No cause could tell that from another crash.
                "hll-sparse-max-bytes" => (&[Family::HyperLogLog], &[40, 40, 60, 200]),
                "hash-max-listpack-entries" => (&[Family::Hash], &[0, 1, 2, 4, 7]),
                "hash-max-listpack-value" => (&[Family::Hash], &[64, 1, 3, 10]),
                "zset-max-listpack-entries" => {
                    (&[Family::SortedSet, Family::Geo], &[0, 1, 2, 4, 7])
                }
                "zset-max-listpack-value" => (&[Family::SortedSet], &[64, 1, 3, 10]),
                _ => (&[Family::Set], &[0, 1, 2, 4, 7]),
            };
            let used =
                families.iter().any(|family| users.contains(family) || *family == Family::Generic);
            if (used || families.is_empty()) && self.chance(70) {
                let value = self.pick(values);
                self.send(words!["CONFIG", "SET", name, value]);
            }
        }
    }
}

pub fn family_of(entry: &Entry) -> Option<Family> {
    command(entry.0.as_bytes()).map(|command| command.family)
}
