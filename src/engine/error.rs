//! Error replies.

use std::borrow::Cow;

use super::args::before_nul;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// The text of an error reply, starting with its code. It replaces whatever the command had written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Cow<'static, [u8]>);

impl Error {
    pub const SYNTAX: Error = Error::new("ERR syntax error");
    pub const WRONG_TYPE: Error =
        Error::new("WRONGTYPE Operation against a key holding the wrong kind of value");
    pub const NOT_INTEGER: Error = Error::new("ERR value is not an integer or out of range");
    pub const NOT_FLOAT: Error = Error::new("ERR value is not a valid float");
    pub const NEGATIVE: Error = Error::new("ERR value is out of range, must be positive");
    pub const OVERFLOW: Error = Error::new("ERR increment or decrement would overflow");
    pub const NO_SUCH_KEY: Error = Error::new("ERR no such key");
    pub const REPLY_TOO_LARGE: Error = Error::new("ERR reply would exceed the server's limit");

    pub const fn new(text: &'static str) -> Self {
        Error(Cow::Borrowed(text.as_bytes()))
    }

    /// Puts the arguments, which need not be UTF-8, in the places of `{}`. Like Redis, it cuts each
    /// at its first NUL.
    pub fn quoting(template: &str, arguments: &[&[u8]]) -> Self {
        let mut text = Vec::new();
        for (index, part) in template.split("{}").enumerate() {
            text.extend_from_slice(part.as_bytes());
            text.extend_from_slice(before_nul(arguments.get(index).copied().unwrap_or_default()));
        }
        // Redis drops line ends at the end of a message; the writer turns the others into spaces.
        text.truncate(text.iter().rposition(|it| !b"\r\n".contains(it)).map_or(0, |last| last + 1));
        Error(text.into())
    }

    /// `name` is in lower case, with a subcommand after a bar: `object|encoding`.
    pub fn arity(name: &str) -> Self {
        format!("ERR wrong number of arguments for '{name}' command").into()
    }

    pub fn unknown_command(argv: &[&[u8]]) -> Self {
        let mut shown = Vec::new();
        for argument in &argv[1..] {
            let Some(room @ 1..) = QUOTED.checked_sub(shown.len()) else { break };
            shown.extend(Error::quoting("'{}' ", &[clip(argument, room)]).text());
        }
        let template = match argv.len() {
            1 => "ERR unknown command '{}'",
            _ => "ERR unknown command '{}', with args beginning with: {}",
        };
        Error::quoting(template, &[clip(argv[0], QUOTED), &shown])
    }

    pub fn unknown_subcommand(argv: &[&[u8]]) -> Self {
        let arguments = [clip(argv[1], QUOTED), &argv[0].to_ascii_uppercase()];
        Error::quoting("ERR unknown subcommand '{}'. Try {} HELP.", &arguments)
    }

    pub fn text(&self) -> &[u8] {
        &self.0
    }
}

/// How much of an unknown command an error repeats.
const QUOTED: usize = 128;

fn clip(text: &[u8], max: usize) -> &[u8] {
    &text[..text.len().min(max)]
}

impl From<String> for Error {
    fn from(text: String) -> Self {
        Error(text.into_bytes().into())
    }
}
