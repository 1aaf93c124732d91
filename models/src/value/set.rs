//! A set.

use std::collections::BTreeSet;

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug, Default)]
pub struct Set {
    pub members: BTreeSet<Bytes>,
}

impl Type for Set {
    fn is_gone(&self) -> bool {
        self.members.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("SMEMBERS {}", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["intset", "listpack", "hashtable"])
    }

    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
