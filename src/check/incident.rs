//! The steps of a plan that only a simulation can take, and their words in a script.

use std::fmt;
use std::str::FromStr;

use crate::log::Fsync;

/// Where a seed is given, it decides the details: which bytes are lost, torn or flipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Incident {
    /// Marks a script as one for the simulator.
    Simulate,
    /// The log's options, from the next start on.
    Log { fsync: Fsync, compact_from: u64, compaction_step: usize },
    /// At most so many of the client's bytes reach the server in a turn.
    Upload(Rate),
    /// The client reads at most so many bytes in a turn.
    Download(Rate),
    /// A connection of its own sends bytes that are not a request.
    Garbage(u64),
    /// The server's loop turn lasts for so many more steps.
    Stall(u32),
    /// The server ends now, and is started again.
    Stop(Ending, u64),
    /// The disk's operation after so many more goes wrong. Several of these take their turns.
    Disk(DiskFault, u32, u64),
}

/// Bytes a turn; `None` is no limit.
pub type Rate = Option<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Shutdown,
    /// The system keeps what was written, synced or not.
    Kill,
    PowerLoss,
    /// A kill, after which one bit of the log is flipped.
    BitFlip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DiskFault {
    Kill,
    PowerLoss,
    ShortWrite,
    Full,
    FailedSync,
}

const POLICIES: [(&str, Fsync); 2] = [("always", Fsync::Always), ("everysec", Fsync::EverySecond)];
const ENDINGS: [(&str, Ending); 4] = [
    ("shutdown", Ending::Shutdown),
    ("kill", Ending::Kill),
    ("power-loss", Ending::PowerLoss),
    ("bit-flip", Ending::BitFlip),
];
const DISK_FAULTS: [(&str, DiskFault); 5] = [
    ("kill", DiskFault::Kill),
    ("power-loss", DiskFault::PowerLoss),
    ("short-write", DiskFault::ShortWrite),
    ("full", DiskFault::Full),
    ("failed-fsync", DiskFault::FailedSync),
];

impl Incident {
    pub fn parse(words: &[&str]) -> Option<Incident> {
        let rate = |word| if word == "all" { Some(None) } else { number(word).map(Some) };
        Some(match *words {
            ["simulate"] => Incident::Simulate,
            ["log", fsync, "compact-from", size, "step", step] => Incident::Log {
                fsync: named(&POLICIES, fsync)?,
                compact_from: number(size)?,
                compaction_step: number::<u32>(step)?.max(1) as usize,
            },
            ["upload", bytes] => Incident::Upload(rate(bytes)?),
            ["download", bytes] => Incident::Download(rate(bytes)?),
            ["garbage", "seed", seed] => Incident::Garbage(number(seed)?),
            ["stall", steps] => Incident::Stall(number(steps)?),
            ["stop", ending, "seed", seed] => {
                Incident::Stop(named(&ENDINGS, ending)?, number(seed)?)
            }
            ["disk", fault, "after", count, "seed", seed] => {
                Incident::Disk(named(&DISK_FAULTS, fault)?, number(count)?, number(seed)?)
            }
            _ => return None,
        })
    }

    /// Plainer incidents that might do the same, for the shrinker.
    pub fn simpler(self) -> Vec<Incident> {
        match self {
            // Less data then does to start a compaction.
            Incident::Log { fsync, compact_from: 101.., compaction_step } => {
                vec![Incident::Log { fsync, compact_from: 100, compaction_step }]
            }
            Incident::Stall(steps) => (1..steps.min(4)).map(Incident::Stall).collect(),
            Incident::Stop(ending, seed) => {
                let endings = ENDINGS
                    .iter()
                    .map(|(_, plainer)| *plainer)
                    .take_while(|&plainer| plainer != ending);
                let seeds = (0..seed.min(4)).map(|seed| Incident::Stop(ending, seed));
                endings.map(|plainer| Incident::Stop(plainer, seed)).chain(seeds).collect()
            }
            Incident::Disk(fault, count, seed) => {
                let counts = (0..count.min(8)).map(|count| Incident::Disk(fault, count, seed));
                counts
                    .chain((0..seed.min(4)).map(|seed| Incident::Disk(fault, count, seed)))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let rate = |rate: Rate| rate.map_or("all".into(), |bytes| bytes.to_string());
        match *self {
            Incident::Simulate => write!(f, "simulate"),
            Incident::Log { fsync, compact_from, compaction_step } => {
                write!(
                    f,
                    "log {} compact-from {compact_from} step {compaction_step}",
                    name(&POLICIES, fsync)
                )
            }
            Incident::Upload(bytes) => write!(f, "upload {}", rate(bytes)),
            Incident::Download(bytes) => write!(f, "download {}", rate(bytes)),
            Incident::Garbage(seed) => write!(f, "garbage seed {seed}"),
            Incident::Stall(steps) => write!(f, "stall {steps}"),
            Incident::Stop(ending, seed) => {
                write!(f, "stop {} seed {seed}", name(&ENDINGS, ending))
            }
            Incident::Disk(fault, count, seed) => {
                write!(f, "disk {} after {count} seed {seed}", name(&DISK_FAULTS, fault))
            }
        }
    }
}

fn number<T: FromStr>(word: &str) -> Option<T> {
    word.parse().ok()
}

fn named<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|(_, value)| *value)
}

fn name<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, listed)| *listed == value).expect("the table lists every value").0
}
