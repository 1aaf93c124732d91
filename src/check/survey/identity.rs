//! Which server this is. Many claim to be Redis, so a claim alone does not make it one.

use std::fmt;
use std::str::FromStr;

use respcheck_models::{Dialect, Product};

use crate::check::session::{CONTROL, Fault, Session, text_of};

pub type Version = (u32, u32, u32);

/// A server's name and version, such as `valkey 9.1.0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// In lower case; `other` if the server does not say.
    pub name: String,
    /// Major, minor and patch; zeros if unknown.
    pub version: Version,
}

impl Identity {
    /// The embedded engine.
    pub fn engine() -> Self {
        let version = parse_version(env!("CARGO_PKG_VERSION")).unwrap_or_default();
        Identity { name: "respcheck".into(), version }
    }

    pub(super) fn detect(session: &mut Session) -> Result<Self, Fault> {
        let info = session.info("server")?;
        let hello = super::tolerant(session, &["HELLO", "2"])?;
        session.disconnect(CONTROL);
        let hello_field = |name: &str| text_of(hello.field(name)?);
        let identity = |name: &str, version: &str| {
            let name =
                name.chars().filter(char::is_ascii_alphanumeric).take(32).collect::<String>();
            let version = parse_version(version.trim_start_matches(|c: char| !c.is_ascii_digit()))?;
            Some(Identity { name: name.to_lowercase(), version })
        };
        let not_servers = ["redis", "gcc", "clang", "rocksdb"];
        let by_info = info.iter().find_map(|(field, version)| {
            identity(
                field.strip_suffix("_version").filter(|name| !not_servers.contains(name))?,
                version,
            )
        });
        let by_hello = || {
            identity(
                &hello_field("server").filter(|name| name != "redis")?,
                &hello_field("version")?,
            )
        };
        let redis = || {
            identity(
                "redis",
                info.get("redis_version").filter(|_| info.contains_key("redis_build_id"))?,
            )
        };
        let unknown = Identity { name: "other".into(), version: (0, 0, 0) };
        Ok(by_info.or_else(by_hello).or_else(redis).unwrap_or(unknown))
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self.name.as_str() {
            "respcheck" => Dialect::REFERENCE,
            "redis" => Dialect { product: Product::Redis, version: self.version },
            "valkey" => Dialect { product: Product::Valkey, version: self.version },
            _ => Dialect { product: Product::Other, ..Dialect::REFERENCE },
        }
    }
}

/// Reads `8`, `8.8` or `8.8.0`, and passes over a suffix such as `-rc1`.
pub fn parse_version(text: &str) -> Option<Version> {
    let digits = text.trim().split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
    let mut parts = digits.split('.').map(str::parse).chain([Ok(0), Ok(0)]);
    let mut next = || parts.next()?.ok();
    Some((next()?, next()?, next()?))
}

/// The spelling that `--dialect` takes.
impl FromStr for Identity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let (name, version) = text.split_once(['-', ' ']).unzip();
        let name = name.unwrap_or(&text);
        let newest = match name {
            "redis" => Some(Dialect::REFERENCE.version),
            "valkey" => Some((9, 1, 0)),
            "other" => Some((0, 0, 0)),
            _ => None,
        };
        let version = newest.and_then(|newest| version.map_or(Some(newest), parse_version));
        let version =
            version.ok_or("expected redis, valkey or other, with a version as in redis-7.2")?;
        Ok(Identity { name: name.into(), version })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.version {
            (0, 0, 0) => write!(f, "{}", self.name),
            (major, minor, patch) => write!(f, "{} {major}.{minor}.{patch}", self.name),
        }
    }
}
