use std::collections::BTreeSet;

use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use respcheck::structures::record::Record;
use respcheck::structures::table::{Hasher, Table};

use crate::ops::table::{Op, run};

fn op() -> impl Strategy<Value = Op> {
    let (key, len) = (any::<u8>(), prop_oneof![0..4_u8, 126..130_u8]);
    prop_oneof![
        3 => (key, len.clone(), any::<bool>()).prop_map(|(key, len, payload)| Op::Insert { key, len, payload }),
        2 => (key, 0..150_u8).prop_map(|(from, count)| Op::InsertRun { from, count }),
        1 => key.prop_map(Op::Remove),
        2 => (0..128_u8, key).prop_map(|(from, count)| Op::RemoveRun { from, count }),
        2 => (key, len).prop_map(|(key, len)| Op::SetValue { key, len }),
        2 => (key, any::<Option<i8>>()).prop_map(|(key, deadline)| Op::SetDeadline { key, deadline }),
        1 => (key, key).prop_map(|(from, to)| Op::Rename { from, to }),
        1 => Just(Op::PopRandom),
        5 => (0..60_u8, any::<bool>()).prop_map(|(count, delete)| Op::Scan { count, delete }),
        1 => Just(Op::Clone),
    ]
}

#[test]
fn behaves_like_a_btree_map() {
    crate::check(96, prop::collection::vec(op(), 0..60), |ops| run(&ops));
}

fn record(number: u32) -> Record {
    Record::new(&number.to_le_bytes(), b"")
}

fn number(record: &Record) -> u32 {
    u32::from_le_bytes(record.key().try_into().unwrap())
}

/// A state that the enumeration must reach while a scan is under way.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    SegmentGrew,
    SegmentShrank,
    Split,
    Merge,
    HalfResized,
    BackToOneSegment,
    ScanEndedEarly,
}

/// A scan of the keys below `STABLE`, while others come and go.
#[derive(Clone)]
struct Walk {
    table: Table<Record, 8>,
    cursor: u64,
    visited: BTreeSet<u32>,
    passing: Vec<u32>,
    next: u32,
}

const STABLE: u32 = 4;

impl Walk {
    fn add(&mut self) {
        self.table.insert(record(self.next));
        self.passing.extend(Some(self.next).filter(|&number| number >= STABLE));
        self.next += 1;
    }

    fn remove(&mut self) -> bool {
        self.passing.pop().map(|number| self.table.remove(&number.to_le_bytes()).unwrap()).is_some()
    }

    /// Returns whether the scan goes on.
    fn scan(&mut self) -> bool {
        let cursor = self.table.scan(self.cursor, 1, |record| {
            assert!(number(record) < STABLE || self.passing.contains(&number(record)));
            assert!(self.visited.insert(number(record)), "visited twice");
        });
        assert!(cursor > self.cursor || cursor == 0, "a scan moves forward");
        assert!(cursor != 0 || (0..STABLE).all(|it| self.visited.contains(&it)), "missed a key");
        self.cursor = cursor;
        cursor != 0
    }

    fn explore(&self, depth: u32, marks: &mut BTreeSet<Mark>) {
        if depth == 0 {
            let mut walk = self.clone();
            while walk.scan() {}
            return;
        }
        let before = self.table.shape();
        for step in 0..5 {
            let mut walk = self.clone();
            match step {
                0 => (0..12).for_each(|_| walk.add()),
                1 => while walk.remove() {},
                // Exactly one step of resizing, up or down.
                2 => (0..)
                    .take_while(|_| (walk.add(), walk.table.shape() == before).1)
                    .for_each(drop),
                3 => while walk.remove() && walk.table.shape() == before {},
                _ if walk.scan() => {}
                _ => {
                    marks.insert(Mark::ScanEndedEarly);
                    continue;
                }
            }
            let after = walk.table.shape();
            let buckets = |shape: &[usize]| shape.iter().sum::<usize>();
            let same_segments = after.len() == before.len();
            let reached = [
                (Mark::SegmentGrew, same_segments && buckets(&after) > buckets(&before)),
                (Mark::SegmentShrank, same_segments && buckets(&after) < buckets(&before)),
                (Mark::Split, after.len() > before.len()),
                (Mark::Merge, after.len() < before.len()),
                (Mark::HalfResized, !after.len().is_power_of_two()),
                (Mark::BackToOneSegment, after.len() == 1 && !same_segments),
            ];
            marks.extend(reached.into_iter().filter_map(|(mark, reached)| reached.then_some(mark)));
            walk.explore(depth - 1, marks);
        }
    }
}

#[test]
fn a_scan_survives_every_schedule_of_growing_shrinking_and_resizing() {
    let mut marks = BTreeSet::new();
    for (seed, size) in [(1, 8), (2, 14), (3, 30)] {
        let table = Table::new(Hasher::new(seed));
        let mut walk =
            Walk { table, cursor: 0, visited: BTreeSet::new(), passing: Vec::new(), next: 0 };
        (0..size).for_each(|_| walk.add());
        assert!(walk.scan());
        walk.explore(5, &mut marks);
    }
    use Mark::*;
    let all =
        [SegmentGrew, SegmentShrank, Split, Merge, HalfResized, BackToOneSegment, ScanEndedEarly];
    assert_eq!(marks, all.into());
}

#[test]
fn stays_dense_while_it_grows_and_while_a_scan_empties_it() {
    let mut table: Table<Record> = Table::new(Hasher::new(1));
    let bytes_an_entry =
        |table: &Table<Record>| table.shape().iter().sum::<usize>() * 64 / table.len();
    for count in 1..=20_000 {
        table.insert(record(count));
        assert!(count % 1000 != 0 || bytes_an_entry(&table) <= 15, "at {count} entries");
    }
    let mut cursor = 0;
    while table.len() > 1000 {
        let mut page = Vec::new();
        cursor = table.scan(cursor, 500, |record| page.push(number(record)));
        assert!((500..600).contains(&page.len()));
        page.iter().for_each(|number| drop(table.remove(&number.to_le_bytes())));
        assert!(bytes_an_entry(&table) <= 32);
    }
    table.validate().unwrap();
}

#[test]
fn a_table_made_with_capacity_is_valid() {
    for capacity in [0, 1, 7, 384, 385, 3000] {
        let mut table: Table<Record> = Table::with_capacity(Hasher::new(1), capacity);
        (0..capacity as u32).for_each(|number| drop(table.insert(record(number))));
        table.validate().unwrap();
        assert_eq!(table.len(), capacity);
    }
}

#[test]
fn entries_are_equally_likely_to_be_picked() {
    let mut table: Table<Record, 16> = Table::new(Hasher::new(1));
    (0..50).for_each(|number| drop(table.insert(record(number))));
    let (mut rng, mut picks) = (ChaCha8Rng::seed_from_u64(1), [0; 50]);
    (0..50_000).for_each(|_| picks[number(table.random(&mut rng).unwrap()) as usize] += 1);
    assert!(picks.iter().all(|count| (850..1150).contains(count)), "{picks:?}");
}
