//! The bytes of a log file. Numbers are little-endian, and checksums are CRC-32C.
//!
//! ```text
//! file   = header, frame, frame, ...
//! header = "respclog", version (u32), salt (u32), checksum of these (u32)
//! frame  = length (u64), synced (u64), checksum of the effects (u32), checksum (u32), effects
//! ```
//!
//! A frame's own checksum also covers the salt and the frame's offset, so that stored data can never
//! pass for a frame. `synced` says how much of the file was safe when the frame was written: that is
//! how damage is told from a write that a crash cut short.

use crc_fast::crc32_iscsi as checksum;

const MAGIC: &[u8; 8] = b"respclog";
pub const VERSION: u32 = 1;
pub const HEADER: usize = 20;
pub const FRAME: usize = 24;

/// The `synced` of a compaction's frames: all is safe, up to and including a later, ordinary frame.
pub const COPIED: u64 = u64::MAX;

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("the field lies inside")
}

pub struct Header {
    pub version: u32,
    pub salt: u32,
}

impl Header {
    pub fn encode(&self) -> Vec<u8> {
        let fields = [&MAGIC[..], &self.version.to_le_bytes(), &self.salt.to_le_bytes()].concat();
        [&fields[..], &checksum(&fields).to_le_bytes()].concat()
    }

    pub fn decode(bytes: &[u8; HEADER]) -> Option<Self> {
        let [version, salt] = [8, 12].map(|at| u32::from_le_bytes(field(bytes, at)));
        Some(Header { version, salt }).filter(|header| header.encode() == bytes)
    }
}

/// What stands before a frame's effects.
pub struct Frame {
    pub length: u64,
    pub synced: u64,
    effects_checksum: u32,
}

impl Frame {
    pub fn new(effects: &[u8], synced: u64) -> Self {
        Frame { length: effects.len() as u64, synced, effects_checksum: checksum(effects) }
    }

    pub fn holds(&self, effects: &[u8]) -> bool {
        checksum(effects) == self.effects_checksum
    }

    pub fn encode(&self, salt: u32, offset: u64) -> [u8; FRAME] {
        let mut bytes = [0; FRAME + 8];
        bytes[..8].copy_from_slice(&self.length.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.synced.to_le_bytes());
        bytes[16..20].copy_from_slice(&self.effects_checksum.to_le_bytes());
        bytes[20..24].copy_from_slice(&salt.to_le_bytes());
        bytes[24..].copy_from_slice(&offset.to_le_bytes());
        let own = checksum(&bytes);
        bytes[20..24].copy_from_slice(&own.to_le_bytes());
        field(&bytes, 0)
    }

    pub fn decode(bytes: &[u8; FRAME], salt: u32, offset: u64) -> Option<Self> {
        let [length, synced] = [0, 8].map(|at| u64::from_le_bytes(field(bytes, at)));
        let frame =
            Frame { length, synced, effects_checksum: u32::from_le_bytes(field(bytes, 16)) };
        // Cheap, and keeps a search through other bytes from meeting a checksum by chance.
        let plausible = length < 1 << 40 && (synced == COPIED || (1..=offset).contains(&synced));
        (plausible && frame.encode(salt, offset) == *bytes).then_some(frame)
    }
}
