//! Keeps other people's data safe: nothing is written to a server that holds a key, nothing is
//! sent that reaches past the plan's keys, and nothing is left behind.

use std::collections::{BTreeMap, BTreeSet};

use respcheck_models::{Bytes, Product, Reply};

use super::Error;
use super::plan::{Plan, Step};
use super::script::quote;
use super::session::{CONTROL, Fault, Session};
use super::survey::Survey;

/// How many databases are looked at on a server whose SELECT takes any index.
const UNBOUNDED_DATABASES: usize = 256;
/// More pages than this without a key, and SCAN is taken not to end.
const MAX_EMPTY_PAGES: usize = 100_000;
const KEYS_PER_DELETE: usize = 512;

/// Why a server could not be shown to be empty.
#[derive(Debug, thiserror::Error)]
pub enum Unclean {
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error("{0}")]
    Unlisted(String),
    #[error("database {database} still holds {}", quote(key))]
    Holds { database: usize, key: Bytes },
}

/// Refuses a server that holds a key, and gives the number of databases that SELECT takes.
///
/// Only listing keys proves anything: DBSIZE and INFO's counts are stale on some servers.
pub fn require_empty(session: &mut Session) -> Result<usize, Error> {
    count_empty_databases(session).map_err(|unclean| match unclean {
        Unclean::Fault(fault) => session.unusable(fault),
        Unclean::Unlisted(why) => Error::EmptinessUnknown(why),
        Unclean::Holds { database, key } => Error::NotEmpty { database, key: quote(&key) },
    })
}

fn count_empty_databases(session: &mut Session) -> Result<usize, Unclean> {
    let info = session.info("keyspace")?;
    let reported: Vec<usize> =
        info.keys().filter_map(|name| name.strip_prefix("db")?.parse().ok()).collect();
    require_no_key(session, 0)?;
    let unbounded = select(session, i32::MAX as usize)?.is_ok();
    let mut count = 1;
    while !(unbounded && count == UNBOUNDED_DATABASES) {
        match select(session, count)? {
            Ok(()) => require_no_key(session, count)?,
            Err(refusal) if means_no_such_database(&refusal) => break,
            Err(refusal) => return Err(Unclean::Unlisted(format!("SELECT {count} got {refusal}"))),
        }
        count += 1;
    }
    for database in reported.into_iter().filter(|&database| database >= count) {
        select(session, database)?.map_err(|refusal| {
            Unclean::Unlisted(format!("INFO lists database {database}, but SELECT got {refusal}"))
        })?;
        require_no_key(session, database)?;
    }
    session.disconnect(CONTROL);
    Ok(count)
}

fn select(session: &mut Session, database: usize) -> Result<Result<(), String>, Fault> {
    Ok(match session.call(CONTROL, &["SELECT", &database.to_string()])? {
        refusal @ Reply::Error(_) => Err(refusal.to_string()),
        _ => Ok(()),
    })
}

/// Tells "there is no such database" from "you may not look".
fn means_no_such_database(refusal: &str) -> bool {
    let refusal = refusal.to_lowercase();
    let signs = ["range", "invalid", "unknown", "support", "cluster", "implemented"];
    !refusal.contains("noperm") && signs.iter().any(|sign| refusal.contains(sign))
}

fn require_no_key(session: &mut Session, database: usize) -> Result<(), Unclean> {
    match any_key(session)? {
        Some(key) => Err(Unclean::Holds { database, key }),
        None => Ok(()),
    }
}

/// A key of the selected database. SCAN comes first, since KEYS would stall a full server.
fn any_key(session: &mut Session) -> Result<Option<Bytes>, Unclean> {
    let first_key =
        |keys: &[Reply]| keys.first().map(|key| key.text().cloned().unwrap_or_default());
    let mut cursor = b"0".to_vec();
    for _ in 0..MAX_EMPTY_PAGES {
        let page = session.call(CONTROL, &[&b"SCAN"[..], &cursor, b"COUNT", b"1000"])?;
        let [next, Reply::Array(keys) | Reply::Set(keys)] = page.items() else {
            return match session.call(CONTROL, &["KEYS", "*"])? {
                Reply::Array(keys) | Reply::Set(keys) => Ok(first_key(&keys)),
                keys => Err(Unclean::Unlisted(format!("SCAN got {page} and KEYS got {keys}"))),
            };
        };
        cursor = next.text().cloned().unwrap_or_else(|| next.to_string().into_bytes());
        if !keys.is_empty() || cursor == b"0" {
            return Ok(first_key(keys));
        }
    }
    Err(Unclean::Unlisted("SCAN does not end".into()))
}

/// Why a request must not go to a server that respcheck did not start, if it must not.
/// `settings` are those whose first values are known, and so can be put back.
pub fn objection(argv: &[Bytes], settings: &BTreeMap<String, String>) -> Option<&'static str> {
    let is = |at: usize, words: &[&str]| {
        argv.get(at).is_none_or(|word| {
            words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
        })
    };
    if is(0, &["flushall", "flushdb", "swapdb", "shutdown"]) {
        Some("it reaches data that the plan did not write")
    } else if is(0, &["client"]) && !is(1, &["id", "getname", "setname", "setinfo", "info", "help"])
    {
        Some("it can act on other clients")
    } else if is(0, &["config"]) && !is(1, &["get", "help"]) && !sets_only(argv, settings) {
        Some("it changes a setting that could not be put back")
    } else {
        None
    }
}

