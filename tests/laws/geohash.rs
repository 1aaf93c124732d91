use quickcheck::{Arbitrary, Gen};
use respcheck::structures::geohash::{Area, EARTH_RADIUS, MAX_LATITUDE, Point, Shape};

use crate::check;

/// A point that is often on, or a hair from, an edge of the map or one of its axes.
#[derive(Clone, Copy, Debug)]
struct Place(Point);

fn fraction(g: &mut Gen) -> f64 {
    f64::from(u32::arbitrary(g)) / f64::from(u32::MAX)
}

impl Arbitrary for Place {
    fn arbitrary(g: &mut Gen) -> Self {
        let mut degrees = |limit: f64| {
            let spread = *g.choose(&[0.0, 1e-7, 1e-4, 0.05, 2.0]).unwrap();
            let anchor = *g.choose(&[-1.0, 0.0, 1.0]).unwrap();
            (anchor + spread * (fraction(g) - 0.5)).clamp(-1.0, 1.0) * limit
        };
        Place(Point::new(degrees(180.0), degrees(MAX_LATITUDE)).unwrap())
    }
}

#[test]
fn a_point_reads_back_within_half_a_cell() {
    fn law(Place(point): Place) -> bool {
        let centre = Point::from_geohash(point.geohash());
        centre.distance(point) < 0.34 && centre.geohash() == point.geohash()
    }
    check(law as fn(_) -> _);
}

#[test]
fn distances_obey_the_triangle_inequality() {
    fn law(Place(a): Place, Place(b): Place, Place(c): Place) -> bool {
        // The haversine formula loses about a decimetre between antipodes.
        a.distance(c) <= a.distance(b) + b.distance(c) + 0.5
    }
    check(law as fn(_, _, _) -> _);
}

#[test]
fn an_area_holds_a_point_exactly_when_it_reaches_it() {
    fn law(Place(centre): Place, Place(point): Place) -> bool {
        let hash = point.geohash();
        let point = Point::from_geohash(hash);
        let abreast = Point::new(centre.longitude(), point.latitude()).unwrap();
        let radius = centre.distance(point);
        let width = 2.0 * point.distance(abreast);
        let height = 2.0 * (point.latitude() - centre.latitude()).abs().to_radians() * EARTH_RADIUS;
        let finds = |shape| {
            let area = Area::new(centre, shape);
            let cover = area.cover();
            assert!(cover.is_sorted_by(|a, b| a.end < b.start));
            cover.iter().any(|range| range.contains(&hash)) && area.distance_to(hash).is_some()
        };
        finds(Shape::Circle { radius })
            && finds(Shape::Box { width, height })
            && (radius == 0.0 || !finds(Shape::Circle { radius: radius * 0.999 }))
            && (width == 0.0 || !finds(Shape::Box { width: width * 0.999, height }))
            && (height == 0.0 || !finds(Shape::Box { width, height: height * 0.999 }))
    }
    check(law as fn(_, _) -> _);
}
