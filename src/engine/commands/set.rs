//! Commands on sets.

use crate::engine::args::{self, Args, ScanOptions, Scanned};
use crate::engine::picks::Picks;
use crate::engine::value::set::{Set, algebra};
use crate::engine::{Argv, Command, Config, Context, Error, Result};
use crate::structures::listpack::Entry;

pub const COMMANDS: &[Command] = &[
    Command::write("sadd", -3, sadd).members(2, -1, 1),
    Command::read("scard", 2, scard),
    Command::read("sdiff", -2, |ctx, argv| combine(ctx, argv, difference)).keys(1, -1, 1),
    Command::write("sdiffstore", -3, |ctx, argv| store(ctx, argv, difference)).keys(1, -1, 1),
    Command::read("sinter", -2, |ctx, argv| combine(ctx, argv, intersection)).keys(1, -1, 1),
    Command::read("sintercard", -3, sintercard).no_keys(),
    Command::write("sinterstore", -3, |ctx, argv| store(ctx, argv, intersection)).keys(1, -1, 1),
    Command::read("sismember", 3, sismember).members(2, 2, 1),
    Command::read("smembers", 2, smembers),
    Command::read("smismember", -3, smismember).members(2, -1, 1),
    Command::write("smove", 4, smove).keys(1, 2, 1).members(3, 3, 1),
    Command::write("spop", -2, spop),
    Command::read("srandmember", -2, srandmember),
    Command::write("srem", -3, srem).members(2, -1, 1),
    Command::read("sscan", -3, sscan),
    Command::read("sunion", -2, |ctx, argv| combine(ctx, argv, union)).keys(1, -1, 1),
    Command::write("sunionstore", -3, |ctx, argv| store(ctx, argv, union)).keys(1, -1, 1),
];

fn sadd(ctx: &mut Context, argv: Argv) -> Result {
    let (members, config) = (&argv[2..], &*ctx.config);
    let create = || Set::suited_to(members[0], members.len(), config);
    let mut edit = ctx.db.entry(argv[1]).edit_or_create(create)?;
    let set = &mut *edit;
    set.expect(members.len(), config);
    let added = members.iter().filter(|member| set.insert(member, config)).count();
    edit.changed_if(added > 0);
    ctx.reply.integer(added);
    Ok(())
}

fn srem(ctx: &mut Context, argv: Argv) -> Result {
    let mut removed = 0;
    if let Some(mut set) = ctx.db.edit::<Set>(argv[1])? {
        removed = argv[2..].iter().filter(|member| set.remove(member)).count();
        set.changed_if(removed > 0);
    }
    ctx.reply.integer(removed);
    Ok(())
}

fn scard(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(ctx.db.get(argv[1])?.map_or(0, Set::len));
    Ok(())
}

fn sismember(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.integer(ctx.db.get::<Set>(argv[1])?.is_some_and(|set| set.contains(argv[2])));
    Ok(())
}

fn smismember(ctx: &mut Context, argv: Argv) -> Result {
    let set = ctx.db.get::<Set>(argv[1])?;
    ctx.reply.array(argv.len() - 2);
    for member in &argv[2..] {
        ctx.reply.integer(set.is_some_and(|set| set.contains(member)));
    }
    Ok(())
}

fn smembers(ctx: &mut Context, argv: Argv) -> Result {
    let set = ctx.db.get::<Set>(argv[1])?;
    ctx.reply.set(set.map_or(0, Set::len));
    set.into_iter().flat_map(Set::iter).for_each(|member| ctx.reply.entry(member));
    Ok(())
}

fn smove(ctx: &mut Context, argv: Argv) -> Result {
    let (source, destination, member) = (argv[1], argv[2], argv[3]);
    let mut found = false;
    if let Some(set) = ctx.db.get::<Set>(source)? {
        found = set.contains(member);
        ctx.db.get::<Set>(destination)?;
    }
    if found && source != destination {
        ctx.db.edit::<Set>(source)?.map(|mut set| set.remove(member));
        let create = || Set::suited_to(member, 1, ctx.config);
        let mut set = ctx.db.entry(destination).edit_or_create(create)?;
        let added = set.insert(member, ctx.config);
        set.changed_if(added);
    }
    ctx.reply.integer(found);
    Ok(())
}

