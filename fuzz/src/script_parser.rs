//! What parses prints as plain ASCII and parses again alike; what does not names a line of the file.

use respcheck::Error;
use respcheck::internals::check::script::Script;

pub fn check(data: &[u8]) {
    match Script::parse(data) {
        Ok(script) => {
            let text = script.to_string();
            assert!(text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')));
            assert_eq!(Script::parse(text.as_bytes()).unwrap(), script);
            let saved_on_windows = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n"));
            assert_eq!(Script::parse(saved_on_windows.as_bytes()).unwrap(), script);
        }
        Err(Error::Script { line, why }) => {
            assert!((1..=data.split(|byte| b"\r\n".contains(byte)).count()).contains(&line));
            assert!(!why.contains(char::is_control));
        }
        Err(other) => panic!("{other}"),
    }
}
