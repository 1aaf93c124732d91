use super::{plan::Plan, profile::Profile};
pub const THRESHOLDS: &[&str] = &[];
pub fn plan(_: u64, _: u64, _: &Profile) -> Plan {
    vec![]
}
pub fn probes() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}
pub fn is_costly(_: &[Vec<u8>]) -> bool {
    false
}
