//! Operations and oracles, shared with the fuzz targets.

pub mod bits;
pub mod hll;
pub mod intset;
pub mod listpack;
pub mod quicklist;
pub mod rax;
pub mod skiplist;
pub mod stream;
pub mod table;
