//! Naive models of Redis's data types. They judge a server's replies and are the specification.

mod family;
pub mod glob;
mod reply;

pub use family::Family;
pub use reply::Reply;

/// A binary-safe string.
pub type Bytes = Vec<u8>;

/// A connection, numbered by the plan.
pub type Client = usize;
