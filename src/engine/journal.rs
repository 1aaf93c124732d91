//! Effects: commands that, run again at their time and in their database, repeat a change exactly.
//!
//! ```text
//! effect = time (i64, little-endian), database (u8), { length + 1 (LEB128), bytes }, 0
//! ```

/// The time at which dumps are replayed: before any deadline.
const DAWN: i64 = i64::MIN / 2;
/// A dump starts a new command once the last has this many bytes.
const CHUNK: usize = 64 << 10;

/// A sequence of encoded effects.
#[derive(Default)]
pub struct Effects(pub Vec<u8>);

impl Effects {
    pub fn push(&mut self, time: i64, db: usize, argv: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.begin(time, db);
        self.words(argv);
        self.0.push(0);
    }

    fn begin(&mut self, time: i64, db: usize) {
        self.0.extend_from_slice(&time.to_le_bytes());
        self.0.push(db as u8);
    }

    fn words(&mut self, words: impl IntoIterator<Item: AsRef<[u8]>>) {
        for word in words {
            let mut length = word.as_ref().len() + 1;
            while length >= 0x80 {
                self.0.push(length as u8 | 0x80);
                length >>= 7;
            }
            self.0.push(length as u8);
            self.0.extend_from_slice(word.as_ref());
        }
    }
}

pub struct Effect<'a> {
    pub time: i64,
    pub db: usize,
    pub argv: Vec<&'a [u8]>,
}

impl<'a> Effect<'a> {
    /// Takes one effect off the front of the bytes, unless they are malformed.
    pub fn decode(bytes: &mut &'a [u8]) -> Option<Self> {
        let time = i64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
        let db = usize::from(*bytes.split_off_first()?);
        let mut argv = Vec::new();
        loop {
            let size = bytes.iter().take(5).position(|&byte| byte < 0x80)? + 1;
            let digits = bytes.split_off(..size)?.iter().rev();
            match digits.fold(0, |length, digit| length << 7 | usize::from(digit & 0x7f)) {
                0 => return Some(Effect { time, db, argv }),
                length => argv.push(bytes.split_off(..length - 1)?),
            }
        }
    }
}

/// Takes the commands that rebuild a value under a key that does not exist. They are replayed at a
/// time before every deadline, so they must state all times themselves.
pub struct Dump<'a> {
    pub(super) effects: &'a mut Effects,
    pub(super) db: usize,
}

impl Dump<'_> {
    pub fn command(&mut self, argv: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.effects.push(DAWN, self.db, argv);
    }

    /// As many commands of bounded size as the items need, each starting with `head`. An item is a
    /// group of words that belong together: `dump.chunks(&[b"HSET", key], pairs)`.
    pub fn chunks(
        &mut self,
        head: &[&[u8]],
        items: impl IntoIterator<Item: IntoIterator<Item: AsRef<[u8]>>>,
    ) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            self.effects.begin(DAWN, self.db);
            self.effects.words(head);
            let end = self.effects.0.len() + CHUNK.max(head.iter().map(|word| word.len()).sum());
            while self.effects.0.len() < end
                && let Some(item) = items.next()
            {
                self.effects.words(item);
            }
            self.effects.0.push(0);
        }
    }
}
