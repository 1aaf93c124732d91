//! What a command works with: its client's database, the time, the dialect and the actual reply.

use crate::args::Args;
use crate::error::{Result, WRONG_TYPE, fail};
use crate::expect::{Expect, Matcher};
use crate::long_double::LongDouble;
use crate::number;
use crate::number::integer_within;
use crate::settings::Settings;
use crate::state::{Database, Entry, Place, Session, State, Tripped};
use crate::time::{Now, Time};
use crate::value::{Value, Variant};
use crate::{Bytes, Client, Command, Dialect, Product, Quirk, Reply, Rules};

/// Why a command runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion<'a> {
    Sent,
    InExec,
    /// It was blocked, and this key woke it.
    Woken(&'a Bytes),
}

pub struct Call<'a> {
    pub state: &'a mut State,
    pub rules: &'a Rules,
    pub client: Client,
    pub now: Now,
    pub command: &'static Command,
    pub argv: &'a [Bytes],
    pub occasion: Occasion<'a>,
    /// What the server said. A command looks at it only to adopt a choice that is the server's.
    pub reply: Option<&'a Reply>,
    /// The keys that the command may have changed.
    pub written: Vec<Place>,
}

/// The keyspace.
impl Call<'_> {
    pub fn session(&mut self) -> &mut Session {
        self.state.sessions.entry(self.client).or_default()
    }

    pub fn settings(&self) -> Settings {
        self.state.settings
    }

    /// The number of the client's database.
    pub fn selected(&self) -> usize {
        self.state.database_of(self.client)
    }

    /// The database that an argument names.
    pub fn database_index(&self, text: &[u8]) -> Result<usize> {
        let index = integer_within(text, i32::MIN.into(), i32::MAX.into())?;
        let index = usize::try_from(index).ok().filter(|&index| index < self.state.databases.len());
        Ok(index.ok_or("ERR DB index is out of range")?)
    }

    pub fn database(&self) -> &Database {
        &self.state.databases[self.selected()]
    }

    pub fn entry(&self, key: &[u8]) -> Option<&Entry> {
        self.database().get(key)
    }

    pub fn exists(&self, key: &[u8]) -> bool {
        self.database().contains_key(key)
    }

    /// The key's value, or WRONGTYPE if it is of another type.
    pub fn get<T: Variant>(&self, key: &[u8]) -> Result<Option<&T>> {
        self.entry(key).map(|entry| Ok(T::of(&entry.value).ok_or(WRONG_TYPE)?)).transpose()
    }

    /// The same, to change in place: the key keeps its deadline, and vanishes if it is left empty.
    /// WATCH sees nothing until [`Call::touch`].
    pub fn get_mut<T: Variant>(&mut self, key: &[u8]) -> Result<Option<&mut T>> {
        let entry = self.write(self.selected(), key).get_mut(key);
        entry.map(|entry| Ok(T::of_mut(&mut entry.value).ok_or(WRONG_TYPE)?)).transpose()
    }

    /// The same, with an empty value for a missing key.
    pub fn get_or_create<T: Variant>(&mut self, key: &[u8]) -> Result<&mut T> {
        let entry = self.write(self.selected(), key).entry(key.to_vec());
        let entry = entry.or_insert_with(|| Entry { value: T::default().into(), deadline: None });
        Ok(T::of_mut(&mut entry.value).ok_or(WRONG_TYPE)?)
    }

    /// Replaces whatever the key holds, and its deadline. An empty collection deletes it.
    pub fn store(&mut self, key: &[u8], value: impl Into<Value>) {
        match value.into() {
            value if value.is_gone() => drop(self.remove(key)),
            value => {
                self.note_overwrite(key, &value);
                self.insert(self.selected(), key, Entry { value, deadline: None });
            }
        }
    }

    pub fn insert(&mut self, database: usize, key: &[u8], entry: Entry) {
        self.write(database, key).insert(key.to_vec(), entry);
        self.state.trip(database, key, Tripped::Yes);
    }

    pub fn remove(&mut self, key: &[u8]) -> Option<Entry> {
        self.remove_from(self.selected(), key)
    }

    pub fn remove_from(&mut self, database: usize, key: &[u8]) -> Option<Entry> {
        let entry = self.write(database, key).remove(key)?;
        self.state.trip(database, key, Tripped::Yes);
        Some(entry)
    }

    /// Sets or clears the deadline of a key, if it exists.
    pub fn set_deadline(&mut self, key: &[u8], deadline: Option<Time>) {
        if let Some(entry) = self.write(self.selected(), key).get_mut(key) {
            entry.deadline = deadline;
            self.touch(key);
        }
    }

    /// Gives a key what [`Call::deadline`] made, so deletes it if that has come already.
    pub fn expire(&mut self, key: &[u8], deadline: Option<Time>) {
        match deadline {
            Some(_) => self.set_deadline(key, deadline),
            None => drop(self.remove(key)),
        }
    }

    /// Trips WATCH. Storing, removing and setting a deadline do that themselves.
    pub fn touch(&mut self, key: &[u8]) {
        self.state.trip(self.selected(), key, Tripped::Yes);
    }

    /// Leaves it to the server whether WATCH trips.
    pub fn maybe_touch(&mut self, key: &[u8]) {
        self.state.trip(self.selected(), key, Tripped::Maybe);
    }

    fn write(&mut self, database: usize, key: &[u8]) -> &mut Database {
        if self.written.last().is_none_or(|last| last.0 != database || last.1 != key) {
            self.written.push((database, key.to_vec()));
        }
        &mut self.state.databases[database]
    }
}

