//! Appending and trimming, and the settings that govern appending.

use std::borrow::Cow;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::ids::{self, NewId};
use super::{Stream, references};
use crate::engine::args::{self, Args};
use crate::engine::value::stream::{Idempotency, Record, References, Threshold, Trim};
use crate::engine::{Argv, Config, Context, Error, Result};
use crate::structures::stream::{BlockLimits, Id};

/// No setting makes a block larger, since removing an entry moves the rest of its block.
const LARGEST_BLOCK: BlockLimits = BlockLimits { entries: 1000, bytes: 64 << 10 };

/// An approximate trim without LIMIT stops after so many blocks' worth, and so many entries.
const TRIMMED_BLOCKS: usize = 100;
const TRIMMED_ENTRIES: usize = 10_000;

pub fn xadd(ctx: &mut Context, argv: Argv) -> Result {
    let (key, limits) = (argv[1], block_limits(ctx.config));
    let mut options = Options::default();
    let mut args = Args(&argv[2..]);
    while args.0.first().is_some_and(|word| word != b"*") && options.take(&mut args, true)? {}
    let wanted = args.0.first().map(|id| NewId::parse(id)).transpose()?;
    if !options.idempotent.is_empty() && wanted.is_some_and(|id| id != NewId::Auto) {
        return Err(syntax("IDMP/IDMPAUTO can be used only with auto-generated IDs"));
    }
    let trim = options.trim(limits, false)?;
    let pairs = args.0.get(1..).unwrap_or_default();
    let wanted = wanted.filter(|_| !pairs.is_empty() && pairs.len().is_multiple_of(2));
    let wanted = wanted.ok_or_else(|| Error::arity("xadd"))?;
    if wanted == NewId::Given(Id::MIN) {
        return Err(Error::new("ERR The ID specified in XADD must be greater than 0-0"));
    }

    let mut edit = ctx.db.edit_or_create::<Stream>(key)?;
    if options.no_mkstream && edit.is_new() {
        ctx.reply.null();
        return Ok(());
    }
    let message = options.message(pairs);
    let known = |(producer, message): &(&[u8], Cow<[u8]>)| {
        edit.idempotency.as_ref()?.recall(producer, message, ctx.now)
    };
    if let Some(earlier) = message.as_ref().and_then(known) {
        edit.idempotency.get_or_insert_default().duplicates += 1;
        edit.quietly();
        ctx.reply.id(earlier);
        return Ok(());
    }
    let id = wanted.following(edit.history.last_id, ctx.now)?;
    edit.feeds_waiters();
    let stream = &mut *edit;
    stream.append(id, pairs, limits);
    if let Some((producer, message)) = message {
        let (producer, message) = (producer.into(), message.into());
        let idempotency = stream.idempotency.get_or_insert_default();
        idempotency.forget_expired(ctx.now);
        idempotency.remember(Record { producer, message, entry: id, added_at: ctx.now });
        idempotency.added += 1;
    }
    ctx.reply.id(id);
    let Some(trim) = trim else { return Ok(()) };
    let (removed, len) = (stream.trim(trim), stream.entries.len());
    drop(edit);
    if trim.limit.is_some() {
        ctx.db.record(argv[..2].iter().chain(options.idempotent).chain(args.0));
        record_approximate(ctx, key, trim, removed, len);
    }
    Ok(())
}

pub fn xtrim(ctx: &mut Context, argv: Argv) -> Result {
    let mut options = Options::default();
    let mut args = Args(&argv[2..]);
    while options.take(&mut args, false)? {}
    args.end()?;
    let trim = options.trim(block_limits(ctx.config), true)?.expect("a threshold was demanded");
    let (removed, len) = ctx.db.edit::<Stream>(argv[1])?.map_or((0, 0), |mut stream| {
        let (removed, len) = (stream.trim(trim), stream.entries.len());
        stream.changed_if(removed > 0);
        (removed, len)
    });
    if trim.limit.is_some() {
        record_approximate(ctx, argv[1], trim, removed, len);
    }
    ctx.reply.integer(removed);
    Ok(())
}

