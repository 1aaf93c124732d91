//! A HyperLogLog in Redis's format, as a header and a plain array of registers.

use crate::error::{Result, fail};

const REGISTERS: usize = 16384;
const DENSE_LENGTH: usize = 16 + REGISTERS * 6 / 8;

pub const NOT_A_SKETCH: &str = "WRONGTYPE Key is not a valid HyperLogLog string value.";
pub const CORRUPT: &str = "INVALIDOBJ Corrupted HLL object detected";

/// The first 16 bytes: `HYLL`, the encoding, three unused bytes and the cached count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub dense: bool,
    unused: [u8; 3],
    /// Below 0, with its top bit set, it is stale.
    cache: i64,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Header> {
        let [b'H', b'Y', b'L', b'L', encoding, a, b, c, cache @ ..] =
            *bytes.first_chunk::<16>().ok_or(NOT_A_SKETCH)?
        else {
            return fail(NOT_A_SKETCH);
        };
        if encoding > 1 || encoding == 0 && bytes.len() != DENSE_LENGTH {
            return fail(NOT_A_SKETCH);
        }
        Ok(Header { dense: encoding == 0, unused: [a, b, c], cache: i64::from_le_bytes(cache) })
    }

    pub fn cached_count(self) -> Option<i64> {
        (self.cache >= 0).then_some(self.cache)
    }
}

#[derive(Clone, Debug)]
pub struct Sketch {
    /// Its `dense` says that the string must be dense.
    pub header: Header,
    registers: Vec<u8>,
    may_be_dense: bool,
    /// How long the string can be while it is sparse.
    longest: usize,
}

impl Default for Sketch {
    fn default() -> Self {
        let header = Header { dense: false, unused: [0; 3], cache: i64::MIN };
        Sketch { header, registers: vec![0; REGISTERS], may_be_dense: false, longest: 18 }
    }
}

impl Sketch {
    pub fn read(bytes: &[u8]) -> Result<Sketch> {
        let header = Header::read(bytes)?;
        let registers =
            if header.dense { read_dense(&bytes[16..]) } else { read_sparse(&bytes[16..])? };
        let mut sketch = Sketch { header, registers, may_be_dense: false, longest: bytes.len() };
        sketch.may_be_dense = bytes.len() > sketch.sparse_length();
        Ok(sketch)
    }

    /// Says whether a register grew.
    pub fn add(&mut self, element: &[u8]) -> bool {
        let hash = murmur_hash_64a(element, 0xadc83b19);
        let rank = 1 + ((hash >> 14) | (1 << 50)).trailing_zeros() as u8;
        let register = &mut self.registers[hash as usize % REGISTERS];
        let grew = rank > *register;
        *register = rank.max(*register);
        grew
    }

    pub fn merge(&mut self, other: &Sketch) {
        for (register, &rank) in self.registers.iter_mut().zip(&other.registers) {
            *register = rank.max(*register);
        }
        self.header.dense |= other.header.dense;
        self.may_be_dense |= other.may_be_dense;
    }

    /// Ends a write, during which a sparse string could grow to `limit` bytes.
    pub fn written(&mut self, limit: usize) {
        self.header.cache |= i64::MIN;
        self.longest = self.longest.max(limit);
        self.may_be_dense = self.may_be_dense
            || self.header.dense
            || self.sparse_length() > limit
            || self.registers.iter().any(|&rank| rank > 32);
    }

    pub fn cache(&mut self, count: i64) {
        self.header.cache = count;
    }

    /// The length of the sparse string in which only zeros form runs.
    fn sparse_length(&self) -> usize {
        let gaps = self.registers.split(|&rank| rank > 0).map(<[u8]>::len);
        let bytes_with_next_register =
            gaps.map(|gap| 1 + usize::from(gap > 0) + usize::from(gap > 64));
        16 + bytes_with_next_register.sum::<usize>() - 1
    }

