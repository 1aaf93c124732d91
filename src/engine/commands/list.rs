//! Commands on lists.

use std::ops::Range;

use crate::engine::args::{self, Args, Keyword};
use crate::engine::value::list::List;
use crate::engine::{Argv, Command, Config, Context, Edit, Error, Result, Wait};
use crate::resp::Writer;
use crate::structures::listpack::Entry;
use crate::structures::quicklist::Element;
use End::{Left, Right};

pub const COMMANDS: &[Command] = &[
    Command::write("blmove", 6, blmove).keys(1, 2, 1),
    Command::write("blmpop", -5, blmpop).no_keys(),
    Command::write("blpop", -3, |ctx, argv| blocking_pop(ctx, argv, Left)).keys(1, -2, 1),
    Command::write("brpop", -3, |ctx, argv| blocking_pop(ctx, argv, Right)).keys(1, -2, 1),
    Command::write("brpoplpush", 4, |ctx, argv| blocking_move(ctx, argv, Right, Left))
        .keys(1, 2, 1),
    Command::read("lindex", 3, lindex),
    Command::write("linsert", 5, linsert),
    Command::read("llen", 2, llen),
    Command::write("lmove", 5, lmove).keys(1, 2, 1),
    Command::write("lmpop", -4, lmpop).no_keys(),
    Command::write("lpop", -2, |ctx, argv| pop(ctx, argv, Left, "lpop")),
    Command::read("lpos", -3, lpos),
    Command::write("lpush", -3, |ctx, argv| push(ctx, argv, Left)),
    Command::write("lpushx", -3, |ctx, argv| push_if_exists(ctx, argv, Left)),
    Command::read("lrange", 4, lrange),
    Command::write("lrem", 4, lrem),
    Command::write("lset", 4, lset),
    Command::write("ltrim", 4, ltrim),
    Command::write("rpop", -2, |ctx, argv| pop(ctx, argv, Right, "rpop")),
    Command::write("rpoplpush", 3, |ctx, argv| move_or_null(ctx, argv, Right, Left)).keys(1, 2, 1),
    Command::write("rpush", -3, |ctx, argv| push(ctx, argv, Right)),
    Command::write("rpushx", -3, |ctx, argv| push_if_exists(ctx, argv, Right)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

impl End {
    fn parse(word: &[u8]) -> Result<End> {
        match &*Keyword::new(word) {
            b"LEFT" => Ok(Left),
            b"RIGHT" => Ok(Right),
            _ => Err(Error::SYNTAX),
        }
    }

    /// Where a signed count or rank starts.
    fn of_sign(number: i64) -> End {
        if number < 0 { Right } else { Left }
    }

    /// The indexes of up to `count` elements at this end.
    #[inline]
    fn span(self, list: &List, count: usize) -> Range<usize> {
        match self {
            Left => 0..count.min(list.len()),
            Right => list.len().saturating_sub(count)..list.len(),
        }
    }

    /// Up to `count` elements, from this end inwards.
    #[inline]
    fn walk(self, list: &List, count: usize) -> impl Iterator<Item = Element<'_>> {
        let mut entries = list.range(self.span(list, count));
        std::iter::from_fn(move || if self == Left { entries.next() } else { entries.next_back() })
    }

    /// The indexes of `wanted` among up to `count` elements, from this end inwards.
    #[inline]
    fn find(self, list: &List, count: usize, wanted: Entry) -> impl Iterator<Item = usize> {
        let matches = self.walk(list, count).enumerate().filter(move |(_, it)| *it == wanted);
        matches.map(move |(steps, _)| if self == Left { steps } else { list.len() - 1 - steps })
    }
}

fn push(ctx: &mut Context, argv: Argv, end: End) -> Result {
    let list = &mut *ctx.db.edit_or_create::<List>(argv[1])?;
    push_all(list, end, &argv[2..], ctx.config);
    ctx.reply.integer(list.len());
    Ok(())
}

fn push_if_exists(ctx: &mut Context, argv: Argv, end: End) -> Result {
    let len = ctx.db.edit::<List>(argv[1])?.map_or(0, |mut list| {
        push_all(&mut list, end, &argv[2..], ctx.config);
        list.len()
    });
    ctx.reply.integer(len);
    Ok(())
}

#[inline]
fn push_all(list: &mut List, end: End, elements: Argv, config: &Config) {
    elements.iter().for_each(|element| list.insert(end.span(list, 0).start, element, config));
}

#[inline]
fn write(reply: &mut Writer, element: Element) {
    match element {
        Element::Whole(entry) => reply.entry(entry),
        Element::Split(parts) => reply.bulk_of(parts),
    }
}

/// Writes and removes up to `count` elements. A reply that is too large leaves them in place.
#[inline]
fn take(mut edit: Edit<List>, end: End, count: usize, reply: &mut Writer, config: &Config) {
    let list = &mut *edit;
    end.walk(list, count).for_each(|element| write(reply, element));
    let fits = reply.overflow().is_none();
    if fits {
        discard(list, end, count, config);
    }
    edit.changed_if(fits);
}

#[inline]
fn discard(list: &mut List, end: End, count: usize, config: &Config) {
    list.remove(end.span(list, count), config);
}

fn pop(ctx: &mut Context, argv: Argv, end: End, name: &str) -> Result {
    let count = match argv {
        [_, _] => None,
        [_, _, count] => Some(args::count(count)?),
        _ => return Err(Error::arity(name)),
    };
    match (ctx.db.edit::<List>(argv[1])?, count) {
        (None, None) => ctx.reply.null(),
        (None, Some(_)) => ctx.reply.null_array(),
        (Some(_), Some(0)) => ctx.reply.array(0),
        (Some(list), None) => take(list, end, 1, &mut ctx.reply, ctx.config),
        (Some(list), Some(count)) => {
            ctx.reply.array(count.min(list.len()));
            take(list, end, count, &mut ctx.reply, ctx.config);
        }
    }
    Ok(())
}

/// Pops from the first of the keys that exists, if any, and replies with it and what was popped.
fn pop_first(ctx: &mut Context, keys: Argv, end: End, count: Option<usize>) -> Result<bool> {
    for key in keys {
        if let Some(list) = ctx.db.edit::<List>(key)? {
            ctx.reply.array(2);
            ctx.reply.bulk(key);
            if let Some(count) = count {
                ctx.reply.array(count.min(list.len()));
            }
            take(list, end, count.unwrap_or(1), &mut ctx.reply, ctx.config);
            return Ok(true);
        }
    }
    Ok(false)
}

fn blocking_pop(ctx: &mut Context, argv: Argv, end: End) -> Result {
    let keys = &argv[1..argv.len() - 1];
    let timeout = args::timeout_seconds(argv[argv.len() - 1], ctx.now)?;
    if pop_first(ctx, keys, end, None)? {
        Ok(())
    } else {
        ctx.block(Wait::on::<List>(keys, timeout))
    }
}

fn lmpop(ctx: &mut Context, argv: Argv) -> Result {
    let (keys, end, count) = args::multi_pop(&argv[1..], End::parse)?;
    if !pop_first(ctx, keys, end, Some(count))? {
        ctx.reply.null_array();
    }
    Ok(())
}

fn blmpop(ctx: &mut Context, argv: Argv) -> Result {
    let (keys, end, count) = args::multi_pop(&argv[2..], End::parse)?;
    let timeout = args::timeout_seconds(argv[1], ctx.now)?;
    if pop_first(ctx, keys, end, Some(count))? {
        return Ok(());
    }
    ctx.block(Wait::on::<List>(keys, timeout))
}

/// Moves an element from the first key to the second and replies with it, if there is one.
fn move_element(ctx: &mut Context, argv: Argv, from: End, to: End) -> Result<bool> {
    let (source, destination) = (argv[1], argv[2]);
    let found = ctx.db.get::<List>(source)?.and_then(|list| from.walk(list, 1).next());
    let Some(element) = found.map(Element::to_vec) else { return Ok(false) };
    let mut list = ctx.db.edit_or_create::<List>(destination)?;
    ctx.reply.bulk(&element);
    if ctx.reply.overflow().is_some() {
        return Err(Error::REPLY_TOO_LARGE);
    }
    // Within one edit, a list that moves onto itself is never seen empty, so it keeps its TTL.
    if source == destination {
        discard(&mut list, from, 1, ctx.config);
    }
    push_all(&mut list, to, &[&element], ctx.config);
    drop(list);
    if source != destination
        && let Some(mut list) = ctx.db.edit::<List>(source)?
    {
        discard(&mut list, from, 1, ctx.config);
    }
    Ok(true)
}

fn move_or_null(ctx: &mut Context, argv: Argv, from: End, to: End) -> Result {
    if !move_element(ctx, argv, from, to)? {
        ctx.reply.null();
    }
    Ok(())
}

fn blocking_move(ctx: &mut Context, argv: Argv, from: End, to: End) -> Result {
    let timeout = args::timeout_seconds(argv[argv.len() - 1], ctx.now)?;
    if !ctx.may_block {
        return move_or_null(ctx, argv, from, to);
    }
    if move_element(ctx, argv, from, to)? {
        return Ok(());
    }
    ctx.block(Wait::on::<List>(&argv[1..2], timeout))
}

fn lmove(ctx: &mut Context, argv: Argv) -> Result {
    move_or_null(ctx, argv, End::parse(argv[3])?, End::parse(argv[4])?)
}

fn blmove(ctx: &mut Context, argv: Argv) -> Result {
    blocking_move(ctx, argv, End::parse(argv[3])?, End::parse(argv[4])?)
}

fn llen(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(ctx.db.get::<List>(argv[1])?.map_or(0, List::len));
    Ok(())
}

fn lindex(ctx: &mut Context, argv: Argv) -> Result {
    if let Some(list) = ctx.db.get::<List>(argv[1])?
        && let Some(index) = args::index(args::integer(argv[2])?, list.len())
    {
        list.range(index..index + 1).for_each(|element| write(&mut ctx.reply, element));
    } else {
        ctx.reply.null();
    }
    Ok(())
}

fn lrange(ctx: &mut Context, argv: Argv) -> Result {
    let (start, stop) = (args::integer(argv[2])?, args::integer(argv[3])?);
    let missing = List::default();
    let list = ctx.db.get::<List>(argv[1])?.unwrap_or(&missing);
    let range = args::index_range(start, stop, list.len());
    ctx.reply.array(range.len());
    list.range(range).for_each(|element| write(&mut ctx.reply, element));
    Ok(())
}

fn lpos(ctx: &mut Context, argv: Argv) -> Result {
    const ZERO_RANK: Error = Error::new(
        "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... \
         or use negative to start from the end of the list",
    );
    let limit = |word, error| match args::at_least(0, word, Error::new(error))? {
        0 => Ok::<_, Error>(usize::MAX),
        limit => Ok(limit),
    };
    let (mut rank, mut count, mut max_len) = (1, None, usize::MAX);
    let mut options = Args(&argv[3..]);
    while let Some(keyword) = options.keyword() {
        match (&*keyword, options.word()?) {
            (b"RANK", b"0") => return Err(ZERO_RANK),
            (b"RANK", word) => rank = args::integer_between(word, -i64::MAX, i64::MAX)?,
            (b"COUNT", word) => count = Some(limit(word, "ERR COUNT can't be negative")?),
            (b"MAXLEN", word) => max_len = limit(word, "ERR MAXLEN can't be negative")?,
            _ => return Err(Error::SYNTAX),
        }
    }
    let missing = List::default();
    let list = ctx.db.get::<List>(argv[1])?.unwrap_or(&missing);
    let matches = End::of_sign(rank).find(list, max_len, Entry::parse(argv[2]));
    let wanted = matches.skip(rank.unsigned_abs() as usize - 1).take(count.unwrap_or(1));
    let start = ctx.reply.mark();
    let found = wanted.map(|index| ctx.reply.integer(index)).count();
    if count.is_some() {
        ctx.reply.insert(start, |header| header.array(found));
    } else if found == 0 {
        ctx.reply.null();
    }
    Ok(())
}

fn lset(ctx: &mut Context, argv: Argv) -> Result {
    let mut list = ctx.db.edit::<List>(argv[1])?.ok_or(Error::NO_SUCH_KEY)?;
    let index = args::index(args::integer(argv[2])?, list.len());
    let index = index.ok_or(Error::new("ERR index out of range"))?;
    list.replace(index, argv[3], ctx.config);
    ctx.reply.ok();
    Ok(())
}

fn linsert(ctx: &mut Context, argv: Argv) -> Result {
    let offset = match &*Keyword::new(argv[2]) {
        b"BEFORE" => 0,
        b"AFTER" => 1,
        _ => return Err(Error::SYNTAX),
    };
    let len = ctx.db.edit::<List>(argv[1])?.map_or(0, |mut list| {
        let pivot = Left.find(&list, usize::MAX, Entry::parse(argv[3])).next();
        pivot.map_or(-1, |pivot| {
            list.insert(pivot + offset, argv[4], ctx.config);
            list.len() as i64
        })
    });
    ctx.reply.integer(len);
    Ok(())
}

fn lrem(ctx: &mut Context, argv: Argv) -> Result {
    let count = args::integer_between(argv[2], -i64::MAX, i64::MAX)?;
    let limit = if count == 0 { usize::MAX } else { count.unsigned_abs() as usize };
    let (unwanted, mut removed) = (Entry::parse(argv[3]), 0);
    if let Some(mut list) = ctx.db.edit::<List>(argv[1])? {
        let matches = End::of_sign(count).find(&list, usize::MAX, unwanted).take(limit);
        let span = matches
            .inspect(|_| removed += 1)
            .map(|index| index..index + 1)
            .reduce(|span, next| span.start.min(next.start)..span.end.max(next.end));
        match span {
            Some(span) if span.len() == removed => list.remove(span, ctx.config),
            Some(span) => list.remove_equal(span, unwanted, ctx.config),
            None => {}
        }
    }
    ctx.reply.integer(removed);
    Ok(())
}

fn ltrim(ctx: &mut Context, argv: Argv) -> Result {
    let (start, stop) = (args::integer(argv[2])?, args::integer(argv[3])?);
    if let Some(mut list) = ctx.db.edit::<List>(argv[1])? {
        let len = list.len();
        let kept = args::index_range(start, stop, len);
        list.remove(kept.end..len, ctx.config);
        list.remove(0..kept.start, ctx.config);
    }
    ctx.reply.ok();
    Ok(())
}
