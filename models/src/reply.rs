//! A reply exactly as it came over the wire.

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
