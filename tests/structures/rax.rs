use std::collections::BTreeMap;

use respcheck::structures::rax::Rax;

use crate::ops::rax::{assert_holds, assert_seeks_alike, run};

#[test]
fn behaves_like_a_btree_map() {
    crate::check(64, crate::sequences(150), |ops| run(&ops));
}

fn orders<'a>(keys: &[&'a str]) -> Vec<Vec<&'a str>> {
    if keys.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |at: usize| {
        let rest = orders(&[&keys[..at], &keys[at + 1..]].concat());
        rest.into_iter().map(move |rest| [&[keys[at]], &rest[..]].concat())
    };
    (0..keys.len()).flat_map(starting_with).collect()
}

#[test]
fn every_order_of_inserting_and_removing_gives_the_same_tree() {
    for order in orders(&["", "ab", "abcd", "abce", "ax", "b"]) {
        let (mut rax, mut map) = (Rax::new(), BTreeMap::new());
        for (value, key) in (0..).zip(&order) {
            rax.insert(key.as_bytes(), value);
            map.insert(key.as_bytes().to_vec(), value);
            rax.validate().unwrap();
        }
        // The keys, and the branches at "a" and "abc".
        assert_eq!(rax.node_count(), 8);
        for key in &order {
            assert_holds(&rax, &map);
            for probe in ["a", "abb", "abc", "abcdz", "c"] {
                assert_seeks_alike(&rax, &map, probe.into());
            }
            assert_eq!(rax.remove(key.as_bytes()), map.remove(key.as_bytes()));
            rax.validate().unwrap();
        }
        assert_eq!(rax.node_count(), 0);
    }
}

#[test]
fn splits_a_label_and_joins_it_again() {
    let mut rax = Rax::new();
    rax.insert(b"stream", ());
    assert_eq!(rax.node_count(), 2);
    rax.insert(b"string", ());
    assert_eq!(rax.node_count(), 4);
    rax.remove(b"stream");
    assert_eq!(rax.node_count(), 2);
    assert_eq!(rax.first().unwrap().key(), b"string");
}

#[test]
fn a_node_takes_every_byte() {
    let (mut rax, mut map) = (Rax::new(), BTreeMap::new());
    for byte in (0..=255_u8).map(|n| n.wrapping_mul(37)) {
        rax.insert(&[7, byte], byte);
        map.insert(vec![7, byte], byte);
    }
    rax.validate().unwrap();
    assert_holds(&rax, &map);
}
