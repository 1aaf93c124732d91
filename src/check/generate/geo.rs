//! Requests of the geo family.
//!
//! A key's members crowd in one region, often at an edge of the map or of a large geohash cell, and
//! searches are sized to just reach or just miss one of them.

use super::prelude::*;
use super::sorted_set::overwrite;
pub use super::sorted_set::read_near;
use crate::structures::geohash::{MAX_LATITUDE, Point};

pub const COMMANDS: &[Entry] = &[
    ("geoadd", 6, geoadd),
    ("geodist", 3, geodist),
    ("geohash", 2, with_members),
    ("geopos", 2, with_members),
    ("georadius", 4, |g| radius(g, false, true)),
    ("georadius_ro", 2, |g| radius(g, false, false)),
    ("georadiusbymember", 4, |g| radius(g, true, true)),
    ("georadiusbymember_ro", 2, |g| radius(g, true, false)),
    ("geosearch", 10, |g| search(g, None)),
    ("geosearchstore", 5, geosearchstore),
];

pub const PROBES: &[&str] = &[
    "GEOADD k 1 1 a",
    "GEOADD k NX 1 1 a",
    "GEOADD k XX 1 1 a",
    "GEOADD k CH 1 1 a",
    "GEODIST k a b",
    "GEODIST k a b km",
    "GEOHASH k a",
    "GEOPOS k a",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m ASC",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m DESC",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m COUNT 1",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m COUNT 1 ANY",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m WITHCOORD",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m WITHDIST",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m WITHHASH",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m STORE k2",
    "GEOADD k 1 1 a; GEORADIUS k 1 1 1 m STOREDIST k2",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m ASC",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m DESC",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m COUNT 1",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m COUNT 1 ANY",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m WITHCOORD",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m WITHDIST",
    "GEOADD k 1 1 a; GEORADIUS_RO k 1 1 1 m WITHHASH",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m ASC",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m DESC",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m COUNT 1",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m COUNT 1 ANY",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m WITHCOORD",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m WITHDIST",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m WITHHASH",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m STORE k2",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER k a 1 m STOREDIST k2",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m ASC",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m DESC",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m COUNT 1",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m COUNT 1 ANY",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m WITHCOORD",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m WITHDIST",
    "GEOADD k 1 1 a; GEORADIUSBYMEMBER_RO k a 1 m WITHHASH",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m ASC",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m DESC",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m COUNT 1",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m COUNT 1 ANY",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m WITHCOORD",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m WITHDIST",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYRADIUS 1 m WITHHASH",
    "GEOADD k 1 1 a; GEOSEARCH k FROMMEMBER a BYRADIUS 1 m",
    "GEOADD k 1 1 a; GEOSEARCH k FROMLONLAT 1 1 BYBOX 1 1 m",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYRADIUS 1 m",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYRADIUS 1 m ASC",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYRADIUS 1 m DESC",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYRADIUS 1 m COUNT 1",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYRADIUS 1 m COUNT 1 ANY",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYRADIUS 1 m STOREDIST",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMMEMBER a BYRADIUS 1 m",
    "GEOADD k 1 1 a; GEOSEARCHSTORE k2 k FROMLONLAT 1 1 BYBOX 1 1 m",
];

const UNITS: [(&str, f64); 4] = [("m", 1.0), ("km", 1000.0), ("ft", 0.3048), ("mi", 1609.34)];
/// The most places that a sketch keeps.
const NOTES: usize = 16;
/// Tells these notes from those that a key had under another family.
const MARK: &[u8] = b"@";

pub fn fill(g: &mut Draft, key: Key, count: usize) {
    if g.size(key) == 0 {
        g.sketch(key).notes.clear();
    }
    let members = g.members(key, count).into_iter();
    let places: Vec<_> =
        members.map(|member| (words_for(settle(g, key, &member)), member)).collect();
    g.send(words!["GEOADD", key, places]);
}

pub fn read(g: &mut Draft, key: Key) {
    super::sorted_set::read(g, key);
    if g.chance(30) {
        let members = g.list(|g| g.member(key));
        g.send(words!["GEOPOS", key, members]);
    }
}

fn key(g: &mut Draft) -> Key {
    g.key(Family::Geo)
}

/// A pair of floats, and the member that has them as its place, if any.
type Note = ([f64; 2], Bytes);

