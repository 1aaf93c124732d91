//! Describes a request by what is special about it.
//!
//! The shrinker takes away all that it can, so the traits that a shrunk script still has are those
//! that the bug needs. Keywords are upper case, and every other trait is lower case.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use respcheck_models::{Bytes, Client, Command, Family, Model};

use super::{Class, disorder};
use crate::check::generate;

pub type Traits = BTreeSet<String>;

/// Joins keywords of which a cause needs any one.
pub const EITHER: &str = "|";
pub const EXISTING_KEY: &str = "existing key";
pub const WRONG_TYPE_KEY: &str = "wrong-type key";
pub const LARGE_KEY: &str = "key: large";
pub const IN_TRANSACTION: &str = "in a transaction";
pub const IN_PIPELINE: &str = "in a pipeline";
pub const UNCONFIRMED: &str = "unconfirmed";
/// Followed by the write that should have woken a client.
pub const WOKEN_BY: &str = "woken by ";
pub const RESP3: &str = "resp3";
pub const LOWER_CASE: &str = "lower-case option";
pub const NO_KEYS: &str = "no keys";
const OTHER_DATABASE: &str = "other database";
const EXTRA_ARGUMENTS: &str = "extra arguments";
/// More arguments than a person would type.
const MANY: usize = 24;

static KEYWORDS: LazyLock<BTreeMap<&str, BTreeSet<&str>>> = LazyLock::new(|| {
    let mut keywords = BTreeMap::<_, BTreeSet<_>>::new();
    for request in generate::probes().flat_map(|probe| probe.split("; ")) {
        let mut words = request.split(' ');
        let name = words.next().unwrap_or_default();
        if let Some(command) = respcheck_models::command(name.as_bytes()) {
            let is_keyword = |word: &&str| word.starts_with(|c: char| c.is_ascii_uppercase());
            keywords.entry(command.name).or_default().extend(words.filter(is_keyword));
        }
    }
    keywords
});

/// A command's options and subcommands, in upper case.
pub fn keywords(command: &Command) -> impl Iterator<Item = &'static str> + use<> {
    KEYWORDS.get(command.name).into_iter().flatten().copied()
}

/// The keyword that `argument` spells.
pub fn keyword(command: &Command, argument: &[u8]) -> Option<&'static str> {
    keywords(command).find(|keyword| keyword.as_bytes().eq_ignore_ascii_case(argument))
}

/// Whether a request has two options in the opposite order to a probe's.
pub fn has_options_reversed(command: &Command, argv: &[Bytes]) -> bool {
    let options = Vec::from_iter(argv[1..].iter().filter_map(|word| keyword(command, word)));
    let requests = generate::probes().flat_map(|probe| probe.split("; "));
    let name = command.name.to_uppercase();
    let mut own = requests.filter(|request| request.split(' ').next() == Some(&name));
    own.any(|probe| {
        let place = |option: &&str| probe.split(' ').position(|word| word == *option);
        !options.iter().filter_map(place).is_sorted()
    })
}

/// Whether a request has all that a cause needs.
pub fn meets(traits: &Traits, needs: &Traits) -> bool {
    // A cause's traits can hold the very same choice.
    needs.iter().all(|need| need.split(EITHER).chain([&**need]).any(|name| traits.contains(name)))
}

/// The traits that tell which syntax a request uses.
pub fn form_of(command: &Command, argv: &[Bytes]) -> Traits {
    let mut form = Traits::new();
    for argument in &argv[1..] {
        if let Some(keyword) = keyword(command, argument) {
            form.insert(keyword.into());
        } else if command.family == Family::Stream && argument == b"+" {
            form.extend(Class::of(argument).name());
        } else if command.family == Family::Stream && argument.ends_with(b"-*") {
            form.extend(Class::AutoSequence.name());
        }
    }
    if form.is_empty() && argv.len() > command.arity.unsigned_abs() as usize {
        form.insert(EXTRA_ARGUMENTS.into());
    }
    form
}

/// If an argument is a time, its plainest value. A deadline is far enough away to type the rest of a
/// script, a timeout is over at once, and a claim asks for no idle time.
pub fn plain_time(command: &Command, argv: &[Bytes], at: usize) -> Option<&'static str> {
    let timeout = if command.name.ends_with("mpop") { 1 } else { argv.len() - 1 };
    if command.blocks && command.family != Family::Stream && at == timeout {
        return Some("0.01");
    } else if command.name.ends_with("claim") && at == 4 {
        return Some("0");
    }
    let by_name = command
        .name
        .strip_prefix('h')
        .filter(|name| name.contains("expire"))
        .unwrap_or(command.name);
    match keyword(command, &argv[at - 1]).or((at == 2).then_some(by_name))? {
        "EX" | "expire" | "setex" => Some("3600"),
        "PX" | "pexpire" | "psetex" => Some("3600000"),
        "EXAT" | "expireat" => Some("4102444800"),
        "PXAT" | "pexpireat" => Some("4102444800000"),
        "BLOCK" => Some("10"),
        _ => None,
    }
}

/// Where a command of the SCAN family has its cursor.
pub fn cursor_position(name: &str) -> Option<usize> {
    name.ends_with("scan").then_some(if name == "scan" { 1 } else { 2 })
}

