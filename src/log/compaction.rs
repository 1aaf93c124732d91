//! Keeps the log near the size of the live data, by writing a new one in steps and switching to it.

use std::io;

use super::file::LogFile;
use super::{Disk, LOG, Log, NEW_LOG};
use crate::engine::Engine;

/// The new file is synced every so many steps, so that no one sync has much to do.
const STEPS_PER_SYNC: u64 = 8;

/// The log's size and the number of keys when the last compaction ended.
#[derive(Default)]
pub struct Baseline {
    size: u64,
    keys: usize,
}

impl Baseline {
    /// About what a compaction would leave, had the data only shrunk since.
    fn scaled_to(&self, keys: usize) -> u64 {
        let share = (keys.min(self.keys) + 1) as u128;
        (u128::from(self.size) * share / (self.keys + 1) as u128) as u64
    }
}

/// Makes all that the engine holds the log, in one go.
pub fn write_anew(disk: &mut dyn Disk, engine: &mut Engine) -> io::Result<LogFile> {
    let mut new = LogFile::create(disk, engine.config.hasher.hash(LOG.as_bytes()) as u32)?;
    engine.start_copy();
    let mut complete = false;
    while !complete {
        let effects;
        (effects, complete) = engine.keyspace.copy_step(1 << 20);
        new.append_copied(disk, &effects)?;
    }
    engine.keyspace.end_copy();
    new.finish(disk)?;
    new.install(disk)?;
    Ok(new)
}

impl Log {
    /// Does one step, if a compaction is under way or due. All effects must have been written; there
    /// were `written` bytes of them in this turn.
    pub fn compact(&mut self, engine: &mut Engine, written: usize) -> io::Result<()> {
        engine.status.log.compacting |= self.file.size > self.options.compact_from
            && self.file.size > 2 * self.baseline.scaled_to(engine.keyspace.total_keys());
        if !engine.status.log.compacting {
            return Ok(());
        }
        match self.copy_step(engine, written) {
            Ok(None) => return Ok(()),
            Ok(Some(mut new)) => {
                // Past this point it is not known which file a restart would find, so a fault is fatal.
                new.install(&mut *self.disk)?;
                (self.file, self.sync_due) = (new, None);
                engine.status.log.compactions += 1;
            }
            Err(error) => {
                self.notices.push(format!("gave up compacting {LOG} for now: {error}"));
                _ = self.disk.remove(NEW_LOG);
            }
        }
        engine.keyspace.end_copy();
        engine.status.log.compacting = false;
        self.baseline = Baseline { size: self.file.size, keys: engine.keyspace.total_keys() };
        Ok(())
    }

    /// Returns the new file once it is complete and synced.
    fn copy_step(&mut self, engine: &mut Engine, written: usize) -> io::Result<Option<LogFile>> {
        let disk = &mut *self.disk;
        let mut new = match self.new_file.take() {
            Some(new) => new,
            None => {
                engine.start_copy();
                LogFile::create(disk, self.file.salt.wrapping_add(1))?
            }
        };
        // Outrunning the clients bounds what the new file gains besides the copy.
        let step = self.options.compaction_step.max(2 * written);
        let (effects, complete) = engine.keyspace.copy_step(step);
        new.append_copied(disk, &effects)?;
        if complete {
            new.finish(disk)?;
            return Ok(Some(new));
        }
        if new.size - new.synced >= STEPS_PER_SYNC * self.options.compaction_step as u64 {
            new.sync(disk)?;
        }
        self.new_file = Some(new);
        Ok(None)
    }
}
