//! Commands that servers write as one function, and so tend to get wrong together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use respcheck_models::{Bytes, Family};

use super::cause::{EITHER, cursor_position};
use super::generate::is_costly;
use super::plan::{Action, Plan, Request, Step};

/// Each group spells one request in several commands. A word stands for the argument in its place,
/// and is itself the argument where the request has none. `*` is all that follows.
const GROUPS: &[&[&str]] = &[
    &["SET k a *", "SETNX k a", "GETSET k a", "SETEX k 3600 a", "PSETEX k 3600 a", "MSET k a"],
    &["GET k", "GETDEL k", "GETEX k", "MGET k", "STRLEN k"],
    &["INCR k", "DECR k", "INCRBY k 1", "DECRBY k 1", "HINCRBY k a 1"],
    &["INCRBYFLOAT k 1", "HINCRBYFLOAT k a 1"],
    &["GETRANGE *", "SUBSTR *"],
    &["BITFIELD *", "BITFIELD_RO *"],
    &["DEL *", "UNLINK *", "EXISTS *", "TOUCH *"],
    &["EXPIRE *", "PEXPIRE *", "EXPIREAT *", "PEXPIREAT *"],
    &["TTL k", "PTTL k", "EXPIRETIME k", "PEXPIRETIME k"],
    &["HEXPIRE *", "HPEXPIRE *", "HEXPIREAT *", "HPEXPIREAT *"],
    &["HTTL *", "HPTTL *", "HEXPIRETIME *", "HPEXPIRETIME *"],
    &["HSET *", "HMSET *", "HSETNX *"],
    &["HKEYS k", "HVALS k", "HGETALL k"],
    &["COPY k d *", "RENAME k d", "RENAMENX k d"],
    &["SORT *", "SORT_RO *"],
    &["SCAN 0 *", "HSCAN k 0 *", "SSCAN k 0 *", "ZSCAN k 0 *"],
    &["HRANDFIELD *", "SRANDMEMBER *", "ZRANDMEMBER *"],
    &["LPUSH *", "RPUSH *", "LPUSHX *", "RPUSHX *"],
    &[
        "LPOP k *",
        "RPOP k *",
        "SPOP k *",
        "ZPOPMIN k *",
        "ZPOPMAX k *",
        "BLPOP k 0.01",
        "BRPOP k 0.01",
        "BZPOPMIN k 0.01",
        "BZPOPMAX k 0.01",
        "LMPOP 1 k LEFT *",
        "ZMPOP 1 k MIN *",
        "BLMPOP 0.01 1 k LEFT *",
        "BZMPOP 0.01 1 k MIN *",
        "RPOPLPUSH k d",
        "BRPOPLPUSH k d 0.01",
        "LMOVE k d LEFT RIGHT",
        "BLMOVE k d LEFT RIGHT 0.01",
    ],
    &["SINTER *", "SUNION *", "SDIFF *", "SINTERSTORE d *", "SUNIONSTORE d *", "SDIFFSTORE d *"],
    &[
        "ZINTER *",
        "ZUNION *",
        "ZDIFF *",
        "ZINTERSTORE d *",
        "ZUNIONSTORE d *",
        "ZDIFFSTORE d *",
        "ZINTERCARD *",
        "SINTERCARD *",
    ],
    &["ZRANK *", "ZREVRANK *"],
    &[
        "ZRANGE k a b BYSCORE *",
        "ZRANGESTORE d k a b BYSCORE *",
        "ZRANGEBYSCORE k a b *",
        "ZREVRANGEBYSCORE k b a *",
        "ZCOUNT k a b",
        "ZREMRANGEBYSCORE k a b",
    ],
    &[
        "ZRANGE k a b BYLEX *",
        "ZRANGESTORE d k a b BYLEX *",
        "ZRANGEBYLEX k a b *",
        "ZREVRANGEBYLEX k b a *",
        "ZLEXCOUNT k a b",
        "ZREMRANGEBYLEX k a b",
    ],
    &["ZRANGE k a b *", "ZRANGESTORE d k a b *", "ZREVRANGE k a b *", "ZREMRANGEBYRANK k a b"],
    &["ZREVRANGE k a b *", "ZRANGE k a b REV *", "ZRANGESTORE d k a b REV *"],
    &[
        "GEORADIUS k 1 1.0 r m *",
        "GEORADIUS_RO k 1 1.0 r m *",
        "GEORADIUSBYMEMBER k a r m *",
        "GEORADIUSBYMEMBER_RO k a r m *",
        "GEOSEARCH k FROMMEMBER a BYRADIUS r m *",
        "GEOSEARCH k FROMLONLAT 1 1.0 BYBOX r r m *",
        "GEOSEARCHSTORE d k FROMMEMBER a BYRADIUS r m *",
    ],
    &["GEOSEARCH *", "GEOSEARCHSTORE d *"],
    &["XRANGE k a b *", "XREVRANGE k b a *"],
    &["XREAD *", "XREADGROUP GROUP a b *"],
    &["XCLAIM *", "XAUTOCLAIM *"],
    &["XTRIM k MAXLEN n", "XADD k MAXLEN n 9 a b"],
    &["XDEL k *", "XACK k a *"],
];

