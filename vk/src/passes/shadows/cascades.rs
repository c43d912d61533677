//! Fits the sun's shadow maps to slices of the camera's view.
//!
//! Shadows shimmer unless each texel keeps its size and its place on the ground. So a map covers
//! a sphere, which a turn of the camera does not resize; it moves by whole texels; and the slices'
//! ends change only in jumps.

use std::array;

use farfield_core::{Bounds, Camera, Projection};
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Vec4};

use crate::options::RenderOptions;
use crate::passes::records::{CASCADES, FIRST_FACE_VIEW, FrameRecord, VIEW_PLANES, ViewRecord};

/// The share of a slice's length over which it fades into the next.
const FADE: f64 = 0.15;

/// The largest ratio between the last slice's far depth and the depth from which the splits grow
/// geometrically.
const MAX_RANGE: f64 = 256.0;

/// Filtering and the normal offset reach this many texels beyond a slice.
const MARGIN_TEXELS: f64 = 4.0;

/// A cascade that is kept covers this share of its map's side beyond what it shades, where the map
/// has room.
const KEPT_MARGIN: f64 = 1.0 / 16.0;

/// One shadow map's view. Its space has the camera at the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cascade {
    /// The box that the map covers, in the sun's space.
    window: Bounds,
    texel_metres: f64,
    /// The depths from the camera at which the cascade starts and finishes fading out.
    fade: [f64; 2],
    /// The box around everything that the cascade shades, in the sun's space.
    receivers: Bounds,
    /// The box for which the world's shadows are drawn. In a cascade that is kept for later frames,
    /// it reaches beyond `receivers`.
    covered: Bounds,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cascades {
    pub(super) each: [Cascade; CASCADES],
    /// The rotation into the sun's space, whose Z axis points to the sun.
    sun_from_world: DMat3,
}

impl Cascades {
    /// Fits the maps to what a camera sees of `scene`, which must not be empty.
    pub(crate) fn fit(
        camera: &Camera,
        scene: Bounds,
        to_sun: DVec3,
        options: &RenderOptions,
    ) -> Self {
        let (x, y) = to_sun.any_orthonormal_pair();
        let sun_from_world = DMat3::from_cols(x, y, to_sun).transpose();
        let scene = Bounds { min: scene.min - camera.eye, max: scene.max - camera.eye };
        let splits = splits(camera, scene, options.shadow_distance.into());
        let fade = |slice: usize| {
            [splits[slice + 1] - FADE * (splits[slice + 1] - splits[slice]), splits[slice + 1]]
        };
        let each = array::from_fn(|index| {
            let near = index.checked_sub(1).map_or(splits[0], |before| fade(before)[0]);
            let slice = Slice { camera, depths: [near, splits[index + 1]] };
            let (window, texel_metres) = slice.map(scene, sun_from_world, options.shadow_map_size);
            let receivers = slice.receivers(scene, sun_from_world, MARGIN_TEXELS * texel_metres);
            Cascade { window, texel_metres, fade: fade(index), receivers, covered: receivers }
        });
        Self { each, sun_from_world }
    }

    /// Gives a cascade the window that it had when the camera was `travel` from here, if that covers
    /// all that it shades. Returns whether it does.
    pub(super) fn reuse(&mut self, index: usize, earlier: &Cascade, travel: DVec3) -> bool {
        let (cascade, shift) = (&mut self.each[index], self.sun_from_world * travel);
        let [window, covered] = [earlier.window, earlier.covered]
            .map(|it| Bounds { min: it.min - shift, max: it.max - shift });
        let (needed, held) = (overlap(cascade.receivers, cascade.window), overlap(covered, window));
        // The two boxes may share a side, which rounding must not tell apart.
        let slack = 0.25 * cascade.texel_metres;
        let holds = (held.min - slack).cmple(needed.min).all()
            && (held.max + slack).cmpge(needed.max).all();
        let serves = earlier.texel_metres == cascade.texel_metres && (holds || !needed.is_valid());
        if serves {
            (cascade.window, cascade.covered) = (window, covered);
        }
        serves
    }

    /// Gives a cascade a margin, so that it can be [reused](Self::reuse) after the camera has moved.
    pub(super) fn widen(&mut self, index: usize) {
        let Cascade { window, receivers, covered, .. } = &mut self.each[index];
        let margin = KEPT_MARGIN * window.size();
        *covered = Bounds { min: receivers.min - margin, max: receivers.max + margin };
    }

