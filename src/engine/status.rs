//! What the engine and the server around it tell each other.

use std::collections::BTreeMap;
use std::sync::mpsc::Sender;

use super::{ClientId, DATABASES};
use crate::resp::MAX_BULK;

pub struct Status {
    pub password: Option<Vec<u8>>,
    /// Settings that CONFIG GET shows and CONFIG SET cannot change.
    pub fixed: BTreeMap<&'static str, String>,
    /// What INFO adds about the process.
    pub facts: Vec<(&'static str, String)>,
    pub connections: u64,
    pub commands: u64,
    pub shutdown_requested: bool,
    pub log: LogStatus,
    /// If set, takes what UNLINK and FLUSH ASYNC remove, to free it while commands go on.
    pub disposal: Option<Sender<Box<dyn Send>>>,
    /// If kept, everything that has run, in order.
    pub trace: Option<Vec<Ran>>,
}

#[derive(Default)]
pub struct LogStatus {
    /// A compaction is asked for or under way.
    pub compacting: bool,
    pub compactions: u64,
    pub size: u64,
}

/// A request that ran, or a wait that ended with a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ran {
    pub client: ClientId,
    pub now: i64,
    pub woken: bool,
}

impl Status {
    /// Frees something large: elsewhere if that is possible, and else at once.
    pub fn dispose_of(&self, garbage: impl Send + 'static) {
        if let Some(disposal) = &self.disposal {
            _ = disposal.send(Box::new(garbage));
        }
    }
}

impl Default for Status {
    fn default() -> Self {
        let fixed = [
            ("appendonly", "no".to_owned()),
            ("databases", DATABASES.to_string()),
            ("maxmemory", "0".to_owned()),
            ("maxmemory-policy", "noeviction".to_owned()),
            ("proto-max-bulk-len", MAX_BULK.to_string()),
            ("save", String::new()),
        ];
        Status {
            password: None,
            fixed: fixed.into(),
            facts: Vec::new(),
            connections: 0,
            commands: 0,
            shutdown_requested: false,
            log: LogStatus::default(),
            disposal: None,
            trace: None,
        }
    }
}
