//! XINFO. Each function here takes the part of the actual reply that it describes, because a server
//! that is neither Redis nor Valkey chooses the order of fields and names, and which dialect's
//! fields it has.

use std::collections::BTreeMap;

use super::{deliveries, elapsed, find, no_group, subcommand_syntax};
use crate::commands::prelude::*;
use crate::value::stream::{Consumer, Counter, Group, Id, Owner, Stream};
use crate::{Quirk, Reply};

const NOT_NEGATIVE: Expect = Expect::Between(0, i64::MAX);

pub fn xinfo(call: &mut Call, args: &mut Args) -> Outcome {
    let subcommand = args.keyword().unwrap_or_default();
    if subcommand == "HELP" {
        return Ok(Expect::Anything);
    }
    let key = args.next()?;
    let info = Info { call, stream: find(call, key)?.ok_or(NO_SUCH_KEY)? };
    match subcommand.as_str() {
        "GROUPS" => Ok(info.by_name(call.reply, &info.stream.groups, |reply, name, group| {
            Some(info.group(reply, name, group))
        })),
        "CONSUMERS" => {
            let name = args.next()?;
            let group = info.stream.groups.get(name).ok_or_else(|| no_group(key, name))?;
            Ok(info.consumers(call.reply, group, |name, it| info.consumer(group, name, it)))
        }
        _ if args.is_empty() => Ok(info.summary(call.reply)),
        _ => {
            let count = match (args.flag("FULL"), args.len()) {
                (true, 0) => -1,
                (true, 2) if args.flag("COUNT") => call.lax_count(args)?,
                _ => return Err(subcommand_syntax(call)),
            };
            let shown = match count {
                ..0 => 10,
                0 => usize::MAX,
                count => count as usize,
            };
            Ok(info.full(call.reply, shown))
        }
    }
}

type Fields = Vec<(&'static str, Expect)>;

/// The release that brought a field, for those that not every server has.
fn introduced(field: &str) -> Option<(u32, u32)> {
    match field {
        "radix-tree-keys" | "radix-tree-nodes" => Some((5, 0)),
        "max-deleted-entry-id" | "entries-added" | "recorded-first-entry-id" => Some((7, 0)),
        "entries-read" | "lag" => Some((7, 0)),
        "inactive" | "active-time" => Some((7, 2)),
        "idmp-duration" | "idmp-maxsize" | "pids-tracked" | "iids-tracked" => Some((8, 6)),
        "iids-added" | "iids-duplicates" => Some((8, 6)),
        "nacked-count" => Some((8, 8)),
        _ => None,
    }
}

struct Info<'a> {
    call: &'a Call<'a>,
    stream: &'a Stream,
}

