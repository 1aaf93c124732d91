//! The commands that rebuild a stream. What no public command can set goes through XRESTORE.

use super::{Group, Holder, Stream};
use crate::engine::journal::Dump;
use crate::structures::stream::Id;

/// Each argument as a word of its own.
macro_rules! words {
    ($($word:expr),+) => { [$($word.to_string().into_bytes()),+] };
}

pub fn stream(stream: &Stream, key: &[u8], dump: &mut Dump) {
    let history = stream.history;
    dump.chunks(&[b"XRESTORE", b"STREAM", key], [words![history.last_hole]]);
    for entry in stream.entries.up_from(Id::MIN) {
        let texts = entry.fields().flat_map(|(name, value)| [name.text(), value.text()]);
        dump.chunks(&[b"XADD", key, &entry.id.text()], [texts]);
    }
    let counters = words!["ENTRIESADDED", history.added, "MAXDELETEDID", history.max_deleted];
    dump.chunks(&[b"XSETID", key, &history.last_id.text()], [counters]);
    for named in stream.groups.iter() {
        group(named.value(), key, &named.key(), dump);
    }
    if let Some(it) = &stream.idempotency {
        let settings = words![it.seconds, it.capacity, it.added, it.duplicates];
        dump.chunks(&[b"XRESTORE", b"IDEMPOTENCY", key], [settings]);
        let messages = it.records().map(|record| {
            let names = [record.producer.to_vec(), record.message.to_vec()];
            names.into_iter().chain(words![record.entry, record.added_at])
        });
        dump.chunks(&[b"XRESTORE", b"MESSAGES", key], messages);
    }
}

fn group(group: &Group, key: &[u8], name: &[u8], dump: &mut Dump) {
    let read = group.entries_read.map_or(-1, |read| read as i64);
    dump.chunks(&[b"XRESTORE", b"GROUP", key, name], [words![group.last_delivered, read]]);
    for consumer in group.consumers() {
        let times = words![consumer.seen_at, consumer.active_at.unwrap_or(-1)];
        dump.chunks(&[b"XRESTORE", b"CONSUMER", key, name, &consumer.name], [times]);
        let held = consumer.pending().iter().map(|id| (id, group.pending()[id]));
        let held = held.map(|(id, it)| words![id, it.deliveries, it.holder.since()]);
        dump.chunks(&[b"XRESTORE", b"HELD", key, name, &consumer.name], held);
    }
    let released = group.pending().iter().filter_map(|(id, it)| match it.holder {
        Holder::Nobody { turn } => Some(words![id, it.deliveries, turn]),
        Holder::Consumer { .. } => None,
    });
    dump.chunks(&[b"XRESTORE", b"RELEASED", key, name], released);
}
