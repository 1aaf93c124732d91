//! HyperLogLog's promise is about many sketches, so it is judged over a whole run.
//!
//! Each trial estimates a set of its own, and its error is measured in standard errors of a sketch
//! with 2^14 registers. Over every range of cardinalities, the sum of the errors shows a bias and
//! the sum of their squares shows too much noise. Errors are clipped, so Bernstein's inequality
//! bounds both sums for any number of trials, with no appeal to a normal distribution.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The most that the chance may be that [`Accuracy::failure`] blames a correct sketch.
const FALSE_ALARM: f64 = 5e-7;
const REGISTERS: f64 = 16384.0;
/// In standard errors. A single reply far beyond this is the model's to catch.
const CLIP: f64 = 3.0;

/// The errors of independent estimates, by true cardinality.
#[derive(Clone, Debug, Default)]
pub struct Accuracy(BTreeMap<u64, Errors>);

/// How often each error, in elements, was seen. Counts merge to the same result in any order.
type Errors = BTreeMap<i64, u64>;

/// The trials at one cardinality, with errors as fractions of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub cardinality: u64,
    pub trials: u64,
    pub rms: f64,
    pub bias: f64,
}

/// A bound that the trials at some cardinalities break together.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: String,
    pub expected: String,
    pub got: String,
    pub cardinalities: Vec<u64>,
}

impl Accuracy {
    /// Counts one trial. The empty set has no relative error, and is left out.
    pub fn record(&mut self, cardinality: u64, estimate: i64) {
        if cardinality > 0 {
            self.add(cardinality, estimate.saturating_sub_unsigned(cardinality), 1);
        }
    }

    pub fn merge(&mut self, other: &Accuracy) {
        for (&cardinality, errors) in &other.0 {
            for (&error, &trials) in errors {
                self.add(cardinality, error, trials);
            }
        }
    }

    fn add(&mut self, cardinality: u64, error: i64, trials: u64) {
        *self.0.entry(cardinality).or_default().entry(error).or_default() += trials;
    }

    pub fn rows(&self) -> Vec<Row> {
        let row = |(&cardinality, errors): (&u64, &Errors)| {
            let trials = errors.values().sum();
            let mean = |power| {
                sum(errors, |error| (error / cardinality as f64).powi(power)) / trials as f64
            };
            Row { cardinality, trials, rms: mean(2).sqrt(), bias: mean(1) }
        };
        self.0.iter().map(row).collect()
    }

    /// The bound that is broken worst, if any. Ask once, at the end of a run.
    pub fn failure(&self) -> Option<Failure> {
        let rows: Vec<_> = self.0.iter().collect();
        let ranges: Vec<_> = (1..=rows.len()).flat_map(|len| rows.windows(len)).collect();
        // Each range can fail in three ways: too high, too low, too noisy.
        let surprise = (3.0 * ranges.len() as f64 / FALSE_ALARM).ln();
        let tests =
            ranges.into_iter().flat_map(|range| [bias(range, surprise), noise(range, surprise)]);
        let broken = tests.filter(|test| test.seen.abs() > test.bound);
        // A bias also shows as noise, so it goes first.
        let badness = |test: &Test| (test.kind == BIAS, test.seen.abs() / test.bound);
        let worst = broken.reduce(|a, b| if badness(&b) > badness(&a) { b } else { a })?;
        Some(worst.failure())
    }
}

const BIAS: &str = "biased estimates";
const NOISE: &str = "noisy estimates";

type Range<'a> = &'a [(&'a u64, &'a Errors)];

/// A statistic of a range of cardinalities and its bound, both in standard errors.
struct Test<'a> {
    kind: &'static str,
    statistic: &'static str,
    range: Range<'a>,
    seen: f64,
    bound: f64,
}

impl Test<'_> {
    fn failure(&self) -> Failure {
        let Test { statistic, range, seen, bound, .. } = self;
        let unit = mean(range, |cardinality, _| standard_error(cardinality) / cardinality) * 100.0;
        let trials = trials(range);
        Failure {
            kind: self.kind.into(),
            expected: format!("{statistic} within {:.2}% over {trials} sets", bound * unit),
            got: format!("{statistic} of {:.2}%", seen * unit),
            cardinalities: range.iter().map(|&(&cardinality, _)| cardinality).collect(),
        }
    }
}

fn bias(range: Range, surprise: f64) -> Test {
    // Rounding to an integer can shift every estimate the same way, and clipping a skewed error a little.
    let shift = mean(range, |cardinality, _| 0.5 / standard_error(cardinality) + 0.02);
    let bound = shift + bernstein(trials(range), 1.0, CLIP + 1.0, surprise);
    Test { kind: BIAS, statistic: "a mean error", range, seen: mean(range, score), bound }
}

fn noise(range: Range, surprise: f64) -> Test {
    let seen = mean(range, |cardinality, error| score(cardinality, error).powi(2)).sqrt();
    let bound = (1.0 + bernstein(trials(range), 2.0, CLIP * CLIP, surprise)).sqrt();
    Test { kind: NOISE, statistic: "an RMS error", range, seen, bound }
}

