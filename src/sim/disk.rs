//! A folder in memory that keeps what the system shows apart from what a power loss would leave.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::check::generate::Choices;
use crate::check::incident::{DiskFault, Ending};
use crate::log::{self, Disk};

#[derive(Default)]
struct File {
    /// What reads see.
    cached: Vec<u8>,
    durable: Vec<u8>,
    /// The system holds the bytes before this offset to be synced.
    clean: usize,
}

/// Names, each with the index of its file.
type Folder = BTreeMap<String, usize>;

#[derive(Default)]
pub struct Drive {
    files: Vec<File>,
    folder: Folder,
    /// The folder before each change since it was last synced, oldest first.
    earlier: Vec<Folder>,
    /// Faults to come, each with the operations that pass before it and its seed.
    pub armed: VecDeque<(DiskFault, u32, u64)>,
    /// A fault has ended the process, so nothing more that it does reaches the disk.
    pub ended: Option<(Ending, u64)>,
    /// How many more writes find no room.
    full_for: usize,
    /// An operation has failed since the process started.
    pub failed: bool,
    /// The faults that have struck since this was last emptied.
    pub struck: Vec<&'static str>,
    /// How many operations have changed anything.
    pub changes: u64,
}

/// The server's handle and the simulation's, on the same drive.
#[derive(Clone, Default)]
pub struct SimulatedDisk(Arc<Mutex<Drive>>);

impl SimulatedDisk {
    pub fn drive(&self) -> MutexGuard<'_, Drive> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Read,
    Append,
    Sync,
    Other,
}

impl Drive {
    pub fn start_process(&mut self) {
        (self.ended, self.failed, self.full_for) = (None, false, 0);
    }

    /// Makes the disk sound, and gives the faults that were to come.
    pub fn disarm(&mut self) -> VecDeque<(DiskFault, u32, u64)> {
        self.full_for = 0;
        std::mem::take(&mut self.armed)
    }

    pub fn is_compacting(&self) -> bool {
        self.folder.contains_key(log::NEW_LOG)
    }

    /// Flips a bit of the log. Doing it again with the same seed mends it.
    pub fn flip_bit(&mut self, seed: u64) {
        let Ok(file) = self.file(log::LOG) else { return };
        let bit = Choices::seeded(seed, 0).below(8 * file.cached.len());
        for bytes in [&mut file.cached, &mut file.durable] {
            bytes.get_mut(bit / 8).into_iter().for_each(|byte| *byte ^= 1 << (bit % 8));
        }
    }

    /// Leaves what was synced, and any part of what was not.
    pub fn lose_power(&mut self, seed: u64) {
        let mut choices = Choices::seeded(seed, 1);
        if let Some(earlier) = self.earlier.get(choices.below(self.earlier.len() + 1)) {
            let renamed = earlier.get(log::LOG) != self.folder.get(log::LOG);
            self.struck.extend(renamed.then_some("lost rename"));
            self.folder = earlier.clone();
        }
        self.earlier.clear();
        for &index in self.folder.values() {
            self.struck.extend(self.files[index].lose_power(&mut choices));
        }
    }

    fn file(&mut self, name: &str) -> io::Result<&mut File> {
        Ok(&mut self.files[*self.folder.get(name).ok_or(io::ErrorKind::NotFound)?])
    }

    fn change_folder(&mut self) -> &mut Folder {
        self.earlier.push(self.folder.clone());
        &mut self.folder
    }

    /// Counts an operation, and gives the fault that strikes it. A crash before an append still
    /// lets a part of it through.
    fn begin(&mut self, operation: Operation) -> io::Result<Option<(DiskFault, u64)>> {
        if self.ended.is_some() {
            return Err(io::Error::other("the process has ended"));
        }
        self.changes += u64::from(operation != Operation::Read);
        let Some((fault, countdown, seed)) = self.armed.front_mut() else { return Ok(None) };
        let (fault, seed) = (*fault, *seed);
        let applies = match fault {
            DiskFault::Kill | DiskFault::PowerLoss => operation != Operation::Read,
            DiskFault::ShortWrite | DiskFault::Full => operation == Operation::Append,
            DiskFault::FailedSync => operation == Operation::Sync,
        };
        if *countdown > 0 || !applies {
            *countdown = countdown.saturating_sub((operation != Operation::Read).into());
            return Ok(None);
        }
        self.armed.pop_front();
        self.failed |= fault != DiskFault::ShortWrite;
        match fault {
            DiskFault::Kill => self.ended = Some((Ending::Kill, seed)),
            DiskFault::PowerLoss => self.ended = Some((Ending::PowerLoss, seed)),
            DiskFault::ShortWrite => self.struck.push("short write"),
            DiskFault::Full => self.struck.push("full disk"),
            DiskFault::FailedSync => self.struck.push("failed fsync"),
        }
        match self.ended {
            Some(_) if operation != Operation::Append => {
                Err(io::Error::other("the process has ended"))
            }
            _ => Ok(Some((fault, seed))),
        }
    }
}

