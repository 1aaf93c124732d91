//! The causes found so far, in the form that lets a run see past them.
//!
//! A match here only saves shrinking a failure again. Whether two failures are one bug is decided
//! by their shrunk causes, and matched failures are shrunk too as time allows.

use std::collections::{BTreeMap, BTreeSet};

use respcheck_models::{Bytes, Command, Family, Quirk};

use super::traits::{
    IN_TRANSACTION, NO_KEYS, WRONG_TYPE_KEY, argument_traits, is_common, is_odd_value, is_of_key,
    is_option, is_type, meets,
};
use super::{
    Case, Cause, EXISTING_KEY, LOST_WAKE_UP, NO_TIMEOUT, Traits, WOKEN_BY, WRONG_VALUE, pervasive,
};
use crate::check::kin::{are_kin, kin_of};

/// How a failure shows: the command whose reply is wrong, and the symptom.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sign {
    pub command: String,
    pub symptom: String,
}

#[derive(Clone, Default)]
pub struct Known {
    /// Differences that run through everything, and are no longer judged.
    pub overlooked: BTreeSet<Quirk>,
    /// One of the causes is a hang, a crash or a wait that does not end.
    pub hangs: bool,
    by_command: BTreeMap<String, BTreeMap<Cause, Seen>>,
    /// The writes that have failed to wake a client, and their kin.
    unheard: BTreeSet<String>,
    /// COPY and its kin damage values of several types.
    moves_spoil: bool,
}

#[derive(Clone, Default)]
struct Seen {
    /// The ways in which the cause's damage has shown.
    signs: BTreeSet<Sign>,
    /// Requests with all of one of these sets of traits end the plan, so they are not sent.
    fatal: BTreeSet<Traits>,
}

impl Known {
    pub fn add(&mut self, cause: &Cause) {
        self.overlooked.extend(cause.quirk());
        self.hangs |= cause.ends_the_server() || cause.symptom == NO_TIMEOUT;
        let sign =
            cause.shown_by.clone().map(|command| Sign { command, symptom: cause.symptom.clone() });
        self.seen(cause).signs.extend(sign);
        if cause.spoils_what_it_moves() {
            let causes = self.by_command.values().flat_map(BTreeMap::keys);
            let spoilers = causes.filter(|it| it.spoils_what_it_moves());
            self.moves_spoil = !pervasive(spoilers.map(Case::bare)).is_empty();
        }
    }

    /// Notes another way in which a cause's damage shows.
    pub fn add_sign(&mut self, cause: &Cause, sign: Sign) {
        self.seen(cause).signs.insert(sign);
    }

    /// Notes that a request with these traits ran into a cause that ends the plan.
    pub fn add_fatal(&mut self, cause: &Cause, traits: &Traits) {
        if let Some(write) = cause.when.iter().find_map(|name| name.strip_prefix(WOKEN_BY)) {
            return self.unheard.extend(kin_of(write).map(String::from).chain([write.into()]));
        }
        let is_state = |name: &&String| [EXISTING_KEY, WRONG_TYPE_KEY].contains(&name.as_str());
        let is_padding = |name: &str| cause.when.contains(NO_KEYS) && is_option(name);
        let is_kept =
            |name: &&String| !is_padding(name) && meets(traits, &[(*name).clone()].into());
        let kept = cause.when.iter().filter(is_kept).chain(traits.iter().filter(is_state));
        let kept: Traits = kept.cloned().collect();
        if let Some(needs) = cause.crash_needs() {
            let needs: Traits =
                needs.iter().chain(kept.iter().filter(|it| is_of_key(it))).cloned().collect();
            for kin in kin_of(&cause.command) {
                let causes = self.by_command.entry(kin.into()).or_default();
                causes.entry(cause.clone()).or_default().fatal.insert(needs.clone());
            }
        }
        let fatal = &mut self.seen(cause).fatal;
        if meets(traits, &cause.when) {
            fatal.insert(kept);
        } else {
            // Shrinking changed a value's class, so one of the request's odd values stood for it.
            let values = traits.difference(&kept).filter(|name| is_odd_value(name));
            fatal.extend(values.map(|value| kept.iter().chain([value]).cloned().collect()));
            fatal.insert(traits.clone());
        }
    }

    /// Lets a command's fatal requests through again, so that they can be shrunk.
    pub fn allow(&mut self, command: &str) {
        let causes = self.by_command.get_mut(command).into_iter().flatten();
        causes.for_each(|(_, seen)| seen.fatal.clear());
    }

    fn seen(&mut self, cause: &Cause) -> &mut Seen {
        self.by_command.entry(cause.command.clone()).or_default().entry(cause.clone()).or_default()
    }

    fn causes_of(&self, command: &str) -> impl Iterator<Item = (&Cause, &Seen)> {
        self.by_command.get(command).into_iter().flatten()
    }

