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
use std::panic::Location;

use arbitrary::{Arbitrary, Unstructured};
use proptest::prelude::{Strategy, any, prop};
use proptest::test_runner::{Config, FileFailurePersistence, RngSeed, TestRunner};

/// Runs the test on so many inputs, and panics with the smallest that fails. The seed is fixed unless
/// PROPTEST_RNG_SEED gives another. A failure is kept beside the caller's file, and tried first from then on.
#[track_caller]
fn check<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let mut config = Config {
        cases,
        source_file: Some(Location::caller().file()),
        failure_persistence: Some(Box::new(FileFailurePersistence::WithSource("regressions"))),
        ..Config::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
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
