//! A list.

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug, Default)]
pub struct List {
    pub items: Vec<Bytes>,
}

impl Type for List {
    fn is_gone(&self) -> bool {
        self.items.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("LRANGE {} 0 -1", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["listpack", "quicklist"])
    }

    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
