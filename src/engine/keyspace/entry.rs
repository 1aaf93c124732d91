//! The two ways to change a key: replace it through an [`Entry`], or [`Edit`] its value in place.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::Keyspace;
use super::observers::News;
use crate::engine::Result;
use crate::engine::value::{Item, Value, Variant};
use crate::structures::table::Slot;

/// What a write does to the key's deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ttl {
    Keep,
    Clear,
    /// Unix milliseconds. A time that is not in the future deletes the key.
    At(i64),
}

/// A key that has been looked up, and may or may not exist.
pub struct Entry<'a> {
    pub(super) keyspace: &'a mut Keyspace,
    pub(super) key: &'a [u8],
    pub(super) hash: u64,
    pub(super) slot: Option<Slot>,
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn item(&self) -> Option<&Item> {
        Some(&self.keyspace.table()[self.slot?])
    }

    #[inline]
    pub fn exists(&self) -> bool {
        self.slot.is_some()
    }

    #[inline]
    pub fn string(&self) -> Result<Option<&[u8]>> {
        self.item().map(Item::string).transpose()
    }

    /// Makes the key hold this string, whatever it held.
    #[inline]
    pub fn set_string(&mut self, string: &[u8], ttl: Ttl) {
        let Some(deadline) = self.deadline_after(ttl) else { return };
        match self.slot {
            Some(slot) => self.update(slot, News::Fresh, |item| item.set_string(string, deadline)),
            None => self.put(Item::inline(self.key, string, deadline)),
        }
    }

    /// The same for the text of a float, which OBJECT ENCODING never calls `int`.
    pub fn set_float_text(&mut self, text: Vec<u8>, ttl: Ttl) {
        if text.contains(&b'.') {
            self.set_string(&text, ttl);
        } else if let Some(deadline) = self.deadline_after(ttl) {
            self.put(Item::digits_as_text(self.key, text, deadline));
        }
    }

    /// Changes the deadline of a key that exists.
    pub fn set_ttl(&mut self, ttl: Ttl) {
        if let (Some(slot), Some(deadline)) = (self.slot, self.deadline_after(ttl)) {
            self.update(slot, News::Minor, |item| item.set_deadline(deadline));
        }
    }

    /// Stores an item that has this key. An empty collection deletes the key instead.
    #[inline]
    pub fn put(&mut self, item: Item) {
        debug_assert_eq!(item.key(), self.key);
        if item.value().is_some_and(Value::is_spent) {
            self.remove();
        } else if let Some(slot) = self.slot {
            self.update(slot, News::Fresh, |old| *old = item);
        } else {
            self.insert(item);
            self.keyspace.announce(self.key, Change::Loud, News::Fresh);
        }
    }

    #[inline]
    pub fn remove(&mut self) -> Option<Item> {
        let item = self.keyspace.take(self.slot.take()?);
        self.keyspace.announce(self.key, Change::Loud, News::Fresh);
        Some(item)
    }

    #[inline]
    pub fn edit<T: Variant>(self) -> Result<Option<Edit<'a, T>>> {
        self.slot.map(|slot| self.open(slot, false)).transpose()
    }

    #[inline]
    pub fn edit_or_create<T: Variant>(mut self, create: impl FnOnce() -> T) -> Result<Edit<'a, T>> {
        let created = !self.exists();
        let slot = self.slot.unwrap_or_else(|| self.insert(Item::new(self.key, create(), None)));
        self.open(slot, created)
    }

    #[inline]
    fn open<T: Variant>(self, slot: Slot, created: bool) -> Result<Edit<'a, T>> {
        let Entry { keyspace, key, .. } = self;
        keyspace.db_mut().items[slot].open::<T>()?;
        let news = if created { News::Fresh } else { News::Minor };
        Ok(Edit { keyspace, key, slot, created, news, change: Change::None, value: PhantomData })
    }

    /// The deadline that the key is to have; or nothing, if it has been deleted instead.
    #[inline]
    fn deadline_after(&mut self, ttl: Ttl) -> Option<Option<i64>> {
        match ttl {
            Ttl::Keep => Some(self.item().and_then(Item::deadline)),
            Ttl::Clear => Some(None),
            Ttl::At(deadline) if deadline > self.keyspace.now => Some(Some(deadline)),
            Ttl::At(_) => self.remove().and(None),
        }
    }

    #[inline]
    fn insert(&mut self, item: Item) -> Slot {
        let db = self.keyspace.db_mut();
        db.volatile += usize::from(item.deadline().is_some());
        db.deadlines.note(self.hash, item.next_deadline(), db.items.len());
        *self.slot.insert(db.items.insert_new(self.hash, item))
    }

    #[inline]
    fn update(&mut self, slot: Slot, news: News, change: impl FnOnce(&mut Item)) {
        let db = self.keyspace.db_mut();
        let (keys, item) = (db.items.len(), &mut db.items[slot]);
        db.volatile -= usize::from(item.deadline().is_some());
        change(item);
        db.volatile += usize::from(item.deadline().is_some());
        db.deadlines.note(self.hash, item.next_deadline(), keys);
        self.keyspace.announce(self.key, Change::Loud, news);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    None,
    /// Logged, and blocked clients look again, but WATCH does not see it.
    Quiet,
    Loud,
}

