#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| respcheck_fuzz::request_parser::check(data));
