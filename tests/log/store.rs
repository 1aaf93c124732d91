//! A durable core with one client, and a view of all that it holds.

use respcheck::internals::client::ReplyParser;
use respcheck::internals::log::{self, Disk, Options};
use respcheck::internals::server::{ClientId, Core};
use respcheck_models::Reply;

pub const START: i64 = 1_700_000_000_000;

pub struct Store {
    pub core: Core,
    pub client: ClientId,
    pub now: i64,
}

impl Store {
    /// Compacts only when asked, and then a key or two at a time.
    pub fn open(seed: u64, disk: impl Disk + Send + 'static) -> Result<Store, log::Error> {
        let options = Options { compact_from: u64::MAX, compaction_step: 1, ..Options::default() };
        Store::open_with(seed, disk, options)
    }

    pub fn open_with(
        seed: u64,
        disk: impl Disk + Send + 'static,
        options: Options,
    ) -> Result<Store, log::Error> {
        let mut core = Core::open(seed, Box::new(disk), options)?;
        Ok(Store { client: core.connect(), core, now: START })
    }

    /// One loop turn of inline commands, separated by semicolons.
    pub fn turn(&mut self, commands: &str) -> Result<Vec<Reply>, log::Error> {
        self.turn_at(commands, self.now)
    }

    fn turn_at(&mut self, commands: &str, now: i64) -> Result<Vec<Reply>, log::Error> {
        self.core.receive(self.client, (commands.replace("; ", "\n") + "\n").as_bytes(), now);
        assert_eq!(self.core.output(self.client), b"", "replies wait for the commit");
        self.core.commit(self.now)?;
        let mut parser = ReplyParser::default();
        parser.input().extend_from_slice(self.core.output(self.client));
        self.core.consume_output(self.client, parser.input().len(), now);
        Ok(std::iter::from_fn(|| parser.parse().unwrap()).collect())
    }

    /// A line for each key of databases 0 and 1. It looks at a time before every deadline, so that
    /// looking changes nothing.
    pub fn view(&mut self) -> Vec<String> {
        let mut ask = |command: String| self.turn_at(&command, 0).unwrap().pop().unwrap();
        let mut lines = Vec::new();
        for db in [1, 0] {
            for key in sorted(ask(format!("SELECT {db}; KEYS *"))) {
                let key = text(&key);
                let kind = text(&ask(format!("TYPE {key}")));
                let contents = match kind.as_str() {
                    "string" => vec![ask(format!("GET {key}"))],
                    "list" => vec![ask(format!("LRANGE {key} 0 -1"))],
                    "set" => sorted(ask(format!("SMEMBERS {key}"))),
                    "zset" => vec![ask(format!("ZRANGE {key} 0 -1 WITHSCORES"))],
                    "hash" => Vec::from_iter(
                        sorted(ask(format!("HKEYS {key}"))).into_iter().flat_map(|field| {
                            let value = ask(format!("HGET {key} {}", text(&field)));
                            let deadline =
                                ask(format!("HPEXPIRETIME {key} FIELDS 1 {}", text(&field)));
                            [field, value, deadline]
                        }),
                    ),
                    _ => without_layout(ask(format!("XINFO STREAM {key} FULL COUNT 0"))),
                };
                let deadline = ask(format!("PEXPIRETIME {key}"));
                lines.push(format!("{db} {key} {kind} {deadline} {}", Reply::Array(contents)));
            }
        }
        lines
    }
}

fn text(reply: &Reply) -> String {
    String::from_utf8(reply.text().unwrap().clone()).unwrap()
}

fn sorted(reply: Reply) -> Vec<Reply> {
    let mut items = reply.items().to_vec();
    items.sort();
    items
}

fn without_layout(info: Reply) -> Vec<Reply> {
    let fields = info.items().chunks(2);
    fields.filter(|field| !text(&field[0]).starts_with("radix-tree")).flatten().cloned().collect()
}
