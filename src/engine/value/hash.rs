//! Hashes: a listpack of names and values, with deadlines too once a field has had one, and a table
//! past `hash-max-listpack-entries` or `hash-max-listpack-value`.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use super::Type;
use crate::engine::Config;
use crate::engine::journal::Dump;
use crate::structures::listpack::{Cursor, Entry, Listpack};
use crate::structures::record::Record;
use crate::structures::table::{Slot, Table};
use crate::structures::{Invalid, Stage, invariant};

#[derive(Clone)]
pub enum Hash {
    Pairs(Listpack),
    Triples(Box<Triples>),
    Table(Box<Records>),
}

#[derive(Clone)]
pub struct Triples {
    pack: Listpack,
    /// No deadline is earlier.
    earliest: Option<i64>,
}

#[derive(Clone)]
pub struct Records {
    table: Table<Record>,
    /// Every deadline with its field's hash, among some that have since been changed or removed.
    deadlines: BinaryHeap<Reverse<(i64, u64)>>,
}

/// A hash as readers see it.
pub enum Layout<'a> {
    Packed(Packed<'a>),
    Table(&'a Table<Record>),
}

/// A listpack with `stride` entries for each field.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    pack: &'a Listpack,
    stride: usize,
}

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: Entry<'a>,
    pub value: Entry<'a>,
    /// The field's last millisecond.
    pub deadline: Option<i64>,
}

impl<'a> From<&'a Record> for Field<'a> {
    #[inline]
    fn from(record: &'a Record) -> Self {
        let (name, value) = (Entry::Bytes(record.key()), Entry::Bytes(record.value()));
        Field { name, value, deadline: record.deadline() }
    }
}

/// The outcome of looking for a field. It is good until the hash changes.
#[derive(Clone, Copy)]
pub enum Place {
    Packed(Option<Cursor>),
    Table(u64, Option<Slot>),
}

impl Place {
    #[inline]
    pub fn exists(self) -> bool {
        matches!(self, Place::Packed(Some(_)) | Place::Table(_, Some(_)))
    }
}

#[inline]
fn deadline_entry(deadline: Option<i64>) -> Entry<'static> {
    deadline.map_or(Entry::Bytes(b""), Entry::Int)
}

#[inline]
fn deadline_of(entry: Entry) -> Option<i64> {
    if let Entry::Int(deadline) = entry { Some(deadline) } else { None }
}

#[inline]
fn earlier(a: Option<i64>, b: Option<i64>) -> Option<i64> {
    a.into_iter().chain(b).min()
}

impl Default for Hash {
    fn default() -> Self {
        Hash::Pairs(Listpack::new())
    }
}

impl Hash {
    #[inline]
    pub fn layout(&self) -> Layout<'_> {
        match self {
            Hash::Pairs(pack) => Layout::Packed(Packed { pack, stride: 2 }),
            Hash::Triples(triples) => Layout::Packed(Packed { pack: &triples.pack, stride: 3 }),
            Hash::Table(records) => Layout::Table(&records.table),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Hash::Pairs(pack) => pack.len() / 2,
            Hash::Triples(triples) => triples.pack.len() / 3,
            Hash::Table(records) => records.table.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Place {
        match self.layout() {
            Layout::Packed(Packed { pack, stride }) => {
                Place::Packed(pack.find(Entry::parse(name), stride))
            }
            Layout::Table(table) => {
                let hash = table.hash(name);
                Place::Table(hash, table.find(hash, name))
            }
        }
    }

    #[inline]
    pub fn at(&self, place: Place) -> Option<Field<'_>> {
        match (self.layout(), place) {
            (Layout::Packed(packed), Place::Packed(at)) => packed.read(&mut at?),
            (Layout::Table(table), Place::Table(_, slot)) => Some((&table[slot?]).into()),
            _ => unreachable!("a place is of the hash's own encoding"),
        }
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<Field<'_>> {
        self.at(self.find(name))
    }

    #[inline]
    pub fn for_each<'a>(&'a self, mut visit: impl FnMut(Field<'a>)) {
        match self.layout() {
            Layout::Packed(packed) => packed.fields().for_each(visit),
            Layout::Table(table) => table.iter().for_each(|record| visit(record.into())),
        }
    }

