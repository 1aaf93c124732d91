//! Commands of the set family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
