use respcheck::structures::skiplist::Skiplist;
use respcheck::structures::table::Hasher;

use crate::check;

/// Each run is a few members of one score, so that ties reach across blocks.
fn skiplist(runs: &[(u8, i8)]) -> Skiplist {
    let mut list = Skiplist::new(Hasher::new(runs.len() as u64));
    for &(name, score) in runs {
        for suffix in 0..name % 16 {
            list.insert(&[suffix, name], f64::from(score / 32));
        }
    }
    list
}

#[test]
fn a_members_rank_is_its_place_in_every_range() {
    fn law(runs: Vec<(u8, i8)>, start: usize) -> bool {
        let list = skiplist(&runs);
        let start = start % (list.len() + 1);
        let ranks = start..list.len().min(start + 20);
        let agrees = |(rank, (member, score))| list.rank(member) == Some((rank, score));
        ranks.clone().zip(list.range(ranks.clone())).all(agrees)
            && ranks.clone().rev().zip(list.range_rev(ranks)).all(agrees)
    }
    check(law as fn(_, _) -> _);
}

#[test]
fn a_scores_rank_parts_the_lower_members_from_the_rest() {
    fn law(runs: Vec<(u8, i8)>, bound: i8) -> bool {
        let (list, bound) = (skiplist(&runs), f64::from(bound / 32));
        let rank = list.rank_by_score(|score| score < bound);
        list.range(0..rank).all(|(_, score)| score < bound)
            && list.range(rank..list.len()).all(|(_, score)| score >= bound)
    }
    check(law as fn(_, _) -> _);
}
