//! Other people's data is safe.

use std::assert_matches;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use respcheck::internals::check::replay::replay;
use respcheck::internals::check::rig::TargetRig;
use respcheck::{Baseline, Error, Family, Target, Tenure};
use respcheck_models::{Bytes, Reply};

use crate::faulty::{Call, Faulty, ask};
use crate::{campaign, script};

/// The connection of the server's owner.
const OWNER: usize = 1000;

struct Borrowed {
    server: Rc<RefCell<dyn Target>>,
    requests: Rc<RefCell<Vec<Vec<Bytes>>>>,
}

impl Borrowed {
    fn new(fault: impl Fn(&mut Call) + 'static) -> (Self, Faulty) {
        let requests = Rc::<RefCell<Vec<_>>>::default();
        let log = requests.clone();
        let mut target = Faulty::new(move |call| {
            log.borrow_mut().push(call.argv.clone());
            fault(call);
        });
        target.tenure = Tenure::Borrowed;
        (Borrowed { server: target.server.clone(), requests }, target)
    }

    fn owner(&self, line: &str) -> Reply {
        ask(&mut *self.server.borrow_mut(), OWNER, &Vec::from_iter(line.split(' ')))
    }

    fn was_sent(&self, is_meant: impl Fn(&str) -> bool) -> bool {
        self.requests
            .borrow()
            .iter()
            .any(|argv| is_meant(&String::from_utf8_lossy(&argv.join(&b' ')).to_lowercase()))
    }

    fn was_written_to(&self) -> bool {
        self.was_sent(|line| {
            !["ping", "info", "select", "scan", "keys"].iter().any(|read| line.starts_with(read))
        })
    }

    fn state(&self) -> [Reply; 2] {
        [self.owner("CONFIG GET *-max-*"), self.owner("INFO keyspace")]
    }
}

fn refusal(text: &str) -> Reply {
    Reply::Error(text.into())
}

#[test]
fn a_key_in_any_database_refuses_the_server_before_any_write() {
    for database in [0, 9, 15] {
        let (borrowed, target) = Borrowed::new(|_| {});
        borrowed.owner(&format!("SELECT {database}"));
        borrowed.owner("SET precious 1");
        let error = campaign(&Family::ALL, 10).run(target).unwrap_err();
        assert!(
            matches!(&error, Error::NotEmpty { database: found, key } if *found == database && key == "precious"),
            "{error}"
        );
        assert!(!borrowed.was_written_to());
    }
}

#[test]
fn stale_counts_and_a_select_that_takes_anything_hide_no_key() {
    let (borrowed, target) = Borrowed::new(|call| {
        if call.is("dbsize") {
            call.answer(Reply::Integer(0));
        } else if call.is("select") || call.is("info") || call.is("randomkey") {
            call.answer(Reply::Simple(b"OK".into()));
        }
    });
    borrowed.owner("SET precious 1");
    assert_matches!(campaign(&Family::ALL, 10).run(target), Err(Error::NotEmpty { .. }));
    assert!(!borrowed.was_written_to());
}

#[test]
fn a_server_that_cannot_be_shown_to_be_empty_is_refused() {
    let faults: [fn(&mut Call); 3] = [
        |call| {
            if call.is("scan") || call.is("keys") {
                call.answer(refusal("ERR unknown command"));
            }
        },
        |call| {
            if call.is("select") {
                call.answer(refusal("NOPERM no permissions"));
            }
        },
        |call| {
            if call.is("select") {
                call.answer(refusal("ERR unknown command"));
            } else if call.is("info") {
                call.answer(Reply::Bulk(b"db3:keys=1\r\n".into()));
            }
        },
    ];
    for fault in faults {
        let (borrowed, target) = Borrowed::new(fault);
        assert_matches!(campaign(&Family::ALL, 10).run(target), Err(Error::EmptinessUnknown(_)));
        assert!(!borrowed.was_written_to());
    }
}

#[test]
fn a_borrowed_server_is_never_flushed_and_is_left_as_it_was() {
    let (borrowed, target) = Borrowed::new(|_| {});
    borrowed.owner("CONFIG SET hash-max-listpack-entries 77");
    let before = borrowed.state();
    campaign(&Family::ALL, 300).run(target).unwrap().assert_clean();
    assert!(
        borrowed.was_sent(|line| line.starts_with("config set hash-max-listpack-entries")
            && !line.ends_with("77"))
    );
    assert!(!borrowed.was_sent(|line| {
        ["flush", "swapdb", "shutdown", "client kill", "client pause"]
            .iter()
            .any(|name| line.starts_with(name))
    }));
    assert_eq!(borrowed.state(), before);
}

#[test]
fn an_interrupted_run_cleans_up() {
    let campaign = campaign(&Family::ALL, 10_000);
    let (stop, changed) = (campaign.stop.clone(), Cell::new(false));
    let (borrowed, target) = Borrowed::new(move |call| {
        changed.set(
            changed.get()
                || (call.is("config")
                    && call.integer(3).is_some_and(|limit| (1..10).contains(&limit))),
        );
        if changed.get() && call.is("pttl") && matches!(call.reply(), Reply::Integer(-1..)) {
            stop.store(true, Ordering::Relaxed);
        }
    });
    let before = borrowed.state();
    assert_matches!(campaign.run(target), Err(Error::Interrupted));
    assert_eq!(borrowed.state(), before);
}

#[test]
fn a_key_that_no_plan_named_stops_the_run_and_is_left_alone() {
    let requests = Cell::new(0);
    let (borrowed, target) = Borrowed::new(move |call| {
        requests.set(requests.get() + usize::from(call.is("llen")));
        if requests.get() == 20 {
            ask_in_database_0(call);
        }
    });
    fn ask_in_database_0(call: &mut Call) {
        call.ask(&["SET", "someone-elses", "1"]);
        call.ask(&["MOVE", "someone-elses", "0"]);
    }
    let error = campaign(&[Family::List], 500).run(target).unwrap_err();
    assert_matches!(&error, Error::ForeignKey { key, .. } if key == "someone-elses");
    assert_eq!(borrowed.owner("KEYS *"), Reply::Array(vec![Reply::Bulk(b"someone-elses".into())]));
}

#[test]
fn a_script_cannot_reach_past_its_keys() {
    for line in [
        "flushall",
        "FLUSHDB ASYNC",
        "CLIENT KILL TYPE normal",
        "CLIENT PAUSE 1000",
        "CONFIG SET maxmemory 1",
    ] {
        let (borrowed, target) = Borrowed::new(|_| {});
        let mut rig = TargetRig::meet(Box::new(target), None, &|_| false).unwrap();
        let script = script(&format!("SET mine 1\nMULTI\n{line}\nEXEC"));
        let result = replay(&mut rig, &script, &Baseline::default(), &AtomicBool::new(false));
        assert_matches!(result, Err(Error::Unplayable(_)), "{line}");
        assert!(!borrowed.was_sent(|sent| sent.contains("mine")));
    }
}
