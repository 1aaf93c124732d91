//! What a command expects of its reply, whichever protocol the client speaks.

mod matcher;
mod show;

pub use matcher::Matcher;

use crate::time::Time;
use crate::{Bytes, Quirk};

#[derive(Clone, Debug, PartialEq)]
pub enum Expect {
    /// A simple string.
    Status(&'static str),
    Error(Bytes),
    Integer(i64),
    /// An integer between two inclusive bounds.
    Between(i64, i64),
    Bulk(Bytes),
    AnyBulk,
    /// A bulk string that holds a computed float, so other digits for it are only a quirk.
    Decimal(Bytes),
    /// A double in RESP3 and a bulk string in RESP2, which reads as `.0` give or take `.1`.
    Double(f64, f64),
    /// The same number in a bulk string in both protocols.
    BulkDouble(f64, f64),
    /// `$-1` in RESP2.
    Null,
    /// `*-1` in RESP2.
    NullArray,
    Many(Shape, Order, Vec<Expect>),
    AnyOf(Vec<Expect>),
    /// Any reply that is not an error.
    Anything,
    /// The reply to this command, inside an EXEC.
    Queued(Vec<Bytes>, Box<Expect>),
    /// The command has seen that this quirk is all that keeps the reply from being right.
    Unless(Quirk, Box<Expect>),
    /// The command has judged the reply itself, and found it wrong.
    Wrong {
        kind: &'static str,
        expected: String,
    },
}

/// How a collection goes over the wire. In all shapes but the first two, the items are pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Array,
    /// A set in RESP3.
    Set,
    /// A flat array in RESP2, a map in RESP3.
    Map,
    /// A map whose keys are fixed names.
    Record,
    /// A flat array in RESP2, an array of pairs in RESP3.
    Pairs,
    /// An array of pairs in RESP2, a map in RESP3.
    Keyed,
}

/// Which of a collection's items must come, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// All, as listed.
    Fixed,
    /// All, in any order.
    Any,
    /// So many, none twice.
    Distinct(usize),
    /// So many, repeats allowed.
    Repeats(usize),
}

pub const OK: Expect = Expect::Status("OK");

impl Expect {
    /// An exact score.
    pub fn score(value: f64) -> Self {
        Expect::Double(value, 0.0)
    }

    pub fn array(items: impl IntoIterator<Item = impl Into<Expect>>) -> Self {
        Expect::many(Shape::Array, Order::Fixed, items)
    }

    pub fn empty() -> Self {
        Expect::Many(Shape::Array, Order::Fixed, Vec::new())
    }

    pub fn any_order(items: impl IntoIterator<Item = impl Into<Expect>>) -> Self {
        Expect::many(Shape::Array, Order::Any, items)
    }

    pub fn set(items: impl IntoIterator<Item = impl Into<Expect>>) -> Self {
        Expect::many(Shape::Set, Order::Any, items)
    }

    pub fn record(fields: impl IntoIterator<Item = (&'static str, Expect)>) -> Self {
        Expect::many(Shape::Record, Order::Fixed, fields)
    }

    pub fn many(
        shape: Shape,
        order: Order,
        items: impl IntoIterator<Item = impl Into<Expect>>,
    ) -> Self {
        Expect::Many(shape, order, items.into_iter().map(Into::into).collect())
    }

    /// One random pick, or null if there is nothing to pick.
    pub fn pick(
        items: impl IntoIterator<Item: Into<Expect>, IntoIter: ExactSizeIterator>,
    ) -> Expect {
        let items = items.into_iter();
        if items.len() == 0 { Expect::Null } else { Expect::any_of(items) }
    }

    /// Random picks: for a count below 0 exactly that many, else that many distinct ones at most.
    pub fn picks(
        shape: Shape,
        count: i64,
        from: impl IntoIterator<Item = impl Into<Expect>>,
    ) -> Self {
        let from: Vec<Expect> = from.into_iter().map(Into::into).collect();
        let size = count.unsigned_abs() as usize;
        let repeats = count < 0 && !from.is_empty();
        let order =
            if repeats { Order::Repeats(size) } else { Order::Distinct(size.min(from.len())) };
        Expect::Many(shape, order, from)
    }

    pub fn any_of(choices: impl IntoIterator<Item = impl Into<Expect>>) -> Self {
        Expect::AnyOf(choices.into_iter().map(Into::into).collect())
    }

    pub fn or(self, other: impl Into<Expect>) -> Self {
        Expect::AnyOf(vec![self, other.into()])
    }

    pub fn error(text: &str) -> Self {
        Expect::Error(text.into())
    }
}

macro_rules! conversions {
    ($($value:ident: $from:ty => $expect:expr,)*) => {$(
        impl From<$from> for Expect {
            fn from($value: $from) -> Self {
                $expect
            }
        }
    )*};
}

conversions! {
    value: i64 => Expect::Integer(value),
    value: i32 => Expect::Integer(value.into()),
    value: usize => Expect::Integer(value as i64),
    value: bool => Expect::Integer(value.into()),
    time: Time => Expect::Between(time.earliest, time.latest),
    text: Bytes => Expect::Bulk(text),
    text: &Bytes => Expect::Bulk(text.clone()),
    text: &[u8] => Expect::Bulk(text.to_vec()),
    text: &str => Expect::Bulk(text.into()),
    text: String => Expect::Bulk(text.into()),
}

/// `None` is the null bulk string.
impl<T: Into<Expect>> From<Option<T>> for Expect {
    fn from(value: Option<T>) -> Self {
        value.map_or(Expect::Null, Into::into)
    }
}

/// A pair is an array of two.
impl<A: Into<Expect>, B: Into<Expect>> From<(A, B)> for Expect {
    fn from((first, second): (A, B)) -> Self {
        Expect::Many(Shape::Array, Order::Fixed, vec![first.into(), second.into()])
    }
}
