//! A quicklist against a `Vec`.

use arbitrary::Arbitrary;
use respcheck::structures::quicklist::Quicklist;

use super::listpack::{Item, Owned};

#[derive(Debug, Clone, Copy, Arbitrary)]
pub enum Place {
    Front,
    Back,
    Inside(u16),
}

#[derive(Debug, Clone, Arbitrary)]
pub enum Op {
    Insert {
        at: Place,
        item: Item,
        times: u8,
    },
    /// Strings with a common prefix, enough to leave blocks behind.
    Flood {
        front: bool,
        prefix: u8,
        times: u8,
    },
    Replace {
        at: Place,
        item: Item,
    },
    Remove {
        at: Place,
        len: u8,
    },
    RemoveEqual {
        at: Place,
        len: u16,
    },
    Read {
        at: Place,
        len: u8,
        ends: u8,
    },
}

pub fn run(ops: &[Op]) {
    let (mut list, mut model) = (Quicklist::default(), Vec::<Owned>::new());
    for op in ops {
        let total = model.len();
        let span = |place: Place, len: usize| {
            let from = match place {
                Place::Front => 0,
                Place::Back => total.saturating_sub(len),
                Place::Inside(index) => usize::from(index) % (total + 1),
            };
            from..total.min(from + len)
        };
        match *op {
            Op::Insert { at, item, times } => {
                let (index, item) = (span(at, 0).start, item.owned());
                let times = usize::from(times % 32).min(1 + 2000 / item.entry().size());
                for _ in 0..times {
                    list.insert(index, item.entry());
                    model.insert(index, item.clone());
                }
            }
            Op::Flood { front, prefix, times } => {
                let prefix = [30, 100, 190, 300][usize::from(prefix % 4)];
                for number in 0..usize::from(times) * 16 / prefix {
                    let index = if front { 0 } else { model.len() };
                    let text = [vec![b'x'; prefix], vec![number as u8 % 5; number % 3]].concat();
                    model.insert(index, Owned::Bytes(text));
                    list.insert(index, model[index].entry());
                }
            }
            Op::Replace { at, item } => {
                for index in span(at, 1) {
                    model[index] = item.owned();
                    list.replace(index, model[index].entry());
                }
            }
            Op::Remove { at, len } => {
                let range = span(at, (len % 24).into());
                list.remove(range.clone());
                model.drain(range);
            }
            Op::RemoveEqual { at, len } => {
                let range = span(at, (len % 128).into());
                let Some(unwanted) = model.get(range.start).cloned() else { continue };
                list.remove_equal(range.clone(), unwanted.entry());
                model.extract_if(range, |item| *item == unwanted).for_each(drop);
            }
            Op::Read { at, len, ends } => {
                let range = span(at, len.into());
                let mut got = list.range(range.clone());
                let mut expected = model[range.clone()].iter().map(Owned::entry);
                for step in 0..=range.len() {
                    let (got, expected) = match ends >> (step % 8) & 1 {
                        0 => (got.next(), expected.next()),
                        _ => (got.next_back(), expected.next_back()),
                    };
                    assert!(got.into_iter().eq(expected), "{got:?} is not {expected:?}");
                }
            }
        }
        list.validate().unwrap();
        assert_eq!(list.size(), model.iter().map(|item| item.entry().size()).sum::<usize>());
        assert!(list.range(0..list.len()).eq(model.iter().map(Owned::entry)));
    }
}
