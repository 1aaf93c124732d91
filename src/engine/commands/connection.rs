//! Commands on the client's own connection.

use std::fmt::Write;

use crate::engine::args::{self, Args, Keyword};
use crate::engine::session::Session;
use crate::engine::{Argv, Command, Context, Error, REDIS_VERSION, Result};
use crate::resp::Protocol;
use crate::structures::decimal;

pub const COMMANDS: &[Command] = &[
    Command::keyless("auth", -2, auth).open(),
    Command::container("client", CLIENT),
    Command::keyless("echo", 2, ping),
    Command::keyless("hello", -1, hello).open(),
    Command::keyless("ping", -1, ping),
    Command::keyless("quit", -1, quit).open().immediate(),
    Command::keyless("reset", 1, reset).open().immediate(),
    Command::keyless("select", 2, select),
];

const CLIENT: &[Command] = &[
    Command::keyless("client|getname", 2, client_getname),
    Command::keyless("client|help", 2, super::admin::help),
    Command::keyless("client|id", 2, client_id),
    Command::keyless("client|info", 2, client_info),
    Command::keyless("client|list", -2, client_list),
    Command::keyless("client|setinfo", 4, client_setinfo),
    Command::keyless("client|setname", 3, client_setname),
];

fn ping(ctx: &mut Context, argv: Argv) -> Result {
    match argv {
        [_] => ctx.reply.simple("PONG"),
        [_, message] => ctx.reply.bulk(message),
        _ => return Err(Error::arity("ping")),
    }
    Ok(())
}

fn select(ctx: &mut Context, argv: Argv) -> Result {
    ctx.session.db = args::database(argv[1])?;
    ctx.db.select(ctx.session.db);
    ctx.reply.ok();
    Ok(())
}

fn quit(ctx: &mut Context, _: Argv) -> Result {
    ctx.session.closing = true;
    ctx.reply.ok();
    Ok(())
}

fn reset(ctx: &mut Context, _: Argv) -> Result {
    ctx.session.end_transaction(ctx.db);
    ctx.session.db = 0;
    ctx.session.protocol = Protocol::Resp2;
    ctx.session.authenticated = ctx.status.password.is_none();
    ctx.session.name.clear();
    ctx.reply.simple("RESET");
    Ok(())
}

fn auth(ctx: &mut Context, argv: Argv) -> Result {
    match argv {
        [_, _] if ctx.status.password.is_none() => {
            return Err(Error::new(
                "ERR AUTH <password> called without any password configured for the default user. \
                 Are you sure your configuration is correct?",
            ));
        }
        [_, password] => log_in(ctx, b"default", password)?,
        [_, user, password] => log_in(ctx, user, password)?,
        _ => return Err(Error::SYNTAX),
    }
    ctx.reply.ok();
    Ok(())
}

fn log_in(ctx: &mut Context, user: &[u8], given: &[u8]) -> Result {
    // Looks at every byte, so that the time taken does not tell how much of a guess was right.
    let matches = |password: &Vec<u8>| {
        let difference =
            given.iter().zip(password.iter().cycle()).fold(0, |all, (a, b)| all | (a ^ b));
        std::hint::black_box(difference) == 0 && given.len() == password.len()
    };
    if user != b"default" || !ctx.status.password.as_ref().is_none_or(matches) {
        return Err(Error::new("WRONGPASS invalid username-password pair or user is disabled."));
    }
    ctx.session.authenticated = true;
    Ok(())
}

