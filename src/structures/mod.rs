//! The engine's data structures. They know no commands, and each can `validate()` itself.

pub mod bits;
mod buffer;
pub mod decimal;
pub mod geohash;
pub mod hll;
pub mod intset;
pub mod listpack;
pub mod quicklist;
pub mod rax;
pub mod stream;

/// A broken invariant: which structure, what is wrong and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

/// Returns [`Invalid`] with the formatted message unless the condition holds.
macro_rules! invariant {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::structures::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use invariant;
