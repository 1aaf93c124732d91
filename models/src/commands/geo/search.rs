//! Searches, by measuring the way to every member.
//!
//! A member within rounding error of the edge may be in or out, and members about equally far may
//! come in any order, also across the cut that COUNT makes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::blind_spots::{BLIND_SPOTS, hides};
use super::earth::Position;
use super::query::{Area, Form, Query, Sort};
use super::{Distance, coordinates};
use crate::Quirk;
use crate::commands::prelude::*;
use crate::commands::sorted_set::{chosen_size, scores, store_result};
use crate::value::sorted_set::{Candidate, Choice, Scores};

/// A member that the result may hold.
struct Hit<'a> {
    member: &'a Bytes,
    score: f64,
    at: Option<Position>,
    distance: Distance,
    /// What the hits are sorted by: the distance, or its negative.
    key: Distance,
    required: bool,
}

pub fn search(call: &mut Call, args: &mut Args, form: Form) -> Outcome {
    let mut query = Query::default();
    if form == Form::Search && call.command.writes {
        query.destination = Some(args.next()?);
    }
    let scores = scores(call, args.next()?)?;
    match query.parse(call, args, form, scores) {
        Err(Stop::Error(text)) if scores.is_empty() && call.replied(&Expect::empty()) => {
            return Ok(Expect::Unless(Quirk::GeoUnchecked, Box::new(Expect::Error(text))));
        }
        parsed => parsed?,
    }
    if query.count.is_some() && !query.any {
        query.sort = query.sort.or(Some(Sort::Ascending));
    }
    let expect = expect_reply(call, scores, &query);
    if let Some(destination) = query.destination {
        // The reply's size has shown any miss in a narrow blind spot, so a later read need not.
        let excused = |spot| spot != Quirk::GeoLargeArea || call.overlooks(spot);
        let (hits, sizes) = find(scores, &query, excused);
        let candidates = hits.iter().map(|hit| candidate(hit, &query)).collect();
        store_result(call, destination, Choice { candidates, size: chosen_size(call, sizes) })?;
    }
    Ok(expect)
}

/// The right reply, with the blind spot, if any, that accounts for a wrong one.
fn expect_reply(call: &Call, scores: &Scores, query: &Query) -> Expect {
    let excusing = |more: Option<Quirk>| {
        let (hits, sizes) = find(scores, query, |spot| call.overlooks(spot) || more == Some(spot));
        match query.destination {
            Some(_) => chosen_size(call, sizes).into(),
            None => list(call, hits, sizes, query),
        }
    };
    let right = excusing(None);
    if call.replied(&right) {
        return right;
    }
    match BLIND_SPOTS.into_iter().find(|&spot| call.replied(&excusing(Some(spot)))) {
        Some(spot) => Expect::Unless(spot, Box::new(right)),
        None => right,
    }
}

/// The members that the result may hold, and how many it may have.
fn find<'a>(
    scores: &'a Scores,
    query: &Query,
    excused: impl Fn(Quirk) -> bool,
) -> (Vec<Hit<'a>>, RangeInclusive<usize>) {
    let mut hits = inside(scores, query);
    for spot in BLIND_SPOTS.into_iter().filter(|&spot| excused(spot)) {
        hits.iter_mut().for_each(|hit| hit.required &= !hides(spot, query, hit.at));
    }
    let sizes = cut(&mut hits, query);
    (hits, sizes)
}

/// The members that may lie in the area, in order. Those that surely do are required.
fn inside<'a>(scores: &'a Scores, query: &Query) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for (member, &score) in scores {
        let (centre, at) = (query.centre, Position::of(score));
        let distance = Distance::between(centre, at);
        let limits = match query.area.expect("a search of a key that exists has an area") {
            Area::Circle { radius } => [(distance, radius); 2],
            Area::Box { width, height } => {
                let corner =
                    centre.zip(at).map(|(centre, at)| Position { latitude: at.latitude, ..centre });
                [
                    (Distance::between(centre, corner), height / 2.0),
                    (Distance::between(corner, at), width / 2.0),
                ]
            }
        };
        if limits.iter().all(|&(way, limit)| way.least() <= limit) {
            let known = distance.error.is_finite();
            let required = known && limits.iter().all(|&(way, limit)| way.most() <= limit);
            let sign = if query.sort == Some(Sort::Descending) { -1.0 } else { 1.0 };
            let key = Distance { metres: sign * distance.metres, ..distance };
            hits.push(Hit { member, score, at, distance, key, required });
        }
    }
    hits.sort_by(|a, b| a.key.metres.total_cmp(&b.key.metres));
    hits
}

/// Applies COUNT, and returns the sizes that the result may have.
fn cut(hits: &mut Vec<Hit>, query: &Query) -> RangeInclusive<usize> {
    let count = query.count.unwrap_or(usize::MAX);
    let mut surely_by: Vec<f64> =
        hits.iter().filter(|hit| hit.required).map(|hit| hit.key.most()).collect();
    let mut perhaps_by: Vec<f64> = hits.iter().map(|hit| hit.key.least()).collect();
    surely_by.sort_by(f64::total_cmp);
    perhaps_by.sort_by(f64::total_cmp);
    if let Some(&first_left_out) = perhaps_by.get(count) {
        hits.iter_mut()
            .for_each(|hit| hit.required &= !query.any && hit.key.most() < first_left_out);
    }
    if let Some(&last_needed) = surely_by.get(count - 1) {
        hits.retain(|hit| query.any || hit.key.least() <= last_needed);
    }
    surely_by.len().min(count)..=hits.len().min(count)
}

/// The right reply that is most like the server's, and so that very one if it is right.
fn list(call: &Call, mut hits: Vec<Hit>, sizes: RangeInclusive<usize>, query: &Query) -> Expect {
    let items = call.reply_items();
    let names = items.iter().filter_map(|item| item.items().first().unwrap_or(item).text());
    let places: BTreeMap<&Bytes, usize> = names.zip(0..).collect();
    hits.sort_by_key(|hit| (!hit.required, !places.contains_key(hit.member)));
    hits.truncate(items.len().clamp(*sizes.start(), *sizes.end()));

    hits.sort_by_key(|hit| places.get(hit.member));
    let known = hits.iter().filter(|hit| hit.key.error.is_finite());
    let in_order = known.is_sorted_by(|a, b| a.key.least() <= b.key.most());
    if query.sort.is_some() && !in_order {
        hits.sort_by(|a, b| a.key.metres.total_cmp(&b.key.metres));
    }
    let order = if query.sort.is_some() { Order::Fixed } else { Order::Any };
    Expect::many(Shape::Array, order, hits.iter().map(|hit| details(hit, query)))
}

fn details(hit: &Hit, query: &Query) -> Expect {
    if !query.has_details() {
        return hit.member.into();
    }
    let hash = hit.at.map_or(Expect::Between(i64::MIN, i64::MAX), |_| (hit.score as i64).into());
    let fields = [
        Some(hit.member.into()),
        query.with_distance.then(|| hit.distance.shown(query.unit)),
        query.with_hash.then_some(hash),
        query.with_coordinates.then(|| coordinates(hit.at)),
    ];
    Expect::array(fields.into_iter().flatten())
}

fn candidate(hit: &Hit, query: &Query) -> Candidate {
    let exact = Candidate::exact((hit.member, hit.score), hit.required);
    if !query.store_distance {
        return exact;
    }
    let Distance { metres, error } = hit.distance;
    Candidate { scores: vec![metres / query.unit], within: error / query.unit, ..exact }
}
