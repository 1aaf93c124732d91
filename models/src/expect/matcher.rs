//! Compares a reply with an expectation. Only this file knows how RESP2 and RESP3 differ.

use super::{Expect, Order, Shape};
use crate::error::code;
use crate::{Bytes, Dialect, Mismatch, Quirk, Reply, Rules};

#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub(super) resp3: bool,
    pub(super) rules: &'a Rules,
    /// One more quirk to overlook, to see whether it explains a mismatch.
    trying: Option<Quirk>,
    /// Only values are compared, whatever RESP types carry them.
    any_form: bool,
}

/// The innermost place where a reply is wrong.
struct Difference {
    kind: String,
    queued: Option<Vec<Bytes>>,
}

type Match = Result<(), Difference>;

fn differ<T>(kind: impl Into<String>) -> Result<T, Difference> {
    Err(Difference { kind: kind.into(), queued: None })
}

fn require(holds: bool, kind: &str) -> Match {
    if holds { Ok(()) } else { differ(kind) }
}

/// One item of a collection, however it was laid out.
#[derive(Clone, Copy)]
enum Item<'a> {
    Single(&'a Reply),
    Pair(&'a Reply, &'a Reply),
}

/// A collection's items, in each layout.
#[derive(Clone, Copy)]
enum Items<'a> {
    Singles(&'a [Reply]),
    Flat(&'a [[Reply; 2]]),
    Map(&'a [(Reply, Reply)]),
}

impl<'a> Items<'a> {
    fn iter(self) -> impl ExactSizeIterator<Item = Item<'a>> {
        let len = match self {
            Items::Singles(items) => items.len(),
            Items::Flat(pairs) => pairs.len(),
            Items::Map(pairs) => pairs.len(),
        };
        (0..len).map(move |at| match self {
            Items::Singles(items) => Item::Single(&items[at]),
            Items::Flat(pairs) => Item::Pair(&pairs[at][0], &pairs[at][1]),
            Items::Map(pairs) => Item::Pair(&pairs[at].0, &pairs[at].1),
        })
    }
}

impl<'a> Matcher<'a> {
    pub fn new(rules: &'a Rules, resp3: bool) -> Self {
        Matcher { resp3, rules, trying: None, any_form: false }
    }

    pub fn accepts(self, expect: &Expect, reply: &Reply) -> bool {
        self.compare(expect, reply).is_ok()
    }

    /// A wrong value goes before a wrong form, so that a reply's form never hides what it says.
    pub fn mismatch(self, expect: &Expect, reply: &Reply) -> Option<Mismatch> {
        let of_form = self.compare(expect, reply).err()?;
        let by_value = Matcher { any_form: true, ..self };
        let of_value = by_value.compare(expect, reply).err();
        let explains = |&quirk: &Quirk| match of_value {
            Some(_) => Matcher { trying: Some(quirk), ..by_value }.accepts(expect, reply),
            None => Matcher { trying: Some(quirk), ..self }
                .compare(expect, reply)
                .err()
                .is_none_or(|next| next.kind != of_form.kind),
        };
        let (quirk, form_only) = (Quirk::ALL.into_iter().find(explains), of_value.is_none());
        let Difference { kind, queued } = of_value.unwrap_or(of_form);
        Some(Mismatch { expected: self.show(expect), kind, form_only, quirk, queued })
    }

    fn overlooks(self, quirk: Quirk) -> bool {
        self.trying == Some(quirk)
            || self.rules.overlooked.contains(&quirk)
            || (self.any_form && matches!(quirk, Quirk::BulkForSimple | Quirk::ErrorCode))
    }

    fn compare(self, expect: &Expect, reply: &Reply) -> Match {
        let is_float =
            || matches!(expect, Expect::Double(..) | Expect::BulkDouble(..) | Expect::Decimal(_));
        let digits;
        let bulk = match reply {
            Reply::Bulk(text) => Some(text),
            Reply::Simple(text) if self.overlooks(Quirk::SimpleForBulk) => Some(text),
            Reply::Integer(value)
                if self.any_form || is_float() && self.overlooks(Quirk::IntegerForFloat) =>
            {
                digits = value.to_string().into_bytes();
                Some(&digits)
            }
            _ => reply.text().filter(|_| self.any_form),
        };
        match (expect, reply, bulk) {
            (Expect::Bulk(text), _, Some(got)) => require(text == got, "wrong string"),
            (Expect::AnyBulk, _, Some(_)) => Ok(()),
            (Expect::Integer(value), Reply::Integer(got), _) => {
                require(value == got, "wrong integer")
            }
            (Expect::Between(low, high), Reply::Integer(got), _) => {
                require(low <= got && got <= high, "wrong integer")
            }
            (Expect::Status(text), Reply::Simple(got), _) => {
                require(text.as_bytes() == got, "wrong status")
            }
            (Expect::Status(text), Reply::Bulk(got), _) if self.overlooks(Quirk::BulkForSimple) => {
                require(text.as_bytes() == got, "wrong status")
            }
            (Expect::Error(text), Reply::Error(got), _) => self.compare_errors(text, got),
            (Expect::Decimal(text), _, Some(got)) => self.compare_decimals(text, got),
            (&Expect::Double(value, within), Reply::Double(got), _) if self.resp3 => {
                self.compare_doubles(value, within, got)
            }
            (&Expect::Double(value, within), _, Some(got))
                if !self.resp3 || self.any_form || reply.integer().is_some() =>
            {
                self.compare_doubles(value, within, got)
            }
            (&Expect::BulkDouble(value, within), _, Some(got)) => {
                self.compare_doubles(value, within, got)
            }
            (Expect::Null | Expect::NullArray, Reply::Null, _) if self.resp3 => Ok(()),
            (Expect::Null, Reply::NullBulk, _) | (Expect::NullArray, Reply::NullArray, _)
                if !self.resp3 =>
            {
                Ok(())
            }
            (Expect::Null | Expect::NullArray, ..) if self.any_form && is_nothing(reply) => Ok(()),
            (Expect::Many(_, _, items), ..)
                if self.any_form && items.is_empty() && is_nothing(reply) =>
            {
                Ok(())
            }
            (Expect::Between(i64::MIN, i64::MAX), _, Some(got))
                if self.any_form && !read(got).is_nan() =>
            {
                Ok(())
            }
            (Expect::Integer(_) | Expect::Between(..), _, Some(got))
                if self.any_form && read(got).fract() == 0.0 =>
            {
                self.compare(expect, &Reply::Integer(read(got) as i64))
            }
            (Expect::Many(shape, order, items), ..)
                if self.laid_out(*shape, reply).is_container(*shape, reply) =>
            {
                let got = self.laid_out(*shape, reply).unpack(*shape, reply)?;
                match order {
                    Order::Fixed => self.compare_in_order(*shape, items, got),
                    _ => self.compare_in_any_order(*order, items, got),
                }
            }
            (Expect::AnyOf(choices), ..) => self.compare_choices(choices, reply),
            (Expect::Anything, ..) if !reply.is_error() => Ok(()),
            (Expect::Queued(argv, expect), ..) => self
                .compare(expect, reply)
                .map_err(|difference| Difference { queued: Some(argv.clone()), ..difference }),
            (&Expect::Unless(quirk, _), ..) if self.overlooks(quirk) => Ok(()),
            (Expect::Unless(_, expect), ..) => self.compare(expect, reply),
            (Expect::Wrong { kind, .. }, ..) => differ(*kind),
            _ => differ(format!("{} for {}", kind_of(reply), self.kind_of(expect))),
        }
    }

    fn compare_errors(self, text: &[u8], got: &[u8]) -> Match {
        if code(text) == code(got) {
            return require(
                text == got || self.rules.dialect != Dialect::REFERENCE,
                "wrong error text",
            );
        }
        let has_no_code = !code(got).iter().all(u8::is_ascii_uppercase);
        let has_it_later =
            got.split(|byte| !byte.is_ascii_uppercase()).any(|word| word == code(text));
        require(self.overlooks(Quirk::ErrorCode) && (has_no_code || has_it_later), "wrong error")
    }

    fn compare_decimals(self, text: &[u8], got: &[u8]) -> Match {
        // A server that adds in doubles is right to about 15 digits, and prints 17 decimals.
        let close = || (read(text) - read(got)).abs() <= 1e-14 * read(text).abs() + 1e-17;
        require(text == got || self.overlooks(Quirk::FloatText) && close(), "wrong number")
    }

    fn compare_doubles(self, value: f64, within: f64, got: &[u8]) -> Match {
        require(read(got) == value || (read(got) - value).abs() <= within, "wrong number")?;
        // Every dialect prints small whole numbers and infinities the same way.
        let settled =
            within == 0.0 && (value.is_infinite() || value.fract() == 0.0 && value.abs() < 1e7);
        let usual = || read(got).to_string().as_bytes() == got;
        require(!settled || usual() || self.overlooks(Quirk::FloatText), "wrong float text")
    }

    fn compare_choices(self, choices: &[Expect], reply: &Reply) -> Match {
        let fits = |choice: &&Expect| match (lead(choice), reply.text()) {
            (Some(text), Some(got)) => text == got,
            _ => true,
        };
        if choices.iter().filter(fits).any(|choice| self.accepts(choice, reply)) {
            return Ok(());
        }
        choices.first().map_or_else(|| differ("wrong reply"), |first| self.compare(first, reply))
    }

    pub(super) fn is_map(self, shape: Shape) -> bool {
        self.resp3 && matches!(shape, Shape::Map | Shape::Record | Shape::Keyed)
    }

    pub(super) fn is_set(self, shape: Shape) -> bool {
        self.resp3 && shape == Shape::Set
    }

    pub(super) fn is_flat(self, shape: Shape) -> bool {
        !self.resp3 && matches!(shape, Shape::Map | Shape::Record | Shape::Pairs)
    }

    /// The matcher for the protocol that a collection is laid out in, where any will do.
    fn laid_out(self, shape: Shape, reply: &Reply) -> Self {
        let resp3 = match reply {
            _ if !self.any_form => self.resp3,
            Reply::Array(items) => {
                shape == Shape::Pairs && matches!(items.first(), Some(Reply::Array(_)))
            }
            _ => true,
        };
        Matcher { resp3, ..self }
    }

    fn is_container(self, shape: Shape, reply: &Reply) -> bool {
        match reply {
            Reply::Map(_) => self.is_map(shape),
            Reply::Set(_) => self.is_set(shape),
            Reply::Array(_) => !self.is_map(shape) && !self.is_set(shape),
            _ => false,
        }
    }

    fn unpack(self, shape: Shape, reply: &Reply) -> Result<Items<'_>, Difference> {
        if let Reply::Map(pairs) = reply {
            return Ok(Items::Map(pairs));
        }
        if !self.is_flat(shape) {
            return Ok(Items::Singles(reply.items()));
        }
        let (pairs, rest) = reply.items().as_chunks();
        require(rest.is_empty(), "odd number of elements")?;
        Ok(Items::Flat(pairs))
    }

    fn compare_item(self, expect: &Expect, item: Item) -> Match {
        match (expect, item) {
            (_, Item::Single(reply)) => self.compare(expect, reply),
            (Expect::Many(_, _, pair), Item::Pair(first, second)) if pair.len() == 2 => {
                self.compare(&pair[0], first)?;
                self.compare(&pair[1], second)
            }
            _ => differ("wrong element"),
        }
    }

    fn compare_in_order(self, shape: Shape, items: &[Expect], got: Items) -> Match {
        compare_sizes(items.len(), got.iter().len())?;
        for (expect, item) in items.iter().zip(got.iter()) {
            let Err(mut difference) = self.compare_item(expect, item) else { continue };
            if let (Shape::Record, Some(name)) = (shape, lead(expect))
                && !difference.kind.contains(" in ")
            {
                difference.kind += &format!(" in {}", name.escape_ascii());
            }
            return Err(difference);
        }
        Ok(())
    }

    fn compare_in_any_order(self, order: Order, items: &[Expect], got: Items) -> Match {
        let size = match order {
            Order::Distinct(size) | Order::Repeats(size) => size,
            Order::Fixed | Order::Any => items.len(),
        };
        compare_sizes(size, got.iter().len())?;
        // Each expectation, by the string that it starts with, and whether it is used up.
        let mut sorted: Vec<_> = items.iter().map(|expect| (lead(expect), expect, false)).collect();
        sorted.sort_by_key(|&(name, ..)| name);
        for item in got.iter() {
            let (Item::Single(mut first) | Item::Pair(mut first, _)) = item;
            while let [inner, ..] = first.items() {
                first = inner;
            }
            let start = sorted.partition_point(|&(name, ..)| name < first.text());
            let name =
                first.text().filter(|&it| sorted.get(start).is_some_and(|e| e.0 == Some(it)));
            let alike = sorted[if name.is_some() { start } else { 0 }..].iter_mut();
            let mut verdict = None;
            for (_, expect, used) in alike.take_while(|it| it.0 == name).filter(|it| !it.2) {
                match self.compare_item(expect, item) {
                    Ok(()) => {
                        (*used, verdict) = (!matches!(order, Order::Repeats(_)), Some(Ok(())))
                    }
                    wrong => {
                        verdict.get_or_insert(wrong);
                        continue;
                    }
                }
                break;
            }
            let kind = if name.is_some() { "repeated element" } else { "wrong element" };
            verdict.unwrap_or_else(|| differ(kind))?;
        }
        Ok(())
    }

    fn kind_of(self, expect: &Expect) -> &'static str {
        match expect {
            Expect::Status(_) => "status",
            Expect::Error(_) => "error",
            Expect::Integer(_) | Expect::Between(..) => "integer",
            Expect::Double(..) if self.resp3 => "double",
            Expect::Bulk(_) | Expect::AnyBulk | Expect::Decimal(_) => "string",
            Expect::Double(..) | Expect::BulkDouble(..) => "string",
            Expect::Null | Expect::NullArray if self.resp3 => "null",
            Expect::Null => "null string",
            Expect::NullArray => "null array",
            Expect::Many(shape, ..) if self.is_map(*shape) => "map",
            Expect::Many(shape, ..) if self.is_set(*shape) => "set",
            Expect::Many(..) => "array",
            Expect::Unless(_, expect) => self.kind_of(expect),
            Expect::AnyOf(_) | Expect::Anything | Expect::Queued(..) | Expect::Wrong { .. } => {
                "success"
            }
        }
    }
}

