//! Finds the shortest command sequence on which a Redis implementation is wrong.

#[cfg(feature = "check")]
mod check;
#[cfg(feature = "cli")]
mod cli;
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
pub mod structures;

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
