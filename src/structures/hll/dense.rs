//! The dense body: four registers in every three bytes.

use multiversion::multiversion;

use super::REGISTERS;

pub const GROUPS: usize = REGISTERS / 4;
pub const LEN: usize = GROUPS * 3;

/// Ranks of a byte each: register `i` is at `[i % 4][i / 4]`. With a plane for each place in a group,
/// packing and unpacking are loops that compilers vectorize well.
pub type Planes = [[u8; GROUPS]; 4];

/// Raises one register and says whether it changed.
#[inline]
pub fn raise(body: &mut [u8], index: usize, rank: u8) -> bool {
    let [x, y, z] = &mut body.as_chunks_mut().0[index / 4];
    let mut ranks: [u8; 4] = spread(*x, *y, *z).into();
    let changed = ranks[index % 4] < rank;
    if changed {
        ranks[index % 4] = rank;
        (*x, *y, *z) = squeeze(ranks[0], ranks[1], ranks[2], ranks[3]);
    }
    changed
}

/// Raises each rank to the body's register.
#[multiversion(targets("x86_64+avx2", "x86_64+ssse3"))]
pub fn absorb(planes: &mut Planes, body: &[u8]) {
    let ([p, q, r, s], body) = (planes, &body[..LEN]);
    for i in 0..GROUPS {
        let (a, b, c, d) = spread(body[3 * i], body[3 * i + 1], body[3 * i + 2]);
        (p[i], q[i], r[i], s[i]) = (p[i].max(a), q[i].max(b), r[i].max(c), s[i].max(d));
    }
}

#[multiversion(targets("x86_64+avx2", "x86_64+ssse3"))]
pub fn pack(planes: &Planes, body: &mut [u8]) {
    let ([p, q, r, s], body) = (planes, &mut body[..LEN]);
    for i in 0..GROUPS {
        (body[3 * i], body[3 * i + 1], body[3 * i + 2]) = squeeze(p[i], q[i], r[i], s[i]);
    }
}

// Single bytes in and out: an array would be passed as one integer, which defeats vectorizing.
#[inline(always)]
fn spread(a: u8, b: u8, c: u8) -> (u8, u8, u8, u8) {
    (a & 63, (a >> 6 | b << 2) & 63, (b >> 4 | c << 4) & 63, c >> 2)
}

#[inline(always)]
fn squeeze(a: u8, b: u8, c: u8, d: u8) -> (u8, u8, u8) {
    (a | b << 6, b >> 2 | c << 4, c >> 4 | d << 2)
}
