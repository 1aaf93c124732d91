//! The client's side of RESP: requests out, replies in.

use respcheck_models::Reply;

/// No command's reply nests half as deep.
pub const MAX_DEPTH: usize = 32;
/// The most bytes that one reply may take.
pub const MAX_REPLY_BYTES: usize = 600 << 20;
/// The most values that one reply may hold.
pub const MAX_REPLY_VALUES: usize = 1 << 24;

pub fn write_request(out: &mut Vec<u8>, argv: &[impl AsRef<[u8]>]) {
    write_header(out, b'*', argv.len());
    for argument in argv {
        write_header(out, b'$', argument.as_ref().len());
        out.extend_from_slice(argument.as_ref());
        out.extend_from_slice(b"\r\n");
    }
}

fn write_header(out: &mut Vec<u8>, kind: u8, length: usize) {
    out.push(kind);
    out.extend_from_slice(itoa::Buffer::new().format(length).as_bytes());
    out.extend_from_slice(b"\r\n");
}

/// Bytes that are not RESP.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

fn malformed(what: &str, bytes: &[u8]) -> Malformed {
    Malformed(format!("{what}: \"{}\"", bytes[..bytes.len().min(40)].escape_ascii()))
}

/// Parses RESP2 and RESP3 replies as their bytes arrive, reading each byte once.
#[derive(Default)]
pub struct ReplyParser {
    buffer: Vec<u8>,
    /// Where the next value starts.
    start: usize,
    /// How far past `start` there is known to be no line end.
    searched: usize,
    open: Vec<Aggregate>,
    reply_bytes: usize,
    reply_values: usize,
}

struct Aggregate {
    kind: u8,
    length: usize,
    items: Vec<Reply>,
}

enum Token {
    Value(Reply),
    Opens { kind: u8, length: usize },
}

impl ReplyParser {
    /// The buffer that new bytes are appended to.
    pub fn input(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..self.start);
        self.start = 0;
        &mut self.buffer
    }

    /// The next reply, if all of it has arrived.
    pub fn parse(&mut self) -> Result<Option<Reply>, Malformed> {
        loop {
            let value = match self.open.pop_if(|last| last.items.len() == last.length) {
                // Attributes annotate the value after them and are no part of it.
                Some(Aggregate { kind: b'|', .. }) => continue,
                Some(aggregate) => aggregate.finish(),
                None => match self.token()? {
                    None => return Ok(None),
                    Some(Token::Value(value)) => value,
                    Some(Token::Opens { .. }) if self.open.len() == MAX_DEPTH => {
                        return Err(Malformed(format!("nested deeper than {MAX_DEPTH} levels")));
                    }
                    Some(Token::Opens { kind, length }) => {
                        let items = Vec::with_capacity(length.min(256));
                        self.open.push(Aggregate { kind, length, items });
                        continue;
                    }
                },
            };
            match self.open.last_mut() {
                Some(parent) => parent.items.push(value),
                None => {
                    (self.reply_bytes, self.reply_values) = (0, 0);
                    return Ok(Some(value));
                }
            }
        }
    }

    fn token(&mut self) -> Result<Option<Token>, Malformed> {
        let rest = &self.buffer[self.start..];
        let Some(&kind) = rest.first() else { return Ok(None) };
        if !b"+-:$*_~%,#(=>!|".contains(&kind) {
            return Err(malformed("unknown type byte", &rest[..1]));
        }
        let found = memchr::memchr2(b'\r', b'\n', &rest[self.searched..]);
        self.searched = found.map_or(rest.len(), |at| self.searched + at);
        self.admit(self.searched, 0)?;
        let mut end = self.searched + 2;
        let line = &rest[..self.searched];
        match &rest[self.searched..] {
            [] | [b'\r'] => return Ok(None),
            [b'\r', b'\n', ..] => {}
            _ => return Err(malformed("a line that does not end in CRLF", line)),
        }
        let text = &line[1..];
        let length = || {
            let length = number::<usize>(text).filter(|_| text[0] != b'+');
            length.ok_or_else(|| malformed("bad length", line))
        };
        let token = match (kind, text) {
            (b'+', _) => Token::Value(Reply::Simple(text.to_vec())),
            (b'-', _) => Token::Value(Reply::Error(text.to_vec())),
            (b':', _) => Token::Value(Reply::Integer(
                number(text).ok_or_else(|| malformed("bad integer", line))?,
            )),
            (b',', _) => Token::Value(Reply::Double(text.to_vec())),
            (b'(', _) => Token::Value(Reply::BigNumber(text.to_vec())),
            (b'#', b"t" | b"f") => Token::Value(Reply::Boolean(text == b"t")),
            (b'_', b"") => Token::Value(Reply::Null),
            (b'#' | b'_', _) => return Err(malformed("bad boolean or null", line)),
            (b'$', b"-1") => Token::Value(Reply::NullBulk),
            (b'*', b"-1") => Token::Value(Reply::NullArray),
            (b'$' | b'=' | b'!', _) => {
                let length = length()?;
                self.admit(length, 0)?;
                let Some(body) = rest.get(end..end + length + 2) else { return Ok(None) };
                end += body.len();
                Token::Value(blob(kind, body)?)
            }
            _ => {
                let values_each = if matches!(kind, b'%' | b'|') { 2 } else { 1 };
                let length = length()?.saturating_mul(values_each);
                self.admit(0, length)?;
                self.reply_values += length;
                Token::Opens { kind, length }
            }
        };
        self.start += end;
        self.reply_bytes += end;
        self.searched = 0;
        Ok(Some(token))
    }

    fn admit(&self, bytes: usize, values: usize) -> Result<(), Malformed> {
        if self.reply_bytes.saturating_add(bytes) > MAX_REPLY_BYTES {
            return Err(Malformed(format!("longer than {MAX_REPLY_BYTES} bytes")));
        }
        if self.reply_values.saturating_add(values) > MAX_REPLY_VALUES {
            return Err(Malformed(format!("more than {MAX_REPLY_VALUES} values")));
        }
        Ok(())
    }
}

fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn blob(kind: u8, body: &[u8]) -> Result<Reply, Malformed> {
    let text = body.strip_suffix(b"\r\n");
    match (kind, text.ok_or_else(|| malformed("a string that is not of its stated length", body))?)
    {
        (b'$', text) => Ok(Reply::Bulk(text.to_vec())),
        (b'!', text) => Ok(Reply::Error(text.to_vec())),
        (_, [_, _, _, b':', text @ ..]) => Ok(Reply::Verbatim(text.to_vec())),
        (_, text) => Err(malformed("a verbatim string without its format", text)),
    }
}

impl Aggregate {
    fn finish(self) -> Reply {
        match self.kind {
            b'*' => Reply::Array(self.items),
            b'~' => Reply::Set(self.items),
            b'>' => Reply::Push(self.items),
            _ => {
                let mut items = self.items.into_iter();
                Reply::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect())
            }
        }
    }
}
