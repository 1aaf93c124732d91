//! Writes, compactions, restarts and damage, checked against what the server showed before.

use arbitrary::Arbitrary;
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

#[derive(Arbitrary)]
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
    /// Opens a damaged copy of the log.
    Damage(Vec<Damage>),
}

/// Places count back from the file's last byte.
#[derive(Arbitrary)]
pub enum Damage {
    Flip { at: u16, bits: u8 },
    Cut { at: u16 },
    Zero { at: u16, length: u8 },
    Copy { from: u16, to: u16, length: u8 },
    Insert { at: u16, bytes: [u8; 24] },
}

impl Damage {
    fn apply(&self, file: &mut Vec<u8>) {
        let Some(last) = file.len().checked_sub(1) else { return };
        let place = |at: u16| last - usize::from(at) % (last + 1);
        match *self {
            Damage::Flip { at, bits } => file[place(at)] ^= bits,
            Damage::Cut { at } => file.truncate(place(at)),
            Damage::Zero { at, length } => {
                file[place(at)..].iter_mut().take(length.into()).for_each(|byte| *byte = 0)
            }
            Damage::Copy { from, to, length } => {
                let copied =
                    Vec::from_iter(file[place(from)..].iter().copied().take(length.into()));
                file[place(to)..].iter_mut().zip(copied).for_each(|(byte, copy)| *byte = copy);
            }
            Damage::Insert { at, bytes } => drop(file.splice(place(at)..place(at), bytes)),
        }
    }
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
            Op::Damage(ref damages) => {
                let written = disk.contents().file(LOG).bytes.clone();
                let mut bytes = written.clone();
                damages.iter().for_each(|damage| damage.apply(&mut bytes));
                let intact = bytes.iter().zip(&written).take_while(|(a, b)| a == b).count();
                // Damage that takes the last seal with it cannot be told from a torn write.
                let loses_nothing =
                    bytes == written || matches!(damages[..], [Damage::Flip { .. }]);
                let copy = Memory::holding(LOG, &bytes);
                let changes = copy.contents().changes;
                match Store::open(seed, copy.clone()) {
                    Ok(mut opened) if loses_nothing => {
                        assert_eq!(&opened.view(), latest, "damage was served")
                    }
                    Ok(mut opened) => {
                        assert!(history.contains(&opened.view()), "damage was served")
                    }
                    Err(Error::Damaged { offset, .. }) if bytes != written => {
                        assert!(offset <= intact as u64 && copy.contents().changes == changes);
                    }
                    Err(other) => panic!("{other}"),
                }
            }
        }
        store.core.validate().unwrap();
        history.push(store.view());
    }
}
