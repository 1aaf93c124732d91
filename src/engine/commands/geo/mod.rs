//! Commands on places: members of a sorted set whose scores are geohashes.

mod query;
mod search;

use super::sorted_set::{AddOptions, add_all};
use crate::engine::args::{self, Keyword};
use crate::engine::value::sorted_set::SortedSet;
use crate::engine::{Argv, Command, Context, Error, Result};
use crate::resp::Writer;
use crate::structures::geohash::Point;
use query::Form;
use search::search;

pub const COMMANDS: &[Command] = &[
    Command::write("geoadd", -5, geoadd).members(4, -1, 3),
    Command::read("geodist", -4, geodist).members(2, 3, 1),
    Command::read("geohash", -2, geohash).members(2, -1, 1),
    Command::read("geopos", -2, geopos).members(2, -1, 1),
    Command::write("georadius", -6, |ctx, argv| search(ctx, argv, Form::Radius { stores: true })),
    Command::read("georadius_ro", -6, |ctx, argv| {
        search(ctx, argv, Form::Radius { stores: false })
    }),
    Command::write("georadiusbymember", -5, |ctx, argv| {
        search(ctx, argv, Form::ByMember { stores: true })
    }),
    Command::read("georadiusbymember_ro", -5, |ctx, argv| {
        search(ctx, argv, Form::ByMember { stores: false })
    }),
    Command::read("geosearch", -7, |ctx, argv| search(ctx, argv, Form::Search)),
    Command::write("geosearchstore", -8, |ctx, argv| search(ctx, argv, Form::SearchStore))
        .keys(1, 2, 1),
];

fn parse_point(longitude: &[u8], latitude: &[u8]) -> Result<Point> {
    let (longitude, latitude) = (args::double(longitude)?, args::double(latitude)?);
    let invalid =
        || format!("ERR invalid longitude,latitude pair {longitude:.6},{latitude:.6}").into();
    Point::new(longitude, latitude).ok_or_else(invalid)
}

/// The unit's length in metres.
fn parse_unit(unit: &[u8]) -> Result<f64> {
    match &*Keyword::new(unit) {
        b"M" => Ok(1.0),
        b"KM" => Ok(1000.0),
        b"FT" => Ok(0.3048),
        b"MI" => Ok(1609.34),
        _ => Err(Error::new("ERR unsupported unit provided. please use M, KM, FT, MI")),
    }
}

/// Any score stands for some cell, though only GEOADD's are of use.
#[inline]
fn cell(score: f64) -> u64 {
    score as i64 as u64
}

fn position(set: Option<&SortedSet>, member: &[u8]) -> Option<Point> {
    Some(Point::from_geohash(cell(set?.score(member)?)))
}

fn write_position(reply: &mut Writer, point: Point) {
    reply.array(2);
    reply.double(point.longitude());
    reply.double(point.latitude());
}

/// A bulk string with four decimals.
fn write_distance(reply: &mut Writer, distance: f64) {
    let mut rest = (distance * 1e4).round_ties_even() as u64;
    let mut text = [b'.'; 21];
    let (point, mut start) = (text.len() - 5, text.len());
    while rest > 0 || start >= point {
        start -= 1;
        if start != point {
            (text[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
    }
    reply.bulk(&text[start..]);
}

fn geoadd(ctx: &mut Context, argv: Argv) -> Result {
    let mut words = &argv[2..];
    let options = AddOptions::take(&mut words, |keyword| matches!(keyword, b"NX" | b"XX" | b"CH"));
    let (places @ [_, ..], []) = words.as_chunks() else { return Err(Error::SYNTAX) };
    if options.nx && options.xx {
        return Err(Error::SYNTAX);
    }
    add_all(ctx, argv[1], options, places, |&[longitude, latitude, member]| {
        Ok((member, parse_point(longitude, latitude)?.geohash() as f64))
    })
}

fn geodist(ctx: &mut Context, argv: Argv) -> Result {
    let unit = match argv[4..] {
        [] => 1.0,
        [unit] => parse_unit(unit)?,
        _ => return Err(Error::SYNTAX),
    };
    let set = ctx.db.get(argv[1])?;
    match position(set, argv[2]).zip(position(set, argv[3])) {
        Some((from, to)) => write_distance(&mut ctx.reply, from.distance(to) / unit),
        None => ctx.reply.null(),
    }
    Ok(())
}

fn geohash(ctx: &mut Context, argv: Argv) -> Result {
    let set = ctx.db.get(argv[1])?;
    ctx.reply.array(argv.len() - 2);
    for member in &argv[2..] {
        match position(set, member) {
            Some(point) => ctx.reply.bulk(&point.base32()),
            None => ctx.reply.null(),
        }
    }
    Ok(())
}

fn geopos(ctx: &mut Context, argv: Argv) -> Result {
    let set = ctx.db.get(argv[1])?;
    ctx.reply.array(argv.len() - 2);
    for member in &argv[2..] {
        match position(set, member) {
            Some(point) => write_position(&mut ctx.reply, point),
            None => ctx.reply.null_array(),
        }
    }
    Ok(())
}
