//! Setting, clearing and reading a key's deadline.

use crate::engine::args::{self, Keyword, TimeUnit};
use crate::engine::value::Item;
use crate::engine::{Argv, Context, Error, Result, Ttl};

pub fn expire(ctx: &mut Context, argv: Argv, unit: TimeUnit, name: &str) -> Result {
    let conditions = Conditions::parse(&argv[3..])?;
    let deadline = unit.deadline(args::integer(argv[2])?, ctx.now);
    let deadline = deadline.ok_or_else(|| args::invalid_expire_time(name))?;
    let mut entry = ctx.db.entry(argv[1]);
    let allowed = entry.item().is_some_and(|item| conditions.allow(item.deadline(), deadline));
    if allowed {
        entry.set_ttl(Ttl::At(deadline));
    }
    ctx.reply.integer(allowed);
    Ok(())
}

#[derive(Default)]
struct Conditions {
    nx: bool,
    xx: bool,
    gt: bool,
    lt: bool,
}

impl Conditions {
    fn parse(options: Argv) -> Result<Self> {
        let mut it = Conditions::default();
        for option in options {
            match &*Keyword::new(option) {
                b"NX" => it.nx = true,
                b"XX" => it.xx = true,
                b"GT" => it.gt = true,
                b"LT" => it.lt = true,
                _ => return Err(Error::quoting("ERR Unsupported option {}", &[option])),
            }
        }
        if it.nx && (it.xx || it.gt || it.lt) {
            Err(Error::new("ERR NX and XX, GT or LT options at the same time are not compatible"))
        } else if it.gt && it.lt {
            Err(Error::new("ERR GT and LT options at the same time are not compatible"))
        } else {
            Ok(it)
        }
    }

    fn allow(&self, old: Option<i64>, new: i64) -> bool {
        match old {
            None => !self.xx && !self.gt,
            Some(old) => !self.nx && (!self.gt || new > old) && (!self.lt || new < old),
        }
    }
}

pub fn persist(ctx: &mut Context, argv: Argv) -> Result {
    let mut entry = ctx.db.entry(argv[1]);
    let volatile = entry.item().and_then(Item::deadline).is_some();
    if volatile {
        entry.set_ttl(Ttl::Clear);
    }
    ctx.reply.integer(volatile);
    Ok(())
}

/// TTL, PTTL, EXPIRETIME and PEXPIRETIME.
pub fn time_left(ctx: &mut Context, argv: Argv, unit: TimeUnit) -> Result {
    let nearest_second = |millis: i64| millis / 1000 + i64::from(millis % 1000 >= 500);
    ctx.reply.integer(match (ctx.db.item(argv[1]).map(Item::deadline), unit) {
        (None, _) => -2,
        (Some(None), _) => -1,
        (Some(Some(deadline)), TimeUnit::Seconds) => nearest_second(deadline - ctx.now),
        (Some(Some(deadline)), TimeUnit::Millis) => deadline - ctx.now,
        (Some(Some(deadline)), TimeUnit::UnixSeconds) => nearest_second(deadline),
        (Some(Some(deadline)), TimeUnit::UnixMillis) => deadline,
    });
    Ok(())
}
