//! When two causes that are not equal are still one bug. Each rule needs evidence beyond a shared
//! command and symptom, so that one bug does not hide another.

use super::traits::{
    IN_PIPELINE, LOWER_CASE, NO_KEYS, UNCONFIRMED, is_common, is_odd, is_odd_value, is_of_key,
    is_option, is_type,
};
use super::{Cause, Class, EITHER, Traits, WRONG_VALUE};
use crate::check::kin::{are_kin, is_spelling};

impl Cause {
    /// Whether the other cause is this one again, shrunk otherwise.
    pub(crate) fn covers(&self, other: &Cause) -> bool {
        if self.symptom != other.symptom {
            // What a server mixes up, it does not check as it should, either.
            let (options, values) = (self.own_options(), self.select(is_odd_value));
            (self.command == other.command && self.symptom == WRONG_VALUE)
                && (options.len() >= 2 || !options.is_empty() && !values.is_disjoint(&other.when))
                && (other.symptom.contains("error") && other.shown_by.is_none())
                && options.iter().all(|option| self.is_in(other, option))
                // One choice of options is not a pair, and another value is another check.
                && other.own_options().len() >= options.len()
                && other.select(|name| is_odd_value(name) || name == "zero").is_subset(&self.when)
        } else if self.symptom == "crash" && self.when.contains(UNCONFIRMED) {
            // Its command is only the last of a pipeline.
            other.when.contains(UNCONFIRMED)
        } else if self.symptom == "crash" && other.when.contains(IN_PIPELINE) {
            // A crash that comes and goes may miss the tries in lock-step, and then it has no traits.
            self.command == other.command
        } else if self.when.contains(NO_KEYS) {
            // What follows such a count only makes the request long enough.
            self.command == other.command && other.when.contains(NO_KEYS)
        } else if let Some(needs) = self.crash_needs() {
            self.is_kin_of(other) && needs.iter().all(|name| self.is_in(other, name))
        } else {
            let stores = self.stores_what_is_wrong(other);
            // It can take an option to keep the size of the result right.
            let hides_it = stores && self.shown_by != other.shown_by && self.rests_on_a_pair();
            let may_add =
                |name: &str| self.may_add(name) || hides_it || stores && name.starts_with("STORE");
            self.command == other.command
                && (self.shown_by == other.shown_by || stores)
                && self.when.iter().all(|name| self.is_in(other, name) || self.may_lack(name))
                && other.when.iter().all(|name| other.is_in(self, name) || may_add(name))
        }
    }

    /// Whether the two differ in everyday state alone, which is what stays of a flaky failure's script.
    pub(crate) fn is_roughly(&self, other: &Cause) -> bool {
        let rough = |it: &Cause| Cause { when: it.select(|name| !is_common(name)), ..it.clone() };
        self.command == other.command && rough(self) == rough(other)
    }

    /// Whether the other cause has all that this one needs, as its script would if it could not be shrunk.
    pub(crate) fn is_within(&self, other: &Cause) -> bool {
        (&self.command, &self.symptom, &self.shown_by)
            == (&other.command, &other.symptom, &other.shown_by)
            && self.when.iter().all(|name| self.is_in(other, name))
    }

    /// Whether the same bug may be shrunk without one of this cause's traits.
    fn may_lack(&self, name: &str) -> bool {
        if self.rests_on_a_zero() && (name == "zero" || is_of_key(name)) {
            // Without both, any missing check of the option would do.
            return name != "zero";
        }
        (self.is_telling() || self.is_rough()) && is_common(name)
            || self.is_rough() && name == LOWER_CASE
            || self.rests_on_a_pair() && name == "zero"
            || self.is_mere_syntax(name)
            || self.is_mere_layout(name)
            || self.needs_no_shape() && name == "BYRADIUS"
    }

