//! A string.

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;

#[derive(Clone, Debug, Default)]
pub struct Str {
    pub bytes: Bytes,
}

impl Type for Str {
    fn is_gone(&self) -> bool {
        false
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("GET {}", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(["int", "embstr", "raw"])
    }

    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}
