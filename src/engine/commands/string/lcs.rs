//! The longest common subsequence of two strings.

use crate::engine::args::Args;
use crate::engine::{Argv, Context, Error, Result};
use crate::resp::MAX_BULK;

/// Redis refuses a table of more cells than this, and so that is the limit on the work here too.
const MAX_CELLS: usize = MAX_BULK / 4;

pub fn lcs(ctx: &mut Context, argv: Argv) -> Result {
    let mut strings =
        ctx.db.items(&argv[1..3]).map(|item| item.map_or(Ok(&[][..]), |item| item.string()));
    let (Some(Ok(a)), Some(Ok(b))) = (strings.next(), strings.next()) else {
        return Err(Error::new("ERR The specified keys must contain string values"));
    };
    let (mut length_only, mut indexes, mut with_lengths, mut shortest) = (false, false, false, 0);
    let mut args = Args(&argv[3..]);
    while let Some(keyword) = args.keyword() {
        match &*keyword {
            b"LEN" => length_only = true,
            b"IDX" => indexes = true,
            b"WITHMATCHLEN" => with_lengths = true,
            b"MINMATCHLEN" => shortest = args.integer()?,
            _ => return Err(Error::SYNTAX),
        }
    }
    if length_only && indexes {
        return Err(Error::new(
            "ERR If you want both the length and indexes, please just use IDX.",
        ));
    }
    if (a.len() + 1).saturating_mul(b.len() + 1) > MAX_CELLS {
        return Err(Error::new(
            "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len",
        ));
    }

    let mut matches = matches(a, b);
    let len: usize = matches.iter().map(|it| it.len).sum();
    if length_only {
        ctx.reply.integer(len);
    } else if indexes {
        matches.retain(|it| it.len as i64 >= shortest);
        ctx.reply.map(2);
        ctx.reply.bulk(b"matches");
        ctx.reply.array(matches.len());
        for Match { starts, len } in matches {
            ctx.reply.array(2 + usize::from(with_lengths));
            for start in starts {
                ctx.reply.array(2);
                ctx.reply.integer(start);
                ctx.reply.integer(start + len - 1);
            }
            if with_lengths {
                ctx.reply.integer(len);
            }
        }
        ctx.reply.bulk(b"len");
        ctx.reply.integer(len);
    } else {
        let parts = matches.iter().rev().flat_map(|it| &a[it.starts[0]..][..it.len]);
        ctx.reply.bulk(&Vec::from_iter(parts.copied()));
    }
    Ok(())
}

/// A stretch of the subsequence that is contiguous in both strings.
struct Match {
    starts: [usize; 2],
    len: usize,
}

/// Walks back from the ends of the strings, so the last match comes first. On a tie it shortens `b`.
fn matches(a: &[u8], b: &[u8]) -> Vec<Match> {
    let words = b.len().div_ceil(64);
    let flat = flat_steps(a, b, words);
    let mut matches: Vec<Match> = Vec::new();
    let (mut i, mut j) = (a.len(), b.len());
    while i > 0 && j > 0 {
        if a[i - 1] == b[j - 1] {
            let starts = [i - 1, j - 1];
            match matches.last_mut() {
                Some(last) if last.starts == [i, j] => *last = Match { starts, len: last.len + 1 },
                _ => matches.push(Match { starts, len: 1 }),
            }
            [i, j] = starts;
        } else if flat[i * words + (j - 1) / 64] >> ((j - 1) % 64) & 1 == 1 {
            j -= 1;
        } else {
            i -= 1;
        }
    }
    matches
}

/// The classic table of lengths at one bit a cell, filled 64 cells at a time: bit `j` of row `i` is
/// set if `b[..=j]` has no more in common with `a[..i]` than `b[..j]` has.
fn flat_steps(a: &[u8], b: &[u8], words: usize) -> Vec<u64> {
    // Only the bytes of `a` get a mask of their places in `b`, so the masks never outgrow the table.
    let (mut mask_of, mut masks) = ([0; 256], vec![0u64; words]);
    for &byte in a {
        if mask_of[usize::from(byte)] == 0 {
            mask_of[usize::from(byte)] = masks.len();
            masks.resize(masks.len() + words, 0);
        }
    }
    for (j, &byte) in b.iter().enumerate() {
        masks[mask_of[usize::from(byte)] + j / 64] |= 1 << (j % 64);
    }

    let mut table = vec![u64::MAX; (a.len() + 1) * words];
    for (i, &byte) in a.iter().enumerate() {
        let (above, row) = table[i * words..][..2 * words].split_at_mut(words);
        let mut carry = false;
        for ((cells, &above), mask) in
            row.iter_mut().zip(&*above).zip(&masks[mask_of[usize::from(byte)]..])
        {
            (*cells, carry) = above.carrying_add(above & mask, carry);
            *cells |= above & !mask;
        }
    }
    table
}
