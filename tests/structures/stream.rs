use respcheck::structures::stream::{BlockLimits, Id, Stream};

use crate::ops::stream::run;

#[test]
fn behaves_like_a_btree_map() {
    crate::check(64, crate::sequences(120), |ops| run(&ops));
}

#[test]
fn blocks_end_at_either_limit_and_go_when_emptied() {
    let mut stream = Stream::default();
    let lens = |stream: &Stream| stream.blocks().map(|(len, _)| len).collect::<Vec<_>>();
    for ms in 1..=250 {
        let value = vec![b'x'; if ms == 230 { 5000 } else { 5 }];
        stream.push(Id { ms, seq: 0 }, &[b"f", &value], BlockLimits::default());
    }
    assert_eq!(lens(&stream), [100, 100, 29, 1, 20]);
    stream.remove(Id { ms: 230, seq: 0 });
    stream.remove_oldest(130);
    assert_eq!(lens(&stream), [70, 29, 20]);
    stream.validate().unwrap();
}

#[test]
fn ids_print_and_step_across_the_sequence_limit() {
    let last_of_ms = Id { ms: 5, seq: u64::MAX };
    assert_eq!(last_of_ms.after(), Some(Id { ms: 6, seq: 0 }));
    assert_eq!(Id { ms: 6, seq: 0 }.before(), Some(last_of_ms));
    assert_eq!((Id::MIN.before(), Id::MAX.after()), (None, None));
    for id in [Id::MIN, last_of_ms, Id::MAX] {
        assert_eq!(&*id.text(), id.to_string().as_bytes());
    }
}
