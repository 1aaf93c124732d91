//! The skiplist proper: a sequence of items in linked blocks, reached by rank or by predicate.

use std::ops::Range;

use rand::rngs::Xoshiro128PlusPlus;
use rand::{Rng, SeedableRng};

use crate::structures::{Invalid, invariant};

/// A block that reaches this many items splits in two.
const MAX_ITEMS: usize = 128;
/// A block with fewer items than this absorbs the next one.
const MIN_ITEMS: usize = 32;
/// Blocks grow by this many items at a time, which bounds their slack.
const GROWTH: usize = 16;
/// A search inside a block looks at every `STRIDE`th item, then at one run between two of them.
const STRIDE: usize = 10;
/// Each level links a quarter of the nodes of the one below, so this many serve 10^8 items.
const LEVELS: usize = 11;

/// An index into `Blocks::nodes`.
type NodeId = u32;
/// The first node. It has every level and is never unlinked.
const HEAD: NodeId = 0;
const NONE: NodeId = NodeId::MAX;

pub trait Scored {
    fn score(&self) -> f64;
}

#[derive(Clone, Copy)]
struct Link {
    next: NodeId,
    /// The items from this node's first up to the next node's first, or up to the end.
    span: u32,
}

/// A search reads only the first cache line of all but the tallest nodes.
#[repr(C, align(64))]
struct Node<T> {
    first_score: f64,
    items: Vec<T>,
    links: [Link; LEVELS],
    previous: NodeId,
    height: u8,
}

impl<T: Scored> Node<T> {
    fn new(items: Vec<T>, previous: NodeId, height: usize) -> Self {
        let links = [Link { next: NONE, span: 0 }; LEVELS];
        let mut node = Node { first_score: 0.0, items, links, previous, height: height as u8 };
        node.copy_first_score();
        node
    }

    fn copy_first_score(&mut self) {
        self.first_score = self.items.first().map_or(0.0, T::score);
    }

    /// Scans instead of bisecting, because a scan's cache misses overlap.
    fn partition_point(&self, before: impl Fn(f64, &T) -> bool) -> usize {
        let before = |item: &&T| before(item.score(), item);
        let start =
            self.items.iter().skip(STRIDE - 1).step_by(STRIDE).take_while(before).count() * STRIDE;
        start + self.items[start..].iter().take(STRIDE - 1).take_while(before).count()
    }
}

/// Where a search left a level: a node, and the rank of its first item.
#[derive(Clone, Copy)]
struct Stop {
    node: NodeId,
    rank: u32,
}

/// A stop for each level. The lowest is the block that the search found.
type Path = [Stop; LEVELS];

/// Predicates get an item's score beside the item, so that most steps need not read the item.
pub struct Blocks<T> {
    nodes: Vec<Node<T>>,
    free: Vec<NodeId>,
    len: usize,
    rng: Xoshiro128PlusPlus,
}

impl<T: Scored> Blocks<T> {
    pub fn new(seed: u64) -> Self {
        let nodes = vec![Node::new(Vec::new(), NONE, LEVELS)];
        Blocks { nodes, free: Vec::new(), len: 0, rng: SeedableRng::seed_from_u64(seed) }
    }

    /// How many leading items satisfy `before`.
    pub fn partition_point(&self, before: impl Fn(f64, &T) -> bool) -> usize {
        let [stop, ..] = self.path_while(&before);
        stop.rank as usize + self.node(stop.node).partition_point(before)
    }

    /// The rank of the item that `is_it` picks from the block where `not_after` stops holding.
    pub fn find(
        &self,
        not_after: impl Fn(f64, &T) -> bool,
        is_it: impl Fn(&T) -> bool,
    ) -> Option<usize> {
        let [stop, ..] = self.path_while(not_after);
        Some(stop.rank as usize + self.node(stop.node).items.iter().position(is_it)?)
    }

    /// Puts an item after the leading items that satisfy `before`.
    pub fn insert(&mut self, item: T, before: impl Fn(f64, &T) -> bool) {
        assert!(self.len < u32::MAX as usize, "a skiplist's ranks are 32 bits wide");
        let path = self.path_while(&before);
        let node = self.node_mut(path[0].node);
        let index = node.partition_point(before);
        if index == 0 {
            node.first_score = item.score();
        }
        if node.items.len() == node.items.capacity() {
            node.items.reserve_exact(GROWTH - node.items.len() % GROWTH);
        }
        node.items.insert(index, item);
        self.count(&path, 1);
        self.split_if_full(&path);
    }

