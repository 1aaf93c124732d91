//! The server's side of the protocol: requests in, replies out.

pub mod inline;
mod parser;
mod writer;

pub use parser::{MAX_BULK, MAX_LINE, Parsed, Parser, ProtocolError};
pub use writer::{MAX_OUTPUT, Mark, Protocol, Writer};
