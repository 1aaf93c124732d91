//! Writes, compactions, restarts and damage, checked against what the server showed before.

use respcheck::internals::log::{Error, LOG};

use super::memory::Memory;
use super::store::Store;

/// In each, `#` stands for one digit and `%` for another.
pub const WRITES: &[&str] = &[
    "SET s# v% PX 1%",
    "SET s# 1%",
    "INCRBYFLOAT s# 0.%",
    "APPEND s# %",
    "PFADD p# a% b% c%; PFCOUNT p#",
    "CONFIG SET hll-sparse-max-bytes 2% set-max-listpack-entries % hash-max-listpack-entries %",
    "RPUSH l# a% b c",
    "MULTI; BLMOVE l# l% LEFT RIGHT 0; EXEC",
    "SADD t# a% b% c% %",
    "SPOP t# 2",
    "SUNIONSTORE t% t# t%",
    "SORT t# BY nosort GET s* STORE l%",
    "HSET h# a% 1 b 2; HPEXPIRE h# 1% FIELDS 1 a%",
    "HINCRBY h# a% 1",
    "ZADD z# 0.% a% 1e1% b",
    "ZUNIONSTORE z% 3 z# z% t#",
    "XADD x# MAXLEN ~ 2 * f %; XGROUP CREATE x# g 0",
    "XREADGROUP GROUP g c% COUNT 1 STREAMS x# >",
    "XAUTOCLAIM x# g c% 5 0",
    "XTRIM x# MAXLEN %",
    "PEXPIRE l# 1%; PEXPIRE x% 2#",
    "RENAME t# s%",
    "COPY h# h% DB 1 REPLACE; MOVE z# 1",
    "MULTI; DEL s# l%; SELECT 1; FLUSHDB; SET s# moved; SELECT 0; EXEC",
];

pub enum Op {
    Write {
        command: u8,
        first: u8,
        second: u8,
    },
    /// Moves the clock, perhaps backwards.
    Pass(i8),
    Compact,
    Restart {
        power_loss: bool,
    },
    /// Opens a copy of the log with these bits flipped, or cut short there if there are none.
    Damage {
        place: u16,
        bits: u8,
    },
}

pub fn command(index: usize, first: u8, second: u8) -> String {
    let template = WRITES[index % WRITES.len()];
    template.replace('#', &(first % 3).to_string()).replace('%', &(second % 3).to_string())
}

pub fn run(ops: &[Op]) {
    let disk = Memory::default();
    let mut store = Store::open(0, disk.clone()).unwrap();
    let mut history = vec![store.view()];
    for (op, seed) in ops.iter().zip(1..) {
        let latest = history.last().unwrap();
        match *op {
            Op::Write { command: index, first, second } => {
                store.turn(&command(index.into(), first, second)).unwrap();
            }
            Op::Pass(millis) => {
                store.now += i64::from(millis);
                store.core.tick(store.now);
            }
            Op::Compact => _ = store.turn("BGREWRITEAOF").unwrap(),
            Op::Restart { power_loss } => {
                if power_loss {
                    disk.contents().lose_power();
                }
                store = Store { now: store.now, ..Store::open(seed, disk.clone()).unwrap() };
                assert_eq!(&store.view(), latest);
            }
            Op::Damage { place, bits } => {
                let mut bytes = disk.contents().file(LOG).bytes.clone();
                let place = bytes.len() - 1 - usize::from(place) % bytes.len();
                bytes[place] ^= bits;
                bytes.truncate(if bits == 0 { place } else { usize::MAX });
                let copy = Memory::holding(LOG, &bytes);
                let changes = copy.contents().changes;
                match Store::open(seed, copy.clone()) {
                    Ok(mut opened) if bits == 0 => assert!(history.contains(&opened.view())),
                    Ok(mut opened) => assert_eq!(&opened.view(), latest, "damage was served"),
                    Err(Error::Damaged { offset, .. }) => {
                        assert!(offset <= place as u64 && copy.contents().changes == changes);
                    }
                    Err(other) => panic!("{other}"),
                }
            }
        }
        store.core.validate().unwrap();
        history.push(store.view());
    }
}
