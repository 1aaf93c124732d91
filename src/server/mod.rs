//! The server: a core that turns bytes and time into bytes, and a thin loop around it.

mod core;
mod network;
mod pipeline;

pub use self::core::Core;
pub use crate::engine::{ClientId, Ran};
pub use network::{Server, system_clock};
