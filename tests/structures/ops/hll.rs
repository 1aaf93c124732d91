//! Operations on a HyperLogLog, checked against a plain array of registers.

use respcheck::structures::hll::{Hll, REGISTERS, Registers};

#[derive(Debug, Clone, arbitrary::Arbitrary)]
pub enum Op {
    /// Raises evenly spaced registers, so that runs of every kind form, split and join.
    Raise {
        first: u16,
        count: u8,
        stride: u8,
        rank: u8,
    },
    Add(u16),
    Count,
    /// Merges in the sketch that `Swap` last put aside.
    Merge,
    Swap,
    SetSparseLimit(u16),
}

pub fn run(ops: &[Op]) {
    let mut held = (Hll::new(), vec![0; REGISTERS]);
    let mut aside = held.clone();
    let mut limit = 3000;
    for op in ops {
        let (sketch, model) = &mut held;
        let (was_dense, old_len) = (sketch.is_dense(), sketch.as_bytes().len());
        match *op {
            Op::Raise { first, count, stride, rank } => {
                for step in 0..usize::from(count) {
                    let index = (usize::from(first) + step * usize::from(stride)) % REGISTERS;
                    assert_eq!(sketch.raise(index, rank % 52, limit), Ok(model[index] < rank % 52));
                    model[index] = model[index].max(rank % 52);
                }
            }
            Op::Add(number) => {
                let element = number.to_le_bytes().repeat(usize::from(number % 16));
                let mut alone = Hll::new();
                assert_eq!(alone.add(&element, limit), Ok(true));
                let changed = raise_all(model, &Registers::of(&alone).unwrap().ranks());
                assert_eq!(sketch.add(&element, limit), Ok(changed));
            }
            Op::Count => {
                assert_eq!(sketch.count(), Ok(Registers::of(sketch).unwrap().estimate()));
                assert!(sketch.cached_count().is_some());
            }
            Op::Merge => {
                let mut union = Registers::of(sketch).unwrap();
                union.absorb(&aside.0).unwrap();
                sketch.assign(&union, limit);
                raise_all(model, &aside.1);
            }
            Op::Swap => {
                std::mem::swap(&mut held, &mut aside);
                continue;
            }
            Op::SetSparseLimit(bytes) => limit = usize::from(bytes % 4096),
        }
        sketch.validate().unwrap();
        assert!(Registers::of(sketch).unwrap().ranks() == model[..]);
        assert!(sketch.is_dense() || (!was_dense && sketch.as_bytes().len() <= limit.max(old_len)));
    }
}

fn raise_all(model: &mut [u8], other: &[u8]) -> bool {
    let mut changed = false;
    for (rank, &other) in model.iter_mut().zip(other) {
        changed |= *rank < other;
        *rank = other.max(*rank);
    }
    changed
}
