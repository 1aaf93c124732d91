//! Commands of the list family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
