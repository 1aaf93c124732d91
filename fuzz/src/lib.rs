//! One oracle for each fuzz target. `cargo test` runs the same ones on the kept corpora.

mod encode;
pub mod glob;
pub mod hyperloglog;
pub mod log;
pub mod plans;
pub mod reply_parser;
pub mod request_parser;
pub mod script_parser;
pub mod structures;

use arbitrary::{Arbitrary, Unstructured};

/// An oracle checks everything after each step, so long sequences would crowd out new ones.
const MAX_OPS: usize = 200;

fn run_ops<Op: for<'a> Arbitrary<'a>>(data: &[u8], oracle: fn(&[Op])) {
    let mut data = Unstructured::new(data);
    let ops =
        std::iter::from_fn(|| if data.is_empty() { None } else { Op::arbitrary(&mut data).ok() });
    oracle(&ops.take(MAX_OPS).collect::<Vec<_>>());
}

/// Cuts `data` into pieces whose sizes its first byte decides, and leaves that byte out.
fn pieces(data: &[u8]) -> Vec<&[u8]> {
    let Some((&seed, mut rest)) = data.split_first() else { return Vec::new() };
    let sizes = (1..).map(|turn: usize| 1 + usize::from(seed) * turn % (1 + usize::from(seed) / 4));
    sizes
        .map_while(|size| (!rest.is_empty()).then(|| rest.split_off(..size.min(rest.len())))?)
        .collect()
}
