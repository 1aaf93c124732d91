//! Places on the Earth as integers that sort near their neighbours.
//!
//! Each axis is cut into 2^26 steps, and a geohash interleaves the two step numbers. Every aligned
//! square of cells is then one range of geohashes, so a few ranges cover any [`Area`]:
//!
//! ```text
//!  bit   53  52  51  50       3   2   1   0            5  7 | 13 15
//!       x26 y26 x25 y25 ...  x1  y1  x0  y0            4  6 | 12 14    y: latitude
//!       \_____/                                       ------+------
//!       set only on the upper edges:                   1  3 |  9 11
//!       longitude 180, or the highest latitude         0  2 |  8 10    x: longitude
//! ```
//!
//! ```
//! use respcheck::structures::geohash::{Area, Point, Shape};
//!
//! let hash = Point::new(180.0, 0.0).unwrap().geohash();
//! let area = Area::new(Point::new(-179.99, 0.0).unwrap(), Shape::Circle { radius: 2000.0 });
//! assert!(area.cover().iter().any(|range| range.contains(&hash)));
//! assert_eq!(area.distance_to(hash).map(f64::round), Some(1112.0));
//! ```

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

/// The highest latitude that has a geohash, in degrees.
pub const MAX_LATITUDE: f64 = 85.051_128_78;
/// The radius of the sphere on which distances are measured, in metres.
pub const EARTH_RADIUS: f64 = 6_372_797.560_856;

const STEPS: u32 = 1 << 26;
const LONGITUDE: Axis = Axis { limit: 180.0 };
const LATITUDE: Axis = Axis { limit: MAX_LATITUDE };
/// More squares fit an area more tightly, but each costs the caller a search.
const MAX_SQUARES: u64 = 9;
/// Degrees added around an area, far more than rounding can take away.
const MARGIN: f64 = 1e-6;

/// A longitude and a latitude in degrees, inside the limits of a geohash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    longitude: f64,
    latitude: f64,
}

impl Point {
    /// The point, unless it lies beyond ±180° of longitude or ±[`MAX_LATITUDE`].
    pub fn new(longitude: f64, latitude: f64) -> Option<Point> {
        let inside = longitude.abs() <= LONGITUDE.limit && latitude.abs() <= LATITUDE.limit;
        inside.then_some(Point { longitude, latitude })
    }

    /// The centre of a geohash's cell, moved inside the limits.
    pub fn from_geohash(hash: u64) -> Point {
        let (x, y) = deinterleave(hash);
        Point { longitude: LONGITUDE.centre(x), latitude: LATITUDE.centre(y) }
    }

    /// Degrees east of Greenwich.
    pub fn longitude(self) -> f64 {
        self.longitude
    }

    /// Degrees north of the equator.
    pub fn latitude(self) -> f64 {
        self.latitude
    }

    /// The cell that holds the point.
    pub fn geohash(self) -> u64 {
        interleave(LONGITUDE.step(self.longitude), LATITUDE.step(self.latitude))
    }

    /// The usual text form, whose latitudes reach ±90°: ten base-32 digits, padded with a `0`.
    pub fn base32(self) -> [u8; 11] {
        const DIGITS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
        // Longitude 180 is written as -180.
        let x = LONGITUDE.step(self.longitude) % STEPS;
        let hash = interleave(x, Axis { limit: 90.0 }.step(self.latitude));
        std::array::from_fn(|i| {
            if i < 10 { DIGITS[(hash >> (47 - 5 * i)) as usize % 32] } else { b'0' }
        })
    }

    /// The great-circle distance in metres.
    pub fn distance(self, other: Point) -> f64 {
        haversine(self, other, self.latitude.to_radians().cos())
    }
}

fn haversine(from: Point, to: Point, cos_from: f64) -> f64 {
    let half_sine = |a: f64, b: f64| ((b.to_radians() - a.to_radians()) / 2.0).sin();
    let north = half_sine(from.latitude, to.latitude);
    let east = half_sine(from.longitude, to.longitude);
    let chord = north * north + cos_from * to.latitude.to_radians().cos() * east * east;
    2.0 * EARTH_RADIUS * chord.sqrt().min(1.0).asin()
}

/// The outline of an [`Area`], in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// All that lies within a distance of the centre.
    Circle {
        /// That distance.
        radius: f64,
    },
    /// All that lies near enough to the centre both east to west and north to south.
    Box {
        /// The whole extent east to west, measured at the latitude of the point in question.
        width: f64,
        /// The whole extent north to south.
        height: f64,
    },
}

/// A shape around a centre. It may cross the antimeridian or hold a pole.
#[derive(Clone, Debug)]
pub struct Area {
    centre: Point,
    cos_centre: f64,
    shape: Shape,
    /// The steps of latitude that it can touch.
    rows: Range<u32>,
    /// The steps of longitude. The second range is empty unless it crosses the antimeridian.
    columns: [Range<u32>; 2],
}

