//! A server that respcheck starts, restarts and stops.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use respcheck_models::Reply;
use tempfile::{NamedTempFile, TempDir};

use super::remote::in_looks;
use super::{Address, Remote, Target, Tenure};
use crate::check::Error;
use crate::check::session::{CONTROL, HANG};
use crate::client::{ReplyParser, write_request};

const START_TIME: Duration = Duration::from_secs(30);
/// How often the output of a silent server is looked at.
const LOOK: Duration = Duration::from_millis(20);
const GRACE: Duration = Duration::from_secs(3);
const LAST_WORDS: [&str; 5] = ["got signal", "by signal", "sigsegv", "sigabrt", "bug report start"];
const KEPT_LOG_BYTES: u64 = 256 << 10;

/// How to start a server and where it will listen.
#[derive(Clone)]
pub struct Launch {
    words: Vec<String>,
    arguments: Vec<String>,
    locate: Arc<Locate>,
}

/// Makes the address, given a function that fills in the placeholders.
type Locate = dyn Fn(&dyn Fn(&str) -> String) -> Result<Address, Error> + Send + Sync;

impl Launch {
    /// Splits `command` into shell words. `{port}` and `{dir}` stand for a free port and a fresh
    /// folder, and the server must listen on that port of 127.0.0.1.
    pub fn new(command: &str) -> Result<Self, Error> {
        Launch::at(command, None, |address| address)
    }

    /// The same for a server that listens at `url`, which takes the placeholders too.
    pub(crate) fn at(
        command: &str,
        url: Option<&str>,
        complete: impl Fn(Address) -> Address + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let (is_default, url) = (url.is_none(), url.unwrap_or("redis://127.0.0.1:{port}"));
        let mut words = shell_words::split(command).map_err(|why| Error::Spawn(why.to_string()))?;
        let typed = words.clone();
        // Otherwise the address could be that of a server which the command did not start.
        if !["{port}", "{dir}"]
            .iter()
            .any(|mark| url.contains(mark) && words.iter().any(|word| word.contains(mark)))
        {
            let why = "the command must tell it where to listen, with {port} (or {dir} for a Unix socket), and a URL must use the same";
            return Err(Error::Spawn(why.into()));
        }
        // The server runs in a folder of its own, but the user named it from here.
        if words[0].contains('/') {
            let program = std::path::absolute(&words[0]).map_err(Error::file(&words[0]))?;
            words[0] = program.to_string_lossy().into_owned();
        }
        let password = required_password(&words).map(Vec::from);
        let url = url.to_owned();
        let locate = move |fill: &dyn Fn(&str) -> String| {
            Ok(complete(fill(&url).parse::<Address>()?.or_password(password.clone())))
        };
        let sample = locate(&|text| fill(text, 65535, Path::new("/{dir}")))?;
        let url = sample.to_string().replace(":65535", ":{port}").replace("/{dir}", "{dir}");
        let redacted: Vec<_> = typed.iter().map(|word| redact(word, &sample, &typed)).collect();
        let command = if redacted == typed { command.into() } else { shell_words::join(redacted) };
        let arguments = ["--spawn".into(), command].into_iter().chain((!is_default).then_some(url));
        Ok(Launch { words, arguments: arguments.collect(), locate: Arc::new(locate) })
    }

    /// The command-line arguments that ask for this, without the password.
    pub fn arguments(&self) -> Vec<String> {
        self.arguments.clone()
    }
}

/// The password that a server's command line sets.
fn required_password(words: &[String]) -> Option<&str> {
    let at = words.iter().rposition(|word| word.split('=').next() == Some("--requirepass"))?;
    let joined = words[at].split_once('=').map(|(_, password)| password);
    joined.or(words.get(at + 1).map(String::as_str)).filter(|password| !password.is_empty())
}

/// Replaces the password that logs in and the one on the command line, which may be another user's.
fn redact(text: &str, address: &Address, words: &[String]) -> String {
    let own = address.password.as_deref().map(String::from_utf8_lossy);
    let mut passwords = Vec::from_iter(own.as_deref().into_iter().chain(required_password(words)));
    passwords.retain(|password| !password.is_empty());
    // One may be a part of the other.
    passwords.sort_by_key(|password| Reverse(password.len()));
    passwords.dedup();
    passwords.iter().fold(text.into(), |text, password| text.replace(password, "PASSWORD"))
}

fn fill(text: &str, port: u16, folder: &Path) -> String {
    text.replace("{port}", &port.to_string()).replace("{dir}", &folder.to_string_lossy())
}

/// A running server. It ends when this is dropped or when respcheck dies, however it dies.
pub struct Spawned {
    launch: Launch,
    remote: Remote,
    server: Child,
    group: ProcessGroup,
    log: NamedTempFile,
    _folder: TempDir,
}

