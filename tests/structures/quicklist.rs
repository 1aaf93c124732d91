use respcheck::structures::listpack::Entry;
use respcheck::structures::quicklist::{Element, Quicklist};

use crate::{check, ops, sequences};

#[test]
fn agrees_with_a_vec() {
    check(48, sequences(100), |steps| ops::quicklist::run(&steps));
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

#[test]
fn a_shared_prefix_is_stored_once_until_an_insertion() {
    let texts: Vec<String> = (1000..2000).map(|number| format!("element:{number}")).collect();
    let mut list: Quicklist = texts.iter().map(|text| Entry::Bytes(text.as_bytes())).collect();
    let is_split =
        |list: &Quicklist| matches!(list.range(500..501).next(), Some(Element::Split(_)));
    list.remove(500..501);
    assert!(is_split(&list));
    list.insert(500, Entry::Bytes(texts[500].as_bytes()));
    assert!(!is_split(&list));
    assert!(list.range(0..1000).map(Element::to_vec).eq(texts.into_iter().map(String::into_bytes)));
}
