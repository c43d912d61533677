//! Where the camera is when nobody steers it: an overview of the world, or a tour that leads there.

use std::f64::consts::PI;

use farfield_core::glam::{DQuat, DVec2, DVec3, FloatExt, UVec2};
use farfield_core::{Bounds, Camera, Projection};

/// From the middle of a world towards its overview.
const TO_OVERVIEW: DVec3 = DVec3::new(0.35, 0.62, 0.8);

/// The point of the tour that best stands for it: above the roofs, looking back at the centre.
pub(super) const POSTCARD: f64 = 0.68;

/// Where a camera is, and what it looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pose {
    pub(super) eye: DVec3,
    pub(super) target: DVec3,
}

/// The box around what is shown, which sets the scale of every camera move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage(Bounds);

impl Stage {
    pub(super) fn new(bounds: Bounds) -> Self {
        let has_size = bounds.is_valid() && bounds.size().length() > 0.0;
        Self(if has_size { bounds } else { Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE } })
    }

    pub(super) fn radius(&self) -> f64 {
        self.0.size().length() / 2.0
    }

    /// The height of the streets: zero, unless the world lies above or below that.
    pub(super) fn ground(&self) -> f64 {
        if (self.0.min.y..self.0.max.y).contains(&0.0) { 0.0 } else { self.0.min.y }
    }

    pub(super) fn camera(&self, pose: Pose, viewport: UVec2) -> Camera {
        let mut camera = Camera::looking_at(pose.eye, pose.target, viewport);
        if let Projection::Perspective { near, .. } = &mut camera.projection {
            *near = near.min(self.radius() as f32 / 100.0);
        }
        camera
    }

    /// As near as the camera can be with all of the world in the picture.
    pub(super) fn overview(&self, viewport: UVec2) -> Pose {
        let camera = Camera::looking_at(TO_OVERVIEW, DVec3::ZERO, viewport);
        let turn = camera.orientation.as_dquat();
        // A little less than the tangent of half the field of view, to leave a border.
        let slopes = DVec2::new(camera.aspect().into(), 1.0) * 0.53;
        // The eye at which two opposite sides of the view both touch the box.
        let fit = |axis: DVec3, slope: f64| {
            let reach =
                |side: DVec3| (turn * (side + DVec3::Z * slope)).abs().dot(self.0.size()) / 2.0;
            let (one, other) = (reach(axis), reach(-axis));
            ((one - other) / 2.0, (one + other) / (2.0 * slope))
        };
        let distance = fit(DVec3::X, slopes.x).1.max(fit(DVec3::Y, slopes.y).1);
        // Along the axis that has room to spare, the view is narrowed until it touches too.
        let centred = |axis, slope| {
            fit(axis, (0..20).fold(slope, |slope, _| slope * fit(axis, slope).1 / distance)).0
        };
        let target = self.0.centre()
            + turn * DVec3::new(centred(DVec3::X, slopes.x), centred(DVec3::Y, slopes.y), 0.0);
        let (eye, back) = (target + turn * DVec3::Z * distance, turn * DVec3::Z);
        // The camera orbits and zooms to its target, which must not be underground.
        Pose { eye, target: eye - back * (eye.y - self.0.centre().y) / back.y }
    }

    /// The tour, as `progress` goes from 0 to 1: along X through the middle at street level, up
    /// while turning to look back, and away to the overview.
    pub(super) fn tour(&self, progress: f64, viewport: UVec2) -> Pose {
        let phase = |start: f64, end: f64| {
            let share = f64::inverse_lerp(start, end, progress).clamp(0.0, 1.0);
            share * share * (3.0 - 2.0 * share)
        };
        let (centre, reach) = (self.0.centre().with_y(self.ground()), self.radius() / 4.5);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tour_climbs_from_the_street_to_a_view_of_every_corner() {
        let (min, max) = (DVec3::new(5e3, 0.0, -900.0), DVec3::new(7e3, 80.0, 400.0));
        let (stage, portrait) = (Stage::new(Bounds { min, max }), UVec2::new(600, 900));
        assert_eq!(stage.tour(0.0, portrait).eye.y, 4.0);

        assert!((stage.overview(portrait).target.y - 40.0).abs() < 1e-6);
        let camera = stage.camera(stage.tour(1.0, portrait), portrait);
        for corner in [min, max, min.with_x(max.x), max.with_x(min.x)] {
            let seen = camera.orientation.as_dquat().inverse() * (corner - camera.eye);
            let half_height = -seen.z * 30_f64.to_radians().tan();
            assert!(seen.y.abs() < half_height && seen.x.abs() < half_height * 600.0 / 900.0);
        }
    }
}
