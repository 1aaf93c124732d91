//! Cursor walks under other clients' writes.

use super::prelude::*;

pub fn plan(g: &mut Draft) {
    g.any_key();
}
