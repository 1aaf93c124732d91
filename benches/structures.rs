//! The main operations of each data structure, at the sizes at which the engine uses it.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use respcheck::structures::bits::{self, Operation};
use respcheck::structures::hll::{self, Hll, Registers};
use respcheck::structures::intset::IntSet;
use respcheck::structures::listpack::{Entry, Listpack};
use respcheck::structures::quicklist::Quicklist;
use respcheck::structures::rax::Rax;
use respcheck::structures::record::Record;
use respcheck::structures::skiplist::Skiplist;
use respcheck::structures::stream::{BlockLimits, Id, Stream};
use respcheck::structures::table::{Hasher, Table};

const SMALL: u64 = 128;
const LARGE: u64 = 1_000_000;

/// Times an operation on random numbers below `range`.
fn time<R>(criterion: &mut Criterion, name: &str, range: u64, mut operation: impl FnMut(u64) -> R) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    criterion
        .bench_function(name, |bencher| bencher.iter(|| operation(rng.random_range(0..range))));
}

fn key(number: u64) -> [u8; 8] {
    number.to_be_bytes()
}

fn table(criterion: &mut Criterion) {
    let mut table: Table<Record> = Table::new(Hasher::new(1));
    (0..LARGE).for_each(|n| _ = table.insert(Record::new(&key(n), b"value")));
    time(criterion, "table/hit", LARGE, |n| table.get(&key(n)).is_some());
    time(criterion, "table/miss", LARGE, |n| table.get(&key(LARGE + n)).is_some());
    time(criterion, "table/scan 100", u64::MAX, |n| table.scan(n, 100, |it| _ = black_box(it)));
    time(criterion, "table/remove and insert", LARGE, |n| {
        table.remove(&key(n)).map(|record| table.insert(record))
    });
}

fn skiplist(criterion: &mut Criterion) {
    let mut set = Skiplist::new(Hasher::new(1));
    (0..LARGE).for_each(|n| _ = set.insert(&key(n), n as f64));
    time(criterion, "skiplist/rank", LARGE, |n| set.rank(&key(n)));
    time(criterion, "skiplist/rank by score", LARGE, |n| set.rank_by_score(|it| it < n as f64));
    time(criterion, "skiplist/range of 10", LARGE - 10, |n| {
        set.range(n as usize..n as usize + 10).map(|(_, score)| score).sum::<f64>()
    });
    time(criterion, "skiplist/move", LARGE * LARGE, |n| {
        set.insert(&key(n % LARGE), (n / LARGE) as f64)
    });
}

fn listpack(criterion: &mut Criterion) {
    let keys: Vec<_> = (0..SMALL).map(key).collect();
    let mut pack: Listpack = keys.iter().map(|key| Entry::Bytes(key)).collect();
    time(criterion, "listpack/find", SMALL, |n| pack.find(Entry::Bytes(&key(n)), 1));
    time(criterion, "listpack/replace", SMALL * SMALL, |n| {
        pack.splice(pack.seek((n % SMALL) as usize), 1, &[Entry::Int(n as i64)])
    });
}

fn quicklist(criterion: &mut Criterion) {
    let mut list: Quicklist = (0..LARGE as i64).map(Entry::Int).collect();
    time(criterion, "quicklist/index", LARGE, |n| list.range(n as usize..n as usize + 1).count());
    time(criterion, "quicklist/push and pop", LARGE, |n| {
        list.insert(list.len(), Entry::Int(n as i64));
        list.remove(0..1);
    });
}

fn intset(criterion: &mut Criterion) {
    let multiples = |of: i64| (0..512).map(|n| n * of).collect::<Vec<_>>();
    let (set, others) = (IntSet::from_sorted(&multiples(3)), multiples(2));
    time(criterion, "intset/contains", 1536, |n| set.contains(n as i64));
    time(criterion, "intset/intersect 512", 1, |_| {
        set.retain_common(black_box(&mut others.clone()))
    });
}

fn rax(criterion: &mut Criterion) {
    let mut rax = Rax::default();
    (0..LARGE).for_each(|n| _ = rax.insert(&key(n * 3), n));
    time(criterion, "rax/get", LARGE, |n| rax.get(&key(n * 3)).copied());
    time(criterion, "rax/floor", LARGE * 3, |n| rax.floor(&key(n)).is_some());
}

fn stream(criterion: &mut Criterion) {
    let (mut stream, mut ms) = (Stream::default(), 0);
    let mut push = |stream: &mut Stream| {
        ms += 1;
        stream.push(Id { ms, seq: 0 }, &[b"celsius", b"21"], BlockLimits::default());
    };
    (0..LARGE).for_each(|_| push(&mut stream));
    time(criterion, "stream/range of 10", LARGE, |ms| {
        stream.up_from(Id { ms, seq: 0 }).take(10).count()
    });
    time(criterion, "stream/push and trim", 1, |_| {
        push(&mut stream);
        stream.remove_oldest(1);
    });
}

fn hyperloglog(criterion: &mut Criterion) {
    let mut sketch = Hll::new();
    let mut add = |n| sketch.add(&key(n), hll::DEFAULT_SPARSE_LIMIT).expect("the sketch is sound");
    (0..LARGE).for_each(|n| _ = add(n));
    time(criterion, "hll/add", u64::MAX, add);
    let mut union = Registers::new();
    time(criterion, "hll/merge", 1, |_| union.absorb(black_box(&sketch)));
    time(criterion, "hll/estimate", 1, |_| black_box(&union).estimate());
}

fn bitmap(criterion: &mut Criterion) {
    let (bytes, all) = (vec![0; LARGE as usize / 8], || black_box(0..LARGE));
    time(criterion, "bits/count", 1, |_| bits::count(&bytes, all()));
    time(criterion, "bits/position", 1, |_| bits::position(&bytes, all(), true));
    time(criterion, "bits/xor", 1, |_| bits::combine(Operation::Xor, &[&bytes, &bytes]));
}

criterion_group!(
    benches,
    table,
    skiplist,
    listpack,
    quicklist,
    intset,
    rax,
    stream,
    hyperloglog,
    bitmap
);
criterion_main!(benches);
