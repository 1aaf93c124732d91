//! Laws and round trips, on seeded random inputs.

mod float;
mod geohash;
mod glob;
mod hll;
mod ranks;
mod resp;
mod script;
mod set_algebra;

use quickcheck::{Gen, QuickCheck, Testable};

/// Tries a law on a thousand inputs from a fixed seed, and panics with the smallest that breaks it.
fn check(law: impl Testable) {
    QuickCheck::new().rng(Gen::from_size_and_seed(40, 1)).tests(1000).quickcheck(law);
}
