//! A key with all that it holds, in one allocation.

use super::string::{self, RawString};
use super::{Type, Value, Variant};
use crate::engine::journal::Dump;
use crate::engine::{Error, Result};
use crate::structures::decimal;
use crate::structures::record::Record;
use crate::structures::table::Keyed;

/// The record bytes of [`Item::digits_as_text`]. Beside any other payload they are empty.
const AS_TEXT: &[u8] = b"t";

/// A string that was set whole lies inline, as the record's bytes; any other value is its payload.
#[derive(Clone)]
pub struct Item(Record<Value>);

impl Item {
    #[inline]
    pub fn inline(key: &[u8], string: &[u8], deadline: Option<i64>) -> Self {
        Item(Record::from_parts(key, string, deadline, None))
    }

    #[inline]
    pub fn new(key: &[u8], value: impl Into<Value>, deadline: Option<i64>) -> Self {
        Item(Record::from_parts(key, &[], deadline, Some(value.into())))
    }

    /// A string that reads as an integer, but is to be reported as text until it is edited.
    pub fn digits_as_text(key: &[u8], digits: Vec<u8>, deadline: Option<i64>) -> Self {
        Item(Record::from_parts(key, AS_TEXT, deadline, Some(RawString(digits).into())))
    }

    pub fn with_key(self, key: &[u8]) -> Self {
        Item(self.0.with_key(key))
    }

    #[inline]
    pub fn key(&self) -> &[u8] {
        self.0.key()
    }

    /// The key's last millisecond.
    #[inline]
    pub fn deadline(&self) -> Option<i64> {
        self.0.deadline()
    }

    #[inline]
    pub fn set_deadline(&mut self, deadline: Option<i64>) {
        self.0.set_deadline(deadline);
    }

    /// The earliest deadline of the key and its fields, or `i64::MAX`.
    #[inline]
    pub fn next_deadline(&self) -> i64 {
        let of_fields = self.value().and_then(Value::next_deadline);
        self.deadline().unwrap_or(i64::MAX).min(of_fields.unwrap_or(i64::MAX))
    }

    /// The value, unless it is an inline string.
    #[inline]
    pub fn value(&self) -> Option<&Value> {
        self.0.payload()
    }

    #[inline]
    pub fn value_mut(&mut self) -> Option<&mut Value> {
        self.0.payload_mut()
    }

    /// The value as a collection of this type. For strings there is [`Self::string`].
    #[inline]
    pub fn get<T: Variant>(&self) -> Result<&T> {
        T::of(self.value().ok_or(Error::WRONG_TYPE)?)
    }

    #[inline]
    pub fn string(&self) -> Result<&[u8]> {
        match self.value() {
            None => Ok(self.0.value()),
            Some(value) => Ok(RawString::of(value)?),
        }
    }

    /// Makes the value an inline string, in place if the sizes allow.
    #[inline]
    pub fn set_string(&mut self, string: &[u8], deadline: Option<i64>) {
        let same_shape = self.value().is_none()
            && self.0.value().len() == string.len()
            && self.deadline().is_some() == deadline.is_some();
        if same_shape {
            self.0.set_value(string);
            self.0.set_deadline(deadline);
        } else {
            *self = Item::inline(self.key(), string, deadline);
        }
    }

    /// Checks the type, and moves an inline string out to where it can be edited.
    #[inline]
    pub fn open<T: Variant>(&mut self) -> Result {
        if let (Some(value), []) = (self.value(), self.0.value()) {
            return T::of(value).map(drop);
        }
        let value = T::from_inline(self.string()?).ok_or(Error::WRONG_TYPE)?;
        *self = Item::new(self.key(), value, self.deadline());
        Ok(())
    }

    pub fn type_name(&self) -> &'static str {
        self.value().map_or(RawString::NAME, Value::type_name)
    }

    pub fn encoding(&self) -> &'static str {
        match (self.value(), self.0.value()) {
            (Some(value), []) => value.encoding(),
            (None, inline) if decimal::parse(inline).is_some() => "int",
            _ => string::text_encoding(self.key(), self.string().unwrap_or_default()),
        }
    }

    pub fn dump(&self, dump: &mut Dump) {
        match self.value() {
            None => dump.command([b"SET", self.key(), self.0.value()]),
            Some(value) => value.dump(self.key(), dump),
        }
        if let Some(deadline) = self.deadline() {
            let mut digits = itoa::Buffer::new();
            dump.command([b"PEXPIREAT", self.key(), digits.format(deadline).as_bytes()]);
        }
    }
}

impl Keyed for Item {
    #[inline]
    fn key(&self) -> &[u8] {
        self.0.key()
    }

    #[inline]
    fn prefetch(&self) {
        self.0.prefetch();
    }
}
