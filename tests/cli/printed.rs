//! Snapshots of what the binary prints.

use insta_cmd::assert_cmd_snapshot;
use respcheck_models::Reply;

use crate::Desk;
use crate::wrong_server::WrongServer;

#[test]
fn help() {
    let desk = Desk::new();
    assert_cmd_snapshot!("help", desk.command("--help"));
    for verb in ["check", "replay", "report", "serve", "sim"] {
        assert_cmd_snapshot!(format!("help-{verb}"), desk.command(&format!("{verb} --help")));
    }
}

#[test]
fn a_finding() {
    let server = WrongServer::start(|call| {
        if call.is("append") && matches!(call.reply(), Reply::Integer(_)) {
            call.on_key("PERSIST", 1);
        }
    });
    let desk = Desk::new();
    desk.write("long.redis", "RPUSH queue x y\nset greeting hello\nLPOP queue\nEXPIREAT greeting 4102444800\nSTRLEN greeting\nAPPEND greeting \" world\"\nGET greeting\nPERSIST greeting\n");
    let output = desk.exits(1, &format!("replay long.redis --shrink {}", server.url)).out;
    insta::with_settings!({ filters => vec![(r"127\.0\.0\.1:\d+", "HOST:PORT"), (r"\d{7,} to \d+", "LOW to HIGH"), (r"respcheck \d+\.\d+\.\d+", "respcheck VERSION")] }, {
        insta::assert_snapshot!(output);
    });
}

#[test]
fn version_and_completions() {
    let desk = Desk::new();
    assert_eq!(
        desk.exits(0, "--version").out,
        concat!("respcheck ", env!("CARGO_PKG_VERSION"), "\n")
    );
    assert!(desk.exits(0, "completions bash").out.contains("--fail-fast"));
}
