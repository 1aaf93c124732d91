//! When two unequal causes of one command, or of its kin, go wrong at the same place in the server. The
//! evidence is in their scripts and replies.

use std::collections::BTreeSet;

use respcheck_models::{Model, Now, Rules, Verdict};

use super::traits::{WRONG_TYPE_KEY, has_options_reversed, is_odd, is_odd_value, is_option, meets};
use super::{
    Case, Cause, Class, EXISTING_KEY, LARGE_KEY, MALFORMED_REPLY, Theme, Traits, UNEXPECTED_ERROR,
    WOKEN_BY, WRONG_VALUE,
};
use crate::check::plan::{EPOCH, Step};
use crate::check::script::Script;

/// Errors that one check alone gives.
const OWN_CODES: [&str; 2] = ["NOGROUP", "BUSYGROUP"];
/// In bytes.
const SHORT_REPLY: usize = 16;

struct Pair<'a>(Case<'a>, Case<'a>);

impl Case<'_> {
    pub fn shares_a_check(self, other: Case) -> bool {
        let pair = Pair(self, other);
        // Differences that run through everything have no command in common, though their causes do.
        if self.cause.quirk().or(other.cause.quirk()).is_some() {
            false
        } else if pair.shares_a_theme() || pair.shares_a_pattern() {
            true
        } else if pair.both(Cause::is_refusal) {
            pair.is_one_refusal()
        } else if pair.both(Cause::ends_the_server) {
            pair.same(Cause::options) && pair.both(is_huge) || pair.both(is_large)
        } else {
            pair.is_one_missing_check()
                || pair.is_one_form()
                || pair.is_one_leftover()
                || pair.is_one_missing_key()
                || pair.is_one_damage()
                || pair.is_one_wrong_reply()
                || pair.trips_over_the_same_data()
        }
    }

    fn is_flaky(self) -> bool {
        Script::parse(self.script.as_bytes()).is_ok_and(|script| script.is_flaky())
    }

    fn misplaces_an_option(self) -> bool {
        let Some(last) = self.steps().pop() else { return false };
        values(self.cause).is_empty()
            && last.command().is_some_and(|command| has_options_reversed(command, last.argv()))
    }

    /// Whether its script ends with a request that should be refused, in a transaction or not.
    pub fn is_due_an_error(self) -> bool {
        let mut model = Model::new(Rules::reference());
        let silence = |step: &Step| model.judge(step.client, step.argv(), Now::at(EPOCH), None);
        let steps = self.steps();
        let verdicts =
            Vec::from_iter(steps.iter().filter(|it| it.request().is_some()).map(silence));
        matches!(verdicts.last(), Some(Verdict::Wrong(due)) if due.expected.trim_prefix('[').starts_with("(error)"))
    }

    /// The odd values that the script's other writes store.
    pub fn odd_data(self) -> BTreeSet<Class> {
        let steps = self.steps();
        let writes = steps.iter().filter(|step| {
            step.command().is_some_and(|it| it.writes && it.name != self.cause.command)
        });
        let classes = writes.flat_map(|step| step.argv().iter().skip(2)).map(|it| Class::of(it));
        classes.filter(|class| (Class::Past53Bits..Class::Long).contains(class)).collect()
    }
}

