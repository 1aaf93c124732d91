//! A log file that is being written.

use std::io::{self, Write};

use super::disk::Stream;
use super::format::{COPIED, FRAME, Frame, HEADER, Header, VERSION};
use super::{Disk, LOG, NEW_LOG};

/// Effects up to this size are joined to their frame, to save a system call.
const JOINED: usize = 64 << 10;

pub struct LogFile {
    pub name: &'static str,
    pub salt: u32,
    pub size: u64,
    /// How much of it is safe from a power loss.
    pub synced: u64,
}

impl LogFile {
    /// Starts a file that is to replace the log.
    pub fn create(disk: &mut dyn Disk, salt: u32) -> io::Result<Self> {
        let name = NEW_LOG;
        disk.create(name)?;
        Stream { disk, name, offset: 0 }.write_all(&Header { version: VERSION, salt }.encode())?;
        Ok(LogFile { name, salt, size: HEADER as u64, synced: 0 })
    }

    /// Cuts a recovered log back to what is synced, and makes it ready for more.
    pub fn resume(mut self, disk: &mut dyn Disk) -> io::Result<Self> {
        self.size = self.synced;
        disk.truncate(self.name, self.size)?;
        self.sync(disk)?;
        self.append(disk, &[])?;
        if disk.size(NEW_LOG)?.is_some() {
            disk.remove(NEW_LOG)?;
        }
        // A killed process may have left the rename of this file unsynced.
        disk.sync_folder()?;
        Ok(self)
    }

    /// Adds a frame. One without effects is a seal: it only vouches for what has been synced.
    pub fn append(&mut self, disk: &mut dyn Disk, effects: &[u8]) -> io::Result<()> {
        self.append_frame(disk, effects, self.synced)
    }

    pub fn append_copied(&mut self, disk: &mut dyn Disk, effects: &[u8]) -> io::Result<()> {
        self.append_frame(disk, effects, COPIED)
    }

    fn append_frame(&mut self, disk: &mut dyn Disk, effects: &[u8], synced: u64) -> io::Result<()> {
        let frame = Frame::new(effects, synced).encode(self.salt, self.size);
        let (joined, rest) = effects.split_at(effects.len().min(JOINED));
        let mut stream = Stream { disk, name: self.name, offset: 0 };
        stream.write_all(&[&frame, joined].concat())?;
        stream.write_all(rest)?;
        self.size += (FRAME + effects.len()) as u64;
        Ok(())
    }

    pub fn sync(&mut self, disk: &mut dyn Disk) -> io::Result<()> {
        disk.sync(self.name)?;
        self.synced = self.size;
        Ok(())
    }

    /// Seals a new file and syncs it. It is then ready to take the log's name.
    pub fn finish(&mut self, disk: &mut dyn Disk) -> io::Result<()> {
        self.append_frame(disk, &[], self.size)?;
        self.sync(disk)
    }

    pub fn install(&mut self, disk: &mut dyn Disk) -> io::Result<()> {
        disk.rename(self.name, LOG)?;
        self.name = LOG;
        disk.sync_folder()
    }
}
