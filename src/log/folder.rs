//! A real folder as a [`Disk`].
#![allow(clippy::disallowed_methods, reason = "this is where the log meets the system")]

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::Disk;

pub struct Folder {
    path: PathBuf,
    /// Locked for as long as it is open.
    folder: File,
    files: BTreeMap<String, File>,
}

impl Folder {
    /// Creates the folder if need be, and takes it for this process alone.
    pub fn lock(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let missing = path.ancestors().take_while(|ancestor| !ancestor.exists()).count();
        fs::create_dir_all(&path)?;
        for parent in path.ancestors().skip(1).take(missing) {
            File::open(parent)?.sync_all()?;
        }
        let folder = File::open(&path)?;
        folder.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another server is using it"),
            TryLockError::Error(error) => error,
        })?;
        Ok(Folder { path, folder, files: BTreeMap::new() })
    }

    fn open(&self, name: &str, create: bool) -> io::Result<File> {
        OpenOptions::new()
            .read(true)
            .append(true)
            .create(create)
            .mode(0o600)
            .open(self.path.join(name))
    }

    fn file(&mut self, name: &str) -> io::Result<&File> {
        if !self.files.contains_key(name) {
            self.files.insert(name.into(), self.open(name, false)?);
        }
        Ok(&self.files[name])
    }
}

impl Disk for Folder {
    fn size(&mut self, name: &str) -> io::Result<Option<u64>> {
        match self.file(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Ok(Some(file?.metadata()?.len())),
        }
    }

    fn read(&mut self, name: &str, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.file(name)?.read_at(buffer, offset)
    }

    fn create(&mut self, name: &str) -> io::Result<()> {
        self.files.insert(name.into(), self.open(name, true)?);
        self.truncate(name, 0)
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<usize> {
        self.file(name)?.write(bytes)
    }

    fn truncate(&mut self, name: &str, size: u64) -> io::Result<()> {
        self.file(name)?.set_len(size)
    }

    fn sync(&mut self, name: &str) -> io::Result<()> {
        self.file(name)?.sync_data()
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path.join(from), self.path.join(to))?;
        let replaced = self.files.remove(to);
        if let Some(file) = self.files.remove(from) {
            self.files.insert(to.into(), file);
        }
        // Closing the replaced file frees its blocks, which takes long. Without a thread, it closes here.
        _ = std::thread::Builder::new().spawn(|| drop(replaced));
        Ok(())
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        self.files.remove(name);
        fs::remove_file(self.path.join(name))
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        self.folder.sync_all()
    }
}
