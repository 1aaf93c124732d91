//! The commands, a file for each family.

mod generic;
mod set;
mod string;
mod transactions;

use super::Command;

pub const FAMILIES: &[&[Command]] = &[
    // One family a line.
    generic::COMMANDS,
    set::COMMANDS,
    string::COMMANDS,
    transactions::COMMANDS,
];
