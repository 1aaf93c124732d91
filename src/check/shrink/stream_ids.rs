//! The pass that turns a plan's stream IDs into 1, 2, 3 and so on. They must change all at once,
//! since each has to stay above the one before.

use std::collections::BTreeSet;

use respcheck_models::{Bytes, Family};

use super::Shrinker;
use crate::check::cause::{keyword, stream_id};
use crate::check::plan::{EPOCH, Step};

type Id = (u64, u64);

/// Options whose first value is no ID.
const COUNTING: [&str; 12] = [
    "BLOCK",
    "CLAIM",
    "COUNT",
    "ENTRIESADDED",
    "ENTRIESREAD",
    "IDLE",
    "IDS",
    "LIMIT",
    "MAXLEN",
    "RETRYCOUNT",
    "TIME",
    "GROUP",
];

impl Shrinker<'_> {
    pub(super) fn renumber_stream_ids(&mut self) {
        // A real server's clock, which `*` reads, lies on one side or the other of the plan's own.
        for clock in [EPOCH - EPOCH / 10, EPOCH, EPOCH + EPOCH / 10] {
            self.renumber_at(clock as u64);
        }
    }

    fn renumber_at(&mut self, clock: u64) {
        let (mut places, mut last) = (Vec::new(), (0, 0));
        for (at, step) in self.best.iter().enumerate() {
            for position in id_positions(step) {
                let word = &step.argv()[position];
                if let Some(id) = read(word, last, clock).filter(|&id| id > (0, 0)) {
                    last = if step.argv()[0].eq_ignore_ascii_case(b"XADD") {
                        last.max(id)
                    } else {
                        last
                    };
                    places.push((at, position, id, if word.starts_with(b"(") { "(" } else { "" }));
                }
            }
        }
        let ids: BTreeSet<Id> = places.iter().map(|&(_, _, id, _)| id).collect();
        self.attempt(|plan| {
            for (at, position, id, prefix) in places {
                let rank = ids.range(..=id).count();
                plan[at].set(position, format!("{prefix}{rank}").as_bytes());
            }
        });
    }
}

/// Where a request probably has IDs.
fn id_positions(step: &Step) -> Vec<usize> {
    let Some(command) = step.command().filter(|command| command.family == Family::Stream) else {
        return Vec::new();
    };
    let (argv, keys) = (step.argv(), command.key_positions(step.argv()));
    let option_of = |at: usize| {
        let before = argv[..at].iter().rev().find(|word| !matches!(&word[..], b"~" | b"="));
        before.and_then(|word| keyword(command, word))
    };
    let first = match command.name {
        "xread" | "xreadgroup" => keys.last().map_or(argv.len(), |last| last + 1),
        "xclaim" | "xautoclaim" => 5,
        "xgroup" => 4,
        "xack" | "xackdel" | "xnack" | "xpending" => 3,
        _ => 2,
    };
    let is_id = |&at: &usize| {
        read(&argv[at], (0, 0), 0).is_some()
            && !option_of(at).is_some_and(|it| COUNTING.contains(&it))
    };
    let mut positions: Vec<usize> = (first..argv.len()).filter(is_id).collect();
    match command.name {
        // Fields and values follow the new ID, which must stay automatic for IDMP.
        "xadd" => {
            let end = positions.iter().position(|&at| option_of(at) != Some("MINID"));
            let idempotent =
                (2..argv.len()).any(|at| option_of(at).is_some_and(|it| it.starts_with("IDMP")));
            positions.truncate(end.map_or(0, |end| end + usize::from(!idempotent)));
        }
        "xpending" => positions.truncate(2),
        _ => {}
    }
    positions
}

/// The ID that a word stands for, or about, in a stream that ends at `last`.
fn read(word: &Bytes, last: Id, clock: u64) -> Option<Id> {
    let text = str::from_utf8(word).ok()?.trim_start_matches('(');
    let next = (last.0, last.1.saturating_add(1));
    match text.split_once('-').unwrap_or((text, "0")) {
        ("*", _) => Some(next.max((clock, 0))),
        (ms, "*") => ms.parse().ok().map(|ms| if ms == next.0 { next } else { (ms, 0) }),
        _ => stream_id(text.as_bytes()),
    }
}
