//! INFO: the fields that clients look for, and those that the engine can vouch for.

use super::count_keys;
use crate::engine::args::Keyword;
use crate::engine::{Argv, Context, DATABASES, REDIS_VERSION, Result};

type Section = fn(&mut Context) -> Vec<String>;

const SECTIONS: [(&str, Section); 8] = [
    ("Server", server),
    ("Clients", clients),
    ("Memory", |_| vec!["maxmemory:0".into(), "maxmemory_policy:noeviction".into()]),
    ("Persistence", persistence),
    ("Stats", stats),
    ("Replication", |_| vec!["role:master".into(), "connected_slaves:0".into()]),
    ("Cluster", |_| vec!["cluster_enabled:0".into()]),
    ("Keyspace", keyspace),
];

pub fn info(ctx: &mut Context, argv: Argv) -> Result {
    let is_all = |word: &&[u8]| matches!(&*Keyword::new(word), b"ALL" | b"DEFAULT" | b"EVERYTHING");
    let all = argv.len() == 1 || argv[1..].iter().any(is_all);
    let mut sections = Vec::new();
    for (title, section) in SECTIONS {
        if all || argv[1..].iter().any(|word| word.eq_ignore_ascii_case(title.as_bytes())) {
            let lines: String = section(ctx).into_iter().map(|line| line + "\r\n").collect();
            sections.push(format!("# {title}\r\n{lines}"));
        }
    }
    ctx.reply.verbatim(&sections.join("\r\n"));
    Ok(())
}

fn server(ctx: &mut Context) -> Vec<String> {
    let mut lines = vec![
        format!("redis_version:{REDIS_VERSION}"),
        format!("respcheck_version:{}", env!("CARGO_PKG_VERSION")),
        "redis_mode:standalone".into(),
        format!("arch_bits:{}", usize::BITS),
        format!("server_time_usec:{}", i128::from(ctx.now) * 1000),
    ];
    lines.extend(ctx.status.facts.iter().map(|(name, value)| format!("{name}:{value}")));
    lines
}

fn clients(ctx: &mut Context) -> Vec<String> {
    let blocked = ctx.peers.iter().filter(|peer| peer.blocked.is_some()).count();
    vec![
        format!("connected_clients:{}", ctx.peers.iter().count() + 1),
        format!("blocked_clients:{blocked}"),
    ]
}

fn persistence(ctx: &mut Context) -> Vec<String> {
    let log = &ctx.status.log;
    vec![
        "loading:0".into(),
        format!("aof_enabled:{}", u8::from(ctx.db.is_recording())),
        format!("aof_rewrite_in_progress:{}", u8::from(log.compacting)),
        format!("aof_rewrites:{}", log.compactions),
        format!("aof_current_size:{}", log.size),
    ]
}

fn stats(ctx: &mut Context) -> Vec<String> {
    vec![
        format!("total_connections_received:{}", ctx.status.connections),
        format!("total_commands_processed:{}", ctx.status.commands),
        format!("expired_keys:{}", ctx.db.expired_keys),
    ]
}

fn keyspace(ctx: &mut Context) -> Vec<String> {
    let line = |index| {
        let (keys, expires) = ctx.db.within(index, |db| (count_keys(db), db.volatile()));
        (keys > 0).then(|| format!("db{index}:keys={keys},expires={expires}"))
    };
    (0..DATABASES).filter_map(line).collect()
}
