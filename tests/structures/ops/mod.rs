//! Operations and oracles, shared with the fuzz targets.

pub mod intset;
pub mod listpack;
pub mod quicklist;
