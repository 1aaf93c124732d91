//! The types that a key can hold, each with its encodings.

pub mod hash;
mod item;
pub mod list;
pub mod set;
pub mod sorted_set;
pub mod stream;
pub mod string;

pub use item::Item;

use super::journal::Dump;
use super::{Error, Result};
use crate::structures::{Invalid, Stage};

/// What the keyspace needs of a type.
pub trait Type: Clone {
    /// As TYPE gives it.
    const NAME: &'static str;

    /// As OBJECT ENCODING gives it.
    fn encoding(&self) -> &'static str;

    /// Whether the key must go, as that of an empty list does.
    fn is_spent(&self) -> bool;

    /// About how many blocks of memory it holds, which is the work of freeing it.
    fn allocations(&self) -> usize {
        1
    }

    fn dump(&self, key: &[u8], dump: &mut Dump);

    fn validate(&self) -> std::result::Result<(), Invalid>;

    /// The value for a string that lies inline in its key's record, if this is the string type.
    fn from_inline(_bytes: &[u8]) -> Option<Self> {
        None
    }

    /// No field's deadline is earlier. Every lookup asks, so it must be cheap.
    #[inline]
    fn next_deadline(&self) -> Option<i64> {
        None
    }

    /// Removes and names each field whose deadline is before `now`. No command ever sees one.
    fn expire_fields(&mut self, _now: i64, _expired: &mut dyn FnMut(&[u8])) {}

    /// Starts to load what a request on this key and these members will read. It is called for each
    /// stage in turn.
    #[inline]
    fn prefetch<'a>(&self, _members: impl Iterator<Item = &'a [u8]>, _stage: Stage) {}
}

/// A [`Type`] as a variant of [`Value`].
pub trait Variant: Type + Into<Value> {
    fn of(value: &Value) -> Result<&Self>;
    fn of_mut(value: &mut Value) -> Result<&mut Self>;
}

macro_rules! values {
    ($($variant:ident($type:ty),)*) => {
        #[derive(Clone)]
        pub enum Value {
            $($variant($type),)*
        }

        $(impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$variant(value)
            }
        }

        impl Variant for $type {
            #[inline]
            fn of(value: &Value) -> Result<&Self> {
                if let Value::$variant(it) = value { Ok(it) } else { Err(Error::WRONG_TYPE) }
            }

            #[inline]
            fn of_mut(value: &mut Value) -> Result<&mut Self> {
                if let Value::$variant(it) = value { Ok(it) } else { Err(Error::WRONG_TYPE) }
            }
        })*

        impl Value {
            pub fn type_name(&self) -> &'static str {
                match self { $(Value::$variant(_) => <$type>::NAME,)* }
            }

            fn encoding(&self) -> &'static str {
                match self { $(Value::$variant(it) => Type::encoding(it),)* }
            }

            #[inline]
            pub fn is_spent(&self) -> bool {
                match self { $(Value::$variant(it) => Type::is_spent(it),)* }
            }

            pub fn allocations(&self) -> usize {
                match self { $(Value::$variant(it) => Type::allocations(it),)* }
            }

            fn dump(&self, key: &[u8], dump: &mut Dump) {
                match self { $(Value::$variant(it) => Type::dump(it, key, dump),)* }
            }

            pub fn validate(&self) -> std::result::Result<(), Invalid> {
                match self { $(Value::$variant(it) => Type::validate(it),)* }
            }

            #[inline]
            fn next_deadline(&self) -> Option<i64> {
                match self { $(Value::$variant(it) => Type::next_deadline(it),)* }
            }

            pub fn expire_fields(&mut self, now: i64, expired: &mut dyn FnMut(&[u8])) {
                match self { $(Value::$variant(it) => Type::expire_fields(it, now, expired),)* }
            }

            #[inline]
            pub fn prefetch<'a>(&self, members: impl Iterator<Item = &'a [u8]>, stage: Stage) {
                match self { $(Value::$variant(it) => Type::prefetch(it, members, stage),)* }
            }
        }
    };
}

values! {
    Hash(hash::Hash),
    List(list::List),
    Set(set::Set),
    SortedSet(sorted_set::SortedSet),
    Stream(Box<stream::Stream>),
    String(string::RawString),
}

// A value lies in its key's allocation, so a type keeps to 16 bytes and boxes its large encodings.
const _: () = assert!(size_of::<Value>() <= 24);
