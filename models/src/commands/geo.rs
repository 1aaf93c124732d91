//! Commands of the geo family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