impl Pair<'_> {
    fn both(&self, holds: impl Fn(&Cause) -> bool) -> bool {
        holds(self.0.cause) && holds(self.1.cause)
    }

    fn same<T: PartialEq>(&self, part: impl Fn(&Cause) -> T) -> bool {
        part(self.0.cause) == part(self.1.cause)
    }

    fn has_nested_options(&self) -> bool {
        let (first, second) = (self.0.cause.options(), self.1.cause.options());
        first.is_subset(&second) || second.is_subset(&first)
    }

    fn shares_a_value(&self) -> bool {
        !values(self.0.cause).is_disjoint(&values(self.1.cause))
    }

    /// Both need the same odd values and state, and there are some.
    fn is_odd_alike(&self) -> bool {
        self.same(|it| it.select(is_odd)) && !self.0.cause.select(is_odd).is_empty()
    }

    /// A pattern that is misread can make a request go wrong in any way, short of a crash or a hang.
    fn shares_a_pattern(&self) -> bool {
        let patterns = |it: Case| {
            let words = it.steps().into_iter().flat_map(|step| step.argv().to_vec());
            BTreeSet::from_iter(words.filter(|word| Class::of(word) == Class::Pattern))
        };
        self.both(|it| it.has(Class::Pattern) && !it.ends_the_server())
            && !patterns(self.0).is_disjoint(&patterns(self.1))
    }

    fn shares_a_theme(&self) -> bool {
        let others = self.1.themes();
        self.0.themes().iter().filter(|theme| others.contains(theme)).any(|theme| match theme {
            // The same words for two pairs of options may be for two reasons.
            Theme::Says(_) => {
                self.has_nested_options()
                    || self.both(|it| has_symbol(it) || it.when.iter().any(|name| is_odd(name)))
            }
            Theme::SpoilsWhatItMoves => false,
            _ => true,
        })
    }

    /// Whether another error was due depends on the keys, and the words may name the option.
    fn is_one_refusal(&self) -> bool {
        let same_words = self.0.got == self.1.got;
        let alike = self.shares_a_value() || self.both(is_huge) || self.both(has_symbol);
        let are_misplaced = self.0.misplaces_an_option() && self.1.misplaces_an_option();
        same_words && (self.has_nested_options() && alike || are_misplaced)
            || self.same(Cause::options)
                && self.same(values)
                && (self.shares_a_value() || same_words && !self.0.cause.options().is_empty())
    }

    /// A request that should be refused may wait instead, or be answered with what is in memory.
    fn is_one_missing_check(&self) -> bool {
        [(self.0, self.1), (self.1, self.0)].into_iter().any(|(taken, other)| {
            (taken.cause.symptom == "no error" && taken.cause.shown_by.is_none())
                && matches!(&*other.cause.symptom, "blocks" | MALFORMED_REPLY)
                && meets(&other.cause.when, &taken.cause.when)
                && self.same(Cause::options)
                && self.same(values)
                && other.is_due_an_error()
        })
    }

    /// What a server sends as a double in RESP3, it sends as a string in RESP2.
    fn is_one_form(&self) -> bool {
        self.both(|it| it.symptom.ends_with(" for integer") && it.shown_by.is_none())
            && self.same(|it| it.symptom.replace("double", "string"))
            && self.same(Cause::own_options)
            && self.same(values)
    }

    fn shows_alike(&self) -> bool {
        self.same(|it| (it.shown_by.clone(), it.symptom.clone()))
    }

    /// Any read shows a key that should be gone, as after a deadline or a count of zero.
    fn is_one_leftover(&self) -> bool {
        let shows_a_key = |it: Case| match it.cause.shown_by.as_deref() {
            Some("pttl") => it.expected == "-2",
            read => read == Some("keys"),
        };
        let outlives_a_zero = self.both(|it| it.has(Class::Zero) && it.shown_by.is_some());
        let [first, second] = [self.0, self.1].map(shows_a_key);
        outlives_a_zero && (first || second) && self.same(other_options) && self.same(values)
            || first && second && self.same(|it| it.when.clone())
    }

    /// Any read shows that a key is not there.
    fn is_one_missing_key(&self) -> bool {
        let lacks_a_key = |it: Case| match it.cause.shown_by.as_deref() {
            Some("pttl") => it.got == "-2",
            Some("keys") => it.got.matches('"').count() < it.expected.matches('"').count(),
            _ => false,
        };
        lacks_a_key(self.0) && lacks_a_key(self.1) && self.same(|it| it.when.clone())
    }

    /// One read or another shows it, or one field or another, or the reply that is stored.
    fn is_one_damage(&self) -> bool {
        let is_pending = |it: &Cause| {
            it.symptom == "wrong value in pending" && it.shown_by.is_some()
                || it.shown_by.as_deref() == Some("xpending")
        };
        let is_content = |it: &Cause| it.symptom.starts_with(WRONG_VALUE) && it.is_about_content();
        let is_by_an_option = self.same(|it| it.when.clone())
            && self.both(|it| it.shown_by.is_some() && !it.own_options().is_empty())
            && !self.both(|it| it.symptom != WRONG_VALUE);
        let is_special = self.shares_a_value() || self.is_odd_alike() || is_by_an_option;
        // How much a request has done before it meets the wrong key depends on its options.
        let stops_late = self.both(|it| it.when.contains(WRONG_TYPE_KEY) && it.shown_by.is_some())
            && self.has_nested_options()
            && self.same(values);
        let is_of_idempotency = |it: &Cause| {
            [" in idmp-", " in pids-", " in iids-"].iter().any(|part| it.symptom.contains(part))
        };
        self.both(|it| is_content(it) && (it.has(Class::Pattern) || stops_late))
            || self.both(|it| it.spoils_what_it_moves() && is_of_idempotency(it))
            || !self.shows_alike()
                && self.same(other_options)
                && (self.both(is_pending) && self.same(circumstances)
                    || self.both(is_content) && self.same(values) && is_special)
    }

    fn is_one_wrong_reply(&self) -> bool {
        let Pair(first, second) = self;
        let is_place = |name: &String| [EXISTING_KEY, LARGE_KEY, "zero"].contains(&name.as_str());
        let same_request = first.cause.when.symmetric_difference(&second.cause.when).all(is_place);
        let same_replies = (first.expected, first.got) == (second.expected, second.got);
        let both_expect =
            |code: &&str| first.expected.contains(code) && second.expected.contains(code);
        // Short replies to plain requests are often equal by chance.
        let is_particular = !first.cause.own_options().is_empty()
            || first.expected.len() > SHORT_REPLY
            || !self.same(is_large);
        self.shows_alike()
            && match first.cause.symptom.as_str() {
                "no error" => {
                    self.same(Cause::own_options) && self.shares_a_value()
                        || same_request && OWN_CODES.iter().any(both_expect)
                }
                WRONG_VALUE => {
                    same_replies && (same_request && is_particular || self.both(is_large))
                        || self.both(|it| it.when.contains("ASC") && it.when.contains("DESC"))
                }
                "extra reply" | MALFORMED_REPLY | UNEXPECTED_ERROR => {
                    self.has_nested_options() && first.got == second.got
                }
                "trips watch" | "trips no watch" => self.has_nested_options(),
                field if first.cause.shown_by.is_some() => {
                    // A script that fails only sometimes keeps much that its bug does not need.
                    let is_rough = first.is_flaky() || second.is_flaky();
                    field.contains(" in ") && (is_rough || self.both(|it| it.when.contains("$")))
                }
                field => field.contains(" in ") && self.has_nested_options(),
            }
    }

    /// A plain request that misreads an odd element can go wrong in any way.
    fn trips_over_the_same_data(&self) -> bool {
        let data = self.0.odd_data();
        !data.is_empty()
            && data == self.1.odd_data()
            && self.same(Cause::own_options)
            && self.both(|it| {
                !it.ends_the_server() && values(it).iter().all(|name| name.starts_with(WOKEN_BY))
            })
    }
}

