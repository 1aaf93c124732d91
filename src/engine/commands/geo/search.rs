//! Finding the members inside an area.

use std::iter;

use super::query::{Form, Order, Query};
use super::{cell, write_distance, write_position};
use crate::engine::commands::sorted_set::store_result;
use crate::engine::value::sorted_set::{Scored, SortedSet, compare};
use crate::engine::{Argv, Context, Result};
use crate::resp::Writer;
use crate::structures::geohash::{Area, Point};

/// Up to this many members, looking at all is quicker than seeking each range of the area's cover.
const FEW: usize = 128;

struct Hit<'a> {
    member: &'a [u8],
    score: f64,
    /// In the query's unit.
    distance: f64,
}

pub fn search(ctx: &mut Context, argv: Argv, form: Form) -> Result {
    let set = ctx.db.get::<SortedSet>(argv[form.source()])?;
    let query = Query::parse(argv, form, set)?;
    let hits = set.zip(query.area()).map_or_default(|(set, area)| find(set, &area, &query));
    let Some(destination) = query.destination else {
        ctx.reply.array(hits.len());
        hits.iter().for_each(|hit| write_hit(&mut ctx.reply, hit, &query));
        return Ok(());
    };
    let score = |hit: &Hit| if query.store_distance { hit.distance } else { hit.score };
    let mut members: Vec<_> = hits.iter().map(|hit| (hit.member, score(hit))).collect();
    members.sort_unstable_by(compare);
    let result = SortedSet::from_sorted(&members, ctx.config);
    store_result(ctx, destination, result)?;
    // Another machine's sine may round differently.
    ctx.db.record_value(destination);
    Ok(())
}

/// Every member that may lie in the area.
fn candidates<'a>(set: &'a SortedSet, area: &Area) -> impl Iterator<Item = Scored<'a>> + use<'a> {
    let cover =
        if set.len() > FEW { area.cover() } else { Vec::from_iter(iter::once(0..u64::MAX)) };
    cover.into_iter().flat_map(move |hashes| {
        let start = set.rank_by_score(|score| score < hashes.start as f64);
        set.range(start..set.len()).take_while(move |&(_, score)| score < hashes.end as f64)
    })
}

fn find<'a>(set: &'a SortedSet, area: &Area, query: &Query) -> Vec<Hit<'a>> {
    let hits = candidates(set, area).filter_map(|(member, score)| {
        Some(Hit { member, score, distance: area.distance_to(cell(score))? / query.unit })
    });
    let count = query.count.unwrap_or(usize::MAX);
    let mut hits: Vec<_> = hits.take(if query.any { count } else { usize::MAX }).collect();
    let implied = (query.count.is_some() && !query.any).then_some(Order::Nearest);
    if let Some(order) = query.order.or(implied) {
        // Distances are never negative, so their bits sort as they do.
        let flip = if order == Order::Farthest { u64::MAX } else { 0 };
        let key = |hit: &Hit| hit.distance.to_bits() ^ flip;
        if count < hits.len() {
            hits.select_nth_unstable_by_key(count, key);
            hits.truncate(count);
        }
        hits.sort_unstable_by_key(key);
    }
    hits
}

fn write_hit(reply: &mut Writer, hit: &Hit, query: &Query) {
    if query.extras() > 0 {
        reply.array(1 + query.extras());
    }
    reply.bulk(hit.member);
    if query.with_distance {
        write_distance(reply, hit.distance);
    }
    if query.with_hash {
        reply.integer(cell(hit.score));
    }
    if query.with_position {
        write_position(reply, Point::from_geohash(cell(hit.score)));
    }
}
