//! Commands of the sorted_set family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
