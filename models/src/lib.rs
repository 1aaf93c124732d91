//! Naive models of Redis's data types. They judge a server's replies and are the specification.
//!
//! A [`Model`] follows one server from empty. For each request it runs a plain function from
//! `commands`, which changes the state and says what it expects; one matcher compares the reply.
//!
//! ```
//! use respcheck_models::{Model, Now, Reply, Rules, Verdict};
//!
//! let mut model = Model::new(Rules::reference());
//! let get = [b"GET".to_vec(), b"k".to_vec()];
//! assert_eq!(model.judge(0, &get, Now::at(0), Some(&Reply::NullBulk)), Verdict::Right);
//! assert_ne!(model.judge(0, &get, Now::at(0), Some(&Reply::NullArray)), Verdict::Right);
//! ```

#![forbid(unsafe_code)]

mod args;
mod blocking;
mod call;
mod command;
mod commands;
mod error;
mod execute;
mod expect;
mod family;
pub mod glob;
mod long_double;
mod model;
mod number;
mod reply;
mod rules;
mod settings;
mod state;
mod time;
mod value;
mod walk;

pub use command::{Command, command, commands};
pub use family::Family;
pub use model::{Mismatch, Model, Verdict};
pub use reply::Reply;
pub use rules::{Dialect, Product, Quirk, Rules};
pub use time::Now;

/// A binary-safe string.
pub type Bytes = Vec<u8>;

/// A connection, numbered by the plan.
pub type Client = usize;
