//! The few commands on the whole server that plans and scripts need.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[
    Command::read("config", -2, config).no_keys().with_subcommands(&[("get", -3), ("set", -4)]),
    Command::read("dbsize", 1, dbsize).no_keys(),
    Command::write("flushall", -1, flushall).no_keys(),
    Command::write("flushdb", -1, flushdb).no_keys(),
    Command::read("time", 1, time).no_keys(),
];

/// Only the thresholds are modelled, by their full names and with plain numbers.
fn config(call: &mut Call, args: &mut Args) -> Outcome {
    let mut settings = call.settings();
    if args.flag("GET") {
        let pairs = args.rest().iter().map(|name| Some((name, settings.named(name)?.to_string())));
        let pairs: Option<std::collections::BTreeMap<_, _>> = pairs.collect();
        // Older releases know some thresholds by other names, or not at all.
        let pairs = pairs.filter(|_| call.since(7, 2));
        return Ok(
            pairs.map_or(Expect::Anything, |pairs| Expect::many(Shape::Map, Order::Any, pairs))
        );
    }
    args.next()?;
    while let Some(name) = args.optional() {
        let value = parse_integer(args.next()?);
        match (settings.named(name), value) {
            (Some(setting), Some(value))
                if value >= 0 || name.to_ascii_lowercase().starts_with(b"list") =>
            {
                *setting = value;
            }
            _ => return Err(Stop::Unsure),
        }
    }
    call.state.settings = settings;
    Ok(OK)
}

/// Keys that have expired may still be counted.
fn dbsize(call: &mut Call, _: &mut Args) -> Outcome {
    let expired = call
        .state
        .expired
        .iter()
        .filter(|(index, key)| *index == call.selected() && !call.exists(key));
    let live = call.database().len();
    Ok(Expect::Between(live as i64, (live + expired.count()) as i64))
}

fn flushall(call: &mut Call, args: &mut Args) -> Outcome {
    flush(call, args, 0..call.state.databases.len())
}

fn flushdb(call: &mut Call, args: &mut Args) -> Outcome {
    flush(call, args, call.selected()..call.selected() + 1)
}

fn flush(call: &mut Call, args: &mut Args, databases: std::ops::Range<usize>) -> Outcome {
    let _ = args.flag("SYNC") || args.flag("ASYNC");
    args.end()?;
    for index in databases {
        for key in call.state.databases[index].keys().cloned().collect::<Vec<_>>() {
            call.remove_from(index, &key);
        }
        call.state.expired.retain(|place| place.0 != index);
    }
    Ok(OK)
}

fn time(call: &mut Call, _: &mut Args) -> Outcome {
    let (first, last) = ((call.now.earliest / 1000) as f64, (call.now.latest / 1000) as f64);
    let seconds = Expect::BulkDouble(first.midpoint(last), (last - first) / 2.0);
    Ok((seconds, Expect::BulkDouble(499_999.5, 499_999.5)).into())
}
