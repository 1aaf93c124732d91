//! The real server, each time with one mistake in how it uses the disk or keeps its waiters.

use std::cell::Cell;
use std::io;

use respcheck::internals::engine::journal::Effect;
use respcheck::internals::log::format::{FRAME, Frame, HEADER, Header};
use respcheck::internals::log::{self, Disk, Fsync, LOG, Options};
use respcheck::internals::server::{ClientId, Core};
use respcheck::internals::sim::Server;

type AnyDisk = Box<dyn Disk + Send>;

/// Promises that every reply is durable, and syncs once a second.
#[derive(Clone, Copy)]
pub struct RepliesBeforeFsync;

impl Server for RepliesBeforeFsync {
    fn open(&self, seed: u64, disk: AnyDisk, options: Options) -> Result<Core, log::Error> {
        Core::open(seed, disk, Options { fsync: Fsync::EverySecond, ..options })
    }
}

/// Syncs the folder when it starts, but not after a compaction's rename.
#[derive(Clone, Copy)]
pub struct SkipsFolderSync;

impl Server for SkipsFolderSync {
    fn open(&self, seed: u64, disk: AnyDisk, options: Options) -> Result<Core, log::Error> {
        Core::open(seed, Box::new(Misused { disk, folder_syncs: 1, splits: false }), options)
    }
}

/// Makes the first of a transaction's effects durable on its own, before the others.
#[derive(Clone, Copy)]
pub struct LogsInTwoPieces;

thread_local! {
    static EXEC_CAME_LAST: Cell<bool> = const { Cell::new(false) };
}

impl Server for LogsInTwoPieces {
    fn receive(&self, core: &mut Core, client: ClientId, bytes: &[u8], now: i64) {
        EXEC_CAME_LAST.set(bytes.ends_with(b"EXEC\r\n"));
        core.receive(client, bytes, now);
    }

    fn open(&self, seed: u64, disk: AnyDisk, options: Options) -> Result<Core, log::Error> {
        Core::open(
            seed,
            Box::new(Misused { disk, folder_syncs: usize::MAX, splits: true }),
            options,
        )
    }
}

/// Takes a client that blocks for ever in BLPOP off the queue of its key.
#[derive(Clone, Copy)]
pub struct ForgetsWaiters;

impl Server for ForgetsWaiters {
    fn receive(&self, core: &mut Core, client: ClientId, bytes: &[u8], now: i64) {
        core.receive(client, bytes, now);
        let waits =
            bytes.windows(5).any(|word| word == b"BLPOP") && bytes.ends_with(b"$1\r\n0\r\n");
        if waits && bytes.starts_with(b"*") && core.unsent_output(client).is_empty() {
            core.disconnect(client);
            assert_eq!(core.connect(), client);
        }
    }
}

struct Misused {
    disk: AnyDisk,
    /// How many more syncs of the folder are carried out.
    folder_syncs: usize,
    splits: bool,
}

impl Misused {
    /// Writes and syncs a frame with just the first effect, then makes room for the whole frame.
    fn write_first_piece(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut header = [0; HEADER];
        self.disk.read(LOG, 0, &mut header)?;
        let salt = Header::decode(&header).expect("the log has a header").salt;
        let offset = self.disk.size(LOG)?.expect("the log exists");
        let Some((frame, effects)) = bytes.split_first_chunk::<FRAME>() else { return Ok(()) };
        let Some(frame) = Frame::decode(frame, salt, offset) else { return Ok(()) };
        let mut rest = effects;
        if Effect::decode(&mut rest).is_none() || rest.is_empty() {
            return Ok(());
        }
        let first = &effects[..effects.len() - rest.len()];
        self.disk.append(
            LOG,
            &[&Frame::new(first, frame.synced).encode(salt, offset), first].concat(),
        )?;
        self.disk.sync(LOG)?;
        self.disk.truncate(LOG, offset)
    }
}

impl Disk for Misused {
    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<usize> {
        if self.splits && name == LOG && EXEC_CAME_LAST.take() {
            self.write_first_piece(bytes)?;
        }
        self.disk.append(name, bytes)
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        let Some(left) = self.folder_syncs.checked_sub(1) else { return Ok(()) };
        self.folder_syncs = left;
        self.disk.sync_folder()
    }

    fn size(&mut self, name: &str) -> io::Result<Option<u64>> {
        self.disk.size(name)
    }

    fn read(&mut self, name: &str, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.disk.read(name, offset, buffer)
    }

    fn create(&mut self, name: &str) -> io::Result<()> {
        self.disk.create(name)
    }

    fn truncate(&mut self, name: &str, size: u64) -> io::Result<()> {
        self.disk.truncate(name, size)
    }

    fn sync(&mut self, name: &str) -> io::Result<()> {
        self.disk.sync(name)
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        self.disk.rename(from, to)
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        self.disk.remove(name)
    }
}
