//! The strings that go into values: few enough to collide, and varied enough to meet every encoding.

use respcheck_models::Bytes;

use super::draft::Draft;
use super::keys::Key;
use super::words::decimal;

/// Twice the largest value that a plan builds.
const MOST_MEMBERS: usize = 21_000;

/// Strings that code may mistake for something else, or for each other.
const ODD: &[&[u8]] = &[
    b"",
    b"",
    b" ",
    b"a",
    b"A",
    b"aa",
    b"ab",
    b"a b",
    b"a\0",
    b"a\0b",
    b"\0",
    b"\xff",
    b"\xff\xff",
    b"a\xff",
    b"\x80",
    b"\r\n",
    b"a\r\nb",
    b"\"",
    b"\\",
    b"*",
    b"?",
    b"[a]",
    b"(a",
    b"-",
    b"+",
    b"$",
    b"\xc3\xa9",
    b"0",
    b"1",
    b"-1",
    b"01",
    b"+1",
    b"-0",
    b"1.0",
    b"1.5",
    b"1e1",
    b"inf",
    b"nan",
    b"nil",
    b"nx",
    b"count",
    b"withscores",
];

/// Lengths next to which some encoding changes.
pub(super) const SHORT_LIMITS: [usize; 10] = [8, 12, 20, 32, 40, 44, 64, 64, 128, 255];
const LONG_LIMITS: [usize; 7] = [512, 1024, 2048, 4096, 4096, 8192, 16_384];

/// A plan's endless, numbered supply of distinct members.
#[derive(Default)]
pub struct Pool {
    /// The first few, which small values are made of.
    first: Vec<Bytes>,
    rest: Style,
    last_used: Option<Bytes>,
}

#[derive(Clone, Copy, Default)]
enum Style {
    #[default]
    Words,
    Integers {
        start: i64,
        step: i64,
    },
    /// Words padded to a length, in front so that they share a long prefix.
    Padded(usize),
    /// Integers, words and binary strings in turn.
    Mixed,
}

impl Pool {
    pub(super) fn plain(of_integers: bool) -> Pool {
        let rest = if of_integers { Style::Integers { start: 0, step: 1 } } else { Style::Words };
        Pool { rest, ..Pool::default() }
    }
}

impl Draft<'_> {
    pub(super) fn draw_pool(&mut self) {
        let start = if self.chance(50) {
            0
        } else {
            self.edge_integer().saturating_sub(4).min(i64::MAX - 100_000)
        };
        let step = if start == 0 { self.pick(&[1, 1, -1, 7, 1000, 1 << 28]) } else { 1 };
        let padded = Style::Padded(self.pick(&[10, 30, 63, 64, 65, 70, 200]));
        let integers = Style::Integers { start, step };
        self.pool.rest =
            self.weighted(&[(5, Style::Words), (3, integers), (1, padded), (2, Style::Mixed)]);
        let odd = self.pick(&[0, 0, 20, 50, 90]);
        for index in 0..self.pick(&[3, 4, 6, 8, 12]) {
            let style = self.pool.rest;
            let member = match style {
                _ if !self.chance(odd) => self.nth_member(index),
                Style::Integers { .. } if self.chance(85) => decimal(self.edge_integer()),
                _ => self.odd_string(),
            };
            self.pool.first.push(member);
        }
    }

    /// Makes all of the plan's members so long.
    pub(super) fn pad_members(&mut self, length: usize) {
        self.pool = Pool { rest: Style::Padded(length), ..Pool::default() };
        self.pool.first = (0..4).map(|index| self.nth_member(index)).collect();
    }

    /// The count, or fewer if no value is built so large, or so many members would take over 4 MB.
    pub(super) fn affordable(&self, count: usize) -> usize {
        match self.pool.rest {
            Style::Padded(length @ 256..) => count.min((4 << 20) / length),
            _ => count.min(MOST_MEMBERS),
        }
    }

    pub fn nth_member(&self, index: usize) -> Bytes {
        match self.pool.rest {
            _ if index < self.pool.first.len() => self.pool.first[index].clone(),
            Style::Integers { start, step } => decimal(start.wrapping_add(step * index as i64)),
            Style::Padded(length) => {
                let digits = decimal(index);
                [vec![b'x'; length.saturating_sub(digits.len())], digits].concat()
            }
            Style::Mixed if index.is_multiple_of(3) => decimal(index * index),
            Style::Mixed if index % 3 == 1 => (index as u32).to_le_bytes().into(),
            _ if index < 26 => vec![b'a' + index as u8],
            _ => [b"m", &decimal(index)[..]].concat(),
        }
    }

    /// A member, field or element that the key is likely to hold. Often it is the last one again.
    pub fn member(&mut self, key: Key) -> Bytes {
        let span = self.sketch(key).span.max(self.pool.first.len()).max(1);
        let newcomers = self.swarm.newcomers;
        let member = match (self.below(100), self.pool.last_used.take()) {
            (choice, _) if choice < newcomers => self.nth_member(span + choice),
            (78..94, Some(last)) => last,
            (94..97, _) => self.odd_string(),
            (choice, _) => {
                let index = if choice >= 97 { span + self.below(20) } else { self.below(span) };
                self.nth_member(index)
            }
        };
        self.pool.last_used.insert(member).clone()
    }

    /// So many members to fill a key with: rising, falling or shuffled, and in part shared with other keys.
    pub fn members(&mut self, key: Key, count: usize) -> Vec<Bytes> {
        let start = self.pick(&[0, 0, 1, 2, count / 2]);
        let sketch = self.sketch(key);
        sketch.span = sketch.span.max(start + count);
        let mut members: Vec<_> =
            (start..start + count).map(|index| self.nth_member(index)).collect();
        match self.below(3) {
            0 => {}
            1 => members.reverse(),
            _ => self.shuffle(&mut members),
        }
        members
    }

    /// A string to store: a word, a number, or something odd.
    pub fn value(&mut self) -> Bytes {
        if let Some(length) = self.swarm.value_length
            && self.chance(70)
        {
            let length = length + self.pick(&[0, 1, 1, 2]) - 1;
            return self.string_of(length);
        }
        match self.below(20) {
            0..9 => {
                let index = self.below(12);
                self.nth_member(index)
            }
            9..14 => decimal(self.integer()),
            14..16 => self.float(),
            _ => self.odd_string(),
        }
    }

    pub fn odd_string(&mut self) -> Bytes {
        match self.below(20) {
            0..10 => self.pick(ODD).into(),
            10..12 => decimal(self.edge_integer()),
            12 => self.doubtful_number(),
            _ => {
                let limit = if self.swarm.long_strings {
                    self.pick(&LONG_LIMITS)
                } else {
                    self.pick(&SHORT_LIMITS)
                };
                let length =
                    limit + self.pick(&[0, 0, 0, 1, 1, 1, 2, 9]) - self.pick(&[0, 0, 0, 0, 1, 5]);
                self.string_of(length)
            }
        }
    }

    /// A string of this length: one letter over and over, varied letters, or any bytes.
    pub fn string_of(&mut self, length: usize) -> Bytes {
        match self.below(3) {
            0 => vec![b'x'; length],
            1 => self.noise(length).into_iter().map(|byte| b'a' + byte % 26).collect(),
            _ => self.noise(length),
        }
    }
}