    /// Whether the same bug may be shrunk with one more trait. An option's damage to one named field is
    /// the same whatever other options it comes with.
    fn may_add(&self, name: &str) -> bool {
        let is_marked = self.is_telling() || self.is_rough();
        if is_option(name) {
            is_marked && self.only_leads_up(name)
                || self.is_mere_syntax(name)
                || self.needs_no_shape() && name == "BYBOX"
                || self.symptom.contains(" in ")
                    && self.shown_by.is_some()
                    && !self.own_options().is_empty()
        } else {
            is_marked
                || self.rests_on_a_pair()
                || self.rests_on_a_zero()
                || self.is_mere_layout(name)
        }
    }

    /// Each try of a fault is slow, so it is seldom shrunk to the end.
    fn is_rough(&self) -> bool {
        self.is_fatal() && !self.options().is_empty()
    }

    fn rests_on_a_pair(&self) -> bool {
        // Shrinking would have made a circle of a box that the bug does not need.
        self.symptom == WRONG_VALUE
            && (self.own_options().len() >= 2 || self.when.contains("BYBOX"))
    }

    /// An option takes a zero that it should refuse.
    fn rests_on_a_zero(&self) -> bool {
        self.symptom == "no error" && self.has(Class::Zero) && !self.options().is_empty()
    }

    fn is_mere_syntax(&self, name: &str) -> bool {
        let is_centre = matches!(name, "FROMMEMBER" | "FROMLONLAT");
        self.is_fatal() && self.is_telling() && is_option(name) && is_spelling(name)
            || is_centre && (!self.own_options().is_empty() || self.when.contains("BYBOX"))
    }

    /// An option goes wrong in the plainest area. Which members it gets wrong depends on the area's cells,
    /// so a box may not shrink to a circle.
    fn needs_no_shape(&self) -> bool {
        self.when.contains("BYRADIUS") && !self.own_options().is_empty()
    }

    /// A deadline has no part in a bit field, but changes what a read out of bounds finds in memory.
    fn is_mere_layout(&self, name: &str) -> bool {
        self.command.starts_with("bitfield") && self.shown_by.is_none() && name == "key: ttl"
    }

    /// Whether an option only brings about what earlier commands could: by waiting, or as one more operation.
    fn only_leads_up(&self, option: &str) -> bool {
        let is_operation = |name| matches!(name, "GET" | "SET" | "INCRBY");
        option == "BLOCK" || self.command == "bitfield" && option.split(EITHER).all(is_operation)
    }

    /// Whether one of this cause's traits is the other's too.
    fn is_in(&self, other: &Cause, name: &str) -> bool {
        // A cut to 32 bits shows on both sides of 2^32. What an option makes of a number may well
        // depend on another argument, such as a width, a read out of bounds on what is in memory, and a
        // timeout that overflows on the clock.
        let wide = match self.symptom.as_str() {
            "crash" | "reply for silence" => &Class::MAGNITUDES[..],
            WRONG_VALUE if !self.options().is_empty() => &Class::MAGNITUDES[1..4],
            _ => &Class::MAGNITUDES[1..3],
        };
        let is_wide = |name: &str| wide.iter().any(|class| class.name().as_deref() == Some(name));
        let mut others = other.when.iter().flat_map(|it| it.split(EITHER));
        others.any(|one| name.split(EITHER).any(|it| it == one || is_wide(it) && is_wide(one)))
    }

    /// Whether it rests on an odd value or state, or names the type or field of a reply that is wrong.
    pub(crate) fn is_telling(&self) -> bool {
        self.when.iter().any(|name| is_odd(name))
            || [" for ", " in "].iter().any(|word| self.symptom.contains(word))
    }

    /// Whether the other cause stores the result that this one's options get wrong.
    fn stores_what_is_wrong(&self, other: &Cause) -> bool {
        let stores = self.command.ends_with("store")
            || self.shown_by.is_none() && self.is_in(other, "STORE");
        stores && !self.options().is_empty() && self.is_about_content() && other.is_about_content()
    }

    /// Whether it is about what a key holds, and not its being there, its deadline or its watchers.
    pub(super) fn is_about_content(&self) -> bool {
        !matches!(self.shown_by.as_deref(), Some("pttl" | "keys" | "exec"))
    }

