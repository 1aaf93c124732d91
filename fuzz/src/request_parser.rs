//! Any split of the bytes parses alike, agrees with a naive parser, and holds no more than it was sent.

use respcheck::internals::resp::{MAX_BULK, MAX_LINE, Parsed, Parser};

type Request = Vec<Vec<u8>>;

pub fn check(data: &[u8]) {
    let pieces = super::pieces(data);
    let whole = pieces.concat();
    let parsed = parse(&[&whole]);
    assert_eq!(parse(&pieces), parsed, "the split matters");
    if whole.len() < MAX_LINE {
        let (mut rest, mut requests) = (&whole[..], Vec::new());
        let error = loop {
            match naive(&mut rest) {
                Ok(request) => requests.push(request),
                Err(error) => break error,
            }
        };
        assert_eq!(parsed, (requests, error));
    }
}

/// The requests, and the error that ended them.
fn parse(pieces: &[&[u8]]) -> (Vec<Request>, Option<String>) {
    let (mut parser, mut buffer, mut requests) = (Parser::default(), Vec::new(), Vec::new());
    for piece in pieces {
        buffer.extend_from_slice(piece);
        loop {
            let mut argv = Vec::new();
            let parsed = parser.parse(&buffer, &mut argv);
            assert!(argv.capacity() <= 4 + buffer.len(), "an announced count took memory");
            let (size, request) = match parsed {
                Ok(Parsed::Incomplete) => break,
                Ok(Parsed::Multibulk { size }) => (size, argv.into_iter().map(Vec::from).collect()),
                Ok(Parsed::Inline { size, words }) => (size, words),
                Err(error) => return (requests, Some(error.to_string())),
            };
            requests.push(request);
            buffer.drain(..size);
        }
    }
    (requests, None)
}

/// One request. `Err(None)` means that more bytes are needed.
fn naive(input: &mut &[u8]) -> Result<Request, Option<String>> {
    let fail = |text: &str| Some(text.to_owned());
    if !input.starts_with(b"*") {
        let end = input.iter().position(|&byte| byte == b'\n').ok_or(None)?;
        return words(&take(input, end + 1)?[..end]).ok_or(fail("unbalanced quotes in request"));
    }
    let count = integer(&line(input)?[1..]).filter(|&count| count <= i32::MAX.into());
    let mut request = Request::new();
    for _ in 0..count.ok_or(fail("invalid multibulk length"))? {
        let kind = input.first().copied();
        let header = line(input)?;
        if let Some(kind) = kind.filter(|&kind| kind != b'$') {
            return Err(Some(format!("expected '$', got '{}'", char::from(kind))));
        }
        let length = integer(&header[1..]).and_then(|length| usize::try_from(length).ok());
        let length =
            length.filter(|&length| length <= MAX_BULK).ok_or(fail("invalid bulk length"))?;
        request.push(take(input, length + 2)?[..length].to_vec());
    }
    Ok(request)
}

fn take<'a>(input: &mut &'a [u8], count: usize) -> Result<&'a [u8], Option<String>> {
    input.split_off(..count).ok_or(None)
}

fn line<'a>(input: &mut &'a [u8]) -> Result<&'a [u8], Option<String>> {
    let end = input.iter().position(|&byte| byte == b'\r').ok_or(None)?;
    Ok(&take(input, end + 2)?[..end])
}

fn integer(text: &[u8]) -> Option<i64> {
    let value: i64 = str::from_utf8(text).ok()?.parse().ok()?;
    (value.to_string().as_bytes() == text).then_some(value)
}

/// The words of an inline request, one byte at a time.
fn words(mut line: &[u8]) -> Option<Request> {
    let is_blank = |byte: &u8| b" \t\n\x0b\x0c\r".contains(byte);
    let hex = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let (mut words, mut word, mut quote) = (Request::new(), None::<Vec<u8>>, None);
    while let [byte, rest @ ..] = line {
        let (kept, used) = match (quote, byte, rest) {
            (None, ..) if is_blank(byte) && (word.is_none() || b" \t\n\r".contains(byte)) => {
                words.extend(word.take());
                (None, 1)
            }
            (None, b'"' | b'\'', _) => {
                (quote, _) = (Some(*byte), word.get_or_insert_default());
                (None, 1)
            }
            (Some(b'"'), b'\\', [b'x', high, low, ..]) if hex(high).and(hex(low)).is_some() => {
                (Some(hex(high)? * 16 + hex(low)?), 4)
            }
            (Some(b'"'), b'\\', [escaped, ..]) => {
                let named = b"nrtba".iter().position(|name| name == escaped);
                (Some(named.map_or(*escaped, |at| b"\n\r\t\x08\x07"[at])), 2)
            }
            (Some(b'\''), b'\\', [b'\'', ..]) => (Some(b'\''), 2),
            (Some(closing), ..) if closing == *byte => {
                rest.first().is_none_or(is_blank).then_some(())?;
                words.extend(word.take());
                quote = None;
                (None, 1)
            }
            _ => (Some(*byte), 1),
        };
        if let Some(byte) = kept {
            word.get_or_insert_default().push(byte);
        }
        line = &line[used..];
    }
    words.extend(word);
    quote.is_none().then_some(words)
}