fn spop(ctx: &mut Context, argv: Argv) -> Result {
    let count = match argv[2..] {
        [] => None,
        [count] => Some(args::count(count)?),
        _ => return Err(Error::SYNTAX),
    };
    let logged = ctx.db.is_recording();
    let Some(mut set) = ctx.db.edit::<Set>(argv[1])? else {
        match count {
            Some(_) => ctx.reply.set(0),
            None => ctx.reply.null(),
        }
        return Ok(());
    };
    if let Some(count) = count {
        ctx.reply.set(count.min(set.len()));
    }
    if count >= Some(set.len()) {
        // Nothing is left to chance, so the command itself can be logged.
        set.iter().for_each(|member| ctx.reply.entry(member));
        drop(set);
        ctx.db.remove(argv[1]);
        return Ok(());
    }
    let mut popped = Vec::new();
    for _ in 0..count.unwrap_or(1) {
        set.pop(ctx.rng, |member| {
            ctx.reply.bulk(member);
            popped.extend(logged.then(|| member.to_vec()));
        });
    }
    drop(set);
    if !popped.is_empty() {
        ctx.db.record([b"SREM", argv[1]].into_iter().chain(popped.iter().map(Vec::as_slice)));
    }
    Ok(())
}

fn srandmember(ctx: &mut Context, argv: Argv) -> Result {
    let (picks, reply) = (Picks::parse(&argv[2..], None)?, &mut ctx.reply);
    match ctx.db.get(argv[1])? {
        None => picks.none(reply),
        Some(Set::Ints(ints)) => {
            picks.among(reply, ctx.rng, ints.len(), ints.iter(), |out, int| out.bulk_integer(int))
        }
        Some(Set::Packed(pack)) => {
            picks.among(reply, ctx.rng, pack.len(), pack.iter(), |out, member| out.entry(member))
        }
        Some(Set::Table(table)) => {
            picks.in_table(reply, ctx.rng, table, |out, record| out.bulk(record.key()))
        }
    }
}

fn sscan(ctx: &mut Context, argv: Argv) -> Result {
    let (mut next, mut found, start) = (0, 0, ctx.reply.mark());
    let cursor = args::cursor(argv[2])?;
    if let Some(set) = ctx.db.get::<Set>(argv[1])? {
        let options = ScanOptions::parse(&argv[3..], Scanned::Members)?;
        next = set.scan(cursor, options.count, |member| {
            if options.matches(member) {
                ctx.reply.bulk(member);
                found += 1;
            }
        });
    }
    ctx.reply.scan_page(start, next, found);
    Ok(())
}

/// Combines sets, of which those under missing keys are `None`.
type Operation = for<'a> fn(&[Option<&'a Set>], &Config) -> Vec<Entry<'a>>;

fn intersection<'a>(sets: &[Option<&'a Set>], _: &Config) -> Vec<Entry<'a>> {
    common(sets, usize::MAX)
}

fn common<'a>(sets: &[Option<&'a Set>], limit: usize) -> Vec<Entry<'a>> {
    algebra::intersection(sets.iter().copied().collect::<Option<_>>().unwrap_or_default(), limit)
}

fn union<'a>(sets: &[Option<&'a Set>], config: &Config) -> Vec<Entry<'a>> {
    algebra::union(&existing(sets), config)
}

fn difference<'a>(sets: &[Option<&'a Set>], config: &Config) -> Vec<Entry<'a>> {
    sets[0].map_or_default(|first| algebra::difference(first, &existing(&sets[1..]), config))
}

/// The sets that exist, each once however often it was named.
fn existing<'a>(sets: &[Option<&'a Set>]) -> Vec<&'a Set> {
    let mut seen = std::collections::BTreeSet::new();
    sets.iter().flatten().copied().filter(|&set| seen.insert(std::ptr::from_ref(set))).collect()
}

fn combine(ctx: &mut Context, argv: Argv, operation: Operation) -> Result {
    let members = operation(&ctx.db.get_all(&argv[1..])?, ctx.config);
    ctx.reply.set(members.len());
    members.into_iter().for_each(|member| ctx.reply.entry(member));
    Ok(())
}

fn store(ctx: &mut Context, argv: Argv, operation: Operation) -> Result {
    let set = Set::of_distinct(&operation(&ctx.db.get_all(&argv[2..])?, ctx.config), ctx.config);
    ctx.reply.integer(set.len());
    ctx.db.store(argv[1], set);
    Ok(())
}

fn sintercard(ctx: &mut Context, argv: Argv) -> Result {
    let mut args = Args(&argv[1..]);
    let keys = args.counted_keys().map_err(|error| match error == Error::SYNTAX {
        true => Error::new("ERR Number of keys can't be greater than number of args"),
        false => error,
    })?;
    let limit = args.final_limit()?;
    ctx.reply.integer(common(&ctx.db.get_all(keys)?, limit).len());
    Ok(())
}
