//! The engine's matcher agrees with the models'. The input is a pattern, a zero byte and a text.

use respcheck::internals::engine::glob;

pub fn check(data: &[u8]) {
    let (pattern, text) =
        data.split_at(data.iter().position(|&byte| byte == 0).unwrap_or(data.len() / 2));
    let text = text.trim_prefix(b"\0");
    assert_eq!(glob::matches(pattern, text), respcheck_models::glob::matches(pattern, text));
}
