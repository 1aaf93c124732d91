//! The script format.

use respcheck::Error;
use respcheck::internals::check::generate;
use respcheck::internals::check::profile::Profile;
use respcheck::internals::check::script::Script;

use crate::script;

#[test]
fn generated_plans_survive_as_text() {
    for number in 0..200 {
        let original = Script::new(generate::plan(1, number, &Profile::embedded()));
        let text = original.to_string();
        assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')));
        assert!(script(&text) == original, "plan {number}");
    }
}

#[test]
fn a_script_reads_the_same_however_it_was_saved() {
    let clean = "# a note\nSET 1 \"2 3\"\n#! client 1\nGET 1\n";
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "  \n\n\t\n  "),
        format!("\u{feff}{clean}"),
        clean.trim_end().into(),
        clean.replace("client", "CLIENT"),
        clean.replace("SET", "127.0.0.1:6379> SET").replace("GET", "127.0.0.1:6379[2](TX)> GET"),
        clean.replace("SET", "redis /tmp/socket> SET").replace("GET", "> GET") + "localhost:6379>",
    ] {
        assert_eq!(script(&text), script(clean), "{text:?}");
    }
    assert_eq!(script("set k >").plan[0].argv(), [&b"set"[..], b"k", b">"]);
}

#[test]
fn a_malformed_script_names_its_line() {
    for (text, wanted_line, said) in [
        (&b"SET k 1\r\n\r\nGET \"k\r\n"[..], 3, "quotes"),
        (b"GET k\n(nil)\n", 2, "(nil) is not a command"),
        (b"SWAPDB 0 1", 1, "not a command"),
        (b"\n#! clinet 1", 2, "unknown directive"),
        (b"#! client 100", 1, "from 0 to 99"),
        (b"#! use 1 as 2\nGET k", 2, "no argument 2"),
        (b"\xff\xfeG\0E\0T\0", 1, "UTF-16"),
    ] {
        let Err(Error::Script { line, why }) = Script::parse(text) else {
            panic!("{text:?} was read")
        };
        assert!(line == wanted_line && why.contains(said), "line {line}: {why}");
    }
}