    /// Adds the cascades' views to a frame.
    pub(crate) fn add_views(&self, record: &mut FrameRecord) {
        (record.cascade_count, record.view_count) = (CASCADES as u32, FIRST_FACE_VIEW as u32);
        for (index, cascade) in self.each.iter().enumerate() {
            record.views[1 + index] = ViewRecord {
                clip_from_world: self.clip_from_world(cascade).as_mat4().to_cols_array(),
                planes: self.planes(cascade.receivers).map(Into::into),
                layers: record.main.layers,
            };
            [record.cascade_fades[index], record.cascade_ends[index]] =
                cascade.fade.map(|depth| depth as f32);
            record.cascade_texels[index] = cascade.texel_metres as f32;
        }
    }

    /// Widens the views of the cascades that the frame stores to all that they cover.
    pub(crate) fn widen_stored_views(&self, record: &mut FrameRecord) {
        for index in (0..CASCADES).filter(|index| record.stored_cascades >> index & 1 != 0) {
            record.views[1 + index].planes = self.planes(self.each[index].covered).map(Into::into);
        }
    }

    fn clip_from_world(&self, cascade: &Cascade) -> DMat4 {
        let (centre, half_side) = (cascade.window.centre(), cascade.window.size().x / 2.0);
        let row = |axis| self.sun_from_world.row(axis).extend(-centre[axis]) / half_side;
        DMat4::from_cols(row(0), row(1), (row(2) + DVec4::W) / 2.0, DVec4::W).transpose()
    }

    /// The planes around everything that can cast a shadow into any cascade. `None` if the cascades
    /// shade nothing.
    pub(crate) fn all_casters(&self) -> Option<[Vec4; VIEW_PLANES]> {
        let all =
            self.each.iter().map(|cascade| cascade.covered).fold(Bounds::EMPTY, Bounds::union);
        all.is_valid().then(|| self.planes(all))
    }

    /// The planes around everything that can cast a shadow on `receivers`. The side towards the sun
    /// is left open, because a caster may be any distance in that direction.
    fn planes(&self, receivers: Bounds) -> [Vec4; VIEW_PLANES] {
        if !receivers.is_valid() {
            return [Vec4::NEG_W; VIEW_PLANES];
        }
        let (Bounds { min, max }, axis) = (receivers, |index| self.sun_from_world.row(index));
        let above = |index| axis(index).extend(-min[index]).as_vec4();
        let below = |index| (-axis(index)).extend(max[index]).as_vec4();
        [above(0), below(0), above(1), below(1), above(2), above(2)]
    }
}

/// The depths at which the slices begin and end.
fn splits(camera: &Camera, scene: Bounds, shadow_distance: f64) -> [f64; CASCADES + 1] {
    let share = |split: usize| split as f64 / CASCADES as f64;
    if let Projection::Orthographic { near, far, .. } = camera.projection {
        let (middle, radius) = (scene.centre().dot(camera.forward().as_dvec3()), radius(scene));
        let start = (middle - radius).max(near.into());
        let length = ((middle + radius).min(far.into()) - start).max(1e-3) / (1.0 - FADE);
        return array::from_fn(|split| start + length * share(split));
    }
    let round_up = |metres: f64| metres.log2().ceil().exp2();
    let nearest = scene.distance_to(DVec3::ZERO);
    let farthest = scene.min.abs().max(scene.max.abs()).length().max(1e-3);
    let end = round_up(farthest / (1.0 - FADE)).min(shadow_distance.max(round_up(4.0 * nearest)));
    // At the corner of the view, a point's depth is less than its distance.
    let start = round_up(nearest / half_size(camera, 1.0).extend(1.0).length()) / 2.0;
    let base = start.max(end / MAX_RANGE);
    array::from_fn(|split| if split == 0 { start } else { base * (end / base).powf(share(split)) })
}

/// Half the width and height of the view at a depth.
fn half_size(camera: &Camera, depth: f64) -> DVec2 {
    let half_height = match camera.projection {
        Projection::Perspective { fov_y, .. } => f64::from(fov_y / 2.0).tan() * depth,
        Projection::Orthographic { height, .. } => f64::from(height) / 2.0,
    };
    DVec2::new(camera.aspect().into(), 1.0) * half_height
}

/// It is not valid if the boxes are apart.
fn overlap(a: Bounds, b: Bounds) -> Bounds {
    Bounds { min: a.min.max(b.min), max: a.max.min(b.max) }
}

fn radius(bounds: Bounds) -> f64 {
    (bounds.size().length() / 2.0).max(1e-3)
}

/// The part of a camera's view between two depths.
struct Slice<'a> {
    camera: &'a Camera,
    depths: [f64; 2],
}

