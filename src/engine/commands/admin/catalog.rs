//! COMMAND, and the HELP of commands with subcommands.

use crate::engine::{Argv, Command, Context, Error, Result, command};
use crate::resp::Writer;

pub const COMMANDS: &[Command] = &[
    Command::keyless("command|count", 2, count),
    Command::keyless("command|help", 2, help),
    Command::keyless("command|info", -2, info),
    Command::keyless("command|list", 2, list),
];

fn public() -> Vec<&'static Command> {
    command::all().filter(|command| !command.log_only).collect()
}

fn count(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.integer(public().len());
    Ok(())
}

fn list(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.bulks(public().iter().map(|command| command.name));
    Ok(())
}

pub fn info(ctx: &mut Context, argv: Argv) -> Result {
    let commands: Vec<_> = match argv {
        [_] | [_, _] => public().into_iter().map(Some).collect(),
        _ => argv[2..].iter().map(|name| Command::named(name).filter(|it| !it.log_only)).collect(),
    };
    ctx.reply.array(commands.len());
    for command in commands {
        match command {
            Some(command) => describe(&mut ctx.reply, command),
            None => ctx.reply.null(),
        }
    }
    Ok(())
}

fn describe(reply: &mut Writer, command: &Command) {
    reply.array(10);
    reply.bulk(command.name.as_bytes());
    reply.integer(command.arity);
    let flags = [
        ("write", command.writes),
        ("readonly", !command.writes && command.keys.step > 0),
        ("no_auth", command.open),
    ];
    let flags = flags.iter().filter(|(_, applies)| *applies);
    reply.set(flags.clone().count());
    flags.for_each(|(flag, _)| reply.simple(flag));
    let keys = command.keys;
    [keys.first as isize, keys.last, keys.step as isize]
        .into_iter()
        .for_each(|it| reply.integer(it));
    // There are no ACL categories, tips or key specifications.
    (0..3).for_each(|_| reply.set(0));
    reply.array(command.subcommands.len());
    command.subcommands.iter().for_each(|subcommand| describe(reply, subcommand));
}

/// Lists the subcommands of `argv[0]`.
pub fn help(ctx: &mut Context, argv: Argv) -> Result {
    let command = Command::named(argv[0]).ok_or(Error::SYNTAX)?;
    let spell = |subcommand: &Command| subcommand.name.replace('|', " ").to_uppercase();
    help_text(ctx, &Vec::from_iter(command.subcommands.iter().map(spell)))
}

pub fn help_text(ctx: &mut Context, lines: &[impl AsRef<str>]) -> Result {
    ctx.reply.array(lines.len());
    lines.iter().for_each(|line| ctx.reply.simple(line.as_ref()));
    Ok(())
}
