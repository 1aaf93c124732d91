//! Overlaps the cache misses of a pipeline: each level of pointers is requested for a whole batch of
//! requests before the next is followed for any.

use super::{Argv, ClientId, Command, Engine};
use crate::structures::Stage;
use crate::structures::table::Keyed;

/// The most keys, and members, of one request that are prefetched: more would evict the first.
const MOST: usize = 256;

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
        let mut hashes = Vec::with_capacity(batch.len());
        for &Request { command, argv } in batch {
            let Some(command) = command else { continue };
            for key in command.keys.words(argv).take(MOST) {
                let hash = table.hash(key);
                table.prefetch_bucket(hash);
                hashes.push((hash, command, argv));
            }
        }
        let mut values = Vec::with_capacity(hashes.len());
        for (hash, command, argv) in hashes {
            let Some(item) = table.guess(hash) else { continue };
            item.prefetch();
            values.extend(item.value().map(|value| (value, command, argv)));
        }
        for stage in [Stage::Index, Stage::Data] {
            for (value, command, argv) in &values {
                value.prefetch(command.members.words(argv).take(MOST), stage);
            }
        }
    }
}
