//! Lets the binary build mimalloc with finer size classes; see .cargo/config.toml.

use std::alloc::{GlobalAlloc, Layout};

/// An allocator whose blocks are aligned to only 8 bytes, although its binding takes 16 for granted.
/// A request for 16 is passed on as one for 32, which the binding hands to the aligning entry point.
pub struct WordAligned<A>(pub A);

#[inline]
fn widen(layout: Layout) -> Layout {
    // Only a size that no allocation can have makes this fail.
    if layout.align() == 16 { layout.align_to(32).unwrap_or(layout) } else { layout }
}

// SAFETY: each method widens the layout in the same way, to one that satisfies the caller's.
unsafe impl<A: GlobalAlloc> GlobalAlloc for WordAligned<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size is the caller's.
        unsafe { self.0.alloc(widen(layout)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the size is the caller's.
        unsafe { self.0.alloc_zeroed(widen(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block was allocated with this widened layout.
        unsafe { self.0.dealloc(block, widen(layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block was allocated with this widened layout.
        unsafe { self.0.realloc(block, widen(layout), size) }
    }
}
