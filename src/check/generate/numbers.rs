//! Numbers: mostly small and meaningful, and otherwise on an edge.

use respcheck_models::Bytes;

use super::draft::Draft;
use super::words::decimal;

/// The powers of two at which some integer type or packed encoding ends.
const WIDTHS: [u32; 15] = [7, 7, 8, 8, 12, 15, 15, 16, 23, 24, 31, 32, 53, 62, 63];

/// The edges at which most mistakes are made. Each number of each command should meet them all.
pub const LIMITS: [i64; 16] = [
    1 << 31,
    1 << 31,
    (1 << 31) - 1,
    -1 << 31,
    (-1 << 31) - 1,
    1 << 32,
    1 << 32,
    (1 << 32) - 1,
    (1 << 32) + 1,
    (1 << 53) + 1,
    i64::MAX,
    i64::MAX,
    i64::MIN,
    i64::MIN,
    -i64::MAX,
    1 << 16,
];

/// Valid as a score, but each is a special case somewhere.
const EDGE_FLOATS: &[&str] = &[
    "inf",
    "-inf",
    "+inf",
    "inf",
    "-inf",
    "Infinity",
    "-0",
    "0",
    "-0.0",
    "0.1",
    "0.2",
    "-0.1",
    "1e3",
    "1E-3",
    "1.",
    ".5",
    "+1",
    "01",
    "1.50",
    "1e-7",
    "1e17",
    "1e22",
    "1e23",
    "-1e100",
    "1e308",
    "-1e308",
    "1.7976931348623157e308",
    "2.2250738585072014e-308",
    "5e-324",
    "0.30000000000000004",
    "1.0000000000000002",
    "0.9999999999999999",
    "16777217",
    "3.141592653589793",
    "9007199254740992",
    "9007199254740993",
    "-9007199254740991",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551616",
    "123456789.123456789",
];

/// Text that some number grammar takes and another refuses, or that none takes.
pub const DOUBTFUL: &[&str] = &[
    "",
    " ",
    "x",
    "-",
    "+",
    ".",
    "007",
    "+7",
    "-0",
    "00",
    "-01",
    " 1",
    "1 ",
    "1\n",
    "1\0",
    "1x",
    "1_0",
    "1,5",
    "--1",
    "1.0",
    "1.5",
    "-1.5",
    "1e2",
    "1e",
    "0x10",
    "0x1p-1",
    "0b1",
    "1f",
    "nan",
    "-nan",
    "NaN",
    "inf",
    "-inf",
    "infinit",
    "1e400",
    "-1e400",
    "1e-400",
    "(1",
    "(",
    "[1",
    "\u{661}",
    "9223372036854775808",
    "-9223372036854775809",
    "18446744073709551615",
    "18446744073709551616",
    "18446744073709551617",
    "99999999999999999999999",
];

impl Draft<'_> {
    /// Whether this plan wants an edge here.
    pub fn edgy(&mut self) -> bool {
        let percent = self.swarm.edges;
        self.chance(percent)
    }

    /// A neighbour of a power of two or ten, of either sign.
    pub fn edge_integer(&mut self) -> i64 {
        let round = match self.below(20) {
            0..11 => return self.pick(&LIMITS),
            11..18 => 1i128 << self.pick(&WIDTHS),
            _ => self.pick(&[100, 1000, 1000, 1024, 10_000, 1_000_000]),
        };
        let magnitude = round + self.pick(&[0, 0, 0, -1, -1, 1, -2]);
        let value = if self.chance(35) { -magnitude } else { magnitude };
        value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// An increment, or an integer to store.
    pub fn integer(&mut self) -> i64 {
        match self.below(10) {
            _ if self.edgy() => self.edge_integer(),
            0..6 => self.between(-3, 10),
            6..8 => self.between(-1000, 20_000),
            8 => self.bits() as i64 >> self.below(64),
            _ => self.edge_integer(),
        }
    }

    /// A position among about `size` elements, counted from either end and sometimes outside.
    pub fn index(&mut self, size: usize) -> i64 {
        let size = size as i64;
        let index = match self.below(10) {
            0..3 => self.pick(&[0, -1, 0, -1, 1, -2]),
            3..5 => self.pick(&[size - 1, size, size + 1, -size, -size - 1, 1 - size]),
            5..8 => self.between(0, size),
            _ => self.between(-size - 1, -1),
        };
        self.maybe_huge(index)
    }

    /// The two ends of a range by position, mostly in order.
    pub fn range(&mut self, size: usize) -> (i64, i64) {
        let (start, stop) = (self.index(size), self.index(size));
        let place = |index: i64| if index < 0 { index + size as i64 } else { index };
        match self.below(10) {
            0..6 if place(start) > place(stop) => (stop, start),
            6 => (start, start.saturating_add(self.between(0, 3))),
            _ => (start, stop),
        }
    }

    /// How many of about `size` elements to take. Now and then it is 0, negative or huge.
    pub fn count(&mut self, size: usize) -> i64 {
        let size = size as i64;
        let count = match self.below(20) {
            0..9 => self.between(1, 3),
            9..13 => self.between(1, size.max(1)),
            13..17 => self.pick(&[size, size - 1, size + 1, 2 * size]),
            17..19 => 0,
            _ => self.between(-3, -1),
        };
        self.maybe_huge(count)
    }

    /// The count of a random pick: below 0 for repeats, and on each side of where servers change
    /// from drawing elements to leaving some out.
    pub fn pick_count(&mut self, size: usize) -> i64 {
        let third = size as i64 / 3;
        let count = if self.chance(20) { third + self.between(-2, 2) } else { self.count(size) };
        match self.below(10) {
            0..3 => count.wrapping_neg(),
            3 if self.chance(5) => -self.between(998, 2002),
            3 => -self.between(1, 3 * size as i64 + 20),
            _ => count,
        }
    }

    /// The number itself, an edge, or one that turns into it when cut to 32 bits.
    pub fn maybe_huge(&mut self, number: i64) -> i64 {
        match self.below(6) {
            _ if !self.edgy() => number,
            0 => number.wrapping_add(self.pick(&[1 << 32, -1 << 32])),
            _ => self.edge_integer(),
        }
    }

    /// A valid score or increment. Most come from a few values, so ties and exact bounds are common.
    pub fn float(&mut self) -> Bytes {
        match self.below(10) {
            _ if self.edgy() => self.pick(EDGE_FLOATS).into(),
            0..5 => decimal(self.between(-2, 5)),
            5..8 => (self.between(-8, 20) as f64 / 4.0).to_string().into(),
            8 => (self.between(-99_999, 999_999) as f64 / 1000.0).to_string().into(),
            _ if self.chance(50) => decimal(self.integer()),
            _ => format!("{}e{}", self.bits() >> 10, self.between(-30, 10)).into(),
        }
    }

    pub fn doubtful_number(&mut self) -> Bytes {
        self.pick(DOUBTFUL).into()
    }

    /// How many arguments of one kind a request takes.
    pub fn several(&mut self) -> usize {
        match self.below(100) {
            choice if choice < self.swarm.crowds => self.swarm.size,
            0..45 => 1,
            45..75 => 2,
            75..96 => 3 + self.below(3),
            96.. if self.swarm.size > 100 => self.pick(&[17, 33, 65, 129, 300]),
            _ => 6 + self.below(12),
        }
    }
}