    /// What it takes to crash the server with an option that the command's kin share. Such a crash often
    /// depends on what is in memory, so a try in one of them proves nothing either way.
    pub(super) fn crash_needs(&self) -> Option<Traits> {
        let options = (self.symptom == "crash").then(|| self.own_options())?;
        (!options.is_empty() && !self.when.contains(NO_KEYS))
            .then(|| &options | &self.select(|name| is_odd(name) && name != LOWER_CASE))
    }

    /// Whether the other cause may be this one in a kindred command.
    pub(crate) fn is_twin_of(&self, other: &Cause) -> bool {
        let is_special = |name: &str| is_odd(name) || name.starts_with("key: ") && !is_type(name);
        self.command != other.command
            && (&self.symptom, &self.shown_by) == (&other.symptom, &other.shown_by)
            && self.select(is_special) == other.select(is_special)
            && self.is_kin_of(other)
            && self.own_options() == other.own_options()
    }

    pub(crate) fn is_kin_of(&self, other: &Cause) -> bool {
        self.command == other.command || are_kin(&self.command, &other.command)
    }

    pub(super) fn select(&self, wanted: impl Fn(&str) -> bool) -> Traits {
        self.when.iter().filter(|name| wanted(name)).cloned().collect()
    }

    pub(super) fn options(&self) -> Traits {
        self.select(is_option)
    }

