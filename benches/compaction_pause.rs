//! How long a compaction holds up requests: a million keys on a real disk, with writes going on.

use std::time::{Duration, Instant};

use respcheck::internals::log::{Folder, Options};
use respcheck::internals::server::{Core, system_clock};

const KEYS: usize = 1_000_000;
const COMPACTIONS: usize = 3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let options = Options { compact_from: u64::MAX, ..Options::default() };
    let mut core = Core::open(1, Box::new(Folder::lock(folder.path())?), options)?;
    let client = core.connect();
    let turn = |core: &mut Core, requests: String| {
        let (start, now) = (Instant::now(), system_clock());
        core.receive(client, requests.as_bytes(), now);
        core.commit(now).expect("the disk works");
        core.consume_output(client, core.output(client).len(), now);
        start.elapsed()
    };
    let sets = |first: usize, count: usize| -> String {
        let keys = (first..first + count).map(|number| number % KEYS);
        keys.map(|key| format!("SET key:{key:012} value:{key:010}\n")).collect()
    };

    for first in (0..KEYS).step_by(10_000) {
        turn(&mut core, sets(first, 10_000));
    }
    report("without compaction", (0..1000).map(|at| turn(&mut core, sets(at * 50, 50))).collect());
    let mut turns = Vec::new();
    for _ in 0..COMPACTIONS {
        turns.push(turn(&mut core, "BGREWRITEAOF\n".into()));
        while core.status().log.compacting {
            turns.push(turn(&mut core, sets(turns.len() * 50, 50)));
        }
    }
    assert_eq!(core.status().log.compactions, COMPACTIONS as u64);
    report("during compaction", turns);
    Ok(())
}

fn report(title: &str, mut turns: Vec<Duration>) {
    turns.sort();
    let (count, median, longest) = (turns.len(), turns[turns.len() / 2], turns[turns.len() - 1]);
    println!("{title}: {count} turns of 50 SETs, median {median:.1?}, longest {longest:.1?}");
}
