//! The log under the server's core, on a disk in memory.

mod memory;
mod ops;
mod store;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use respcheck::internals::log::{Error, Fsync, LOG, Options};

use memory::Memory;
use ops::{Damage, Op, WRITES, command, run};
use store::Store;

#[test]
fn restarts_show_what_was_there_whatever_a_compaction_had_reached() {
    for seed in 0..16 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let ops = (0..100).map(|_| match rng.random_range(0..20) {
            0 => Op::Pass(rng.random_range(-5..15)),
            1 | 2 => Op::Compact,
            3 => Op::Restart { power_loss: rng.random() },
            _ => Op::Write { command: rng.random(), first: rng.random(), second: rng.random() },
        });
        run(&Vec::from_iter(ops));
    }
}

/// Looking at the data takes turns, in which a compaction ends. Here nothing looks until it has.
#[test]
fn writes_during_a_compaction_reach_the_new_log() {
    for seed in 0..20 {
        let (disk, mut rng) = (Memory::default(), ChaCha8Rng::seed_from_u64(seed));
        let mut store = Store::open(seed, disk.clone()).unwrap();
        let mut write = |store: &mut Store| {
            store.now += rng.random_range(0..2);
            store
                .turn(&command(rng.random_range(0..WRITES.len()), rng.random(), rng.random()))
                .unwrap();
        };
        (0..100).for_each(|_| write(&mut store));
        (0..50).for_each(|key| {
            _ = store.turn(&format!("SET filler{key} {}", "x".repeat(1000))).unwrap()
        });
        store.turn("BGREWRITEAOF").unwrap();
        let mut overlapping = 0;
        while store.core.status().log.compactions == 0 {
            write(&mut store);
            overlapping += 1;
        }
        assert!(overlapping > 10);
        assert_eq!(store.view(), Store::open(seed + 1, disk).unwrap().view());
    }
}

#[test]
fn a_flip_or_a_cut_at_any_byte_is_never_served() {
    let write = |command| Op::Write { command, first: 0, second: 0 };
    let damage =
        (0..900).flat_map(|at| [Damage::Cut { at }, Damage::Flip { at, bits: 1 << (at % 8) }]);
    let damage = damage.map(|damage| Op::Damage(vec![damage]));
    run(&Vec::from_iter([write(1), Op::Compact, write(6), write(7)].into_iter().chain(damage)));
}

#[test]
fn zeroed_copied_and_inserted_bytes_are_never_served() {
    let write = |command| Op::Write { command, first: 0, second: 0 };
    let damage = (0..900).step_by(13).flat_map(|at| {
        [
            Damage::Zero { at, length: 40 },
            Damage::Copy { from: 100, to: at, length: 80 },
            Damage::Insert { at, bytes: [7; 24] },
        ]
    });
    let damage = damage.map(|damage| Op::Damage(vec![damage]));
    run(&Vec::from_iter([write(1), Op::Compact, write(6), write(7)].into_iter().chain(damage)));
}

#[test]
fn a_failure_of_any_disk_operation_loses_nothing_acknowledged() {
    for (failing, power_loss) in (1..).flat_map(|failing| [(failing, false), (failing, true)]) {
        let disk = Memory::default();
        disk.contents().failing = Some(failing);
        let mut acknowledged = 0;
        for seed in 0..2 {
            let Ok(mut store) = Store::open(seed, disk.clone()) else { break };
            let turns = ["", "BGREWRITEAOF; ", "", "", ""].iter();
            let counted = turns
                .take_while(|it| store.turn(&format!("{it}MULTI; INCR a; INCR b; EXEC")).is_ok());
            let count = counted.count();
            acknowledged += count;
            if count < 5 {
                assert!(
                    store.core.commit(store.now).is_err()
                        && store.core.output(store.client).is_empty()
                );
                break;
            }
        }
        let reached = disk.contents().changes >= failing;
        disk.contents().failing = None;
        if power_loss {
            disk.contents().lose_power();
        }
        let counts = Store::open(2, disk).unwrap().turn("INCRBY a 0; INCRBY b 0").unwrap();
        let extra = counts[0].integer().unwrap() - acknowledged as i64;
        assert!(counts[0] == counts[1] && (0..=1).contains(&extra), "when change {failing} fails");
        if !reached {
            return assert_eq!(acknowledged, 10);
        }
    }
}

#[test]
fn everysec_syncs_within_a_second() {
    for (wait, keys) in [(999, 0), (1000, 1)] {
        let (disk, options) =
            (Memory::default(), Options { fsync: Fsync::EverySecond, ..Options::default() });
        let mut store = Store::open_with(0, disk.clone(), options).unwrap();
        store.turn("SET k v").unwrap();
        assert_eq!(store.core.next_alarm(store.now), Some(store.now + 1000));
        store.core.commit(store.now + wait).unwrap();
        disk.contents().lose_power();
        assert_eq!(Store::open(1, disk).unwrap().view().len(), keys);
    }
}

#[test]
fn the_log_stays_near_the_size_of_the_live_data() {
    let (disk, options) = (Memory::default(), Options { compact_from: 2000, ..Options::default() });
    let mut store = Store::open_with(0, disk.clone(), options).unwrap();
    let size = || disk.contents().file(LOG).bytes.len();
    for count in 0..1000 {
        store.turn(&format!("SET k{} {}", count % 50, "x".repeat(200))).unwrap();
        assert!(size() < 3 * 50 * 200);
    }
    store.turn("FLUSHALL").unwrap();
    assert!(size() < 2000);
}

const SAMPLE: &[u8] = include_bytes!("../../corpora/log/version-1/respcheck.log");

#[test]
fn a_log_of_version_1_still_opens() {
    insta::assert_snapshot!(
        Store::open(0, Memory::holding(LOG, SAMPLE)).unwrap().view().join("\n")
    );
}

#[test]
fn a_log_of_another_version_is_refused() {
    let mut bytes = SAMPLE.to_vec();
    bytes[8] = 2;
    let checksum = crc_fast::crc32_iscsi(&bytes[..16]);
    bytes[16..20].copy_from_slice(&checksum.to_le_bytes());
    assert!(matches!(Store::open(0, Memory::holding(LOG, &bytes)), Err(Error::Version(2))));
}
