//! A stream's sketch, and the IDs and names that are drawn from it.

use super::super::clock::FAR_FUTURE;
use super::super::prelude::*;
use crate::check::plan::Slot;

/// Milliseconds in the high half, the sequence number in the low one.
type Id = u128;

const MS: Id = 1 << 64;

/// Where an ID's part outgrows some integer type or packed encoding.
const EDGES: [u64; 9] =
    [127, 255, 4095, 65_535, (1 << 31) - 1, u32::MAX as u64, 1 << 53, i64::MAX as u64, u64::MAX];

/// Text that is no ID, or only for some commands.
const ODD_IDS: &[&str] = &[
    "0",
    "0-0",
    "0-1",
    "-",
    "+",
    "$",
    ">",
    "*",
    "0-*",
    "1-*",
    "*-1",
    "(0",
    "(0-0",
    "(-",
    "(+",
    "(",
    "1-",
    "-1",
    "1--1",
    "1-1-1",
    "1-x",
    "01-01",
    "+1-+1",
    "1.0",
    "18446744073709551615",
    "18446744073709551616",
    "1-18446744073709551616",
    "18446744073709551615-18446744073709551614",
    "18446744073709551615-18446744073709551615",
    "(18446744073709551615-18446744073709551615",
];

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Every ID added, in order. Some have been removed since.
    ids: Vec<Id>,
    /// Guesses at IDs that the server chose, and the slots that hold the real ones.
    guesses: Vec<(Id, Slot)>,
    /// Each group, and how many of the IDs it has read.
    groups: Vec<(Bytes, usize)>,
    /// The usual distance between IDs, once drawn.
    stride: Id,
}

impl Outline {
    pub fn has(&self, word: &Bytes) -> bool {
        let text = String::from_utf8_lossy(word);
        let (ms, seq) = text.split_once('-').unwrap_or((&text, "0"));
        let id = ms.parse::<u64>().ok().zip(seq.parse::<u64>().ok());
        id.is_some_and(|(ms, seq)| {
            self.ids.binary_search(&(Id::from(ms) * MS + Id::from(seq))).is_ok()
        })
    }

    pub fn added(&self) -> usize {
        self.ids.len()
    }

    pub fn group_names(&self) -> Vec<Bytes> {
        self.groups.iter().map(|(name, _)| name.clone()).collect()
    }

    /// How many IDs a group has read, if it exists.
    pub fn progress(&self, group: &Bytes) -> Option<usize> {
        self.groups.iter().find(|(name, _)| name == group).map(|&(_, read)| read)
    }

    /// Notes where a group stands, or with `None` that it is gone.
    pub fn place(&mut self, group: &Bytes, read: Option<usize>) {
        self.groups.retain(|(name, _)| name != group);
        self.groups.extend(read.map(|read| (group.clone(), read.min(self.ids.len()))));
    }

    /// The ID that has so many up to and including it.
    pub fn id_at(&self, position: usize) -> Bytes {
        text(self.ids.iter().take(position).next_back().copied().unwrap_or(0))
    }

    fn last(&self) -> Id {
        self.ids.last().copied().unwrap_or(0)
    }
}

fn text(id: Id) -> Bytes {
    format!("{}-{}", id / MS, id % MS).into()
}

