//! A log that was tampered with is refused untouched, or opens as some earlier state: never as one
//! that did not exist.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use arbitrary::{Arbitrary, Unstructured};
use respcheck::internals::log::{Disk, Fsync, LOG, Options};
use respcheck::internals::server::Core;

const WRITES: [&str; 10] = [
    "SET s #",
    "APPEND s #",
    "RPUSH l # #",
    "LPOP l",
    "SADD t #",
    "SPOP t",
    "HSET h # #",
    "ZADD z # #",
    "XADD x * # #",
    "PEXPIRE s 99999#",
];
const READS: &str =
    "GET s\nPTTL s\nLRANGE l 0 -1\nSORT t\nHGETALL h\nZRANGE z 0 -1\nXRANGE x - +\n";
const NOW: i64 = 1_000;

#[derive(Arbitrary)]
struct Input {
    compacts: bool,
    edits: [Option<Edit>; 3],
    turns: Vec<[(u8, u8); 2]>,
}

#[derive(Arbitrary)]
enum Edit {
    Flip { at: u16, bits: u8 },
    Cut { at: u16 },
    Zero { at: u16, length: u8 },
    Copy { from: u16, to: u16, length: u8 },
    Insert { at: u16, bytes: [u8; 24] },
}

pub fn check(data: &[u8]) {
    let Ok(input) = Input::arbitrary_take_rest(Unstructured::new(data)) else { return };
    let disk = Memory::default();
    let options = Options {
        fsync: Fsync::Always,
        compact_from: if input.compacts { 256 } else { u64::MAX },
        compaction_step: 64,
    };
    let mut core = Core::open(1, Box::new(disk.clone()), options).unwrap();
    let mut states = vec![run(&mut core, READS)];
    for turn in input.turns.iter().take(40) {
        let lines = turn.map(|(write, value)| {
            WRITES[usize::from(write) % WRITES.len()].replace('#', &value.to_string()) + "\n"
        });
        run(&mut core, &lines.concat());
        states.push(run(&mut core, READS));
    }
    let written = disk.files().clone();
    input.edits.iter().flatten().for_each(|edit| edit.apply(disk.files().get_mut(LOG).unwrap()));
    let tampered = disk.files().clone();
    match Core::open(2, Box::new(disk.clone()), options) {
        Ok(mut core) if tampered == written => {
            assert_eq!(Some(&run(&mut core, READS)), states.last())
        }
        Ok(mut core) => assert!(states.contains(&run(&mut core, READS)), "damage was served"),
        Err(error) => assert!(tampered != written && *disk.files() == tampered, "{error}"),
    }
}

fn run(core: &mut Core, lines: &str) -> Vec<u8> {
    let client = core.connect();
    core.receive(client, lines.as_bytes(), NOW);
    core.commit(NOW).unwrap();
    let replies = core.output(client).to_vec();
    core.disconnect(client);
    replies
}

impl Edit {
    fn apply(&self, file: &mut Vec<u8>) {
        let size = file.len();
        let place = |at: u16| usize::from(at) % (size + 1);
        match *self {
            Edit::Flip { at, bits } => {
                file.iter_mut().skip(place(at)).take(1).for_each(|byte| *byte ^= bits)
            }
            Edit::Cut { at } => file.truncate(place(at)),
            Edit::Zero { at, length } => {
                file.iter_mut().skip(place(at)).take(length.into()).for_each(|byte| *byte = 0)
            }
            Edit::Copy { from, to, length } => {
                let copied: Vec<u8> =
                    file[place(from)..].iter().copied().take(length.into()).collect();
                file[place(to)..].iter_mut().zip(copied).for_each(|(byte, copy)| *byte = copy);
            }
            Edit::Insert { at, bytes } => drop(file.splice(place(at)..place(at), bytes)),
        }
    }
}

type Files = BTreeMap<String, Vec<u8>>;

/// A disk that never fails.
#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Files>>);

impl Memory {
    fn files(&self) -> std::sync::MutexGuard<'_, Files> {
        self.0.lock().unwrap()
    }

    fn with<T>(&self, name: &str, act: impl FnOnce(&mut Vec<u8>) -> T) -> io::Result<T> {
        self.files().get_mut(name).map(act).ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Disk for Memory {
    fn size(&mut self, name: &str) -> io::Result<Option<u64>> {
        Ok(self.with(name, |file| file.len() as u64).ok())
    }

    fn read(&mut self, name: &str, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.with(name, |file| {
            io::Read::read(&mut file.get(offset as usize..).unwrap_or_default(), buffer)
        })?
    }

    fn create(&mut self, name: &str) -> io::Result<()> {
        self.files().insert(name.into(), Vec::new());
        Ok(())
    }

    fn append(&mut self, name: &str, bytes: &[u8]) -> io::Result<usize> {
        self.with(name, |file| io::Write::write(file, bytes))?
    }

    fn truncate(&mut self, name: &str, size: u64) -> io::Result<()> {
        self.with(name, |file| file.truncate(size as usize))
    }

    fn sync(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn rename(&mut self, from: &str, to: &str) -> io::Result<()> {
        let file = self.files().remove(from).ok_or(io::ErrorKind::NotFound)?;
        self.files().insert(to.into(), file);
        Ok(())
    }

    fn remove(&mut self, name: &str) -> io::Result<()> {
        self.files().remove(name);
        Ok(())
    }

    fn sync_folder(&mut self) -> io::Result<()> {
        Ok(())
    }
}
