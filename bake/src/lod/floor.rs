//! Keeps gaps from opening between the LODs of modular ground tiles.
//!
//! A level may shrink by its error. Nobody notices that on one house, but between two tiles it is a
//! bright line of sky. So a level that no longer hides its tile's floor gets a quad (a plate)
//! beneath it.

use farfield_core::Bounds;
use glam::{Affine3A, Mat3, Quat, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, Vec4Swizzles};

use super::reference::{ReferenceMesh, on_disc};
use crate::sampling::quasi_random;
use crate::surface::{Appearance, Bvh, Corner, Hit, Level, Ray, Surface};

const RAYS: usize = 512;

/// A tile hides at least this share of its floor.
const MIN_HIDDEN: f32 = 0.98;

/// A tile's floor spans at least this share of its width and length. The rest is overhang.
const MIN_SPAN: f32 = 0.8;

/// Points along the rim lie this share of the floor's side within it.
const INSET: f32 = 0.002;

/// A level is lifted this share of its error off its plate, so that the two do not flicker.
const LIFT_SHARE: f32 = 1.0 / 16.0;

/// The rectangle that a tile stands on.
pub(super) struct Floor {
    /// The corners, counter-clockwise from above.
    points: [Vec3; 4],
    up: Vec3,
    /// Rays from above that the source stops.
    rays: Vec<Ray>,
    /// The mean appearance of the rim. `spot` is the point of the source that comes nearest to that
    /// mean.
    look: Appearance,
    spot: Corner,
}

impl Floor {
    /// Returns `None` unless the source is a tile, which hides a rectangle beneath it and is low at
    /// its rim. `up` is one of the axes.
    pub(super) fn of(reference: &ReferenceMesh, up: Vec3) -> Option<Self> {
        let mesh_from_upright = mesh_from_upright(up);
        let base = base(reference.source, mesh_from_upright.transpose())?;
        let (min, side) = (base.min.as_vec3(), base.size().as_vec3());
        let point = |at: Vec2| mesh_from_upright * (min + Vec3::new(at.x, 0.0, at.y) * side);
        let ray_to = |point: Vec3, back: Vec3| Ray {
            origin: point + back * (2.0 * reference.size),
            direction: -back,
        };

        let mut low_rim = Vec::new();
        for index in 0..RAYS / 8 {
            let is_low = |(_, hit): &(Appearance, Hit)| {
                2.0 * reference.size - hit.distance <= side.xz().min_element() / 4.0
            };
            low_rim.extend(reference.look_along(ray_to(point(on_rim(index)), up)).filter(is_low));
            if index + 1 - low_rim.len() > RAYS / 16 {
                return None;
            }
        }
        let slanted = |index: usize| {
            let square = quasi_random(index);
            let at = if index < RAYS / 4 { on_rim(index) } else { square.xy() };
            ray_to(point(at), on_disc(square.zw(), up) + up * (1.0 - square.z).sqrt())
        };
        let mut rays = Vec::new();
        for index in 0..RAYS {
            rays.extend(Some(slanted(index)).filter(|&ray| reference.is_hit_by(ray)));
            if (index + 1 - rays.len()) as f32 > RAYS as f32 * (1.0 - MIN_HIDDEN) {
                return None;
            }
        }

        let mut sum = Appearance::default();
        low_rim.iter().for_each(|&(look, _)| sum += look);
        let unlike = |look: Appearance| look.contrast_squared(sum.mean());
        let &(_, hit) = low_rim.iter().min_by(|a, b| unlike(a.0).total_cmp(&unlike(b.0)))?;
        let points = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].map(point);
        Some(Self { points, up, rays, look: sum, spot: reference.corner_at(hit) })
    }

    /// A quick test that every tile passes: from above, it is low near most of its footprint's corners
    /// and edges.
    pub(super) fn may_be_under(source: &Surface, bvh: &Bvh, up: Vec3) -> bool {
        let mesh_from_upright = mesh_from_upright(up);
        base(source, mesh_from_upright.transpose()).is_some_and(|base| {
            let (min, side, height) =
                (base.min.as_vec3(), base.size().as_vec3(), 2.0 * source.size());
            let is_low = |&index: &usize| {
                let at = on_rim(index);
                let foot = mesh_from_upright * (min + Vec3::new(at.x, 0.0, at.y) * side);
                let hit = bvh.cast(Ray { origin: foot + up * height, direction: -up }, |_| true);
                hit.is_some_and(|hit| height - hit.distance <= side.xz().min_element() / 4.0)
            };
            (0..16).filter(is_low).count() >= 5
        })
    }

    /// Returns a vector that points up, and whose length is the floor's area.
    pub(super) fn area_vector(&self) -> Vec3 {
        let [a, b, _, d] = self.points;
        (b - a).cross(d - a)
    }

    pub(super) fn is_hidden_by(&self, level: &Surface, reference: &ReferenceMesh) -> bool {
        let bvh = Bvh::new(level);
        self.rays.iter().all(|&ray| reference.stops(level, &bvh, ray))
    }

    /// Adds the floor as a quad beneath a level. The quad is painted if any of the level is.
    pub(super) fn lay_under(&self, level: &mut Level) {
        let lift = level.error * LIFT_SHARE;
        for Corner { position, .. } in &mut level.surface.corners {
            *position += self.up * (lift - (*position - self.points[0]).dot(self.up)).max(0.0);
        }
        level.error += lift;
        let is_painted = level
            .surface
            .material_keys()
            .iter()
            .any(|material_key| material_key.material().is_none());
        let like = if is_painted {
            self.look.corner(Vec3::ZERO, self.look.material_key())
        } else {
            self.spot
        };
        let corners = self.points.map(|position| Corner { position, normal: self.up, ..like });
        let plate = Surface { corners: corners.into(), triangles: vec![[0, 1, 2], [0, 2, 3]] };
        level.surface.append(&plate, Affine3A::IDENTITY);
    }
}

fn mesh_from_upright(up: Vec3) -> Mat3 {
    let turn = Mat3::from_quat(Quat::from_rotation_arc(Vec3::Y, up));
    Mat3::from_cols_array(&turn.to_cols_array().map(f32::round))
}

/// Returns the box around the source's lowest corners, if that box spans the source's footprint.
fn base(source: &Surface, upright_from_mesh: Mat3) -> Option<Bounds> {
    let points =
        source.corners.iter().map(|corner| (upright_from_mesh * corner.position).as_dvec3());
    let all = Bounds::around(points.clone());
    let height = all.min.y + all.size().xz().min_element() / 16.0;
    let low = Bounds::around(points.filter(|point| point.y <= height));
    let spans = low.size().xz().cmpgt(all.size().xz() * f64::from(MIN_SPAN)).all();
    spans.then_some(low)
}

/// A point just inside the edge of the unit square. The first few are its corners.
fn on_rim(index: usize) -> Vec2 {
    let along = if index < 8 { (index / 4) as f32 } else { quasi_random(index).x };
    let at = Vec2::new(along, (index % 2) as f32);
    (if index % 4 < 2 { at } else { at.yx() }).clamp(Vec2::splat(INSET), Vec2::splat(1.0 - INSET))
}