fn values(cause: &Cause) -> Traits {
    cause.select(is_odd_value)
}

/// What a stream's bug needs besides options.
fn circumstances(cause: &Cause) -> Traits {
    cause.select(|name| is_odd(name) || name == "key: deletions")
}

/// Its options, but for those that say where the result goes.
fn other_options(cause: &Cause) -> Traits {
    cause.select(|name| is_option(name) && !name.starts_with("STORE"))
}

fn is_huge(cause: &Cause) -> bool {
    Class::MAGNITUDES.into_iter().any(|class| cause.has(class))
}

fn is_large(cause: &Cause) -> bool {
    cause.when.contains(LARGE_KEY)
}

fn has_symbol(cause: &Cause) -> bool {
    cause.when.iter().any(|name| name.len() == 1)
}

#[cfg(test)]
mod tests {
    use super::super::likeness::tests::cause;
    use super::*;

    #[test]
    fn a_check_is_known_by_the_server_s_words_and_the_value() {
        let shares = |command: &str, first: &str, second: &str, said: &str| {
            let got = &format!("(error) ERR {said}");
            let causes =
                [first, second].map(|it| cause(&format!("{command} ({it}) unexpected error")));
            let [first, second] = causes.each_ref().map(|it| Case { got, ..Case::bare(it) });
            first.shares_a_check(second)
        };
        assert!(shares("zrange", "+, BYLEX", "BYSCORE, REV, infinity", "min > max"));
        assert!(shares("xgroup", "CREATE, MKSTREAM", "CREATE", "Bad: a name starts with a digit"));
        assert!(shares("xpending", "+", "-", "Invalid stream ID specified"));
        assert!(shares("lrange", "number past 31 bits", "number past 32 bits", "out of range"));
        assert!(!shares("zadd", "CH, GT", "LT, XX", "that will not do"));
        assert!(!shares("zadd", "CH", "CH, GT", "syntax error"));
        assert!(!shares("zadd", "nan", "CH, GT", "internal error"));
        assert!(!shares("zadd", "nan", "infinity", "value is not a valid float"));
    }

