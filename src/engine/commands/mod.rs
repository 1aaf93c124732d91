//! The commands, a file for each family.

mod admin;
mod bitmap;
mod connection;
mod generic;
mod geo;
mod hash;
mod hyperloglog;
mod list;
mod set;
mod sorted_set;
mod stream;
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
    geo::COMMANDS,
    set::COMMANDS,
    hyperloglog::COMMANDS,
    sorted_set::COMMANDS,
    stream::COMMANDS,
    string::COMMANDS,
    transactions::COMMANDS,
];
