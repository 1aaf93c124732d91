//! Requests on keys of any type.

use super::prelude::*;

pub const COMMANDS: &[Entry] = &[("del", 3, del)];

pub const PROBES: &[&str] = &["DEL k"];

fn del(g: &mut Draft) -> Words {
    let keys = g.list(Draft::any_key);
    keys.iter().for_each(|&key| g.sketch(key).size = 0);
    words![keys]
}
