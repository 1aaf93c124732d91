//! Regions in which servers' searches are apt to miss members. A miss there is still wrong, but it
//! is one bug, whichever command and options show it.

use super::earth::{MAX_LATITUDE, Position, RADIUS};
use super::query::{Area, Query};
use crate::Quirk;

/// The narrowest first.
pub const BLIND_SPOTS: [Quirk; 4] =
    [Quirk::GeoUpperEdge, Quirk::GeoBoxRim, Quirk::GeoPastPole, Quirk::GeoLargeArea];

/// Whether a member at this position lies in the blind spot.
pub fn hides(spot: Quirk, query: &Query, at: Option<Position>) -> bool {
    let (Some(centre), Some(member), Some(area)) = (query.centre, at, query.area) else {
        return false;
    };
    let (east, north) = match area {
        Area::Circle { radius } => (radius, radius),
        Area::Box { width, height } => (width / 2.0, height / 2.0),
    };
    match spot {
        Quirk::GeoUpperEdge => {
            [centre, member].iter().any(|at| at.longitude == 180.0 || at.latitude == MAX_LATITUDE)
        }
        Quirk::GeoBoxRim => {
            let apart = (member.longitude - centre.longitude).abs();
            let along_parallel =
                apart.min(360.0 - apart).to_radians() * RADIUS * member.latitude.to_radians().cos();
            matches!(area, Area::Box { .. }) && along_parallel > east
        }
        Quirk::GeoPastPole => {
            centre.latitude.abs() + (north / RADIUS).to_degrees() > 90.0
                && member.latitude.abs() > 60.0
        }
        Quirk::GeoLargeArea => east.max(north) > 100e3,
        _ => false,
    }
}
