//! The specification: one plain function for each command, which parses its arguments, changes the
//! state and returns what it expects of the reply.

mod bitmap;
mod connection;
mod generic;
mod geo;
mod hash;
mod hyperloglog;
mod list;
mod server;
mod set;
mod sorted_set;
mod stream;
mod string;
mod transactions;

use crate::{Command, Family};

pub const FAMILIES: &[(Family, &[Command])] = &[
    (Family::String, string::COMMANDS),
    (Family::Bitmap, bitmap::COMMANDS),
    (Family::Hash, hash::COMMANDS),
    (Family::List, list::COMMANDS),
    (Family::Set, set::COMMANDS),
    (Family::SortedSet, sorted_set::COMMANDS),
    (Family::HyperLogLog, hyperloglog::COMMANDS),
    (Family::Geo, geo::COMMANDS),
    (Family::Stream, stream::COMMANDS),
    (Family::Generic, generic::COMMANDS),
    (Family::Transactions, transactions::COMMANDS),
    (Family::Connection, connection::COMMANDS),
    (Family::Connection, server::COMMANDS),
];

/// What nearly every command needs.
mod prelude {
    pub use crate::args::Args;
    pub use crate::call::Call;
    pub use crate::error::*;
    pub use crate::expect::{Expect, OK, Order, Shape};
    pub use crate::number::*;
    pub use crate::{Bytes, Command};
}
