//! The fuzz targets' oracles, on the kept corpora.

use std::fs;
use std::path::Path;

#[path = "../fuzz/src/lib.rs"]
pub mod oracles;

fn replay(target: &str, oracle: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/fuzz").join(target);
    let paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        oracle(&fs::read(path).unwrap());
    }
}

macro_rules! targets {
    ($($target:ident),*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), oracles::$target::check);
        }
    )*};
}

targets!(glob, hyperloglog, log, plans, reply_parser, request_parser, script_parser, structures);
