//! The engine's data structures. They know no commands, and each can `validate()` itself.

#[doc(hidden)]
pub mod allocator;
pub mod bits;
mod buffer;
pub mod decimal;
pub mod geohash;
pub mod hll;
pub mod intset;
pub mod listpack;
pub mod quicklist;
pub mod rax;
pub mod record;
pub mod skiplist;
pub mod stream;
pub mod table;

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

/// How far a prefetch goes. The second stage reads what the first has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// What says where the data lies: a table's bucket, or a packed value's header.
    Index,
    /// The data itself.
    Data,
}

/// Starts to load the cache line at this address, which need not be valid.
#[inline]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and changes nothing that the program can see.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
}
