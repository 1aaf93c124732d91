//! A disk in memory that can fail, and lose what was not synced.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use respcheck::internals::log::Disk;

#[derive(Clone, Default)]
pub struct File {
    pub bytes: Vec<u8>,
    synced: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Contents {
    files: Vec<File>,
    names: BTreeMap<String, usize>,
    synced_names: BTreeMap<String, usize>,
    /// Changes so far. The one with the number `failing` fails.
    pub changes: usize,
    pub failing: Option<usize>,
}

impl Contents {
    pub fn file(&mut self, name: &str) -> &mut File {
        &mut self.files[self.names[name]]
    }

    pub fn lose_power(&mut self) {
        self.names = self.synced_names.clone();
        self.files.iter_mut().for_each(|file| file.bytes = file.synced.clone());
    }
}

#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Contents>>);

impl Memory {
    pub fn holding(name: &str, bytes: &[u8]) -> Self {
        let mut disk = Memory::default();
        disk.create(name).unwrap();
        disk.contents().file(name).bytes = bytes.to_vec();
        disk
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    fn change<R>(&self, change: impl FnOnce(&mut Contents) -> R) -> io::Result<R> {
        let mut contents = self.contents();
        contents.changes += 1;
        if contents.failing == Some(contents.changes) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        Ok(change(&mut contents))
    }
}

impl Disk for Memory {
    fn size(&mut self, name: &str) -> io::Result<Option<u64>> {
        let contents = self.contents();
        Ok(contents.names.get(name).map(|&file| contents.files[file].bytes.len() as u64))
    }

    fn read(&mut self, name: &str, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut &self.contents().file(name).bytes[offset as usize..], buffer)
    }

    fn create(&mut self, name: &str) -> io::Result<()> {
        self.change(|contents| {
            contents.names.insert(name.into(), contents.files.len());
            contents.files.push(File::default());
        })
    }

    /// Every long write is short.
    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<usize> {
        self.change(|contents| {
            io::Write::write(&mut contents.file(name).bytes, &bytes[..bytes.len().min(200)])
        })?
    }

    fn truncate(&mut self, name: &str, size: u64) -> io::Result<()> {
        self.change(|contents| contents.file(name).bytes.truncate(size as usize))
    }

    fn sync(&mut self, name: &str) -> io::Result<()> {
        self.change(|contents| contents.file(name).synced = contents.file(name).bytes.clone())
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        self.change(|contents| {
            let file = contents.names.remove(from).unwrap();
            contents.names.insert(to.into(), file);
        })
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        self.change(|contents| _ = contents.names.remove(name))
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        self.change(|contents| contents.synced_names = contents.names.clone())
    }
}
