//! What is seen of a world's ground and the low things on it, from a slant and from all around.

use std::f32::consts::TAU;

use farfield_jobs::Jobs;
use glam::{Vec2, Vec3, Vec4Swizzles};

use super::grid::Grid;
use super::ground::Ground;
use super::tracer::Tracer;
use crate::sampling::quasi_random;
use crate::surface::{Appearance, Owners, Ray};

/// How far a ray runs for each metre that it falls, which puts it 35° beneath the horizon.
pub(super) const RUN_PER_FALL: f32 = 1.43;

/// The number of rays for each square that is one error wide.
const RAYS_PER_SQUARE: usize = 8;

/// The fewest rays in all. They get the mean of a whole world right to within a hundredth or two.
const MIN_RAYS: usize = 4096;

/// What one slanted ray sees.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// The point of the footprint at which the ray meets the ground, or would meet it.
    pub(super) point: Vec2,
    /// The appearance at the hit, with a weight of one, or of zero if the ray met nothing.
    pub(super) look: Appearance,
    /// One on the side of something that stands on the ground, and zero on its top or the ground.
    pub(super) upright: f32,
    pub(super) owner: Owners,
    pub(super) is_ground: bool,
}

/// The objects that a heightfield stands for.
pub(super) struct PaintedObjects {
    /// Whether the heightfield stands for each instance.
    pub(super) includes: Vec<bool>,
    /// How far the tallest of those instances reaches from the ground.
    pub(super) reach: f32,
}

impl PaintedObjects {
    /// Casts enough rays to show details that are `error` wide.
    pub(super) fn samples(
        &self,
        tracer: &Tracer,
        ground: &Ground,
        error: f32,
        jobs: &Jobs,
    ) -> Vec<Sample> {
        let squares =
            Grid::over(ground.sides(), (ground.sides().max_element() / error).ceil() as u32);
        let rays = RAYS_PER_SQUARE.max(MIN_RAYS.div_ceil(squares.cell_count()));
        let fall = self.reach + ground.error + error / 64.0;
        jobs.map(&Vec::from_iter(0..squares.cell_count() * rays), |&index| {
            let square = quasi_random(index);
            let point = squares.point_in(index / rays, square.xy());
            let run = Vec2::from_angle(square.z * TAU) * RUN_PER_FALL;
            let back = Vec3::new(run.x, 1.0, run.y);
            let origin = ground.position(point, ground.height_at(point)) + back * fall;
            let ray = Ray { origin, direction: -back.normalize() };
            let hit = tracer.first_hit(ray, |at| self.includes[at]);
            let owner = hit.map(|hit| tracer.instances[hit.instance].owner).unwrap_or_default();
            let (look, is_ground) =
                (hit.map(|hit| hit.look).unwrap_or_default(), ground.includes(owner));
            let upright =
                if is_ground { 0.0 } else { look.weight - look.normal.y.max(0.0).powi(2) };
            Sample { point, look, upright, owner, is_ground }
        })
    }
}

impl Sample {
    /// The sample's appearance on a face with another normal, made lighter or darker so that a sky
    /// lights both alike.
    pub(super) fn facing(&self, normal: Vec3) -> Appearance {
        let sky = |normal: Vec3| 1.0 + normal.y.max(0.0);
        let own_light = self.look.finish.unlit.max(self.look.finish.lightmapped);
        let gain = own_light + (1.0 - own_light) * sky(self.look.normal) / sky(normal);
        Appearance { color: self.look.color * gain, normal: normal * self.look.weight, ..self.look }
    }

    /// The sample's appearance when it is painted on the ground.
    pub(super) fn flat_look(&self) -> Appearance {
        if self.is_ground { self.look } else { self.facing(Vec3::Y) }
    }
}
