//! A plan's few keys, each with a rough sketch of what it holds.
//!
//! Sketches are never fed by replies. A stale one costs density, never correctness.

use respcheck_models::{Bytes, Family, command};

use super::draft::Draft;
use super::stream::Outline;
use super::swarm::Swarm;
use super::{TYPES, typed};

/// Plain names first; then names that are empty, binary, long, patterns, or prefixes of each other.
/// The last few are too long for a pattern with many stars.
const NAMES: [&[u8]; 27] = [
    b"k",
    b"k1",
    b"k2",
    b"k3",
    b"k4",
    b"k5",
    b"k6",
    b"k7",
    b"k8",
    b"k9",
    b"k10",
    b"k11",
    b"",
    b"K1",
    b"k\0",
    b"k\0x",
    b"k\xff",
    b"k k",
    b"k\r\n",
    b"k*",
    b"{k}1",
    b"k:1",
    b"7",
    b"key:with:a:name:that:is:longer:than:most:inline:buffers:are:made:to:hold",
    &[b'k'; 260],
    &[b'k'; 4101],
    &[b'k'; 4100],
];
const PLAIN_NAMES: usize = 12;
const SHORT_NAMES: usize = 24;
/// A value of more elements is costly to build and to read.
pub const LARGE: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(usize);

impl Key {
    pub fn name(self) -> &'static [u8] {
        NAMES[self.0]
    }
}

#[derive(Clone, Debug)]
pub struct Sketch {
    /// The family whose commands it is meant for.
    pub family: Family,
    /// About how many elements, or bytes of a string, it has. 0 if it is probably missing.
    pub size: usize,
    /// Its members are among this many of the plan's first.
    pub span: usize,
    /// What its family wants to remember: coordinates, a string's text.
    pub notes: Vec<Bytes>,
    pub stream: Outline,
}

impl Sketch {
    fn empty(family: Family) -> Self {
        Sketch { family, size: 0, span: 0, notes: Vec::new(), stream: Outline::default() }
    }
}

#[derive(Clone, Default)]
pub struct Keys {
    sketches: Vec<(Key, Sketch)>,
    /// Names not yet handed out, last first.
    unused: Vec<Key>,
    /// The keys of the request that is being drawn.
    pub(super) named: Vec<Key>,
}

impl Keys {
    pub(super) fn find(&self, name: &[u8]) -> Option<Key> {
        self.all().find(|key| key.name() == name)
    }

    pub fn all(&self) -> impl Iterator<Item = Key> {
        self.sketches.iter().map(|(key, _)| *key)
    }

    fn such_that(&self, wanted: impl Fn(&Sketch) -> bool) -> Vec<Key> {
        self.sketches.iter().filter(|(_, sketch)| wanted(sketch)).map(|(key, _)| *key).collect()
    }
}