fn is_nothing(reply: &Reply) -> bool {
    reply.is_null() || [Reply::Array(Vec::new()), Reply::Map(Vec::new())].contains(reply)
}

fn compare_sizes(size: usize, got: usize) -> Match {
    require(got >= size, "missing element")?;
    require(got <= size, "extra element")
}

/// The string that an expectation starts with, by which its like is found among many.
fn lead(expect: &Expect) -> Option<&Bytes> {
    match expect {
        Expect::Bulk(text) => Some(text),
        Expect::Many(_, Order::Fixed, items) => lead(items.first()?),
        _ => None,
    }
}

/// The number that a reply's text stands for, or NaN.
fn read(text: &[u8]) -> f64 {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).unwrap_or(f64::NAN)
}

fn kind_of(reply: &Reply) -> &'static str {
    match reply {
        Reply::Simple(_) => "status",
        Reply::Error(_) => "error",
        Reply::Integer(_) => "integer",
        Reply::Bulk(_) => "string",
        Reply::Array(items) if items.is_empty() => "empty array",
        Reply::Array(_) => "array",
        Reply::NullBulk => "null string",
        Reply::NullArray => "null array",
        Reply::Null => "null",
        Reply::Set(_) => "set",
        Reply::Map(_) => "map",
        Reply::Double(_) => "double",
        Reply::Boolean(_) => "boolean",
        Reply::BigNumber(_) => "big number",
        Reply::Verbatim(_) => "verbatim string",
        Reply::Push(_) => "push",
    }
}
