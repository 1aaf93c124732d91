//! Why the test-bed could not do its job. A wrong reply is a finding, never an error.

use std::io;
use std::path::PathBuf;

/// Why a campaign could not do its job. A wrong reply is a [`Finding`](crate::Finding) instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("bad URL: {0}")]
    Url(String),
    #[error("cannot start the server: {0}")]
    Spawn(String),
    #[error("cannot use {target}: {why}")]
    Unusable { target: String, why: String },
    #[error(
        "refusing a server that is not empty: database {database} holds the key {key}. \
         Checking overwrites data, so nothing was written"
    )]
    NotEmpty { database: usize, key: String },
    #[error("refusing a server that cannot be shown to be empty: {0}. Nothing was written")]
    EmptinessUnknown(String),
    #[error(
        "stopped: database {database} holds the key {key}, which no plan named, \
         so someone else may be using this server. The key was left alone"
    )]
    ForeignKey { database: usize, key: String },
    #[error("line {line}: {why}")]
    Script { line: usize, why: String },
    #[error("cannot replay the script: {0}")]
    Unplayable(String),
    #[error("bad baseline {}: {why}", path.display())]
    Baseline { path: PathBuf, why: String },
    #[error("no reply was judged: {0}")]
    NothingChecked(&'static str),
    #[error("interrupted")]
    Interrupted,
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        |source| Error::File { path: path.into(), source }
    }
}