    pub fn has_cause_in(&self, command: &str) -> bool {
        self.by_command.contains_key(command)
    }

    /// The cause that a fatal request runs into, whatever else may be wrong with it.
    pub fn fault_like(&self, seen: &Cause) -> Option<&Cause> {
        self.causes_of(&seen.command).map(|(known, _)| known).find(|known| {
            let needs = known.when.iter().filter(|name| !is_common(name)).cloned().collect();
            known.covers(seen)
                || known.is_telling() && known.symptom == seen.symptom && meets(&seen.when, &needs)
        })
    }

    /// Whether a request's own words are all that a known cause needs.
    pub fn is_met_by(&self, command: &Command, argv: &[Bytes]) -> bool {
        let traits = argument_traits(command, argv);
        self.causes_of(command.name).any(|(cause, _)| meets(&traits, &cause.when))
    }

    /// Whether a command is known to crash the server. Other uses of it may then do so now and then.
    pub fn may_crash(&self, command: &str) -> bool {
        self.causes_of(command).any(|(cause, _)| cause.symptom == "crash")
    }

    /// Whether such a silence is known: the same in a kindred command, or another lost wake-up.
    pub fn has_sat_out(&self, cause: &Cause) -> bool {
        self.by_command.values().flat_map(BTreeMap::keys).any(|known| {
            known.is_twin_of(cause) || [known, cause].iter().all(|it| it.symptom == LOST_WAKE_UP)
        })
    }

    /// Whether a write is known to leave a client waiting, so that it is not sent while one does.
    pub fn wakes_nobody(&self, write: &str) -> bool {
        self.unheard.contains(write)
    }

    /// Whether a write copies or renames a value, and such writes are known to damage several types.
    pub fn spoils_what_it_moves(&self, write: &str) -> bool {
        self.moves_spoil && are_kin(write, "copy")
    }

    /// Whether such a write is known to do damage, to a key of any type.
    pub fn does_damage(&self, write: &str, traits: &Traits) -> bool {
        self.causes_of(write).any(|(cause, _)| {
            let needs = cause.when.iter().filter(|name| !is_type(name)).cloned().collect();
            cause.shown_by.is_some() && meets(traits, &needs)
        })
    }

    /// Whether a request may set a deadline that is known to wrap around. The harm comes later, and
    /// can be a crash in any command.
    pub fn is_delayed_fatal(&self, command: &Command, argv: &[Bytes]) -> bool {
        let is_far = |word: &Bytes| {
            let number = str::from_utf8(word).ok().and_then(|text| text.parse::<i64>().ok());
            let millis = number.map(|number| number.checked_mul(1000).unwrap_or(number));
            millis > Some(i64::MAX - (1 << 14))
        };
        self.overlooked.contains(&Quirk::FarFieldDeadlineWraps)
            && (command.family, command.writes) == (Family::Hash, true)
            && command.name.contains("ex")
            && argv
                .iter()
                .skip(2)
                .take_while(|word| !word.eq_ignore_ascii_case(b"FIELDS"))
                .any(is_far)
    }

    pub fn may_be_fatal(&self, command: &str) -> bool {
        self.causes_of(command).any(|(_, seen)| !seen.fatal.is_empty())
    }

    /// Whether the request would end the plan. What was seen on a missing key says nothing of an
    /// existing one, so that one fatal cause does not take a whole command out of the plans. A
    /// queued request may meet any state.
    pub fn is_fatal(&self, command: &str, traits: &Traits) -> bool {
        let mut fatal = self.causes_of(command).flat_map(|(_, seen)| &seen.fatal);
        if traits.contains(IN_TRANSACTION) {
            let of_request =
                |fatal: &Traits| fatal.iter().filter(|it| !is_of_key(it)).cloned().collect();
            return fatal.any(|fatal| meets(traits, &of_request(fatal)));
        }
        fatal.any(|fatal| meets(traits, fatal) && key_state(fatal) == key_state(traits))
    }

    /// Whether a known cause gives such a request's own reply this symptom. Any damage shows as a
    /// wrong value, so there the key's state must be the cause's too.
    pub fn explains_reply(&self, sign: &Sign, traits: &Traits) -> bool {
        self.causes_of(&sign.command).any(|(cause, _)| {
            (cause.shown_by.is_none()
                && cause.symptom == sign.symptom
                && meets(traits, &cause.when))
                && (sign.symptom != WRONG_VALUE || key_state(&cause.when) == key_state(traits))
        })
    }

    /// Whether such a write is known to do damage that shows by this sign.
    pub fn explains_damage(&self, write: &str, traits: &Traits, sign: &Sign) -> bool {
        self.causes_of(write)
            .any(|(cause, seen)| seen.signs.contains(sign) && meets(traits, &cause.when))
    }
}

fn key_state(traits: &Traits) -> [bool; 2] {
    [EXISTING_KEY, WRONG_TYPE_KEY].map(|state| traits.contains(state))
}
