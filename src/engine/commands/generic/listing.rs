//! Commands that name the keys of a database: KEYS, SCAN and RANDOMKEY.

use crate::engine::args::{self, ScanOptions, Scanned};
use crate::engine::value::Item;
use crate::engine::{Argv, Context, Result, glob};
use crate::structures::table::Table;

pub fn keys(ctx: &mut Context, argv: Argv) -> Result {
    let start = ctx.reply.mark();
    let wanted = |item: &Item| glob::matches(argv[1], item.key());
    let found = write_live_keys(ctx, wanted, |table, visit| table.iter().for_each(visit));
    ctx.reply.insert(start, |header| header.array(found));
    Ok(())
}

pub fn scan(ctx: &mut Context, argv: Argv) -> Result {
    let mut cursor = args::cursor(argv[1])?;
    let options = ScanOptions::parse(&argv[2..], Scanned::Keys)?;
    let wanted = |item: &Item| {
        options.matches(item.key())
            && options
                .type_name
                .is_none_or(|it| it.eq_ignore_ascii_case(item.type_name().as_bytes()))
    };
    let start = ctx.reply.mark();
    let found = write_live_keys(ctx, wanted, |table, visit| {
        cursor = table.scan(cursor, options.count, visit);
    });
    ctx.reply.scan_page(start, cursor, found);
    Ok(())
}

/// Writes the key of each wanted item that `walk` visits and that has not expired, and counts them.
fn write_live_keys(
    ctx: &mut Context,
    wanted: impl Fn(&Item) -> bool,
    walk: impl FnOnce(&Table<Item>, &mut dyn FnMut(&Item)),
) -> usize {
    let (mut found, mut due) = (0, Vec::new());
    walk(ctx.db.table(), &mut |item| {
        if !wanted(item) {
            return;
        }
        if item.next_deadline() < ctx.now {
            due.push(item.key().to_vec());
        } else {
            ctx.reply.bulk(item.key());
            found += 1;
        }
    });
    // A hash lives on if only some of its fields were due.
    for key in due.iter().filter(|key| ctx.db.item(key).is_some()) {
        ctx.reply.bulk(key);
        found += 1;
    }
    found
}

pub fn randomkey(ctx: &mut Context, _: Argv) -> Result {
    while let Some(item) = ctx.db.table().random(ctx.rng) {
        if item.next_deadline() >= ctx.now {
            ctx.reply.bulk(item.key());
            return Ok(());
        }
        // Looking the key up removes what is due, so the loop ends.
        let key = item.key().to_vec();
        ctx.db.item(&key);
    }
    ctx.reply.null();
    Ok(())
}
