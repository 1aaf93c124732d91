//! One block: a listpack whose strings may have had their common prefix taken out.

use std::ops::Range;

use crate::structures::listpack::{self, Entry, Listpack};

/// With its header, a full block is an allocation of 1 KiB. A larger entry has a block to itself.
const BLOCK_SIZE: usize = 1014;
/// Taking a prefix out must save this many bytes, which is about one size class.
const LEAST_SAVING: usize = 96;

#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    /// The number of the first element.
    pub first: usize,
    /// Unless it is empty, every entry is the rest of a string that starts with it.
    prefix: Box<[u8]>,
    pub entries: Listpack,
}

impl Block {
    pub fn new(first: usize, entries: Listpack) -> Self {
        Block { first, prefix: Box::default(), entries }
    }

    /// The bytes that the elements take in full, whether or not a prefix is out.
    #[inline]
    pub fn size(&self) -> usize {
        self.entries.size() + self.prefix.len() * self.entries.len()
    }

    #[inline]
    pub fn takes(&self, bytes: usize) -> bool {
        self.size() + bytes <= BLOCK_SIZE
    }

    #[inline]
    pub fn range(&self, range: Range<usize>) -> Run<'_> {
        Run { prefix: &self.prefix, entries: self.entries.range(range) }
    }

    #[inline]
    pub fn iter(&self) -> Run<'_> {
        Run { prefix: &self.prefix, entries: self.entries.iter() }
    }

    /// Takes out the prefix that all elements share, if that pays.
    pub fn compress(&mut self) {
        let Some(Entry::Bytes(mut prefix)) = self.entries.get(0) else { return };
        let len = self.entries.len();
        if len == 1 || !self.prefix.is_empty() {
            return;
        }
        let mut rests = Vec::with_capacity(len);
        for entry in self.entries.iter() {
            let Entry::Bytes(text) = entry else { return };
            prefix = &prefix[..prefix.iter().zip(text).take_while(|(a, b)| a == b).count()];
            if prefix.len() * (len - 1) < LEAST_SAVING {
                return;
            }
            rests.push(entry);
        }
        for rest in &mut rests {
            if let Entry::Bytes(text) = rest {
                *text = &text[prefix.len()..];
            }
        }
        let mut compressed =
            Block { prefix: prefix.into(), ..Block::new(self.first, Listpack::new()) };
        compressed.entries.push(&rests);
        // A rest in a shorter length class would make `size` wrong.
        if compressed.size() == self.size() {
            *self = compressed;
        }
    }

    /// The entries with the prefix put back, so that any can be added.
    #[inline]
    pub fn expand(&mut self) -> &mut Listpack {
        if !self.prefix.is_empty() {
            *self = Block::new(self.first, self.iter().collect());
        }
        &mut self.entries
    }

    pub fn remove_equal(&mut self, range: Range<usize>, unwanted: Entry) {
        let rest = match unwanted {
            Entry::Bytes(text) => text.strip_prefix(&*self.prefix).map(Entry::Bytes),
            Entry::Int(_) => Some(unwanted),
        };
        rest.into_iter().for_each(|rest| self.entries.remove_equal(range.clone(), rest));
    }
}

/// An element of a [`Quicklist`](super::Quicklist). It can be compared with an [`Entry`].
#[derive(Clone, Copy, Debug)]
pub enum Element<'a> {
    /// An entry as it was inserted.
    Whole(Entry<'a>),
    /// A string in two parts.
    Split([&'a [u8]; 2]),
}

impl Element<'_> {
    /// The element's text.
    pub fn to_vec(self) -> Vec<u8> {
        match self {
            Element::Whole(entry) => entry.text().to_vec(),
            Element::Split(parts) => parts.concat(),
        }
    }
}

impl PartialEq<Entry<'_>> for Element<'_> {
    #[inline]
    fn eq(&self, other: &Entry) -> bool {
        match (*self, *other) {
            (Element::Whole(entry), other) => entry == other,
            (Element::Split([prefix, rest]), Entry::Bytes(text)) => {
                text.split_at_checked(prefix.len()).is_some_and(|(start, end)| {
                    Entry::Bytes(end) == Entry::Bytes(rest) && start == prefix
                })
            }
            (Element::Split(_), Entry::Int(_)) => false,
        }
    }
}

impl<'a> FromIterator<Element<'a>> for Listpack {
    fn from_iter<I: IntoIterator<Item = Element<'a>>>(elements: I) -> Self {
        let (mut pack, mut text) = (Listpack::new(), Vec::new());
        for element in elements {
            match element {
                Element::Whole(entry) => pack.push(&[entry]),
                Element::Split(parts) => {
                    text.clear();
                    parts.iter().for_each(|part| text.extend_from_slice(part));
                    pack.push(&[Entry::Bytes(&text)]);
                }
            }
        }
        pack
    }
}

/// Consecutive elements of one block.
#[derive(Clone, Debug, Default)]
pub(super) struct Run<'a> {
    pub prefix: &'a [u8],
    pub entries: listpack::Iter<'a>,
}

impl<'a> Run<'a> {
    #[inline]
    fn element(&self, entry: Entry<'a>) -> Element<'a> {
        match entry {
            Entry::Bytes(rest) if !self.prefix.is_empty() => Element::Split([self.prefix, rest]),
            _ => Element::Whole(entry),
        }
    }
}

impl<'a> Iterator for Run<'a> {
    type Item = Element<'a>;

    #[inline]
    fn next(&mut self) -> Option<Element<'a>> {
        self.entries.next().map(|entry| self.element(entry))
    }
}

impl DoubleEndedIterator for Run<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.entries.next_back().map(|entry| self.element(entry))
    }
}
