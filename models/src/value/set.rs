//! A set, and the encodings that it may be in.

use std::collections::BTreeSet;

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;
use crate::number::parse_integer;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Encoding {
    Intset,
    Listpack,
    Hashtable,
}
use Encoding::*;

#[derive(Clone, Debug, Default)]
pub struct Set {
    pub members: BTreeSet<Bytes>,
    /// Usually one. There are more where the encoding depends on the server's way of working.
    encodings: BTreeSet<Encoding>,
}

impl Set {
    /// The result of a …STORE command, which gets the smallest encoding that fits.
    pub fn stored(members: BTreeSet<Bytes>, settings: Settings) -> Set {
        let mut set = Set { members, encodings: BTreeSet::new() };
        let integers = set.members.iter().filter(|member| is_integer(member)).count();
        let too_many_integers = integers as i64 > settings.set_max_intset_entries;
        if integers == set.members.len() && !too_many_integers {
            set.encodings.insert(Intset);
        } else {
            set.encodings.insert(if set.fits_listpack(settings) { Listpack } else { Hashtable });
        }
        // If the integers come first, they outgrow an intset, and that makes a hash table.
        set.encodings.extend(too_many_integers.then_some(Hashtable));
        set
    }

    /// Allows for a server that rebuilds the set, or that made it by thinning out a larger one.
    pub fn allow_any_encoding(&mut self) {
        self.encodings.extend([Listpack, Hashtable]);
        self.encodings.extend(self.members.iter().all(|it| is_integer(it)).then_some(Intset));
    }

    /// Adds the members of one request, and counts the new ones.
    pub fn add(&mut self, members: &[Bytes], settings: Settings) -> usize {
        let count = members.len() as i64;
        if self.members.is_empty() {
            let intset = is_integer(&members[0]) && count <= settings.set_max_intset_entries;
            let listpack = count <= settings.set_max_listpack_entries;
            let first = [(intset, Intset), (listpack, Listpack)].into_iter().find(|it| it.0);
            self.encodings = [first.map_or(Hashtable, |it| it.1)].into();
        }
        let before = self.members.len();
        for member in members {
            if self.members.insert(member.clone()) {
                let after = |&encoding| self.encoding_after(encoding, member, settings);
                self.encodings = self.encodings.iter().map(after).collect();
            }
        }
        self.members.len() - before
    }

    /// SADD takes the number of its arguments as a hint, whether or not they are new.
    pub fn expect(&mut self, count: usize, settings: Settings) {
        let limits = [
            (Intset, settings.set_max_intset_entries),
            (Listpack, settings.set_max_listpack_entries),
        ];
        for (encoding, limit) in limits {
            if count as i64 > limit && self.encodings.remove(&encoding) {
                self.encodings.insert(Hashtable);
            }
        }
    }

    fn encoding_after(&self, old: Encoding, added: &[u8], settings: Settings) -> Encoding {
        let len = self.members.len() as i64;
        let (fits, compact) = match old {
            Intset if is_integer(added) => (len <= settings.set_max_intset_entries, Intset),
            Intset => (self.fits_listpack(settings), Listpack),
            Listpack => {
                let short = added.len() as i64 <= settings.set_max_listpack_value;
                (short && len <= settings.set_max_listpack_entries, Listpack)
            }
            Hashtable => return Hashtable,
        };
        if fits { compact } else { Hashtable }
    }

    fn fits_listpack(&self, settings: Settings) -> bool {
        self.members.len() as i64 <= settings.set_max_listpack_entries
            && self.members.iter().all(|it| it.len() as i64 <= settings.set_max_listpack_value)
    }
}

fn is_integer(member: &[u8]) -> bool {
    parse_integer(member).is_some()
}

impl Type for Set {
    fn is_gone(&self) -> bool {
        self.members.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("SMEMBERS {}", key), request("SCARD {}", key)]
    }

    fn encoding(&self) -> Expect {
        Expect::any_of(self.encodings.iter().map(|it| format!("{it:?}").to_lowercase()))
    }

    fn classes(&self) -> Vec<&'static str> {
        if self.encodings.first() == Some(&Hashtable) { vec!["large"] } else { Vec::new() }
    }

    fn elements(&self) -> Vec<(&Bytes, Option<Expect>)> {
        self.members.iter().map(|member| (member, None)).collect()
    }
}
