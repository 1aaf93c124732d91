//! The commands, a file for each family.

mod bitmap;
mod admin;
mod connection;
mod generic;
mod hash;
mod hyperloglog;
mod list;
mod hyperloglog;
mod set;
mod string;
mod transactions;

use super::Command;

pub const FAMILIES: &[&[Command]] = &[
    // One family a line.
    bitmap::COMMANDS,
    admin::COMMANDS,
    connection::COMMANDS,
    generic::COMMANDS,
    hash::COMMANDS,
    list::COMMANDS,
    set::COMMANDS,
    hyperloglog::COMMANDS,
    string::COMMANDS,
    transactions::COMMANDS,
];
