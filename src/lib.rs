//! Finds the shortest command sequence on which a Redis implementation is wrong.
//!
//! | To | Use | Feature |
//! | --- | --- | --- |
//! | Give a test a Redis whose clock it controls | [`TestEngine`], [`TestServer`] | none |
//! | Check your own server from a `#[test]` | `Campaign`, `Target` | `check` |
//! | Use the engine's data structures | [`structures`] | none |
//!
//! The default feature, `cli`, adds the `respcheck` binary with its reports and TLS.

#![deny(unsafe_code)]

#[cfg(feature = "check")]
mod check;
#[cfg(feature = "cli")]
mod cli;
mod client;
#[deny(clippy::disallowed_methods)]
mod engine;
#[deny(clippy::disallowed_methods)]
mod log;
#[cfg(feature = "cli")]
mod report;
#[deny(clippy::disallowed_methods)]
mod resp;
#[deny(clippy::disallowed_methods)]
mod server;
#[cfg(feature = "check")]
#[deny(clippy::disallowed_methods)]
mod sim;
#[deny(clippy::disallowed_methods)]
#[allow(unsafe_code)]
pub mod structures;
mod testing;

#[cfg(feature = "check")]
pub use check::{
    Error,
    baseline::Baseline,
    campaign::{Campaign, Limit, Shard},
    cause::Cause,
    finding::Finding,
    summary::Summary,
    survey::Identity,
    target::{Address, Embedded, Launch, Remote, Spawned, Target, Tenure},
};
#[cfg(feature = "check")]
pub use respcheck_models::Family;
pub use respcheck_models::Reply;
pub use testing::{TestClock, TestEngine, TestServer};

/// Private parts that the project's own tests, benches and fuzz targets reach. Not an API.
#[doc(hidden)]
pub mod internals {
    #[cfg(feature = "check")]
    pub mod check {
        pub use crate::check::*;
    }
    #[cfg(feature = "cli")]
    pub mod cli {
        pub use crate::cli::main;
    }
    pub mod client {
        pub use crate::client::*;
    }
    pub mod engine {
        pub use crate::engine::*;
    }
    pub mod log {
        pub use crate::log::*;
    }
    pub mod resp {
        pub use crate::resp::*;
    }
    pub mod server {
        pub use crate::server::*;
    }
    #[cfg(feature = "check")]
    pub mod sim {
        pub use crate::sim::*;
    }
}
