//! A key, a value, perhaps a deadline and perhaps a Rust payload, in one allocation behind one thin
//! pointer.
//!
//! ```text
//! pointer  │ payload? deadline? long? │ key length (6) │ value length (7) │ address (48) │
//!                     ┌──────────────────────────────────────────────────────────┘
//!                     ▼
//!          ┌──────────┬───────────────┬─────┬───────┬───────────┐
//!          │ payload? │ long lengths? │ key │ value │ deadline? │
//!          └──────────┴───────────────┴─────┴───────┴───────────┘
//! ```
//!
//! The header lies in the pointer's top 16 bits, which heap addresses leave free. So a short record
//! takes only its bytes, and its shape is known before its memory is loaded. Lengths that do not fit
//! the header are stored as two `u32`.
//!
//! ```
//! use respcheck::structures::record::Record;
//!
//! let mut record: Record = Record::new(b"name", b"Ada");
//! record.set_deadline(Some(1_000));
//! record.set_value(b"Grace");
//! assert_eq!((record.key(), record.value()), (&b"name"[..], &b"Grace"[..]));
//! assert_eq!(record.deadline(), Some(1_000));
//! ```

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::{fmt, mem, slice};

use super::prefetch;
use super::table::Keyed;

const PAYLOAD: u16 = 1 << 15;
const DEADLINE: u16 = 1 << 14;
const LONG: u16 = 1 << 13;
const VALUE_BITS: u32 = 7;
const SHORT_KEY: usize = 63;
const SHORT_VALUE: usize = 127;
const ADDRESS_BITS: u32 = 48;
const ADDRESS: usize = (1 << ADDRESS_BITS) - 1;

/// A key with its value. Each is shorter than 4 GiB.
pub struct Record<P = ()> {
    /// The header, and the address of the body of an allocation that is owned and initialized as the
    /// header says. The body is all but the payload.
    tagged: NonNull<u8>,
    payload: PhantomData<P>,
}

// SAFETY: a record owns its bytes and its payload, as a `Box` does.
unsafe impl<P: Send> Send for Record<P> {}
// SAFETY: nothing is written through a shared reference.
unsafe impl<P: Sync> Sync for Record<P> {}

/// A decoded header. Offsets count from the body's first byte.
#[derive(Clone, Copy)]
struct Shape {
    flags: u16,
    key_at: usize,
    key_len: usize,
    value_len: usize,
}

impl Shape {
    #[inline]
    fn value_at(self) -> usize {
        self.key_at + self.key_len
    }

    #[inline]
    fn deadline_at(self) -> usize {
        self.value_at() + self.value_len
    }

    /// The allocation's layout, and the body's offset in it.
    #[inline]
    fn layout<P>(self) -> (Layout, usize) {
        let front = if self.flags & PAYLOAD != 0 { size_of::<P>() } else { 0 };
        let back = if self.flags & DEADLINE != 0 { size_of::<i64>() } else { 0 };
        let size = (front + self.deadline_at() + back).max(1);
        (Layout::from_size_align(size, align_of::<P>()).expect("a record fits in memory"), front)
    }
}

impl<P> Record<P> {
    /// A record without deadline or payload.
    #[inline]
    pub fn new(key: &[u8], value: &[u8]) -> Self {
        Self::from_parts(key, value, None, None)
    }

