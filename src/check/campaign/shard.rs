//! Splits a campaign's plans among machines.

use std::num::NonZeroU64;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One of several disjoint parts of a campaign, which together make up all of it.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: u64,
    count: NonZeroU64,
}

impl Shard {
    /// All of a campaign.
    pub const WHOLE: Shard = Shard { index: 0, count: NonZeroU64::MIN };

    /// Part `index` of `count`, from 0.
    pub fn new(index: u64, count: u64) -> Option<Self> {
        (index < count).then_some(Shard { index, count: NonZeroU64::new(count)? })
    }

    /// The number of this shard's plan in a round. Each round deals the next `count` plans out from
    /// another start, since a plan's kind follows from its number and every shard needs each kind.
    pub(super) fn plan(self, round: u64) -> u64 {
        let start = xxh3_64_with_seed(&[], round) % self.count;
        round.saturating_mul(self.count.get()).saturating_add((start + self.index) % self.count)
    }
}
