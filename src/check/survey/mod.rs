//! Finds out what a server has by trying it, since versions and COMMAND mislead.

mod identity;
mod support;

use std::collections::BTreeMap;

use respcheck_models::{Client, Dialect, Product, Reply, Rules};

pub use identity::{Identity, Version, parse_version};
pub use support::Support;

use super::generate::THRESHOLDS;
use super::profile::Profile;
use super::session::{CONTROL, Fault, Session, text_of};
use super::target::Tenure;

/// The key that probes write.
pub const KEY: &str = "k";

/// All that is known of a target before the first plan.
#[derive(Clone)]
pub struct Survey {
    pub identity: Identity,
    pub profile: Profile,
    pub rules: Rules,
    pub support: Support,
    /// How many databases SELECT takes, whether or not they are separate.
    pub selectable: usize,
}

impl Survey {
    /// The engine is not probed: anything that it lacks is a finding.
    pub fn of_engine() -> Self {
        let profile = Profile::embedded();
        Survey {
            identity: Identity::engine(),
            selectable: profile.databases,
            profile,
            rules: Rules::reference(),
            support: Support::default(),
        }
    }

    /// Learns all but which commands an empty server has. It may leave [`KEY`] behind.
    pub(super) fn take(
        session: &mut Session,
        selectable: usize,
        claimed: Option<&Identity>,
    ) -> Result<Self, Fault> {
        let identity = Identity::detect(session)?;
        let dialect = claimed.unwrap_or(&identity).dialect();
        let settings = thresholds(session)?;
        let databases =
            if selectable > 1 && databases_are_separate(session)? { selectable } else { 1 };
        let virtual_clock = session.target.virtual_time().is_some();
        let profile = Profile {
            virtual_clock,
            thresholds: !settings.is_empty(),
            databases,
            resp3: speaks_resp3(session)?,
            redis_hll: has_redis_hll(session)?,
            redis_estimator: dialect.product != Product::Other,
            waiters: virtual_clock || shows_waiters(session)?,
            owned: session.target.tenure() != Tenure::Borrowed,
            ..Profile::embedded()
        };
        let rules = Rules {
            dialect,
            redis_hll: profile.redis_hll,
            encodings: dialect == Dialect::REFERENCE && settings.len() == THRESHOLDS.len(),
            databases,
            settings,
            ..Rules::reference()
        };
        let mut support = Support::default();
        let mut lacks = |holds: bool, forms: &[&str]| {
            forms.iter().filter(|_| holds).for_each(|form| support.lacks(form))
        };
        lacks(databases == 1, &["SELECT", "MOVE", "COPY DB"]);
        lacks(!profile.thresholds, &["CONFIG"]);
        // RESET would log the connection out, and the models know no passwords.
        lacks(session.target.has_password(), &["RESET", "AUTH", "HELLO AUTH"]);
        Ok(Survey { identity, profile, rules, support, selectable })
    }
}

/// The encoding thresholds that can be both read and set, with their values.
fn thresholds(session: &mut Session) -> Result<BTreeMap<String, String>, Fault> {
    let mut settings = BTreeMap::new();
    for &name in THRESHOLDS {
        let reply = tolerant(session, &["CONFIG", "GET", name])?;
        let Some(value) = reply.field(name).and_then(text_of) else { continue };
        if is(&tolerant(session, &["CONFIG", "SET", name, &value])?, "OK") {
            settings.insert(name.into(), value);
        }
    }
    Ok(settings)
}

fn databases_are_separate(session: &mut Session) -> Result<bool, Fault> {
    let requests = [
        vec!["SET", KEY, "v"],
        vec!["SELECT", "1"],
        vec!["GET", KEY],
        vec!["SELECT", "0"],
        vec!["DEL", KEY],
    ];
    Ok(!is(&session.pipeline(CONTROL, &requests)?[2], "v"))
}

fn speaks_resp3(session: &mut Session) -> Result<bool, Fault> {
    let reply = tolerant(session, &["HELLO", "3"]);
    session.disconnect(CONTROL);
    Ok(matches!(reply?, Reply::Map(_)))
}

fn has_redis_hll(session: &mut Session) -> Result<bool, Fault> {
    tolerant(session, &["PFADD", KEY, "a"])?;
    let value = tolerant(session, &["GET", KEY])?;
    tolerant(session, &["DEL", KEY])?;
    Ok(value.text().is_some_and(|value| value.starts_with(b"HYLL")))
}

/// Whether INFO shows a client blocking, and shows it gone once it hangs up.
fn shows_waiters(session: &mut Session) -> Result<bool, Fault> {
    const WAITER: Client = 0;
    if session.blocked_clients()? != Some(0) {
        return Ok(false);
    }
    session.request(WAITER, &["BLPOP", KEY, "5"])?;
    let seen = session.await_blocked_clients(|count| count > 0)?;
    if seen {
        session.disconnect(WAITER);
        if session.await_blocked_clients(|count| count == 0)? {
            return Ok(true);
        }
    }
    // The waiter must not linger and take a later plan's element.
    session.call(CONTROL, &["RPUSH", KEY, "v"])?;
    if !seen {
        session.receive(WAITER)?;
        session.disconnect(WAITER);
    }
    session.call(CONTROL, &["DEL", KEY])?;
    Ok(false)
}

/// Some servers hang up on what they lack; that counts as a refusal.
fn tolerant(session: &mut Session, argv: &[&str]) -> Result<Reply, Fault> {
    match session.call(CONTROL, argv) {
        Err(Fault::Closed(why)) => {
            session.disconnect(CONTROL);
            session.call(CONTROL, &["PING"]).map(|_| Reply::Error(why.into_bytes()))
        }
        result => result,
    }
}

fn is(reply: &Reply, text: &str) -> bool {
    reply.text().is_some_and(|got| got == text.as_bytes())
}
