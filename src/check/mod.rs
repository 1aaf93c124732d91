//! The test-bed: seed → generator → plan → target → replies → models → finding → shrinker.

pub mod accuracy;
pub mod plan;
pub mod profile;
