//! A stream.

use std::collections::BTreeMap;

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub entries: BTreeMap<(u64, u64), Vec<Bytes>>,
}

impl Type for Stream {
    fn is_gone(&self) -> bool {
        false
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("XRANGE {} - +", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["stream"])
    }

    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