    fn fields(&self) -> Vec<Field<'_>> {
        let mut fields = Vec::with_capacity(self.len());
        self.for_each(|field| fields.push(field));
        fields
    }

    /// Visits about `count` fields from `cursor` on, or all of a listpack. Returns the next cursor.
    pub fn scan<'a>(&'a self, cursor: u64, count: usize, mut visit: impl FnMut(Field<'a>)) -> u64 {
        if let Layout::Table(table) = self.layout() {
            return table.scan(cursor, count, |record| visit(record.into()));
        }
        self.for_each(visit);
        0
    }

    /// Gets ready for one command's `fields`: like Redis, it takes their number as a hint.
    #[inline]
    pub fn expect(&mut self, fields: usize, config: &Config) {
        if fields > config.hash_max_listpack_entries {
            self.unpack(fields, config);
        }
    }

    /// Adds or overwrites the field, which was looked for at `place`.
    #[inline]
    pub fn put(
        &mut self,
        mut place: Place,
        [name, value]: [&[u8]; 2],
        deadline: Option<i64>,
        config: &Config,
    ) {
        if let Layout::Packed(Packed { pack, .. }) = self.layout()
            && (name.len().max(value.len()) > config.hash_max_listpack_value
                || self.len() + usize::from(!place.exists()) > config.hash_max_listpack_entries
                || !pack.has_room_for(name.len() + value.len()))
        {
            self.unpack(1, config);
            place = self.find(name);
        }
        match (self, place) {
            (Hash::Pairs(pack), Place::Packed(at)) => {
                debug_assert!(deadline.is_none(), "deadlines are allowed first");
                write_field(pack, at, name, [Entry::parse(value)]);
            }
            (Hash::Triples(triples), Place::Packed(at)) => {
                let rest = [Entry::parse(value), deadline_entry(deadline)];
                write_field(&mut triples.pack, at, name, rest);
                triples.earliest = earlier(triples.earliest, deadline);
            }
            (Hash::Table(records), Place::Table(_, Some(slot))) => {
                records.table[slot].set_value(value);
                records.set_deadline(slot, deadline);
            }
            (Hash::Table(records), Place::Table(hash, None)) => {
                records.table.insert_new(hash, Record::from_parts(name, value, deadline, None));
                records.note(hash, deadline);
            }
            _ => unreachable!("a place is of the hash's own encoding"),
        }
    }

    /// Makes room for deadlines. It comes before looking for any field that is to get one.
    pub fn allow_deadlines(&mut self) {
        if let Hash::Pairs(pairs) = self {
            let fields = pairs.iter().groups();
            let pack =
                fields.flat_map(|[name, value]| [name, value, deadline_entry(None)]).collect();
            *self = Hash::Triples(Box::new(Triples { pack, earliest: None }));
        }
    }

    /// Sets or clears the deadline of the field at `place`, if there is one.
    pub fn set_deadline(&mut self, place: Place, deadline: Option<i64>) {
        match (self, place) {
            (Hash::Triples(triples), Place::Packed(Some(mut at))) => {
                let Triples { pack, earliest } = &mut **triples;
                Packed { pack, stride: 2 }.read(&mut at);
                pack.splice(at, 1, &[deadline_entry(deadline)]);
                *earliest = earlier(*earliest, deadline);
            }
            (Hash::Table(records), Place::Table(_, Some(slot))) => {
                records.set_deadline(slot, deadline);
            }
            _ => {
                debug_assert!(deadline.is_none() || !place.exists(), "deadlines are allowed first")
            }
        }
    }

    /// Removes the field at `place`, and says whether there was one.
    #[inline]
    pub fn remove(&mut self, place: Place) -> bool {
        match (self, place) {
            (Hash::Pairs(pack), Place::Packed(Some(at))) => _ = pack.splice(at, 2, &[]),
            (Hash::Triples(triples), Place::Packed(Some(at))) => {
                _ = triples.pack.splice(at, 3, &[])
            }
            (Hash::Table(records), Place::Table(_, Some(slot))) => {
                _ = records.table.remove_at(slot)
            }
            _ => return false,
        }
        true
    }

    /// Becomes a table, if it is none, with room for `more` fields.
    #[cold]
    fn unpack(&mut self, more: usize, config: &Config) {
        if let Hash::Table(_) = self {
            return;
        }
        let mut table = Table::with_capacity(config.hasher, self.len() + more);
        self.for_each(|Field { name, value, deadline }| {
            table.insert(Record::from_parts(&name.text(), &value.text(), deadline, None));
        });
        *self = Hash::Table(Box::new(Records { deadlines: deadlines_of(&table).collect(), table }));
    }
}

impl<'a> Packed<'a> {
    #[inline]
    fn read(self, at: &mut Cursor) -> Option<Field<'a>> {
        let (name, value) = (self.pack.next(at)?, self.pack.next(at)?);
        let deadline = if self.stride == 3 { deadline_of(self.pack.next(at)?) } else { None };
        Some(Field { name, value, deadline })
    }

    #[inline]
    pub fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let mut at = Cursor::START;
        std::iter::from_fn(move || self.read(&mut at))
    }

    fn validate(self, known: Option<i64>) -> Result<(), Invalid> {
        self.pack.validate()?;
        let names: BTreeSet<_> = self.fields().map(|field| field.name.text().to_vec()).collect();
        invariant!(
            names.len() * self.stride == self.pack.len(),
            "hash: a field is cut or repeated"
        );
        let earliest = self.fields().filter_map(|field| field.deadline).min();
        invariant!(earlier(known, earliest) == known, "hash: {earliest:?} is before {known:?}");
        Ok(())
    }
}

