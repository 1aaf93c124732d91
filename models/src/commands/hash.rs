//! Commands of the hash family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
