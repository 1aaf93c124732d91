//! HyperLogLogs: followed register by register in Redis's format, and else held to error bounds.

use std::collections::BTreeSet;

use super::prelude::*;
use crate::Reply;
use crate::value::sketch::{CORRUPT, Header, Sketch};
use crate::value::string::{Content, Str};

pub const COMMANDS: &[Command] = &[
    Command::write("pfadd", -2, pfadd),
    Command::read("pfcount", -2, pfcount).keys(1, -1, 1),
    Command::write("pfmerge", -2, pfmerge).keys(1, -1, 1),
];

fn pfadd(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, elements) = (args.next()?, args.rest());
    if !call.rules.redis_hll {
        return add_opaque(call, key, elements);
    }
    if corrupt_header(call, key)?.is_some() {
        // The damage shows only if the search for a register runs into it.
        put(call, key, Some(Content::Damaged))?;
        call.maybe_touch(key);
        return Ok(Expect::error(CORRUPT).or(Expect::Between(0, (!elements.is_empty()).into())));
    }
    let mut sketch = sketch(call, key)?;
    let mut changed = !call.exists(key);
    for element in elements {
        changed |= sketch.add(element);
    }
    if changed {
        sketch.written(call.settings().hll_sparse_max_bytes as usize);
        call.touch(key);
    }
    put(call, key, changed.then_some(Content::Sketch(sketch)))?;
    if call.other() && !changed && !elements.is_empty() {
        // It may know that an element is new although no register grew.
        call.maybe_touch(key);
        return Ok(Expect::Between(0, 1));
    }
    Ok(changed.into())
}

fn pfcount(call: &mut Call, args: &mut Args) -> Outcome {
    let keys = args.rest();
    if !call.rules.redis_hll {
        if let [key] = keys {
            call.maybe_touch(key);
        }
        return Ok(plausible_count(opaque_union(call, keys)?.len() as i64));
    }
    match keys {
        [key] if call.exists(key) => count_and_cache(call, key),
        _ => Ok(estimate(call, &union(call, keys)?)),
    }
}

fn count_and_cache(call: &mut Call, key: &[u8]) -> Outcome {
    if let Some(header) = corrupt_header(call, key)? {
        put(call, key, None)?;
        return Ok(Expect::any_of(
            [Expect::error(CORRUPT)].into_iter().chain(header.cached_count().map(Expect::from)),
        ));
    }
    let mut sketch = sketch(call, key)?;
    let mut expect = estimate(call, &sketch);
    let cached = sketch.header.cached_count();
    match cached {
        // SET can plant a false count.
        Some(count) => expect = expect.or(count),
        None if call.other() => call.maybe_touch(key),
        None => call.touch(key),
    }
    let count = call.reply.and_then(Reply::integer);
    count.into_iter().for_each(|count| sketch.cache(count));
    put(call, key, (count != cached).then_some(Content::Sketch(sketch)))?;
    Ok(expect)
}

fn pfmerge(call: &mut Call, args: &mut Args) -> Outcome {
    let keys = args.rest();
    let merged = if call.rules.redis_hll {
        let mut merged = union(call, keys)?;
        merged.written(call.settings().hll_sparse_max_bytes as usize);
        Content::Sketch(merged)
    } else {
        Content::Opaque(opaque_union(call, keys)?)
    };
    put(call, &keys[0], Some(merged))?;
    call.touch(&keys[0]);
    Ok(OK)
}

/// Edits a key in place, which keeps its deadline, and gives it new content if there is any.
fn put(call: &mut Call, key: &[u8], content: Option<Content>) -> Result<()> {
    let string = call.get_or_create::<Str>(key)?;
    string.encodings = &["raw"];
    if let Some(content) = content {
        string.content = content;
    }
    Ok(())
}

/// A copy of the key's sketch, which is empty if the key is missing.
fn sketch(call: &Call, key: &[u8]) -> Result<Sketch> {
    match call.get::<Str>(key)? {
        None => Ok(Sketch::default()),
        Some(Str { content: Content::Sketch(sketch), .. }) => Ok(sketch.clone()),
        Some(string) => Sketch::read(string.bytes()?),
    }
}

/// The header of a string that has a good one, but a corrupt body.
fn corrupt_header(call: &Call, key: &[u8]) -> Result<Option<Header>> {
    let Some(Str { content: Content::Bytes(bytes), .. }) = call.get(key)? else { return Ok(None) };
    let header = Header::read(bytes)?;
    Ok((!header.dense && Sketch::read(bytes).is_err()).then_some(header))
}

/// The first key's sketch with the others merged in.
fn union(call: &Call, keys: &[Bytes]) -> Result<Sketch> {
    let mut union = sketch(call, &keys[0])?;
    for key in &keys[1..] {
        union.merge(&sketch(call, key)?);
    }
    Ok(union)
}

/// The nearest integer, allowing for the rounding of doubles. Another server may count its own way.
fn estimate(call: &Call, sketch: &Sketch) -> Expect {
    let estimate = sketch.estimate();
    let [low, high] = [1.0 - 1e-12, 1.0 + 1e-12].map(|error| (estimate * error).round() as i64);
    match high {
        i64::MAX => Expect::Between(i64::MIN, i64::MAX),
        _ if call.other() => plausible_count(low),
        _ if low == high => Expect::Integer(low),
        _ => Expect::Between(low, high),
    }
}

fn add_opaque(call: &mut Call, key: &[u8], elements: &[Bytes]) -> Outcome {
    let existed = opaque(call, key)?.is_some();
    if !existed {
        put(call, key, Some(Content::Opaque(BTreeSet::new())))?;
    }
    let Content::Opaque(held) = &mut call.get_or_create::<Str>(key)?.content else {
        return Err(Stop::Unsure);
    };
    let before = held.len();
    held.extend(elements.iter().cloned());
    // A new element often leaves every register as it is, but the very first cannot.
    let (may_change, must_change) = (held.len() > before, before == 0 && !held.is_empty());
    let expect =
        if !existed || must_change { 1.into() } else { Expect::Between(0, may_change.into()) };
    if call.replied(&1.into()) {
        call.touch(key);
    }
    Ok(expect)
}

fn opaque<'a>(call: &'a Call, key: &[u8]) -> Result<Option<&'a BTreeSet<Bytes>>> {
    match call.get::<Str>(key)? {
        None => Ok(None),
        Some(Str { content: Content::Opaque(elements), .. }) => Ok(Some(elements)),
        Some(string) => Header::read(string.bytes()?).and(Err(Stop::Unsure)),
    }
}

fn opaque_union(call: &Call, keys: &[Bytes]) -> Result<BTreeSet<Bytes>> {
    let mut union = BTreeSet::new();
    for key in keys {
        union.extend(opaque(call, key)?.into_iter().flatten().cloned());
    }
    Ok(union)
}

/// Eight standard errors, and room for elements that share a register: a right sketch of this many
/// elements lies outside with a chance below 10^-12. Finer faults show only over many sketches.
fn plausible_count(elements: i64) -> Expect {
    let margin = (elements as f64 * 8.0 * 0.0081) as i64 + elements.min(5);
    Expect::Between((elements - margin).max(elements.min(1)), elements.saturating_add(margin))
}
