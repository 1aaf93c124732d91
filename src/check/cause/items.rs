//! The members, fields or IDs that a request lists. Servers that look them all up before they change
//! any go wrong on one that comes twice, or out of order.

use std::collections::BTreeSet;

use respcheck_models::{Bytes, Command, Family};

use super::keyword;

pub const REPEATED_ITEM: &str = "repeated item";
pub const DESCENDING_IDS: &str = "descending ids";

/// Where a request names its items. A list's elements are none: they may well be equal.
pub fn item_positions(command: &Command, argv: &[Bytes]) -> Vec<usize> {
    let keyword_at = |at: usize| keyword(command, &argv[at]);
    let counted = |word| (2..argv.len()).find(|&at| keyword_at(at) == Some(word)).map(|at| at + 2);
    let after_options = || (2..argv.len()).find(|&at| keyword_at(at).is_none());
    let (first, width) = match command.name {
        "sadd" | "srem" | "smismember" | "hdel" | "hmget" | "zrem" | "zmscore" | "pfadd"
        | "geopos" | "geohash" | "xdel" => (Some(2), 1),
        "hset" | "hmset" => (Some(2), 2),
        "xack" => (Some(3), 1),
        "xclaim" => return (5..argv.len()).take_while(|&at| keyword_at(at).is_none()).collect(),
        "zadd" => (after_options().map(|score| score + 1), 2),
        "geoadd" => (after_options().map(|longitude| longitude + 2), 3),
        "hsetex" => (counted("FIELDS"), 2),
        _ if command.family == Family::Hash => (counted("FIELDS"), 1),
        _ if command.family == Family::Stream => (counted("IDS"), 1),
        _ => (None, 1),
    };
    first.map_or_default(|first| (first..argv.len()).step_by(width).collect())
}

/// The trait that a request has by the order of its items.
pub fn disorder(command: &Command, argv: &[Bytes]) -> Option<&'static str> {
    let items = item_positions(command, argv).into_iter().map(|at| &argv[at]);
    if command.family != Family::Stream {
        return repeats(items).then_some(REPEATED_ITEM);
    }
    let ids = Vec::from_iter(items.filter_map(|item| stream_id(item)));
    if repeats(ids.iter()) {
        Some(REPEATED_ITEM)
    } else {
        (!ids.is_sorted()).then_some(DESCENDING_IDS)
    }
}

fn repeats<T: Ord>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    items.any(|item| !seen.insert(item))
}

pub fn stream_id(word: &[u8]) -> Option<(u64, u64)> {
    let text = str::from_utf8(word).ok()?;
    let (ms, sequence) = text.split_once('-').unwrap_or((text, "0"));
    ms.parse().ok().zip(sequence.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_items_count_as_repeats() {
        let of = |request: &str| {
            let argv = Vec::from_iter(request.split(' ').map(Bytes::from));
            disorder(respcheck_models::command(&argv[0]).unwrap(), &argv)
        };
        let repeated = [
            "ZADD k NX CH 1 a 2 a",
            "GEOADD k CH 1 2 a 3 4 a",
            "HSETEX k EX 1 FIELDS 2 a 1 a 2",
            "HPERSIST k FIELDS 2 a a",
            "XCLAIM k g c 0 1 2 1-0 FORCE",
        ];
        repeated.iter().for_each(|it| assert_eq!(of(it), Some(REPEATED_ITEM), "{it}"));
        assert_eq!(of("XDELEX k IDS 2 10 9"), Some(DESCENDING_IDS));
        let plain = [
            "ZADD k 1 1 1 a",
            "HSET k a a b a",
            "RPUSH k a a",
            "XCLAIM k 2 2 2 2 IDLE 2",
            "ZADD k",
        ];
        plain.iter().for_each(|it| assert_eq!(of(it), None, "{it}"));
    }
}
