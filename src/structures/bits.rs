//! Byte strings as arrays of bits. The bulk operations pick their vector instructions at run time.
//!
//! ```text
//!   byte     0                 1
//!          ┌─┬─┬─┬─┬─┬─┬─┬─┐ ┌─┬─┬─┬─┬─┬─┬─┬─┐
//!          │0│1│1│0│0│0│0│1│ │1│0│0│0│0│0│0│0│ zeros ...
//!          └─┴─┴─┴─┴─┴─┴─┴─┘ └─┴─┴─┴─┴─┴─┴─┴─┘
//!   bit     0             7   8            15
//!                       └───────┘ the field of 3 bits at offset 6 is 0b011
//! ```
//!
//! ```
//! use respcheck::structures::bits::{self, Operation};
//!
//! let bytes = [0b0110_0001, 0b1000_0000];
//! assert_eq!(bits::field(&bytes, 6, 3), 0b011);
//! assert_eq!(bits::count(&bytes, 2..16), 3);
//! assert_eq!(bits::position(&bytes, 3..16, true), Some(7));
//! assert_eq!(bits::combine(Operation::Xor, &[&bytes, &[1]]), [0b0110_0000, 0b1000_0000]);
//! ```

use std::ops::Range;

use multiversion::multiversion;

/// Reads the 1 to 64 bits from `offset` on as a number. Bits past the end are 0.
#[inline]
pub fn field(bytes: &[u8], offset: u64, width: u32) -> u64 {
    let span = span(offset, width);
    let window = span.fold(0, |window, at| window << 8 | u128::from(*bytes.get(at).unwrap_or(&0)));
    (window >> bits_after(offset, width)) as u64 & u64::MAX >> (64 - width)
}

/// Writes the low `width` bits of `value` from `offset` on.
///
/// # Panics
/// If the field reaches past the end.
#[inline]
pub fn set_field(bytes: &mut [u8], offset: u64, width: u32, value: u64) {
    let mut mask = u128::from(u64::MAX >> (64 - width)) << bits_after(offset, width);
    let mut value = u128::from(value) << bits_after(offset, width) & mask;
    for byte in bytes[span(offset, width)].iter_mut().rev() {
        *byte = *byte & !(mask as u8) | value as u8;
        mask >>= 8;
        value >>= 8;
    }
}

/// The bytes that a field touches.
fn span(offset: u64, width: u32) -> Range<usize> {
    (offset / 8) as usize..(offset + u64::from(width)).div_ceil(8) as usize
}

/// How many bits of a field's last byte follow the field.
fn bits_after(offset: u64, width: u32) -> u64 {
    (offset + u64::from(width)).wrapping_neg() % 8
}

/// A range of bits as the bits before its first whole byte, the whole bytes, and the bits after.
fn split(range: Range<u64>) -> (Range<u64>, Range<usize>, Range<u64>) {
    let first = range.start.next_multiple_of(8).min(range.end);
    let last = (range.end / 8 * 8).max(first);
    (range.start..first, (first / 8) as usize..(last / 8) as usize, last..range.end)
}

/// Counts the set bits in a range.
///
/// # Panics
/// If the range reaches past the end.
pub fn count(bytes: &[u8], range: Range<u64>) -> u64 {
    let (head, whole, tail) = split(range);
    head.chain(tail).map(|bit| field(bytes, bit, 1)).sum::<u64>() + count_ones(&bytes[whole])
}

#[multiversion(targets(
    "x86_64+avx512f+avx512vpopcntdq+popcnt",
    "x86_64+avx2+popcnt",
    "x86_64+popcnt"
))]
fn count_ones(bytes: &[u8]) -> u64 {
    // Seven parts are read side by side, so that their cache misses overlap, and added bit by bit,
    // so that three counts serve seven words.
    let words = bytes.as_chunks::<8>().0;
    let len = words.len() / 7;
    let parts: [_; 7] = std::array::from_fn(|part| &words[part * len..][..len]);
    let add = |a: u64, b: u64, c: u64| (a ^ b ^ c, a & b | (a ^ b) & c);
    let mut count = 0;
    for i in 0..len {
        let [a, b, c, d, e, f, g] = parts.map(|part| u64::from_ne_bytes(part[i]));
        let ((low, carry), (other_low, other_carry)) = (add(a, b, c), add(d, e, f));
        let (ones, last_carry) = add(low, other_low, g);
        let (twos, fours) = add(carry, other_carry, last_carry);
        let [ones, twos, fours] = [ones, twos, fours].map(|word| u64::from(word.count_ones()));
        count += ones + 2 * twos + 4 * fours;
    }
    count + bytes[len * 56..].iter().map(|byte| u64::from(byte.count_ones())).sum::<u64>()
}