/// What an approximate trim takes depends on the blocks, so the log gets its exact equal.
fn record_approximate(ctx: &mut Context, key: &[u8], trim: Trim, removed: usize, len: usize) {
    if removed > 0 {
        let (mut digits, references) = (itoa::Buffer::new(), trim.references.keyword().as_bytes());
        ctx.db.record([b"XTRIM", key, b"MAXLEN", digits.format(len).as_bytes(), references]);
    }
}

fn block_limits(config: &Config) -> BlockLimits {
    let limit = |setting: usize, largest| if setting == 0 { largest } else { setting.min(largest) };
    BlockLimits {
        entries: limit(config.stream_node_max_entries, LARGEST_BLOCK.entries),
        bytes: limit(config.stream_node_max_bytes, LARGEST_BLOCK.bytes),
    }
}

fn syntax(reason: &str) -> Error {
    format!("ERR syntax error, {reason}").into()
}

/// The options of XADD and XTRIM.
#[derive(Default)]
struct Options<'a> {
    threshold: Option<Threshold>,
    approximate: bool,
    limit: Option<usize>,
    references: Option<References>,
    no_mkstream: bool,
    /// `IDMP producer message`, `IDMPAUTO producer`, or nothing.
    idempotent: Argv<'a>,
}

impl<'a> Options<'a> {
    /// Reads an option, if the arguments start with one.
    fn take(&mut self, args: &mut Args<'a>, adding: bool) -> Result<bool> {
        let mut rest = *args;
        let Some(keyword) = rest.keyword() else { return Ok(false) };
        match (&*keyword, rest.0.len()) {
            (b"MAXLEN" | b"MINID", more @ 1..) => {
                if self.threshold.is_some() {
                    return Err(syntax(
                        "MAXLEN and MINID options at the same time are not compatible",
                    ));
                }
                self.approximate = more > 1 && !rest.accept("=") && rest.accept("~");
                self.threshold = Some(match &*keyword {
                    b"MAXLEN" => Threshold::MaxLen(size(rest.word()?, "MAXLEN")?),
                    _ => Threshold::MinId(ids::strict(rest.word()?)?),
                });
            }
            (b"LIMIT", 1..) => self.limit = Some(size(rest.word()?, "LIMIT")?),
            (b"NOMKSTREAM", _) if adding => self.no_mkstream = true,
            (b"IDMPAUTO", 1..) if adding => self.take_idempotent("IDMPAUTO", args, &mut rest, 1)?,
            (b"IDMP", 2..) if adding => self.take_idempotent("IDMP", args, &mut rest, 2)?,
            (other, _) => match references(other).filter(|_| self.references.is_none()) {
                None => return Ok(false),
                given => self.references = given,
            },
        }
        *args = rest;
        Ok(true)
    }

    fn take_idempotent(
        &mut self,
        name: &str,
        all: &Args<'a>,
        rest: &mut Args<'a>,
        count: usize,
    ) -> Result {
        if !self.idempotent.is_empty() {
            return Err(syntax("IDMP/IDMPAUTO specified multiple times"));
        }
        if let Some(empty) = rest.words(count)?.iter().position(|word| word.is_empty()) {
            let role = ["producer", "idempotent"][empty];
            return Err(syntax(&format!("{name} requires a non-empty {role} ID")));
        }
        self.idempotent = &all.0[..=count];
        Ok(())
    }

    #[inline]
    fn trim(&self, limits: BlockLimits, required: bool) -> Result<Option<Trim>> {
        if self.threshold.is_none() && self.limit.is_some_and(|limit| limit > 0) {
            return Err(syntax("LIMIT cannot be used without specifying a trimming strategy"));
        }
        if self.threshold.is_none() && required {
            return Err(syntax("XTRIM must be called with a trimming strategy"));
        }
        if self.limit.is_some() && !self.approximate {
            return Err(syntax("LIMIT cannot be used without the special ~ option"));
        }
        let limit = self.approximate.then(|| match self.limit {
            None => (TRIMMED_BLOCKS * limits.entries).min(TRIMMED_ENTRIES),
            Some(0) => usize::MAX,
            Some(limit) => limit,
        });
        let references = self.references.unwrap_or_default();
        Ok(self.threshold.map(|threshold| Trim { threshold, limit, references }))
    }

