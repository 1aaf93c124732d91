//! The one source of every choice in a plan: a seeded stream in campaigns, a fuzzer's bytes otherwise.

use arbitrary::Unstructured;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// When a fuzzer's bytes run out, every choice is the first and plainest.
pub enum Choices<'a> {
    Seeded(Box<ChaCha8Rng>),
    Bytes(Unstructured<'a>),
}

impl Choices<'_> {
    pub fn seeded(seed: u64, number: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(number);
        Choices::Seeded(Box::new(rng))
    }

    pub fn is_spent(&self) -> bool {
        matches!(self, Choices::Bytes(bytes) if bytes.is_empty())
    }

    pub fn bits(&mut self) -> u64 {
        match self {
            Choices::Seeded(rng) => rng.next_u64(),
            Choices::Bytes(bytes) => bytes.arbitrary().unwrap_or(0),
        }
    }

    /// A number below `bound`, or 0 if there is none.
    pub fn below(&mut self, bound: usize) -> usize {
        match self {
            Choices::Seeded(rng) => ((u128::from(rng.next_u64()) * bound as u128) >> 64) as usize,
            Choices::Bytes(bytes) => bytes.choose_index(bound).unwrap_or(0),
        }
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low.wrapping_add(self.below((high.abs_diff(low) as usize).saturating_add(1)) as i64)
    }

    /// True so many times in a hundred.
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) + percent >= 100
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of the items, each as likely as its weight.
    pub fn weighted<T: Clone>(&mut self, items: &[(usize, T)]) -> T {
        let mut ticket = self.below(items.iter().map(|(weight, _)| weight).sum());
        for (weight, item) in items {
            match ticket.checked_sub(*weight) {
                Some(rest) => ticket = rest,
                None => return item.clone(),
            }
        }
        items[0].1.clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, index - self.below(index + 1));
        }
    }

    /// Bytes of every value, for the price of one choice.
    pub fn noise(&mut self, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        ChaCha8Rng::seed_from_u64(self.bits()).fill_bytes(&mut bytes);
        bytes
    }
}
