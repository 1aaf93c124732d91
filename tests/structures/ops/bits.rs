//! Operations on a string of bits, checked against a `Vec<bool>`.

use std::ops::Range;

use respcheck::structures::bits::{self, Operation};

#[derive(Debug, Clone, arbitrary::Arbitrary)]
pub enum Op {
    /// Appends equal bytes, so that searches have long stretches to skip.
    Append {
        byte: u8,
        len: u8,
    },
    SetField {
        offset: u16,
        width: u8,
        value: u64,
    },
    Field {
        offset: u16,
        width: u8,
    },
    Count(u16, u16),
    Position(u16, u16, bool),
    /// Combines the string with some of its own tails.
    Combine {
        operation: u8,
        tails: [Option<u16>; 3],
    },
}

/// Decides a bit from the first source's bit, and from how many of how many others are set.
type Rule = fn(bool, usize, usize) -> bool;

const RULES: [(Operation, Rule); 8] = [
    (Operation::And, |first, set, others| first && set == others),
    (Operation::Or, |first, set, _| first || set > 0),
    (Operation::Xor, |first, set, _| first != (set % 2 == 1)),
    (Operation::Not, |first, _, _| !first),
    (Operation::Diff, |first, set, _| first && set == 0),
    (Operation::Diff1, |first, set, _| !first && set > 0),
    (Operation::AndOr, |first, set, _| first && set > 0),
    (Operation::One, |first, set, _| usize::from(first) + set == 1),
];

pub fn run(ops: &[Op]) {
    let (mut bytes, mut model) = (Vec::new(), Vec::new());
    for op in ops {
        match *op {
            Op::Append { byte, len } => {
                let tail = vec![byte; len.into()];
                model.extend(to_bits(&tail));
                bytes.extend(tail);
            }
            Op::SetField { offset, width, value } => {
                let (offset, width) =
                    (usize::from(offset) % (model.len() + 1), usize::from(width % 64) + 1);
                if let Some(field) = model.get_mut(offset..offset + width) {
                    bits::set_field(&mut bytes, offset as u64, width as u32, value);
                    field.copy_from_slice(&to_bits(&value.to_be_bytes())[64 - width..]);
                }
                assert!(to_bits(&bytes) == model);
            }
            Op::Field { offset, width } => {
                let (offset, width) =
                    (usize::from(offset) % (model.len() + 9), usize::from(width % 64) + 1);
                let field = (offset..offset + width).map(|at| model.get(at) == Some(&true));
                let value = field.fold(0, |value, bit| value << 1 | u64::from(bit));
                assert_eq!(bits::field(&bytes, offset as u64, width as u32), value);
            }
            Op::Count(a, b) => {
                let range = range(a, b, model.len());
                let set = range.clone().filter(|&at| model[at as usize]);
                assert_eq!(bits::count(&bytes, range), set.count() as u64);
            }
            Op::Position(a, b, wanted) => {
                let range = range(a, b, model.len());
                let first = range.clone().find(|&at| model[at as usize] == wanted);
                assert_eq!(bits::position(&bytes, range, wanted), first);
            }
            Op::Combine { operation, tails } => {
                let tail = |&start: &u16| &bytes[usize::from(start) % (bytes.len() + 1)..];
                let mut sources = Vec::from_iter(tails.iter().flatten().map(tail));
                sources.insert(usize::from(operation / 8) % (sources.len() + 1), &bytes);
                check_combine(operation, &sources);
            }
        }
    }
}

pub fn check_combine(operation: u8, sources: &[&[u8]]) {
    let (operation, rule) = RULES[usize::from(operation % 8)];
    let bits = Vec::from_iter(sources.iter().map(|source| to_bits(source)));
    let expected = (0..bits.iter().map(Vec::len).max().unwrap()).map(|at| {
        let is_set = |source: &Vec<bool>| source.get(at) == Some(&true);
        rule(
            is_set(&bits[0]),
            bits[1..].iter().filter(|other| is_set(other)).count(),
            bits.len() - 1,
        )
    });
    assert!(expected.eq(to_bits(&bits::combine(operation, sources))), "{operation:?}");
}

fn range(a: u16, b: u16, len: usize) -> Range<u64> {
    let [a, b] = [a, b].map(|end| u64::from(end) % (len as u64 + 1));
    a.min(b)..a.max(b)
}

fn to_bits(bytes: &[u8]) -> Vec<bool> {
    bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte << bit >= 0x80)).collect()
}
