//! Commands of the hyperloglog family.

use super::prelude::*;

pub const COMMANDS: &[Command] = &[];