impl Spawned {
    /// Starts the server, and waits until it answers.
    pub fn start(launch: Launch) -> Result<Self, Error> {
        let program = PathBuf::from(&launch.words[0]);
        let failed = |error: io::Error| Error::Spawn(format!("{}: {error}", program.display()));
        let folder = TempDir::with_prefix("respcheck-").map_err(failed)?;
        let log = NamedTempFile::with_prefix("respcheck-log-").map_err(failed)?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|free| free.local_addr());
        let port = port.map_err(failed)?.port();
        let fill = |text: &str| fill(text, port, folder.path());
        let remote = Remote::new((launch.locate)(&fill)?);
        let group = ProcessGroup::new().map_err(failed)?;
        let output = || log.as_file().try_clone().map_err(failed);
        let server = Command::new(&program)
            .args(launch.words[1..].iter().map(|word| fill(word)))
            .current_dir(folder.path())
            .process_group(group.id())
            .stdin(Stdio::null())
            .stdout(output()?)
            .stderr(output()?)
            .spawn()
            .map_err(failed)?;
        let mut spawned = Spawned { launch, remote, server, group, log, _folder: folder };
        spawned.wait_until_ready().map_err(|why| {
            let log = spawned.log().unwrap_or_default();
            let lines: Vec<_> = log.lines().map(|line| line.escape_debug().to_string()).collect();
            let last_lines = lines[lines.len().saturating_sub(8)..].join("\n    ");
            Error::Spawn(format!("{why}. Its last output:\n    {last_lines}"))
        })?;
        Ok(spawned)
    }

    fn wait_until_ready(&mut self) -> Result<(), String> {
        let started = Instant::now();
        loop {
            let answer = self.ping();
            self.remote.disconnect(CONTROL);
            let why = match answer {
                Ok(Reply::Error(text)) if text.starts_with(b"LOADING") => "still loading".into(),
                Ok(_) => return Ok(()),
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::PermissionDenied | ErrorKind::InvalidData
                    ) =>
                {
                    return Err(error.to_string());
                }
                Err(error) => error.to_string(),
            };
            if let Ok(Some(_)) = self.server.try_wait() {
                return Err(
                    "it ended before it took a connection (it must stay in the foreground)".into(),
                );
            }
            if started.elapsed() > START_TIME {
                return Err(format!(
                    "no answer at {} in {START_TIME:?}: {why}",
                    self.remote.name()
                ));
            }
            thread::sleep((started.elapsed() / 8).max(Duration::from_millis(2)));
        }
    }

    fn ping(&mut self) -> io::Result<Reply> {
        let (mut request, mut parser) = (Vec::new(), ReplyParser::default());
        write_request(&mut request, &["PING"]);
        self.remote.send(CONTROL, &request)?;
        self.remote.receive(CONTROL, parser.input(), HANG)?;
        parser.parse().map_err(io::Error::other)?.ok_or(ErrorKind::TimedOut.into())
    }

    fn says_it_is_dying(&self) -> bool {
        let said = self.last_output(4 << 10).unwrap_or_default().to_lowercase();
        LAST_WORDS.iter().any(|words| said.contains(words))
    }

    fn last_output(&self, length: u64) -> io::Result<String> {
        let (mut file, mut bytes) = (File::open(self.log.path())?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy_owned(bytes))
    }

    fn stop(&mut self) {
        self.group.end();
        // The server may have left the group.
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

impl Drop for Spawned {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Target for Spawned {
    fn send(&mut self, client: usize, bytes: &[u8]) -> io::Result<()> {
        self.remote.send(client, bytes)
    }

    fn receive(&mut self, client: usize, into: &mut Vec<u8>, patience: Duration) -> io::Result<()> {
        // Only the full wait has time for a stack trace, which can take seconds to write.
        let mut grace = if patience >= HANG { GRACE } else { Duration::ZERO };
        let known = into.len();
        in_looks(patience, LOOK, |wait| {
            self.remote.receive(client, into, wait)?;
            let is_silent = into.len() == known;
            if is_silent && patience > LOOK && self.says_it_is_dying() {
                grace = grace.saturating_sub(LOOK);
                if grace.is_zero() {
                    // Its other threads might go on answering.
                    self.stop();
                    return Err(io::Error::other("the server reports that it has crashed"));
                }
            }
            Ok(!is_silent)
        })
    }

    fn disconnect(&mut self, client: usize) {
        self.remote.disconnect(client);
    }

    fn tenure(&self) -> Tenure {
        Tenure::Owned
    }

    fn restart(&mut self) -> io::Result<()> {
        self.stop();
        *self = Spawned::start(self.launch.clone()).map_err(io::Error::other)?;
        Ok(())
    }

    fn log(&mut self) -> Option<String> {
        let output = self.last_output(KEPT_LOG_BYTES).ok()?;
        let mut text = redact(&output, self.remote.address(), &self.launch.words);
        if let Ok(Some(status)) = self.server.try_wait() {
            text += &format!("[{status}]\n");
        }
        Some(text)
    }

    fn has_password(&self) -> bool {
        self.remote.has_password()
    }

    fn name(&self) -> String {
        "the spawned server".into()
    }
}

/// A process group whose leader kills all of it once its input closes. The kernel closes that
/// pipe even when respcheck gets SIGKILL, and Ctrl-C does not reach the group.
struct ProcessGroup(Child);

impl ProcessGroup {
    fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read _; kill -s KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        leader.spawn().map(ProcessGroup)
    }

    fn id(&self) -> i32 {
        self.0.id().cast_signed()
    }

    /// `wait` closes the leader's input first.
    fn end(&mut self) {
        let _ = self.0.wait();
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.end();
    }
}
