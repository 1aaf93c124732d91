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