/// Overwrites what follows the name at `at`, or else adds a field.
#[inline]
fn write_field<const N: usize>(
    pack: &mut Listpack,
    at: Option<Cursor>,
    name: &[u8],
    rest: [Entry; N],
) {
    if let Some(mut at) = at {
        pack.next(&mut at);
        pack.splice(at, N, &rest);
    } else {
        pack.push(&[Entry::parse(name), rest[0], rest[N - 1]][..=N]);
    }
}

fn deadlines_of(table: &Table<Record>) -> impl Iterator<Item = Reverse<(i64, u64)>> {
    table.iter().filter_map(|record| Some(Reverse((record.deadline()?, table.hash(record.key())))))
}

impl Records {
    #[inline]
    fn set_deadline(&mut self, slot: Slot, deadline: Option<i64>) {
        if self.table[slot].deadline() != deadline {
            self.table[slot].set_deadline(deadline);
            self.note(slot.hash(), deadline);
        }
    }

    #[inline]
    fn note(&mut self, hash: u64, deadline: Option<i64>) {
        let Some(deadline) = deadline else { return };
        self.deadlines.push(Reverse((deadline, hash)));
        // With at least half of them stale, starting afresh costs a constant for each push.
        if self.deadlines.len() > 2 * self.table.len() {
            self.deadlines = deadlines_of(&self.table).collect();
        }
    }

    fn validate(&self) -> Result<(), Invalid> {
        let known: BTreeSet<_> = self.deadlines.iter().collect();
        let all_known = deadlines_of(&self.table).all(|it| known.contains(&it));
        invariant!(all_known, "hash: a deadline is missing from the heap");
        self.table.validate()
    }

    fn expire(&mut self, now: i64, expired: &mut dyn FnMut(&[u8])) {
        let mut name = Vec::new();
        while let Some(&Reverse((deadline, hash))) = self.deadlines.peek()
            && deadline < now
        {
            self.deadlines.pop();
            let mut due = None;
            self.table.visit_range(hash..=hash, |record| {
                due = due.or((record.deadline() == Some(deadline)).then(|| record.key()));
            });
            if let Some(due) = due {
                due.clone_into(&mut name);
                self.table.remove(&name);
                expired(&name);
            }
        }
    }
}

impl Triples {
    fn expire(&mut self, now: i64, expired: &mut dyn FnMut(&[u8])) {
        self.earliest = None;
        self.pack.retain(|[name, _, deadline]| {
            let deadline = deadline_of(deadline);
            let due = deadline.is_some_and(|deadline| deadline < now);
            if due {
                expired(&name.text());
            } else {
                self.earliest = earlier(self.earliest, deadline);
            }
            !due
        });
    }
}

impl Type for Hash {
    const NAME: &'static str = "hash";

    fn encoding(&self) -> &'static str {
        match self {
            Hash::Pairs(_) => "listpack",
            Hash::Triples(_) => "listpackex",
            Hash::Table(_) => "hashtable",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    fn allocations(&self) -> usize {
        if let Hash::Table(records) = self { records.table.len() } else { 1 }
    }

    fn dump(&self, key: &[u8], dump: &mut Dump) {
        let fields = self.fields();
        dump.chunks(&[b"HSET", key], fields.iter().map(|it| [it.name.text(), it.value.text()]));
        for Field { name, deadline, .. } in fields {
            if let Some(deadline) = deadline.map(|deadline| Entry::Int(deadline).text()) {
                dump.command([b"HPEXPIREAT", key, &deadline, b"FIELDS", b"1", &name.text()]);
            }
        }
    }

    fn validate(&self) -> Result<(), Invalid> {
        match self {
            Hash::Pairs(pack) => Packed { pack, stride: 2 }.validate(None),
            Hash::Triples(it) => Packed { pack: &it.pack, stride: 3 }.validate(it.earliest),
            Hash::Table(records) => records.validate(),
        }
    }

    #[inline]
    fn next_deadline(&self) -> Option<i64> {
        match self {
            Hash::Pairs(_) => None,
            Hash::Triples(triples) => triples.earliest,
            Hash::Table(records) => records.deadlines.peek().map(|Reverse((time, _))| *time),
        }
    }

    fn expire_fields(&mut self, now: i64, expired: &mut dyn FnMut(&[u8])) {
        match self {
            Hash::Pairs(_) => {}
            Hash::Triples(triples) => triples.expire(now, expired),
            Hash::Table(records) => records.expire(now, expired),
        }
    }

    #[inline]
    fn prefetch<'a>(&self, members: impl Iterator<Item = &'a [u8]>, stage: Stage) {
        match self.layout() {
            Layout::Packed(Packed { pack, .. }) => pack.prefetch(stage),
            Layout::Table(table) => members.for_each(|name| table.prefetch(name, stage)),
        }
    }
}