impl File {
    fn sync(&mut self) {
        self.durable.resize(self.clean, 0);
        self.durable.extend_from_slice(&self.cached[self.clean..]);
        self.clean = self.cached.len();
    }

    /// As Linux does, it gives up on the bytes yet goes on showing them: no later sync writes them.
    fn fail_to_sync(&mut self) {
        self.durable.truncate(self.clean);
        self.clean = self.cached.len();
    }

    fn lose_power(&mut self, choices: &mut Choices) -> Option<&'static str> {
        let dirty = self.cached.len() - self.clean;
        let fault =
            choices.pick(&[Some("lost write"), Some("torn write"), Some("reordered writes"), None]);
        let old = self.durable.clone();
        match fault {
            Some("lost write") => {}
            Some("torn write") => {
                self.cached.truncate(self.clean + choices.below(dirty));
                self.sync();
            }
            Some(_) => {
                let (start, sector) = (self.clean, choices.pick(&[8, 32, 512]));
                self.sync();
                for first in
                    (start..self.durable.len()).step_by(sector).filter(|_| choices.chance(40))
                {
                    for offset in first..self.durable.len().min(first + sector) {
                        self.durable[offset] = old.get(offset).copied().unwrap_or(0);
                    }
                }
            }
            None => self.sync(),
        }
        (self.cached, self.clean) = (self.durable.clone(), self.durable.len());
        fault.filter(|_| dirty > 0)
    }
}

impl Disk for SimulatedDisk {
    fn size(&mut self, name: &str) -> io::Result<Option<u64>> {
        let mut drive = self.drive();
        drive.begin(Operation::Read)?;
        Ok(drive.file(name).ok().map(|file| file.cached.len() as u64))
    }

    fn read(&mut self, name: &str, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut drive = self.drive();
        drive.begin(Operation::Read)?;
        io::Read::read(
            &mut drive.file(name)?.cached.get(offset as usize..).unwrap_or_default(),
            buffer,
        )
    }

    fn create(&mut self, name: &str) -> io::Result<()> {
        let mut drive = self.drive();
        drive.begin(Operation::Other)?;
        drive.files.push(File::default());
        let index = drive.files.len() - 1;
        drive.change_folder().insert(name.into(), index);
        Ok(())
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<usize> {
        let mut drive = self.drive();
        let fault = drive.begin(Operation::Append)?;
        if drive.full_for > 0 {
            drive.full_for -= 1;
            return Err(io::ErrorKind::StorageFull.into());
        }
        let mut count = bytes.len();
        if let Some((fault, seed)) = fault {
            let mut choices = Choices::seeded(seed, 2);
            count = count.min(1 + choices.below(count));
            drive.full_for = if fault == DiskFault::Full { 1 + choices.below(3) } else { 0 };
        }
        drive.file(name)?.cached.extend_from_slice(&bytes[..count]);
        if drive.ended.is_some() {
            Err(io::Error::other("the process has ended"))
        } else {
            Ok(count)
        }
    }

    fn truncate(&mut self, name: &str, size: u64) -> io::Result<()> {
        let mut drive = self.drive();
        drive.begin(Operation::Other)?;
        let file = drive.file(name)?;
        file.cached.resize(size as usize, 0);
        file.clean = file.clean.min(size as usize);
        Ok(())
    }

    fn sync(&mut self, name: &str) -> io::Result<()> {
        let mut drive = self.drive();
        if drive.begin(Operation::Sync)?.is_some() {
            drive.file(name)?.fail_to_sync();
            return Err(io::Error::other("fsync failed"));
        }
        drive.file(name).map(File::sync)
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let mut drive = self.drive();
        drive.begin(Operation::Other)?;
        let index = drive.change_folder().remove(from).ok_or(io::ErrorKind::NotFound)?;
        drive.folder.insert(to.into(), index);
        Ok(())
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        let mut drive = self.drive();
        drive.begin(Operation::Other)?;
        drive.change_folder().remove(name).map(drop).ok_or(io::ErrorKind::NotFound.into())
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        let mut drive = self.drive();
        if drive.begin(Operation::Sync)?.is_some() {
            return Err(io::Error::other("fsync failed"));
        }
        drive.earlier.clear();
        Ok(())
    }
}
