//! A listpack against a `Vec`.

use arbitrary::Arbitrary;
use respcheck::structures::listpack::{Entry, Listpack};

/// An entry near the edge of an integer width or a length class.
#[derive(Debug, Clone, Copy, Arbitrary)]
pub enum Item {
    Small(i8),
    NearPowerOfTwo { power: u8, offset: i8 },
    Short { len: u8, fill: u8 },
    NearClassEdge { edge: u8, offset: u8 },
}

/// An entry that owns its bytes.
#[derive(Debug, Clone, PartialEq)]
pub enum Owned {
    Int(i64),
    Bytes(Vec<u8>),
}

impl Item {
    pub fn owned(self) -> Owned {
        let string = |len, last| {
            let mut bytes = vec![b'x'; len];
            bytes.last_mut().into_iter().for_each(|byte| *byte = last);
            Owned::Bytes(bytes)
        };
        match self {
            Item::Small(int) => Owned::Int(int.into()),
            Item::NearPowerOfTwo { power, offset } => {
                let magnitude = (1i64 << (power % 64)).wrapping_add(i64::from(offset % 2));
                Owned::Int(if offset < 0 { magnitude.wrapping_neg() } else { magnitude })
            }
            Item::Short { len, fill } => string(usize::from(len % 24), fill % 3),
            Item::NearClassEdge { edge, offset } => {
                let edge = [191, 191, 191, 255, 255, 500, 1009, 65_535][usize::from(edge % 8)];
                string(edge - 1 + usize::from(offset % 3), offset % 2)
            }
        }
    }
}

impl Owned {
    pub fn entry(&self) -> Entry<'_> {
        match self {
            Owned::Int(int) => Entry::Int(*int),
            Owned::Bytes(bytes) => Entry::Bytes(bytes),
        }
    }
}

#[derive(Debug, Clone, Arbitrary)]
pub enum Op {
    PushFront(Item),
    PushBack(Item, Item),
    PopFront,
    PopBack,
    Splice { at: u8, remove: u8, insert: [Option<Item>; 3] },
    Find { index: u8, stride: u8, or: Option<Item> },
    Range { from: u8, len: u8 },
    RemoveEqual { from: u8, len: u8 },
    RetainPairs { mask: u8 },
    Rotate { at: u8 },
    Clone,
}

pub fn run(ops: &[Op]) {
    let (mut pack, mut model) = (Listpack::new(), Vec::<Owned>::new());
    for op in ops {
        let len = model.len();
        let span = |from: u8, count: u8| {
            let from = usize::from(from) % (len + 1);
            from..len.min(from + usize::from(count))
        };
        let mut splice = |range: std::ops::Range<usize>, items: &[Item]| {
            let items: Vec<Owned> = items.iter().map(|item| item.owned()).collect();
            let entries: Vec<Entry> = items.iter().map(Owned::entry).collect();
            let after = pack.splice(pack.seek(range.start), range.len(), &entries);
            assert_eq!(after, pack.seek(range.start + items.len()));
            model.splice(range, items);
        };
        match *op {
            Op::PushFront(item) => splice(0..0, &[item]),
            Op::PushBack(first, second) => splice(len..len, &[first, second]),
            Op::PopFront => splice(0..len.min(1), &[]),
            Op::PopBack => splice(len.saturating_sub(1)..len, &[]),
            Op::Splice { at, remove, insert } => {
                splice(span(at, remove % 3), &insert.into_iter().flatten().collect::<Vec<_>>());
            }
            Op::Find { index, stride, or } => {
                let present = model.get(span(index, 0).start).cloned();
                let wanted = or.map(Item::owned).or(present).unwrap_or(Owned::Int(0));
                let stride = usize::from(stride % 3) + 1;
                let expected = (0..len).step_by(stride).find(|&index| model[index] == wanted);
                assert_eq!(pack.find(wanted.entry(), stride), expected.map(|at| pack.seek(at)));
            }
            Op::Range { from, len } => {
                let range = span(from, len % 8);
                assert!(
                    pack.range(range.clone()).eq(model[range.clone()].iter().map(Owned::entry))
                );
                assert_eq!(pack.get(range.start), model.get(range.start).map(Owned::entry));
            }
            Op::RemoveEqual { from, len } => {
                let range = span(from, len);
                let Some(unwanted) = model.get(range.start).cloned() else { continue };
                pack.remove_equal(range.clone(), unwanted.entry());
                model.extract_if(range, |item| *item == unwanted).for_each(drop);
            }
            Op::RetainPairs { mask } => {
                let (mut pairs, mut indexes) = (0.., 0..);
                let keep = |pair: usize| pair == len / 2 || pair % 16 != usize::from(mask % 32);
                pack.retain(|[_, _]| keep(pairs.next().unwrap()));
                model.retain(|_| keep(indexes.next().unwrap() / 2));
            }
            Op::Rotate { at } => {
                let at = span(at, 0).start;
                let mut rest = pack.split_off(pack.seek(at));
                rest.append(pack.iter());
                pack = rest;
                model.rotate_left(at);
            }
            Op::Clone => pack = pack.clone(),
        }
        pack.validate().unwrap();
        let expected = model.iter().map(Owned::entry);
        assert_eq!(pack.len(), model.len());
        assert_eq!(pack.size(), expected.clone().map(Entry::size).sum::<usize>());
        assert!(pack.iter().eq(expected.clone()));
        assert!(pack.iter().rev().eq(expected.rev()));
    }
}
