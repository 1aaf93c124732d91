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
use crate::commands::prelude::*;
use crate::commands::sorted_set::{chosen_size, scores, store_result};
use crate::value::sorted_set::{Candidate, Choice, Scores};
use crate::{Quirk, Reply};

/// A member that the result may hold.
struct Hit<'a> {
    member: &'a Bytes,
    score: f64,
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
    query.parse(call, args, form, scores)?;
    if query.count.is_some() && !query.any {
        query.sort = query.sort.or(Some(Sort::Ascending));
    }
    let result = |unreliable: &[Quirk]| result(call, scores, &query, unreliable);
    let overlooked: Vec<Quirk> =
        BLIND_SPOTS.into_iter().filter(|&spot| call.overlooks(spot)).collect();
    let (mut expect, mut stored) = result(&overlooked);
    if !call.replied(&expect) {
        for spot in BLIND_SPOTS {
            let excused = result(&[&overlooked[..], &[spot]].concat());
            if call.replied(&excused.0) {
                (expect, stored) = (Expect::Unless(spot, Box::new(expect)), excused.1);
                break;
            }
        }
    }
    if let (Some(destination), Some(stored)) = (query.destination, stored) {
        store_result(call, destination, stored)?;
    }
    Ok(expect)
}

/// The reply and what is stored, if members in these blind spots may be missed.
fn result(
    call: &Call,
    scores: &Scores,
    query: &Query,
    spots: &[Quirk],
) -> (Expect, Option<Choice>) {
    let mut hits = inside(scores, query);
    for hit in &mut hits {
        hit.required = hit.required && !spots.iter().any(|&spot| hides(spot, query, hit.score));
    }
    let sizes = cut(&mut hits, query);
    if query.destination.is_none() {
        return (list(call, hits, sizes, query), None);
    }
    let size = chosen_size(call, sizes);
    let candidates = hits.iter().map(|hit| candidate(hit, query)).collect();
    (size.into(), Some(Choice { candidates, size }))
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
            hits.push(Hit { member, score, distance, key, required });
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
    let items = call.reply.map_or(&[][..], Reply::items);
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
    let hash = Position::of(hit.score)
        .map_or(Expect::Between(i64::MIN, i64::MAX), |_| (hit.score as i64).into());
    let fields = [
        Some(hit.member.into()),
        query.with_distance.then(|| hit.distance.shown(query.unit)),
        query.with_hash.then_some(hash),
        query.with_coordinates.then(|| coordinates(hit.score)),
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
