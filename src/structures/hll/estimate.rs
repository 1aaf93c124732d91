//! The improved estimator of Otmar Ertl, which needs no bias tables at any cardinality.

use multiversion::multiversion;

use super::{REGISTERS, hash::MAX_RANK};

/// All that the estimator needs to know of the registers.
#[derive(Default)]
pub struct Tally {
    empty: u32,
    full: u32,
    /// The sum of 2^(50 - rank) over the ranks from 1 to 50. As an integer it is exact in any order.
    weight: u64,
}

/// Takes all the ranks, in any order.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub fn tally(ranks: &[u8]) -> Tally {
    let mut tally = Tally::default();
    // A block spans few ranks, and counting one of them takes a few vector instructions.
    for block in ranks.as_chunks::<128>().0 {
        let (mut least, mut most) = (u8::MAX, 0);
        for &rank in block {
            (least, most) = (least.min(rank), most.max(rank));
        }
        for rank in least..most + 1 {
            let mut count = 0;
            for &other in block {
                count += u8::from(other == rank);
            }
            tally.add(rank, count.into());
        }
    }
    tally
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, rank: u8, registers: u32) {
        let weight = (1u64 << (MAX_RANK - 2)) >> (rank.wrapping_sub(1) % 64);
        self.weight += weight * u64::from(registers);
        self.empty += u32::from(rank == 0) * registers;
        self.full += u32::from(rank == MAX_RANK) * registers;
    }

    pub fn estimate(&self) -> u64 {
        let m = REGISTERS as f64;
        let upper = m * tau(1.0 - f64::from(self.full) / m) + self.weight as f64;
        let sum = upper / (1u64 << (MAX_RANK - 1)) as f64 + m * sigma(f64::from(self.empty) / m);
        // Going through i64 saturates the estimate of a hand-made string below the stale bit.
        (m * m / (2.0 * std::f64::consts::LN_2 * sum)).round() as i64 as u64
    }
}

/// x + Σ x^(2^k) · 2^(k-1): corrects for the share x of registers that are still empty.
fn sigma(x: f64) -> f64 {
    if x == 1.0 {
        return f64::INFINITY;
    }
    let (mut power, mut factor) = (x, 0.5);
    converge(x, || {
        power *= power;
        factor *= 2.0;
        power * factor
    })
}

/// (1 - x - Σ (1 - x^(2^-k))² · 2^-k) / 3: corrects for the share 1 - x that are full.
fn tau(x: f64) -> f64 {
    if x == 0.0 {
        return 0.0;
    }
    let (mut root, mut factor) = (x, 1.0);
    converge(1.0 - x, || {
        root = root.sqrt();
        factor /= 2.0;
        -(1.0 - root) * (1.0 - root) * factor
    }) / 3.0
}

/// Adds terms until one changes nothing.
fn converge(mut sum: f64, mut next_term: impl FnMut() -> f64) -> f64 {
    loop {
        let before = sum;
        sum += next_term();
        if sum == before {
            return sum;
        }
    }
}
