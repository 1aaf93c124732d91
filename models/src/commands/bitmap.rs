//! Commands of the bitmap family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
