use respcheck::structures::listpack::Entry;
use respcheck::structures::quicklist::Quicklist;

use crate::{check, ops, sequences};

#[test]
fn agrees_with_a_vec() {
    check(128, sequences(150), |steps| ops::quicklist::run(&steps));
}

#[test]
fn a_queue_keeps_its_order_in_both_directions() {
    let mut list: Quicklist = (0..1000).map(Entry::Int).collect();
    for number in 1000..4000 {
        list.insert(1000, Entry::Int(number));
        list.remove(0..1);
    }
    list.validate().unwrap();
    assert!(list.range(0..1000).eq((3000..4000).map(Entry::Int)));
    for number in (-3000..3000).rev() {
        list.insert(0, Entry::Int(number));
        list.remove(1000..1001);
    }
    list.validate().unwrap();
    assert!(list.range(0..1000).eq((-3000..-2000).map(Entry::Int)));
}
