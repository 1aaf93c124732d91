//! Commands on the connection itself, for a server whose default user has no password.

use super::prelude::*;
use crate::Reply;
use crate::args::keyword;
use crate::state::Session;

pub const COMMANDS: &[Command] = &[
    Command::read("auth", -2, auth).no_keys(),
    Command::read("client", -2, client).no_keys().with_subcommands(&[
        ("getname", 2),
        ("setname", 3),
        ("setinfo", 4),
        ("id", 2),
        ("info", 2),
        ("list", -2),
        ("help", 2),
    ]),
    Command::read("echo", 2, echo).no_keys(),
    Command::read("hello", -1, hello).no_keys(),
    Command::read("ping", -1, ping).no_keys(),
    Command::read("quit", -1, quit).no_keys(),
    Command::read("reset", 1, reset).no_keys(),
    Command::read("select", 2, select).no_keys(),
];

const BAD_NAME: &str = "ERR Client names cannot contain spaces, newlines or special characters.";

fn auth(_: &mut Call, args: &mut Args) -> Outcome {
    match args.rest() {
        [user, _password] => log_in(user).map(|()| OK),
        [_password] => fail(
            "ERR AUTH <password> called without any password configured for the default user. \
             Are you sure your configuration is correct?",
        ),
        _ => fail(SYNTAX),
    }
}

fn log_in(user: &[u8]) -> Result<()> {
    if user == b"default" {
        Ok(())
    } else {
        fail("WRONGPASS invalid username-password pair or user is disabled.")
    }
}

fn client(call: &mut Call, args: &mut Args) -> Outcome {
    match args.keyword().unwrap_or_default().as_str() {
        "GETNAME" => Ok(call.session().name.as_ref().into()),
        "SETNAME" => {
            call.session().name = client_name(args.next()?)?;
            Ok(OK)
        }
        "SETINFO" => {
            let (attribute, value) = (args.next()?, args.next()?);
            if !matches!(keyword(attribute).as_str(), "LIB-NAME" | "LIB-VER") {
                return Err(quoting("ERR Unrecognized option '{}'", &[attribute]));
            }
            let error = "ERR {} cannot contain spaces, newlines or special characters.";
            match client_name(value) {
                Err(Stop::Error(_)) => Err(quoting(error, &[attribute])),
                name => name.map(|_| OK),
            }
        }
        "ID" => Ok(Expect::Between(0, i64::MAX)),
        _ if call.other() || call.reply.is_none() => Ok(Expect::Anything),
        "HELP" => {
            let lines = call.reply.map_or(&[][..], Reply::items);
            Ok(some_line_has(lines.iter().filter_map(Reply::text), &["GETNAME".into()]))
        }
        "LIST" if !args.is_empty() => Ok(Expect::Anything),
        // INFO and LIST describe a client a line, and this one is among them.
        _ => {
            let name = call.session().name.clone().unwrap_or_default();
            let name = format!("name={}", String::from_utf8_lossy(&name));
            let text = call.reply.and_then(Reply::text).cloned().unwrap_or_default();
            let lines: Vec<Bytes> = text.split(|&byte| byte == b'\n').map(Bytes::from).collect();
            Ok(some_line_has(lines.iter(), &[name, format!("db={}", call.selected())]))
        }
    }
}

/// Text for people: all that is fixed is that one of its lines has these words.
fn some_line_has<'a>(mut lines: impl Iterator<Item = &'a Bytes>, words: &[String]) -> Expect {
    let has = |line: &Bytes, word: &String| {
        line.split(|&byte| byte == b' ').any(|part| part == word.as_bytes())
    };
    if lines.any(|line| words.iter().all(|word| has(line, word))) {
        return Expect::Anything;
    }
    Expect::Wrong { kind: "missing line", expected: format!("a line with {}", words.join(" and ")) }
}

/// An empty name is none.
fn client_name(name: &Bytes) -> Result<Option<Bytes>> {
    // Redis stops checking at a zero byte, and nothing says whether that makes a name.
    if name.iter().find(|byte| !byte.is_ascii_graphic()) == Some(&0) {
        return Err(Stop::Unsure);
    }
    if !name.iter().all(u8::is_ascii_graphic) {
        return fail(BAD_NAME);
    }
    Ok((!name.is_empty()).then(|| name.clone()))
}

fn echo(_: &mut Call, args: &mut Args) -> Outcome {
    Ok(args.next()?.into())
}

fn hello(call: &mut Call, args: &mut Args) -> Outcome {
    let resp3 = match args.optional().map(|version| parse_integer(version)) {
        None => call.resp3(),
        Some(Some(version @ (2 | 3))) => version == 3,
        Some(Some(_)) => return fail("NOPROTO unsupported protocol version"),
        Some(None) => return fail("ERR Protocol version is not an integer or out of range"),
    };
    let (mut user, mut name) = (None, None);
    while let Some(option) = args.optional() {
        match keyword(option).as_str() {
            "AUTH" if args.len() >= 2 => user = args.take(2)?.first(),
            "SETNAME" if !args.is_empty() => name = Some(client_name(args.next()?)?),
            _ => return Err(quoting("ERR Syntax error in HELLO option '{}'", &[option])),
        }
    }
    user.map_or(Ok(()), |user| log_in(user))?;
    let session = call.session();
    session.name = name.unwrap_or(session.name.take());
    session.resp3 = resp3;

    // Which other fields there are, and what they say, is up to the server.
    let fields = call.reply.map_or(0, |reply| match reply {
        Reply::Map(pairs) => pairs.len(),
        _ => reply.items().len() / 2,
    });
    let proto = Expect::from(("proto", if resp3 { 3 } else { 2 }));
    let others =
        std::iter::repeat_n((Expect::AnyBulk, Expect::Anything).into(), fields.saturating_sub(1));
    Ok(Expect::many(Shape::Map, Order::Any, others.chain([proto])))
}

fn ping(_: &mut Call, args: &mut Args) -> Outcome {
    match args.rest() {
        [] => Ok(Expect::Status("PONG")),
        [message] => Ok(message.into()),
        _ => Err(wrong_arity("ping")),
    }
}

/// The connection closes, so the client's next request comes on a new one.
fn quit(call: &mut Call, args: &mut Args) -> Outcome {
    reset(call, args).map(|_| OK)
}

fn reset(call: &mut Call, _: &mut Args) -> Outcome {
    *call.session() = Session::default();
    Ok(Expect::Status("RESET"))
}

fn select(call: &mut Call, args: &mut Args) -> Outcome {
    call.session().database = call.database_index(args.next()?)?;
    Ok(OK)
}
