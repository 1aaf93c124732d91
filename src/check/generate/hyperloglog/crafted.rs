//! What chance would never bring about in Redis's format: neighbouring registers, the highest
//! ranks, and strings that are unusual or corrupt.

use crate::check::generate::prelude::*;

const REGISTERS: usize = 16_384;

/// An element for one of a few registers at the ends and where the codes for gaps change.
pub fn element(g: &mut Draft) -> Bytes {
    let register = g.pick(&[0, 0, 0, 61, 253, REGISTERS - 7]) + g.below(7);
    let rank =
        if g.chance(6) { g.pick(&[31, 32, 32, 33, 50, 51]) } else { g.pick(&[1, 1, 1, 2, 2, 3]) };
    unhash(register as u64 | 1u64.unbounded_shl(13 + rank)).to_le_bytes().into()
}

/// The eight bytes whose MurmurHash64A this is. Each of the hash's steps can be undone.
fn unhash(hash: u64) -> u64 {
    const FACTOR: u64 = 0xc6a4_a793_5bd1_e995;
    const INVERSE: u64 = 0x5f7a_0ea7_e59b_19bd;
    const _: () = assert!(FACTOR.wrapping_mul(INVERSE) == 1);
    let divide = |word: u64| word.wrapping_mul(INVERSE);
    let unfold = |word: u64| word ^ word >> 47;
    let mixed = divide(unfold(divide(unfold(hash)))) ^ 0xadc8_3b19 ^ FACTOR.wrapping_mul(8);
    divide(unfold(divide(mixed)))
}

pub fn sketch(g: &mut Draft) -> Bytes {
    let dense = g.chance(30);
    let cache = if g.chance(85) { i64::MIN } else { g.between(0, 300) };
    let body = if dense { dense_body(g) } else { sparse_body(g) };
    let mut sketch =
        [&b"HYLL"[..], &[u8::from(!dense), 0, 0, 0], &cache.to_le_bytes(), &body].concat();
    match g.below(16) {
        0 => sketch[g.below(8)] ^= g.pick(&[1, 2, 0x20]),
        1 => sketch.truncate(g.pick(&[4, 15, 16])),
        2 => sketch.truncate(sketch.len() - 2),
        3 => sketch.extend(g.pick(&[&b"\0"[..], b"\x83", b"\x7f\xff"])),
        4 if !dense => sketch.insert(16, g.pick(&[0, 0x3f, 0x83])),
        _ => {}
    }
    sketch
}

/// Ranks between two bounds, as only a huge set would have them.
fn dense_body(g: &mut Draft) -> Bytes {
    let (lowest, span) = g.pick(&[(0, 1), (0, 3), (0, 52), (1, 8), (20, 14), (40, 12)]);
    let noise = g.noise(REGISTERS);
    let groups = noise.chunks(4).map(|four| {
        four.iter().fold(0, |group, byte| group << 6 | u32::from(lowest + byte % span))
    });
    groups.flat_map(|group| group.to_le_bytes().into_iter().take(3)).collect()
}

/// Runs that need not be as few or as short as they could be.
fn sparse_body(g: &mut Draft) -> Bytes {
    let long_gap = |length: usize| (0x4000 + length as u16 - 1).to_be_bytes();
    let (mut body, mut covered) = (Bytes::new(), 0);
    for _ in 0..g.below(12) {
        let length = match g.below(4) {
            0 => g.pick(&[1, 2, 63, 64]),
            1 => g.pick(&[65, 256, 257]),
            _ => 1 + g.below(4),
        };
        match length {
            1..=4 if g.chance(75) => {
                body.push(0x80 | g.pick(&[0, 0, 1, 31]) << 2 | (length - 1) as u8)
            }
            1..=64 => body.push((length - 1) as u8),
            _ => body.extend(long_gap(length)),
        }
        covered += length;
    }
    body.extend(long_gap(REGISTERS - covered));
    body
}
