//! Writes any reply, as a server would.

use respcheck_models::{Bytes, Reply};

pub fn encode(reply: &Reply, out: &mut Bytes) {
    let mut line = |kind: &str, text: &[u8]| out.extend([kind.as_bytes(), text, b"\r\n"].concat());
    let digits = |number: usize| number.to_string().into_bytes();
    match reply {
        Reply::Simple(text) => line("+", text),
        Reply::Error(text) if text.contains(&b'\r') || text.contains(&b'\n') => {
            line("!", &digits(text.len()));
            line("", text);
        }
        Reply::Error(text) => line("-", text),
        Reply::Integer(number) => line(":", number.to_string().as_bytes()),
        Reply::Double(text) => line(",", text),
        Reply::BigNumber(text) => line("(", text),
        Reply::Boolean(truth) => line("#", if *truth { b"t" } else { b"f" }),
        Reply::NullBulk => line("$", b"-1"),
        Reply::NullArray => line("*", b"-1"),
        Reply::Null => line("_", b""),
        Reply::Bulk(text) => [("$", &digits(text.len())), ("", text)]
            .into_iter()
            .for_each(|(kind, text)| line(kind, text)),
        Reply::Verbatim(text) => [("=", &digits(text.len() + 4)), ("txt:", text)]
            .into_iter()
            .for_each(|(kind, text)| line(kind, text)),
        Reply::Array(items) | Reply::Set(items) | Reply::Push(items) => {
            let kind = match reply {
                Reply::Array(_) => "*",
                Reply::Set(_) => "~",
                _ => ">",
            };
            line(kind, &digits(items.len()));
            items.iter().for_each(|item| encode(item, out));
        }
        Reply::Map(pairs) => {
            line("%", &digits(pairs.len()));
            pairs.iter().flat_map(|(key, value)| [key, value]).for_each(|item| encode(item, out));
        }
    }
}
