use proptest::prelude::*;
use respcheck::structures::hll::{Error, Hll, Registers};

use crate::ops::hll::{Op, run};

#[test]
fn behaves_like_an_array_of_registers() {
    let first = prop_oneof![0..200_u16, 16300..16384_u16, any::<u16>()];
    let stride = prop_oneof![3 => 1..4_u8, 1 => 63..68_u8];
    let rank = prop_oneof![20 => 1..4_u8, 2 => 31..=32_u8, 1 => 33..52_u8];
    let op = prop_oneof![
        8 => (first, 1..40_u8, stride, rank)
            .prop_map(|(first, count, stride, rank)| Op::Raise { first, count, stride, rank }),
        2 => any::<u16>().prop_map(Op::Add),
        2 => Just(Op::Count),
        2 => Just(Op::Merge),
        1 => Just(Op::Swap),
        1 => (0..400_u16).prop_map(Op::SetSparseLimit),
    ];
    crate::check(64, prop::collection::vec(op, 0..40), |ops| run(&ops));
}

/// The count, length and DIGEST that Redis 8.8.0 gives after PFADD of 0, 1, 2 ... and PFCOUNT.
#[test]
fn strings_equal_those_of_redis() {
    for (elements, count, len, digest) in [
        (100, 100, 287, 0x07b1_cd4d_16c7_81fb),
        (1500, 1512, 2766, 0x6c0c_11b9_50e5_9a29),
        (100_000, 99565, 12304, 0xeafd_18a9_dc5f_55de),
    ] {
        let mut sketch = Hll::new();
        for number in 0..elements {
            sketch.add(number.to_string().as_bytes(), 3000).unwrap();
        }
        assert_eq!((sketch.count(), sketch.as_bytes().len()), (Ok(count), len));
        assert_eq!(xxhash_rust::xxh3::xxh3_64(sketch.as_bytes()), digest);
    }
}

#[test]
fn other_strings_are_refused() {
    let header = &Hll::new().into_bytes()[..16];
    for bytes in
        [&header[..15], b"HYLX\x01...........", b"HYLL\x02...........", b"HYLL\0............"]
    {
        assert_eq!(Hll::from_bytes(bytes), Err(Error::NotASketch));
    }
    for body in
        [&b""[..], b"\x7f", b"\x7f\xfe", b"\x7f\xff\x00", b"\x7f\xfd\x83", b"\x7f\xff\x7f\xff"]
    {
        let sketch = Hll::from_bytes([header, body].concat()).unwrap();
        assert_eq!(sketch.estimate(), Err(Error::Corrupt));
        assert_eq!(Registers::new().absorb(&sketch), Err(Error::Corrupt));
        assert!(sketch.validate().is_err());
    }
}

#[test]
fn a_wrong_cached_count_is_invalid() {
    let sketch = Hll::from_bytes(b"HYLL\x01\0\0\0\x05\0\0\0\0\0\0\0\x7f\xff").unwrap();
    assert_eq!(sketch.cached_count(), Some(5));
    assert!(sketch.validate().is_err());
}
