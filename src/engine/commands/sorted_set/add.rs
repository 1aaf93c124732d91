//! Adding members and changing their scores.

use super::score_or_null;
use crate::engine::args::{self, Keyword};
use crate::engine::value::sorted_set::{Scored, SortedSet};
use crate::engine::{Argv, Context, Error, Result};

#[derive(Clone, Copy, Default)]
pub struct AddOptions {
    pub nx: bool,
    pub xx: bool,
    pub gt: bool,
    pub lt: bool,
    /// The reply counts changed members too.
    pub ch: bool,
    pub incr: bool,
}

impl AddOptions {
    /// Takes the options off the front of the arguments.
    #[inline]
    pub fn take(words: &mut Argv, allowed: impl Fn(&[u8]) -> bool) -> Self {
        let mut options = AddOptions::default();
        // A score hardly ever starts with a letter.
        while let [word @ [b'A'..=b'z', ..], rest @ ..] = words {
            let flag = match &*Keyword::new(word) {
                keyword if !allowed(keyword) => break,
                b"NX" => &mut options.nx,
                b"XX" => &mut options.xx,
                b"GT" => &mut options.gt,
                b"LT" => &mut options.lt,
                b"CH" => &mut options.ch,
                b"INCR" => &mut options.incr,
                _ => break,
            };
            (*flag, *words) = (true, rest);
        }
        options
    }

    /// The member's new score, unless the options refuse it. It is NaN for a sum of opposite infinities.
    #[inline]
    fn decide(self, old: Option<f64>, given: f64) -> Option<f64> {
        let Some(old) = old else { return (!self.xx).then_some(given) };
        let new = if self.incr { old + given } else { given };
        let refused = self.nx || (self.gt && new <= old) || (self.lt && new >= old);
        (!refused).then_some(new)
    }
}

/// ZADD, and ZINCRBY with `incr`.
pub fn zadd(ctx: &mut Context, argv: Argv, incr: bool) -> Result {
    let mut words = &argv[2..];
    let mut options = AddOptions::take(&mut words, |_| true);
    options.incr |= incr;
    let (pairs @ [_, ..], []) = words.as_chunks() else { return Err(Error::SYNTAX) };
    if options.nx && options.xx {
        return Err(Error::new("ERR XX and NX options at the same time are not compatible"));
    }
    if u8::from(options.nx) + u8::from(options.gt) + u8::from(options.lt) > 1 {
        return Err(Error::new(
            "ERR GT, LT, and/or NX options at the same time are not compatible",
        ));
    }
    if options.incr && pairs.len() > 1 {
        return Err(Error::new("ERR INCR option supports a single increment-element pair"));
    }
    add_all(ctx, argv[1], options, pairs, |&[score, member]| Ok((member, args::double(score)?)))
}

/// Adds the member that `parse` makes of each item, or none if it refuses one, and replies.
#[inline]
pub fn add_all<'a, T>(
    ctx: &mut Context,
    key: &[u8],
    options: AddOptions,
    items: &[T],
    parse: impl Fn(&T) -> Result<Scored<'a>>,
) -> Result {
    match items {
        [item] => add(ctx, key, options, &[parse(item)?]),
        _ => add(ctx, key, options, &items.iter().map(parse).collect::<Result<Vec<_>>>()?),
    }
}

fn add(ctx: &mut Context, key: &[u8], options: AddOptions, members: &[Scored]) -> Result {
    let mut set = ctx.db.edit_or_create::<SortedSet>(key)?;
    set.reserve(members.len(), ctx.config);
    let (mut added, mut changed, mut last) = (0, 0, None);
    for &(member, given) in members {
        set.update(member, ctx.config, |old| {
            last = options.decide(old, given);
            let new = last.filter(|new| !new.is_nan())?;
            added += usize::from(old.is_none());
            changed += usize::from(old != Some(new));
            Some(new)
        });
    }
    set.changed_if(changed > 0);
    if last.is_some_and(f64::is_nan) {
        return Err(Error::new("ERR resulting score is not a number (NaN)"));
    }
    if options.incr {
        score_or_null(&mut ctx.reply, last);
    } else {
        ctx.reply.integer(if options.ch { changed } else { added });
    }
    Ok(())
}
