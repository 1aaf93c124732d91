//! The databases. Every access passes through here, so that expiry, WATCH, the waking of blocked
//! clients and the log each happen in one place, and no command can forget them.

mod entry;
mod expiry;
mod observers;
mod recording;

pub use entry::{Edit, Entry, Ttl};
pub use observers::Watch;

use super::value::{Item, Value, Variant};
use super::{Argv, Result};
use crate::structures::table::{Hasher, Slot, Table};
use crate::structures::{Invalid, invariant};
use expiry::Deadlines;
use observers::Observers;
use recording::Recording;

pub const DATABASES: usize = 16;

struct Database {
    items: Table<Item>,
    deadlines: Deadlines,
    /// How many keys have a deadline of their own.
    volatile: usize,
    observers: Observers,
}

pub struct Keyspace {
    databases: Box<[Database; DATABASES]>,
    hasher: Hasher,
    /// The database that all methods act on.
    selected: usize,
    /// Unix milliseconds. It stands still during a command or a transaction.
    pub(super) now: i64,
    /// Changed keys that clients are blocked on, with their databases, in the order of change.
    pub(super) ready: observers::Ready,
    pub(super) recording: Recording,
    pub expired_keys: u64,
}

impl Keyspace {
    pub fn new(hasher: Hasher) -> Self {
        let database = |_| Database {
            items: Table::new(hasher),
            deadlines: Deadlines::default(),
            volatile: 0,
            observers: Observers::default(),
        };
        Keyspace {
            databases: Box::new(std::array::from_fn(database)),
            hasher,
            selected: 0,
            now: 0,
            ready: Default::default(),
            recording: Recording::default(),
            expired_keys: 0,
        }
    }

    #[inline]
    fn db(&self) -> &Database {
        &self.databases[self.selected % DATABASES]
    }

    #[inline]
    fn db_mut(&mut self) -> &mut Database {
        &mut self.databases[self.selected % DATABASES]
    }

    #[inline]
    pub fn selected(&self) -> usize {
        self.selected
    }

    #[inline]
    pub(super) fn select(&mut self, db: usize) {
        self.selected = db;
    }

    /// Acts on another database for a moment.
    pub fn within<R>(&mut self, db: usize, act: impl FnOnce(&mut Self) -> R) -> R {
        let own = std::mem::replace(&mut self.selected, db);
        let result = act(self);
        self.selected = own;
        result
    }

    /// The selected database as it lies, with keys that are due but not yet removed.
    #[inline]
    pub fn table(&self) -> &Table<Item> {
        &self.db().items
    }

    /// How many keys there are in all databases.
    pub fn total_keys(&self) -> usize {
        self.databases.iter().map(|db| db.items.len()).sum()
    }

    /// How many keys have a deadline.
    pub fn volatile(&self) -> usize {
        self.db().volatile
    }

    /// The one lookup. Whatever is due expires first.
    #[inline]
    fn locate(&mut self, hash: u64, key: &[u8]) -> Option<Slot> {
        if self.recording.is_copying() {
            self.copy_early(hash, key);
        }
        let slot = self.table().find(hash, key)?;
        if self.table()[slot].next_deadline() < self.now {
            self.expire(slot, key)
        } else {
            Some(slot)
        }
    }

    /// The key's item, whatever its type.
    #[inline]
    pub fn item(&mut self, key: &[u8]) -> Option<&Item> {
        let slot = self.locate(self.hasher.hash(key), key)?;
        Some(&self.table()[slot])
    }

    #[inline]
    pub fn string(&mut self, key: &[u8]) -> Result<Option<&[u8]>> {
        self.item(key).map(Item::string).transpose()
    }

    #[inline]
    pub fn get<T: Variant>(&mut self, key: &[u8]) -> Result<Option<&T>> {
        self.item(key).map(Item::get).transpose()
    }

    /// Several keys' items at once.
    pub fn items<'a>(
        &'a mut self,
        keys: Argv<'a>,
    ) -> impl Iterator<Item = Option<&'a Item>> + Clone {
        keys.iter().for_each(|key| _ = self.item(key));
        let table = self.table();
        keys.iter().map(|key| table.get(key))
    }

    /// Several keys' values at once, all checked for their type.
    pub fn get_all<'a, T: Variant>(&'a mut self, keys: Argv<'a>) -> Result<Vec<Option<&'a T>>> {
        self.items(keys).map(|item| item.map(Item::get).transpose()).collect()
    }

    /// The key's place, to read and then write with one lookup.
    #[inline]
    pub fn entry<'a>(&'a mut self, key: &'a [u8]) -> Entry<'a> {
        let hash = self.hasher.hash(key);
        let slot = self.locate(hash, key);
        Entry { keyspace: self, key, hash, slot }
    }

    #[inline]
    pub fn edit<'a, T: Variant>(&'a mut self, key: &'a [u8]) -> Result<Option<Edit<'a, T>>> {
        self.entry(key).edit()
    }

    /// A missing key starts empty, and is not created unless the edit changes it.
    #[inline]
    pub fn edit_or_create<'a, T: Variant + Default>(
        &'a mut self,
        key: &'a [u8],
    ) -> Result<Edit<'a, T>> {
        self.entry(key).edit_or_create(T::default)
    }

    /// Replaces whatever the key holds, and its deadline. An empty collection deletes the key.
    pub fn store(&mut self, key: &[u8], value: impl Into<Value>) {
        self.entry(key).put(Item::new(key, value, None));
    }

    #[inline]
    pub fn remove(&mut self, key: &[u8]) -> Option<Item> {
        self.entry(key).remove()
    }

    /// Empties the selected database, and returns what it held.
    pub fn flush(&mut self) -> Table<Item> {
        for key in self.db().observers.keys() {
            self.remove(&key);
        }
        self.recording.dirty = true;
        let items = Table::new(self.hasher);
        let db = self.db_mut();
        (db.deadlines, db.volatile) = (Deadlines::default(), 0);
        std::mem::replace(&mut db.items, items)
    }

    pub fn validate(&self) -> std::result::Result<(), Invalid> {
        for (index, db) in self.databases.iter().enumerate() {
            db.items.validate()?;
            let mut volatile = 0;
            for item in db.items.iter() {
                let name = format_args!("database {index}, key \"{}\"", item.key().escape_ascii());
                if let Some(value) = item.value() {
                    value.validate().map_err(|fault| Invalid(format!("{name}: {fault}")))?;
                    invariant!(!value.is_spent(), "{name}: empty, but still there");
                }
                let earliest = db.deadlines.earliest_near(self.hasher.hash(item.key()));
                invariant!(earliest <= item.next_deadline(), "{name}: unknown to active expiry");
                volatile += usize::from(item.deadline().is_some());
            }
            invariant!(volatile == db.volatile, "database {index}: miscounts keys with deadlines");
        }
        Ok(())
    }
}
