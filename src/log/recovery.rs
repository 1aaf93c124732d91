//! Reading a log back. Nothing here changes the disk.

use std::io::{self, BufRead, BufReader, Read};

use super::disk::Stream;
use super::file::LogFile;
use super::format::{COPIED, FRAME, Frame, HEADER, Header, VERSION};
use super::{Disk, Error, LOG};
use crate::engine::Engine;

fn reader(disk: &mut dyn Disk, offset: u64, size: u64) -> impl BufRead {
    BufReader::with_capacity(
        (size - offset).min(256 << 10) as usize,
        Stream { disk, name: LOG, offset },
    )
}

pub struct Recovered {
    /// It ends after the last whole frame, and is synced as far as a frame vouches.
    pub file: LogFile,
    /// Where the last frame with effects ends.
    pub effects_end: u64,
}

/// Replays every whole frame.
pub fn replay(disk: &mut dyn Disk, size: u64, engine: &mut Engine) -> Result<Recovered, Error> {
    let damaged = |offset, fault| Error::Damaged { offset, fault };
    let mut input = reader(disk, 0, size);
    let header = read_array(&mut input)?.as_ref().and_then(Header::decode);
    let Header { version, salt } = header.ok_or(damaged(0, "the header is not that of a log"))?;
    if version != VERSION {
        return Err(Error::Version(version));
    }

    let (mut offset, mut synced, mut in_copy) = (HEADER as u64, HEADER as u64, true);
    let (mut effects, mut effects_end) = (Vec::new(), 0);
    while let Some(bytes) = read_array(&mut input)?
        && let Some(frame) = Frame::decode(&bytes, salt, offset)
        && offset + FRAME as u64 + frame.length <= size
    {
        effects.resize(frame.length as usize, 0);
        input.read_exact(&mut effects)?;
        if !frame.holds(&effects) {
            break;
        }
        engine.replay(&effects).ok_or(damaged(offset, "a frame holds an unknown effect"))?;
        offset += FRAME as u64 + frame.length;
        if frame.length > 0 {
            effects_end = offset;
        }
        synced = match (in_copy, frame.synced) {
            (true, _) => offset,
            (false, vouched) => synced.max(vouched.min(offset)),
        };
        in_copy = frame.synced == COPIED;
    }
    drop(input);

    if in_copy || is_vouched_for(disk, offset, size, salt)? {
        return Err(damaged(offset, "a frame that had been synced is broken"));
    }
    Ok(Recovered { file: LogFile { name: LOG, salt, size: offset, synced }, effects_end })
}

/// Whether a later frame says that the bytes at `broken` had been synced.
fn is_vouched_for(disk: &mut dyn Disk, broken: u64, size: u64, salt: u32) -> io::Result<bool> {
    let mut input = reader(disk, broken, size);
    let Some(mut window) = read_array::<FRAME>(&mut input)? else { return Ok(false) };
    for (offset, byte) in (broken + 1..).zip(input.bytes()) {
        window.copy_within(1.., 0);
        window[FRAME - 1] = byte?;
        if Frame::decode(&window, salt, offset).is_some_and(|frame| frame.synced > broken) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<Option<[u8; N]>> {
    let mut bytes = [0; N];
    match input.read_exact(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        other => other.map(|()| Some(bytes)),
    }
}
