//! Any split of the bytes parses alike, what is read survives being written, and nesting is bounded.

use respcheck::internals::client::{MAX_DEPTH, ReplyParser};
use respcheck_models::Reply;

use super::encode::encode;

pub fn check(data: &[u8]) {
    let pieces = super::pieces(data);
    let (replies, is_malformed) = parse(&[&pieces.concat()]);
    assert_eq!(parse(&pieces), (replies.clone(), is_malformed), "the split matters");
    for reply in replies {
        let depth = depth(&reply);
        assert!(depth <= MAX_DEPTH);
        assert!(reply.to_string().bytes().all(|byte| matches!(byte, b' '..=b'~')));
        let mut bytes = Vec::new();
        encode(&reply, &mut bytes);
        assert_eq!(parse(&[&bytes]), (vec![reply], false));
        let too_deep = b"*1\r\n".repeat(MAX_DEPTH + 1 - depth);
        assert_eq!(parse(&[&too_deep, &bytes]), (Vec::new(), true));
    }
}

fn parse(pieces: &[&[u8]]) -> (Vec<Reply>, bool) {
    let (mut parser, mut replies) = (ReplyParser::default(), Vec::new());
    for piece in pieces {
        parser.input().extend_from_slice(piece);
        loop {
            match parser.parse() {
                Ok(Some(reply)) => replies.push(reply),
                Ok(None) => break,
                Err(_) => return (replies, true),
            }
        }
    }
    (replies, false)
}

fn depth(reply: &Reply) -> usize {
    let inner = match reply {
        Reply::Array(items) | Reply::Set(items) | Reply::Push(items) => {
            items.iter().map(depth).max()
        }
        Reply::Map(pairs) => pairs.iter().map(|(key, value)| depth(key).max(depth(value))).max(),
        _ => return 0,
    };
    1 + inner.unwrap_or(0)
}
