//! The memory of the listpack and the intset: a byte buffer behind one thin pointer.
//!
//! ```text
//! ┌────────┬─────┬───────┬───────┐
//! │ header │ gap │ bytes │ slack │
//! └────────┴─────┴───────┴───────┘
//! ```
//!
//! No capacity is stored: it is the allocator's size class for everything but the slack. The gap
//! lets the front grow and shrink without moving the bytes behind it.

use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;

use super::{Stage, prefetch};

/// What the owner keeps beside its bytes: its number of entries, and one byte of its own choice.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(super) struct Summary {
    pub len: u32,
    pub tag: u8,
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Header {
    size: u32,
    gap: u8,
    summary: Summary,
}

const HEADER: usize = size_of::<Header>();
const MAX_GAP: usize = u8::MAX as usize;

static EMPTY: Header = Header { size: 0, gap: 0, summary: Summary { len: 0, tag: 0 } };

/// Points at `EMPTY` if it holds no bytes, and else at its own allocation of `layout(gap + size)`
/// in which the header and the bytes are initialized.
pub(super) struct Buffer(NonNull<Header>);

// SAFETY: a buffer owns its allocation as a `Box<[u8]>` does, and `EMPTY` is never written.
unsafe impl Send for Buffer {}
// SAFETY: nothing is written through a shared reference.
unsafe impl Sync for Buffer {}

/// Rounds up as allocators do: to 8 bytes, then to four classes for each power of two.
#[inline]
fn capacity(used: usize) -> usize {
    let total = HEADER + used;
    let step = 1 << (total.ilog2() - 2).max(3);
    (total + step - 1) & !(step - 1)
}

fn layout(used: usize) -> Layout {
    Layout::array::<u8>(capacity(used)).expect("a buffer fits the address space")
}

impl Buffer {
    pub const fn new() -> Self {
        Buffer(NonNull::from_ref(&EMPTY))
    }

    #[inline]
    fn header(&self) -> Header {
        // SAFETY: the header is always initialized, and has an alignment of one.
        unsafe { self.0.read() }
    }

    #[inline]
    fn body(&self) -> *mut u8 {
        // SAFETY: at most one past the end of the allocation, or of `EMPTY`.
        unsafe { self.0.as_ptr().add(1).cast() }
    }

    #[inline]
    pub fn summary(&self) -> Summary {
        self.header().summary
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let Header { size, gap, .. } = self.header();
        // SAFETY: `size` initialized bytes follow the gap.
        unsafe { slice::from_raw_parts(self.body().add(gap.into()), size as usize) }
    }

    /// Starts to load the header, or then the first few cache lines and the last.
    #[inline]
    pub fn prefetch(&self, stage: Stage) {
        if stage == Stage::Index {
            return prefetch(self.0.as_ptr());
        }
        let lines = self.bytes().chunks(64).take(8).chain(self.bytes().rchunks(1).take(1));
        lines.for_each(|line| prefetch(line.as_ptr()));
    }

    /// Replaces `range` with `added` zero bytes and returns all the bytes, for the caller to fill.
    #[inline]
    pub fn splice(&mut self, range: Range<usize>, added: usize, summary: Summary) -> &mut [u8] {
        let (old_gap, old_size) = (usize::from(self.header().gap), self.header().size as usize);
        assert!(range.start <= range.end && range.end <= old_size, "the range lies in the buffer");
        let size = u32::try_from((old_size - range.len()).saturating_add(added))
            .expect("a buffer stays below 4 GiB");
        if size == 0 {
            *self = Buffer::new();
            return &mut [];
        }
        let gap = choose_gap(old_gap, old_size, &range, size as usize);
        let (old_used, used) = (old_gap + old_size, gap + size as usize);
        let (head, tail) = (range.start, old_size - range.end);
        let (tail_from, tail_to) = (old_gap + range.end, gap + head + added);

        // SAFETY: while bytes move, the allocation holds both `old_used` and `used` bytes, and every
        // source ends by the first and every destination by the second. The head moves only towards
        // the front, so it overwrites nothing of the tail. Head, zeros and tail then fill `size`.
        unsafe {
            if old_size == 0 || capacity(used) > capacity(old_used) {
                self.reallocate((old_size > 0).then_some(old_used), used);
            }
            let body = self.body();
            if gap != old_gap {
                ptr::copy(body.add(old_gap), body.add(gap), head);
            }
            if tail > 0 && tail_from != tail_to {
                ptr::copy(body.add(tail_from), body.add(tail_to), tail);
            }
            body.add(gap + head).write_bytes(0, added);
            if capacity(used) < capacity(old_used) {
                self.reallocate(Some(old_used), used);
            }
            self.0.write(Header { size, gap: gap as u8, summary });
            slice::from_raw_parts_mut(self.body().add(gap), size as usize)
        }
    }

    /// # Safety
    /// `old_used` describes the present allocation, if any. The caller then writes a true header.
    unsafe fn reallocate(&mut self, old_used: Option<usize>, used: usize) {
        let new = layout(used);
        // SAFETY: no layout is empty, and the old one is the caller's promise.
        let memory = unsafe {
            match old_used {
                Some(old) => alloc::realloc(self.0.as_ptr().cast(), layout(old), new.size()),
                None => alloc::alloc(new),
            }
        };
        self.0 = NonNull::new(memory.cast()).unwrap_or_else(|| alloc::handle_alloc_error(new));
    }
}

/// The gap after an edit: at most 255, and above the old one only for an edit at the front.
#[inline]
fn choose_gap(old_gap: usize, old_size: usize, range: &Range<usize>, size: usize) -> usize {
    let old_used = old_gap + old_size;
    if range.start > 0 || range.end == old_size {
        let fits = HEADER + old_gap + size <= capacity(old_used);
        return if fits { old_gap } else { 0 };
    }
    match old_used.checked_sub(size) {
        Some(gap) if gap <= MAX_GAP => gap,
        Some(_) => 0,
        // Growing at the front: put the slack where the next entries will come.
        None => (capacity(size) - HEADER - size).min(MAX_GAP),
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Buffer::new();
        copy.splice(0..0, self.bytes().len(), self.summary()).copy_from_slice(self.bytes());
        copy
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Header { size, gap, .. } = self.header();
        if size > 0 {
            let layout = layout(usize::from(gap) + size as usize);
            // SAFETY: a buffer with bytes owns an allocation of this layout.
            unsafe { alloc::dealloc(self.0.as_ptr().cast(), layout) }
        }
    }
}