/// The writes that put one element into a key, for kin that work on another type.
const ADDERS: &[&str] = &["SET k 1", "RPUSH k a", "SADD k a", "HSET k a 1", "ZADD k 1 a"];

/// A command's kin, itself among them unless it has none.
pub fn kin_of(command: &str) -> impl Iterator<Item = &'static str> {
    static KIN: LazyLock<BTreeMap<&str, BTreeSet<&str>>> = LazyLock::new(|| {
        let mut kin = BTreeMap::<_, BTreeSet<_>>::new();
        for group in GROUPS {
            let names = group.iter().filter_map(|form| form.split(' ').next());
            let commands = names.filter_map(|name| respcheck_models::command(name.as_bytes()));
            let names = commands.map(|command| command.name);
            names.clone().for_each(|name| kin.entry(name).or_default().extend(names.clone()));
        }
        kin
    });
    KIN.get(command).into_iter().flatten().copied()
}

pub fn are_kin(first: &str, second: &str) -> bool {
    kin_of(first).any(|kin| kin == second)
}

/// Whether an option, or a choice of them, is only syntax: some command needs it to say what its kin say.
pub fn is_spelling(option: &str) -> bool {
    static WORDS: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        let words = GROUPS.iter().copied().flatten().flat_map(|form| form.split(' ').skip(1));
        words.chain(["FIELDS", "STREAMS", "BEFORE", "AFTER"]).collect()
    });
    option.split(EITHER).any(|choice| WORDS.contains(choice))
}

/// The plan with its last use of a command put to each of that command's kin in these families.
pub fn twins(plan: &[Step], command: &str, families: &[Family]) -> Vec<Plan> {
    let is_culprit = |step: &Step| step.command().is_some_and(|it| it.name == command);
    let Some(at) = plan.iter().rposition(is_culprit) else { return Vec::new() };
    let own = [Some(plan[at].argv().to_vec()), without_store(plan[at].argv())];
    let in_kin = |argv| GROUPS.iter().flat_map(move |group| respell(argv, group));
    let requests = own.iter().flatten().flat_map(|argv| in_kin(argv));
    let slot = plan[at].request().filter(|it| it.repeats).and_then(|it| it.saves);
    let mut twins: Vec<Plan> = Vec::new();
    let is_wanted = |argv: &Vec<Bytes>| {
        respcheck_models::command(&argv[0]).is_some_and(|kin| families.contains(&kin.family))
    };
    for argv in requests.filter(|argv| is_wanted(argv) && !is_costly(argv)) {
        let mut twin = plan.to_vec();
        let cursor = respcheck_models::command(&argv[0]).and_then(|kin| cursor_position(kin.name));
        twin[at].action = Action::Send(match cursor.zip(slot) {
            Some((cursor, slot)) => Request::walk(argv, cursor, slot),
            None => Request::new(argv),
        });
        let [old, new] = [&plan[at], &twin[at]].map(|step| step.command()?.value_type());
        if old != new {
            twin.iter_mut().for_each(|step| retype(step, old, new));
        }
        regroup(&mut twin, at);
        twin.push(Step { client: 0, action: Action::Audit });
        if !twins.contains(&twin) {
            twins.push(twin);
        }
    }
    twins
}

/// The request that gives the result which this one stores, as its read-only kin can.
fn without_store(argv: &[Bytes]) -> Option<Vec<Bytes>> {
    let at = argv.iter().rposition(|word| word == b"STORE" || word == b"STOREDIST")?;
    Some([&argv[..at], argv.get(at + 2..)?].concat())
}

/// XREAD and XREADGROUP have their own words for new entries, and only one needs a group. XREAD waits
/// after any ID, and XREADGROUP only for new entries.
fn regroup(twin: &mut Plan, at: usize) {
    let (old, new) = match twin[at].command().map(|command| command.name) {
        Some("xread") => (b">", b"$"),
        Some("xreadgroup") => (b"$", b">"),
        _ => return,
    };
    while let Some(position) = twin[at].argv().iter().position(|word| word == old) {
        twin[at].set(position, new);
    }
    let (argv, streams) = (twin[at].argv(), twin[at].keys().len());
    if new == b">" && argv.iter().any(|word| word == b"BLOCK") {
        (argv.len() - streams..argv.len()).for_each(|position| twin[at].set(position, new));
    }
    let create = |key| {
        let words = [b"XGROUP", &b"CREATE"[..], key, b"a", b"0", b"MKSTREAM"];
        Step::send(twin[at].client, words.map(Bytes::from).into())
    };
    let groups = Vec::from_iter(twin[at].keys().into_iter().filter(|_| new == b">").map(create));
    twin.splice(at..at, groups);
}

