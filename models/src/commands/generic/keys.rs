//! Looking at, deleting, renaming, copying and moving whole keys.

use crate::commands::prelude::*;
use crate::glob;

const SAME_OBJECT: &str = "ERR source and destination objects are the same";
const NO_LFU: &str = "ERR An LFU maxmemory policy is not selected, access frequency not tracked. \
    Please note that when switching between policies at runtime LRU and LFU data will take some \
    time to adjust.";
const NO_LRU: &str = "ERR An LFU maxmemory policy is selected, idle time not tracked. Please note \
    that when switching between policies at runtime LRU and LFU data will take some time to adjust.";

pub fn exists(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(args.rest().iter().filter(|key| call.exists(key)).count().into())
}

pub fn type_name(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(Expect::Status(call.entry(args.next()?).map_or("none", |entry| entry.value.type_name())))
}

pub fn keys(call: &mut Call, args: &mut Args) -> Outcome {
    let pattern = args.next()?;
    glob::require_portable(pattern)?;
    Ok(Expect::any_order(call.database().keys().filter(|key| glob::matches(pattern, key))))
}

pub fn randomkey(call: &mut Call, _: &mut Args) -> Outcome {
    Ok(Expect::pick(call.database().keys()))
}

pub fn object(call: &mut Call, args: &mut Args) -> Outcome {
    let subcommand = args.keyword().unwrap_or_default();
    let Some(key) = args.optional() else { return Ok(Expect::Anything) };
    let Some(entry) = call.entry(key) else { return Ok(Expect::Null) };
    // The eviction policy decides which of idle time and frequency a server tracks.
    Ok(match subcommand.as_str() {
        "ENCODING" if call.rules.encodings => entry.value.encoding(),
        "ENCODING" => Expect::AnyBulk,
        "FREQ" => Expect::error(NO_LFU).or(Expect::Between(0, 255)),
        "IDLETIME" => Expect::Between(0, i64::MAX).or(Expect::error(NO_LRU)),
        _ => Expect::Between(1, i64::MAX),
    })
}

pub fn del(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(args.rest().iter().filter_map(|key| call.remove(key)).count().into())
}

pub fn rename(call: &mut Call, args: &mut Args) -> Outcome {
    let (source, destination) = (args.next()?, args.next()?);
    if source != destination || !call.exists(source) {
        let mut entry = call.remove(source).ok_or(NO_SUCH_KEY)?;
        entry.value.renamed();
        call.insert(call.selected(), destination, entry);
    }
    Ok(OK)
}

pub fn renamenx(call: &mut Call, args: &mut Args) -> Outcome {
    if call.exists(&call.argv[1]) && call.exists(&call.argv[2]) {
        return Ok(0.into());
    }
    rename(call, args)?;
    Ok(1.into())
}

pub fn copy(call: &mut Call, args: &mut Args) -> Outcome {
    let (source, destination) = (args.next()?, args.next()?);
    let (mut database, mut replace) = (call.selected(), false);
    while let Some(option) = args.keyword() {
        match option.as_str() {
            "DB" => database = call.database_index(args.next()?)?,
            "REPLACE" => replace = true,
            _ => return fail(SYNTAX),
        }
    }
    if database == call.selected() && source == destination {
        return fail(SAME_OBJECT);
    }
    let taken = call.state.databases[database].contains_key(destination);
    let Some(entry) = call.entry(source).filter(|_| replace || !taken) else { return Ok(0.into()) };
    let mut entry = entry.clone();
    entry.value.renamed();
    call.insert(database, destination, entry);
    Ok(1.into())
}

pub fn move_key(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, database) = (args.next()?, call.database_index(args.next()?)?);
    if database == call.selected() {
        return fail(SAME_OBJECT);
    }
    if call.state.databases[database].contains_key(key) {
        return Ok(0.into());
    }
    let Some(entry) = call.remove(key) else { return Ok(0.into()) };
    call.insert(database, key, entry);
    Ok(1.into())
}
