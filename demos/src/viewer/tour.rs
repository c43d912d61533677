//! Where the camera is when nobody steers it: an overview of the world, or a tour that leads there.

use std::f64::consts::PI;

use farfield_core::glam::{DQuat, DVec2, DVec3, FloatExt, UVec2};
use farfield_core::{Bounds, Camera, Projection};

/// The default direction from the middle of a world towards its overview camera.
const TO_OVERVIEW: DVec3 = DVec3::new(0.35, 0.62, 0.8);

/// The point of the tour that is shown when only one frame is drawn: above the roofs, looking back
/// at the centre.
const STILL_FRAME: f64 = 0.68;

/// Where a camera is, and what it looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub eye: DVec3,
    pub target: DVec3,
}

/// The box around what is shown, which sets the scale of every camera move.
#[derive(Clone, Debug)]
pub(crate) struct Framing {
    bounds: Bounds,
    /// What the overview must hold.
    points: Vec<DVec3>,
    to_overview: DVec3,
    /// The stops of a custom tour. If there are none, the default tour is flown.
    route: Vec<Pose>,
    still_frame: f64,
}

impl Framing {
    pub(crate) fn new(bounds: Bounds) -> Self {
        let has_size = bounds.is_valid() && bounds.size().length() > 0.0;
        let bounds =
            if has_size { bounds } else { Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE } };
        let corner = |at: u8| {
            DVec3::select([1, 2, 4].map(|bit| at & bit != 0).into(), bounds.max, bounds.min)
        };
        let points = (0..8).map(corner).collect();
        Self {
            bounds,
            points,
            to_overview: TO_OVERVIEW,
            route: Vec::new(),
            still_frame: STILL_FRAME,
        }
    }

    /// Frames something that fills only part of its box. At least two of the points must be
    /// distinct.
    pub(crate) fn around(points: Vec<DVec3>) -> Self {
        let framing = Self::new(Bounds::around(points.iter().copied()));
        Self { points, ..framing }
    }

    /// Sets the direction from the middle towards the overview camera, which must point upwards.
    pub(crate) fn seen_from(self, to_overview: DVec3) -> Self {
        Self { to_overview, ..self }
    }

    /// Sets a tour through these stops and on to the overview. The stop with the index
    /// `still_frame` is shown when only one frame is drawn.
    pub(crate) fn with_route(self, route: Vec<Pose>, still_frame: usize) -> Self {
        Self { still_frame: still_frame as f64 / route.len().max(1) as f64, route, ..self }
    }

    pub(super) fn still_frame(&self) -> f64 {
        self.still_frame
    }

    pub(super) fn radius(&self) -> f64 {
        self.bounds.size().length() / 2.0
    }

    /// The height of the streets: zero, unless the world lies above or below that.
    pub(super) fn ground(&self) -> f64 {
        if (self.bounds.min.y..self.bounds.max.y).contains(&0.0) { 0.0 } else { self.bounds.min.y }
    }

    pub(crate) fn camera(&self, pose: Pose, viewport: UVec2) -> Camera {
        let mut camera = Camera::looking_at(pose.eye, pose.target, viewport);
        if let Projection::Perspective { near, .. } = &mut camera.projection {
            *near = near.min(self.radius() as f32 / 100.0);
        }
        camera
    }

    /// The nearest pose from which all of the world is in the picture.
    pub(super) fn overview(&self, viewport: UVec2) -> Pose {
        let camera = Camera::looking_at(self.to_overview, DVec3::ZERO, viewport);
        let turn = camera.orientation.as_dquat();
        // A little less than the tangent of half the field of view, to leave a border.
        let slopes = DVec2::new(camera.aspect().into(), 1.0) * 0.53;
        // The eye at which two opposite sides of the view both touch the points.
        let fit = |axis: DVec3, slope: f64| {
            let reach = |side: DVec3| {
                let (normal, centre) = (turn * (side + DVec3::Z * slope), self.bounds.centre());
                self.points.iter().map(|point| normal.dot(point - centre)).fold(f64::MIN, f64::max)
            };
            let (one, other) = (reach(axis), reach(-axis));
            ((one - other) / 2.0, (one + other) / (2.0 * slope))
        };
        let distance = fit(DVec3::X, slopes.x).1.max(fit(DVec3::Y, slopes.y).1);
        // Along the axis that has room to spare, the view is narrowed until it touches too.
        let centred = |axis, slope| {
            fit(axis, (0..20).fold(slope, |slope, _| slope * fit(axis, slope).1 / distance)).0
        };
        let target = self.bounds.centre()
            + turn * DVec3::new(centred(DVec3::X, slopes.x), centred(DVec3::Y, slopes.y), 0.0);
        let (eye, back) = (target + turn * DVec3::Z * distance, turn * DVec3::Z);
        // The camera orbits and zooms to its target, which must not be underground.
        Pose { eye, target: eye - back * (eye.y - self.bounds.centre().y) / back.y }
    }

    /// The tour, as `progress` goes from 0 to 1.
    pub(crate) fn tour(&self, progress: f64, viewport: UVec2) -> Pose {
        if self.route.is_empty() {
            return self.street_tour(progress, viewport);
        }
        let (place, overview) = (progress * self.route.len() as f64, self.overview(viewport));
        let stops = [-1.0, 0.0, 1.0, 2.0]
            .map(|ahead| *self.route.get((place + ahead) as usize).unwrap_or(&overview));
        Pose {
            eye: spline(stops.map(|stop| stop.eye), place.fract()),
            target: spline(stops.map(|stop| stop.target), place.fract()),
        }
    }

    /// The default tour: along X through the middle at street level, up while turning to look back,
    /// and away to the overview.
    fn street_tour(&self, progress: f64, viewport: UVec2) -> Pose {
        let phase = |start: f64, end: f64| {
            let share = f64::inverse_lerp(start, end, progress).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        };
        let (centre, reach) = (self.bounds.centre().with_y(self.ground()), self.radius() / 4.5);
        let (street, roofs) = (f64::min(4.0, reach / 4.0), reach / 3.5);
        let along = reach * f64::lerp(0.6, -1.0, (progress / 0.7).min(1.0));
        let eye = centre + DVec3::new(along, street * (roofs / street).powf(phase(0.25, 0.7)), 0.0);
        let ahead = DQuat::from_rotation_y(PI * 0.97 * phase(0.4, 0.68)) * DVec3::NEG_X * reach;
        let target = (eye + ahead).with_y(f64::lerp(centre.y + street, eye.y, 0.3));

        let (overview, away) = (self.overview(viewport), phase(0.66, 1.0));
        Pose {
            eye: eye.lerp(overview.eye, away * away),
            target: target.lerp(overview.target, away),
        }
    }
}

