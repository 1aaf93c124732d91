//! Finds the shortest command sequence on which a Redis implementation is wrong.

#[cfg(feature = "check")]
mod check;
mod engine;
mod resp;
mod server;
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
    pub mod resp {
        pub use crate::resp::*;
    }
    pub mod server {
        pub use crate::server::*;
    }
}
