//! Commands of the stream family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