/// The dialect.
impl Call<'_> {
    pub fn reference(&self) -> bool {
        self.rules.dialect == Dialect::REFERENCE
    }

    pub fn since(&self, major: u32, minor: u32) -> bool {
        self.rules.dialect.since(major, minor)
    }

    pub fn valkey(&self) -> bool {
        self.rules.dialect.product == Product::Valkey
    }

    /// Whether the server is neither Redis nor Valkey, and so may follow any dialect.
    pub fn other(&self) -> bool {
        self.rules.dialect.product == Product::Other
    }

    /// For a request that only some dialects refuse: the given answer, or an other server's own.
    pub fn refuses(&self, in_this_dialect: bool) -> bool {
        if self.other() { self.failed() } else { in_this_dialect }
    }

    /// A signed count. Servers have come to refuse the one without an opposite, in various patches.
    pub fn negatable(&self, text: &[u8]) -> Result<i64> {
        let least = if self.reference() || self.failed() { -i64::MAX } else { i64::MIN };
        number::integer_within(text, least, i64::MAX)
    }

    /// Redis lets an option override an earlier one. The syntax allows only one, so others may refuse.
    pub fn overriding(&self, overrides: bool) -> Result<()> {
        if overrides && self.refuses(false) { fail("ERR syntax error") } else { Ok(()) }
    }

    /// A count that Redis takes even if it is negative. That is not documented, so others may refuse.
    pub fn lax_count(&self, args: &mut Args) -> Result<i64> {
        match args.integer()? {
            ..0 if self.refuses(false) => fail("ERR value is out of range, must be positive"),
            count => Ok(count),
        }
    }

    /// The count of random picks, and whether the keyword that asks for their values ends the request.
    pub fn pick_count(&self, count: &[u8], args: &mut Args, keyword: &str) -> Result<(i64, bool)> {
        let count = self.negatable(count)?;
        let with_values = args.flag(keyword);
        args.end()?;
        if with_values && count.unsigned_abs() >= 1 << 62 && (self.reference() || self.failed()) {
            return fail("ERR value is out of range");
        }
        Ok((count, with_values))
    }

    pub fn overlooks(&self, quirk: Quirk) -> bool {
        self.rules.overlooked.contains(&quirk)
    }
}

/// The actual reply.
impl<'a> Call<'a> {
    pub fn resp3(&self) -> bool {
        self.state.speaks_resp3(self.client)
    }

    pub fn reply_items(&self) -> &'a [Reply] {
        self.reply.map_or(&[], Reply::items)
    }

    /// The text that is stored for a sum: the server's own, where other digits are overlooked.
    pub fn spelling(&self, sum: LongDouble, reply: Option<&Reply>) -> Bytes {
        let accepted =
            reply.filter(|reply| self.matcher().accepts(&Expect::Decimal(sum.text()), reply));
        accepted.and_then(Reply::text).cloned().unwrap_or_else(|| sum.text())
    }

    pub fn failed(&self) -> bool {
        self.reply.is_some_and(Reply::is_error)
    }

    pub fn matcher(&self) -> Matcher<'a> {
        Matcher::new(self.rules, self.resp3())
    }

    /// Whether the server gave this answer, of several that are right.
    pub fn replied(&self, expect: &Expect) -> bool {
        self.reply.is_some_and(|reply| self.matcher().accepts(expect, reply))
    }
}
