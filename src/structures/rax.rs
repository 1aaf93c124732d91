//! A compressed radix tree: byte-string keys in order, with each shared prefix stored once.
//!
//! ```text
//!  "" ── "r" ─┬─ "ax" = 1                 Keys: rax, read, reader, reply.
//!             └─ "e" ─┬─ "ad" = 2 ── "er" = 3
//!                     └─ "ply" = 4
//! ```
//!
//! A key is the labels from the root down to a node that has a value. Inserting splits a label
//! where the key leaves it, and removing joins a node to its only child, so every node but the
//! root has a value or branches. Nodes sit in one vector and know their parents: a [`Cursor`] is
//! an index, steps both ways without a stack, and no operation recurses.
//!
//! ```
//! use respcheck::structures::rax::Rax;
//!
//! let mut rax = Rax::new();
//! for (key, value) in [("rax", 1), ("read", 2), ("reader", 3), ("reply", 4)] {
//!     rax.insert(key.as_bytes(), value);
//! }
//! let found = rax.floor(b"red").unwrap();
//! assert_eq!((found.key(), *found.value()), (b"reader".to_vec(), 3));
//! assert_eq!(found.after().unwrap().key(), b"reply");
//! ```

use std::iter::successors;
use std::mem;

use super::{Invalid, invariant};

/// A position in `Rax::nodes`.
type Index = u32;

const ROOT: Index = 0;

/// An ordered map from byte strings to `V`. An empty one allocates nothing.
#[derive(Clone, Debug)]
pub struct Rax<V> {
    nodes: Vec<Node<V>>,
    len: usize,
}

#[derive(Clone, Debug)]
struct Node<V> {
    label: Box<[u8]>,
    parent: Index,
    /// The first byte of each child's label and the child, in order.
    children: Vec<(u8, Index)>,
    value: Option<V>,
}

impl<V> Node<V> {
    fn new(label: &[u8], parent: Index) -> Self {
        Self { label: label.into(), parent, children: Vec::new(), value: None }
    }

    fn slot(&self, byte: u8) -> Result<usize, usize> {
        self.children.binary_search_by_key(&byte, |&(first, _)| first)
    }
}

/// Where a walk down the tree along a key ends.
enum Landing {
    /// The key is this node's path.
    At(Index),
    /// The key is not in the tree, and sorts just before this node's child number `slot`.
    Between { node: Index, slot: usize },
}

/// A key that is in a [`Rax`], and its value.
#[derive(Debug)]
pub struct Cursor<'a, V> {
    rax: &'a Rax<V>,
    at: Index,
}

impl<'a, V> Cursor<'a, V> {
    /// The key, put together from its labels.
    pub fn key(&self) -> Vec<u8> {
        let path = successors(Some(self.at), |&at| (at != ROOT).then(|| self.rax.node(at).parent));
        let mut labels: Vec<&[u8]> = path.map(|at| &*self.rax.node(at).label).collect();
        labels.reverse();
        labels.concat()
    }

    /// The value.
    pub fn value(&self) -> &'a V {
        self.rax.node(self.at).value.as_ref().expect("a cursor rests on a key")
    }

    /// The next greater key.
    pub fn after(&self) -> Option<Self> {
        self.rax.cursor(self.rax.first_from(self.at, 0))
    }
}

impl<V> Default for Rax<V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<V> Rax<V> {
    /// An empty tree.
    pub const fn new() -> Self {
        Self { nodes: Vec::new(), len: 0 }
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of nodes, those that only branch included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The value of `key`.
    pub fn get(&self, key: &[u8]) -> Option<&V> {
        self.node(self.find(key)?).value.as_ref()
    }

    /// The value of `key`, to change.
    pub fn get_mut(&mut self, key: &[u8]) -> Option<&mut V> {
        let at = self.find(key)?;
        self.node_mut(at).value.as_mut()
    }

    /// The smallest key.
    pub fn first(&self) -> Option<Cursor<'_, V>> {
        self.ceiling(&[])
    }

