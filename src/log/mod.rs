//! The append-only log. All effects of a loop turn go into one checksummed frame, so a command or a
//! transaction is there wholly or not at all.

mod compaction;
mod disk;
mod file;
mod folder;
pub mod format;
mod recovery;

use std::io;

pub use disk::Disk;
pub use folder::Folder;

use crate::engine::Engine;
use compaction::Baseline;
use file::LogFile;
use recovery::Recovered;

pub const LOG: &str = "respcheck.log";
/// A log in the making. A restart ignores it.
pub const NEW_LOG: &str = "respcheck.log.new";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fsync {
    /// No reply is sent before the writes that it could reveal are synced.
    Always,
    /// Writes reach the system before their replies, and the disk within a second.
    EverySecond,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub fsync: Fsync,
    /// A smaller log is not worth compacting.
    pub compact_from: u64,
    /// About how many bytes a compaction copies between two loop turns.
    pub compaction_step: usize,
}

impl Default for Options {
    fn default() -> Self {
        Options { fsync: Fsync::Always, compact_from: 4 << 20, compaction_step: 128 << 10 }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read or write {LOG}")]
    Io(#[from] io::Error),
    #[error("{LOG} is damaged at offset {offset}: {fault}")]
    Damaged { offset: u64, fault: &'static str },
    #[error("{LOG} has format version {0}, and this program reads only {known}", known = format::VERSION)]
    Version(u32),
}

pub struct Log {
    disk: Box<dyn Disk + Send>,
    options: Options,
    file: LogFile,
    /// The second within which writes that are not yet synced must be.
    sync_due: Option<std::ops::Range<i64>>,
    new_file: Option<LogFile>,
    baseline: Baseline,
    failed: bool,
    /// What the operator should hear of.
    pub notices: Vec<String>,
}

impl Log {
    /// Fills a new engine from the folder's log, or starts a log there.
    pub fn open(
        mut disk: Box<dyn Disk + Send>,
        options: Options,
        engine: &mut Engine,
    ) -> Result<Log, Error> {
        let mut notices = Vec::new();
        let file = match disk.size(LOG)? {
            Some(size) => {
                let Recovered { file, effects_end } = recovery::replay(&mut *disk, size, engine)?;
                if let (torn @ 1.., offset) = (size - file.size, file.size) {
                    notices.push(format!(
                        "dropped a torn tail of {torn} bytes at offset {offset} of {LOG}"
                    ));
                }
                // After a failed fsync, the system may show bytes that it will never write, whatever
                // later syncs say. So a log is only ever continued from where a seal vouches for it.
                (effects_end <= file.synced).then(|| file.resume(&mut *disk)).transpose()?
            }
            None => None,
        };
        engine.start_recording();
        let file = file.map_or_else(|| compaction::write_anew(&mut *disk, engine), Ok)?;
        let baseline = Baseline::default();
        Ok(Log {
            disk,
            options,
            file,
            sync_due: None,
            new_file: None,
            baseline,
            failed: false,
            notices,
        })
    }

    /// Writes the engine's effects, syncs them if it is time, and does a step of compaction. After an
    /// error, it is not known what the disk holds, and every further call fails.
    pub fn commit(&mut self, engine: &mut Engine, now: i64) -> Result<(), Error> {
        self.guarded(|log| {
            let written = log.write(engine, now)?;
            let is_due = log.sync_due.as_ref().is_some_and(|second| !second.contains(&now));
            if is_due || log.options.fsync == Fsync::Always {
                log.sync()?;
            }
            log.compact(engine, written)?;
            engine.status.log.size = log.file.size;
            Ok(())
        })
    }

    /// Syncs everything, the last seal included.
    pub fn close(&mut self, engine: &mut Engine, now: i64) -> Result<(), Error> {
        self.guarded(|log| {
            log.write(engine, now)?;
            log.sync()?;
            if log.new_file.take().is_some() {
                log.disk.remove(NEW_LOG)?;
            }
            log.file.sync(&mut *log.disk)
        })
    }

    /// When `commit` has work to do even without new effects.
    pub fn next_alarm(&self, now: i64) -> i64 {
        match (&self.new_file, &self.sync_due) {
            (Some(_), _) => now,
            (None, Some(second)) => second.end,
            (None, None) => i64::MAX,
        }
    }

    fn guarded(&mut self, act: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<(), Error> {
        if self.failed {
            return Err(io::Error::other("an earlier write failed").into());
        }
        Ok(act(self).inspect_err(|_| self.failed = true)?)
    }

    fn write(&mut self, engine: &mut Engine, now: i64) -> io::Result<usize> {
        let effects = engine.keyspace.effects().expect("the engine records");
        let written = effects.len();
        if written > 0 {
            self.file.append(&mut *self.disk, effects)?;
            self.sync_due.get_or_insert(now..now + 1000);
            effects.clear();
            effects.shrink_to(1 << 20);
        }
        Ok(written)
    }

    fn sync(&mut self) -> io::Result<()> {
        if self.sync_due.take().is_some() {
            self.file.sync(&mut *self.disk)?;
            // Without a seal, damage to the last frame could not be told from a torn write.
            self.file.append(&mut *self.disk, &[])?;
        }
        Ok(())
    }
}
