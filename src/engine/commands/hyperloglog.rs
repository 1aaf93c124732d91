//! Commands on strings that hold a HyperLogLog.

use crate::engine::keyspace::{Edit, Entry};
use crate::engine::value::string::RawString;
use crate::engine::{Argv, Command, Context, Error, Keyspace, Result};
use crate::structures::hll::{self, Hll, Registers};

// PFCOUNT counts as a write, since it caches its result in the string.
pub const COMMANDS: &[Command] = &[
    Command::write("pfadd", -2, pfadd),
    Command::write("pfcount", -2, pfcount).keys(1, -1, 1),
    Command::write("pfmerge", -2, pfmerge).keys(1, -1, 1),
];

impl From<hll::Error> for Error {
    fn from(error: hll::Error) -> Error {
        Error::new(match error {
            hll::Error::NotASketch => "WRONGTYPE Key is not a valid HyperLogLog string value.",
            hll::Error::Corrupt => "INVALIDOBJ Corrupted HLL object detected",
        })
    }
}

/// Opens a sketch, new if the key is missing. A string that is no sketch keeps its encoding.
#[inline]
fn edit(entry: Entry) -> Result<Edit<RawString>> {
    entry.string()?.map(Hll::from_bytes).transpose()?;
    entry.edit_or_create(|| RawString(Hll::new().into_bytes()))
}

fn pfadd(ctx: &mut Context, argv: Argv) -> Result {
    let limit = ctx.config.hll_sparse_max_bytes;
    let mut string = edit(ctx.db.entry(argv[1]))?;
    let mut changed = string.is_new();
    let mut sketch = Hll::from_bytes(&mut string.0)?;
    let was_sparse = !sketch.is_dense();
    let outcome = argv[2..]
        .iter()
        .try_for_each(|element| sketch.add(element, limit).map(|raised| changed |= raised));
    let turned_dense = was_sparse && sketch.is_dense();
    string.changed_if(changed || turned_dense);
    if was_sparse && (changed || turned_dense) {
        record_under_limit(ctx, argv, limit);
    }
    outcome?;
    ctx.reply.integer(changed);
    Ok(())
}

fn pfcount(ctx: &mut Context, argv: Argv) -> Result {
    let [_, key] = argv else {
        let mut union = Registers::new();
        absorb_all(&mut union, ctx.db, &argv[1..])?;
        ctx.reply.integer(union.estimate());
        return Ok(());
    };
    let entry = ctx.db.entry(key);
    if !entry.exists() {
        ctx.reply.integer(0);
        return Ok(());
    }
    let mut string = edit(entry)?;
    let mut sketch = Hll::from_bytes(&mut string.0)?;
    let was_stale = sketch.cached_count().is_none();
    let count = sketch.count();
    string.changed_if(was_stale && count.is_ok());
    ctx.reply.integer(count?);
    Ok(())
}

fn pfmerge(ctx: &mut Context, argv: Argv) -> Result {
    let mut union = Registers::new();
    absorb_all(&mut union, ctx.db, &argv[1..])?;
    let limit = ctx.config.hll_sparse_max_bytes;
    Hll::from_bytes(&mut edit(ctx.db.entry(argv[1]))?.0)?.assign(&union, limit);
    record_under_limit(ctx, argv, limit);
    ctx.reply.ok();
    Ok(())
}

fn absorb_all(union: &mut Registers, db: &mut Keyspace, keys: Argv) -> Result {
    for key in keys {
        if let Some(string) = db.string(key)? {
            union.absorb(&Hll::from_bytes(string)?)?;
        }
    }
    Ok(())
}

/// When a sketch turns dense shows in its bytes, so a replay must not depend on the limit then in
/// force. Under the default it does not; under any other the result itself is logged.
fn record_under_limit(ctx: &mut Context, argv: Argv, limit: usize) {
    if limit != hll::DEFAULT_SPARSE_LIMIT {
        ctx.db.record_value(argv[1]);
    }
}
