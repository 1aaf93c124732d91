//! The arguments of SCAN, SSCAN, HSCAN and ZSCAN. `walk` judges their pages.

use crate::args::keyword;
use crate::commands::prelude::*;
use crate::glob;
use crate::value::Variant;
use crate::walk::Scan;

const TYPES: [&str; 6] = ["STRING", "LIST", "HASH", "SET", "ZSET", "STREAM"];

pub fn scan(call: &mut Call, args: &mut Args) -> Outcome {
    let cursor = call.cursor(args.next()?)?;
    let scan = options(call, args)?;
    call.scan(cursor, scan)
}

/// SSCAN, HSCAN or ZSCAN. For a missing key the options are not even read.
pub fn scan_collection<T: Variant>(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, cursor) = (args.next()?, call.cursor(args.next()?)?);
    let exists = call.get::<T>(key)?.is_some();
    let scan = match options(call, args) {
        Err(_) if !exists && !call.refuses(false) => Scan::default(),
        scan => scan?,
    };
    let page = call.scan(cursor, Scan { key: Some(key.clone()), ..scan })?;
    // A walk whose key has gone must end, but the documentation does not say that it ends at once.
    let may_go_on = call.state.fields_may_linger || (call.other() && cursor != 0);
    Ok(if exists || may_go_on { page } else { ("0", Expect::empty()).into() })
}

fn options(call: &Call, args: &mut Args) -> Result<Scan> {
    let mut scan = Scan::default();
    while let Some(option) = args.keyword() {
        match (option.as_str(), call.command.name) {
            ("COUNT", _) if args.integer()? >= 1 => {}
            ("MATCH", _) => glob::require_portable(scan.pattern.insert(args.next()?.clone()))?,
            ("TYPE", "scan") => {
                let name = keyword(args.next()?);
                if !TYPES.contains(&name.as_str()) && call.refuses(call.valkey()) {
                    return fail("ERR unknown type name");
                }
                scan.type_name = Some(name.into());
            }
            ("NOVALUES", "hscan") => scan.no_values = true,
            ("NOVALUES", _) => return fail("ERR NOVALUES option can only be used in HSCAN"),
            _ => return fail(SYNTAX),
        }
    }
    Ok(scan)
}
