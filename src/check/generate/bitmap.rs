//! Requests of the bitmap family.

use super::prelude::*;
use super::string::{self, length, note_edit};

pub const COMMANDS: &[Entry] = &[
    ("bitcount", 4, bitcount),
    ("bitfield", 7, |g| bitfield(g, 70)),
    ("bitfield_ro", 2, |g| bitfield(g, 4)),
    ("bitop", 5, bitop),
    ("bitpos", 5, bitpos),
    ("getbit", 2, getbit),
    ("setbit", 3, setbit),
];

pub const PROBES: &[&str] = &[
    "BITCOUNT k",
    "SET k v; BITCOUNT k 0 1 BYTE",
    "SET k v; BITCOUNT k 0 1 BIT",
    "BITFIELD k",
    "BITFIELD k GET u8 0",
    "BITFIELD k SET u8 0 1",
    "BITFIELD k INCRBY u8 0 1",
    "BITFIELD k OVERFLOW WRAP INCRBY u8 0 1",
    "BITFIELD k OVERFLOW SAT INCRBY u8 0 1",
    "BITFIELD k OVERFLOW FAIL INCRBY u8 0 1",
    "BITFIELD_RO k GET u8 0",
    "BITOP AND k k2",
    "BITOP OR k k2",
    "BITOP XOR k k2",
    "BITOP NOT k k2",
    "BITOP DIFF k k k2",
    "BITOP DIFF1 k k k2",
    "BITOP ANDOR k k k2",
    "BITOP ONE k k k2",
    "BITPOS k 1",
    "BITPOS k 0 1",
    "SET k v; BITPOS k 1 0 1 BYTE",
    "SET k v; BITPOS k 1 0 1 BIT",
    "GETBIT k 0",
    "SETBIT k 0 1",
];

/// Noise, or long stretches of equal bits with a few others among them.
pub fn fill(g: &mut Draft, key: Key, count: usize) {
    let length =
        if count <= 12 && g.chance(25) { g.pick(&[16, 32, 64]) + count - 1 } else { count };
    // Some servers keep a bitmap that SETBIT made in a type of its own.
    if g.chance(35) {
        let mut bits = vec![8 * length - 1 - g.below(8) * g.below(2)];
        bits.extend((0..g.below(6)).map(|_| g.below(8 * length)));
        bits.into_iter().for_each(|bit| g.send(words!["SETBIT", key, bit, 1]));
        note_edit(g, key, (length - count) as i64);
        return;
    }
    let mut bytes = if g.chance(40) { g.noise(length) } else { vec![g.pick(&[0, 0xff]); length] };
    for _ in 0..g.below(3) {
        let anywhere = g.below(length);
        bytes[g.pick(&[anywhere, anywhere, length - 1])] ^= 1 << g.below(8);
    }
    string::store(g, key, bytes);
}

pub use string::read;

pub fn read_near(g: &mut Draft, key: Key, write: &[Bytes]) {
    let bit = write.iter().skip(2).find_map(|word| str::from_utf8(word).ok()?.parse::<i64>().ok());
    string::read_around(g, key, bit.map_or(-1, |bit| bit / 8));
    g.send(words!["BITCOUNT", key]);
}

/// A key and its likely length. Any string is a bitmap, also one that is stored as an integer.
fn key(g: &mut Draft) -> (Key, usize) {
    let family = g.weighted(&[(6, Family::Bitmap), (1, Family::String)]);
    let key = g.key(family);
    (key, length(g, key))
}

fn bit_offset(g: &mut Draft, length: usize) -> i64 {
    let offset = match g.below(50) {
        0 => -1,
        1..10 => 8 * length as i64 + g.pick(&[-1, -1, 0, -8]),
        _ => 8 * string::offset(g, length) + g.between(0, 7),
    };
    g.maybe_huge(offset)
}

fn getbit(g: &mut Draft) -> Words {
    let (key, length) = key(g);
    words![key, bit_offset(g, length)]
}

fn setbit(g: &mut Draft) -> Words {
    let (key, length) = key(g);
    let offset = bit_offset(g, length);
    note_edit(g, key, offset / 8 + 1);
    words![key, offset, bit(g)]
}

fn bit(g: &mut Draft) -> i64 {
    let bit = g.between(0, 1);
    if g.chance(15) { g.maybe_huge(bit) } else { bit }
}

