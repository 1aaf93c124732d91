//! CONFIG. Only the encoding thresholds can be set.

use crate::engine::config::{THRESHOLDS, Threshold};
use crate::engine::{Argv, Command, Context, Error, Result, glob};
use crate::structures::decimal;

pub const COMMANDS: &[Command] = &[
    Command::keyless("config|get", -3, get),
    Command::keyless("config|help", 2, super::help),
    Command::keyless("config|resetstat", 2, resetstat),
    Command::keyless("config|set", -4, set),
];

fn get(ctx: &mut Context, argv: Argv) -> Result {
    let thresholds = THRESHOLDS.iter().flat_map(|threshold| {
        let value = (threshold.get)(ctx.config).to_string();
        threshold.names().map(move |name| (name, value.clone()))
    });
    let fixed = ctx.status.fixed.iter().map(|(&name, value)| (name.to_owned(), value.clone()));
    let patterns: Vec<_> = argv[2..].iter().map(|pattern| pattern.to_ascii_lowercase()).collect();
    let wanted = |name: &String| patterns.iter().any(|it| glob::matches(it, name.as_bytes()));
    let found: Vec<_> = thresholds.chain(fixed).filter(|(name, _)| wanted(name)).collect();
    ctx.reply.map(found.len());
    for (name, value) in found {
        let as_asked = argv[2..].iter().find(|word| word.eq_ignore_ascii_case(name.as_bytes()));
        ctx.reply.bulk(as_asked.unwrap_or(&name.as_bytes()));
        ctx.reply.bulk(value.as_bytes());
    }
    Ok(())
}

fn set(ctx: &mut Context, argv: Argv) -> Result {
    let (pairs, []) = argv[2..].as_chunks() else { return Err(Error::SYNTAX) };
    let mut thresholds: Vec<&Threshold> = Vec::new();
    for &[name, _] in pairs {
        let is_named = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        match THRESHOLDS.iter().find(|threshold| threshold.names().any(|it| is_named(&it))) {
            Some(found) if thresholds.iter().any(|earlier| earlier.name == found.name) => {
                return Err(failure(name, "duplicate parameter"));
            }
            Some(found) => thresholds.push(found),
            None if ctx.status.fixed.keys().any(|fixed| is_named(fixed)) => {
                return Err(failure(name, "can't set immutable config"));
            }
            None => {
                let template = "ERR Unknown option or number of arguments for CONFIG SET - '{}'";
                return Err(Error::quoting(template, &[name]));
            }
        }
    }
    let mut config = ctx.config.clone();
    for (threshold, &[name, text]) in thresholds.into_iter().zip(pairs) {
        (threshold.set)(&mut config, parse(threshold, text).map_err(|why| failure(name, &why))?);
    }
    *ctx.config = config;
    // A threshold can shape what a command leaves behind, such as a HyperLogLog's bytes.
    ctx.db.record(argv);
    ctx.reply.ok();
    Ok(())
}

fn parse(threshold: &Threshold, text: &[u8]) -> std::result::Result<i64, String> {
    let value = if threshold.takes_units {
        crate::engine::args::memory_size(text).ok_or("argument must be a memory value")?
    } else {
        decimal::parse(text).ok_or("argument couldn't be parsed into an integer")?
    };
    let (min, max) = threshold.range.clone().into_inner();
    let fits = threshold.range.contains(&value);
    fits.then_some(value)
        .ok_or_else(|| format!("argument must be between {min} and {max} inclusive"))
}

fn failure(name: &[u8], why: &str) -> Error {
    let template = "ERR CONFIG SET failed (possibly related to argument '{}') - {}";
    Error::quoting(template, &[name, why.as_bytes()])
}

fn resetstat(ctx: &mut Context, _: Argv) -> Result {
    (ctx.status.commands, ctx.db.expired_keys) = (0, 0);
    ctx.reply.ok();
    Ok(())
}