/// Finds the first bit in a range that equals `wanted`.
///
/// # Panics
/// If the range reaches past the end.
pub fn position(bytes: &[u8], range: Range<u64>, wanted: bool) -> Option<u64> {
    let (mut head, whole, mut tail) = split(range);
    let is_wanted = |&bit: &u64| field(bytes, bit, 1) == u64::from(wanted);
    let filler = if wanted { 0 } else { 0xff };
    let in_whole_bytes = || {
        let at = whole.start + first_other(&bytes[whole.clone()], filler)?;
        Some(at as u64 * 8 + u64::from((bytes[at] ^ filler).leading_zeros()))
    };
    head.find(is_wanted).or_else(in_whole_bytes).or_else(|| tail.find(is_wanted))
}

#[multiversion(targets("x86_64+avx2"))]
fn first_other(bytes: &[u8], filler: u8) -> Option<usize> {
    const STRIDE: usize = 128;
    // Folding a whole stride, with no early exit, is what vectorizes.
    let is_filler =
        |stride: &&[u8; STRIDE]| stride.iter().fold(0, |any, byte| any | byte ^ filler) == 0;
    let skipped = bytes.as_chunks().0.iter().take_while(is_filler).count() * STRIDE;
    Some(skipped + bytes[skipped..].iter().position(|&byte| byte != filler)?)
}

/// Says in which sources a bit must be set to be set in the result of [`combine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// In all.
    And,
    /// In any.
    Or,
    /// In an odd number.
    Xor,
    /// Not in the first.
    Not,
    /// In the first and in no other.
    Diff,
    /// In another but not in the first.
    Diff1,
    /// In the first and in another.
    AndOr,
    /// In exactly one.
    One,
}

/// Combines strings bit by bit. Shorter ones count as padded with zeros to the longest.
#[multiversion(targets("x86_64+avx2"))]
pub fn combine(operation: Operation, sources: &[&[u8]]) -> Vec<u8> {
    // A block of the result stays in the first-level cache while every source passes over it.
    const BLOCK: usize = 4096;
    let len = sources.iter().map(|source| source.len()).max().unwrap_or(0);
    let mut result = Vec::with_capacity(len);
    let mut scratch = Vec::new();
    for start in (0..len).step_by(BLOCK) {
        let end = len.min(start + BLOCK);
        let mut parts = sources.iter().map(|all| &all[start.min(all.len())..end.min(all.len())]);
        result.extend_from_slice(parts.next().unwrap_or_default());
        result.resize(end, 0);
        let block = &mut result[start..];
        match operation {
            Operation::And => {
                for part in parts {
                    apply(block, part, |a, b| a & b);
                    block[part.len()..].fill(0);
                }
            }
            Operation::Or => apply_all(block, parts, |a, b| a | b),
            Operation::Xor => apply_all(block, parts, |a, b| a ^ b),
            Operation::Diff => apply_all(block, parts, |a, b| a & !b),
            Operation::Not => block.iter_mut().for_each(|byte| *byte = !*byte),
            Operation::Diff1 | Operation::AndOr => {
                let others = zeroed(&mut scratch, block.len());
                apply_all(others, parts, |a, b| a | b);
                let flip = if operation == Operation::Diff1 { 0xff } else { 0 };
                apply(block, others, |first, others| (first ^ flip) & others);
            }
            Operation::One => {
                let twice = zeroed(&mut scratch, block.len());
                for part in parts {
                    for ((once, twice), byte) in block.iter_mut().zip(&mut *twice).zip(part) {
                        *twice |= *once & byte;
                        *once |= byte;
                    }
                }
                apply(block, twice, |once, twice| once & !twice);
            }
        }
    }
    result
}

fn zeroed(scratch: &mut Vec<u8>, len: usize) -> &mut [u8] {
    scratch.clear();
    scratch.resize(len, 0);
    scratch
}

// Inlined always, to be compiled with the caller's vector instructions.
#[inline(always)]
fn apply(block: &mut [u8], part: &[u8], rule: impl Fn(u8, u8) -> u8) {
    for (a, &b) in block.iter_mut().zip(part) {
        *a = rule(*a, b);
    }
}

#[inline(always)]
fn apply_all<'a>(
    block: &mut [u8],
    parts: impl Iterator<Item = &'a [u8]>,
    rule: impl Fn(u8, u8) -> u8,
) {
    for part in parts {
        apply(block, part, &rule);
    }
}