    /// The greatest key.
    pub fn last(&self) -> Option<Cursor<'_, V>> {
        let root = self.nodes.first()?;
        self.cursor(self.last_before(ROOT, root.children.len()))
    }

    /// The smallest key that is not less than `key`.
    pub fn ceiling(&self, key: &[u8]) -> Option<Cursor<'_, V>> {
        self.cursor(match self.descend(key)? {
            Landing::At(at) => Some(self.leftmost(at)),
            Landing::Between { node, slot } => self.first_from(node, slot),
        })
    }

    /// The greatest key that is not greater than `key`.
    pub fn floor(&self, key: &[u8]) -> Option<Cursor<'_, V>> {
        self.cursor(match self.descend(key)? {
            Landing::At(at) => self.last_before(at, 0),
            Landing::Between { node, slot } => self.last_before(node, slot),
        })
    }

    /// Every key, in order.
    pub fn iter(&self) -> impl Iterator<Item = Cursor<'_, V>> {
        successors(self.first(), Cursor::after)
    }

    /// Every value, in no particular order.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.nodes.iter().filter_map(|node| node.value.as_ref())
    }

    /// Every value, in no particular order, to change.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.nodes.iter_mut().filter_map(|node| node.value.as_mut())
    }

    /// Sets the value of `key` and returns the one that it had.
    pub fn insert(&mut self, mut key: &[u8], value: V) -> Option<V> {
        if self.nodes.is_empty() {
            self.add(Node::new(&[], ROOT));
        }
        let mut at = ROOT;
        while let Some(&byte) = key.first() {
            at = match self.node(at).slot(byte) {
                Ok(slot) => {
                    let child = self.node(at).children[slot].1;
                    self.split(child, shared_prefix(key, &self.node(child).label))
                }
                Err(slot) => {
                    let leaf = self.add(Node::new(key, at));
                    self.node_mut(at).children.insert(slot, (byte, leaf));
                    leaf
                }
            };
            key = &key[self.node(at).label.len()..];
        }
        let old = self.node_mut(at).value.replace(value);
        self.len += usize::from(old.is_none());
        old
    }

    /// Removes `key` and returns its value.
    pub fn remove(&mut self, key: &[u8]) -> Option<V> {
        let mut at = self.find(key)?;
        let value = self.node_mut(at).value.take()?;
        self.len -= 1;
        if self.len == 0 {
            self.nodes = Vec::new();
            return Some(value);
        }
        if self.node(at).children.is_empty() {
            let (parent, slot) =
                self.place(at).expect("another key keeps the root from being a leaf");
            self.node_mut(parent).children.remove(slot);
            let moved = self.release(at);
            at = if parent == moved { at } else { parent };
        }
        self.join(at);
        Some(value)
    }

    /// Checks links, order and compression.
    pub fn validate(&self) -> Result<(), Invalid> {
        let keys = self.values().count();
        invariant!(keys == self.len, "rax: {keys} keys, but a length of {}", self.len);
        invariant!(keys > 0 || self.nodes.is_empty(), "rax: nodes without any key");
        for (at, node) in (0..).zip(&self.nodes) {
            let needed = at == ROOT || node.value.is_some() || node.children.len() > 1;
            invariant!(needed, "rax: node {at} has no value and does not branch");
            invariant!(node.label.is_empty() == (at == ROOT), "rax: node {at} has a wrong label");
            let sorted = node.children.is_sorted_by(|a, b| a.0 < b.0);
            invariant!(sorted, "rax: the children of node {at} are out of order");
            for &(byte, child) in &node.children {
                let agrees =
                    |node: &Node<V>| node.parent == at && node.label.first() == Some(&byte);
                let linked = self.nodes.get(child as usize).is_some_and(agrees);
                invariant!(linked, "rax: node {at} and its child {child} disagree");
            }
        }
        invariant!(self.iter().count() == keys, "rax: some keys cannot be reached");
        Ok(())
    }

    fn node(&self, at: Index) -> &Node<V> {
        &self.nodes[at as usize]
    }

    fn node_mut(&mut self, at: Index) -> &mut Node<V> {
        &mut self.nodes[at as usize]
    }

    fn cursor(&self, at: Option<Index>) -> Option<Cursor<'_, V>> {
        at.map(|at| Cursor { rax: self, at })
    }

    /// A node's parent and its number among the parent's children.
    fn place(&self, at: Index) -> Option<(Index, usize)> {
        let node = self.node(at);
        let slot = self.node(node.parent).slot(*node.label.first()?);
        Some((node.parent, slot.expect("a parent lists its child")))
    }

    fn find(&self, key: &[u8]) -> Option<Index> {
        match self.descend(key)? {
            Landing::At(at) => Some(at),
            Landing::Between { .. } => None,
        }
    }

    fn descend(&self, mut key: &[u8]) -> Option<Landing> {
        let (mut at, mut node) = (ROOT, self.nodes.first()?);
        while let Some(&byte) = key.first() {
            let slot = match node.slot(byte) {
                Ok(slot) => slot,
                Err(slot) => return Some(Landing::Between { node: at, slot }),
            };
            let child = node.children[slot].1;
            node = self.node(child);
            let Some(rest) = key.strip_prefix(&*node.label) else {
                let slot = slot + usize::from(key > &*node.label);
                return Some(Landing::Between { node: at, slot });
            };
            (at, key) = (child, rest);
        }
        Some(Landing::At(at))
    }

    /// The smallest key at or below a node.
    fn leftmost(&self, mut at: Index) -> Index {
        while self.node(at).value.is_none() {
            at = self.node(at).children[0].1;
        }
        at
    }

    /// The smallest key in a node's child number `slot`, or in anything to the right of it.
    fn first_from(&self, mut at: Index, mut slot: usize) -> Option<Index> {
        while slot == self.node(at).children.len() {
            (at, slot) = self.place(at)?;
            slot += 1;
        }
        Some(self.leftmost(self.node(at).children[slot].1))
    }

    /// The greatest key that sorts before a node's child number `slot`.
    fn last_before(&self, mut at: Index, mut slot: usize) -> Option<Index> {
        while slot == 0 && self.node(at).value.is_none() {
            (at, slot) = self.place(at)?;
        }
        while slot > 0 {
            at = self.node(at).children[slot - 1].1;
            slot = self.node(at).children.len();
        }
        Some(at)
    }

    fn add(&mut self, node: Node<V>) -> Index {
        self.nodes.push(node);
        Index::try_from(self.nodes.len() - 1).expect("fewer than 2^32 nodes")
    }

    /// Returns the node that ends `len` bytes into the label of `at`, making it if need be.
    fn split(&mut self, at: Index, len: usize) -> Index {
        let node = self.node_mut(at);
        if len == node.label.len() {
            return at;
        }
        let mut upper = Node::new(&node.label[..len], node.parent);
        upper.children.push((node.label[len], at));
        node.label = node.label[len..].into();
        let upper = self.add(upper);
        self.link(upper);
        upper
    }

    /// Merges a node into its only child, if nothing else keeps it.
    fn join(&mut self, at: Index) {
        let node = self.node(at);
        if let (&[(_, child)], None, false) = (&node.children[..], &node.value, at == ROOT) {
            let (label, parent) = ([&*node.label, &*self.node(child).label].concat(), node.parent);
            let node = self.node_mut(child);
            (node.label, node.parent) = (label.into(), parent);
            self.link(child);
            self.release(at);
        }
    }

    /// Fills the place of an unlinked node with the last node, and returns that one's old index.
    fn release(&mut self, at: Index) -> Index {
        self.nodes.swap_remove(at as usize);
        let moved = self.nodes.len() as Index;
        if at != moved {
            self.link(at);
        }
        if self.nodes.len() < self.nodes.capacity() / 4 {
            self.nodes.shrink_to_fit();
        }
        moved
    }

    /// Points the parent and the children of a node at it.
    fn link(&mut self, at: Index) {
        let (parent, slot) = self.place(at).expect("the root never moves");
        self.node_mut(parent).children[slot].1 = at;
        let children = mem::take(&mut self.node_mut(at).children);
        for &(_, child) in &children {
            self.node_mut(child).parent = at;
        }
        self.node_mut(at).children = children;
    }
}

fn shared_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
