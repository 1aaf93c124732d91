//! The server: its core on a virtual clock, and `respcheck serve` with real clients.

mod admin;
mod blocking;
mod clients;
mod durability;
mod expiry;
mod fixture;
mod full_output;
mod limits;
mod long_strings;
mod process;
mod protocol;
mod streams;
mod transactions;
