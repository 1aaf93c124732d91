//! Commands on keys of any type.

use crate::engine::{Argv, Command, Context, Result};

pub const COMMANDS: &[Command] = &[Command::write("del", -2, del).keys(1, -1, 1)];

fn del(ctx: &mut Context, argv: Argv) -> Result {
    let removed = argv[1..].iter().filter_map(|key| ctx.db.remove(key)).count();
    ctx.reply.integer(removed);
    Ok(())
}
