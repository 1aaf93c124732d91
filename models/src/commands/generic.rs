//! Commands on keys of any type.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[Command::write("del", -2, del).keys(1, -1, 1)];

fn del(call: &mut Call, args: &mut Args) -> Outcome {
    Ok(args.rest().iter().filter_map(|key| call.remove(key)).count().into())
}
