use proptest::prelude::*;
use respcheck::structures::intset::IntSet;

use crate::ops::intset::{Number, Op, run};

fn op(max_bits: u8) -> impl Strategy<Value = Op> {
    let number = (0..=max_bits, any::<bool>(), -2..=2_i8)
        .prop_map(|(bits, negative, nudge)| Number { bits, negative, nudge });
    prop_oneof![
        4 => number.clone().prop_map(Op::Insert),
        1 => (number.clone(), 0..40_u8, 0..4_u8)
            .prop_map(|(from, len, stride)| Op::InsertRun { from, len, stride }),
        3 => number.clone().prop_map(Op::Remove),
        2 => (0..40_u8).prop_map(Op::RemoveRank),
        2 => (number, 0..60_u8, 0..4_u8, 0..20_u8)
            .prop_map(|(from, len, stride, nth)| Op::Intersect { from, len, stride, nth }),
        1 => Just(Op::Rebuild),
    ]
}

#[test]
fn behaves_like_a_btree_set_at_every_width() {
    for max_bits in [6, 8, 16, 24, 32, 63] {
        crate::check(32, prop::collection::vec(op(max_bits), 0..60), |ops| run(&ops));
    }
}

#[test]
fn widens_only_when_the_span_no_longer_fits() {
    for (width, wider) in [(1, 2), (2, 3), (3, 4), (4, 8)] {
        let span = (1_i64 << (8 * width)) - 1;
        for min in [i64::MIN, -span / 2, 1 << 40, i64::MAX - span] {
            let full = IntSet::from_sorted(&[min, min + span]);
            assert_eq!(full.width(), width);
            for outside in [min.checked_sub(1), min.checked_add(span + 1)].into_iter().flatten() {
                let mut set = full.clone();
                assert!(set.insert(outside));
                set.validate().unwrap();
                assert_eq!(set.width(), wider);
                assert!([min, min + span, outside].into_iter().all(|value| set.contains(value)));
            }
        }
    }
}

#[test]
#[should_panic = "strictly ascending"]
fn refuses_repeated_values() {
    IntSet::from_sorted(&[1, 1]);
}