    /// Puts items at the end, a block at a time.
    pub fn extend(&mut self, mut items: impl ExactSizeIterator<Item = T>) {
        assert!(self.len + items.len() <= u32::MAX as usize, "a skiplist's ranks are 32 bits wide");
        while items.len() > 0 {
            let path = self.path_to(self.len);
            let node = self.node_mut(path[0].node);
            let added = items.len().min(MAX_ITEMS - node.items.len());
            node.items.reserve_exact(added);
            node.items.extend(items.by_ref().take(added));
            node.copy_first_score();
            self.count(&path, added as i32);
            self.split_if_full(&path);
        }
    }

    /// Removes the item that [`Blocks::find`] finds. Panics if there is none.
    pub fn remove_found(
        &mut self,
        not_after: impl Fn(f64, &T) -> bool,
        is_it: impl Fn(&T) -> bool,
    ) {
        let path = self.path_while(not_after);
        let index =
            self.node(path[0].node).items.iter().position(is_it).expect("the item is there");
        self.drain(&path, index..index + 1, drop);
    }

    /// Hands over the items of these ranks, in order.
    pub fn remove(&mut self, ranks: Range<usize>, mut removed: impl FnMut(T)) {
        assert!(ranks.end <= self.len, "ranks past the end");
        let mut left = ranks.len();
        while left > 0 {
            let path = self.path_to(ranks.start);
            let index = ranks.start - path[0].rank as usize;
            let count = left.min(self.node(path[0].node).items.len() - index);
            self.drain(&path, index..index + count, &mut removed);
            left -= count;
        }
    }

    fn drain(&mut self, path: &Path, indexes: Range<usize>, removed: impl FnMut(T)) {
        let node = self.node_mut(path[0].node);
        node.items.drain(indexes.clone()).for_each(removed);
        if indexes.start == 0 {
            node.copy_first_score();
        }
        if node.items.capacity() - node.items.len() > 2 * GROWTH {
            node.items.shrink_to(node.items.len().next_multiple_of(GROWTH));
        }
        self.count(path, -(indexes.len() as i32));
        self.merge_if_sparse(path);
    }

    /// The items from a rank on, a block at a time.
    pub fn ascend(&self, rank: usize) -> impl Iterator<Item = &[T]> {
        let [stop, ..] = self.path_to(rank);
        let first = self.node(stop.node);
        let rest = self.chain(first.links[0].next, |node| node.links[0].next);
        std::iter::once(&first.items[rank - stop.rank as usize..]).chain(rest)
    }

    /// The items below a rank, a block at a time, the last block first.
    pub fn descend(&self, rank: usize) -> impl Iterator<Item = &[T]> {
        let [stop, ..] = self.path_to(rank);
        let last = self.node(stop.node);
        let rest = self.chain(last.previous, |node| node.previous);
        std::iter::once(&last.items[..rank - stop.rank as usize]).chain(rest)
    }

    fn chain(&self, from: NodeId, step: impl Fn(&Node<T>) -> NodeId) -> impl Iterator<Item = &[T]> {
        let node = |id: NodeId| self.nodes.get(id as usize);
        std::iter::successors(node(from), move |&at| node(step(at))).map(|node| &node.items[..])
    }

