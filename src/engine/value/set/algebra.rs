//! Intersection, difference and union. A result is a list of distinct members that borrows from the
//! operands, so that a reply copies each member only once.

use super::Set;
use crate::engine::Config;
use crate::structures::Stage;
use crate::structures::intset::IntSet;
use crate::structures::listpack::{Entry, Text};
use crate::structures::table::{Keyed, Table};

/// How many members are looked up together, so that their cache misses overlap.
const BATCH: usize = 32;
/// A smaller table is likely to be in the cache already.
const PREFETCH_FROM: usize = 4096;

/// The members that all the sets have, but no more than `limit`.
pub fn intersection<'a>(mut sets: Vec<&'a Set>, limit: usize) -> Vec<Entry<'a>> {
    sets.sort_by_key(|set| set.len());
    let Some((smallest, others)) = sets.split_first() else { return Vec::new() };
    if let Set::Ints(first) = smallest
        && intsets(others).count() == others.len()
    {
        let mut common: Vec<i64> = first.iter().collect();
        intsets(others).for_each(|other| other.retain_common(&mut common));
        return common.into_iter().take(limit).map(Entry::Int).collect();
    }
    sift(smallest, others, true, limit)
}

/// The members of `first` that none of the others has.
pub fn difference<'a>(first: &'a Set, others: &[&Set], config: &Config) -> Vec<Entry<'a>> {
    // Asking each of many small sets about every member would take quadratic time.
    let total: usize = others.iter().map(|set| set.len()).sum();
    if first.len().saturating_mul(others.len()) > 4 * (first.len() + total) {
        let merged = Set::of_distinct(&union(others, config), config);
        return sift(first, &[&merged], false, usize::MAX);
    }
    sift(first, others, false, usize::MAX)
}

/// The members that any of the sets has.
pub fn union<'a>(sets: &[&'a Set], config: &Config) -> Vec<Entry<'a>> {
    if intsets(sets).count() == sets.len() {
        let mut all = Vec::new();
        intsets(sets).for_each(|ints| all.extend(ints.iter()));
        // The stable sort finds the ascending runs and merges them.
        all.sort();
        all.dedup();
        return all.into_iter().map(Entry::Int).collect();
    }
    let largest = sets.iter().map(|set| set.len()).max().unwrap_or(0);
    let total: usize = sets.iter().map(|set| set.len()).sum();
    let expected = total.min(2 * largest);
    let mut seen: Table<Text> = Table::with_capacity(config.hasher, expected);
    let mut all = Vec::with_capacity(expected);
    for set in sets {
        set.iter().for_each(|member| {
            let text = member.text();
            if seen.get_or_insert_with(&text, || text).1 {
                all.push(member);
            }
        });
    }
    all
}

impl Keyed for Text<'_> {
    #[inline]
    fn key(&self) -> &[u8] {
        self
    }
}

fn intsets<'a>(sets: &[&'a Set]) -> impl Iterator<Item = &'a IntSet> {
    sets.iter().filter_map(|set| if let Set::Ints(ints) = set { Some(ints) } else { None })
}

/// Up to `limit` members of `first` that each of the others has if `shared`, and lacks if not.
fn sift<'a>(first: &'a Set, others: &[&Set], shared: bool, limit: usize) -> Vec<Entry<'a>> {
    let mut members = first.iter();
    let (mut kept, mut batch) = (Vec::new(), Vec::with_capacity(BATCH));
    while kept.len() < limit {
        batch.extend(members.by_ref().take(BATCH));
        if batch.is_empty() {
            break;
        }
        for other in others {
            if let Set::Table(table) = other
                && table.len() >= PREFETCH_FROM
            {
                for stage in [Stage::Index, Stage::Data] {
                    batch.iter().for_each(|member| table.prefetch(&member.text(), stage));
                }
            }
            batch.retain(|&member| other.holds(member) == shared);
        }
        kept.append(&mut batch);
    }
    kept.truncate(limit);
    kept
}
