//! What a key can hold, and what the rest of the model needs to know of each type.

mod construction;
pub mod hash;
pub mod list;
pub mod set;
pub mod sketch;
pub mod sorted_set;
pub mod stream;
pub mod string;

use crate::Bytes;
use crate::error::Result;
use crate::expect::Expect;
use crate::time::Now;

pub trait Type {
    /// Whether nothing is left, so that the key vanishes.
    fn is_gone(&self) -> bool;

    /// Reads that show the whole value.
    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>>;

    /// The reply to OBJECT ENCODING.
    fn encoding(&self) -> Expect;

    /// Words for the value's state, such as "large", that tell causes of findings apart.
    fn classes(&self) -> Vec<&'static str>;

    /// Tells the value that it now lies under another key.
    fn renamed(&mut self) {}

    /// What a cursor walks over, in byte order: each element, and its value if one follows it.
    fn elements(&self) -> Vec<(&Bytes, Option<Expect>)> {
        Vec::new()
    }

    /// The earliest that a part of the value can be due to expire.
    fn next_deadline(&self) -> Option<i64> {
        None
    }

    /// Drops the parts whose deadlines have passed, and says whether there were any.
    fn expire(&mut self, _now: Now) -> Result<bool> {
        Ok(false)
    }
}

/// A type that is one variant of [`Value`].
pub trait Variant: Default + Into<Value> {
    fn of(value: &Value) -> Option<&Self>;
    fn of_mut(value: &mut Value) -> Option<&mut Self>;
}

macro_rules! values {
    ($($variant:ident($type:ty) = $name:literal,)*) => {
        #[derive(Clone, Debug)]
        pub enum Value {
            $($variant($type),)*
        }

        impl Value {
            /// The reply to TYPE.
            pub fn type_name(&self) -> &'static str {
                match self { $(Value::$variant(_) => $name,)* }
            }
        }

        impl std::ops::Deref for Value {
            type Target = dyn Type;
            fn deref(&self) -> &Self::Target {
                match self { $(Value::$variant(inner) => inner,)* }
            }
        }

        impl std::ops::DerefMut for Value {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self { $(Value::$variant(inner) => inner,)* }
            }
        }

        $(impl From<$type> for Value {
            fn from(inner: $type) -> Self {
                Value::$variant(inner)
            }
        }

        impl Variant for $type {
            fn of(value: &Value) -> Option<&Self> {
                if let Value::$variant(inner) = value { Some(inner) } else { None }
            }

            fn of_mut(value: &mut Value) -> Option<&mut Self> {
                if let Value::$variant(inner) = value { Some(inner) } else { None }
            }
        })*
    };
}

values! {
    String(string::Str) = "string",
    List(list::List) = "list",
    Hash(hash::Hash) = "hash",
    Set(set::Set) = "set",
    SortedSet(sorted_set::SortedSet) = "zset",
    Stream(stream::Stream) = "stream",
}

/// A request from a line of words, in which `{}` stands for the key.
pub fn request(line: &str, key: &[u8]) -> Vec<Bytes> {
    line.split(' ').map(|word| if word == "{}" { key.to_vec() } else { word.into() }).collect()
}
