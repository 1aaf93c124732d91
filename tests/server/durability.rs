//! The real process on a real folder.

use std::fs;
use std::thread;

use respcheck::internals::log::LOG;
use tempfile::TempDir;

use crate::process::{Process, query};

fn start(folder: &TempDir, limits: &str) -> Result<Process, String> {
    Process::start(
        limits,
        &["--dir", folder.path().to_str().unwrap(), "--auto-aof-rewrite-min-size", "8kb"],
    )
}

/// Runs transactions that each count and push the count, until the server goes or `enough` says so.
/// Returns the last count that was acknowledged.
fn count_up(mut client: redis::Connection, name: usize, mut enough: impl FnMut(i64)) -> i64 {
    let mut count =
        query::<Option<i64>>(&mut client, &format!("GET count{name}")).ok().flatten().unwrap_or(0);
    loop {
        let mut pipe = redis::pipe();
        pipe.atomic().incr(format!("count{name}"), 1).rpush(format!("list{name}"), count + 1);
        pipe.set(format!("filler{}", count % 50), &[b'x'; 4000][..]);
        if pipe.exec(&mut client).is_err() {
            return count;
        }
        count += 1;
        enough(count);
    }
}

/// Checks that the acknowledged transactions are there, and that the next is whole or absent.
fn verify(server: &Process, name: usize, acknowledged: i64) -> i64 {
    let mut client = server.client();
    let count =
        query::<Option<i64>>(&mut client, &format!("GET count{name}")).unwrap().unwrap_or(0);
    assert!(count >= acknowledged, "{count} is left of {acknowledged}");
    assert_eq!(
        query(&mut client, &format!("LRANGE list{name} 0 -1")),
        Ok(Vec::from_iter(1..=count))
    );
    count
}

#[test]
fn no_acknowledged_write_is_lost_to_sigkill_under_load() {
    let folder = tempfile::tempdir().unwrap();
    let mut acknowledged = [0; 4];
    for round in 0..25 {
        let mut server = start(&folder, "true").unwrap();
        let counts: Vec<_> = (0..4).map(|name| verify(&server, name, acknowledged[name])).collect();
        let [client, others @ ..] = [(); 4].map(|()| server.client());
        let spawn = |(client, name)| thread::spawn(move || count_up(client, name, drop));
        let writers: Vec<_> = others.into_iter().zip(1..).map(spawn).collect();
        acknowledged[0] = count_up(client, 0, |count| {
            if count > counts[0] + round {
                server.child.kill().unwrap();
            }
        });
        for (writer, name) in writers.into_iter().zip(1..) {
            acknowledged[name] = writer.join().unwrap().max(counts[name]);
        }
    }
    let written = acknowledged.iter().sum::<i64>() as u64 * 4000;
    assert!(fs::metadata(folder.path().join(LOG)).unwrap().len() < written / 2, "it was compacted");
}

#[test]
fn a_full_disk_stops_the_server_before_it_acknowledges() {
    let folder = tempfile::tempdir().unwrap();
    let server = start(&folder, "trap '' XFSZ && ulimit -f 100").unwrap();
    let acknowledged = count_up(server.client(), 0, drop);
    let (code, message) = server.ending();
    assert!(acknowledged > 0 && code == Some(2) && message.contains("File too large"), "{message}");
    assert_eq!(verify(&start(&folder, "true").unwrap(), 0, acknowledged), acknowledged);
}

#[test]
fn a_second_server_on_the_folder_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let _first = start(&folder, "true").unwrap();
    assert!(start(&folder, "true").err().unwrap().ends_with(": another server is using it\n"));
}

#[test]
fn a_torn_tail_is_dropped_but_damage_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let server = start(&folder, "true").unwrap();
    for command in ["SET first 1", "SET second 2", "SHUTDOWN"] {
        _ = query::<()>(&mut server.client(), command);
    }
    assert_eq!(server.ending(), (Some(0), String::new()));
    let path = folder.path().join(LOG);
    let whole = fs::read(&path).unwrap();
    let place = |word: &[u8]| whole.windows(word.len()).position(|bytes| bytes == word).unwrap();

    let mut damaged = whole.clone();
    damaged[place(b"second")] ^= 1;
    fs::write(&path, &damaged).unwrap();
    assert!(start(&folder, "true").err().unwrap().contains("respcheck.log is damaged at offset "));
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (damaged, 1));

    fs::write(&path, &whole[..place(b"second")]).unwrap();
    let server = start(&folder, "true").unwrap();
    assert!(server.greeting.starts_with("warning: dropped a torn tail"), "{}", server.greeting);
    assert_eq!(query(&mut server.client(), "KEYS *"), Ok(vec!["first".to_owned()]));
}