impl Area {
    /// Places a shape, whose sizes must not be negative.
    pub fn new(centre: Point, shape: Shape) -> Area {
        let cos_centre = centre.latitude.to_radians().cos();
        let (north, east) = match shape {
            Shape::Circle { radius } => {
                (radius / EARTH_RADIUS, longitude_reach(radius / EARTH_RADIUS, cos_centre))
            }
            Shape::Box { width, height } => {
                let north = height / 2.0 / EARTH_RADIUS;
                let poleward = centre.latitude.abs() + north.to_degrees() + MARGIN;
                let narrowest = poleward.min(MAX_LATITUDE).to_radians().cos();
                (north, 2.0 * longitude_reach(width / 4.0 / EARTH_RADIUS, narrowest))
            }
        };
        let (north, east) = (north.to_degrees() + MARGIN, east.to_degrees() + MARGIN);
        let rows = LATITUDE.steps(centre.latitude - north, centre.latitude + north);
        let (left, right) = (centre.longitude - east, centre.longitude + east);
        let wrapped = match (left <= -180.0, right >= 180.0) {
            (true, false) => LONGITUDE.steps(left + 360.0, 180.0),
            (false, true) => LONGITUDE.steps(-180.0, right - 360.0),
            _ => 0..0,
        };
        Area { centre, cos_centre, shape, rows, columns: [LONGITUDE.steps(left, right), wrapped] }
    }

    /// Ascending, disjoint ranges that hold every geohash inside the area, and some outside it.
    /// Their bounds are exact as `f64`.
    pub fn cover(&self) -> Vec<Range<u64>> {
        let squares = |shift: u32| {
            let columns: usize = self.columns.iter().map(|steps| coarsen(steps, shift).len()).sum();
            columns as u64 * coarsen(&self.rows, shift).len() as u64
        };
        let finest = (self.rows.len() as u64 / MAX_SQUARES).max(2).ilog2();
        let shift = (finest..26).find(|&shift| squares(shift) <= MAX_SQUARES).unwrap_or(26);
        let mut ranges = Vec::with_capacity(MAX_SQUARES as usize);
        for x in self.columns.iter().flat_map(|steps| coarsen(steps, shift)) {
            for y in coarsen(&self.rows, shift) {
                let square = interleave(x, y);
                ranges.push(square << (2 * shift)..(square + 1) << (2 * shift));
            }
        }
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = next.end;
            }
            touches
        });
        ranges
    }

    /// How many metres lie between the centre and a geohash's cell, if that is inside the area.
    #[inline]
    pub fn distance_to(&self, hash: u64) -> Option<f64> {
        let (x, y) = deinterleave(hash);
        if !self.rows.contains(&y) || !self.columns.iter().any(|steps| steps.contains(&x)) {
            return None;
        }
        let point = Point::from_geohash(hash);
        let distance = || haversine(self.centre, point, self.cos_centre);
        match self.shape {
            Shape::Circle { radius } => Some(distance()).filter(|&distance| distance <= radius),
            Shape::Box { width, height } => {
                let north =
                    (point.latitude - self.centre.latitude).abs().to_radians() * EARTH_RADIUS;
                let abreast = Point { longitude: self.centre.longitude, ..point };
                (north <= height / 2.0 && point.distance(abreast) <= width / 2.0).then(distance)
            }
        }
    }
}

/// The longitude that an arc can span at a latitude, in radians; infinite once it holds the pole.
fn longitude_reach(arc: f64, cos_latitude: f64) -> f64 {
    // Near 1, the arcsine would magnify a rounding error past the margin.
    let sine = arc.min(FRAC_PI_2).sin() / cos_latitude * (1.0 + 1e-9);
    if sine < 1.0 { sine.asin() } else { f64::INFINITY }
}

/// The squares of side `1 << shift` that a range of steps touches.
fn coarsen(steps: &Range<u32>, shift: u32) -> Range<u32> {
    steps.start >> shift..steps.end.div_ceil(1 << shift)
}

/// Degrees from `-limit` to `limit`. The limit itself is one step past all the others.
#[derive(Clone, Copy)]
struct Axis {
    limit: f64,
}

impl Axis {
    fn step(self, degrees: f64) -> u32 {
        (((degrees + self.limit) / (2.0 * self.limit) * f64::from(STEPS)) as u32).min(STEPS)
    }

    fn steps(self, from: f64, to: f64) -> Range<u32> {
        self.step(from)..self.step(to) + 1
    }

    fn centre(self, step: u32) -> f64 {
        let edge = |step: f64| step / f64::from(STEPS) * (2.0 * self.limit) - self.limit;
        ((edge(f64::from(step)) + edge(f64::from(step) + 1.0)) / 2.0).min(self.limit)
    }
}

/// `MASKS[i]` keeps every other group of `1 << i` bits.
const MASKS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

fn interleave(x: u32, y: u32) -> u64 {
    let spread =
        |bits: u32| (0..5).rev().fold(u64::from(bits), |v, i| (v | v << (1 << i)) & MASKS[i]);
    spread(x) << 1 | spread(y)
}

fn deinterleave(hash: u64) -> (u32, u32) {
    let gather =
        |bits: u64| (0..5).fold(bits & MASKS[0], |v, i| (v | v >> (1 << i)) & MASKS[i + 1]) as u32;
    (gather(hash >> 1), gather(hash))
}
