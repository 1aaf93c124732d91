//! Requests that are legal, but would cost a real server much memory or time.

use std::ops::Range;

use respcheck_models::{Bytes, Command};

const MOST_PICKS: i64 = 5_000;
/// The longest string that an offset may make. Past 512 MB the server refuses, which costs nothing.
const LONGEST_STRING: i64 = 256 << 10;
const REFUSED_STRING: i64 = 512 << 20;

pub fn is_costly(argv: &[Bytes]) -> bool {
    let Some(name) = argv.first() else { return false };
    let integer = |at: usize| argv.get(at).and_then(|text| number::<i64>(text));
    let grows = |bytes: i64| (LONGEST_STRING..REFUSED_STRING).contains(&bytes);
    match name.to_ascii_lowercase().as_slice() {
        // The most negative count has no opposite, and is refused.
        b"srandmember" | b"hrandfield" | b"zrandmember" => {
            integer(2).is_some_and(|count| (-i64::MAX..-MOST_PICKS).contains(&count))
        }
        // A server may grow a string even for an empty value.
        b"setrange" if argv.get(3).is_some_and(Vec::is_empty) => {
            integer(2).is_some_and(|offset| grows(offset) || offset == REFUSED_STRING)
        }
        b"setrange" => integer(2).is_some_and(grows),
        b"setbit" => integer(2).is_some_and(|bit| grows(bit / 8)),
        b"bitfield" => argv.windows(3).any(|field| {
            let writes =
                field[0].eq_ignore_ascii_case(b"SET") || field[0].eq_ignore_ascii_case(b"INCRBY");
            let bit = match field[2].strip_prefix(b"#") {
                Some(index) => number::<i64>(index)
                    .zip(field[1].get(1..).and_then(number))
                    .map(|(index, width)| index.wrapping_mul(width)),
                None => number(&field[2]),
            };
            writes && bit.is_some_and(|bit| grows(bit / 8))
        }),
        _ => false,
    }
}

/// Whether a blocking request's timeout is long enough to feel, yet short enough to be sat out.
pub(super) fn waits_noticeably(command: &Command, argv: &[Bytes]) -> bool {
    waits(command, argv, 5.0..3.6e6)
}

/// Whether a blocking request's timeout may be of so many milliseconds.
pub fn waits(command: &Command, argv: &[Bytes], millis: Range<f64>) -> bool {
    let is_within = |text: &Bytes, unit: f64| {
        text.starts_with(b"0x")
            || number::<f64>(text).is_some_and(|amount| millis.contains(&(amount * unit)))
    };
    match command.name {
        _ if !command.blocks => false,
        "xread" | "xreadgroup" => argv
            .windows(2)
            .any(|option| option[0].eq_ignore_ascii_case(b"BLOCK") && is_within(&option[1], 1.0)),
        "blmpop" | "bzmpop" => argv.get(1).is_some_and(|text| is_within(text, 1000.0)),
        _ => argv.last().is_some_and(|text| is_within(text, 1000.0)),
    }
}

/// As leniently as any server might read it.
fn number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.replace(['_', '\0'], "").trim().parse().ok()
}
