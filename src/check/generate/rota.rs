//! Goes through a list once in a run's early plans, in an order that the seed chooses.

/// One plan in so many takes the next item of a list.
const PERIOD: u64 = 5;
/// A prime above any list's length, so that neighbours in time are far apart in the list.
const STRIDE: u64 = 7919;
/// No list is longer, so later plans need not make one.
const MOST_ITEMS: u64 = 1000;

/// Which plan of each period a list has.
#[derive(Clone, Copy)]
pub enum Rota {
    Ladders = 2,
    Drills = 4,
}

impl Rota {
    /// The list up to this plan's item, if it has one.
    pub fn turn<T>(self, seed: u64, number: u64, list: impl FnOnce() -> Vec<T>) -> Option<Vec<T>> {
        let round = number / PERIOD;
        let mut list = (number % PERIOD == self as u64 && round < MOST_ITEMS).then(list)?;
        debug_assert!(list.len() as u64 <= MOST_ITEMS);
        let count = Some(list.len() as u64).filter(|&count| round < count)?;
        list.truncate(((seed % count + round) * STRIDE % count) as usize + 1);
        Some(list)
    }
}
