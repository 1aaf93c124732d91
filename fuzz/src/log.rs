//! Writes, compactions, restarts and damage to the log, with the log tests' oracle.

#[path = "../../tests/log/memory.rs"]
pub mod memory;
#[path = "../../tests/log/ops.rs"]
pub mod ops;
#[path = "../../tests/log/store.rs"]
pub mod store;

pub fn check(data: &[u8]) {
    super::run_ops(data, ops::run);
}
