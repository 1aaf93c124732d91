//! SORT and SORT_RO.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::args::keyword;
use crate::commands::prelude::*;
use crate::value::Value;
use crate::value::list::List;
use crate::value::sorted_set::SortedSet;
use crate::{Quirk, Reply};

const NOT_A_NUMBER: &str = "ERR One or more scores can't be converted into double";

/// What one element contributes to the result: a string or null for each GET.
type Row = Vec<Option<Bytes>>;

/// Elements whose order among each other is the server's choice.
type Tie = Vec<Bytes>;

#[derive(Default)]
struct Options<'a> {
    by: Option<&'a [u8]>,
    /// A BY pattern had no `*`.
    unsorted: bool,
    gets: Vec<&'a [u8]>,
    limit: Option<(i64, i64)>,
    descending: bool,
    alpha: bool,
    store: Option<&'a [u8]>,
}

pub fn destinations(argv: &[Bytes]) -> Vec<usize> {
    (3..argv.len()).filter(|&position| keyword(&argv[position - 1]) == "STORE").collect()
}

pub fn sort(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, options) = (args.next()?, options(call, args)?);
    if let Ok(Some(set)) = call.get_mut::<SortedSet>(key) {
        set.may_convert();
    }
    let mut ties = order(call, key, &options)?;
    let is_old_redis = !call.since(8, 8) && !call.valkey();
    if is_old_redis && !options.alpha && call.reply == Some(&Reply::Error(NOT_A_NUMBER.into())) {
        return Ok(Expect::Unless(Quirk::SortStaysFailed, Box::new(Expect::Anything)));
    }
    if options.descending {
        ties.reverse();
    }
    let row =
        |element: &Bytes| options.gets.iter().map(|get| look_up(call, get, element)).collect();
    let ties = ties.iter().map(|tie| tie.iter().map(row).collect());
    let ties: Vec<Vec<Row>> = ties.collect::<Result<_>>()?;

    let (offset, count) = options.limit.unwrap_or((0, -1));
    let start = offset.max(0) as usize;
    let window = start..start.saturating_add(count.try_into().unwrap_or(usize::MAX));

    let Some(destination) = options.store else {
        let replied = call.reply_items().chunks(options.gets.len());
        let replied = replied.map(|row| row.iter().map(|item| item.text().cloned()).collect());
        return Ok(Expect::array(settle(&ties, window, replied).concat()));
    };
    // The reply does not show what was stored, so no tie may bear on it.
    let mut position = 0;
    for tie in &ties {
        let inside = position < window.end && window.start < position + tie.len();
        if inside && tie.iter().any(|row| *row != tie[0]) {
            return Err(Stop::Unsure);
        }
        position += tie.len();
    }
    let items = settle(&ties, window, [].into_iter()).concat();
    let len = items.len();
    let items = items.into_iter().map(Option::unwrap_or_default).collect();
    call.store(destination, List { items, ..List::default() });
    Ok(len.into())
}

fn options<'a>(call: &Call, args: &mut Args<'a>) -> Result<Options<'a>> {
    let mut options = Options::default();
    while let Some(option) = args.keyword() {
        match option.as_str() {
            "ASC" => options.descending = false,
            "DESC" => options.descending = true,
            "ALPHA" => options.alpha = true,
            "GET" => options.gets.push(args.next()?),
            "STORE" if call.command.writes => options.store = Some(args.next()?),
            "BY" => {
                let pattern = args.next()?;
                options.unsorted |= !until_nul(pattern).contains(&b'*');
                options.by = Some(pattern);
            }
            "LIMIT" => {
                let limit = args.take(2)?;
                options.limit = Some((integer(&limit[0])?, integer(&limit[1])?));
            }
            _ => return fail(SYNTAX),
        }
    }
    if options.gets.is_empty() {
        options.gets.push(b"#");
    }
    Ok(options)
}