    /// A record with all its parts.
    #[inline]
    pub fn from_parts(key: &[u8], value: &[u8], deadline: Option<i64>, payload: Option<P>) -> Self {
        let long = key.len() > SHORT_KEY || value.len() > SHORT_VALUE;
        let lengths = [key, value].map(|part| u32::try_from(part.len()).expect("below 4 GiB"));
        let flags = (PAYLOAD * u16::from(payload.is_some()))
            | (DEADLINE * u16::from(deadline.is_some()))
            | (LONG * u16::from(long));
        let (header, key_at) = if long {
            (flags, size_of_val(&lengths))
        } else {
            (flags | (lengths[0] << VALUE_BITS | lengths[1]) as u16, 0)
        };
        let shape = Shape { flags, key_at, key_len: key.len(), value_len: value.len() };
        let (layout, front) = shape.layout::<P>();

        // SAFETY: the layout is not empty, is aligned for a payload at its start, and has room for
        // each part at the offset that the same shape gives.
        let body = unsafe {
            let start = NonNull::new(alloc::alloc(layout))
                .unwrap_or_else(|| alloc::handle_alloc_error(layout));
            let body = start.add(front);
            if let Some(payload) = payload {
                start.cast().write(payload);
            }
            if long {
                body.cast().write_unaligned(lengths);
            }
            body.add(key_at).as_ptr().copy_from_nonoverlapping(key.as_ptr(), key.len());
            body.add(shape.value_at())
                .as_ptr()
                .copy_from_nonoverlapping(value.as_ptr(), value.len());
            if let Some(deadline) = deadline {
                body.add(shape.deadline_at()).cast().write_unaligned(deadline);
            }
            body
        };
        assert!(body.addr().get() <= ADDRESS, "heap addresses fit in 48 bits");
        let tagged = body.map_addr(|address| address | usize::from(header) << ADDRESS_BITS);
        Record { tagged, payload: PhantomData }
    }

    #[inline]
    fn header(&self) -> u16 {
        (self.tagged.addr().get() >> ADDRESS_BITS) as u16
    }

    #[inline]
    fn body(&self) -> NonNull<u8> {
        // SAFETY: without the header, this is the address within an allocation that it was made from.
        unsafe { NonNull::new_unchecked(self.tagged.as_ptr().map_addr(|bits| bits & ADDRESS)) }
    }

    #[inline]
    fn shape(&self) -> Shape {
        let flags = self.header();
        if flags & LONG == 0 {
            let key_len = usize::from(flags >> VALUE_BITS) & SHORT_KEY;
            return Shape {
                flags,
                key_at: 0,
                key_len,
                value_len: usize::from(flags) & SHORT_VALUE,
            };
        }
        // SAFETY: the flag says that the body starts with two lengths.
        let [key, value]: [u32; 2] = unsafe { self.body().cast().read_unaligned() };
        Shape { flags, key_at: 8, key_len: key as usize, value_len: value as usize }
    }

    /// The key, which never changes.
    #[inline]
    pub fn key(&self) -> &[u8] {
        let shape = self.shape();
        // SAFETY: the shape describes initialized bytes of this allocation.
        unsafe { slice::from_raw_parts(self.body().add(shape.key_at).as_ptr(), shape.key_len) }
    }

    /// Where the record lies, which tells it from every other without reading it.
    #[inline]
    pub(super) fn address(&self) -> usize {
        self.body().addr().get()
    }

    /// The value's bytes.
    #[inline]
    pub fn value(&self) -> &[u8] {
        let shape = self.shape();
        // SAFETY: the shape describes initialized bytes of this allocation.
        unsafe {
            slice::from_raw_parts(self.body().add(shape.value_at()).as_ptr(), shape.value_len)
        }
    }

    /// The value's bytes, to change in place.
    #[inline]
    pub fn value_mut(&mut self) -> &mut [u8] {
        let shape = self.shape();
        // SAFETY: as in `value`, and the record is borrowed exclusively.
        unsafe {
            slice::from_raw_parts_mut(self.body().add(shape.value_at()).as_ptr(), shape.value_len)
        }
    }

    /// Replaces the value, in place if its length stays.
    #[inline]
    pub fn set_value(&mut self, value: &[u8]) {
        if value.len() == self.value().len() {
            self.value_mut().copy_from_slice(value);
        } else {
            self.rebuild(Some(value), self.deadline());
        }
    }

    #[inline]
    fn deadline_place(&self) -> Option<NonNull<i64>> {
        // SAFETY: the flag says that the allocation goes on after the value.
        (self.header() & DEADLINE != 0)
            .then(|| unsafe { self.body().add(self.shape().deadline_at()).cast() })
    }

