//! Operation sequences on each structure, with the property tests' oracles.

use super::run_ops;

#[path = "../../tests/structures/ops/mod.rs"]
pub mod ops;

pub fn check(data: &[u8]) {
    let Some((structure, data)) = data.split_first() else { return };
    match structure % 9 {
        0 => run_ops(data, ops::bits::run),
        1 => run_ops(data, ops::hll::run),
        2 => run_ops(data, ops::intset::run),
        3 => run_ops(data, ops::listpack::run),
        4 => run_ops(data, ops::quicklist::run),
        5 => run_ops(data, ops::rax::run),
        6 => run_ops(data, ops::skiplist::run),
        7 => run_ops(data, ops::stream::run),
        _ => run_ops(data, ops::table::run),
    }
}
