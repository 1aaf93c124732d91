//! A stream's blocks against `BTreeMap`.

use std::collections::BTreeMap;

use arbitrary::Arbitrary;
use respcheck::structures::stream::{BlockLimits, Entry, Id, Stream};

#[derive(Debug, Clone, Arbitrary)]
pub enum Op {
    /// Appends one to four entries, each this far from the one before.
    Push {
        times: u8,
        ms: Distance,
        seq: Distance,
        shape: u8,
        value: u8,
    },
    Remove(Near),
    RemoveOldest(u8),
    Read(Near),
    Limit {
        entries: u8,
        bytes: u8,
    },
}

/// A step on either side of each length of token.
#[derive(Debug, Clone, Arbitrary)]
pub struct Distance(u8);

impl Distance {
    fn get(&self) -> u64 {
        let steps = [0, 0, 0, 0, 1, 1, 1, 15, 16, 31, 32, 4095, 4096, 1 << 40, 1 << 63, u64::MAX];
        steps[usize::from(self.0 % 16)]
    }
}

/// An entry's ID by its rank, or one of that ID's neighbours.
#[derive(Debug, Clone, Arbitrary)]
pub struct Near(u8, u8);

impl Near {
    fn id(&self, map: &Map) -> Id {
        let id = map.keys().cycle().nth(self.0.into()).copied().unwrap_or(Id::MAX);
        [id.before(), id.after(), Some(id), Some(id)][usize::from(self.1 % 4)].unwrap_or(Id::MIN)
    }
}

type Map = BTreeMap<Id, Vec<Vec<u8>>>;

const NAMES: [&[&str]; 6] = [&["f"], &["f"], &["f"], &["f", "g"], &["7", "", "7"], &[]];
const INTEGERS: [i64; 8] = [0, 31, 32, -1, -32, -33, i64::MAX, i64::MIN];

fn pairs(shape: u8, value: u8) -> Vec<Vec<u8>> {
    let value = match value {
        0..96 => INTEGERS[usize::from(value % 8)].to_string().into_bytes(),
        96..255 => vec![value; usize::from(value % 40)],
        255 => vec![b'0'; 4096],
    };
    NAMES[usize::from(shape % 6)].iter().flat_map(|&name| [name.into(), value.clone()]).collect()
}

pub fn run(ops: &[Op]) {
    let (mut stream, mut map) = (Stream::default(), Map::new());
    let mut limits = BlockLimits { entries: 5, ..BlockLimits::default() };
    for op in ops {
        match op {
            Op::Push { times, ms, seq, shape, value } => {
                let pairs = pairs(*shape, *value);
                for _ in 0..=times % 4 {
                    let last = map.keys().next_back().copied();
                    let from = last.unwrap_or(Id::MIN);
                    let ms = from.ms.checked_add(ms.get()).unwrap_or(from.ms);
                    let id = Id { ms, seq: from.seq.wrapping_add(seq.get()) };
                    if last < Some(id) {
                        stream.push(id, &pairs.iter().map(|p| &p[..]).collect::<Vec<_>>(), limits);
                        map.insert(id, pairs.clone());
                    }
                }
            }
            Op::Remove(near) => {
                let id = near.id(&map);
                assert_eq!(stream.remove(id), map.remove(&id).is_some());
            }
            Op::RemoveOldest(count) => {
                let count = usize::from(count % 16).saturating_sub(6);
                stream.remove_oldest(count);
                map = map.into_iter().skip(count).collect();
            }
            Op::Read(near) => {
                let id = near.id(&map);
                assert_eq!(stream.get(id).map(read), map.get_key_value(&id).map(copy));
                assert!(stream.up_from(id).map(read).eq(map.range(id..).map(copy)));
                assert!(stream.down_from(id).map(read).eq(map.range(..=id).rev().map(copy)));
            }
            Op::Limit { entries, bytes } => {
                limits.entries = usize::from(entries % 12);
                limits.bytes = usize::from(*bytes) * 4;
            }
        }
        stream.validate().unwrap();
        assert_eq!(stream.len(), map.len());
        assert_eq!(stream.first().map(read), map.first_key_value().map(copy));
        assert_eq!(stream.last().map(read), map.last_key_value().map(copy));
    }
    assert!(stream.up_from(Id::MIN).map(read).eq(map.iter().map(copy)));
}

fn read(entry: Entry) -> (Id, Vec<Vec<u8>>) {
    let texts = entry.fields().flat_map(|(name, value)| [name.text(), value.text()]);
    (entry.id, texts.map(|text| text.to_vec()).collect())
}

fn copy((id, pairs): (&Id, &Vec<Vec<u8>>)) -> (Id, Vec<Vec<u8>>) {
    (*id, pairs.clone())
}
