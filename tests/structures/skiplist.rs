use respcheck::structures::skiplist::Skiplist;
use respcheck::structures::table::Hasher;

use crate::ops::skiplist::run;
use crate::{check, sequences};

#[test]
fn behaves_like_a_sorted_map() {
    check(32, sequences(100), |ops| run(&ops));
}

#[test]
fn keeps_ranks_while_tall_towers_come_and_go() {
    const LEN: u32 = 20_000;
    let mut list = Skiplist::new(Hasher::new(7));
    for i in 0..LEN {
        list.insert(&(i * 7919 % LEN).to_be_bytes(), 0.0);
    }
    for gone in (0..LEN).step_by(2500) {
        list.validate().unwrap();
        let first = gone / 2;
        for i in (first..first + LEN - gone).step_by(97) {
            let rank = (i - first) as usize;
            assert_eq!(list.rank(&i.to_be_bytes()), Some((rank, 0.0)));
            assert_eq!(list.rank_by_member(|member| member < &i.to_be_bytes()[..]), rank);
        }
        list.remove_range(0..1250);
        list.remove_range(list.len() - 1250..list.len());
    }
    assert!(list.is_empty());
    list.validate().unwrap();
}