    /// Ertl's estimator.
    pub fn estimate(&self) -> f64 {
        let mut counts = [0u32; 64];
        for &rank in &self.registers {
            counts[usize::from(rank)] += 1;
        }
        let (m, counts) = (REGISTERS as f64, counts.map(f64::from));
        let mut z = m * tau(1.0 - counts[51] / m);
        for rank in (1..=50).rev() {
            z = (z + counts[rank]) / 2.0;
        }
        z += m * sigma(counts[0] / m);
        m * m / (2.0 * std::f64::consts::LN_2 * z)
    }

    /// What is wrong with a string as a spelling of this sketch. Unless `strict`, it may cache at
    /// other times, and turn dense at another size.
    pub fn fault_in(&self, bytes: &[u8], strict: bool) -> Option<&'static str> {
        let Ok(got) = Sketch::read(bytes) else { return Some("malformed HyperLogLog") };
        let same_header = Header { dense: self.header.dense, ..got.header } == self.header;
        let true_cache = || {
            got.header.cached_count().is_none_or(|count| count as f64 == self.estimate().round())
        };
        let right_form = match got.header.dense {
            true => self.header.dense || self.may_be_dense,
            false => !self.header.dense && bytes.len() <= self.longest,
        };
        if got.registers != self.registers {
            Some("wrong HyperLogLog registers")
        } else if !same_header && (strict || !true_cache()) {
            Some("wrong HyperLogLog header")
        } else if strict && !right_form {
            Some("wrong HyperLogLog encoding")
        } else {
            None
        }
    }
}

/// Six bits a register, lowest bits first.
fn read_dense(body: &[u8]) -> Vec<u8> {
    let groups = body.chunks(3).map(|three| u32::from_le_bytes([three[0], three[1], three[2], 0]));
    groups.flat_map(|group| [0, 6, 12, 18].map(|shift| (group >> shift) as u8 % 64)).collect()
}

fn read_sparse(body: &[u8]) -> Result<Vec<u8>> {
    let mut registers = Vec::new();
    let mut codes = body.iter().map(|&byte| usize::from(byte));
    while let Some(code) = codes.next() {
        let (rank, repeats) = match code {
            0x00..0x40 => (0, code),
            0x40..0x80 => (0, (code - 0x40) * 256 + codes.next().ok_or(CORRUPT)?),
            _ => ((code - 0x80) / 4 + 1, code % 4),
        };
        registers.resize(registers.len() + repeats + 1, rank as u8);
        if registers.len() > REGISTERS {
            return fail(CORRUPT);
        }
    }
    if registers.len() == REGISTERS { Ok(registers) } else { fail(CORRUPT) }
}

fn sigma(x: f64) -> f64 {
    if x == 1.0 {
        return f64::INFINITY;
    }
    x + (1..30).map(|k| x.powf(2f64.powi(k)) * 2f64.powi(k - 1)).sum::<f64>()
}

fn tau(x: f64) -> f64 {
    if x == 0.0 || x == 1.0 {
        return 0.0;
    }
    let terms = (1..60).map(|k| (1.0 - x.powf(2f64.powi(-k))).powi(2) * 2f64.powi(-k));
    (1.0 - x - terms.sum::<f64>()) / 3.0
}

fn murmur_hash_64a(bytes: &[u8], seed: u64) -> u64 {
    const M: u64 = 0xc6a4a7935bd1e995;
    let mut hash = seed ^ (bytes.len() as u64).wrapping_mul(M);
    for chunk in bytes.chunks(8) {
        let mut word: u64 =
            chunk.iter().enumerate().map(|(at, &byte)| u64::from(byte) << (8 * at)).sum();
        if chunk.len() == 8 {
            word = word.wrapping_mul(M);
            word ^= word >> 47;
            word = word.wrapping_mul(M);
        }
        hash = (hash ^ word).wrapping_mul(M);
    }
    hash ^= hash >> 47;
    hash = hash.wrapping_mul(M);
    hash ^ (hash >> 47)
}
