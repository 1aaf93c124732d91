//! A radix tree against `BTreeMap`.

use std::collections::BTreeMap;

use arbitrary::Arbitrary;
use respcheck::structures::rax::{Cursor, Rax};

#[derive(Debug, Clone, Arbitrary)]
pub enum Op {
    Insert(Key, u8),
    Remove(Key),
    /// Removes a key that is there, by its rank.
    RemoveNth(u8),
    Change(Key),
    Seek(Key),
}

/// Up to six bytes of four kinds, so that keys share prefixes and are prefixes of each other.
#[derive(Debug, Clone, Arbitrary)]
pub struct Key {
    len: u8,
    letters: u16,
}

impl Key {
    fn bytes(&self) -> Vec<u8> {
        let letter = |at: u8| [0, b'a', b'b', 255][usize::from(self.letters >> (2 * at) & 3)];
        (0..self.len % 7).map(letter).collect()
    }
}

pub fn run(ops: &[Op]) {
    let (mut rax, mut map) = (Rax::new(), BTreeMap::new());
    for op in ops {
        match op {
            Op::Insert(key, value) => {
                assert_eq!(rax.insert(&key.bytes(), *value), map.insert(key.bytes(), *value));
            }
            Op::Remove(key) => assert_eq!(rax.remove(&key.bytes()), map.remove(&key.bytes())),
            Op::RemoveNth(rank) => {
                let key = map.keys().cycle().nth(usize::from(*rank)).cloned().unwrap_or_default();
                assert_eq!(rax.remove(&key), map.remove(&key));
            }
            Op::Change(key) => {
                let flip = |value: &mut u8| std::mem::replace(value, !*value);
                assert_eq!(
                    rax.get_mut(&key.bytes()).map(flip),
                    map.get_mut(&key.bytes()).map(flip)
                );
            }
            Op::Seek(key) => assert_seeks_alike(&rax, &map, key.bytes()),
        }
        rax.validate().unwrap();
        assert_eq!(rax.len(), map.len());
    }
    assert_holds(&rax, &map);
}

pub fn assert_seeks_alike(rax: &Rax<u8>, map: &BTreeMap<Vec<u8>, u8>, key: Vec<u8>) {
    assert_eq!(rax.get(&key), map.get(&key));
    assert_eq!(rax.ceiling(&key).map(read), map.range(key.clone()..).next().map(copy));
    assert_eq!(rax.floor(&key).map(read), map.range(..=key).next_back().map(copy));
}

pub fn assert_holds(rax: &Rax<u8>, map: &BTreeMap<Vec<u8>, u8>) {
    assert!(rax.iter().map(read).eq(map.iter().map(copy)));
    assert_eq!(rax.last().map(read), map.last_key_value().map(copy));
}

fn read(cursor: Cursor<u8>) -> (Vec<u8>, u8) {
    (cursor.key(), *cursor.value())
}

fn copy((key, value): (&Vec<u8>, &u8)) -> (Vec<u8>, u8) {
    (key.clone(), *value)
}
