//! Overlaps the cache misses of a pipeline: each level of pointers is requested for a whole batch of
//! requests before the next is followed for any.

use super::value::Item;
use super::{Argv, ClientId, Command, Engine};
use crate::structures::table::{Keyed, Stage};

/// The most keys of a batch that are prefetched.
const KEYS: usize = 64;

/// A request that is not empty, and its command if there is one of that name.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub command: Option<&'static Command>,
    pub argv: Argv<'a>,
}

impl<'a> Request<'a> {
    #[inline]
    pub fn new(argv: Argv<'a>) -> Self {
        Request { command: Command::named(argv[0]), argv }
    }
}

impl Engine {
    pub fn prefetch(&mut self, id: ClientId, batch: &[Request]) {
        self.keyspace.select(self.client(id).session.db);
        let table = self.keyspace.table();
        let mut keys = [(0, Argv::default()); KEYS];
        let mut count = 0;
        for Request { command, argv } in batch {
            let Some(command) = command else { continue };
            for key in command.keys_in(argv).take(KEYS - count) {
                keys[count] = (table.hash(key), argv);
                table.prefetch_bucket(keys[count].0);
                count += 1;
            }
        }
        let mut items: [Option<&Item>; KEYS] = [None; KEYS];
        for (item, (hash, _)) in items.iter_mut().zip(&keys[..count]) {
            *item = table.guess(*hash).inspect(|item| item.prefetch());
        }
        for stage in [Stage::Bucket, Stage::Entry] {
            for (item, (_, argv)) in items.iter().zip(&keys[..count]) {
                if let Some(value) = item.and_then(Item::value) {
                    value.prefetch(argv, stage);
                }
            }
        }
    }
}