    /// The deadline, which takes eight bytes only if there is one.
    #[inline]
    pub fn deadline(&self) -> Option<i64> {
        // SAFETY: the place holds an initialized deadline.
        self.deadline_place().map(|place| unsafe { place.read_unaligned() })
    }

    /// Sets or clears the deadline. The record is copied if it gains or loses one.
    #[inline]
    pub fn set_deadline(&mut self, deadline: Option<i64>) {
        match (self.deadline_place(), deadline) {
            // SAFETY: the place lies in this record, which is borrowed exclusively.
            (Some(place), Some(deadline)) => unsafe { place.write_unaligned(deadline) },
            (None, None) => {}
            _ => self.rebuild(None, deadline),
        }
    }

    #[inline]
    fn payload_place(&self) -> Option<NonNull<P>> {
        // SAFETY: the flag says that the allocation starts with a payload, just before the body.
        (self.header() & PAYLOAD != 0).then(|| unsafe { self.body().sub(size_of::<P>()).cast() })
    }

    /// The payload, which takes room only if there is one.
    #[inline]
    pub fn payload(&self) -> Option<&P> {
        // SAFETY: the place holds an aligned, initialized payload.
        self.payload_place().map(|place| unsafe { place.as_ref() })
    }

    /// The payload, to change in place.
    #[inline]
    pub fn payload_mut(&mut self) -> Option<&mut P> {
        // SAFETY: as in `payload`, and the record is borrowed exclusively.
        self.payload_place().map(|mut place| unsafe { place.as_mut() })
    }

    /// The same value, deadline and payload under another key.
    pub fn with_key(self, key: &[u8]) -> Self {
        self.dismantle(|old, payload| Self::from_parts(key, old.value(), old.deadline(), payload))
    }

    fn rebuild(&mut self, value: Option<&[u8]>, deadline: Option<i64>) {
        if self.payload().is_none() {
            *self = Self::from_parts(self.key(), value.unwrap_or(self.value()), deadline, None);
            return;
        }
        *self = mem::replace(self, Self::new(&[], &[])).dismantle(|old, payload| {
            Self::from_parts(old.key(), value.unwrap_or(old.value()), deadline, payload)
        });
    }

    /// Moves the payload out for `reuse`, which must not reach it through the record, and frees the
    /// rest.
    fn dismantle<R>(self, reuse: impl FnOnce(&Self, Option<P>) -> R) -> R {
        let record = mem::ManuallyDrop::new(self);
        // SAFETY: the record is never dropped, so the payload is moved out once.
        let payload = record.payload_place().map(|place| unsafe { place.read() });
        let result = reuse(&record, payload);
        let (layout, front) = record.shape().layout::<P>();
        // SAFETY: this is the start and the layout of the allocation, which is not used again.
        unsafe { alloc::dealloc(record.body().sub(front).as_ptr(), layout) };
        result
    }
}

impl<P> Drop for Record<P> {
    #[inline]
    fn drop(&mut self) {
        // The copy takes over the allocation, which `self` never touches again.
        Record::<P> { tagged: self.tagged, payload: PhantomData }.dismantle(|_, _| ());
    }
}

impl<P: Clone> Clone for Record<P> {
    fn clone(&self) -> Self {
        Self::from_parts(self.key(), self.value(), self.deadline(), self.payload().cloned())
    }
}

impl<P> fmt::Debug for Record<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\": \"{}\"", self.key().escape_ascii(), self.value().escape_ascii())
    }
}

impl<P> Keyed for Record<P> {
    #[inline]
    fn key(&self) -> &[u8] {
        Record::key(self)
    }

    #[inline]
    fn prefetch(&self) {
        // Both ends, since even a short record often straddles two cache lines.
        let (body, flags) = (self.body().as_ptr(), self.header());
        let guess = Shape { flags, key_at: 0, key_len: 0, value_len: 64 };
        let (layout, front) = if flags & LONG == 0 { self.shape() } else { guess }.layout::<P>();
        prefetch(body.wrapping_sub(front));
        prefetch(body.wrapping_sub(front).wrapping_add(layout.size() - 1));
    }
}
