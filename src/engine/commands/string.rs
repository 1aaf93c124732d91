//! Commands on strings.

use crate::engine::args::{Args, TimeUnit};
use crate::engine::{Argv, Command, Context, Error, Result, Ttl};

pub const COMMANDS: &[Command] = &[Command::read("get", 2, get), Command::write("set", -3, set)];

fn get(ctx: &mut Context, argv: Argv) -> Result {
    ctx.reply.bulk_or_null(ctx.db.string(argv[1])?);
    Ok(())
}

fn set(ctx: &mut Context, argv: Argv) -> Result {
    let mut ttl = Ttl::Clear;
    let mut options = Args(&argv[3..]);
    if let Some(keyword) = options.keyword() {
        let unit = TimeUnit::from_keyword(&keyword).ok_or(Error::SYNTAX)?;
        ttl = Ttl::At(unit.parse_positive(options.word()?, ctx.now, "set")?);
    }
    options.end()?;
    ctx.db.entry(argv[1]).set_string(argv[2], ttl);
    ctx.reply.ok();
    Ok(())
}