/// How far the mean of independent terms passes its expectation with a chance of at most
/// e^-surprise, if each has at most this variance and exceeds its own expectation by at most `reach`.
fn bernstein(trials: f64, variance: f64, reach: f64, surprise: f64) -> f64 {
    let skew = reach * surprise / 3.0;
    (skew + (skew * skew + 2.0 * trials * variance * surprise).sqrt()) / trials
}

fn score(cardinality: f64, error: f64) -> f64 {
    (error / standard_error(cardinality)).clamp(-CLIP, CLIP)
}

/// An upper bound in elements. While many registers are empty, counting them beats 1.04/√m.
fn standard_error(cardinality: f64) -> f64 {
    let load = cardinality / REGISTERS;
    let counting = REGISTERS * (load.exp_m1() - load);
    let asymptotic = (1.04 * cardinality).powi(2) / REGISTERS;
    // The margins cover the formulas' approximations and the rounding of small counts.
    (1.05 * counting.min(asymptotic) + 1.0).sqrt()
}

fn trials(range: Range) -> f64 {
    range.iter().map(|(_, errors)| sum(errors, |_| 1.0)).sum()
}

/// The mean over all trials of a function of the cardinality and the error.
fn mean(range: Range, term: impl Fn(f64, f64) -> f64) -> f64 {
    let sums = range
        .iter()
        .map(|&(&cardinality, errors)| sum(errors, |error| term(cardinality as f64, error)));
    sums.sum::<f64>() / trials(range)
}

fn sum(errors: &Errors, term: impl Fn(f64) -> f64) -> f64 {
    errors.iter().map(|(&error, &trials)| term(error as f64) * trials as f64).sum()
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::structures::hll::{self, Hll};

    /// Estimates a fresh set with so many registers, each stored several times over in a full sketch.
    fn estimate(rng: &mut ChaCha8Rng, cardinality: u64, registers: usize) -> f64 {
        let mut sketch = Hll::new();
        for _ in 0..cardinality {
            let hash = rng.next_u64();
            let rank = (hash >> 14 | 1 << 50).trailing_zeros() as u8 + 1;
            for index in (hash as usize % registers..hll::REGISTERS).step_by(registers) {
                sketch.raise(index, rank, 0).unwrap();
            }
        }
        (sketch.estimate().unwrap() * registers as u64) as f64 / REGISTERS
    }

    fn trials(plan: &[(u64, usize)], registers: usize, distort: impl Fn(f64) -> f64) -> Accuracy {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut accuracy = Accuracy::default();
        for &(cardinality, trials) in plan {
            for _ in 0..trials {
                let estimate = distort(estimate(&mut rng, cardinality, registers));
                accuracy.record(cardinality, estimate.round() as i64);
            }
        }
        accuracy
    }

    #[test]
    fn a_right_sketch_passes() {
        let plan = [(1, 50), (10, 50), (100, 300), (1000, 300), (30_000, 10)];
        let accuracy = trials(&plan, hll::REGISTERS, |estimate| estimate);
        assert_eq!(accuracy.failure(), None);
        let row = &accuracy.rows()[3];
        assert_eq!((row.cardinality, row.trials), (1000, 300));
        assert!((0.005..0.0062).contains(&row.rms) && row.bias.abs() < 0.001, "{row:?}");
    }

    #[test]
    fn a_bias_of_one_percent_is_caught_in_sixty_trials() {
        for factor in [0.99, 1.01] {
            let accuracy =
                trials(&[(10, 60), (1000, 60)], hll::REGISTERS, |estimate| estimate * factor);
            let failure = accuracy.failure().unwrap();
            assert_eq!((&*failure.kind, failure.cardinalities), (BIAS, vec![1000]));
        }
    }

    #[test]
    fn half_the_registers_are_caught_in_seven_hundred_trials() {
        let accuracy = trials(&[(1000, 700)], hll::REGISTERS / 2, |estimate| estimate);
        assert_eq!(accuracy.failure().unwrap().kind, NOISE);
    }

    #[test]
    fn small_counts_that_are_one_too_high_are_caught() {
        let accuracy = trials(&[(10, 300)], hll::REGISTERS, |estimate| estimate + 1.0);
        assert_eq!(accuracy.failure().unwrap().kind, BIAS);
    }

    #[test]
    fn merging_equals_recording_in_one_place() {
        let [mut all, mut even, mut odd] = <[Accuracy; 3]>::default();
        for trial in 0..40 {
            let (cardinality, estimate) = (100 + trial % 3, 90 + trial as i64 / 2);
            all.record(cardinality, estimate);
            if trial % 2 == 0 { &mut even } else { &mut odd }.record(cardinality, estimate);
        }
        odd.merge(&even);
        assert_eq!(odd.rows(), all.rows());
    }
}
