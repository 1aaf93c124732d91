//! The dense body: four registers in every three bytes.

use multiversion::multiversion;

use super::REGISTERS;

pub const LEN: usize = REGISTERS / 4 * 3;

/// Raises one register and says whether it changed.
#[inline]
pub fn raise(body: &mut [u8], index: usize, rank: u8) -> bool {
    let group = &mut body.as_chunks_mut().0[index / 4];
    let mut ranks = spread(*group);
    let changed = ranks[index % 4] < rank;
    if changed {
        ranks[index % 4] = rank;
        *group = squeeze(ranks);
    }
    changed
}

/// Raises each of `ranks` to the body's register.
#[multiversion(targets("x86_64+avx2", "x86_64+ssse3"))]
pub fn absorb(ranks: &mut [u8; REGISTERS], body: &[u8]) {
    // Two plain loops over a small block vectorize better than one that does both.
    const GROUPS: usize = 256;
    let mut unpacked = [[0; 4]; GROUPS];
    let blocks = body.as_chunks::<3>().0.as_chunks::<GROUPS>().0;
    for (ranks, block) in ranks.chunks_exact_mut(GROUPS * 4).zip(blocks) {
        for (four, &group) in unpacked.iter_mut().zip(block) {
            *four = spread(group);
        }
        for (rank, &other) in ranks.iter_mut().zip(unpacked.as_flattened()) {
            *rank = other.max(*rank);
        }
    }
}

#[multiversion(targets("x86_64+avx2", "x86_64+ssse3"))]
pub fn pack(ranks: &[u8; REGISTERS], body: &mut [u8]) {
    for (group, &four) in body.as_chunks_mut().0.iter_mut().zip(ranks.as_chunks().0) {
        *group = squeeze(four);
    }
}

#[inline(always)]
fn spread([a, b, c]: [u8; 3]) -> [u8; 4] {
    [a & 63, (a >> 6 | b << 2) & 63, (b >> 4 | c << 4) & 63, c >> 2]
}

#[inline(always)]
fn squeeze([a, b, c, d]: [u8; 4]) -> [u8; 3] {
    [a | b << 6, b >> 2 | c << 4, c >> 4 | d << 2]
}
