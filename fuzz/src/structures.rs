//! Operation sequences on each structure, with the property tests' oracles.

use arbitrary::{Arbitrary, Unstructured};

#[path = "../../tests/structures/ops/mod.rs"]
pub mod ops;

/// Every step validates the whole structure, so long sequences would crowd out new ones.
const MAX_OPS: usize = 200;

pub fn check(data: &[u8]) {
    let Some((structure, data)) = data.split_first() else { return };
    match structure % 9 {
        0 => run(data, ops::bits::run),
        1 => run(data, ops::hll::run),
        2 => run(data, ops::intset::run),
        3 => run(data, ops::listpack::run),
        4 => run(data, ops::quicklist::run),
        5 => run(data, ops::rax::run),
        6 => run(data, ops::skiplist::run),
        7 => run(data, ops::stream::run),
        _ => run(data, ops::table::run),
    }
}

fn run<Op: for<'a> Arbitrary<'a>>(data: &[u8], oracle: fn(&[Op])) {
    let mut data = Unstructured::new(data);
    let ops =
        std::iter::from_fn(|| if data.is_empty() { None } else { Op::arbitrary(&mut data).ok() });
    oracle(&ops.take(MAX_OPS).collect::<Vec<_>>());
}
