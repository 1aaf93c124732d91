use crate::fixture::Fixture;

fn expired_keys(server: &mut Fixture) -> usize {
    server.send(0, "INFO stats").split_once("expired_keys:").unwrap().1.parse().unwrap()
}

#[test]
fn a_key_lives_through_its_last_millisecond() {
    let mut server = Fixture::new();
    server.send(0, "SET k v PX 10");
    server.pass(10);
    server.expect(0, "GET k; DBSIZE", "$1 v :1");
    server.now += 1;
    server.expect(0, "DBSIZE; GET k", ":0 $-1");
}

#[test]
fn keys_that_nobody_reads_go_in_bounded_steps() {
    let mut server = Fixture::new();
    for number in 0..6000 {
        let ttl = ["", "PX 10", "PX 1000"][number % 3];
        server.send(0, &format!("SELECT {}; SET k{number} v {ttl}", number % 2));
    }
    // The step that follows many commands is as much longer.
    server.pass(0);
    assert_eq!(server.core.next_alarm(server.now), Some(server.now + 11));
    for (wait, gone) in [(11, 2000), (1000, 4000)] {
        server.pass(wait);
        assert!(expired_keys(&mut server) < gone);
        (0..100).for_each(|_| server.pass(1));
        assert_eq!(expired_keys(&mut server), gone);
        server.core.validate().unwrap();
    }
    assert_eq!(server.core.next_alarm(server.now), None);
}

#[test]
fn a_hash_goes_with_its_last_field() {
    let mut server = Fixture::new();
    server.send(0, "HSET h a 1 b 2; HPEXPIRE h 10 FIELDS 1 a; HPEXPIRE h 20 FIELDS 1 b");
    server.pass(11);
    assert_eq!(expired_keys(&mut server), 0);
    server.pass(10);
    assert_eq!(expired_keys(&mut server), 1);
}
