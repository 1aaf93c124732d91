//! The cost of a command through the library, with its encoding and its parsed reply.

use criterion::{Criterion, criterion_group, criterion_main};
use respcheck::{Reply, TestEngine};

/// Each runs over and over, on what those before it left.
const COMMANDS: &[&str] = &[
    "SET key value",
    "GET key",
    "INCR counter",
    "HSET hash a 1 b 2 c 3",
    "HGETALL hash",
    "ZADD zset 1 a 2 b 3 c",
    "ZRANGE zset 0 -1 WITHSCORES",
    "XADD stream MAXLEN 1000 * field value",
];

fn commands(criterion: &mut Criterion) {
    let mut engine = TestEngine::new(1);
    for command in COMMANDS {
        let argv: Vec<_> = command.split(' ').collect();
        assert!(!matches!(engine.command(&argv), Reply::Error(_)), "{command} fails");
        criterion.bench_function(command, |bencher| bencher.iter(|| engine.command(&argv)));
    }
}

/// What each test that uses the library pays once.
fn start(criterion: &mut Criterion) {
    criterion.bench_function("TestEngine::new", |bencher| bencher.iter(|| TestEngine::new(1)));
}

criterion_group!(benches, commands, start);
criterion_main!(benches);
