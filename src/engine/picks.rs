//! Random picks from a collection, as SRANDMEMBER, HRANDFIELD and ZRANDMEMBER reply with them.

use std::collections::BTreeSet;
use std::ptr;

use rand::seq::index;
use rand::{Rng, RngExt};

use super::args::{self, Args};
use super::{Argv, Error, Result};
use crate::resp::Writer;
use crate::structures::table::{Keyed, Table};

/// After this many bytes of repeated picks, their average tells whether the whole reply will fit.
const TRIAL_BYTES: usize = 8 << 20;

/// What a request asks for: `[count [WITHVALUES]]`. A negative count allows repeats.
#[derive(Clone, Copy)]
pub struct Picks {
    count: Option<i64>,
    pub with_values: bool,
}

impl Picks {
    /// Reads the arguments after the key. `keyword` is the option that asks for values, if any.
    pub fn parse(arguments: Argv, keyword: Option<&str>) -> Result<Self> {
        let mut args = Args(arguments);
        let Ok(count) = args.word() else { return Ok(Picks { count: None, with_values: false }) };
        if keyword.is_none() {
            args.end()?;
        }
        let count = args::integer_between(count, -i64::MAX, i64::MAX)?;
        let with_values = keyword.is_some_and(|keyword| args.accept(keyword));
        args.end()?;
        if with_values && count.abs() > i64::MAX / 2 {
            return Err(Error::new("ERR value is out of range"));
        }
        Ok(Picks { count: Some(count), with_values })
    }

    /// Replies for a missing key.
    pub fn none(self, reply: &mut Writer) -> Result {
        match self.count {
            Some(_) => reply.array(0),
            None => reply.null(),
        }
        Ok(())
    }

    /// Replies with picks among `len` items, at least one, in a single pass over them. `write`
    /// writes an item, and its value if that is wanted; all headers are written here.
    pub fn among<T: Copy>(
        self,
        reply: &mut Writer,
        rng: &mut impl Rng,
        len: usize,
        mut items: impl Iterator<Item = T>,
        write: impl FnMut(&mut Writer, T),
    ) -> Result {
        match self.count.unwrap_or(1) {
            1 | -1 => self.write(reply, 1, items.nth(rng.random_range(0..len)).into_iter(), write),
            ..=-1 => {
                let items: Vec<T> = items.collect();
                self.repeat(reply, || items[rng.random_range(0..len)], write)
            }
            count if count as u64 >= len as u64 => self.write(reply, len, items, write),
            count => {
                let mut ranks = index::sample(rng, len, count as usize).into_vec();
                ranks.sort_unstable();
                let mut passed = 0;
                let chosen = ranks.iter().filter_map(|&rank| {
                    let item = items.nth(rank - passed);
                    passed = rank + 1;
                    item
                });
                self.write(reply, ranks.len(), chosen, write)
            }
        }
    }

    /// As [`Self::among`] for a table that is not empty, in time proportional to the count.
    pub fn in_table<'a, T: Keyed>(
        self,
        reply: &mut Writer,
        rng: &mut impl Rng,
        table: &'a Table<T>,
        write: impl FnMut(&mut Writer, &'a T),
    ) -> Result {
        let mut draw = || table.random(rng).expect("the table is not empty");
        match self.count.unwrap_or(1) {
            1 => self.write(reply, 1, [draw()].into_iter(), write),
            ..=-1 => self.repeat(reply, draw, write),
            count if count as u64 > table.len() as u64 / 4 => {
                self.among(reply, rng, table.len(), table.iter(), write)
            }
            count => {
                let mut seen = BTreeSet::new();
                let draws = std::iter::repeat_with(draw);
                let fresh = draws.filter(|&entry| seen.insert(ptr::from_ref(entry)));
                self.write(reply, count as usize, fresh, write)
            }
        }
    }

    fn repeat<T>(
        self,
        reply: &mut Writer,
        mut draw: impl FnMut() -> T,
        mut write: impl FnMut(&mut Writer, T),
    ) -> Result {
        let count = args::admit_repeats(self.count.unwrap_or(1).unsigned_abs(), 0)?;
        self.header(reply, count);
        let start = reply.mark();
        for done in 1..=count {
            self.item(reply, draw(), &mut write);
            if reply.size_since(start) > TRIAL_BYTES {
                args::admit_repeats(count as u64, reply.size_since(start) / done)?;
            }
        }
        Ok(())
    }

    fn write<T>(
        self,
        reply: &mut Writer,
        count: usize,
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Writer, T),
    ) -> Result {
        self.header(reply, count);
        items.take(count).for_each(|item| self.item(reply, item, &mut write));
        Ok(())
    }

    fn header(self, reply: &mut Writer, count: usize) {
        match self.count {
            Some(_) if self.with_values => reply.pairs(count),
            Some(_) => reply.array(count),
            None => {}
        }
    }

    fn item<T>(self, reply: &mut Writer, item: T, write: impl FnOnce(&mut Writer, T)) {
        if self.with_values {
            reply.pair();
        }
        write(reply, item);
    }
}
