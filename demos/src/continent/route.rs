//! The tour: along the capital's avenue, over its roofs, and up to the whole land.

use farfield_core::glam::{DVec3, dvec3};

use super::layout::{Layout, square};
use crate::viewer::{Framing, Pose};

/// The stop of the tour that is shown when only one frame is drawn.
const STILL_FRAME: usize = 5;

pub(super) fn framing(layout: &Layout) -> Framing {
    let tile = f64::from(layout.size.tile_metres);
    let width = tile * f64::from(layout.size.tiles);
    let stop = |eye, target| Pose { eye, target };
    // Until it is above the towers, the camera stays over the avenue.
    let over_avenue = |x: f64, y: f64| dvec3(x * tile, y, 0.0);
    let mut route = vec![
        stop(over_avenue(0.36, 4.0), over_avenue(0.0, 25.0)),
        stop(over_avenue(0.2, 4.0), over_avenue(-0.16, 25.0)),
        stop(over_avenue(0.03, 9.0), over_avenue(-0.3, 20.0)),
        stop(over_avenue(-0.2, 60.0), dvec3(-0.4 * tile, 35.0, -0.2 * tile)),
        stop(dvec3(-0.5 * tile, 190.0, 0.12 * tile), dvec3(-0.1 * tile, 70.0, -0.2 * tile)),
        stop(dvec3(-0.1 * tile, 420.0, 0.75 * tile), dvec3(-0.1 * tile, 120.0, -0.25 * tile)),
    ];
    // Each stop is higher by the same factor, so that the climb looks steady.
    let climb = |share: f64| 420.0 * (0.5 * width / 420.0).powf(share);
    route.extend([0.2, 0.4, 0.6, 0.8].map(|share| {
        let height = climb(share);
        let eye = dvec3(0.25 * height, height, 0.5 * tile + (2.2 - 1.3 * share) * height);
        stop(eye, dvec3(-0.15 * height, 0.0, -(0.8 - 0.6 * share) * height))
    }));
    Framing::around(coast(layout)).seen_from(dvec3(0.1, 1.0, 0.62)).with_route(route, STILL_FRAME)
}

/// Points all over the land, and one as high as its hills.
fn coast(layout: &Layout) -> Vec<DVec3> {
    const STEPS: i32 = 32;
    let (map, tile) = (&layout.map, f64::from(layout.size.tile_metres));
    let points =
        square(STEPS).map(|step| map.middle + step.as_vec2() * map.reach as f32 / STEPS as f32);
    let land = points.filter(|&at| map.inland(at) > -0.1);
    land.map(|at| dvec3(at.x.into(), 0.0, at.y.into()) * tile).chain([DVec3::Y * tile]).collect()
}
