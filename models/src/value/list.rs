//! A list.

use super::{Type, request};
use crate::Bytes;
use crate::expect::Expect;
use crate::settings::Settings;

#[derive(Clone, Debug, Default)]
pub struct List {
    pub items: Vec<Bytes>,
    pub encoding: Encoding,
}

/// The threshold counts bytes of the server's own layout, so near it either encoding is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Listpack,
    #[default]
    Either,
    Quicklist,
}

/// The most elements and bytes of a listpack.
fn limits(settings: Settings) -> (usize, usize) {
    match settings.list_max_listpack_size {
        count @ 0.. => (count.max(1) as usize, 8192),
        class => (usize::MAX, 2048 << class.unsigned_abs().min(5)),
    }
}

/// No layout needs fewer bytes for an element: only a number can be shorter than its text.
fn least_size(item: &Bytes) -> usize {
    if matches!(item.first(), Some(b'-' | b'0'..=b'9')) { 1 } else { item.len() }
}

fn most_size(item: &Bytes) -> usize {
    item.len() + if item.len() < 64 { 2 } else { 8 }
}

impl List {
    /// Notes that these elements are offered. That can end a listpack, even if none is added.
    pub fn offer(&mut self, offered: &[Bytes], settings: Settings) {
        let (max_len, max_size) = limits(settings);
        if self.items.is_empty() || self.encoding == Encoding::Listpack {
            let size = 7 + self.items.iter().chain(offered).map(most_size).sum::<usize>();
            let fits = self.items.len() + offered.len() <= max_len && size <= max_size;
            self.encoding = if fits { Encoding::Listpack } else { Encoding::Either };
        }
    }

    pub fn has_grown(&mut self, settings: Settings) {
        if self.encoding == Encoding::Either && self.exceeds(limits(settings)) {
            self.encoding = Encoding::Quicklist;
        }
    }

    /// A quicklist may turn back at half the threshold.
    pub fn has_shrunk(&mut self, settings: Settings) {
        let (max_len, max_size) = limits(settings);
        if self.encoding == Encoding::Quicklist && !self.exceeds((max_len / 2, max_size / 2)) {
            self.encoding = Encoding::Either;
        }
    }

    fn exceeds(&self, (len, size): (usize, usize)) -> bool {
        self.items.len() > len || self.items.iter().map(least_size).sum::<usize>() > size
    }
}

impl Type for List {
    fn is_gone(&self) -> bool {
        self.items.is_empty()
    }

    fn audit(&self, key: &[u8]) -> Vec<Vec<Bytes>> {
        vec![request("LRANGE {} 0 -1", key), request("LLEN {}", key)]
    }

    fn encoding(&self) -> Expect {
        match self.encoding {
            Encoding::Listpack => "listpack".into(),
            Encoding::Either => Expect::any_of(["listpack", "quicklist"]),
            Encoding::Quicklist => "quicklist".into(),
        }
    }

    fn classes(&self) -> Vec<&'static str> {
        let large = self.encoding != Encoding::Listpack || self.items.len() > 128;
        large.then_some("large").into_iter().collect()
    }
}