/// Swaps the types, so that a key of the wrong one stays so.
fn retype(step: &mut Step, old: Option<&str>, new: Option<&str>) {
    let type_of = |argv: &[Bytes]| respcheck_models::command(argv.first()?)?.value_type();
    let swap = [(old, new), (new, old)].into_iter().find(|swap| swap.0 == type_of(step.argv()));
    if let Some((_, to)) = swap
        && let Some(argv) = respell(step.argv(), ADDERS).into_iter().find(|it| type_of(it) == to)
    {
        *step = Step::send(step.client, argv);
    }
}

/// A request in each other form of its group.
fn respell(argv: &[Bytes], group: &[&str]) -> Vec<Vec<Bytes>> {
    let name = argv.first().map(|name| String::from_utf8_lossy(name).to_uppercase());
    let Some(own) = group.iter().find(|form| form.split(' ').next() == name.as_deref()) else {
        return Vec::new();
    };
    let words = own.split(' ').enumerate().skip(1);
    let arguments: BTreeMap<&str, &[Bytes]> = words
        .filter_map(|(at, word)| {
            Some((word, if word == "*" { argv.get(at..) } else { argv.get(at..=at) }?))
        })
        .collect();
    let spell = |word| match arguments.get(word) {
        Some(arguments) => arguments.to_vec(),
        None => Vec::from_iter((word != "*").then(|| Bytes::from(word))),
    };
    let others = group.iter().filter(|form| *form != own);
    others.map(|form| form.split(' ').flat_map(spell).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::script::Script;

    fn spelt(script: &str, command: &str) -> Vec<String> {
        let plan = Script::parse(script.replace("; ", "\n").as_bytes()).unwrap().plan;
        let text = |plan| Script::new(plan).to_string().replace("\n#! audit\n", "");
        twins(&plan, command, &Family::ALL)
            .into_iter()
            .map(|plan| text(plan).replace('\n', "; "))
            .collect()
    }

    #[test]
    fn a_request_keeps_its_meaning_in_each_twin() {
        let ranges = spelt("ZRANGEBYSCORE z 1 2 LIMIT -1 1", "zrangebyscore");
        assert!(ranges.contains(&"ZREVRANGEBYSCORE z 2 1 LIMIT -1 1".into()), "{ranges:?}");
        assert!(ranges.contains(&"ZRANGESTORE d z 1 2 BYSCORE LIMIT -1 1".into()), "{ranges:?}");
        assert!(ranges.contains(&"ZCOUNT z 1 2".into()), "{ranges:?}");
        assert_eq!(
            spelt("SADD s xy; SRANDMEMBER s -2", "srandmember"),
            ["HSET s xy 1; HRANDFIELD s -2", "ZADD s 1 xy; ZRANDMEMBER s -2"]
        );
        assert!(spelt("SORT k STORE d ALPHA", "sort").contains(&"SORT_RO k ALPHA".into()));
        let walks = spelt("#! save 1; #! use 1 as 2; #! repeat; HSCAN k 0", "hscan");
        assert_eq!(walks[0], "#! use 1 as 1; #! save 1; #! repeat; SCAN 0");
        assert_eq!(spelt("XREADGROUP GROUP g c STREAMS k >", "xreadgroup"), ["XREAD STREAMS k $"]);
        assert_eq!(
            spelt("XREAD STREAMS k $", "xread"),
            ["XGROUP CREATE k a 0 MKSTREAM; XREADGROUP GROUP a b STREAMS k >"]
        );
        assert!(spelt("XREAD BLOCK 1 STREAMS k 1", "xread")[0].ends_with("BLOCK 1 STREAMS k >"));
        assert!(spelt("ZADD k 1 a; LPOP k", "lpop").contains(&"RPUSH k a; ZPOPMIN k".into()));
    }

    #[test]
    fn every_form_is_a_command_of_enough_words() {
        for form in GROUPS.iter().copied().flatten().chain(ADDERS) {
            let words = Vec::from_iter(form.split(' '));
            let command = respcheck_models::command(words[0].as_bytes()).expect(form);
            assert!(form.ends_with('*') || words.len() >= command.arity.unsigned_abs() as usize);
        }
    }
}