/// The key's elements in ascending order.
fn order(call: &Call, key: &[u8], options: &Options) -> Result<Vec<Tie>> {
    let elements: Vec<Bytes> = match call.entry(key).map(|entry| &entry.value) {
        None => Vec::new(),
        Some(Value::List(list)) => list.items.clone(),
        Some(Value::SortedSet(set)) => set.ranked()?.into_iter().map(|it| it.0.clone()).collect(),
        // Unless it is stored, which is done in byte order, an unsorted set has no order at all.
        Some(Value::Set(set)) if options.unsorted && options.store.is_none() => {
            return Ok(vec![set.members.iter().cloned().collect()]);
        }
        Some(Value::Set(set)) => set.members.iter().cloned().collect(),
        Some(_) => return fail(WRONG_TYPE),
    };
    let weight = |element| look_up(call, options.by.unwrap_or(b"#"), element);
    let weighted = || {
        elements
            .iter()
            .map(|element| Ok((weight(element)?, element.clone())))
            .collect::<Result<_>>()
    };
    Ok(if options.unsorted {
        elements.iter().map(|element| vec![element.clone()]).collect()
    } else if options.alpha {
        by_text(weighted()?, options.store.is_none())
    } else {
        by_number(call, weighted()?)?
    })
}

/// A missing weight is 0, and equal numbers are ordered by their elements' bytes.
fn by_number(call: &Call, weighted: Vec<(Option<Bytes>, Bytes)>) -> Result<Vec<Tie>> {
    let mut numbered = Vec::new();
    for (weight, element) in weighted {
        let number = weight.map_or(Some(0.0), |text| number(call, &text));
        numbered.push((number.ok_or(NOT_A_NUMBER)?, element));
    }
    numbered.sort_by(|a, b| a.partial_cmp(b).expect("no number is NaN"));
    Ok(numbered.into_iter().map(|(_, element)| vec![element]).collect())
}

/// Nearly every release has its own view of empty, padded, hexadecimal, huge and tiny numbers.
fn number(call: &Call, text: &[u8]) -> Option<f64> {
    match parse_float(text) {
        strict if call.reference() => strict,
        Some(number) if !is_hex(text) && !number.is_subnormal() => Some(number),
        _ => parse_lax_float(text).filter(|_| !call.failed()),
    }
}

/// A missing weight comes first. If `collated`, the server's locale decides, which is known to agree
/// with byte order only on digits and small letters.
fn by_text(weighted: Vec<(Option<Bytes>, Bytes)>, collated: bool) -> Vec<Tie> {
    let plain = |byte: &u8| byte.is_ascii_digit() || byte.is_ascii_lowercase();
    let known = !collated || weighted.iter().flat_map(|it| it.0.iter().flatten()).all(plain);
    let mut ties: BTreeMap<Option<Bytes>, Tie> = BTreeMap::new();
    for (weight, element) in weighted {
        let weight = weight.map(|text| if known { text } else { Bytes::new() });
        ties.entry(weight).or_default().push(element);
    }
    ties.into_values().collect()
}

/// What a pattern gives for an element. `#` is the element itself; else the element replaces the
/// first `*` to name a string, or with `->field` a hash's field. Nothing after a NUL is special.
fn look_up(call: &Call, pattern: &[u8], element: &Bytes) -> Result<Option<Bytes>> {
    let special = until_nul(pattern);
    if special == b"#" {
        return Ok(Some(element.clone()));
    }
    let Some(star) = special.iter().position(|&byte| byte == b'*') else { return Ok(None) };
    let arrow = (star..special.len()).find(|&at| special[at..].starts_with(b"->"));
    let arrow = arrow.filter(|arrow| arrow + 2 < special.len());
    let key =
        [&pattern[..star], element, &pattern[star + 1..arrow.unwrap_or(pattern.len())]].concat();
    Ok(match (call.entry(&key).map(|entry| &entry.value), arrow) {
        (Some(Value::String(string)), None) => Some(string.bytes()?.clone()),
        (Some(Value::Hash(hash)), Some(arrow)) => hash.fields.get(&pattern[arrow + 2..]).cloned(),
        _ => None,
    })
}

/// The rows inside the window, with each tie broken as in the replied rows where that is allowed.
fn settle(
    ties: &[Vec<Row>],
    window: Range<usize>,
    mut replied: impl Iterator<Item = Row>,
) -> Vec<Row> {
    let (mut rows, mut position) = (Vec::new(), 0);
    for tie in ties {
        let mut unused = tie.clone();
        unused.sort();
        for _ in (position..position + tie.len()).filter(|position| window.contains(position)) {
            let choice = replied.next().and_then(|row| unused.binary_search(&row).ok());
            rows.push(unused.remove(choice.unwrap_or(0)));
        }
        position += tie.len();
    }
    rows
}
