//! Runs the whole requests in a client's input, in batches that are prefetched together.

use crate::engine::{ClientId, Engine, Request};
use crate::resp::{Parsed, Parser, Writer};

/// A batch ends at so many requests or words, so that what is prefetched for it stays in the cache.
const BATCH: usize = 32;
const BATCH_WORDS: usize = 256;
/// With fewer words, there are hardly two cache misses to overlap.
const PREFETCH_FROM: usize = 6;
/// A client with this much output waiting has nothing more run until it reads.
pub const OUTPUT_PAUSE: usize = 1 << 20;

pub struct Pipeline<'a> {
    pub engine: &'a mut Engine,
    pub parser: &'a mut Parser,
    pub id: ClientId,
    pub now: i64,
}

impl Pipeline<'_> {
    /// Returns how many bytes of the input have been dealt with.
    pub fn run(&mut self, input: &[u8]) -> usize {
        let mut words = Vec::with_capacity(BATCH * 4);
        let mut done = 0;
        while done < input.len() && self.may_run() {
            words.clear();
            // Where each request ends, in the words and in the input.
            let mut ends = [(0, 0); BATCH];
            let (mut count, mut parsed) = (0, done);
            let stop = loop {
                match self.parser.parse(&input[parsed..], &mut words) {
                    Ok(Parsed::Multibulk { size }) => parsed += size,
                    other => break Some(other),
                }
                ends[count] = (words.len(), parsed);
                count += 1;
                if count == BATCH || words.len() >= BATCH_WORDS {
                    break None;
                }
            };
            done = self.run_batch(&words, &ends[..count]).unwrap_or(done);
            if !self.may_run() {
                // The parser may have looked beyond the request that comes next.
                *self.parser = Parser::default();
                break;
            }
            match stop {
                Some(Ok(Parsed::Incomplete)) => break,
                Some(Ok(Parsed::Inline { size, words })) => {
                    let words: Vec<_> = words.iter().map(Vec::as_slice).collect();
                    done = self.run_batch(&words, &[(words.len(), done + size)]).unwrap_or(done);
                }
                Some(Err(fault)) => self.hang_up(&format!("ERR Protocol error: {fault}")),
                Some(Ok(Parsed::Multibulk { .. })) | None => {}
            }
        }
        done
    }

    /// Returns where in the input the last request that ran ends.
    fn run_batch(&mut self, words: &[&[u8]], ends: &[(usize, usize)]) -> Option<usize> {
        let mut batch = [Request { command: None, argv: &[] }; BATCH];
        let mut start = 0;
        for (request, &(end, _)) in batch.iter_mut().zip(ends) {
            if end > start {
                *request = Request::new(&words[start..end]);
            }
            start = end;
        }
        if words.len() >= PREFETCH_FROM {
            self.engine.prefetch(self.id, &batch[..ends.len()]);
        }
        let mut done = None;
        for (&request, &(_, end)) in batch.iter().zip(ends) {
            if !request.argv.is_empty() {
                self.engine.execute(self.id, request, self.now);
            }
            done = Some(end);
            if !self.may_run() {
                break;
            }
        }
        done
    }

    #[inline]
    fn may_run(&self) -> bool {
        let client = self.engine.client(self.id);
        client.output.len() < OUTPUT_PAUSE
            && client.session.blocked.is_none()
            && !client.session.closing
    }

    /// Sends a last error after all earlier replies.
    pub fn hang_up(&mut self, error: &str) {
        self.engine.close(self.id);
        let client = self.engine.client_mut(self.id);
        Writer::new(&mut client.output, client.session.protocol).error(error.as_bytes());
    }
}
