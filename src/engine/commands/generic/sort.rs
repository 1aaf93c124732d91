//! SORT and SORT_RO. Ties fall back on the elements' bytes, so the result never depends on layout.

use std::cmp::Ordering;
use std::ops::Range;

use crate::engine::args::{self, Args};
use crate::engine::value::hash::Hash;
use crate::engine::value::list::List;
use crate::engine::value::{Item, Value};
use crate::engine::{Argv, Context, Error, Keyspace, Result, float};
use crate::resp::MAX_OUTPUT;
use crate::structures::listpack::{Entry, Text};
use crate::structures::quicklist::Element;

pub fn sort(ctx: &mut Context, argv: Argv, may_store: bool) -> Result {
    let options = Options::parse(&argv[2..], may_store)?;
    let (mut texts, mut key) = (Texts::default(), Vec::new());
    let (mut rows, ordered) = load(ctx.db.item(argv[1]), &options, &mut texts)?;
    if !ordered {
        if !options.unsorted {
            weigh(&mut rows, &options, ctx.db, &mut texts)?;
        }
        let window = options.window(rows.len());
        keep_sorted(&mut rows, window, |a, b| {
            let order = a.compare(b, &texts);
            if options.descending { order.reverse() } else { order }
        });
    }

    let len = rows.len() * options.gets.len();
    args::admit_repeats((len - rows.len()) as u64, 0)?;
    let (mut stored, mut stored_bytes) = (List::default(), 0);
    if options.store.is_none() {
        ctx.reply.array(len);
    }
    for row in &rows {
        for get in &options.gets {
            let text = get.look_up(&texts[row.element], ctx.db, &mut key);
            if options.store.is_none() {
                ctx.reply.bulk_or_null(text.as_deref());
                continue;
            }
            let text = text.as_deref().unwrap_or_default();
            stored_bytes += text.len();
            admit(stored_bytes)?;
            stored.insert(stored.len(), text, ctx.config);
        }
    }
    if let Some(destination) = options.store {
        ctx.db.store(destination, stored);
        ctx.reply.integer(len);
    }
    Ok(())
}

#[derive(Default)]
struct Options<'a> {
    by: Pattern<'a>,
    /// A BY pattern had no `*`.
    unsorted: bool,
    gets: Vec<Pattern<'a>>,
    offset: usize,
    count: Option<usize>,
    descending: bool,
    alpha: bool,
    store: Option<&'a [u8]>,
}

impl<'a> Options<'a> {
    fn parse(options: Argv<'a>, may_store: bool) -> Result<Self> {
        let (mut it, mut args) = (Options::default(), Args(options));
        while let Some(keyword) = args.keyword() {
            match &*keyword {
                b"ASC" => it.descending = false,
                b"DESC" => it.descending = true,
                b"ALPHA" => it.alpha = true,
                b"GET" => it.gets.push(Pattern::parse(args.word()?)),
                b"STORE" if may_store => it.store = Some(args.word()?),
                b"BY" => {
                    it.by = Pattern::parse(args.word()?);
                    it.unsorted |= !matches!(it.by, Pattern::Key { .. });
                }
                b"LIMIT" => {
                    let mut limit = Args(args.words(2)?);
                    it.offset = limit.integer()?.try_into().unwrap_or(0);
                    it.count = limit.integer()?.try_into().ok();
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        if it.gets.is_empty() {
            it.gets.push(Pattern::Element);
        }
        Ok(it)
    }

    /// The positions in the result that LIMIT keeps.
    fn window(&self, len: usize) -> Range<usize> {
        let start = self.offset.min(len);
        start..start + self.count.unwrap_or(len).min(len - start)
    }
}

/// The argument of BY or GET.
#[derive(Default)]
enum Pattern<'a> {
    /// `#`
    #[default]
    Element,
    /// `before*after` names a string, and `before*after->field` a field of a hash.
    Key { before: &'a [u8], after: &'a [u8], field: Option<&'a [u8]> },
    /// Anything else gives null.
    Constant,
}

impl<'a> Pattern<'a> {
    fn parse(pattern: &'a [u8]) -> Self {
        // As in Redis, nothing after a NUL has a special meaning.
        let special = args::before_nul(pattern);
        let Some(star) = memchr::memchr(b'*', special) else {
            return if special == b"#" { Pattern::Element } else { Pattern::Constant };
        };
        let (before, rest) = (&pattern[..star], &pattern[star + 1..]);
        match memchr::memmem::find(&special[star + 1..special.len().max(star + 2) - 1], b"->") {
            Some(at) => Pattern::Key { before, after: &rest[..at], field: Some(&rest[at + 2..]) },
            None => Pattern::Key { before, after: rest, field: None },
        }
    }

    /// What the pattern gives for an element. `key` is room to spell the key in.
    #[inline]
    fn look_up<'t>(
        &self,
        element: &'t [u8],
        db: &'t mut Keyspace,
        key: &mut Vec<u8>,
    ) -> Option<Text<'t>> {
        let (before, after, field) = match *self {
            Pattern::Element => return Some(Entry::Bytes(element).text()),
            Pattern::Constant => return None,
            Pattern::Key { before, after, field } => (before, after, field),
        };
        key.clear();
        [before, element, after].iter().for_each(|part| key.extend_from_slice(part));
        let item = db.item(key)?;
        Some(match field {
            None => Entry::Bytes(item.string().ok()?).text(),
            Some(field) => item.get::<Hash>().ok()?.get(field)?.value.text(),
        })
    }
}

/// Copies of the elements and weights, side by side, so that the keyspace is free for look-ups.
#[derive(Default)]
struct Texts(Vec<u8>);

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
}

