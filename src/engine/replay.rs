//! Running logged effects again.

use super::config::THRESHOLDS;
use super::journal::Effect;
use super::{Command, Config, DATABASES, Engine};

impl Engine {
    /// Applies encoded effects. Returns `None` at one that this engine cannot have written.
    pub fn replay(&mut self, mut effects: &[u8]) -> Option<()> {
        let id = self.connect();
        while !effects.is_empty() {
            let Effect { time, db, argv } = Effect::decode(&mut effects)?;
            let command = Command::named(argv.first()?)?.resolve(&argv).ok()?;
            if db >= DATABASES || !(command.writes || command.name == "config|set") {
                return None;
            }
            self.keyspace.now = time;
            self.client_mut(id).session.db = db;
            self.with_context(id, |ctx| {
                ctx.may_block = false;
                ctx.run(command, &argv);
            });
            self.client_mut(id).output.clear();
        }
        self.disconnect(id);
        Some(())
    }

    /// Ends the replay: what CONFIG SET changed does not outlast a restart. Effects are kept from here.
    pub fn start_recording(&mut self) {
        self.config = Config::new(self.config.hasher);
        (self.status.connections, self.status.commands) = (0, 0);
        self.keyspace.start_recording();
        self.record_config();
    }

    /// Starts a copy of everything that a replay needs, to be continued by [`super::Keyspace::copy_step`].
    pub fn start_copy(&mut self) {
        self.keyspace.start_copy();
        self.record_config();
    }

    fn record_config(&mut self) {
        let setting =
            |it: &super::config::Threshold| [it.name.into(), (it.get)(&self.config).to_string()];
        let argv = ["CONFIG", "SET"]
            .map(String::from)
            .into_iter()
            .chain(THRESHOLDS.iter().flat_map(setting));
        self.keyspace.record_timeless(argv);
    }
}
