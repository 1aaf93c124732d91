//! The test-bed: seed → generator → plan → target → replies → models → finding → shrinker.

pub mod accuracy;
pub mod baseline;
pub mod campaign;
pub mod cause;
mod clock;
mod error;
pub mod finding;
pub mod generate;
pub mod incident;
pub mod investigate;
mod kin;
pub mod ledger;
pub mod plan;
pub mod profile;
pub mod replay;
pub mod rig;
pub mod run;
mod safety;
pub mod script;
pub mod session;
pub mod shrink;
pub mod summary;
pub mod survey;
pub mod target;

pub use error::Error;
