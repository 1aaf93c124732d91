//! What the keyspace hands to the log: the effects of commands, and copies for compaction.
//!
//! A copy proceeds in steps while commands go on. It dumps the keys of all databases in the order of
//! their hashes, and a write command first dumps, out of turn, each key that it looks up and the copy
//! has not reached. So a command's keys are always in the copy before its effect is added to it.

use std::collections::BTreeSet;
use std::mem;

use super::{DATABASES, Keyspace};
use crate::engine::journal::{Dump, Effects};

#[derive(Default)]
pub struct Recording {
    /// The effects not yet taken, if anyone takes them.
    effects: Option<Effects>,
    copy: Option<Copy>,
    /// The running command may write; has written; has stated its own effects.
    writing: bool,
    pub(super) dirty: bool,
    stated: bool,
}

#[derive(Default)]
struct Copy {
    effects: Effects,
    /// Every key with a lower hash has been dumped.
    reached: u128,
    /// The keys beyond that which have been dumped too, in all databases.
    early: BTreeSet<(u64, Box<[u8]>)>,
}

impl Recording {
    #[inline]
    pub(super) fn is_copying(&self) -> bool {
        self.copy.is_some() && self.writing
    }

    /// Adds to the log, and to the copy if there is one.
    #[inline]
    fn add(&mut self, write: impl FnOnce(&mut Effects)) {
        let Some(effects) = &mut self.effects else { return };
        let start = effects.0.len();
        write(effects);
        if let Some(copy) = &mut self.copy {
            copy.effects.0.extend_from_slice(&effects.0[start..]);
        }
    }

    /// Adds a command at whose replay nothing is due.
    pub(super) fn push_timeless(&mut self, db: usize, argv: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.add(|effects| Dump { effects, db }.command(argv));
    }
}

impl Keyspace {
    /// Logs this command instead of the running one, whose effect depends on chance or layout. It may
    /// be called several times, and reads nothing of `argv` when there is no log.
    #[inline]
    pub fn record(&mut self, argv: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.recording.stated = true;
        self.recording.add(|effects| effects.push(self.now, self.selected, argv));
    }

    /// Logs the key's whole present value instead of the running command.
    pub fn record_value(&mut self, key: &[u8]) {
        self.record([b"DEL", key]);
        let (db, items) = (self.selected, &self.databases[self.selected].items);
        self.recording.add(|effects| {
            items.get(key).into_iter().for_each(|item| item.dump(&mut Dump { effects, db }));
        });
    }

    /// Whether effects are kept; if not, a command need not gather what it would record.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.recording.effects.is_some()
    }

    #[inline]
    pub(in crate::engine) fn begin_command(&mut self, writes: bool) {
        self.recording.writing = writes;
    }

    #[inline]
    pub(in crate::engine) fn end_command(&mut self, argv: &[&[u8]]) {
        let Recording { writing, dirty, stated, .. } = self.recording;
        debug_assert!(writing || !dirty, "{} wrote, but is no write", argv[0].escape_ascii());
        if dirty && !stated {
            self.record(argv);
        }
        let recording = &mut self.recording;
        (recording.writing, recording.dirty, recording.stated) = (false, false, false);
    }

    pub(in crate::engine) fn record_timeless(
        &mut self,
        argv: impl IntoIterator<Item: AsRef<[u8]>>,
    ) {
        self.recording.push_timeless(self.selected, argv);
    }

    pub(in crate::engine) fn start_recording(&mut self) {
        self.recording.effects = Some(Effects::default());
    }

    /// The effects since they were last cleared. They end at the end of a command or transaction.
    pub fn effects(&mut self) -> Option<&mut Vec<u8>> {
        self.recording.effects.as_mut().map(|effects| &mut effects.0)
    }

    pub(in crate::engine) fn start_copy(&mut self) {
        self.recording.copy = Some(Copy::default());
    }

    pub fn end_copy(&mut self) {
        self.recording.copy = None;
    }

    /// Dumps about so many more bytes. Returns what the copy has gained, and whether it is complete.
    pub fn copy_step(&mut self, bytes: usize) -> (Vec<u8>, bool) {
        let keys = self.total_keys();
        let copy = self.recording.copy.as_mut().expect("a copy was started");
        // Few keys at a time, so that large values do not overshoot the step by much.
        let stride = (1u128 << 64) / (keys as u128 / (bytes as u128 / 4096 + 1).min(32) + 1);
        let goal = copy.effects.0.len() + bytes;
        while let Ok(first) = u64::try_from(copy.reached)
            && copy.effects.0.len() < goal
        {
            copy.reached += stride;
            let last = u64::try_from(copy.reached - 1).unwrap_or(u64::MAX);
            let mut early = BTreeSet::new();
            while copy.early.first().is_some_and(|(hash, _)| *hash <= last) {
                early.extend(copy.early.pop_first().map(|(_, key)| key));
            }
            for (db, database) in self.databases.iter().enumerate() {
                if !database.items.is_empty() {
                    database.items.visit_range(first..=last, |item| {
                        if !early.contains(item.key()) {
                            item.dump(&mut Dump { effects: &mut copy.effects, db });
                        }
                    });
                }
            }
        }
        (mem::take(&mut copy.effects.0), copy.reached > u64::MAX.into())
    }

    #[cold]
    pub(super) fn copy_early(&mut self, hash: u64, key: &[u8]) {
        let Some(copy) = &mut self.recording.copy else { return };
        if u128::from(hash) >= copy.reached && copy.early.insert((hash, key.into())) {
            for db in 0..DATABASES {
                let items = &self.databases[db].items;
                if let Some(slot) = items.find(hash, key) {
                    items[slot].dump(&mut Dump { effects: &mut copy.effects, db });
                }
            }
        }
    }
}
