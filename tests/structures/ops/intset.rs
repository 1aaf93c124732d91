//! Operations on an intset, checked against a `BTreeSet`.

use std::collections::BTreeSet;

use respcheck::structures::intset::IntSet;

/// A number near ±2^bits, so that sets span exactly as much as a width holds, or a little more.
#[derive(Debug, Clone, Copy, arbitrary::Arbitrary)]
pub struct Number {
    pub bits: u8,
    pub negative: bool,
    pub nudge: i8,
}

impl Number {
    fn value(self) -> i64 {
        let power = 1_i128 << (self.bits % 64);
        let value = if self.negative { -power } else { power } + i128::from(self.nudge);
        value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    fn run(self, len: u8, stride: u8) -> impl Iterator<Item = i64> {
        (0..len).map(move |n| self.value().saturating_add(i64::from(n) * i64::from(stride)))
    }
}

#[derive(Debug, Clone, arbitrary::Arbitrary)]
pub enum Op {
    Insert(Number),
    InsertRun {
        from: Number,
        len: u8,
        stride: u8,
    },
    Remove(Number),
    RemoveRank(u8),
    /// Intersects with a run of numbers and with every nth member.
    Intersect {
        from: Number,
        len: u8,
        stride: u8,
        nth: u8,
    },
    Rebuild,
}

pub fn run(ops: &[Op]) {
    let (mut set, mut model) = (IntSet::new(), BTreeSet::new());
    for op in ops {
        match *op {
            Op::Insert(number) => {
                assert_eq!(set.insert(number.value()), model.insert(number.value()));
            }
            Op::InsertRun { from, len, stride } => {
                for value in from.run(len, stride) {
                    assert_eq!(set.insert(value), model.insert(value));
                }
            }
            Op::Remove(number) => {
                assert_eq!(set.contains(number.value()), model.contains(&number.value()));
                assert_eq!(set.remove(number.value()), model.remove(&number.value()));
            }
            Op::RemoveRank(rank) => {
                let member = model.iter().nth(rank.into()).copied();
                assert_eq!(set.get(rank.into()), member);
                assert_eq!(set.iter().nth(rank.into()), member);
                if let Some(member) = member {
                    assert_eq!(Some(set.remove_at(rank.into())), model.take(&member));
                }
            }
            Op::Intersect { from, len, stride, nth } => {
                let members = model.iter().copied().step_by(usize::from(nth) + 1);
                let other: BTreeSet<i64> = from.run(len, stride).chain(members).collect();
                let mut common = Vec::from_iter(other.iter().copied());
                set.retain_common(&mut common);
                assert!(common.iter().eq(model.intersection(&other)));
            }
            Op::Rebuild => set = IntSet::from_sorted(&Vec::from_iter(set.iter())).clone(),
        }
        set.validate().unwrap();
        assert_eq!((set.len(), set.iter().len()), (model.len(), model.len()));
        assert_eq!(set.is_empty(), model.is_empty());
        assert!(set.iter().eq(model.iter().copied()));
    }
}
