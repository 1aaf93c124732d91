//! Ends the server, starts it again, and finds out whether it has kept what it owes.

use std::mem;

use respcheck_models::{Bytes, Model, Now, Reply, Verdict};

use super::history::History;
use super::judge::{Halt, Wrong};
use super::world::World;
use crate::check::incident::Ending;
use crate::check::script::command_line;
use crate::client::{ReplyParser, write_request};
use crate::log;
use crate::server::Core;

impl World<'_> {
    pub(super) fn restart(&mut self, ending: Ending, seed: u64) -> Result<(), Halt> {
        self.validate()?;
        self.connections.clear();
        let mut core = mem::replace(&mut self.core, Core::new(0));
        if ending == Ending::Shutdown {
            // If it fails, the drive says why.
            let _ = core.close(self.now);
        }
        let (ended, failed, compacting) = {
            let drive = self.disk.drive();
            (drive.ended, drive.failed, drive.is_compacting())
        };
        let (ending, seed) = ended.unwrap_or((ending, seed));
        if compacting && ending != Ending::Shutdown {
            self.count("crash during compaction");
        }
        self.end(ending, seed);
        // What was not synced may go with the power or a failed fsync. If damaged, it passes for torn.
        let only_synced = failed || matches!(ending, Ending::PowerLoss | Ending::BitFlip);
        self.start(only_synced, (ending == Ending::BitFlip).then_some(seed))
    }

    fn end(&mut self, ending: Ending, seed: u64) {
        match ending {
            Ending::PowerLoss => self.disk.drive().lose_power(seed),
            Ending::BitFlip => self.disk.drive().flip_bit(seed),
            Ending::Shutdown | Ending::Kill => {}
        }
        self.count(match ending {
            Ending::Shutdown => "shutdown",
            Ending::Kill => "kill",
            Ending::PowerLoss => "power loss",
            Ending::BitFlip => "flipped bit",
        });
    }

    /// Starts the server as often as it takes. `flipped` is the seed of a bit that is flipped.
    pub(super) fn start(
        &mut self,
        mut only_synced: bool,
        mut flipped: Option<u64>,
    ) -> Result<(), Halt> {
        self.core = loop {
            self.disk.drive().start_process();
            self.starts += 1;
            let changes = self.disk.drive().changes;
            let opened = self.server.open(self.starts, Box::new(self.disk.clone()), self.options);
            let (ended, failed, untouched) = {
                let drive = self.disk.drive();
                (drive.ended, drive.failed, drive.changes == changes)
            };
            only_synced |= failed;
            match (opened, ended, flipped.take()) {
                (_, Some((ending, seed)), _) => {
                    self.count("crash during recovery");
                    self.end(ending, seed);
                }
                (Ok(core), ..) => break core,
                (Err(log::Error::Io(_)), ..) if failed => {}
                // The damage has been noticed, and the operator mends it.
                (Err(log::Error::Damaged { .. }), _, Some(seed)) if untouched => {
                    self.disk.drive().flip_bit(seed)
                }
                (Err(error), ..) => {
                    return Err(Wrong::of_server(
                        "failed start",
                        "it to recover",
                        &error.to_string(),
                    )
                    .into());
                }
            }
        };
        self.fsync = self.options.fsync;
        self.core.tick(self.now);
        // The simulation's own reads are no occasion for faults.
        let armed = self.disk.drive().disarm();
        self.history = History::new(self.recovered_state(only_synced)?);
        self.disk.drive().armed = armed;
        self.core.start_trace();
        self.validate()
    }

    /// The latest of the states that may have survived which the server's data agrees with.
    fn recovered_state(&mut self, only_synced: bool) -> Result<Model, Halt> {
        let (mut asked, mut replies) = (Vec::new(), Vec::new());
        // For each state, how far the data agrees with it and what is wrong then.
        let mut objections = Vec::new();
        self.guesses.resize(self.guesses.len().max(self.restarts + 1), 0);
        let survivors = self.history.survivors(only_synced).into_iter().enumerate();
        'survivors: for (guess, mut model) in survivors.skip(self.guesses[self.restarts]) {
            let reads = telling_reads(&model);
            if reads != asked {
                replies = self.ask(&reads)?;
                asked = reads;
            }
            for (agreed, (read, reply)) in asked.iter().zip(&replies).enumerate() {
                match model.judge(0, read, Now::at(self.now), Some(reply)) {
                    Verdict::Right | Verdict::Blocked => {}
                    Verdict::Unsure => return Err(Halt::Unsure),
                    Verdict::Wrong(mismatch) => {
                        let expected = format!(
                            "after the restart, {} to give {}",
                            command_line(read),
                            mismatch.expected
                        );
                        objections.push((agreed, expected, reply.to_string()));
                        continue 'survivors;
                    }
                }
            }
            model.disconnect(0);
            self.guesses[self.restarts] = guess;
            self.restarts += 1;
            return Ok(model);
        }
        let closest = objections.into_iter().max_by_key(|(agreed, ..)| *agreed);
        let (_, expected, got) = closest.unwrap_or_default();
        Err(Wrong::of_server("wrong data after a restart", &expected, &got).into())
    }

    /// Sends requests on a connection of their own, and gives the replies.
    fn ask(&mut self, requests: &[Vec<Bytes>]) -> Result<Vec<Reply>, Wrong> {
        let (id, mut parser) = (self.core.connect(), ReplyParser::default());
        let mut bytes = Vec::new();
        requests.iter().for_each(|argv| write_request(&mut bytes, argv));
        self.core.receive(id, &bytes, self.now);
        let mut replies = Vec::new();
        while replies.len() < requests.len() {
            let count = self.core.commit(self.now).map_or(0, |()| self.core.output(id).len());
            if count == 0 {
                return Err(Wrong::of_server("stuck client", "replies after the restart", "none"));
            }
            parser.input().extend_from_slice(self.core.output(id));
            self.core.consume_output(id, count, self.now);
            replies.extend(std::iter::from_fn(|| parser.parse().ok().flatten()));
        }
        self.core.disconnect(id);
        Ok(replies)
    }
}

/// An audit that tells a state from those just before and after it.
fn telling_reads(model: &Model) -> Vec<Vec<Bytes>> {
    let mut reads = model.audit();
    // PFCOUNT writes, and would spoil the comparison with the next state.
    reads.retain(|read| read[0] != b"PFCOUNT");
    // Idle times stop at 0 when the clock has gone back. The full form has the times themselves.
    for read in reads.iter_mut().filter(|read| read[0] == b"XINFO" && read[1] == b"STREAM") {
        read.extend(["FULL", "COUNT", "0"].map(Bytes::from));
    }
    reads
}
