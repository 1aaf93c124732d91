//! Strings at their limit of 512 MB. Their zeros are never touched, so they take no real memory.

use crate::fixture::Fixture;

const TOO_LONG: &str = "-ERR string exceeds maximum allowed size (proto-max-bulk-len)";
const BAD_OFFSET: &str = "-ERR bit offset is not an integer or out of range";

#[test]
fn a_string_reaches_the_limit_and_no_further() {
    let mut server = Fixture::new();
    server.expect(0, "SETBIT k 4294967295 1", ":0");
    server.expect(0, "SETRANGE k 536870910 a", ":536870912");
    server.expect(0, "BITCOUNT k -2 -1", ":4");
    server.expect(0, "BITPOS k 1 -1", ":4294967295");
    server.expect(0, "APPEND k a", TOO_LONG);
    server.expect(0, "SETRANGE k 536870911 ab", TOO_LONG);
    server.expect(0, "SETBIT k 4294967296 1", BAD_OFFSET);
    server.expect(0, "BITFIELD k SET u2 4294967295 1", BAD_OFFSET);
    server.expect(0, "STRLEN k", ":536870912");
}

#[test]
fn bitop_refuses_too_much_work() {
    let mut server = Fixture::new();
    server.expect(0, "SETBIT k 4294967295 1", ":0");
    let request = format!("BITOP OR result{}", " k".repeat(65));
    server.expect(0, &request, "-ERR BITOP would exceed the server's limit on work");
    server.expect(0, "EXISTS result", ":0");
}
