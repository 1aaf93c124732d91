//! Writes an expectation for people, in the notation that replies are shown in.

use super::{Expect, Matcher, Order, Shape};
use crate::error::code;
use crate::reply::{Escaped, joined};
use crate::{Dialect, Reply};

impl Matcher<'_> {
    pub fn show(self, expect: &Expect) -> String {
        match expect {
            Expect::Status(text) => format!("+{text}"),
            Expect::Error(text) if self.rules.dialect == Dialect::REFERENCE => {
                format!("(error) {}", Escaped(text))
            }
            Expect::Error(text) => format!("(error) {} ...", Escaped(code(text))),
            Expect::Integer(value) => value.to_string(),
            Expect::Between(low, high) if low == high => low.to_string(),
            Expect::Between(low, i64::MAX) => format!("{low} or more"),
            Expect::Between(low, high) => format!("{low} to {high}"),
            Expect::Bulk(text) | Expect::Decimal(text) => format!("\"{}\"", Escaped(text)),
            Expect::AnyBulk => "any string".into(),
            &Expect::Double(value, within) if self.resp3 => {
                format!("(double) {}", number(value, within, ""))
            }
            &(Expect::Double(value, within) | Expect::BulkDouble(value, within)) => {
                number(value, within, "\"")
            }
            Expect::Null | Expect::NullArray if self.resp3 => Reply::Null.to_string(),
            Expect::Null => Reply::NullBulk.to_string(),
            Expect::NullArray => Reply::NullArray.to_string(),
            Expect::Many(shape, order, items) => {
                let all = self.show_all(*shape, items);
                match order {
                    Order::Any if items.len() > 1 => format!("{all} in any order"),
                    Order::Fixed | Order::Any => all,
                    Order::Distinct(size) => format!("{size} distinct of {all}"),
                    Order::Repeats(size) => format!("{size} of {all}, repeats allowed"),
                }
            }
            Expect::AnyOf(choices) => {
                choices.iter().map(|choice| self.show(choice)).collect::<Vec<_>>().join(" or ")
            }
            Expect::Anything => "anything but an error".into(),
            Expect::Queued(_, expect) | Expect::Unless(_, expect) => self.show(expect),
            Expect::Wrong { expected, .. } => expected.clone(),
        }
    }

    fn show_all(self, shape: Shape, items: &[Expect]) -> String {
        let shown = joined(items.iter().map(|item| match item {
            Expect::Many(_, _, pair) if pair.len() == 2 && self.is_map(shape) => {
                format!("{}: {}", self.show(&pair[0]), self.show(&pair[1]))
            }
            Expect::Many(_, _, pair) if self.is_flat(shape) => {
                joined(pair.iter().map(|half| self.show(half)))
            }
            _ => self.show(item),
        }));
        match shape {
            _ if self.is_map(shape) => format!("{{{shown}}}"),
            _ if self.is_set(shape) => format!("(set) [{shown}]"),
            _ => format!("[{shown}]"),
        }
    }
}

fn number(value: f64, within: f64, quote: &str) -> String {
    let digits = format!("{value:?}");
    let shown = format!("{quote}{}{quote}", digits.trim_end_matches(".0"));
    if within == 0.0 { shown } else { format!("{shown} within {within:.0e}") }
}
