//! Operations on a table of records, checked against a `BTreeMap`.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use respcheck::structures::record::Record;
use respcheck::structures::table::{Hasher, Table};

#[derive(Debug, Clone, arbitrary::Arbitrary)]
pub enum Op {
    Insert { key: u8, len: u8, payload: bool },
    InsertRun { from: u8, count: u8 },
    Remove(u8),
    RemoveRun { from: u8, count: u8 },
    SetValue { key: u8, len: u8 },
    SetDeadline { key: u8, deadline: Option<i8> },
    Rename { from: u8, to: u8 },
    PopRandom,
    Scan { count: u8, delete: bool },
    Clone,
}

type Parts = (Vec<u8>, Option<i64>, bool);

/// Some keys are too long for a record's short header.
fn name(key: u8) -> Vec<u8> {
    vec![key; if key % 16 == 15 { 56 + usize::from(key) / 16 } else { 1 + usize::from(key) % 4 }]
}

fn parts(record: &Record<Rc<()>>) -> Parts {
    (record.value().to_vec(), record.deadline(), record.payload().is_some())
}

pub fn run(ops: &[Op]) {
    // Segments are small, so that a few dozen entries split and merge them.
    let mut table: Table<Record<Rc<()>>, 16> = Table::new(Hasher::new(ops.len() as u64));
    let mut model: BTreeMap<Vec<u8>, Parts> = BTreeMap::new();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let payloads = Rc::new(());
    // The keys present since the running scan began that it has yet to visit, and those it has visited.
    let (mut cursor, mut owed, mut visited) = (0, BTreeSet::new(), BTreeSet::new());

    for op in ops {
        match *op {
            Op::Insert { key, len, payload } => {
                let value = vec![len; len.into()];
                let record =
                    Record::from_parts(&name(key), &value, None, payload.then(|| payloads.clone()));
                let old = model.insert(name(key), (value, None, payload));
                assert_eq!(table.insert(record).as_ref().map(parts), old);
            }
            Op::InsertRun { from, count } => {
                for key in (from..=from.saturating_add(count)).map(name) {
                    let (_, made) = table.get_or_insert_with(&key, || Record::new(&key, b""));
                    assert_eq!(made, !model.contains_key(&key));
                    model.entry(key).or_default();
                }
            }
            Op::Remove(key) => {
                assert_eq!(table.remove(&name(key)).as_ref().map(parts), model.remove(&name(key)));
            }
            Op::RemoveRun { from, count } => {
                for key in (from..=from.saturating_add(count)).map(name) {
                    assert_eq!(table.remove(&key).is_some(), model.remove(&key).is_some());
                }
            }
            Op::SetValue { key, len } => {
                let value = vec![key; len.into()];
                table.get_mut(&name(key)).into_iter().for_each(|record| record.set_value(&value));
                model.entry(name(key)).and_modify(|parts| parts.0 = value);
            }
            Op::SetDeadline { key, deadline } => {
                let deadline = deadline.map(i64::from);
                table
                    .get_mut(&name(key))
                    .into_iter()
                    .for_each(|record| record.set_deadline(deadline));
                model.entry(name(key)).and_modify(|parts| parts.1 = deadline);
            }
            Op::Rename { from, to } => {
                if let Some(parts) = model.remove(&name(from)) {
                    let record = table.remove(&name(from)).unwrap();
                    table.insert(record.with_key(&name(to)));
                    model.insert(name(to), parts);
                }
            }
            Op::PopRandom => match table.random_slot(&mut rng) {
                Some(slot) => assert!(model.remove(table.remove_at(slot).key()).is_some()),
                None => assert!(model.is_empty()),
            },
            Op::Scan { count, delete } => {
                if cursor == 0 {
                    (owed, visited) = (model.keys().cloned().collect(), BTreeSet::new());
                }
                let mut page = Vec::new();
                cursor =
                    table.scan(cursor, count.into(), |record| page.push(record.key().to_vec()));
                for key in page {
                    owed.remove(&key);
                    if delete {
                        assert!(table.remove(&key).is_some() && model.remove(&key).is_some());
                    }
                    assert!(visited.insert(key), "a scan visits no key twice");
                }
                assert!(cursor != 0 || owed.is_empty(), "the scan missed {owed:?}");
            }
            Op::Clone => table = table.clone(),
        }
        table.validate().unwrap();
        owed.retain(|key| model.contains_key(key));
        assert_eq!(table.len(), model.len());
        assert!(table.iter().all(|record| model.get(record.key()) == Some(&parts(record))));
        assert_eq!(table.iter().count(), model.len());
        let held = model.values().filter(|parts| parts.2).count();
        assert_eq!(Rc::strong_count(&payloads), 1 + held, "each payload is dropped exactly once");
    }
}