impl Slice<'_> {
    /// The centre and radius of the smallest sphere around the slice.
    fn sphere(&self) -> (DVec3, f64) {
        let [near, far] = self.depths;
        let [near_corner, far_corner] =
            self.depths.map(|depth| half_size(self.camera, depth).length_squared());
        let depth = ((near + far + (far_corner - near_corner) / (far - near)) / 2.0).min(far);
        (self.camera.forward().as_dvec3() * depth, ((far - depth).powi(2) + far_corner).sqrt())
    }

    /// The window of a shadow map that covers the slice, and the side of that map's
    /// texels in metres.
    fn map(&self, scene: Bounds, sun_from_world: DMat3, size: u32) -> (Bounds, f64) {
        let (around_slice, around_scene) = (self.sphere(), (scene.centre(), radius(scene)));
        let (centre, radius) =
            if around_slice.1 < around_scene.1 { around_slice } else { around_scene };
        // Rounding keeps the map's size steady when its inputs vary slightly.
        let radius = ((radius.log2() * 16.0).ceil() / 16.0).exp2();
        let texel = 2.0 * radius / (f64::from(size) - 2.0 * (MARGIN_TEXELS + 1.0));
        let anchor = sun_from_world * scene.centre();
        let centre = anchor + ((sun_from_world * centre - anchor) / texel).round() * texel;

        let half_side = texel * f64::from(size) / 2.0;
        (Bounds { min: centre - half_side, max: centre + half_side }, texel)
    }

    /// The box, in the sun's space, around the part of the scene that lies in the slice.
    fn receivers(&self, scene: Bounds, sun_from_world: DMat3, margin: f64) -> Bounds {
        let corners: [DVec3; 8] = array::from_fn(|corner| {
            let sign = |bit: usize| if corner & bit == 0 { -1.0 } else { 1.0 };
            let depth = self.depths[corner / 4];
            let across = half_size(self.camera, depth) * DVec2::new(sign(1), sign(2));
            self.camera.orientation.as_dquat() * across.extend(-depth)
        });
        let overlap = |a: Bounds, b: Bounds| {
            let Bounds { min, max } = overlap(a, b);
            let both = Bounds { min: min - margin, max: max + margin };
            both.is_valid().then_some(both)
        };
        let in_sun = Bounds::around(corners.map(|corner| sun_from_world * corner));
        overlap(Bounds::around(corners), scene)
            .and_then(|held| {
                overlap(held.transformed(glam::DAffine3::from_mat3(sun_from_world)), in_sun)
            })
            .unwrap_or(Bounds::EMPTY)
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;

    const TOWN: Bounds =
        Bounds { min: DVec3::new(-2e3, 0.0, -2e3), max: DVec3::new(2e3, 90.0, 2e3) };

    fn fit(eye: DVec3, target: DVec3) -> Cascades {
        let camera = Camera::looking_at(eye, target, UVec2::new(1600, 900));
        Cascades::fit(
            &camera,
            TOWN,
            DVec3::new(-0.5, 0.7, 0.4).normalize(),
            &RenderOptions::default(),
        )
    }

    #[test]
    fn a_point_keeps_its_place_in_its_texel_as_the_camera_moves_and_turns() {
        let point = DVec3::new(3.3, 0.0, -7.1);
        let within_texel = |eye: DVec3, target| {
            let cascades = fit(eye, target);
            cascades.each.map(|cascade| {
                (cascades.clip_from_world(&cascade).transform_point3(point - eye).truncate()
                    * 1024.0)
                    .fract_gl()
            })
        };
        let first = within_texel(DVec3::new(0.0, 2.0, 0.0), DVec3::NEG_Z);
        let second = within_texel(DVec3::new(1.234, 2.5, -0.77), DVec3::new(40.0, 9.0, 3.0));
        assert!(
            first.iter().zip(second).all(|(a, b)| a.abs_diff_eq(b, 1e-6)),
            "{first:?} {second:?}"
        );
    }

    #[test]
    fn the_ground_in_view_lies_in_the_map_of_its_depth_and_its_casters_are_kept() {
        for eye in
            [DVec3::new(0.0, 2.0, 0.0), DVec3::new(50.0, 300.0, 400.0), DVec3::new(0.0, 5e3, 1.0)]
        {
            let target = DVec3::new(10.0, 0.0, -20.0);
            let (cascades, offset) = (fit(eye, target), target - eye);
            let cascade =
                cascades.each.iter().find(|cascade| offset.length() < cascade.fade[1]).unwrap();
            let clip = cascades.clip_from_world(cascade).transform_point3(offset);
            assert!(clip.abs().max_element() < 1.0 && clip.z > 0.0, "{eye}: {clip}");

            let caster = (offset + cascades.sun_from_world.row(2) * 3e3).as_vec3().extend(1.0);
            assert!(
                cascades.planes(cascade.receivers).iter().all(|plane| plane.dot(caster) >= 0.0),
                "{eye}"
            );
        }
    }
}