impl Draft<'_> {
    pub(super) fn outline(&mut self, key: Key) -> &mut Outline {
        &mut self.sketch(key).stream
    }

    /// An ID above all before it, which is noted as added.
    pub(super) fn next_id(&mut self, key: Key) -> Bytes {
        if self.outline(key).stride == 0 {
            self.outline(key).stride =
                self.pick(&[MS, MS, MS, 1, 1, 2 * MS + 1, 10 * MS, 300 * MS]);
        }
        let (last, stride) = (self.outline(key).last(), self.outline(key).stride);
        let edge = Id::from(self.pick(&EDGES) - self.pick(&[0, 0, 1, 2]));
        let mut id = match self.below(10) {
            0 if self.edgy() => edge * MS,
            1 if self.edgy() => last / MS * MS + edge,
            2 if self.edgy() && self.chance(20) => Id::MAX - self.pick(&[0, 1, 2]),
            0 | 1 => last.saturating_add(self.pick(&[1, 1, 2, 7])),
            2 => (last / MS * MS).saturating_add(self.pick(&[MS, MS, 2 * MS, MS + 1])),
            _ => last.saturating_add(stride),
        };
        // What a real server's clock gave is not known, but the far future is above it.
        if !self.profile.virtual_clock && !self.outline(key).guesses.is_empty() {
            id = id.max(FAR_FUTURE as Id * MS);
        }
        let id = id.max(last.saturating_add(1));
        self.outline(key).ids.push(id);
        self.spell(id)
    }

    /// `*`, with the ID that it will probably give noted as added.
    pub(super) fn automatic_id(&mut self, key: Key) -> Bytes {
        let (next, now) = (self.outline(key).last().saturating_add(1), self.now() as Id * MS);
        let id = next.max(now);
        if id < FAR_FUTURE as Id * MS {
            let slot = self.new_slot();
            self.request.saves = Some(slot);
            self.outline(key).guesses.push((id, slot));
        }
        self.outline(key).ids.push(id);
        "*".into()
    }

    /// `ms-*`, mostly in the last ID's millisecond or the next.
    pub(super) fn open_ended_id(&mut self, key: Key) -> Bytes {
        let last = self.outline(key).last();
        let ms = (last / MS).saturating_add_signed(self.pick(&[0, 0, 0, 1, 1, 5, -1])).min(MS - 1);
        if ms >= last / MS {
            self.outline(key).ids.push((ms * MS).max(last.saturating_add(1)));
        }
        format!("{ms}-*").into()
    }

    /// An ID that was added, or else one next to it.
    pub(super) fn known_id(&mut self, key: Key) -> Bytes {
        let count = self.outline(key).added();
        self.id_among(key, count)
    }

    /// The same among the first so many, with a liking for both ends and for the ends of blocks.
    pub(super) fn id_among(&mut self, key: Key, count: usize) -> Bytes {
        let index = match self.below(10) {
            0 | 1 => count.saturating_sub(self.pick(&[1, 1, 2])),
            2 => self.pick(&[0, 0, 1]),
            3 if count > 100 => 100 * (1 + self.below(count / 100)) - self.below(2),
            _ => self.below(count),
        };
        let id = self.outline(key).ids.get(index).copied().unwrap_or(MS);
        match self.below(16) {
            0 if self.edgy() => self.pick(ODD_IDS).into(),
            1 if self.edgy() => {
                text(id.wrapping_add(self.pick(&[1 << 32, MS << 32, 1 << 63, MS << 63])))
            }
            2 => text(id.saturating_add(self.pick(&[1, 1, MS]))),
            3 => text(id.saturating_sub(self.pick(&[1, 1, MS]))),
            _ => self.spell(id),
        }
    }

    /// A few IDs among the first so many, sometimes with one twice.
    pub(super) fn ids_among(&mut self, key: Key, count: usize) -> Words {
        let mut ids = self.list(|g| g.id_among(key, count));
        if self.chance(12) {
            // A whole run, which can empty a block or the stream.
            let (from, len) = (self.below(count) * self.below(2), self.pick(&[3, 12, 12, 110]));
            ids.extend(self.outline(key).ids.iter().skip(from).take(len).map(|&id| text(id)));
        }
        if self.chance(8) {
            ids.push(self.pick(&ids));
        }
        ids
    }

    /// The two ends of a range, mostly in order.
    pub(super) fn id_range(&mut self, key: Key) -> (Bytes, Bytes) {
        let count = self.outline(key).added();
        let (end, width) = (self.below(count + 1), self.pick(&[0, 1, 2, 5, count]));
        let start = if self.chance(8) { self.below(count + 1) } else { end.saturating_sub(width) };
        let (start, end) = (self.bound(key, start, "-"), self.bound(key, end, "+"));
        if self.chance(3) { (end, start) } else { (start, end) }
    }

    /// One end of a range, at about this position.
    pub(super) fn bound(&mut self, key: Key, position: usize, open: &str) -> Bytes {
        let id = self.outline(key).id_at(position);
        let id = match self.below(20) {
            0..6 => return open.into(),
            6 if self.edgy() => return self.pick(ODD_IDS).into(),
            6..9 => self.known_id(key),
            9..13 => id.split(|&byte| byte == b'-').next().unwrap_or_default().into(),
            _ => id,
        };
        if self.chance(25) { [b"(", &id[..]].concat() } else { id }
    }

    /// Draws a request's arguments, and has the server's IDs put in place of guesses at them.
    pub(super) fn with_slots(&mut self, draw: fn(&mut Draft) -> Words) -> Words {
        let words = draw(self);
        if let Some(key) = self.keys.find(&words[0]) {
            for (id, slot) in self.outline(key).guesses.clone() {
                let places = (1..).zip(&words).filter(|(_, word)| **word == text(id));
                self.request.uses.extend(places.map(|(at, _)| (at, slot)));
            }
        }
        words
    }

    fn spell(&mut self, id: Id) -> Bytes {
        if id.is_multiple_of(MS) && self.chance(50) {
            (id / MS).to_string().into()
        } else {
            text(id)
        }
    }
}
