//! What plans may ask of a target. With the seed and the plan's number, it decides the plan.

use std::collections::BTreeSet;

use respcheck_models::Family;

#[derive(Clone, Debug)]
pub struct Profile {
    /// The families to explore. Read-back uses other families' commands as well.
    pub families: Vec<Family>,
    /// Lower-case names of the commands that the target lacks.
    pub missing: BTreeSet<String>,
    /// The clock moves only when the plan says so.
    pub virtual_clock: bool,
    /// CONFIG SET moves the encoding thresholds.
    pub thresholds: bool,
    /// How many separate keyspaces SELECT reaches.
    pub databases: usize,
    pub resp3: bool,
    /// HyperLogLogs are strings in Redis's format.
    pub redis_hll: bool,
    /// It counts exactly as Redis does, so elements may be made to share a register.
    pub redis_estimator: bool,
    /// It can be told when a client has blocked, so others may act while it waits.
    pub waiters: bool,
    /// respcheck started the target, so FLUSHALL and FLUSHDB harm nobody.
    pub owned: bool,
}

impl Profile {
    /// The embedded engine, which can do everything.
    pub fn embedded() -> Self {
        Profile {
            families: Family::ALL.to_vec(),
            missing: BTreeSet::new(),
            virtual_clock: true,
            thresholds: true,
            databases: 16,
            resp3: true,
            redis_hll: true,
            redis_estimator: true,
            waiters: true,
            owned: true,
        }
    }
}