    /// Reads `cause = script = expected = got`.
    fn share_a_check(texts: [&str; 2]) -> bool {
        let parts =
            texts.map(|it| Vec::from_iter(it.split(" = ").map(|it| it.replace("; ", "\n"))));
        let causes = parts.each_ref().map(|it| cause(&it[0]));
        let [first, second] = [0, 1].map(|at| {
            let [_, script, expected, got] = &parts[at][..] else { panic!("{}", texts[at]) };
            Case { cause: &causes[at], script, expected, got }
        });
        first.shares_a_check(second)
    }

    #[test]
    fn a_check_is_known_by_the_script_and_the_replies() {
        let alike = [
            [
                "copy (key: stream) wrong value in idmp-maxsize <xinfo> =  = a = b",
                "copy (key: stream) wrong value in pids-tracked <xinfo> =  = c = d",
            ],
            [
                "xlen (in a transaction) wrong value = MULTI; XDEL k 1; XLEN k = 0 = 1",
                "xlen (in a transaction) malformed reply = MULTI; XDEL k 1; XLEN k = a = b",
            ],
            [
                "xreadgroup (wrong-type key) wrong value in consumers <xinfo> =  = a = b",
                "xreadgroup (>, NOACK, wrong-type key) wrong value in lag <xinfo> =  = c = d",
            ],
            [
                "geosearch (ASC, COUNT, DESC) wrong value =  = a = b",
                "geosearch (ASC, DESC, WITHDIST) wrong value =  = c = d",
            ],
            [
                "xinfo () unexpected error = XADD k 18446744073709551615-1 a a; XINFO STREAM k = a = ERR",
                "xinfo () wrong value = XADD k 18446744073709551615 a a; XINFO STREAM k = c = d",
            ],
            [
                "xgroup (SETID) wrong value in lag <xinfo> = XDEL k 1; XGROUP SETID k a 0 = a = b",
                "xgroup (CREATE) wrong value in lag <xinfo> = XDEL k 1; XGROUP CREATE k a 0 = c = d",
            ],
            [
                "blpop (woken by rpush) lost wake-up = BLPOP k 0; RPUSHX k 1; RPUSH k 1 = a = b",
                "bzpopmin (woken by zadd) lost wake-up = BZPOPMIN k 0; ZADD k XX 1 a; ZADD k 1 a = a = b",
            ],
            [
                "georadius (WITHHASH) string for integer =  = a = b",
                "georadius (WITHHASH, resp3) double for integer =  = c = d",
            ],
            [
                "xclaim (FORCE, zero) wrong value in idle <xinfo> = #! tries 16; XLEN k = a = b",
                "xclaim () wrong value in idle <xinfo> =  = c = d",
            ],
            [
                "sort (GET, STORE, glob pattern) wrong value <lrange> =  = a = b",
                "sort (BY, glob pattern) wrong value =  = c = d",
            ],
            [
                "zrange (REV) wrong value = ZADD k inf a inf b = a = b",
                "zrange (LIMIT, negative number) wrong value = ZADD k inf c inf a = c = d",
            ],
            [
                "expire (zero) wrong value <keys> =  = none = k",
                "expire (key: list, zero) wrong value <lrange> =  = none = a",
            ],
            [
                "lpop () wrong value = RPUSH k ''; LPOP k = empty = nil",
                "lpop (zero) blocks = RPUSH k ''; LPOP k 0 = a reply = none",
            ],
            ["bitpos (BIT) wrong value =  = -1 = 2", "bitpos (BIT, zero) wrong value =  = -1 = 2"],
            [
                "xpending () no error =  = NOGROUP = 0",
                "xpending (existing key) no error =  = NOGROUP = 1",
            ],
            [
                "xclaim (FORCE, repeated item) wrong value = XCLAIM k a a 0 1 1 FORCE = 1 = 2",
                "xclaim (repeated item) wrong value in pending <xinfo> = XCLAIM k a a 0 2 2 = 3 = 4",
            ],
            [
                "zrange () wrong value = ZADD k 0 a -0 b = a = b",
                "zrange (BYSCORE) wrong value = ZADD k -0 a = a = none",
            ],
            [
                "bzmpop (COUNT, MAX|MIN) no error =  = ERR = nil",
                "bzmpop (COUNT, MAX|MIN, zero) blocks = BZMPOP 0 1 k COUNT 1 MIN = a reply = none",
            ],
            [
                "blmpop (COUNT, LEFT, zero) no error =  = ERR = nil",
                "blmpop (COUNT, LEFT, in a transaction, zero) blocks = MULTI; BLMPOP 1 1 k LEFT COUNT 0; EXEC = a = b",
            ],
            [
                "pfmerge () wrong value <pttl> =  = -1 = -2",
                r#"pfmerge () wrong value <keys> =  = ["k"] = []"#,
            ],
            [
                r#"blpop () wrong value =  = ["k", ""] = ["k", (nil)]"#,
                r#"blpop (empty argument) wrong value =  = ["", "a"] = [(nil), "a"]"#,
            ],
            [
                "xgroup (DESTROY) wrong value <xrange> =  = a = b",
                "xgroup (DESTROY) wrong value <xinfo> =  = c = d",
            ],
            [
                "xreadgroup (>, wrong-type key) wrong value <xpending> =  = a = b",
                "xreadgroup (wrong-type key) wrong value in consumers <xinfo> =  = c = d",
            ],
            [
                "xinfo (STREAM, in a transaction) wrong value in length =  = a = b",
                "xinfo (FULL, STREAM) wrong value in length =  = c = d",
            ],
            [
                "sort (LIMIT, STORE) wrong value <pttl> =  = -2 = -1",
                "sort (LIMIT, STORE) wrong value <keys> =  = none = k",
            ],
            ["bitpos () wrong value =  = 8 = 0", "bitpos (key: large) wrong value =  = 8 = 0"],
            [
                "xlen (extra arguments) no error =  = ERR = 0",
                "xlen (existing key, extra arguments) malformed reply = XADD k 1 a a; XLEN k 1 = a = b",
            ],
            [
                "xtrim (ACKED, MAXLEN) unexpected error = XTRIM k ACKED MAXLEN 1 = 0 = ERR",
                "xtrim (DELREF, MAXLEN) unexpected error = XTRIM k DELREF MAXLEN 1 = 0 = ERR",
            ],
            [
                "sort (GET, glob pattern) wrong value = SORT k GET w_** = a = b",
                "sort (BY, glob pattern) unexpected error = SORT k BY w_** = a = ERR",
            ],
            [
                "xinfo (STREAM, in a transaction) wrong value in length = MULTI; XDEL k 1; XINFO STREAM k = a = b",
                "xinfo (STREAM, in a transaction) unexpected error = MULTI; XDEL k 1; XINFO STREAM k = a = ERR",
            ],
            [
                "xgroup ($, CREATE) wrong value in last-delivered-id <xinfo> =  = a = b",
                "xgroup ($, SETID) wrong value in last-delivered-id <xinfo> =  = c = d",
            ],
            [
                "xdel (descending ids) unexpected error <xinfo> =  = a = ERR no such key",
                "xdel () unexpected error <xinfo> =  = b = ERR no such key",
            ],
        ];
        let apart = [
            [
                "pfmerge () wrong value <pttl> =  = -1 = -2",
                r#"pfmerge () wrong value <keys> =  = [] = ["k"]"#,
            ],
            [
                "copy (key: stream) wrong value in idmp-maxsize <xinfo> =  = a = b",
                "copy (key: stream) wrong value in entries-read <xinfo> =  = c = d",
            ],
            [
                "* () float text = HINCRBYFLOAT k a 9223372036854775807 = a = b",
                "* () geo search misses members at an upper edge = ZADD k 10133185062043968 a = c = d",
            ],
            [
                "xadd () unexpected error = XADD k 18446744073709551615 a a = a = ERR",
                "xadd () wrong value <xrange> = XADD k 18446744073709551615 a a; XRANGE k 1 + = c = d",
            ],
            [
                "xgroup (SETID) wrong value in lag <xinfo> = XDEL k 1; XGROUP SETID k a 0 = a = b",
                "xgroup (CREATE) wrong value in lag <xinfo> = XGROUP CREATE k a 0 = c = d",
            ],
            [
                "blpop (woken by rpush) lost wake-up = BLPOP k 0; RPUSHX k 1; RPUSH k 1 = a = b",
                "blpop (woken by copy) lost wake-up = BLPOP k 0; RPUSH k2 1; COPY k2 k = a = b",
            ],
            [
                "georadius (WITHHASH) string for integer =  = a = b",
                "georadius (STORE, resp3) double for integer =  = c = d",
            ],
            [
                "xclaim (FORCE) wrong value in idle <xinfo> = #! tries 16; XLEN k = a = b",
                "xclaim () wrong value in pending <xinfo> =  = c = d",
            ],
            [
                "xautoclaim (key: deletions) wrong value in pending <xinfo> =  = a = b",
                "xautoclaim () wrong value <xpending> =  = c = d",
            ],
            [
                "xgroup ($, CREATE) wrong value in lag <xinfo> =  = a = b",
                "xgroup (SETID) wrong value in lag <xinfo> =  = c = d",
            ],
            [
                "xinfo (STREAM, in a transaction) wrong value in length = MULTI; XDEL k 1; XINFO STREAM k = a = b",
                "xinfo (STREAM, in a transaction) unexpected error = MULTI; XINFO STREAM k = a = ERR",
            ],
            [
                "xlen () no error =  = ERR = 0",
                "xlen (existing key) malformed reply = XADD k 1 a a; XLEN k = a = b",
            ],
            [
                "xtrim (ACKED, MAXLEN) unexpected error = XTRIM k MAXLEN 1 ACKED = 0 = ERR",
                "xtrim (DELREF, MAXLEN) unexpected error = XTRIM k DELREF MAXLEN 1 = 0 = ERR",
            ],
            [
                "sort (LIMIT, STORE) wrong value <pttl> =  = -1 = 5",
                "sort (LIMIT, STORE) wrong value <keys> =  = none = k",
            ],
            [
                "xinfo (STREAM) wrong value in groups =  = a = b",
                "xinfo (FULL, STREAM) wrong value in length =  = c = d",
            ],
            [
                "bzmpop (COUNT, MIN, nan) no error =  = ERR = nil",
                "bzmpop (COUNT, MIN, zero) blocks = BZMPOP 0 1 k COUNT 1 MIN = a reply = none",
            ],
            ["xdel () wrong value <xrange> =  = a = b", "xdel () wrong value <xinfo> =  = c = d"],
            [
                "lpop () wrong value = RPUSH k ''; LPOP k = empty = nil",
                "lpop () crash = RPUSH k ''; LPOP k = a reply = none",
            ],
            ["bitpos (BIT) wrong value =  = -1 = 2", "bitpos (BIT, zero) wrong value =  = 3 = 2"],
            ["lindex () wrong value =  = a = b", "lindex (zero) wrong value =  = a = b"],
            ["lset () no error =  = ERR = OK", "lset (existing key) no error =  = ERR = OK"],
            [
                "xdel (repeated item) wrong value = XDEL k 1 1 = 1 = 2",
                "xdel (descending ids) no error = XDEL k 2 1 = 1 = 2",
            ],
            [
                "xdel (repeated item) wrong value = XDEL k 1 1 = 1 = 2",
                "xdel (repeated item) crash = XDEL k 1 1 = 1 = 2",
            ],
            [
                "xdel (repeated item) wrong value = XDEL k 1 1 = 1 = 2",
                "xdel () no error = XDEL k 1 1 = 1 = 2",
            ],
            [
                "zrange () wrong value = ZADD k 0 a -0 b = a = b",
                "zrange (WITHSCORES) wrong value = ZADD k -0 a = 0 = -0",
            ],
        ];
        alike.into_iter().for_each(|pair| assert!(share_a_check(pair), "{pair:?}"));
        apart.into_iter().for_each(|pair| assert!(!share_a_check(pair), "{pair:?}"));
    }
}
