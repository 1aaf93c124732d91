use proptest::prelude::*;

use crate::ops::bits::{Op, check_combine, run};

#[test]
fn behaves_like_a_vec_of_bools() {
    let fill = (prop::sample::select(&[0, 0xff][..]), any::<u8>());
    let op = prop_oneof![
        2 => fill.prop_map(|(byte, len)| Op::Append { byte, len }),
        1 => (any::<u8>(), 0..9_u8).prop_map(|(byte, len)| Op::Append { byte, len }),
        3 => any::<(u16, u8, u64)>().prop_map(|(offset, width, value)| Op::SetField { offset, width, value }),
        3 => any::<(u16, u8)>().prop_map(|(offset, width)| Op::Field { offset, width }),
        3 => any::<(u16, u16)>().prop_map(|(a, b)| Op::Count(a, b)),
        3 => any::<(u16, u16, bool)>().prop_map(|(a, b, wanted)| Op::Position(a, b, wanted)),
        1 => any::<(u8, [Option<u16>; 3])>().prop_map(|(operation, tails)| Op::Combine { operation, tails }),
    ];
    crate::check(100, prop::collection::vec(op, 0..30), |ops| run(&ops));
}

#[test]
fn every_short_range_is_counted_and_searched() {
    let mut ops = Vec::from([0x00, 0xa5, 0xff, 0x01].map(|byte| Op::Append { byte, len: 1 }));
    for (a, b) in (0..=32).flat_map(|a| (a..=32).map(move |b| (a, b))) {
        ops.extend([Op::Count(a, b), Op::Position(a, b, false), Op::Position(a, b, true)]);
    }
    run(&ops);
}

#[test]
fn sources_may_end_on_either_side_of_a_block() {
    let bytes = Vec::from_iter((0..9000_u32).map(|at| (at * at / 7) as u8));
    for operation in 0..8 {
        check_combine(operation, &[&bytes[..4097], &bytes[700..], &bytes[5..4100]]);
    }
}
