//! A run of entries, packed. The layout is drawn in the parent module.

use super::{Id, token};
use crate::structures::listpack::Entry as Value;
use crate::structures::{Invalid, invariant};

// Tags in `heads`. The first two close an entry's head, and their number is the body's size.
const SHARED_NAMES: u8 = 0;
const OWN_NAMES: u8 = 1;
const MS_STEP: u8 = 2;
const SEQ_STEP: u8 = 3;

// Tags in `bodies`.
const BYTES: u8 = 0;
const INT: u8 = 1;
const NEGATIVE_INT: u8 = 2;
const COUNT: u8 = 3;

/// The step of an entry whose head names none.
const USUAL_STEP: Step = Step { ms: 0, seq: 1 };

/// What leads from one ID to a later one. The sequence number may go down, so it wraps.
#[derive(Clone, Copy, Default, PartialEq)]
struct Step {
    ms: u64,
    seq: i64,
}

impl Step {
    fn between(from: Id, to: Id) -> Step {
        Step { ms: to.ms - from.ms, seq: to.seq.wrapping_sub(from.seq) as i64 }
    }

    fn write(self, heads: &mut Vec<u8>) {
        if self.ms != 0 {
            token::push(heads, MS_STEP, self.ms);
        }
        if self != USUAL_STEP && (self.seq != 0 || self.ms == 0) {
            token::push(heads, SEQ_STEP, ((self.seq << 1) ^ (self.seq >> 63)) as u64);
        }
    }

    /// Takes in one token that `write` wrote.
    #[inline]
    fn with(step: Option<Step>, tag: u8, number: u64) -> Option<Step> {
        let step = step.unwrap_or_default();
        Some(match tag {
            MS_STEP => Step { ms: number, ..step },
            _ => Step { seq: (number >> 1) as i64 ^ -((number & 1) as i64), ..step },
        })
    }
}

/// One entry of a stream.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// Its ID.
    pub id: Id,
    /// The count of fields, then their names, then perhaps other bytes.
    names: &'a [u8],
    /// Its values, after its names if it has its own.
    body: &'a [u8],
    own_names: bool,
}

impl<'a> Entry<'a> {
    /// The names and values of its fields, in the order given.
    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)> {
        let mut name_at = 0;
        let count = token::read(self.names, &mut name_at).1 as usize;
        let mut value_at = if self.own_names { names_size(self.body) } else { 0 };
        (0..count).map(move |_| (read(self.names, &mut name_at), read(self.body, &mut value_at)))
    }
}

/// A place between two entries of a block, or at one of its ends.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    head: usize,
    body: usize,
    /// The ID of the entry before it, or the block's base.
    id: Id,
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The ID that the block began with. It stays its key when that entry goes.
    base: Id,
    last: Id,
    len: usize,
    heads: Vec<u8>,
    bodies: Vec<u8>,
}

impl Block {
    /// An empty block, fit for an entry with this ID and these names and values.
    pub fn new(base: Id, pairs: &[&[u8]]) -> Block {
        let mut bodies = Vec::new();
        write_names(&mut bodies, pairs);
        Block { base, last: base, len: 0, heads: Vec::new(), bodies }
    }

    pub fn base(&self) -> Id {
        self.base
    }

    pub fn last(&self) -> Id {
        self.last
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn size(&self) -> usize {
        self.heads.len() + self.bodies.len()
    }

    /// Takes as much room as a full block needed, to save growing in steps.
    pub fn reserve_like(&mut self, full: &Block) {
        self.heads.reserve_exact(full.heads.len());
        self.bodies.reserve_exact(full.bodies.len().saturating_sub(self.bodies.len()));
    }

    pub fn shrink_to_fit(&mut self) {
        // A copy lands in the allocator's smallest fitting class; shrinking in place may not.
        (self.heads, self.bodies) = (self.heads.clone(), self.bodies.clone());
    }

    pub fn push(&mut self, id: Id, pairs: &[&[u8]]) {
        let start = self.bodies.len();
        let tag = if self.shares_names(pairs) { SHARED_NAMES } else { OWN_NAMES };
        if tag == OWN_NAMES {
            write_names(&mut self.bodies, pairs);
        }
        for [_, value] in pairs.as_chunks().0 {
            write(&mut self.bodies, value);
        }
        Step::between(self.last, id).write(&mut self.heads);
        token::push(&mut self.heads, tag, (self.bodies.len() - start) as u64);
        self.last = id;
        self.len += 1;
    }

    /// Removes the `count` entries that follow a gap.
    pub fn remove(&mut self, from: Gap, count: usize) {
        let mut to = from;
        for _ in 0..count {
            self.next(&mut to);
        }
        self.len -= count;
        if let Some(Entry { id, .. }) = self.next(&mut { to }) {
            // The next entry's step now starts further back: write it anew, and move it in place.
            let mut at = to.head;
            while token::read(&self.heads, &mut at).0 >= MS_STEP {
                to.head = at;
            }
            let end = self.heads.len();
            Step::between(from.id, id).write(&mut self.heads);
            let written = self.heads.len() - end;
            self.heads[to.head..].rotate_right(written);
        } else {
            self.last = from.id;
        }
        self.heads.drain(from.head..to.head);
        self.bodies.drain(from.body..to.body);
        if self.bodies.len() < self.bodies.capacity() / 4 {
            self.shrink_to_fit();
        }
    }

    pub fn start(&self) -> Gap {
        Gap { head: 0, body: names_size(&self.bodies), id: self.base }
    }

    pub fn end(&self) -> Gap {
        Gap { head: self.heads.len(), body: self.bodies.len(), id: self.last }
    }

    /// The gap before the first entry that is not below `id`, sought from the nearer end.
    pub fn seek(&self, id: Id) -> Gap {
        if id.number() <= self.base.number().midpoint(self.last.number()) {
            let (mut gap, mut ahead) = (self.start(), self.start());
            while self.next(&mut ahead).is_some_and(|entry| entry.id < id) {
                gap = ahead;
            }
            gap
        } else {
            let mut gap = self.end();
            while gap.id >= id && self.previous(&mut gap).is_some() {}
            gap
        }
    }

    /// The entries that follow a gap.
    pub fn entries(&self, mut gap: Gap) -> impl Iterator<Item = Entry<'_>> {
        std::iter::from_fn(move || self.next(&mut gap))
    }

