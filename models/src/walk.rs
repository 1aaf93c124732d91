//! Judges the SCAN family. A walk from cursor 0 back to 0 must return every element that was
//! there throughout, and only elements and values that were there at some time.

use std::collections::{BTreeMap, BTreeSet};

use crate::call::Call;
use crate::error::{Outcome, Result, fail, until_nul};
use crate::expect::Expect;
use crate::number::{parse_integer, parse_unsigned};
use crate::reply::Escaped;
use crate::state::Place;
use crate::value::Value;
use crate::{Bytes, Client, Reply, glob};

/// What is walked over, and through which filters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scan {
    /// The collection's key, or none for the keys of the database.
    pub key: Option<Bytes>,
    pub pattern: Option<Bytes>,
    /// SCAN's TYPE.
    pub type_name: Option<Bytes>,
    /// HSCAN's NOVALUES.
    pub no_values: bool,
}

#[derive(Clone, Debug)]
struct Walk {
    scan: Scan,
    /// The type that the collection must have.
    value_type: Option<&'static str>,
    /// The cursor that goes on with it.
    cursor: u64,
    /// The elements that have been there throughout, and have yet to be returned.
    owed: BTreeSet<Bytes>,
    /// Every element that has been there, with the values that it has had.
    seen: BTreeMap<Bytes, Vec<Expect>>,
}

/// The open walks: one for each client, database, command and key.
#[derive(Clone, Debug, Default)]
pub struct Walks(BTreeMap<(Client, usize, &'static str, Option<Bytes>), Walk>);

impl Walks {
    /// Takes note of what a key now holds.
    pub fn observe(&mut self, (database, key): &Place, value: Option<&Value>) {
        for (_, walk) in self.0.iter_mut().filter(|(id, _)| id.1 == *database) {
            match &walk.scan.key {
                None => walk.observe_key(key, value),
                Some(walked) if walked == key => walk.observe_collection(value),
                Some(_) => {}
            }
        }
    }

    pub fn abandon(&mut self, client: Client) {
        self.0.retain(|id, _| id.0 != client);
    }
}

impl Walk {
    fn start(call: &Call, scan: Scan) -> Walk {
        let value_type = call.command.value_type();
        let mut walk =
            Walk { scan, value_type, cursor: 0, owed: BTreeSet::new(), seen: BTreeMap::new() };
        match &walk.scan.key {
            Some(key) => walk.observe_collection(call.entry(key).map(|entry| &entry.value)),
            None => call
                .database()
                .iter()
                .for_each(|(key, entry)| walk.observe_key(key, Some(&entry.value))),
        }
        walk.owed = walk.seen.keys().cloned().collect();
        walk
    }

    fn observe_key(&mut self, key: &Bytes, value: Option<&Value>) {
        let wanted = self.scan.type_name.as_ref();
        match value.map(|value| value.type_name().as_bytes()) {
            Some(name) if wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name)) => {
                self.see(key, None)
            }
            _ => drop(self.owed.remove(key)),
        }
    }

    fn observe_collection(&mut self, value: Option<&Value>) {
        let value = value.filter(|value| Some(value.type_name()) == self.value_type);
        let elements = value.map_or_default(|value| value.elements());
        self.owed.retain(|owed| elements.binary_search_by_key(&owed, |element| element.0).is_ok());
        for (element, value) in elements {
            self.see(element, value.filter(|_| !self.scan.no_values));
        }
    }

    fn see(&mut self, element: &Bytes, value: Option<Expect>) {
        if let Some(values) = self.seen.get_mut(element) {
            values.extend(value.filter(|value| !values.contains(value)));
        } else if self
            .scan
            .pattern
            .as_ref()
            .is_none_or(|pattern| pattern == b"*" || glob::matches(pattern, element))
        {
            self.seen.insert(element.clone(), value.into_iter().collect());
        }
    }

    /// Adopts a page's elements, as far as they are allowed.
    fn page(&mut self, page: &[Reply]) -> Vec<Expect> {
        let mut expected = Vec::new();
        while let Some(item) = page.get(expected.len()) {
            let Some((element, values)) =
                item.text().and_then(|text| self.seen.get_key_value(text))
            else {
                expected
                    .push(Expect::Wrong { kind: "wrong element", expected: format!("not {item}") });
                expected.resize(page.len(), Expect::Anything);
                break;
            };
            self.owed.remove(element);
            expected.push(element.into());
            expected.extend((!values.is_empty()).then(|| Expect::AnyOf(values.clone())));
        }
        expected
    }
}

impl Call<'_> {
    pub fn cursor(&self, text: &[u8]) -> Result<u64> {
        // Up to 7.2 a cursor may be empty or wrap around, but not start with a space.
        let old = match until_nul(text) {
            [] => Some(0),
            [b' ' | b'\t'..=b'\r', ..] => None,
            text => parse_unsigned(text).or(parse_integer(text).map(|value| value as u64)),
        };
        let cursor = match parse_unsigned(text) {
            _ if self.other() && self.failed() => parse_unsigned(text).and(old),
            new if self.other() => new.or(old),
            new if self.since(7, 4) || self.valkey() => new,
            _ => old,
        };
        Ok(cursor.ok_or("ERR invalid cursor")?)
    }

    /// Judges one page of a walk. With a cursor that goes on with none, nothing is owed.
    pub fn scan(&mut self, cursor: u64, scan: Scan) -> Outcome {
        let id = (self.client, self.selected(), self.command.name, scan.key.clone());
        let open = self
            .state
            .walks
            .0
            .remove(&id)
            .filter(|walk| walk.cursor == cursor && walk.scan == scan);
        let tracked = cursor == 0 || open.is_some();
        if !tracked && self.other() {
            // The documentation promises nothing for a cursor that the server did not hand out.
            return if self.failed() { fail("ERR invalid cursor") } else { Ok(Expect::Anything) };
        }
        let mut walk = open.unwrap_or_else(|| Walk::start(self, scan));

        let any_page =
            Expect::array([Expect::AnyBulk, Expect::any_order(walk.owed.iter().take(100))]);
        let Some([next, Reply::Array(page)]) = self.reply.map(Reply::items) else {
            return Ok(any_page);
        };
        let page = Expect::array(walk.page(page));
        let Some(next) = next.text().and_then(|text| parse_unsigned(text)) else {
            return Ok(
                (Expect::Wrong { kind: "wrong cursor", expected: "a cursor".into() }, page).into()
            );
        };
        let expect = Expect::from((Expect::AnyBulk, page));
        match walk.owed.first() {
            _ if !tracked => {}
            _ if next != 0 => drop(self.state.walks.0.insert(id, Walk { cursor: next, ..walk })),
            Some(owed) if self.replied(&expect) => {
                let expected = format!(
                    "\"{}\" before the walk ends, as it was there throughout",
                    Escaped(owed)
                );
                return Ok(Expect::Wrong { kind: "missing element", expected });
            }
            _ => {}
        }
        Ok(expect)
    }
}