fn hello(ctx: &mut Context, argv: Argv) -> Result {
    let protocol = match argv.get(1).map(|version| decimal::parse(version)) {
        None => ctx.session.protocol,
        Some(Some(2)) => Protocol::Resp2,
        Some(Some(3)) => Protocol::Resp3,
        Some(Some(_)) => return Err(Error::new("NOPROTO unsupported protocol version")),
        Some(None) => {
            return Err(Error::new("ERR Protocol version is not an integer or out of range"));
        }
    };
    let (mut credentials, mut name) = (None, None);
    let mut options = Args(argv.get(2..).unwrap_or_default());
    while let Ok(option) = options.word() {
        match (&*Keyword::new(option), options.0.len()) {
            (b"AUTH", 2..) => credentials = Some(options.words(2)?),
            (b"SETNAME", 1..) => name = Some(label(options.word()?, b"Client names")?),
            _ => return Err(Error::quoting("ERR Syntax error in HELLO option '{}'", &[option])),
        }
    }
    if let Some([user, password]) = credentials {
        log_in(ctx, user, password)?;
    }
    if !ctx.session.authenticated {
        return Err(Error::new(
            "NOAUTH HELLO must be called with the client already authenticated, otherwise the \
             HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and \
             select the RESP protocol version at the same time",
        ));
    }
    if let Some(name) = name {
        ctx.session.name = name;
    }
    ctx.session.protocol = protocol;

    let reply = &mut ctx.reply;
    reply.protocol = protocol;
    reply.map(7);
    for word in ["server", "redis", "version", REDIS_VERSION, "proto"] {
        reply.bulk(word.as_bytes());
    }
    reply.integer(protocol as u8);
    reply.bulk(b"id");
    reply.integer(ctx.session.number);
    for word in ["mode", "standalone", "role", "master", "modules"] {
        reply.bulk(word.as_bytes());
    }
    reply.array(0);
    Ok(())
}

/// Text that can stand in a line of CLIENT LIST.
fn label(text: &[u8], what: &[u8]) -> Result<String> {
    if !text.iter().all(u8::is_ascii_graphic) {
        let template = "ERR {} cannot contain spaces, newlines or special characters.";
        return Err(Error::quoting(template, &[what]));
    }
    Ok(String::from_utf8_lossy(text).into_owned())
}

fn client_id(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.integer(ctx.session.number);
    Ok(())
}

fn client_getname(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.bulk_or_null(Some(ctx.session.name.as_bytes()).filter(|name| !name.is_empty()));
    Ok(())
}

fn client_setname(ctx: &mut Context, argv: Argv) -> Result {
    ctx.session.name = label(argv[2], b"Client names")?;
    ctx.reply.ok();
    Ok(())
}

fn client_setinfo(ctx: &mut Context, argv: Argv) -> Result {
    let field = match &*Keyword::new(argv[2]) {
        b"LIB-NAME" => &mut ctx.session.library,
        b"LIB-VER" => &mut ctx.session.library_version,
        _ => return Err(Error::quoting("ERR Unrecognized option '{}'", &[argv[2]])),
    };
    *field = label(argv[3], argv[2])?;
    ctx.reply.ok();
    Ok(())
}

fn client_info(ctx: &mut Context, _: Argv) -> Result {
    ctx.reply.verbatim(&describe([&*ctx.session]));
    Ok(())
}

fn client_list(ctx: &mut Context, argv: Argv) -> Result {
    let mut sessions: Vec<_> = ctx.peers.iter().chain([&*ctx.session]).collect();
    sessions.sort_by_key(|session| session.number);
    let mut args = Args(&argv[2..]);
    if args.0.len() > 1 && args.accept("ID") {
        let number = |id: &&[u8]| decimal::parse(id).ok_or(Error::new("ERR Invalid client ID"));
        let wanted = args.0.iter().map(number).collect::<Result<Vec<_>>>()?;
        sessions.retain(|session| wanted.contains(&(session.number as i64)));
    } else if args.0.len() == 2 && args.accept("TYPE") {
        match &*Keyword::new(args.0[0]) {
            b"NORMAL" => {}
            b"MASTER" | b"REPLICA" | b"SLAVE" | b"PUBSUB" => sessions.clear(),
            _ => return Err(Error::quoting("ERR Unknown client type '{}'", args.0)),
        }
    } else {
        args.end()?;
    }
    ctx.reply.verbatim(&describe(sessions));
    Ok(())
}

fn describe<'a>(sessions: impl IntoIterator<Item = &'a Session>) -> String {
    let mut text = String::new();
    for session @ Session { number, address, name, db, library, library_version, .. } in sessions {
        let queued = session.transaction.as_ref().map_or(-1, |queue| queue.commands.len() as i64);
        let flags = match (&session.blocked, &session.transaction) {
            (Some(_), _) => 'b',
            (_, Some(_)) => 'x',
            _ => 'N',
        };
        let (watched, resp) = (session.watches.len(), session.protocol as u8);
        _ = writeln!(
            text,
            "id={number} addr={address} name={name} flags={flags} db={db} multi={queued} \
             watch={watched} user=default resp={resp} lib-name={library} lib-ver={library_version}"
        );
    }
    text
}
