//! The sparse body: runs of registers of equal rank.

use super::{Error, HEADER, REGISTERS};

const MAX_RANK: u8 = 32;
const MAX_RANKED_RUN: usize = 4;
const MAX_SHORT_GAP: usize = 64;
const LONG_GAP: u8 = 0x40;
const RANKED: u8 = 0x80;

#[derive(Clone, Copy)]
pub struct Run {
    pub rank: u8,
    pub len: usize,
}

impl Run {
    /// The run that starts at `at`, and where the next one starts.
    #[inline(always)]
    fn read(bytes: &[u8], at: usize) -> Option<(Run, usize)> {
        let code = *bytes.get(at)?;
        if code & (RANKED | LONG_GAP) == LONG_GAP {
            let len = usize::from(u16::from_be_bytes([code & 63, *bytes.get(at + 1)?])) + 1;
            return Some((Run { rank: 0, len }, at + 2));
        }
        let (rank, len) = if code >= RANKED { ((code >> 2 & 31) + 1, code & 3) } else { (0, code) };
        Some((Run { rank, len: usize::from(len) + 1 }, at + 1))
    }

    /// Writes nothing for a run of no registers.
    #[inline(always)]
    fn write(self, mut push: impl FnMut(u8)) {
        let Some(stored) = self.len.checked_sub(1) else { return };
        if self.rank > 0 {
            return push(RANKED | (self.rank - 1) << 2 | stored as u8);
        }
        if self.len > MAX_SHORT_GAP {
            push(LONG_GAP | (stored >> 8) as u8);
        }
        push(stored as u8);
    }
}

/// Visits each run with the index of its first register. Runs out of bounds are not visited.
#[inline]
pub fn for_each_run(body: &[u8], mut visit: impl FnMut(usize, Run)) -> Result<(), Error> {
    let (mut at, mut start) = (0, 0);
    while start < REGISTERS {
        let (run, next) = Run::read(body, at).ok_or(Error::Corrupt)?;
        if start + run.len > REGISTERS {
            return Err(Error::Corrupt);
        }
        visit(start, run);
        (at, start) = (next, start + run.len);
    }
    if at == body.len() { Ok(()) } else { Err(Error::Corrupt) }
}

/// The shortest body for ranks that all came from sparse bodies.
pub fn encode(mut ranks: &[u8]) -> Vec<u8> {
    let mut body = Vec::new();
    while let Some(&rank) = ranks.first() {
        let len = match rank {
            0 => leading_zeros(ranks),
            _ => ranks.iter().take(MAX_RANKED_RUN).take_while(|&&other| other == rank).count(),
        };
        Run { rank, len }.write(|byte| body.push(byte));
        ranks = &ranks[len..];
    }
    body
}

fn leading_zeros(ranks: &[u8]) -> usize {
    let skipped = ranks.as_chunks().0.iter().take_while(|&&word| word == [0; 16]).count() * 16;
    skipped + ranks[skipped..].iter().take_while(|&&rank| rank == 0).count()
}

/// Raises a register in a whole sparse string and says whether it changed. Gives `None`, and
/// changes nothing, if the string must turn dense first.
pub fn raise(
    bytes: &mut Vec<u8>,
    index: usize,
    rank: u8,
    limit: usize,
) -> Result<Option<bool>, Error> {
    if rank > MAX_RANK {
        return Ok(None);
    }
    let (mut at, mut start) = (HEADER, 0);
    let mut previous = at;
    let (run, next) = loop {
        if let Some(len) = eight_short_runs(&bytes[at..]).filter(|len| start + len <= index) {
            (previous, at, start) = (at + 7, at + 8, start + len);
            continue;
        }
        let (run, next) = Run::read(bytes, at).ok_or(Error::Corrupt)?;
        if index < start + run.len {
            break (run, next);
        }
        (previous, at, start) = (at, next, start + run.len);
    };
    if run.rank >= rank {
        return Ok(Some(false));
    }

    let (mut pieces, mut size) = ([0; 5], 0);
    let before = Run { len: index - start, ..run };
    let after = Run { len: run.len - before.len - 1, ..run };
    for piece in [before, Run { rank, len: 1 }, after] {
        piece.write(|byte| {
            pieces[size] = byte;
            size += 1;
        });
    }
    let growth = size.saturating_sub(next - at);
    if growth > 0 && bytes.len() + growth > limit {
        return Ok(None);
    }
    if bytes.len() + growth > bytes.capacity() {
        bytes.reserve_exact(growth + bytes.len() / 8);
    }
    bytes.splice(at..next, pieces[..size].iter().copied());
    join_neighbours(bytes, previous);
    Ok(Some(true))
}

/// How many registers the next eight bytes cover, if each is a run of its own.
#[inline(always)]
fn eight_short_runs(bytes: &[u8]) -> Option<usize> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let codes = u64::from_le_bytes(*bytes.first_chunk()?);
    let ranked = codes >> 7 & EACH;
    if codes >> 6 & EACH & !ranked != 0 {
        return None;
    }
    let lens = codes & (EACH * 63 - ranked * 60);
    // The sum can pass a byte, so it is taken over four 16-bit lanes.
    let pairs = (lens + (lens >> 8)) & 0x00ff_00ff_00ff_00ff;
    Some((pairs.wrapping_mul(0x0001_0001_0001_0001) >> 48) as usize + 8)
}

/// Joins runs of equal rank around a change: the run before it, its three pieces and the one after.
fn join_neighbours(bytes: &mut Vec<u8>, mut at: usize) {
    for _ in 0..5 {
        let Some((run, next)) = Run::read(bytes, at) else { return };
        let Some((other, _)) = Run::read(bytes, next) else { return };
        let joined = Run { len: run.len + other.len, ..run };
        if run.rank > 0 && run.rank == other.rank && joined.len <= MAX_RANKED_RUN {
            joined.write(|byte| bytes[at] = byte);
            bytes.remove(next);
        } else {
            at = next;
        }
    }
}
