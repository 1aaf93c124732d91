//! Where a server listens, and how to log in to it.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::check::Error;

/// A parsed `redis://`, `rediss://` or `unix://` URL. It never prints its password.
#[derive(Clone)]
pub struct Address {
    pub(super) socket: Socket,
    pub(super) user: Option<Vec<u8>>,
    pub(super) password: Option<Vec<u8>>,
    #[cfg(feature = "cli")]
    pub(super) tls: super::tls::Options,
}

#[derive(Clone)]
pub(super) enum Socket {
    Tcp { host: String, port: u16, tls: bool },
    Unix(PathBuf),
}

impl Address {
    /// Sets the password, unless the URL gave one.
    pub fn or_password(mut self, password: Option<Vec<u8>>) -> Self {
        self.password = self.password.or(password);
        self
    }
}

impl FromStr for Address {
    type Err = Error;

    /// No message repeats any of the text: a mistyped URL may hold its password anywhere.
    fn from_str(text: &str) -> Result<Self, Error> {
        let bad = |why: &str| {
            Error::Url(format!(
                "{why}; expected redis://[USER:PASSWORD@]HOST[:PORT], rediss://… or unix:///PATH"
            ))
        };
        let url = Url::parse(text.trim()).map_err(|error| bad(&error.to_string()))?;
        let decode = |text: &str| percent_decode_str(text).collect::<Vec<u8>>();
        let query = |name: &str| {
            let value = url.query_pairs().find(|(key, _)| key == name);
            value.map(|(_, value)| value.as_bytes().to_vec())
        };
        let socket = match url.scheme() {
            "unix" if url.path().len() > 1 && url.host().is_none() => {
                Socket::Unix(String::from_utf8_lossy_owned(decode(url.path())).into())
            }
            "unix" => return Err(bad("the socket's path must be absolute")),
            "redis" | "rediss" => {
                let database = url.path().trim_start_matches('/');
                if url.fragment().is_some()
                    || url.query().is_some_and(|query| query.contains('@'))
                    || !database.bytes().all(|byte| byte.is_ascii_digit())
                {
                    return Err(bad("text after the port (percent-encode / ? # in a password)"));
                }
                let host = match url.host().ok_or_else(|| bad("no host"))? {
                    Host::Ipv6(address) => address.to_string(),
                    host => host.to_string(),
                };
                Socket::Tcp {
                    host,
                    port: url.port().unwrap_or(6379),
                    tls: url.scheme() == "rediss",
                }
            }
            _ => return Err(bad("unknown scheme")),
        };
        let name = Some(decode(url.username())).filter(|name| !name.is_empty());
        // As with redis-cli, a lone word before the `@` is the password.
        let (user, password) = match url.password() {
            Some(password) => (name, Some(decode(password))),
            None => (query("user"), name.or_else(|| query("password"))),
        };
        Ok(Address {
            socket,
            user,
            password,
            #[cfg(feature = "cli")]
            tls: Default::default(),
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.socket {
            Socket::Unix(path) => write!(f, "unix://{}", path.display())?,
            Socket::Tcp { host, port, tls } => {
                let scheme = if *tls { "rediss" } else { "redis" };
                match host.contains(':') {
                    true => write!(f, "{scheme}://[{host}]:{port}")?,
                    false => write!(f, "{scheme}://{host}:{port}")?,
                }
            }
        }
        match &self.user {
            Some(user) => write!(
                f,
                "?user={}",
                url::form_urlencoded::byte_serialize(user).collect::<String>()
            ),
            None => Ok(()),
        }
    }
}
