//! A sorted set.

use std::collections::BTreeMap;

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug, Default)]
pub struct SortedSet {
    pub scores: BTreeMap<Bytes, f64>,
}

impl Type for SortedSet {
    fn is_gone(&self) -> bool {
        self.scores.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("ZRANGE {} 0 -1 WITHSCORES", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["listpack", "skiplist"])
    }

    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