/// A key's notes: its region's half sizes, its middle, and then members' places.
fn notes(g: &mut Draft, key: Key) -> Vec<Note> {
    let sketch = g.sketch(key);
    let parse = |note: &Bytes| {
        let (first, rest) = note.strip_prefix(MARK)?.split_first_chunk()?;
        let (second, member) = rest.split_first_chunk()?;
        Some(([*first, *second].map(f64::from_le_bytes), member.to_vec()))
    };
    let known: Vec<_> = sketch.notes.iter().map_while(parse).collect();
    if known.len() >= 2 {
        return known;
    }
    if sketch.family == Family::Geo {
        sketch.notes.clear();
    }
    let size = g.pick(&[1e-5, 1e-3, 0.02, 0.02, 0.5, 0.5, 5.0, 30.0, 180.0]);
    let region = [[size, size], [middle(g, 180.0), middle(g, MAX_LATITUDE)]];
    region.iter().for_each(|&pair| note(g, key, pair, &[]));
    region.map(|pair| (pair, Bytes::new())).into()
}

fn note(g: &mut Draft, key: Key, pair: [f64; 2], member: &[u8]) {
    let sketch = g.sketch(key);
    if sketch.family == Family::Geo && sketch.notes.len() < NOTES {
        sketch.notes.push([MARK, pair.map(f64::to_le_bytes).as_flattened(), member].concat());
    }
}

/// A member that the key is likely to hold, and its likely place.
fn resident(g: &mut Draft, key: Key) -> Note {
    let known = notes(g, key);
    if known.len() > 2 && g.chance(88) { g.pick(&known[2..]) } else { (known[1].0, g.member(key)) }
}

/// A place for a member.
fn settle(g: &mut Draft, key: Key, member: &[u8]) -> [f64; 2] {
    let place = place(g, key);
    note(g, key, place, member);
    place
}

/// A number from -1 to 1.
fn deviation(g: &mut Draft) -> f64 {
    g.between(-1_000_000, 1_000_000) as f64 / 1e6
}

fn middle(g: &mut Draft, limit: f64) -> f64 {
    match g.below(10) {
        0..5 => (deviation(g) * limit).trunc(),
        5..7 => g.between(-7, 7) as f64 / 8.0 * limit,
        7 => 0.0,
        _ => g.pick(&[limit, -limit]),
    }
}

/// A place in the key's region, now and then one that it has had before.
fn place(g: &mut Draft, key: Key) -> [f64; 2] {
    let known = notes(g, key);
    if g.chance(12) {
        return g.pick(&known[1..]).0;
    }
    let (sizes, middle) = (if g.chance(4) { [180.0; 2] } else { known[0].0 }, known[1].0);
    let [longitude, latitude] = [0, 1].map(|axis| {
        let degrees = middle[axis] + sizes[axis] * deviation(g);
        let scale = 10_f64.powi(2 - sizes[axis].log10().floor() as i32);
        (degrees * scale).round() / scale
    });
    // Past an edge, a few stay right on it. The others come round the globe, or bounce back.
    if g.chance(15) {
        [longitude.clamp(-180.0, 180.0), latitude.clamp(-MAX_LATITUDE, MAX_LATITUDE)]
    } else {
        let around = if longitude.abs() > 180.0 { 360_f64.copysign(longitude) } else { 0.0 };
        let back = 2.0 * (latitude - latitude.clamp(-MAX_LATITUDE, MAX_LATITUDE));
        [longitude - around, (latitude - back).clamp(-MAX_LATITUDE, MAX_LATITUDE)]
    }
}

fn words_for([longitude, latitude]: [f64; 2]) -> Words {
    words![longitude, latitude]
}

/// The same, but now and then off the map.
fn doubtful_words_for(g: &mut Draft, mut place: [f64; 2]) -> Words {
    if g.edgy() && g.chance(25) {
        let sign = g.pick(&[1.0, -1.0]);
        match g.below(2) {
            0 => place[0] = sign * g.pick(&[180_f64.next_up(), 180.000_001, 181.0, 360.0]),
            _ => place[1] = sign * g.pick(&[MAX_LATITUDE.next_up(), 85.06, 90.0, 91.0]),
        }
    }
    words_for(place)
}

fn geoadd(g: &mut Draft) -> Words {
    let key = key(g);
    let condition = g.either(&["NX", "XX"]);
    let places = g.list(|g| {
        let member = g.member(key);
        let place = settle(g, key, &member);
        (doubtful_words_for(g, place), member)
    });
    g.grow(key, places.len() as i64 / 2);
    words![key, options![g; condition, "CH"], places]
}

fn unit(g: &mut Draft) -> (String, f64) {
    let (name, metres) = g.pick(&UNITS);
    let name = match g.below(50) {
        0..5 => name.to_uppercase(),
        5 => g.pick(&["", "k", "kms", "miles", "yd"]).into(),
        _ => name.into(),
    };
    (name, metres)
}

fn geodist(g: &mut Draft) -> Words {
    let key = key(g);
    words![key, resident(g, key).1, resident(g, key).1, g.chance(75).then(|| unit(g).0)]
}