/// Whether this is a CONFIG SET of the given settings alone.
pub fn sets_only(argv: &[Bytes], settings: &BTreeMap<String, String>) -> bool {
    let known = |name: &Bytes| settings.contains_key(&String::from_utf8_lossy(name).to_lowercase());
    is_config_set(argv) && argv[2..].iter().step_by(2).all(known)
}

pub fn is_config_set(argv: &[Bytes]) -> bool {
    matches!(argv, [command, verb, ..] if command.eq_ignore_ascii_case(b"config") && verb.eq_ignore_ascii_case(b"set"))
}

/// What a plan may have left on a server.
#[derive(Default)]
pub struct Footprint<'a> {
    keys: BTreeSet<&'a [u8]>,
    /// The arguments of each write. A server that misreads one may make a key of any of them.
    writes: Vec<&'a [Bytes]>,
    databases: BTreeSet<usize>,
    changed_settings: bool,
}

impl<'a> Footprint<'a> {
    /// The footprint of steps that were sent to a server with so many databases.
    pub fn of(steps: impl Iterator<Item = &'a Step>, databases: usize) -> Self {
        let mut footprint = Footprint { databases: [0].into(), ..Footprint::default() };
        for request in steps.filter_map(Step::request) {
            let argv = &request.argv;
            let Some(command) = respcheck_models::command(&argv[0]) else { continue };
            footprint.keys.extend(command.key_positions(argv).into_iter().map(|at| &argv[at][..]));
            footprint.writes.extend(command.writes.then_some(&argv[1..]));
            footprint.changed_settings |= is_config_set(argv);
            if matches!(command.name, "select" | "move" | "copy") {
                footprint.databases.extend(databases_named(argv, databases));
            }
        }
        footprint
    }

    /// Deletes the plan's keys and puts the settings back, then requires that no key is left.
    pub fn erase(&self, session: &mut Session, survey: &Survey) -> Result<(), Unclean> {
        if self.changed_settings {
            let restore = survey
                .rules
                .settings
                .iter()
                .map(|(name, value)| vec!["CONFIG", "SET", name, value]);
            session.pipeline(CONTROL, &restore.collect::<Vec<_>>())?;
        }
        let keys: Vec<&[u8]> = self.keys.iter().copied().collect();
        let mut verdict = Ok(());
        // Database 0 comes last, so the connection ends where it began.
        for &database in self.databases.iter().rev() {
            if self.databases.len() > 1 {
                let refused =
                    |refusal| Unclean::Unlisted(format!("SELECT {database} got {refusal}"));
                select(session, database)?.map_err(refused)?;
            }
            for keys in keys.chunks(KEYS_PER_DELETE) {
                let overwrite =
                    [&b"MSET"[..]].into_iter().chain(keys.iter().flat_map(|&key| [key, b"1"]));
                let requests = [overwrite.collect(), [&[&b"DEL"[..]], keys].concat()];
                // On some servers DEL passes over what is left of an expired key, and later plans meet it.
                let overwrites = survey.rules.dialect.product == Product::Other;
                session.pipeline(CONTROL, &requests[usize::from(!overwrites)..])?;
            }
            let mut deleted = BTreeSet::new();
            while let Some(key) = any_key(session)? {
                if !self.names(&key) || !deleted.insert(key.clone()) {
                    verdict = verdict.and(Err(Unclean::Holds { database, key }));
                    break;
                }
                session.call(CONTROL, &[&b"DEL"[..], &key])?;
            }
        }
        verdict
    }

    pub fn names(&self, key: &[u8]) -> bool {
        self.keys.contains(key)
            || self.writes.iter().copied().flatten().any(|argument| argument == key)
    }
}

/// The databases that a SELECT, MOVE or COPY may reach, also on a server that reads numbers laxly.
pub fn databases_named(argv: &[Bytes], databases: usize) -> impl Iterator<Item = usize> {
    let index = |word: &Bytes| {
        let index: f64 = String::from_utf8_lossy(word).trim().replace('_', "").parse().ok()?;
        Some(index as i64 as u32 as usize)
    };
    argv[1..].iter().filter_map(index).filter(move |&index| index < databases)
}

/// Refuses a script with a request that must not be sent to a borrowed server.
pub fn vet(plan: &Plan, settings: &BTreeMap<String, String>) -> Result<(), Error> {
    for request in plan.iter().filter_map(Step::request) {
        if let Some(why) = objection(&request.argv, settings) {
            let name = String::from_utf8_lossy(&request.argv[0]).to_uppercase();
            return Err(Error::Unplayable(format!(
                "this {name} is never sent to a server that respcheck did not start, since {why}; use --spawn"
            )));
        }
    }
    Ok(())
}
