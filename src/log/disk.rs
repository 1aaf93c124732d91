//! What the log needs of a file system.

use std::io::{self, Read};

/// One folder. After a power loss, a file holds at least what it held at its last [`Disk::sync`], and
/// the folder at least the names that it had at the last [`Disk::sync_folder`].
pub trait Disk {
    /// `None` if there is no such file.
    fn size(&mut self, name: &str) -> io::Result<Option<u64>>;

    /// Returns how many bytes it read: 0 only at the end of the file.
    fn read(&mut self, name: &str, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Makes an empty file, in place of any of that name.
    fn create(&mut self, name: &str) -> io::Result<()>;

    /// Returns how many of the bytes it wrote.
    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<usize>;

    fn truncate(&mut self, name: &str, size: u64) -> io::Result<()>;

    fn sync(&mut self, name: &str) -> io::Result<()>;

    /// Replaces `to` in one step.
    fn rename(&mut self, from: &str, to: &str) -> io::Result<()>;

    fn remove(&mut self, name: &str) -> io::Result<()>;

    fn sync_folder(&mut self) -> io::Result<()>;
}

/// A file on a disk, as a std reader and writer.
pub(super) struct Stream<'a> {
    pub disk: &'a mut dyn Disk,
    pub name: &'a str,
    /// Where the next read starts. Writes go to the end.
    pub offset: u64,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.disk.read(self.name, self.offset, buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl io::Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.append(self.name, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
