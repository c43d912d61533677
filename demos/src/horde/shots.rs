//! Where the camera goes: over the ranks, along the front, up the avenue and away.

use farfield_core::glam::{DVec3, Vec2, dvec3};

use crate::viewer::{Pose, Stage};

/// From behind the horde, with the town beyond it.
const TO_OVERVIEW: DVec3 = dvec3(-0.85, 0.52, 0.1);

/// For a battle within these points, whose front is `line` metres from the origin.
pub(super) fn stage(
    outline: impl Iterator<Item = Vec2>,
    line: f32,
    land: impl Fn(Vec2) -> f32,
) -> Stage {
    let point = |at: Vec2| dvec3(at.x.into(), land(at).into(), at.y.into());
    let skyline = DVec3::Y * 0.7 * f64::from(line);
    let points = outline.map(point).chain([skyline]).collect();
    // Each is an eye and a target, with x counted from the front.
    let stops = [
        ([-190.0, 7.0, 2.0], [-100.0, 0.0, 25.0]),
        ([-90.0, 8.0, 2.0], [-20.0, 0.0, 30.0]),
        ([-12.0, 7.0, 2.0], [2.0, 0.0, 30.0]),
        ([25.0, 22.0, 40.0], [-20.0, 0.0, 80.0]),
        ([-40.0, 32.0, 150.0], [30.0, 5.0, 60.0]),
        ([-300.0, 120.0, 160.0], [0.0, 0.0, 30.0]),
    ];
    let placed = |at: [f64; 3]| DVec3::from(at) - DVec3::X * f64::from(line);
    let route = stops.map(|(eye, target)| Pose { eye: placed(eye), target: placed(target) });
    Stage::around(points).seen_from(TO_OVERVIEW).with_route(route.into(), 4)
}
