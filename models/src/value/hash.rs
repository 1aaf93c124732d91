//! A hash.

use std::collections::BTreeMap;

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug, Default)]
pub struct Hash {
    pub fields: BTreeMap<Bytes, Bytes>,
}

impl Type for Hash {
    fn is_gone(&self) -> bool {
        self.fields.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("HGETALL {}", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["listpack", "hashtable"])
    }

    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