impl Info<'_> {
    fn summary(&self, reply: Option<&Reply>) -> Expect {
        let show = |id: Option<&Id>| id.map(|&id| self.stream.show(id)).into();
        let rest = vec![
            ("groups", self.stream.groups.len().into()),
            ("first-entry", show(self.stream.entries.keys().next())),
            ("last-entry", show(self.stream.entries.keys().next_back())),
        ];
        self.record(reply, [self.counters(), rest])
    }

    fn full(&self, reply: Option<&Reply>, shown: usize) -> Expect {
        let entries = self.stream.entries.keys().take(shown).map(|&id| self.stream.show(id));
        let groups =
            self.by_name(field(reply, "groups"), &self.stream.groups, |reply, name, group| {
                Some(self.full_group(reply, name, group, shown))
            });
        let rest = vec![("entries", Expect::array(entries)), ("groups", groups)];
        self.record(reply, [self.counters(), rest])
    }

    fn counters(&self) -> Fields {
        let Stream { entries, idempotency, .. } = self.stream;
        let producers = || idempotency.producers.values();
        let kept =
            || producers().map(|all| all.iter().filter(|it| it.is_kept(self.call.now)).count());
        let between = |least: usize, most: usize| Expect::Between(least as i64, most as i64);
        vec![
            ("length", entries.len().into()),
            ("radix-tree-keys", NOT_NEGATIVE),
            ("radix-tree-nodes", NOT_NEGATIVE),
            ("last-generated-id", self.stream.last_id.into()),
            ("max-deleted-entry-id", self.stream.max_deleted.into()),
            (
                "entries-added",
                i64::try_from(self.stream.entries_added).map_or(Expect::Anything, Into::into),
            ),
            ("recorded-first-entry-id", self.stream.first_id().unwrap_or(Id::MIN).into()),
            ("idmp-duration", idempotency.duration.into()),
            ("idmp-maxsize", idempotency.max_size.into()),
            ("pids-tracked", between(kept().filter(|&kept| kept > 0).count(), producers().len())),
            ("iids-tracked", between(kept().sum(), producers().map(Vec::len).sum())),
            ("iids-added", idempotency.added.into()),
            ("iids-duplicates", idempotency.duplicates.into()),
        ]
    }

    fn group(&self, reply: Option<&Reply>, name: &Bytes, group: &Group) -> Expect {
        let certain = group.consumers.values().filter(|consumer| !consumer.doubtful).count();
        let own = vec![
            ("name", name.into()),
            ("consumers", Expect::Between(certain as i64, group.consumers.len() as i64)),
            ("pending", group.pending.len().into()),
        ];
        self.record(reply, [own, self.progress(group)])
    }

    fn progress(&self, group: &Group) -> Fields {
        let (stream, at) = (self.stream, group.last_delivered);
        let (position, unread) = (stream.position(at), stream.ids_after(at).count());
        let least = if self.call.overlooks(Quirk::CountersGoNegative) { i64::MIN } else { 0 };
        let anything = Expect::Between(least, i64::MAX).or(Expect::Null);
        let excused = self.call.overlooks(Quirk::LagAfterRemoval) && !stream.removed.is_empty();
        let entries_read = match group.entries_read {
            _ if excused => anything.clone(),
            Counter::Unset => Expect::Null,
            Counter::Planted(given, capped) => Expect::any_of([capped, given]),
            Counter::Known if !stream.falsified => position.into(),
            Counter::Unknown if !stream.falsified => Expect::from(position).or(Expect::Null),
            _ => anything.clone(),
        };
        let at_an_end = at == stream.last_id || stream.first_id().is_some_and(|first| at <= first);
        let lag = match group.entries_read {
            Counter::Planted(..) | Counter::Unreliable => anything,
            _ if stream.falsified || excused => anything,
            counter if (at_an_end || counter == Counter::Known) && stream.is_whole_from(at) => {
                unread.into()
            }
            _ => Expect::from(unread).or(Expect::Null),
        };
        vec![("last-delivered-id", at.into()), ("entries-read", entries_read), ("lag", lag)]
    }

    fn full_group(
        &self,
        reply: Option<&Reply>,
        name: &Bytes,
        group: &Group,
        shown: usize,
    ) -> Expect {
        let released = group.pending.values().filter(|it| matches!(it.owner, Owner::Released(_)));
        let pending = group.pending.iter().take(shown).map(|(&id, it)| {
            let owner = if let Owner::Consumer(name) = &it.owner { name.into() } else { "".into() };
            Expect::array([
                id.into(),
                owner,
                it.delivered.into(),
                deliveries(self.call, it.deliveries),
            ])
        });
        let consumers = self.consumers(field(reply, "consumers"), group, |name, consumer| {
            let held = group.held_by(name).take(shown).map(|(id, it)| {
                Expect::array([
                    id.into(),
                    it.delivered.into(),
                    deliveries(self.call, it.deliveries),
                ])
            });
            vec![
                ("name", name.into()),
                ("seen-time", consumer.seen.into()),
                ("active-time", consumer.active.map_or(Expect::Integer(-1), Into::into)),
                ("pel-count", group.held_by(name).count().into()),
                ("pending", Expect::array(held)),
            ]
        });
        let rest = vec![
            ("pel-count", group.pending.len().into()),
            ("nacked-count", released.count().into()),
            ("pending", Expect::array(pending)),
            ("consumers", consumers),
        ];
        self.record(reply, [vec![("name", name.into())], self.progress(group), rest])
    }

    fn consumer(&self, group: &Group, name: &Bytes, consumer: &Consumer) -> Fields {
        let ago = |time| elapsed(time, self.call.now).into();
        vec![
            ("name", name.into()),
            ("pending", group.held_by(name).count().into()),
            ("idle", ago(consumer.seen)),
            ("inactive", consumer.active.map_or(Expect::Integer(-1), ago)),
        ]
    }

    fn consumers(
        &self,
        reply: Option<&Reply>,
        group: &Group,
        fields: impl Fn(&Bytes, &Consumer) -> Fields,
    ) -> Expect {
        self.by_name(reply, &group.consumers, |reply, name, consumer| {
            (reply.is_some() || !consumer.doubtful)
                .then(|| self.record(reply, [fields(name, consumer)]))
        })
    }

    /// A list of records, in the order of their names.
    fn by_name<T>(
        &self,
        reply: Option<&Reply>,
        items: &BTreeMap<Bytes, T>,
        describe: impl Fn(Option<&Reply>, &Bytes, &T) -> Option<Expect>,
    ) -> Expect {
        let records = reply.map_or(&[][..], Reply::items);
        let place = |name| {
            records.iter().position(|it| it.field("name").and_then(Reply::text) == Some(name))
        };
        let mut items: Vec<_> =
            items.iter().map(|(name, item)| (place(name), name, item)).collect();
        if self.call.other() {
            items.sort_by_key(|&(place, ..)| place);
        }
        let described = items
            .into_iter()
            .map(|(at, name, item)| describe(at.map(|at| &records[at]), name, item));
        Expect::array(described.flatten())
    }

    /// The fields that the dialect has. The documentation lets any but the reference add more.
    fn record(&self, reply: Option<&Reply>, parts: impl IntoIterator<Item = Fields>) -> Expect {
        let mut fields: Fields = parts.into_iter().flatten().collect();
        fields.retain(|&(name, _)| {
            introduced(name).is_none_or(|(major, minor)| {
                self.call.since(major, minor) && !self.call.other() || field(reply, name).is_some()
            })
        });
        if self.call.reference() {
            return Expect::record(fields);
        }
        let names: Vec<&Bytes> = match reply {
            Some(Reply::Map(pairs)) => pairs.iter().filter_map(|(name, _)| name.text()).collect(),
            Some(flat) => flat.items().iter().step_by(2).filter_map(Reply::text).collect(),
            None => Vec::new(),
        };
        let expected = |name: &Bytes| fields.iter().find(|(known, _)| known.as_bytes() == name);
        let values = names.into_iter().map(|name| {
            (name, expected(name).map_or(Expect::Anything, |(_, value)| value.clone()))
        });
        let as_given = Expect::many(Shape::Record, Order::Fixed, values);
        let all_there = fields.iter().all(|(name, _)| field(reply, name).is_some());
        // A wrong value goes before a missing field, so that it is not hidden behind one.
        let has_wrong_value = || {
            reply.is_some_and(|reply| {
                reply.field(fields[0].0).is_some() && !self.call.matcher().accepts(&as_given, reply)
            })
        };
        if all_there || has_wrong_value() { as_given } else { Expect::record(fields) }
    }
}

fn field<'r>(record: Option<&'r Reply>, name: &str) -> Option<&'r Reply> {
    record?.field(name)
}