impl Texts {
    fn push(&mut self, text: &[u8]) -> Span {
        self.0.extend_from_slice(text);
        Span { start: self.0.len() - text.len(), end: self.0.len() }
    }
}

impl std::ops::Index<Span> for Texts {
    type Output = [u8];

    #[inline]
    fn index(&self, span: Span) -> &[u8] {
        &self.0[span.start..span.end]
    }
}

/// An element with what it is sorted by, which is a number, a text or only itself.
struct Row {
    number: f64,
    text: Option<Span>,
    element: Span,
}

impl Row {
    #[inline]
    fn compare(&self, other: &Row, texts: &Texts) -> Ordering {
        self.number.total_cmp(&other.number).then_with(|| self.compare_texts(other, texts))
    }

    // Kept apart, so that the sort inlines the comparison of numbers.
    #[inline(never)]
    fn compare_texts(&self, other: &Row, texts: &Texts) -> Ordering {
        let as_texts = |row: &Row| (row.text.map(|text| &texts[text]), &texts[row.element]);
        as_texts(self).cmp(&as_texts(other))
    }
}

/// Copies the elements, and tells whether they are already the result: with no sorting asked for,
/// a collection gives just the window, in its own order.
fn load(item: Option<&Item>, options: &Options, texts: &mut Texts) -> Result<(Vec<Row>, bool)> {
    let Some(item) = item else { return Ok((Vec::new(), true)) };
    let value = item.value().ok_or(Error::WRONG_TYPE)?;
    // What is stored must not depend on a set's layout.
    let ordered = options.unsorted && !(matches!(value, Value::Set(_)) && options.store.is_some());
    let ranks = |len: usize| match options.window(len) {
        _ if !ordered => 0..len,
        window if options.descending => len - window.end..len - window.start,
        window => window,
    };
    let mut rows = Vec::new();
    let mut add =
        |text: &[u8]| rows.push(Row { number: 0.0, text: None, element: texts.push(text) });
    match value {
        Value::List(list) => list.range(ranks(list.len())).for_each(|element| match element {
            Element::Whole(entry) => add(&entry.text()),
            split => add(&split.to_vec()),
        }),
        Value::SortedSet(set) => set.range(ranks(set.len())).for_each(|(member, _)| add(member)),
        Value::Set(set) => {
            let ranks = ranks(set.len());
            set.iter().take(ranks.end).skip(ranks.start).for_each(|it| add(&it.text()));
        }
        _ => return Err(Error::WRONG_TYPE),
    }
    if ordered && options.descending {
        rows.reverse();
    }
    Ok((rows, ordered))
}

/// Finds what each row is sorted by. A missing weight is 0, or less than any text.
fn weigh(rows: &mut [Row], options: &Options, db: &mut Keyspace, texts: &mut Texts) -> Result {
    const NOT_A_NUMBER: Error = Error::new("ERR One or more scores can't be converted into double");
    if options.alpha && matches!(options.by, Pattern::Element) {
        return Ok(());
    }
    let (mut key, mut copy, mut weight_bytes) = (Vec::new(), Vec::new(), 0);
    for row in rows {
        let Some(weight) = options.by.look_up(&texts[row.element], db, &mut key) else { continue };
        if options.alpha {
            weight_bytes += weight.len();
            admit(weight_bytes)?;
            weight[..].clone_into(&mut copy);
            row.text = Some(texts.push(&copy));
        } else {
            // Adding 0 turns -0 into 0, which the total order would tell apart.
            row.number = float::parse(&weight).ok_or(NOT_A_NUMBER)? + 0.0;
        }
    }
    Ok(())
}

/// Keeps the rows that a full sort would put in the window, and sorts only those.
fn keep_sorted(rows: &mut Vec<Row>, window: Range<usize>, order: impl Fn(&Row, &Row) -> Ordering) {
    if window.end < rows.len() {
        rows.select_nth_unstable_by(window.end, &order);
        rows.truncate(window.end);
    }
    if (1..rows.len()).contains(&window.start) {
        rows.select_nth_unstable_by(window.start, &order);
    }
    rows.drain(..window.start);
    rows.sort_unstable_by(order);
}

/// Patterns can fetch one large value for every element, so what they gather has a limit.
fn admit(bytes: usize) -> Result {
    if bytes <= MAX_OUTPUT { Ok(()) } else { Err(Error::REPLY_TOO_LARGE) }
}
