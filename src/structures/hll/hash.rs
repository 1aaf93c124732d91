//! From an element to its register and rank.

use super::REGISTERS;

/// The highest rank that a hash can give.
pub const MAX_RANK: u8 = 51;

/// The low 14 bits of the hash pick the register, and the run of zeros above them gives the rank.
#[inline]
pub fn place(element: &[u8]) -> (usize, u8) {
    let hash = murmur_64a(element, 0xadc8_3b19);
    let rest = hash >> REGISTERS.ilog2() | 1 << (MAX_RANK - 1);
    (hash as usize % REGISTERS, rest.trailing_zeros() as u8 + 1)
}

/// Austin Appleby's MurmurHash64A, which the format prescribes.
#[inline]
fn murmur_64a(bytes: &[u8], seed: u64) -> u64 {
    let multiply = |word: u64| word.wrapping_mul(0xc6a4_a793_5bd1_e995);
    let fold = |word: u64| word ^ word >> 47;
    let (words, tail) = bytes.as_chunks();
    let mut hash = seed ^ multiply(bytes.len() as u64);
    for &word in words {
        hash = multiply(hash ^ multiply(fold(multiply(u64::from_le_bytes(word)))));
    }
    if !tail.is_empty() {
        hash = multiply(hash ^ tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
    fold(multiply(fold(hash)))
}