    /// Its options, but for those that only spell what its kin say without them.
    pub(super) fn own_options(&self) -> Traits {
        self.select(|name| is_option(name) && !is_spelling(name))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Reads `command (traits) symptom <read>`.
    pub fn cause(text: &str) -> Cause {
        let (command, rest) = text.split_once(" (").unwrap();
        let (when, rest) = rest.split_once(") ").unwrap();
        let (symptom, read) = rest.split_once(" <").unwrap_or((rest, ""));
        let when = when.split(", ").filter(|name| !name.is_empty()).map(Into::into).collect();
        let shown_by = read.strip_suffix('>').map(Into::into);
        Cause { shown_by, ..Cause::new(command, when, symptom) }
    }

    /// Each row has a command and a symptom, a cause's traits, and the traits that it does and does not cover.
    #[test]
    fn a_cause_covers_leftovers_of_shrinking_and_no_other_bug() {
        let rows: &[(_, _, _, &[&str], &[&str])] = &[
            (
                "lset",
                "no error",
                "existing key, nan",
                &["existing key, nan, zero", "nan, zero"],
                &["existing key, nan, REV", "existing key"],
            ),
            ("bitfield", "wrong value", "GET", &["GET, key: ttl"], &["GET, key: large"]),
            ("set", "no error", "EX|PX", &["EX|EXAT"], &["EXAT", "EX, zero"]),
            ("lset", "no error", "existing key", &[], &["zero"]),
            ("lset", "no error", "existing key, zero", &[], &["existing key, nan, zero"]),
            (
                "lset",
                "no error",
                "number past 32 bits",
                &["number past 31 bits"],
                &["number past 53 bits"],
            ),
            (
                "sort",
                "wrong value",
                "LIMIT",
                &["LIMIT, STORE"],
                &["LIMIT, key: ttl", "DESC, LIMIT"],
            ),
            (
                "zrange",
                "wrong value",
                "BYSCORE, LIMIT, zero",
                &[],
                &["BYSCORE, LIMIT", "BYSCORE, LIMIT, nan, zero"],
            ),
            (
                "zadd",
                "wrong value",
                "GT, INCR, zero",
                &["GT, INCR, infinity"],
                &["GT", "CH, GT, INCR"],
            ),
            (
                "xgroup",
                "unexpected error",
                "CREATE, MKSTREAM",
                &[],
                &["CREATE, MKSTREAM, lax number"],
            ),
            (
                "georadius",
                "no error",
                "COUNT, existing key, zero",
                &["COUNT, wrong-type key, zero"],
                &["COUNT, nan"],
            ),
            (
                "zrange",
                "no error",
                "LIMIT, wrong-type key, zero",
                &["LIMIT, zero"],
                &["LIMIT, lax number"],
            ),
            (
                "zinterstore",
                "crash",
                "WEIGHTS, no keys, zero",
                &["AGGREGATE, SUM, no keys, zero"],
                &["WEIGHTS, zero"],
            ),
            (
                "xread",
                "array for map",
                "STREAMS, resp3",
                &["$, BLOCK, STREAMS, resp3"],
                &["COUNT, STREAMS, resp3"],
            ),
            (
                "geosearch",
                "wrong value",
                "BYRADIUS, COUNT, FROMMEMBER",
                &["BYBOX, COUNT, FROMLONLAT"],
                &["BYBOX, FROMMEMBER", "BYBOX, COUNT, DESC, FROMMEMBER"],
            ),
            (
                "geosearch",
                "hang",
                "FROMMEMBER, nan",
                &["FROMLONLAT, nan"],
                &["FROMMEMBER", "DESC, FROMMEMBER, nan"],
            ),
            (
                "geosearch",
                "crash",
                "BYBOX, DESC, key: large, lower-case option",
                &["BYRADIUS, DESC"],
                &["ASC, BYBOX"],
            ),
            ("xclaim", "wrong value in lag <xinfo>", "FORCE, zero", &["FORCE, TIME"], &["TIME"]),
            ("xclaim", "wrong value in lag <xinfo>", "zero", &[], &["TIME, zero"]),
            (
                "geosearch",
                "wrong value",
                "BYBOX",
                &["BYBOX, infinity"],
                &["BYBOX, COUNT", "BYRADIUS"],
            ),
            (
                "geosearch",
                "wrong value",
                "COUNT, FROMMEMBER",
                &["COUNT, FROMLONLAT"],
                &["FROMLONLAT"],
            ),
            ("geosearch", "wrong value", "BYBOX, FROMMEMBER", &["BYBOX, FROMLONLAT"], &[]),
            ("geosearch", "wrong value", "FROMMEMBER", &[], &["FROMLONLAT"]),
            (
                "linsert",
                "hang",
                "AFTER, in a transaction",
                &["BEFORE, in a transaction"],
                &["BEFORE"],
            ),
            ("linsert", "crash", "AFTER, in a transaction", &[], &["AFTER"]),
        ];
        for (command, symptom, when, covered, others) in rows {
            let with = |when: &str| cause(&format!("{command} ({when}) {symptom}"));
            covered.iter().for_each(|it| assert!(with(when).covers(&with(it)), "{when}: {it}"));
            others.iter().for_each(|it| assert!(!with(when).covers(&with(it)), "{when}: {it}"));
        }
    }

    #[test]
    fn a_cause_reaches_another_command_or_read_only_for_a_reason() {
        let covers = |known, found| cause(known).covers(&cause(found));
        assert!(covers("sort (ALPHA) crash", "sort_ro (ALPHA) crash"));
        assert!(!covers("sort (DESC) crash", "georadius (DESC) crash"));
        assert!(!covers("lpop (nan) crash", "rpop (nan) crash"));
        assert!(!covers("sort (ALPHA) wrong value", "sort_ro (ALPHA) wrong value"));
        assert!(covers("get (unconfirmed) crash", "set (unconfirmed) crash"));
        assert!(covers("get (nan) crash", "get (in a pipeline) crash"));
        assert!(!covers("get (unconfirmed) crash", "get () crash"));
        assert!(covers("zrangestore (REV) wrong value", "zrangestore (REV) wrong value <zrange>"));
        assert!(!covers("zrangestore (REV) wrong value", "zrangestore (REV) wrong value <pttl>"));
        assert!(!covers("zadd (NX) wrong value", "zadd (NX) wrong value <zrange>"));
        assert!(covers("zadd (INCR, LT) wrong value", "zadd (INCR, LT, NX) no error"));
        assert!(!covers("zadd (INCR, LT) wrong value", "zadd (INCR, NX) no error"));
        assert!(covers("zadd (INCR, nan) wrong value", "zadd (INCR, NX, nan) no error"));
        assert!(!covers("zadd (INCR, LT) wrong value", "zadd (INCR|LT) no error"));
        assert!(!covers("zadd (INCR, LT) wrong value", "zadd (INCR, LT, nan) no error"));
        assert!(!covers("zadd (INCR) wrong value", "zadd (INCR) no error"));
    }
}