/// The first so many of a start, an end and a unit.
fn range(g: &mut Draft, length: usize, words: usize) -> Words {
    let unit = if words == 3 { g.pick(&["BIT", "BIT", "BYTE"]) } else { "BYTE" };
    let mut range = words![g.range(if unit == "BIT" { 8 * length } else { length }), unit];
    range.truncate(words);
    range
}

fn bitcount(g: &mut Draft) -> Words {
    let ((key, length), words) = (key(g), g.weighted(&[(4, 0), (1, 1), (7, 2), (12, 3)]));
    words![key, range(g, length, words)]
}

fn bitpos(g: &mut Draft) -> Words {
    let ((key, length), words) = (key(g), g.pick(&[0, 1, 1, 2, 2, 3, 3, 3]));
    words![key, bit(g), range(g, length, words)]
}

fn bitop(g: &mut Draft) -> Words {
    let operation =
        g.pick(&["AND", "OR", "XOR", "NOT", "AND", "OR", "XOR", "DIFF", "DIFF1", "ANDOR", "ONE"]);
    let count = match operation {
        _ if g.chance(8) => g.several(),
        "NOT" => 1,
        // Redis takes another path beyond 16 sources.
        _ => g.pick(&[2, 2, 2, 2, 3, 3, 3, 4, 5, 16, 17]),
    };
    let (sources, lengths): (Vec<_>, Vec<_>) = (0..count.min(20)).map(|_| key(g)).unzip();
    let destination = g.destination(Family::Bitmap);
    g.replace(destination, Family::Bitmap, lengths.into_iter().max().unwrap_or(0));
    words![operation, destination, sources]
}

#[derive(Clone, Copy)]
struct Field {
    signed: bool,
    width: i64,
    offset: i64,
}

impl Field {
    fn draw(g: &mut Draft, length: usize) -> Field {
        let signed = g.chance(50);
        let width = match g.below(50) {
            0 => g.pick(&[0, 64, 65]),
            1..20 => g.between(1, 63),
            _ => g.pick(&[
                1,
                2,
                4,
                7,
                8,
                8,
                9,
                16,
                31,
                32,
                33,
                62,
                63,
                63 + i64::from(signed),
                63 + i64::from(signed),
            ]),
        };
        let length = if g.chance(40) { 1 } else { length };
        Field { signed, width, offset: bit_offset(g, length) }
    }

    fn words(self, g: &mut Draft) -> Words {
        let kind = format!("{}{}", if self.signed { 'i' } else { 'u' }, self.width);
        match self.offset {
            offset if g.chance(75) => words![kind, offset],
            offset @ 0..1_000_000 => words![kind, format!("#{}", offset / self.width.max(1))],
            huge => words![kind, format!("#{huge}")],
        }
    }

    /// A value or an increment: mostly small, or next to the field's limits or its whole span.
    fn number(self, g: &mut Draft) -> i64 {
        let limit = 1i128 << (self.width - g.between(0, 1)).max(0);
        match g.below(10) {
            0..3 => g.between(-2, 3),
            3..7 => (g.pick(&[limit, limit, -limit]) + g.pick(&[0, -1, 1]))
                .clamp(i64::MIN.into(), i64::MAX.into()) as i64,
            7..9 => g.bits() as i64 >> (64 - self.width).clamp(0, 63),
            _ => g.edge_integer(),
        }
    }
}

/// Subcommands, of which so many in a hundred write. Most work on the field of the one before.
fn bitfield(g: &mut Draft, writes: usize) -> Words {
    let (key, length) = key(g);
    let (mut request, mut field) = (words![key], Field::draw(g, length));
    for _ in 0..if g.chance(3) { 0 } else { g.several().min(8) } {
        if g.chance(writes / 2) {
            request.extend(words!["OVERFLOW", g.pick(&["WRAP", "SAT", "SAT", "FAIL", "FAIL"])]);
        }
        if g.chance(writes) {
            let (verb, number) = (g.pick(&["SET", "INCRBY"]), field.number(g));
            request.extend(words![verb, field.words(g), number]);
            note_edit(g, key, field.offset / 8 + (field.width + 7) / 8);
            // Redis saturates such a value the wrong way. Left to the read-back, that is one cause,
            // and not one for each subcommand that could follow.
            if verb == "SET" && field.signed && field.width < 64 && number < -1 << 62 {
                break;
            }
        } else {
            request.extend(words!["GET", field.words(g)]);
        }
        if g.chance(35) {
            field = Field::draw(g, length);
        }
    }
    request
}
