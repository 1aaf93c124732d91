//! The engine in this process, behind the same core that `serve` runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::time::Duration;

use super::{Target, Tenure};
use crate::check::plan::EPOCH;
use crate::server::{ClientId, Core};

/// The same for every plan, so that a script alone repeats a run.
const ENGINE_SEED: u64 = 0;

/// respcheck's own engine, on a virtual clock.
pub struct Embedded {
    core: Core,
    connections: BTreeMap<usize, ClientId>,
    now: i64,
    /// A panic leaves the core in no state to go on.
    panic: Option<String>,
}

impl Default for Embedded {
    fn default() -> Self {
        let core = Core::new(ENGINE_SEED);
        Embedded { core, connections: BTreeMap::new(), now: EPOCH, panic: None }
    }
}

impl Embedded {
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> io::Result<T> {
        let result = match self.panic.take() {
            Some(panic) => Err(panic),
            None => catch_panic(|| work(self)),
        };
        result.map_err(|panic| io::Error::other(self.panic.insert(panic).clone()))
    }
}

impl Target for Embedded {
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()> {
        self.guarded(|Self { core, connections, now, .. }| {
            let id = *connections.entry(client).or_insert_with(|| core.connect());
            core.receive(id, bytes, *now);
        })
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, _: Duration) -> io::Result<()> {
        let id = *self.connections.get(&client).ok_or(io::ErrorKind::NotConnected)?;
        self.guarded(|Self { core, now, .. }| {
            let length = core.output(id).len();
            if length == 0 && core.is_closing(id) {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            into.extend_from_slice(core.output(id));
            core.consume_output(id, length, *now);
            Ok(())
        })?
    }

    fn disconnect(&mut self, client: usize) {
        if let Some(id) = self.connections.remove(&client) {
            // A panic is kept, and the next request reports it.
            let _ = self.guarded(|this| this.core.disconnect(id));
        }
    }

    fn tenure(&self) -> Tenure {
        Tenure::Disposable
    }

    fn restart(&mut self) -> io::Result<()> {
        *self = Embedded::default();
        Ok(())
    }

    fn virtual_time(&self) -> Option<i64> {
        Some(self.now)
    }

    fn advance(&mut self, millis: i64) -> io::Result<()> {
        self.guarded(|Self { core, connections, now, .. }| {
            if millis < 0 {
                // What has expired stays so.
                core.tick(*now);
            }
            *now += millis;
            // Half the time nothing sweeps, so commands meet keys and fields that are overdue.
            if *now % 2 == 0 || connections.values().any(|&id| core.is_blocked(id)) {
                core.tick(*now);
            }
        })
    }

    fn validate(&mut self) -> Result<(), String> {
        let verdict = self.guarded(|this| this.core.validate());
        verdict.map_err(|panic| panic.to_string())?.map_err(|invalid| invalid.0)
    }

    fn name(&self) -> String {
        "the embedded engine".into()
    }
}

thread_local! {
    /// `Some` while this thread is inside `catch_panic`.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work` and gives the place and message of a panic in it, without printing them.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(text) => *text = info.to_string().replace('\n', " "),
                None => print(info),
            })
        }));
    });
    let outer = CAUGHT.replace(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let text = CAUGHT.replace(outer);
    result.map_err(|_| text.unwrap_or_default())
}