    /// Returns the entry after a gap, and moves the gap past it.
    #[inline]
    pub fn next(&self, gap: &mut Gap) -> Option<Entry<'_>> {
        let mut step = None;
        while gap.head < self.heads.len() {
            let (tag, number) = token::read(&self.heads, &mut gap.head);
            if tag >= MS_STEP {
                step = Step::with(step, tag, number);
                continue;
            }
            let Step { ms, seq } = step.unwrap_or(USUAL_STEP);
            gap.id = Id { ms: gap.id.ms + ms, seq: gap.id.seq.wrapping_add_signed(seq) };
            gap.body += number as usize;
            return Some(self.entry_before(gap, tag, number as usize));
        }
        None
    }

    /// Returns the entry before a gap, and moves the gap back over it.
    #[inline]
    pub fn previous(&self, gap: &mut Gap) -> Option<Entry<'_>> {
        if gap.head == 0 {
            return None;
        }
        let (tag, size) = token::read_back(&self.heads, &mut gap.head);
        let entry = self.entry_before(gap, tag, size as usize);
        let (mut step, mut at) = (None, gap.head);
        while at > 0
            && let (tag @ MS_STEP.., number) = token::read_back(&self.heads, &mut at)
        {
            (step, gap.head) = (Step::with(step, tag, number), at);
        }
        let Step { ms, seq } = step.unwrap_or(USUAL_STEP);
        gap.id = Id { ms: gap.id.ms - ms, seq: gap.id.seq.wrapping_sub(seq as u64) };
        gap.body -= size as usize;
        Some(entry)
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        let base = self.base;
        let (mut gap, mut ids) = (self.start(), Vec::new());
        while let Some(entry) = self.next(&mut gap) {
            let mut at = if entry.own_names { names_size(entry.body) } else { 0 };
            for _ in 0..entry.fields().len() {
                read(entry.body, &mut at);
            }
            invariant!(at == entry.body.len(), "stream: entry {} has a wrong size", entry.id);
            ids.push(entry.id);
        }
        invariant!(gap.body == self.bodies.len(), "stream: block {base} has bytes left over");
        invariant!(ids.len() == self.len, "stream: block {base} has a wrong length");
        invariant!(ids.last() == Some(&self.last), "stream: block {base} has a wrong last ID");
        let sorted = base <= ids[0] && ids.is_sorted_by(|a, b| a < b);
        invariant!(sorted, "stream: block {base} is out of order");
        let back = std::iter::from_fn(|| self.previous(&mut gap)).map(|entry| entry.id);
        invariant!(back.eq(ids.into_iter().rev()), "stream: block {base} reads back differently");
        Ok(())
    }

    #[inline]
    fn entry_before(&self, gap: &Gap, tag: u8, size: usize) -> Entry<'_> {
        let body = &self.bodies[gap.body - size..gap.body];
        let own_names = tag == OWN_NAMES;
        Entry { id: gap.id, names: if own_names { body } else { &self.bodies }, body, own_names }
    }

    fn shares_names(&self, pairs: &[&[u8]]) -> bool {
        let mut at = 0;
        token::read(&self.bodies, &mut at).1 == pairs.len() as u64 / 2
            && pairs.iter().step_by(2).all(|name| read(&self.bodies, &mut at) == Value::parse(name))
    }
}

fn write_names(out: &mut Vec<u8>, pairs: &[&[u8]]) {
    token::push(out, COUNT, pairs.len() as u64 / 2);
    for name in pairs.iter().step_by(2) {
        write(out, name);
    }
}

/// How many bytes at the start of `bytes` were written by `write_names`.
fn names_size(bytes: &[u8]) -> usize {
    let mut at = 0;
    for _ in 0..token::read(bytes, &mut at).1 {
        read(bytes, &mut at);
    }
    at
}

#[inline]
fn write(out: &mut Vec<u8>, text: &[u8]) {
    match Value::parse(text) {
        Value::Int(int @ 0..) => token::push(out, INT, int as u64),
        Value::Int(int) => token::push(out, NEGATIVE_INT, !int as u64),
        Value::Bytes(bytes) => {
            token::push(out, BYTES, bytes.len() as u64);
            out.extend_from_slice(bytes);
        }
    }
}

#[inline]
fn read<'a>(bytes: &'a [u8], at: &mut usize) -> Value<'a> {
    match token::read(bytes, at) {
        (INT, number) => Value::Int(number as i64),
        (NEGATIVE_INT, number) => Value::Int(!number as i64),
        (_, len) => {
            let text = &bytes[*at..][..len as usize];
            *at += text.len();
            Value::Bytes(text)
        }
    }
}