    /// The producer and its name for this message. IDMPAUTO hashes the pairs, in any order.
    fn message(&self, pairs: Argv) -> Option<(&'a [u8], Cow<'a, [u8]>)> {
        match *self.idempotent {
            [_, producer, message] => Some((producer, message.into())),
            [_, producer] => {
                let hashes =
                    pairs.chunks(2).map(|pair| xxh3_128_with_seed(pair[1], xxh3_64(pair[0])));
                Some((producer, hashes.fold(0, u128::wrapping_add).to_le_bytes().to_vec().into()))
            }
            _ => None,
        }
    }
}

fn size(text: &[u8], option: &str) -> Result<usize> {
    let size = usize::try_from(args::integer(text)?);
    size.map_err(|_| format!("ERR The {option} argument must be >= 0.").into())
}

pub fn xsetid(ctx: &mut Context, argv: Argv) -> Result {
    let too_small = |what, than| {
        Err(format!("ERR The {what} specified in XSETID is smaller than {than}").into())
    };
    let id = ids::strict(argv[2])?;
    let (mut added, mut max_deleted) = (None, Id::MIN);
    let mut args = Args(&argv[3..]);
    while let Some(keyword) = args.keyword() {
        match &*keyword {
            b"ENTRIESADDED" => {
                let count = u64::try_from(args.integer()?);
                added = Some(count.or(Err(Error::new("ERR entries_added must be positive")))?);
            }
            b"MAXDELETEDID" => {
                max_deleted = ids::strict(args.word()?)?;
                if id < max_deleted {
                    return too_small("ID", "the provided max_deleted_entry_id");
                }
            }
            _ => return Err(Error::SYNTAX),
        }
    }
    let mut stream = ctx.db.edit::<Stream>(argv[1])?.ok_or(Error::NO_SUCH_KEY)?;
    if id < stream.history.max_deleted {
        return too_small("ID", "current max_deleted_entry_id");
    }
    if stream.entries.last().is_some_and(|last| id < last.id) {
        return too_small("ID", "the target stream top item");
    }
    if added.is_some_and(|added| added < stream.entries.len() as u64) {
        return too_small("entries_added", "the target stream length");
    }
    let history = &mut stream.history;
    history.last_id = id;
    history.added = added.unwrap_or(history.added);
    if max_deleted != Id::MIN {
        history.max_deleted = max_deleted;
    }
    stream.quietly();
    ctx.reply.ok();
    Ok(())
}

pub fn xcfgset(ctx: &mut Context, argv: Argv) -> Result {
    let mut stream = ctx.db.edit::<Stream>(argv[1])?.ok_or(Error::NO_SUCH_KEY)?;
    let (mut seconds, mut capacity) = (None, None);
    let mut args = Args(&argv[2..]);
    while let Some(keyword) = args.keyword() {
        let (setting, max, unit) = match &*keyword {
            b"IDMP-DURATION" => (&mut seconds, Idempotency::MAX_SECONDS, "seconds"),
            b"IDMP-MAXSIZE" => (&mut capacity, Idempotency::MAX_CAPACITY, "entries"),
            _ => return Err(Error::SYNTAX),
        };
        let (name, text) = (keyword.escape_ascii(), args.word()?);
        if setting.is_some() {
            return Err(format!("ERR {name} specified multiple times").into());
        }
        if !(1..=max).contains(setting.insert(args::integer(text)?)) {
            return Err(format!("ERR {name} must be between 1 and {max} {unit}").into());
        }
    }
    if seconds.or(capacity).is_none() {
        return Err(Error::new("ERR At least one parameter must be specified"));
    }
    let it = stream.idempotency.get_or_insert_default();
    it.configure(seconds.unwrap_or(it.seconds), capacity.map_or(it.capacity, |it| it as usize));
    stream.quietly();
    ctx.reply.ok();
    Ok(())
}
