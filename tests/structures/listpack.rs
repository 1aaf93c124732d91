use respcheck::structures::listpack::{Entry, Listpack};

use crate::{check, ops, sequences};

#[test]
fn agrees_with_a_vec() {
    check(192, sequences(200), |steps| ops::listpack::run(&steps));
}

#[test]
fn each_class_costs_what_the_layout_says() {
    let integers = [(0, 1), (53, 1), (54, 2), (-128, 2), (128, 3), (-129, 3), (i64::MIN, 9)];
    for (int, size) in integers {
        assert_eq!(Listpack::from_iter([Entry::Int(int)]).size(), size, "{int}");
    }
    for (len, overhead) in [(0, 1), (191, 1), (192, 5), (65_535, 5), (65_536, 9)] {
        assert_eq!(Listpack::from_iter([Entry::Bytes(&vec![0; len])]).size(), len + overhead);
    }
}

#[test]
fn only_canonical_text_becomes_an_integer() {
    for text in ["0", "-1", "9223372036854775807", "-9223372036854775808"] {
        let entry = Entry::parse(text.as_bytes());
        assert_eq!(entry, Entry::Int(text.parse().unwrap()));
        assert_eq!(*entry.text(), *text.as_bytes());
    }
    let too_large = ["9223372036854775808", "-9223372036854775809", "18446744073709551617"];
    for text in ["", "-", "-0", "+1", "01", "1 ", " 1", "1e3", "1:"].into_iter().chain(too_large) {
        assert_eq!(Entry::parse(text.as_bytes()), Entry::Bytes(text.as_bytes()));
    }
}
