//! Plans as text: one command a line in redis-cli's quoting, and all else on `#` lines.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use respcheck_models::{Bytes, Client, Quirk};

use super::Error;
use super::incident::Incident;
use super::plan::{Action, Plan, Request, Step};
use super::session::AUDITOR;
use crate::resp::inline;

/// A command by this name is meant to be unknown to every server.
const UNKNOWN_COMMAND: &[u8] = b"nosuch";
/// The longest step of the clock, either way: about 30 years.
const MAX_ADVANCE: i64 = 1_000_000_000_000;
const MAX_TRIES: u32 = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    pub plan: Plan,
    /// Differences that run through everything on the server, and are not this script's point.
    pub overlooked: BTreeSet<Quirk>,
    /// How often to run a script that fails only sometimes.
    pub tries: u32,
}

impl Script {
    pub fn new(plan: Plan) -> Self {
        Script { plan, overlooked: BTreeSet::new(), tries: 1 }
    }

    /// Whether it fails only sometimes. A second try is for a fault that needs a pipeline.
    pub fn is_flaky(&self) -> bool {
        self.tries > 2
    }

    pub fn is_simulation(&self) -> bool {
        self.plan.iter().any(|step| matches!(step.action, Action::Simulate(_)))
    }

    pub fn parse(text: &[u8]) -> Result<Self, Error> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let lines = text.split(|&byte| byte == b'\n');
        let lines = lines.flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
        let mut reader =
            Reader { script: Script::new(Plan::new()), client: 0, next: Request::default() };
        for (index, line) in lines.enumerate() {
            reader.line(line).map_err(|why| Error::Script { line: index + 1, why })?;
        }
        Ok(reader.script)
    }
}

struct Reader {
    script: Script,
    client: Client,
    /// What directives have said of the next request.
    next: Request,
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), String> {
        match without_prompt(line.trim_ascii()) {
            [b'#', b'!', directive @ ..] => {
                self.directive(&String::from_utf8_lossy(directive).to_lowercase())
            }
            [] | [b'#', ..] => Ok(()),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                Err("the file is UTF-16; save it as UTF-8".into())
            }
            line => self.request(line),
        }
    }

    fn request(&mut self, line: &[u8]) -> Result<(), String> {
        let argv = inline::split(line)
            .map_err(|_| "unbalanced quotes, or text right after a closing one")?;
        let name = argv.first().map_or(&[][..], Vec::as_slice);
        // With a `>` it would read as a prompt once it stands first on its line.
        let is_meant_unknown =
            name.to_ascii_lowercase().starts_with(UNKNOWN_COMMAND) && !name.contains(&b'>');
        if respcheck_models::command(name).is_none() && !is_meant_unknown {
            let name = quote(&name[..name.len().min(40)]);
            return Err(format!(
                "{name} is not a command that respcheck can judge (a comment or a pasted reply starts with #)"
            ));
        }
        if let Some((at, _)) = self.next.uses.iter().find(|(at, _)| !(1..argv.len()).contains(at)) {
            return Err(format!("the command has no argument {at} for `use` to fill"));
        }
        let request = Request { argv, ..std::mem::take(&mut self.next) };
        self.step(Action::Send(request));
        Ok(())
    }

    fn directive(&mut self, text: &str) -> Result<(), String> {
        match Vec::from_iter(text.split_whitespace())[..] {
            ["client", client] => self.client = within(client, 0..=AUDITOR)?,
            ["advance", millis] => {
                self.step(Action::Advance(within(millis, -MAX_ADVANCE..=MAX_ADVANCE)?))
            }
            ["disconnect"] => self.step(Action::Disconnect),
            ["audit"] => self.step(Action::Audit),
            ["save", slot] => self.next.saves = Some(within(slot, 0..=u16::MAX)?),
            ["use", slot, "as", at] => {
                self.next.uses.push((within(at, 1..=1 << 20)?, within(slot, 0..=u16::MAX)?))
            }
            ["repeat"] => self.next.repeats = true,
            ["estimates", count] => self.next.estimates = Some(within(count, 0..=u64::MAX)?),
            ["tries", tries] => self.script.tries = within(tries, 1..=MAX_TRIES)?,
            ["overlook", ref name @ ..] => {
                let quirk = Quirk::ALL.into_iter().find(|quirk| quirk.name() == name.join(" "));
                let names = Quirk::ALL.map(|quirk| quirk.name()).join(", ");
                self.script
                    .overlooked
                    .insert(quirk.ok_or(format!("`overlook` takes one of: {names}"))?);
            }
            ref words => {
                let unknown = || format!("unknown directive {}", quote(text.trim().as_bytes()));
                self.step(Action::Simulate(Incident::parse(words).ok_or_else(unknown)?));
            }
        }
        Ok(())
    }

    fn step(&mut self, action: Action) {
        self.script.plan.push(Step { client: self.client, action });
    }
}

fn within<T: std::str::FromStr + PartialOrd + fmt::Display>(
    text: &str,
    range: std::ops::RangeInclusive<T>,
) -> Result<T, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| {
        format!(
            "{} is not a whole number from {} to {}",
            quote(text.as_bytes()),
            range.start(),
            range.end()
        )
    })
}

/// Drops a pasted prompt such as `127.0.0.1:6379[1](TX)>`, `redis>` or `redis /tmp/socket>`.
fn without_prompt(line: &[u8]) -> &[u8] {
    let address = [&b"redis "[..], b"valkey "]
        .iter()
        .find_map(|name| line.strip_prefix(*name))
        .unwrap_or(line);
    match address.iter().position(|byte| b"> \t\"'#".contains(byte)) {
        Some(end) if address[end] == b'>' => address[end + 1..].trim_ascii_start(),
        _ => line,
    }
}

/// One argument as redis-cli reads it, in printable ASCII.
pub fn quote(argument: &[u8]) -> String {
    let is_bare = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\".contains(byte);
    if !argument.is_empty() && argument.iter().all(is_bare) {
        return argument.iter().copied().map(char::from).collect();
    }
    format!("\"{}\"", argument.escape_ascii().to_string().replace("\\'", "'"))
}

pub fn command_line(argv: &[Bytes]) -> String {
    Vec::from_iter(argv.iter().map(|argument| quote(argument))).join(" ")
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for quirk in &self.overlooked {
            writeln!(f, "#! overlook {}", quirk.name())?;
        }
        if self.tries > 1 {
            writeln!(f, "#! tries {}", self.tries)?;
        }
        let mut client = 0;
        for step in &self.plan {
            if step.client != std::mem::replace(&mut client, step.client) {
                writeln!(f, "#! client {client}")?;
            }
            match &step.action {
                Action::Send(request) => write_request(f, request)?,
                Action::Advance(millis) => writeln!(f, "#! advance {millis}")?,
                Action::Disconnect => writeln!(f, "#! disconnect")?,
                Action::Audit => writeln!(f, "#! audit")?,
                Action::Simulate(incident) => writeln!(f, "#! {incident}")?,
            }
        }
        Ok(())
    }
}

fn write_request(f: &mut impl Write, request: &Request) -> fmt::Result {
    for (at, slot) in &request.uses {
        writeln!(f, "#! use {slot} as {at}")?;
    }
    if let Some(slot) = request.saves {
        writeln!(f, "#! save {slot}")?;
    }
    if request.repeats {
        writeln!(f, "#! repeat")?;
    }
    if let Some(cardinality) = request.estimates {
        writeln!(f, "#! estimates {cardinality}")?;
    }
    writeln!(f, "{}", command_line(&request.argv))
}