/// The traits of a request's own text.
pub fn argument_traits(command: &Command, argv: &[Bytes]) -> Traits {
    let keys = command.key_positions(argv);
    let mut traits = Traits::new();
    let mut add = |holds: bool, name: &str| traits.extend(holds.then(|| name.into()));
    let mut keywords = BTreeSet::new();
    for (at, argument) in argv.iter().enumerate().skip(1) {
        match keyword(command, argument) {
            Some(keyword) => {
                add(true, keyword);
                let is_end = matches!(command.name, "lmove" | "blmove");
                add(!keywords.insert(keyword) && !is_end, "repeated option");
                add(keyword.as_bytes() != argument && !keys.contains(&at), LOWER_CASE);
            }
            // The server chooses cursors, so their sizes say nothing.
            None if cursor_position(command.name) == Some(at)
                && Class::of(argument) <= Class::Past63Bits
                && argument.iter().all(u8::is_ascii_digit) => {}
            None if plain_time(command, argv, at)
                .is_some_and(|plain| plain.as_bytes() == argument) => {}
            None => {
                let class = Class::of(argument);
                // Any place on the map has fractions and signs, any distance may be in metres,
                // half of all bits are 0, and so is the usual offset of a bit field.
                let is_usual = class == Class::Negative
                    || class == Class::Zero
                        && (is_coordinate(command, argv, at)
                            || command.name == "bitpos" && at == 2
                            || is_field_offset(command, argv, at))
                    || command.family == Family::Geo
                        && matches!(class, Class::Fraction | Class::Large);
                class.name().inspect(|name| add(!is_usual, name));
                add(is_negative(argument) && !is_coordinate(command, argv, at), "negative number");
            }
        }
    }
    let distinct_keys: BTreeSet<_> = keys.iter().map(|&at| &argv[at]).collect();
    let least = command.arity.unsigned_abs() as usize;
    add(distinct_keys.len() < keys.len(), "one key twice");
    add(command.counts_no_keys(argv), NO_KEYS);
    add(argv.len() > MANY, "many arguments");
    add(keywords.is_empty() && argv.len() > least, EXTRA_ARGUMENTS);
    add(argv.len() < least, "too few arguments");
    traits.extend(disorder(command, argv).map(String::from));
    traits
}

/// Infinity is left out: it is a class of its own, whatever its sign.
fn is_negative(argument: &[u8]) -> bool {
    let number = str::from_utf8(argument).ok().and_then(|text| text.parse::<f64>().ok());
    number.is_some_and(|number| number < 0.0 && number.is_finite())
}

fn is_field_offset(command: &Command, argv: &[Bytes], at: usize) -> bool {
    command.name.starts_with("bitfield") && matches!(argv[at - 1][..], [b'i' | b'u', _, ..])
}

fn is_coordinate(command: &Command, argv: &[Bytes], at: usize) -> bool {
    match command.name {
        "geoadd" => true,
        "georadius" | "georadius_ro" => at < 4,
        _ => argv[..at].iter().rev().take(2).any(|word| word.eq_ignore_ascii_case(b"FROMLONLAT")),
    }
}

/// The traits of the state that a request is about to meet. A missing key has none.
pub fn state_traits(model: &Model, client: Client, command: &Command, argv: &[Bytes]) -> Traits {
    let mut traits = Traits::new();
    for at in command.key_positions(argv) {
        let classes = model.describe(client, &argv[at]);
        let [kind, details @ ..] = &classes[..] else { continue };
        match (*kind, command.value_type()) {
            ("missing", _) => continue,
            ("string", _) if command.family == Family::HyperLogLog && !details.contains(&"hll") => {
                traits.extend([WRONG_TYPE_KEY.into()])
            }
            (kind, Some(wanted)) if kind != wanted => traits.extend([WRONG_TYPE_KEY.into()]),
            ("string", _) | (_, Some(_)) => traits.extend([EXISTING_KEY.into()]),
            (kind, None) => traits.extend([EXISTING_KEY.into(), format!("key: {kind}")]),
        }
        traits.extend(details.iter().map(|detail| format!("key: {detail}")));
    }
    let context = [
        (model.in_transaction(client), IN_TRANSACTION),
        (model.speaks_resp3(client), RESP3),
        (model.database_of(client) != 0, OTHER_DATABASE),
    ];
    traits.extend(context.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| name.into()));
    traits
}

/// Whether a trait is about what a key holds.
pub fn is_of_key(name: &str) -> bool {
    [EXISTING_KEY, WRONG_TYPE_KEY].contains(&name) || name.starts_with("key: ")
}

pub fn is_type(name: &str) -> bool {
    let types = ["string", "list", "hash", "set", "zset", "stream"];
    name.strip_prefix("key: ").is_some_and(|kind| types.contains(&kind))
}

pub fn is_option(name: &str) -> bool {
    name.starts_with(|letter: char| letter.is_ascii_uppercase())
}

/// Whether everyday requests have the trait, so that it says little about a bug.
pub fn is_common(name: &str) -> bool {
    let common = [EXISTING_KEY, EXTRA_ARGUMENTS, "many arguments", "zero"];
    common.contains(&name) || name.starts_with("key: ") || name.len() == 1
}

/// Whether the trait is a value or state that few requests have.
pub fn is_odd(name: &str) -> bool {
    !is_option(name) && !is_common(name)
}

pub fn is_odd_value(name: &str) -> bool {
    is_odd(name)
        && !is_of_key(name)
        && ![RESP3, IN_TRANSACTION, OTHER_DATABASE, LOWER_CASE].contains(&name)
}
