//! One client's connection: the bytes on their way, and the requests and replies that they carry.

use std::collections::VecDeque;

use respcheck_models::Bytes;

use crate::check::generate::Choices;
use crate::check::incident::Rate;
use crate::check::plan::Slot;
use crate::client::{ReplyParser, write_request};
use crate::server::ClientId;

/// A request that has left its client.
pub struct Sent {
    /// Its place in the plan.
    pub step: usize,
    pub argv: Vec<Bytes>,
    pub saves: Option<Slot>,
    /// How many of the connection's bytes must have arrived for it to be whole.
    pub end: usize,
}

pub struct Connection {
    pub id: ClientId,
    /// The plan's client whose requests go here. None once it has quit, and for garbage.
    pub owner: Option<usize>,
    pub is_garbage: bool,
    pub upload: Rate,
    pub download: Rate,
    /// All that the client has sent, and how much of it has arrived.
    pub sent: Vec<u8>,
    pub arrived: usize,
    /// The requests that the server has yet to run, and the one that it is blocked on.
    pub unanswered: VecDeque<Sent>,
    pub blocked: Option<Sent>,
    /// All the replies that the server has made, even those that the log still holds back.
    pub made: Vec<u8>,
    pub parser: ReplyParser,
    /// How much of them the client has read.
    pub read: usize,
    /// For replies that may not have been let out yet: an offset in `made` before which they end,
    /// and the length of the history that they rest on.
    pub held: VecDeque<(usize, usize)>,
}

impl Connection {
    pub fn new(id: ClientId, owner: Option<usize>) -> Self {
        Connection {
            id,
            owner,
            is_garbage: owner.is_none(),
            upload: None,
            download: None,
            sent: Vec::new(),
            arrived: 0,
            unanswered: VecDeque::new(),
            blocked: None,
            made: Vec::new(),
            parser: ReplyParser::default(),
            read: 0,
            held: VecDeque::new(),
        }
    }

    pub fn send(&mut self, step: usize, argv: Vec<Bytes>, saves: Option<Slot>) {
        write_request(&mut self.sent, &argv);
        self.unanswered.push_back(Sent { step, argv, saves, end: self.sent.len() });
    }

    /// Whether a request has arrived in part.
    pub fn is_in_mid_request(&self) -> bool {
        let mut ends = self.unanswered.iter().map(|sent| sent.end);
        self.arrived > 0 && self.arrived < self.sent.len() && !ends.any(|end| end == self.arrived)
    }

    /// Takes note of the server's unsent output, which starts where the client has read to.
    pub fn tap(&mut self, unsent: &[u8]) {
        let new = unsent.get(self.made.len() - self.read..).unwrap_or_default();
        self.parser.input().extend_from_slice(new);
        self.made.extend_from_slice(new);
    }
}

/// Bytes that are no request, or only the start of one.
pub fn garbage(seed: u64) -> Vec<u8> {
    let starts = [
        "",
        "*",
        "*2\r\n",
        "*1\r\n$",
        "*1\r\n$-5\r\n",
        "*9999999999\r\n",
        "*1\r\n$400000000\r\n",
        "\"",
        "*1\r\n:1\r\n",
    ];
    let mut choices = Choices::seeded(seed, 3);
    let length = choices.pick(&[0, 3, 40, 1000, 70_000]);
    [choices.pick(&starts).into(), choices.noise(length)].concat()
}
