//! Finds the shortest command sequence on which a Redis implementation is wrong.

#[cfg(feature = "check")]
mod check;
#[deny(clippy::disallowed_methods)]
mod engine;
#[deny(clippy::disallowed_methods)]
mod log;
#[deny(clippy::disallowed_methods)]
mod resp;
#[deny(clippy::disallowed_methods)]
mod server;
#[deny(clippy::disallowed_methods)]
pub mod structures;

/// Private parts that the project's own tests, benches and fuzz targets reach. Not an API.
#[doc(hidden)]
pub mod internals {
    #[cfg(feature = "check")]
    pub mod check {
        pub use crate::check::*;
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
}
