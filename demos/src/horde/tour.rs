//! Where the camera goes: over the ranks, along the front, up the avenue and away.

use farfield_core::glam::{DVec3, Vec2, dvec3};

use crate::viewer::{Framing, Pose};

/// The direction towards the overview camera, which is behind the horde with the town beyond it.
const TO_OVERVIEW: DVec3 = dvec3(-0.92, 0.32, 0.08);

/// Frames a battle that lies within `outline`, and whose front is `line` metres from the origin.
pub(super) fn framing(
    outline: impl Iterator<Item = Vec2>,
    line: f32,
    land: impl Fn(Vec2) -> f32,
) -> Framing {
    let point = |at: Vec2| dvec3(at.x.into(), land(at).into(), at.y.into());
    let skyline = DVec3::Y * 0.66 * f64::from(line);
    let points = outline.map(point).chain([skyline]).collect();
    // Each stop is an eye and a target, with x counted from the front.
    let stops = [
        ([-190.0, 14.0, 50.0], [-90.0, 12.0, 30.0]),
        ([-100.0, 11.0, 55.0], [-30.0, 6.0, 40.0]),
        ([-17.0, 9.0, 72.0], [11.0, 1.0, 25.0]),
        ([-4.0, 9.0, 0.0], [60.0, 2.0, 0.0]),
        ([170.0, 9.0, 0.0], [230.0, 3.0, 0.0]),
        ([-130.0, 80.0, 40.0], [100.0, 20.0, 0.0]),
    ];
    let placed = |at: [f64; 3]| DVec3::from(at) - DVec3::X * f64::from(line);
    let route = stops.map(|(eye, target)| Pose { eye: placed(eye), target: placed(target) });
    Framing::around(points).seen_from(TO_OVERVIEW).with_route(route.into(), 2)
}
