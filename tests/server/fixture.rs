//! A core with a few clients and a clock that only the test moves.

use std::path::Path;

use respcheck::internals::log::{Folder, Options};
use respcheck::internals::server::{ClientId, Core};

pub struct Fixture {
    pub core: Core,
    pub now: i64,
    pub clients: Vec<ClientId>,
}

impl Fixture {
    pub fn new() -> Self {
        Fixture::with_password(None)
    }

    pub fn with_password(password: Option<&str>) -> Self {
        let mut core = Core::new(1);
        core.status().password = password.map(Vec::from);
        Fixture::around(core)
    }

    /// With a log, and the data that it holds.
    pub fn in_folder(path: &Path) -> Self {
        let folder = Box::new(Folder::lock(path).unwrap());
        Fixture::around(Core::open(1, folder, Options::default()).unwrap())
    }

    fn around(mut core: Core) -> Self {
        let clients = (0..4).map(|_| core.connect()).collect();
        Fixture { core, now: 1_700_000_000_000, clients }
    }

    /// Sends the bytes, and returns all that comes back, with each line end as a space.
    pub fn raw(&mut self, client: usize, bytes: impl AsRef<[u8]>) -> String {
        let id = self.clients[client];
        self.core.receive(id, bytes.as_ref(), self.now);
        self.core.commit(self.now).unwrap();
        let mut output = Vec::new();
        while let count @ 1.. = self.core.output(id).len() {
            output.extend_from_slice(self.core.output(id));
            self.core.consume_output(id, count, self.now);
        }
        String::from_utf8_lossy(&output).replace("\r\n", " ").trim_end().to_owned()
    }

    /// Sends inline commands, separated by semicolons.
    pub fn send(&mut self, client: usize, commands: &str) -> String {
        self.raw(client, commands.replace("; ", "\n") + "\n")
    }

    #[track_caller]
    pub fn expect(&mut self, client: usize, commands: &str, replies: &str) {
        assert_eq!(self.send(client, commands), replies, "for {commands}");
        self.core.validate().unwrap();
    }

    pub fn pass(&mut self, millis: i64) {
        self.now += millis;
        self.core.tick(self.now);
    }

    pub fn is_closing(&self, client: usize) -> bool {
        self.core.is_closing(self.clients[client])
    }
}
