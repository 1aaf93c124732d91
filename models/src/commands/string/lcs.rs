//! The longest common subsequence, by the textbook's table.

use super::{MAX_LENGTH, bytes};
use crate::commands::prelude::*;
use crate::value::string::Str;

pub fn lcs(call: &mut Call, args: &mut Args) -> Outcome {
    let keys = args.take(2)?;
    if keys.iter().any(|key| call.get::<Str>(key).is_err()) {
        return fail("ERR The specified keys must contain string values");
    }
    let (a, b) = (bytes(call, &keys[0])?, bytes(call, &keys[1])?);
    let (mut length_only, mut indexes, mut with_lengths, mut shortest) = (false, false, false, 0);
    while let Some(option) = args.keyword() {
        match &*option {
            "LEN" => length_only = true,
            "IDX" => indexes = true,
            "WITHMATCHLEN" => with_lengths = true,
            "MINMATCHLEN" => shortest = args.integer()?,
            _ => return fail(SYNTAX),
        }
    }
    if length_only && indexes {
        return fail("ERR If you want both the length and indexes, please just use IDX.");
    }
    if 4 * (a.len() + 1) * (b.len() + 1) > MAX_LENGTH {
        let refusal =
            "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len";
        return if call.refuses(true) { fail(refusal) } else { Err(Stop::Unsure) };
    }

    let common = common_places(a, b);
    if length_only {
        return Ok(common.len().into());
    }
    if !indexes {
        return Ok(Bytes::from_iter(common.iter().rev().map(|&(i, _)| a[i])).into());
    }
    let runs = common.chunk_by(|&later, &(i, j)| later == (i + 1, j + 1));
    let matches = runs.filter(|run| run.len() as i64 >= shortest).map(|run| {
        let (last, first) = (run[0], run[run.len() - 1]);
        let ranges = [(first.0, last.0), (first.1, last.1)].map(Expect::from);
        Expect::array(ranges.into_iter().chain(with_lengths.then(|| run.len().into())))
    });
    Ok(Expect::record([("matches", Expect::array(matches)), ("len", common.len().into())]))
}

/// Where each byte of the subsequence lies in `a` and in `b`, from its end to its start.
fn common_places(a: &[u8], b: &[u8]) -> Vec<(usize, usize)> {
    // longest[i][j] is the length for a[..i] and b[..j].
    let mut longest = vec![vec![0u16; b.len() + 1]; a.len() + 1];
    for i in 0..a.len() {
        for j in 0..b.len() {
            longest[i + 1][j + 1] = if a[i] == b[j] {
                longest[i][j] + 1
            } else {
                longest[i][j + 1].max(longest[i + 1][j])
            };
        }
    }
    let (mut i, mut j, mut places) = (a.len(), b.len(), Vec::new());
    while i > 0 && j > 0 {
        if a[i - 1] == b[j - 1] {
            (i, j) = (i - 1, j - 1);
            places.push((i, j));
        } else if longest[i - 1][j] > longest[i][j - 1] {
            i -= 1;
        } else {
            j -= 1;
        }
    }
    places
}