    fn node(&self, id: NodeId) -> &Node<T> {
        &self.nodes[id as usize]
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node<T> {
        &mut self.nodes[id as usize]
    }

    /// Follows each level for as long as `enter` accepts the next node and its rank.
    fn path(&self, enter: impl Fn(&Node<T>, u32) -> bool) -> Path {
        let mut stop = Stop { node: HEAD, rank: 0 };
        let mut node = self.node(HEAD);
        let mut path = [stop; LEVELS];
        for level in (0..LEVELS).rev() {
            while let Link { next, span } = node.links[level]
                && let Some(next_node) = self.nodes.get(next as usize)
                && enter(next_node, stop.rank + span)
            {
                stop = Stop { node: next, rank: stop.rank + span };
                node = next_node;
            }
            path[level] = stop;
        }
        path
    }

    fn path_while(&self, before: impl Fn(f64, &T) -> bool) -> Path {
        self.path(|node, _| before(node.first_score, &node.items[0]))
    }

    fn path_to(&self, rank: usize) -> Path {
        self.path(|_, first| first as usize <= rank)
    }

    /// Tells every link that passes over the path's block of a change in its length.
    fn count(&mut self, path: &Path, change: i32) {
        self.len = self.len.strict_add_signed(change as isize);
        for (level, stop) in path.iter().enumerate() {
            let link = &mut self.node_mut(stop.node).links[level];
            link.span = link.span.wrapping_add_signed(change);
        }
    }

    fn split_if_full(&mut self, path: &Path) {
        let lower = self.node_mut(path[0].node);
        if lower.items.len() < MAX_ITEMS {
            return;
        }
        let half = lower.items.len() / 2;
        let items = lower.items.split_off(half);
        lower.items.shrink_to_fit();

        let coins = self.rng.next_u64().trailing_zeros() as usize;
        let height = (1 + coins / 2).min(LEVELS);
        let mut upper = Node::new(items, path[0].node, height);
        let id = self.free.pop().unwrap_or(self.nodes.len() as NodeId);
        for (level, stop) in path.iter().enumerate().take(height) {
            let span = path[0].rank + half as u32 - stop.rank;
            let link = &mut self.node_mut(stop.node).links[level];
            upper.links[level] = Link { next: link.next, span: link.span - span };
            *link = Link { next: id, span };
        }
        self.set_previous(upper.links[0].next, id);
        match self.nodes.get_mut(id as usize) {
            Some(slot) => *slot = upper,
            None => self.nodes.push(upper),
        }
    }

    fn merge_if_sparse(&mut self, path: &Path) {
        let node = self.node(path[0].node);
        if node.items.len() < MIN_ITEMS && node.links[0].next != NONE {
            self.absorb_next(path);
        } else if node.items.is_empty() && path[0].node != HEAD {
            self.absorb_next(&self.path_to(self.len - 1));
        }
    }

    fn absorb_next(&mut self, path: &Path) {
        let id = self.node(path[0].node).links[0].next;
        let gone = std::mem::replace(self.node_mut(id), Node::new(Vec::new(), NONE, 0));
        self.free.push(id);
        for (level, stop) in path.iter().enumerate().take(gone.height.into()) {
            let link = &mut self.node_mut(stop.node).links[level];
            *link = Link { next: gone.links[level].next, span: link.span + gone.links[level].span };
        }
        self.set_previous(gone.links[0].next, path[0].node);
        let node = self.node_mut(path[0].node);
        node.items.reserve_exact(gone.items.len());
        node.items.extend(gone.items);
        node.copy_first_score();
        self.split_if_full(path);
    }

    fn set_previous(&mut self, id: NodeId, previous: NodeId) {
        if id != NONE {
            self.node_mut(id).previous = previous;
        }
    }

    /// Checks the blocks' sizes and every link. The items' order is the caller's to check.
    pub fn validate(&self) -> Result<(), Invalid> {
        let mut last = [Stop { node: HEAD, rank: 0 }; LEVELS];
        let links_to = |stop: Stop, level: usize, next: NodeId, rank: u32| {
            let link = self.node(stop.node).links[level];
            let right = link.next == next && link.span == rank - stop.rank;
            invariant!(right, "skiplist: node {} has a wrong link on level {level}", stop.node);
            Ok(())
        };
        let (mut id, mut rank, mut linked) = (HEAD, 0, 0);
        while let Some(node) = self.nodes.get(id as usize) {
            let (len, next) = (node.items.len(), node.links[0].next);
            let least = if next == NONE { usize::from(id != HEAD) } else { MIN_ITEMS };
            invariant!((least..MAX_ITEMS).contains(&len), "skiplist: node {id} holds {len} items");
            let copied = node.items.first().is_none_or(|item| item.score() == node.first_score);
            invariant!(copied, "skiplist: node {id} has a stale first score");
            if id != HEAD {
                invariant!(node.previous == last[0].node, "skiplist: node {id} links back wrongly");
                for (level, stop) in last.iter_mut().enumerate().take(node.height.into()) {
                    links_to(*stop, level, id, rank)?;
                    *stop = Stop { node: id, rank };
                }
            }
            (id, rank, linked) = (next, rank + len as u32, linked + 1);
            invariant!(linked <= self.nodes.len(), "skiplist: the links form a cycle");
        }
        invariant!(
            rank as usize == self.len,
            "skiplist: {rank} items, but a length of {}",
            self.len
        );
        invariant!(linked + self.free.len() == self.nodes.len(), "skiplist: a node is lost");
        (0..LEVELS).try_for_each(|level| links_to(last[level], level, NONE, rank))
    }
}
