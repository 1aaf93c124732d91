//! The ways in which a command ends early, and the error texts that many commands share.

use crate::Bytes;
use crate::blocking::Wait;
use crate::expect::Expect;

pub const SYNTAX: &str = "ERR syntax error";
pub const WRONG_TYPE: &str = "WRONGTYPE Operation against a key holding the wrong kind of value";
pub const NOT_INTEGER: &str = "ERR value is not an integer or out of range";
pub const NOT_FLOAT: &str = "ERR value is not a valid float";
pub const NOT_POSITIVE: &str = "ERR value is out of range, must be positive";
pub const NO_SUCH_KEY: &str = "ERR no such key";

pub type Result<T> = std::result::Result<T, Stop>;

/// What a command comes to.
pub type Outcome = Result<Expect>;

#[derive(Clone, Debug)]
pub enum Stop {
    /// The full text, from the code on.
    Error(Bytes),
    Block(Box<Wait>),
    /// The model cannot know the answer, say because a deadline lies inside "now".
    Unsure,
}

impl From<&str> for Stop {
    fn from(text: &str) -> Self {
        Stop::Error(text.into())
    }
}

impl From<String> for Stop {
    fn from(text: String) -> Self {
        Stop::Error(text.into())
    }
}

pub fn fail<T>(error: impl Into<Stop>) -> Result<T> {
    Err(error.into())
}

pub fn wrong_arity(name: &str) -> Stop {
    format!("ERR wrong number of arguments for '{name}' command").into()
}

/// An error that quotes arguments: each `{}` takes the next one, up to its first NUL. Line breaks
/// become spaces, except at the end, where they go.
pub fn quoting(template: &str, args: &[&[u8]]) -> Stop {
    let mut text = Bytes::new();
    for (index, piece) in template.split("{}").enumerate() {
        text.extend(piece.bytes());
        text.extend(args.get(index).map_or(&[][..], |arg| until_nul(arg)));
    }
    while text.pop_if(|byte| b"\r\n".contains(byte)).is_some() {}
    Stop::Error(
        text.into_iter().map(|byte| if b"\r\n".contains(&byte) { b' ' } else { byte }).collect(),
    )
}

pub fn until_nul(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// An error's first word.
pub fn code(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == b' ').next().unwrap_or_default()
}