/// A cubic between the middle two points. Its slopes are harmonic means, so that it never overshoots:
/// a camera that is about to climb steeply does not dip into the ground first.
fn spline([before, from, to, after]: [DVec3; 4], share: f64) -> DVec3 {
    let slope = |into: DVec3, out: DVec3| {
        DVec3::select((into * out).cmpgt(DVec3::ZERO), 2.0 * into * out / (into + out), DVec3::ZERO)
    };
    let (leaving, arriving) = (slope(from - before, to - from), slope(to - from, after - to));
    from.lerp(to, share * share * (3.0 - 2.0 * share))
        + (leaving * (1.0 - share) - arriving * share) * share * (1.0 - share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_passes_its_stops_never_dips_beneath_them_and_ends_at_the_overview() {
        let stop = |x, y| Pose { eye: DVec3::new(x, y, 0.0), target: DVec3::NEG_Z };
        let route = vec![stop(0.0, 3.0), stop(10.0, 2.0), stop(20.0, 2.0), stop(30.0, 300.0)];
        let bounds = Bounds { min: DVec3::splat(-500.0), max: DVec3::splat(500.0) };
        let (framing, size) = (Framing::new(bounds).with_route(route, 1), UVec2::new(160, 90));
        assert_eq!(framing.tour(framing.still_frame(), size), stop(10.0, 2.0));
        assert_eq!(framing.tour(1.0, size), framing.overview(size));
        assert!((0..100).all(|at| framing.tour(f64::from(at) / 100.0, size).eye.y > 1.999));
    }

    #[test]
    fn the_tour_climbs_from_the_street_to_a_view_of_every_corner() {
        let (min, max) = (DVec3::new(5e3, 0.0, -900.0), DVec3::new(7e3, 80.0, 400.0));
        let (framing, portrait) = (Framing::new(Bounds { min, max }), UVec2::new(600, 900));
        assert_eq!(framing.tour(0.0, portrait).eye.y, 4.0);

        assert!((framing.overview(portrait).target.y - 40.0).abs() < 1e-6);
        let camera = framing.camera(framing.tour(1.0, portrait), portrait);
        for corner in [min, max, min.with_x(max.x), max.with_x(min.x)] {
            let seen = camera.orientation.as_dquat().inverse() * (corner - camera.eye);
            let half_height = -seen.z * 30_f64.to_radians().tan();
            assert!(seen.y.abs() < half_height && seen.x.abs() < half_height * 600.0 / 900.0);
        }
    }
}
