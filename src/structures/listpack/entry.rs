//! One entry: its value, its text, and its tag and payload.

use std::ops::Deref;

use crate::structures::decimal;

/// Tags below this one are the length of a short string.
const INT: u8 = 0xC0;
/// From here on the tag itself holds an integer, counted from zero.
const TINY_INT: u8 = INT + 8;
const MEDIUM: u8 = 0xFE;
const LONG: u8 = 0xFF;

/// An element of a [`Listpack`](super::Listpack). It is stored as given, so `Bytes(b"7")` and
/// `Int(7)` differ; [`Entry::parse`] picks the one canonical form of a text.
#[derive(Clone, Copy, Debug, Eq)]
pub enum Entry<'a> {
    /// An integer, stored in 0 to 8 bytes.
    Int(i64),
    /// A byte string.
    Bytes(&'a [u8]),
}

impl PartialEq for Entry<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Entry::Int(a), Entry::Int(b)) => a == b,
            // Names tend to differ at their ends, so that byte spares most full comparisons.
            (Entry::Bytes(a), Entry::Bytes(b)) => a.last() == b.last() && a == b,
            _ => false,
        }
    }
}

impl<'a> Entry<'a> {
    /// An integer if `text` is exactly how that integer prints, and else the bytes.
    #[inline]
    pub fn parse(text: &'a [u8]) -> Self {
        decimal::parse(text).map_or(Entry::Bytes(text), Entry::Int)
    }

    /// The entry as bytes, without allocating: the inverse of [`Entry::parse`].
    #[inline]
    pub fn text(self) -> Text<'a> {
        match self {
            Entry::Bytes(bytes) => Text(Repr::Borrowed(bytes)),
            Entry::Int(int) => {
                let mut buffer = itoa::Buffer::new();
                let printed = buffer.format(int).as_bytes();
                let mut digits = [0; 20];
                digits[..printed.len()].copy_from_slice(printed);
                Text(Repr::Digits(digits, printed.len() as u8))
            }
        }
    }

    /// How many bytes the entry takes in a listpack.
    #[inline]
    pub fn size(self) -> usize {
        1 + match self {
            Entry::Int(_) => int_width(self.tag()),
            Entry::Bytes(bytes) => bytes.len() + 2 * length_width(self.tag()),
        }
    }

    #[inline]
    pub(super) fn tag(self) -> u8 {
        match self {
            Entry::Int(int) if (0..i64::from(MEDIUM - TINY_INT)).contains(&int) => {
                TINY_INT + int as u8
            }
            Entry::Int(int) => INT + ((int ^ (int >> 63)).cast_unsigned().bit_width() / 8) as u8,
            Entry::Bytes(bytes) if bytes.len() < INT.into() => bytes.len() as u8,
            Entry::Bytes(bytes) if bytes.len() <= u16::MAX.into() => MEDIUM,
            Entry::Bytes(_) => LONG,
        }
    }

    /// Fills `payload`, which is one byte shorter than [`Entry::size`].
    #[inline]
    pub(super) fn encode(self, payload: &mut [u8]) {
        match self {
            Entry::Int(int) => write_le(int as u64, payload),
            Entry::Bytes(bytes) => {
                let (front, rest) = payload.split_at_mut(length_width(self.tag()));
                let (middle, back) = rest.split_at_mut(bytes.len());
                write_le(bytes.len() as u64, front);
                middle.copy_from_slice(bytes);
                write_le(bytes.len() as u64, back);
            }
        }
    }

    #[inline]
    pub(super) fn decode(tag: u8, payload: &'a [u8]) -> Self {
        match tag {
            ..INT => Entry::Bytes(payload),
            INT..TINY_INT => {
                let unused = 64 - 8 * payload.len();
                Entry::Int(((read_le(payload) << unused) as i64) >> unused)
            }
            TINY_INT..MEDIUM => Entry::Int((tag - TINY_INT).into()),
            MEDIUM.. => {
                Entry::Bytes(&payload[length_width(tag)..payload.len() - length_width(tag)])
            }
        }
    }
}

/// The size of a payload. `length` gives a long string's length field, at either end, by its width.
#[inline]
pub(super) fn payload_size<'a>(tag: u8, length: impl FnOnce(usize) -> &'a [u8]) -> usize {
    match tag {
        ..INT => tag.into(),
        INT..MEDIUM => int_width(tag),
        MEDIUM.. => read_le(length(length_width(tag))) as usize + 2 * length_width(tag),
    }
}

#[inline]
fn int_width(tag: u8) -> usize {
    if tag < TINY_INT { usize::from(tag - INT) + 1 } else { 0 }
}

#[inline]
fn length_width(tag: u8) -> usize {
    match tag {
        MEDIUM => 2,
        LONG => 4,
        _ => 0,
    }
}

#[inline]
fn read_le(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[inline]
fn write_le(number: u64, bytes: &mut [u8]) {
    bytes.iter_mut().zip(number.to_le_bytes()).for_each(|(to, from)| *to = from);
}

/// An entry's text. It dereferences to `[u8]`.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a>(Repr<'a>);

#[derive(Clone, Copy, Debug)]
enum Repr<'a> {
    Borrowed(&'a [u8]),
    Digits([u8; 20], u8),
}

impl Deref for Text<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Repr::Borrowed(bytes) => bytes,
            Repr::Digits(digits, len) => &digits[..usize::from(*len)],
        }
    }
}

impl AsRef<[u8]> for Text<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}
