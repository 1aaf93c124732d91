//! The faults, by kind. Each is narrow: the rest of its command works.

mod aliasing;
mod boundaries;
mod chance;
mod clients;
mod damage;
mod large;
mod later;
mod narrow;
mod options;
mod shapes;

use crate::fault::Fault;

/// The kind whose fault changes what the server is, and so its plans.
pub const OPAQUE: &str = "opaque";

pub const KINDS: [(&str, &[Fault]); 11] = [
    ("options", options::FAULTS),
    ("aliasing", aliasing::FAULTS),
    ("boundaries", boundaries::FAULTS),
    ("damage", damage::FAULTS),
    ("large", large::FAULTS),
    ("chance", chance::FAULTS),
    (OPAQUE, &[chance::OPAQUE_BIAS]),
    ("shapes", shapes::FAULTS),
    ("clients", clients::FAULTS),
    ("later", later::FAULTS),
    ("narrow", narrow::FAULTS),
];
