//! The engine as a stand-in for Redis in other programs' tests.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use respcheck_models::Reply;

use crate::client::{ReplyParser, write_request};
use crate::server::{ClientId, Core, Server};

/// Where a virtual clock starts, in Unix milliseconds.
pub const EPOCH: i64 = 1_800_000_000_000;

/// A clock that moves only when the test moves it. It starts at 1,800,000,000 Unix seconds.
#[derive(Clone, Debug)]
pub struct TestClock(Arc<AtomicI64>);

impl TestClock {
    fn new() -> Self {
        TestClock(Arc::new(EPOCH.into()))
    }

    fn millis(&self) -> i64 {
        self.0.load(Ordering::SeqCst)
    }

    /// The time that commands see.
    pub fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.millis().unsigned_abs())
    }

    /// Moves the clock on, by whole milliseconds.
    pub fn advance(&self, by: Duration) {
        self.set(self.now() + by);
    }

    /// Moves the clock to any time since 1970, forward or back.
    pub fn set(&self, time: SystemTime) {
        let millis = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis();
        self.0.store(millis.try_into().unwrap_or(i64::MAX), Ordering::SeqCst);
    }
}

/// An empty Redis in this thread, with one connection. Its random picks follow from the seed.
///
/// ```
/// use std::time::Duration;
/// use respcheck::{Reply, TestEngine};
///
/// let mut redis = TestEngine::new(7);
/// redis.command(&["SET", "session", "abc", "EX", "60"]);
/// assert_eq!(redis.command(&["GET", "session"]), Reply::Bulk(b"abc".into()));
/// redis.clock().advance(Duration::from_secs(61));
/// assert!(redis.command(&["GET", "session"]).is_null());
/// ```
pub struct TestEngine {
    core: Core,
    client: ClientId,
    clock: TestClock,
    request: Vec<u8>,
    parser: ReplyParser,
}

impl TestEngine {
    /// Equal seeds give equal random picks and equal orders of keys.
    pub fn new(seed: u64) -> Self {
        let mut core = Core::new(seed);
        let client = core.connect();
        TestEngine {
            core,
            client,
            clock: TestClock::new(),
            request: Vec::new(),
            parser: ReplyParser::default(),
        }
    }

    /// The clock that its commands see.
    pub fn clock(&self) -> &TestClock {
        &self.clock
    }

    /// Runs a command. An error is a reply like any other.
    ///
    /// # Panics
    ///
    /// If the command blocks, since only a [`TestServer`] has other clients to wake it, or after QUIT.
    pub fn command(&mut self, argv: &[impl AsRef<[u8]>]) -> Reply {
        let now = self.clock.millis();
        self.request.clear();
        write_request(&mut self.request, argv);
        self.core.receive(self.client, &self.request, now);
        let output = self.core.output(self.client);
        self.parser.input().extend_from_slice(output);
        self.core.consume_output(self.client, output.len(), now);
        match self.parser.parse() {
            Ok(reply) => {
                reply.expect("the command got no reply: it blocks, or the connection is closed")
            }
            Err(why) => panic!("the reply is too large: {why}"),
        }
    }
}

/// An empty Redis on a free port of 127.0.0.1, for any client library. It stops when dropped.
///
/// ```
/// use std::time::Duration;
/// use redis::TypedCommands;
///
/// let server = respcheck::TestServer::start(7)?;
/// let mut redis = redis::Client::open(server.url())?.get_connection()?;
/// redis.set_ex("session", "abc", 60)?;
/// server.clock().advance(Duration::from_secs(61));
/// assert_eq!(redis.get("session")?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TestServer {
    address: SocketAddr,
    clock: TestClock,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl TestServer {
    /// Serves on a thread of its own. Equal seeds give equal random picks.
    pub fn start(seed: u64) -> io::Result<Self> {
        let mut server = Server::new(Core::new(seed))?;
        let address = server.listen((Ipv4Addr::LOCALHOST, 0).into())?;
        let (clock, stop) = (TestClock::new(), Arc::new(AtomicBool::new(false)));
        let (time, stopped) = (clock.clone(), stop.clone());
        let thread = thread::Builder::new().name("respcheck".into()).spawn(move || {
            while !stopped.load(Ordering::SeqCst) && !server.core.status().shutdown_requested {
                server.turn(|| time.millis()).expect("the test server cannot wait for its sockets");
            }
        })?;
        Ok(TestServer { address, clock, stop, thread: Some(thread) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `redis://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    /// Blocked clients time out by this clock too.
    pub fn clock(&self) -> &TestClock {
        &self.clock
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take().filter(|thread| !thread.is_finished()) {
            self.stop.store(true, Ordering::SeqCst);
            // A connection ends the loop's wait at once.
            _ = TcpStream::connect(self.address);
            _ = thread.join();
        }
    }
}