/// A value of type `T`, open for change.
///
/// Any mutable use counts as a change, unless [`Edit::changed_if`] or [`Edit::quietly`] ends the edit.
/// When it ends, an emptied key is removed, watchers and waiters are told, and the command is logged.
pub struct Edit<'a, T: Variant> {
    keyspace: &'a mut Keyspace,
    key: &'a [u8],
    slot: Slot,
    created: bool,
    news: News,
    change: Change,
    value: PhantomData<T>,
}

impl<T: Variant> Edit<'_, T> {
    /// Ends the edit, and says whether it changed anything.
    #[inline]
    pub fn changed_if(mut self, changed: bool) {
        self.change = if changed { Change::Loud } else { Change::None };
    }

    /// Ends an edit that is logged but does not trip WATCH, unless it created the key.
    pub fn quietly(mut self) {
        self.change = if self.created { Change::Loud } else { Change::Quiet };
    }

    /// Says that clients which wait on the existing value may now have something to take.
    pub fn feeds_waiters(&mut self) {
        self.news = News::Fresh;
    }

    /// Whether the key was missing.
    pub fn is_new(&self) -> bool {
        self.created
    }
}

impl<T: Variant> Deref for Edit<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.keyspace.table()[self.slot].get().expect("the type was checked")
    }
}

impl<T: Variant> DerefMut for Edit<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.change = Change::Loud;
        let value = self.keyspace.db_mut().items[self.slot].value_mut();
        value.and_then(|value| T::of_mut(value).ok()).expect("the type was checked")
    }
}

impl<T: Variant> Drop for Edit<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        let value: &T = self;
        let (spent, deadline) = (value.is_spent(), value.next_deadline());
        if spent || (self.created && self.change == Change::None) {
            self.keyspace.take(self.slot);
            self.change = if self.created { Change::None } else { Change::Loud };
        } else if let Some(deadline) = deadline {
            let db = self.keyspace.db_mut();
            db.deadlines.note(self.slot.hash(), deadline, db.items.len());
        }
        self.keyspace.announce(self.key, self.change, self.news);
    }
}

impl Keyspace {
    #[inline]
    pub(super) fn take(&mut self, slot: Slot) -> Item {
        let db = self.db_mut();
        let item = db.items.remove_at(slot);
        db.volatile -= usize::from(item.deadline().is_some());
        item
    }

    #[inline]
    fn announce(&mut self, key: &[u8], change: Change, news: News) {
        if change != Change::None {
            self.recording.dirty = true;
            self.notify(key, change == Change::Loud, news);
        }
    }
}
