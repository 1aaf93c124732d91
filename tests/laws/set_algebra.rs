//! Intersection, union and difference, on every mix of the three encodings.

use std::collections::BTreeSet;

use quickcheck::{Arbitrary, Gen};
use respcheck::internals::engine::Config;
use respcheck::internals::engine::value::Type;
use respcheck::internals::engine::value::set::{Set, algebra};
use respcheck::structures::listpack::Entry;
use respcheck::structures::table::Hasher;

use crate::check;

type Members = BTreeSet<Vec<u8>>;

/// Members from a small universe, so that operands overlap.
#[derive(Clone, Debug)]
struct Operand(Members);

impl Arbitrary for Operand {
    fn arbitrary(g: &mut Gen) -> Self {
        let (len, words) = (*g.choose(&[0, 1, 4, 12, 40, 90]).unwrap(), bool::arbitrary(g));
        let member = |_| match i64::from(u8::arbitrary(g) % 64) {
            n if words && n % 3 == 0 => format!("0{n}").into_bytes(),
            n => (n * n * n - 999).to_string().into_bytes(),
        };
        Operand((0..len).map(member).collect())
    }
}

impl Operand {
    fn set(&self) -> Set {
        let mut set = Set::suited_to(b"0", 0, &config());
        self.0.iter().for_each(|member| assert!(set.insert(member, &config())));
        set
    }
}

fn config() -> Config {
    Config {
        set_max_intset_entries: 40,
        set_max_listpack_entries: 12,
        ..Config::new(Hasher::new(1))
    }
}

/// Stores a result, which checks that it has no repeats.
fn stored(result: Vec<Entry>) -> Set {
    let set = Set::of_distinct(&result, &config());
    set.validate().unwrap();
    assert_eq!(members(&set).len(), result.len());
    set
}

fn members(set: &Set) -> Members {
    set.iter().map(|member| member.text().to_vec()).collect()
}

fn and(a: &Set, b: &Set) -> Set {
    stored(algebra::intersection(vec![a, b], usize::MAX))
}

fn or(a: &Set, b: &Set) -> Set {
    stored(algebra::union(&[a, b], &config()))
}

fn minus(a: &Set, b: &Set) -> Set {
    stored(algebra::difference(a, &[b], &config()))
}

#[test]
fn operations_agree_with_btree_sets() {
    fn law(a: Operand, b: Operand) -> bool {
        let (x, y) = (&a.set(), &b.set());
        members(&and(x, y)) == &a.0 & &b.0
            && members(&or(x, y)) == &a.0 | &b.0
            && members(&minus(x, y)) == &a.0 - &b.0
    }
    check(law as fn(_, _) -> _);
}

#[test]
fn intersection_distributes_over_union() {
    fn law(a: Operand, b: Operand, c: Operand) -> bool {
        let (a, b, c) = (&a.set(), &b.set(), &c.set());
        members(&and(a, &or(b, c))) == members(&or(&and(a, b), &and(a, c)))
    }
    check(law as fn(_, _, _) -> _);
}

#[test]
fn subtracting_many_at_once_equals_one_by_one() {
    fn law(a: Operand, singles: Operand) -> bool {
        let singles = singles.0.iter().map(|member| Operand([member.clone()].into()).set());
        let singles: Vec<Set> = singles.take(12).collect();
        let at_once = stored(algebra::difference(&a.set(), &Vec::from_iter(&singles), &config()));
        members(&at_once) == members(&singles.iter().fold(a.set(), |rest, it| minus(&rest, it)))
    }
    check(law as fn(_, _) -> _);
}

#[test]
fn a_limit_only_cuts_the_intersection_short() {
    fn law(a: Operand, b: Operand, limit: u8) -> bool {
        let (limit, common) = (usize::from(limit % 40), &a.0 & &b.0);
        let cut = members(&stored(algebra::intersection(vec![&a.set(), &b.set()], limit)));
        cut.is_subset(&common) && cut.len() == limit.min(common.len())
    }
    check(law as fn(_, _, _) -> _);
}
