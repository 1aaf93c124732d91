//! Tagged numbers of one to ten bytes, which can be read in both directions.
//!
//! The first byte holds a 2-bit tag and the number's low 5 bits, and each further byte 7 more.
//! Every byte but the last has its top bit set.

const MORE: u8 = 0x80;

/// Appends a token.
#[inline]
pub fn push(out: &mut Vec<u8>, tag: u8, number: u64) {
    let (mut byte, mut rest) = ((number as u8 & 0x1f) << 2 | tag, number >> 5);
    while rest != 0 {
        out.push(byte | MORE);
        (byte, rest) = (rest as u8 & !MORE, rest >> 7);
    }
    out.push(byte);
}

/// Reads the tag and the number of the token at `*at`, and moves past it.
#[inline]
pub fn read(bytes: &[u8], at: &mut usize) -> (u8, u64) {
    let mut byte = bytes[*at];
    let (tag, mut number, mut shift) = (byte & 3, u64::from(byte >> 2 & 0x1f), 5);
    *at += 1;
    while byte & MORE != 0 {
        byte = bytes[*at];
        number |= u64::from(byte & !MORE) << shift;
        shift += 7;
        *at += 1;
    }
    (tag, number)
}

/// Reads the token that ends at `*at`, and moves to its start.
#[inline]
pub fn read_back(bytes: &[u8], at: &mut usize) -> (u8, u64) {
    *at -= 1;
    while *at > 0 && bytes[*at - 1] & MORE != 0 {
        *at -= 1;
    }
    read(bytes, &mut { *at })
}
