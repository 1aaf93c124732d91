//! Commands of the geo family, on sorted sets whose scores stand for positions.

mod blind_spots;
mod earth;
mod query;
mod search;

use super::prelude::*;
use super::sorted_set::{AddOptions, add, number, scores};
use crate::args::keyword;
use earth::{MAX_LATITUDE, Position};
use query::Form::{ByMember, Radius, Search};
use search::search;

pub const COMMANDS: &[Command] = &[
    Command::write("geoadd", -5, geoadd),
    Command::read("geodist", -4, geodist),
    Command::read("geohash", -2, geohash),
    Command::read("geopos", -2, geopos),
    Command::write("georadius", -6, |call, args| search(call, args, Radius))
        .more_keys(destinations),
    Command::read("georadius_ro", -6, |call, args| search(call, args, Radius)),
    Command::write("georadiusbymember", -5, |call, args| search(call, args, ByMember))
        .more_keys(destinations),
    Command::read("georadiusbymember_ro", -5, |call, args| search(call, args, ByMember)),
    Command::read("geosearch", -7, |call, args| search(call, args, Search)),
    Command::write("geosearchstore", -8, |call, args| search(call, args, Search)).keys(1, 2, 1),
];

fn destinations(argv: &[Bytes]) -> Vec<usize> {
    (5..argv.len())
        .filter(|&at| matches!(&*keyword(&argv[at - 1]), "STORE" | "STOREDIST"))
        .collect()
}

/// Reads a longitude and a latitude.
fn position(call: &Call, args: &mut Args) -> Result<Position> {
    let (longitude, latitude) = (args.next()?, args.next()?);
    let (longitude, latitude) =
        (number(call, longitude, NOT_FLOAT)?, number(call, latitude, NOT_FLOAT)?);
    if longitude.abs() > 180.0 || latitude.abs() > MAX_LATITUDE {
        return fail(format!("ERR invalid longitude,latitude pair {longitude:.6},{latitude:.6}"));
    }
    Ok(Position { longitude, latitude })
}

/// A unit's length in metres. Before 7.0 it must be in lower case.
fn unit(call: &Call, text: &[u8]) -> Result<f64> {
    let refused = text.iter().any(u8::is_ascii_uppercase) && call.refuses(!call.since(7, 0));
    match keyword(text).as_str() {
        "M" if !refused => Ok(1.0),
        "KM" if !refused => Ok(1000.0),
        "FT" if !refused => Ok(0.3048),
        "MI" if !refused => Ok(1609.34),
        _ => fail("ERR unsupported unit provided. please use M, KM, FT, MI"),
    }
}

/// A distance in metres, give or take what another order of operations may do to it.
#[derive(Clone, Copy)]
struct Distance {
    metres: f64,
    error: f64,
}

impl Distance {
    fn between(from: Option<Position>, to: Option<Position>) -> Self {
        match from.zip(to).map(|(from, to)| from.distance(to)) {
            Some(0.0) => Distance { metres: 0.0, error: 0.0 },
            Some(metres) => Distance { metres, error: 1e-6 + 1e-8 * metres },
            None => Distance { metres: 0.0, error: f64::INFINITY },
        }
    }

    fn least(self) -> f64 {
        self.metres - self.error
    }

    fn most(self) -> f64 {
        self.metres + self.error
    }

    /// As it is shown, with four decimals. Only near the antipode is rounding worse than that.
    fn shown(self, unit: f64) -> Expect {
        let error = if self.most() > 19e6 { self.error } else { 0.0 };
        Expect::BulkDouble(self.metres / unit, 1e-4 + error / unit)
    }
}

fn coordinates(position: Option<Position>) -> Expect {
    let degrees = match position {
        Some(at) => [at.longitude, at.latitude].map(|degrees| Expect::Double(degrees, 1e-9)),
        None => [180.0, 90.0].map(|limit| Expect::Double(0.0, limit)),
    };
    Expect::array(degrees)
}

fn geoadd(call: &mut Call, args: &mut Args) -> Outcome {
    let key = args.next()?;
    let mut options = AddOptions::default();
    loop {
        match () {
            _ if args.flag("NX") => options.nx = true,
            _ if args.flag("XX") => options.xx = true,
            _ if args.flag("CH") => options.ch = true,
            _ => break,
        }
    }
    if args.is_empty() || !args.len().is_multiple_of(3) || (options.nx && options.xx) {
        return fail(SYNTAX);
    }
    let mut members = Vec::new();
    while !args.is_empty() {
        let score = position(call, args)?.score();
        members.push((args.next()?.clone(), score));
    }
    add(call, key, options, members)
}

fn geodist(call: &mut Call, args: &mut Args) -> Outcome {
    let (key, from, to) = (args.next()?, args.next()?, args.next()?);
    let unit = match args.rest() {
        [] => 1.0,
        [text] => unit(call, text)?,
        _ => return fail(SYNTAX),
    };
    let scores = scores(call, key)?;
    let (Some(&from), Some(&to)) = (scores.get(from), scores.get(to)) else {
        return Ok(Expect::Null);
    };
    Ok(Distance::between(Position::of(from), Position::of(to)).shown(unit))
}

fn geohash(call: &mut Call, args: &mut Args) -> Outcome {
    let scores = scores(call, args.next()?)?;
    let hash = |&score: &f64| {
        Position::of(score).map_or(Expect::AnyBulk, |at| Expect::any_of(at.geohashes()))
    };
    Ok(Expect::array(args.rest().iter().map(|member| scores.get(member).map(hash))))
}

fn geopos(call: &mut Call, args: &mut Args) -> Outcome {
    let scores = scores(call, args.next()?)?;
    let place = |member: &Bytes| {
        scores.get(member).map_or(Expect::NullArray, |&score| coordinates(Position::of(score)))
    };
    Ok(Expect::array(args.rest().iter().map(place)))
}
