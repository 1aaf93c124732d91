//! Each structure against a std collection, with `validate()` after every step.

mod bits;
mod hll;
mod intset;
mod listpack;
mod ops;
mod quicklist;
mod rax;
mod skiplist;
mod stream;
mod table;

use std::fmt::Debug;

use arbitrary::{Arbitrary, Unstructured};
use proptest::prelude::{Strategy, any, prop};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs the test on so many inputs from a fixed seed, and panics with the smallest that fails.
fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        test(input);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

/// Up to `max_len` operations, each decoded from random bytes as the fuzz targets do.
fn sequences<Op: for<'a> Arbitrary<'a> + Debug>(max_len: usize) -> impl Strategy<Value = Vec<Op>> {
    let op = any::<[u64; 4]>().prop_map(|words| {
        let bytes = words.map(u64::to_le_bytes);
        Op::arbitrary(&mut Unstructured::new(bytes.as_flattened())).expect("any bytes make an op")
    });
    prop::collection::vec(op, 0..=max_len)
}
