//! The commands, a file for each family.

mod bitmap;
mod generic;
mod set;
mod hyperloglog;
mod string;
mod transactions;

use super::Command;

pub const FAMILIES: &[&[Command]] = &[
    // One family a line.
    bitmap::COMMANDS,
    generic::COMMANDS,
    set::COMMANDS,
    hyperloglog::COMMANDS,
    string::COMMANDS,
    transactions::COMMANDS,
];
