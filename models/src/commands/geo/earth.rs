//! Positions on the Earth, and the scores that stand for them.

pub const MAX_LATITUDE: f64 = 85.051_128_78;
/// In metres.
pub const RADIUS: f64 = 6_372_797.560_856;
/// Each axis has this many cells, and one more for its upper limit.
const CELLS: u64 = 1 << 26;

/// In degrees.
#[derive(Clone, Copy)]
pub struct Position {
    pub longitude: f64,
    pub latitude: f64,
}

fn cell(degrees: f64, limit: f64) -> u64 {
    ((degrees + limit) / (2.0 * limit) * CELLS as f64) as u64
}

fn centre(cell: u64, limit: f64) -> f64 {
    let edge = |cell: u64| cell as f64 / CELLS as f64 * (2.0 * limit) - limit;
    ((edge(cell) + edge(cell + 1)) / 2.0).min(limit)
}

/// The bits of `x` in the odd places and those of `y` in the even ones.
fn interleave(x: u64, y: u64) -> u64 {
    (0..32).map(|bit| ((x >> bit & 1) * 2 + (y >> bit & 1)) << (2 * bit)).sum()
}

fn even_bits(bits: u64) -> u64 {
    (0..32).map(|bit| (bits >> (2 * bit) & 1) << bit).sum()
}

impl Position {
    pub fn score(self) -> f64 {
        interleave(cell(self.longitude, 180.0), cell(self.latitude, MAX_LATITUDE)) as f64
    }

    /// The centre of a score's cell. Nothing is known of a score that GEOADD cannot make.
    pub fn of(score: f64) -> Option<Position> {
        let (x, y) = (even_bits(score as u64 >> 1), even_bits(score as u64));
        let valid = score >= 0.0 && score.fract() == 0.0 && x <= CELLS && y <= CELLS;
        valid.then(|| Position { longitude: centre(x, 180.0), latitude: centre(y, MAX_LATITUDE) })
    }

    /// Ten digits of the standard geohash and a `0`. Longitude 180 has two: it is -180 as well.
    pub fn geohashes(self) -> [String; 2] {
        let x = cell(self.longitude, 180.0);
        [x % CELLS, x.min(CELLS - 1)].map(|x| {
            let bits = interleave(x, cell(self.latitude, 90.0));
            let digit = |place: u64| {
                b"0123456789bcdefghjkmnpqrstuvwxyz"[(bits >> (47 - 5 * place)) as usize % 32]
            };
            (0..10).map(digit).chain(*b"0").map(char::from).collect()
        })
    }

    /// Metres along a great circle, by the haversine formula.
    pub fn distance(self, other: Position) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let shrink = self.latitude.to_radians().cos() * other.latitude.to_radians().cos();
        let sum = haversine(other.latitude - self.latitude)
            + shrink * haversine(other.longitude - self.longitude);
        2.0 * RADIUS * sum.min(1.0).sqrt().asin()
    }
}
