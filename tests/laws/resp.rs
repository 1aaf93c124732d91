//! Requests and replies survive the wire, however it cuts them.

use respcheck::internals::client::{ReplyParser, write_request};
use respcheck::internals::resp::{Parsed, Parser, Protocol, ProtocolError, Writer, inline};
use respcheck_models::Reply;

type Request = Vec<Vec<u8>>;

/// Feeds the bytes in pieces of this size, until they end or are refused.
fn parse_in_pieces(bytes: &[u8], piece: usize) -> (Vec<Request>, Option<ProtocolError>) {
    let (mut parser, mut requests, mut start) = (Parser::default(), Vec::new(), 0);
    for end in (0..bytes.len()).step_by(piece).chain([bytes.len()]) {
        loop {
            let mut argv = Vec::new();
            let (size, words) = match parser.parse(&bytes[start..end], &mut argv) {
                Ok(Parsed::Incomplete) => break,
                Ok(Parsed::Multibulk { size }) => {
                    (size, argv.iter().map(|it| it.to_vec()).collect())
                }
                Ok(Parsed::Inline { size, words }) => (size, words),
                Err(fault) => return (requests, Some(fault)),
            };
            requests.push(words);
            start += size;
        }
    }
    (requests, None)
}

#[test]
fn requests_round_trip_in_any_pieces() {
    fn law(first: Request, second: Request, piece: u8) -> bool {
        let mut bytes = Vec::new();
        write_request(&mut bytes, &first);
        write_request(&mut bytes, &second);
        parse_in_pieces(&bytes, usize::from(piece) + 1) == (vec![first, second], None)
    }
    crate::check(law as fn(_, _, _) -> _);
}

#[test]
fn malformed_input_parses_alike_in_any_pieces() {
    fn law(choices: Vec<u8>) -> bool {
        let parts = [
            "*1\r\n", "*2\r\n", "$1\r\n", "$0\r\n", "a\r\n", "\r\n", "\r", "*", "$", "-", "0",
            "\"", " ",
        ];
        let text: String = choices.iter().map(|&it| parts[usize::from(it) % parts.len()]).collect();
        parse_in_pieces(text.as_bytes(), 1) == parse_in_pieces(text.as_bytes(), usize::MAX)
    }
    crate::check(law as fn(_) -> _);
}

#[test]
fn quoted_words_round_trip() {
    fn law(words: Request) -> bool {
        let line: String =
            words.iter().map(|word| format!("\"{}\" ", word.escape_ascii())).collect();
        inline::split(line.as_bytes()) == Ok(words)
    }
    crate::check(law as fn(_) -> _);
}

#[test]
fn replies_round_trip_with_a_deferred_length() {
    fn law(pairs: Vec<(i64, Option<Vec<u8>>)>, resp3: bool) -> bool {
        let mut parser = ReplyParser::default();
        let mut writer =
            Writer::new(parser.input(), if resp3 { Protocol::Resp3 } else { Protocol::Resp2 });
        let mark = writer.mark();
        for (number, bytes) in &pairs {
            writer.integer(*number);
            writer.bulk_or_null(bytes.as_deref());
        }
        writer.insert(mark, |header| header.map(pairs.len()));

        let null = if resp3 { Reply::Null } else { Reply::NullBulk };
        let value = |bytes: Option<Vec<u8>>| bytes.map_or(null.clone(), Reply::Bulk);
        let pairs = pairs.into_iter().map(|(number, bytes)| (Reply::Integer(number), value(bytes)));
        let expected = match resp3 {
            true => Reply::Map(pairs.collect()),
            false => Reply::Array(pairs.flat_map(<[Reply; 2]>::from).collect()),
        };
        parser.parse().unwrap() == Some(expected) && parser.input().is_empty()
    }
    crate::check(law as fn(_, _) -> _);
}