fn with_members(g: &mut Draft) -> Words {
    let key = key(g);
    words![key, g.chance(97).then(|| g.list(|g| g.member(key)))]
}

/// Where a search starts, and its words for that.
fn centre(g: &mut Draft, key: Key, from_member: bool) -> ([f64; 2], Words) {
    if from_member {
        let (place, member) = resident(g, key);
        return (place, words![member]);
    }
    let place = place(g, key);
    (place, doubtful_words_for(g, place))
}

/// A radius, or a box's width and height, with their unit.
fn sizes(g: &mut Draft, key: Key, centre: [f64; 2], is_box: bool) -> Words {
    let (target, _) = resident(g, key);
    let corner = [centre[0], target[1]];
    let way = |a: [f64; 2], b: [f64; 2]| {
        Point::new(a[0], a[1]).zip(Point::new(b[0], b[1])).map_or(0.0, |(a, b)| a.distance(b))
    };
    let needed = if is_box {
        vec![2.0 * way(corner, target), 2.0 * way(centre, corner)]
    } else {
        vec![way(centre, target)]
    };
    let (unit, metres) = unit(g);
    let size = |needed: f64| match g.below(20) {
        _ if g.edgy() && g.chance(40) => {
            g.pick(&[0.0, 0.0, -1.0, 1e-9, 2.0016e7, 4.1e7, 1e18, f64::INFINITY])
        }
        0..6 => needed * 1.0001 + 0.7,
        6..9 => (needed * 0.9999 - 0.7).max(0.0),
        9..16 => needed * (1.5 + deviation(g)) + 1.0,
        _ => needed * 10.0 + 100.0,
    };
    let rounded = |size: f64| format!("{:.5e}", size / metres).parse().unwrap_or(0.0_f64);
    words![needed.into_iter().map(size).map(rounded).collect::<Vec<_>>(), unit]
}

/// The options for the order and size of the result, and for details if those are `allowed`.
fn search_options(g: &mut Draft, key: Key, allowed: bool) -> Vec<Words> {
    let size = g.size(key);
    let mut options = Vec::new();
    options.extend(g.chance(50).then(|| g.either(&["ASC", "DESC"])));
    options.extend(
        g.chance(40).then(|| words!["COUNT", g.count(size), g.chance(35).then_some("ANY")]),
    );
    options.extend(g.chance(1).then(|| words!["ANY"]));
    let details = if allowed { g.pick(&[0, 40, 70]) } else { 2 };
    for keyword in ["WITHCOORD", "WITHDIST", "WITHHASH"] {
        options.extend(g.chance(details).then(|| words![keyword]));
    }
    options
}

fn radius(g: &mut Draft, from_member: bool, may_store: bool) -> Words {
    let key = key(g);
    let (place, centre) = centre(g, key, from_member);
    let sizes = sizes(g, key, place, false);
    let stores = g.chance(if may_store { 40 } else { 3 });
    let mut options = search_options(g, key, !stores);
    for _ in 0..if stores { g.weighted(&[(12, 1), (1, 2)]) } else { 0 } {
        let destination = g.destination(Family::Geo);
        let keyword = g.pick(&["STORE", "STOREDIST"]);
        overwrite(g, destination, if keyword == "STORE" { Family::Geo } else { Family::SortedSet });
        options.push(words![keyword, destination]);
    }
    g.shuffle(&mut options);
    words![key, centre, sizes, options]
}

fn geosearchstore(g: &mut Draft) -> Words {
    let destination = g.destination(Family::Geo);
    words![destination, search(g, Some(destination))]
}

fn search(g: &mut Draft, destination: Option<Key>) -> Words {
    let key = key(g);
    let mut parts = Vec::new();
    let times = |g: &mut Draft| g.weighted(&[(60, 1), (1, 2), (1, 0)]);
    let mut place = [0.0; 2];
    for _ in 0..times(g) {
        let from_member = g.chance(35);
        let (point, centre) = centre(g, key, from_member);
        parts.push(words![if from_member { "FROMMEMBER" } else { "FROMLONLAT" }, centre]);
        place = point;
    }
    for _ in 0..times(g) {
        let is_box = g.chance(55);
        parts.push(words![if is_box { "BYBOX" } else { "BYRADIUS" }, sizes(g, key, place, is_box)]);
    }
    parts.extend(search_options(g, key, destination.is_none()));
    let distances = g.chance(if destination.is_some() { 40 } else { 1 });
    parts.extend(distances.then(|| words!["STOREDIST"]));
    if let Some(destination) = destination {
        overwrite(g, destination, if distances { Family::SortedSet } else { Family::Geo });
    }
    if g.chance(40) {
        g.shuffle(&mut parts);
    }
    words![key, parts]
}
