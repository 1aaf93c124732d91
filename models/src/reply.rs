//! A reply exactly as it came over the wire.

use std::fmt;

use crate::Bytes;

/// One RESP2 or RESP3 value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reply {
    Simple(Bytes),
    Error(Bytes),
    Integer(i64),
    Bulk(Bytes),
    Array(Vec<Reply>),
    /// RESP2's `$-1`.
    NullBulk,
    /// RESP2's `*-1`.
    NullArray,
    /// RESP3's `_`.
    Null,
    Set(Vec<Reply>),
    Map(Vec<(Reply, Reply)>),
    /// The number's text, as sent.
    Double(Bytes),
    Boolean(bool),
    BigNumber(Bytes),
    /// The text after the three-letter format and its colon.
    Verbatim(Bytes),
    Push(Vec<Reply>),
}

impl Reply {
    /// The bytes of a string of any kind, or of a double.
    pub fn text(&self) -> Option<&Bytes> {
        match self {
            Reply::Simple(text)
            | Reply::Bulk(text)
            | Reply::Verbatim(text)
            | Reply::Double(text) => Some(text),
            _ => None,
        }
    }

    /// The value of an integer reply.
    pub fn integer(&self) -> Option<i64> {
        match self {
            Reply::Integer(value) => Some(*value),
            _ => None,
        }
    }

    /// The items of an array or a set. Anything else has none.
    pub fn items(&self) -> &[Reply] {
        match self {
            Reply::Array(items) | Reply::Set(items) => items,
            _ => &[],
        }
    }

    /// The value under a name in a map, or in the flat array that stands for one in RESP2.
    pub fn field(&self, name: &str) -> Option<&Reply> {
        let is_it = |key: &Reply| key.text().is_some_and(|text| text == name.as_bytes());
        match self {
            Reply::Map(pairs) => pairs.iter().find(|(key, _)| is_it(key)).map(|(_, value)| value),
            _ => self.items().as_chunks().0.iter().find(|[key, _]| is_it(key)).map(|[_, it]| it),
        }
    }

    /// Whether it is any of the three nulls.
    pub fn is_null(&self) -> bool {
        matches!(self, Reply::Null | Reply::NullBulk | Reply::NullArray)
    }

    /// Whether it is an error reply.
    pub fn is_error(&self) -> bool {
        matches!(self, Reply::Error(_))
    }
}

/// One line of ASCII in which no two replies look alike.
impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reply::Simple(text) => write!(f, "+{}", Escaped(text)),
            Reply::Error(text) => write!(f, "(error) {}", Escaped(text)),
            Reply::Integer(value) => write!(f, "{value}"),
            Reply::Bulk(text) => write!(f, "\"{}\"", Escaped(text)),
            Reply::Array(items) => write!(f, "[{}]", joined(items)),
            Reply::NullBulk => f.write_str("(nil)"),
            Reply::NullArray => f.write_str("(nil array)"),
            Reply::Null => f.write_str("(null)"),
            Reply::Set(items) => write!(f, "(set) [{}]", joined(items)),
            Reply::Map(pairs) => {
                write!(
                    f,
                    "{{{}}}",
                    joined(pairs.iter().map(|(key, value)| format!("{key}: {value}")))
                )
            }
            Reply::Double(text) => write!(f, "(double) {}", Escaped(text)),
            Reply::Boolean(value) => write!(f, "({value})"),
            Reply::BigNumber(text) => write!(f, "(big number) {}", Escaped(text)),
            Reply::Verbatim(text) => write!(f, "(verbatim) \"{}\"", Escaped(text)),
            Reply::Push(items) => write!(f, "(push) [{}]", joined(items)),
        }
    }
}

/// Bytes with redis-cli's escapes.
pub(crate) struct Escaped<'a>(pub &'a [u8]);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| match byte {
            b'\'' => f.write_str("'"),
            _ => write!(f, "{}", byte.escape_ascii()),
        })
    }
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