impl Draft<'_> {
    pub(super) fn draw_names(&mut self) {
        let odd = self.chance(20);
        let mut names: Vec<Key> =
            (0..if odd { SHORT_NAMES } else { PLAIN_NAMES }).rev().map(Key).collect();
        if odd {
            self.shuffle(&mut names);
        }
        self.keys.unused = names;
    }

    /// The next few keys get very long names, which differ only in length.
    pub(super) fn lengthen_names(&mut self) {
        self.keys.unused.extend((SHORT_NAMES..NAMES.len()).map(Key));
        self.swarm.long_strings = true;
    }

    /// A key not used before, while names last.
    pub fn new_key(&mut self, family: Family) -> Key {
        let Some(key) = self.keys.unused.pop() else {
            let key = self.pick_key(|_| true).expect("names run out only by becoming keys");
            self.sketch(key).family = family;
            return key;
        };
        self.keys.sketches.push((key, Sketch::empty(family)));
        key
    }

    /// The plan's first key, which from now on is for this family.
    pub fn first_key(&mut self, family: Family) -> Key {
        let first = self.keys.all().next();
        let key = first.unwrap_or_else(|| self.new_key(family));
        self.replace(key, family, 0);
        key
    }

    pub fn sketch(&mut self, key: Key) -> &mut Sketch {
        let found = self.keys.sketches.iter_mut().find(|(known, _)| *known == key);
        &mut found.expect("every key has a sketch").1
    }

    pub fn size(&mut self, key: Key) -> usize {
        let size = self.sketch(key).size;
        // A string's size is in bytes, and other commands would take it for a number of members.
        let wants_bytes =
            || command(self.name.as_bytes()).is_some_and(|it| it.value_type() == Some("string"));
        match self.affordable(size) {
            fewer if fewer < size && !wants_bytes() => fewer,
            _ => size,
        }
    }

    /// Notes that a key gains so many elements, or loses them if negative.
    pub fn grow(&mut self, key: Key, by: i64) {
        let sketch = self.sketch(key);
        sketch.size = sketch.size.saturating_add_signed(by as isize).min(1 << 20);
    }

    /// Notes that a key is overwritten or, with a size of 0, deleted.
    pub fn replace(&mut self, key: Key, family: Family, size: usize) {
        let span = self.affordable(size);
        *self.sketch(key) = Sketch { size, span, ..Sketch::empty(family) };
    }

    /// A key for one of the family's commands. It mostly holds the right type, and is filled first if
    /// need be. Else it is missing, of another type, or one that the request has named already.
    pub fn key(&mut self, family: Family) -> Key {
        let Swarm { strays, aliases, .. } = self.swarm;
        let named = self.keys.named.clone();
        let key = if !named.is_empty() && self.chance(aliases) {
            self.pick(&named)
        } else if self.chance(strays) {
            self.stray_key(family)
        } else {
            self.own_key(family, &named)
        };
        self.keys.named = named;
        self.keys.named.push(key);
        key
    }

    /// A key of any type, for a command that takes all.
    pub fn any_key(&mut self) -> Key {
        let family = match self.pick_key(|_| true) {
            Some(key) if self.chance(85) => self.sketch(key).family,
            _ => self.pick(&TYPES),
        };
        self.key(family)
    }

    /// A key to store a result in: more often than others it is new or of another type.
    pub fn destination(&mut self, family: Family) -> Key {
        if self.chance(35) { self.stray_key(family) } else { self.key(family) }
    }

    fn own_key(&mut self, family: Family, named: &[Key]) -> Key {
        let mut own = self.keys.such_that(|sketch| sketch.family == family);
        let wanted = self.swarm.keys.max(named.len().min(2) + 1);
        let key = if own.is_empty() || own.len() < wanted && self.chance(50) {
            self.new_key(family)
        } else {
            if own.iter().any(|key| !named.contains(key)) {
                own.retain(|key| !named.contains(key));
            }
            if own.iter().any(|&key| self.size(key) > LARGE) && self.chance(80) {
                own.retain(|&key| self.size(key) > LARGE);
            }
            self.pick(&own)
        };
        let refills =
            if self.size(key) == 0 { self.swarm.refills } else { self.swarm.refills / 20 };
        if self.chance(refills) {
            let size = self.fill_size(key);
            self.fill(key, size);
        }
        key
    }

    fn stray_key(&mut self, family: Family) -> Key {
        if self.chance(45) {
            return self
                .pick_key(|sketch| sketch.size == 0)
                .unwrap_or_else(|| self.new_key(family));
        }
        self.pick_key(|sketch| sketch.family != family && sketch.size > 0).unwrap_or_else(|| {
            let other = self.pick(&TYPES);
            let key = self.new_key(other);
            self.fill(key, 2);
            key
        })
    }

    fn pick_key(&mut self, wanted: impl Fn(&Sketch) -> bool) -> Option<Key> {
        let keys = self.keys.such_that(wanted);
        (!keys.is_empty()).then(|| self.pick(&keys))
    }

    /// A plan of large values builds only a few: they are what it spends its time on.
    fn fill_size(&mut self, key: Key) -> usize {
        let size = self.swarm.size;
        if size > LARGE && self.size(key) < LARGE && self.swarm.large_fills > 0 && self.chance(30) {
            self.swarm.large_fills -= 1;
            return size;
        }
        1 + self.below(size.min(12))
    }

    /// Adds about so many elements to a key, and often a deadline for later commands to keep or clear.
    pub fn fill(&mut self, key: Key, count: usize) {
        (typed(self.sketch(key).family).fill)(self, key, count);
        self.grow(key, count as i64);
        let percent = self.swarm.deadlines;
        if self.chance(percent) {
            self.give_deadline(key);
        }
    }
}
