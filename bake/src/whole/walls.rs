//! A few long walls that stand for the sides of all the low things in a cell of a heightfield.
//!
//! From low down, a town is all house fronts and a forest hides its floor. Paint alone looks the
//! same from every side, and would show as a ring towards the horizon.

use std::f32::consts::FRAC_2_PI;

use glam::{Vec2, Vec3};

use super::samples::{RUN_PER_FALL, Sample};
use crate::sampling::quasi_random;
use crate::surface::{Appearance, Corner, Owners, Surface};

/// A cell may have one wall along each axis for each so many squared errors of its area.
const SQUARES_PER_WALL: f32 = 12.0;
const MAX_WALLS: f32 = 4.0;

/// Sides that stop a smaller share of the rays are left to the paint.
const MIN_UPRIGHT_SHARE: f32 = 0.04;

/// Walls hide at most this share of a cell from the samples' slanted rays, so that some of it is
/// left to paint.
const MAX_HIDDEN_SHARE: f32 = 0.8;

/// From far off only the walls' upper edges show, where a town would show roofs too. So this share of
/// an edge's colour is that of the things' tops.
const TOP_SHARE: f32 = 0.55;

#[derive(Default)]
pub(super) struct Walls {
    /// The number of walls along each of X and Z.
    count: usize,
    height: f32,
    /// The share of the sampled sides that the walls stand for. `top_share` is that of the sampled
    /// tops.
    side_share: f32,
    top_share: f32,
    /// The appearance of the walls that face along X, and of those that face along Z.
    looks: [Appearance; 2],
    /// The appearance of the objects' tops, as lit on a wall that faces along X, and along Z.
    tops: [Appearance; 2],
    owners: Owners,
}

/// The space that a cell's walls have, in metres.
#[derive(Clone, Copy)]
pub(super) struct WallSpace {
    pub(super) sides: Vec2,
    pub(super) height: f32,
    pub(super) error: f32,
}

impl Walls {
    /// Makes enough walls to stop as many rays as the sides of objects stopped, or as many walls as
    /// there is room for.
    pub(super) fn new(samples: &[&Sample], room: WallSpace) -> Self {
        let upright =
            samples.iter().map(|it| it.upright).sum::<f32>() / samples.len().max(1) as f32;
        let most =
            ((room.sides / room.error).element_product() / SQUARES_PER_WALL).floor().min(MAX_WALLS);
        if upright < MIN_UPRIGHT_SHARE || most == 0.0 || room.height <= 0.0 {
            return Self::default();
        }
        // This is the share of rays from all around that one wall stops, for each metre of its
        // height.
        let stopped_per_metre = RUN_PER_FALL * FRAC_2_PI * room.sides.recip().element_sum() / 2.0;
        let wanted_metres =
            (1.0 - (1.0 - upright.min(MAX_HIDDEN_SHARE)).sqrt()) / stopped_per_metre;
        let count = (wanted_metres / room.height).ceil().min(most);
        let height = (wanted_metres / count).min(room.height);
        let stopped = 1.0 - (1.0 - count * height * stopped_per_metre).powi(2);
        let tops = samples.iter().filter(|it| !it.is_ground).map(|it| it.look.weight - it.upright);
        let tops = tops.sum::<f32>() / samples.len() as f32;
        // The tops' colour fades out from the upper edge to the foot.
        let stopped_as_tops = if tops > 0.0 { stopped * TOP_SHARE / 2.0 } else { 0.0 };

        let mut walls = Self {
            count: count as usize,
            height,
            side_share: ((stopped - stopped_as_tops) / upright).min(1.0),
            top_share: (stopped_as_tops / tops.max(f32::MIN_POSITIVE)).min(1.0),
            ..Self::default()
        };
        for sample in samples.iter().filter(|sample| sample.upright > 0.0) {
            for (look, normal) in walls.looks.iter_mut().zip([Vec3::X, Vec3::Z]) {
                *look += sample.facing(normal) * sample.upright;
            }
            walls.owners = walls.owners.union(sample.owner);
        }
        for sample in samples.iter().filter(|sample| !sample.is_ground) {
            for (top, normal) in walls.tops.iter_mut().zip([Vec3::X, Vec3::Z]) {
                *top += sample.facing(normal) * (1.0 - sample.upright);
            }
        }
        walls
    }

    /// The share of a sample that the walls stand for. The rest is left to the paint.
    pub(super) fn share_of(&self, sample: &Sample) -> f32 {
        let top = if sample.is_ground { 0.0 } else { sample.look.weight - sample.upright };
        sample.upright * self.side_share + top * self.top_share
    }

    /// Adds the walls' quads to a surface. `foot` gives the position on the heightfield at a
    /// fraction of the cell's sides.
    pub(super) fn add_to(&self, surface: &mut Surface, seed: usize, foot: impl Fn(Vec2) -> Vec3) {
        for index in 0..self.count {
            // The walls are jittered, because even spacing would make moiré patterns.
            let jitter = quasi_random(seed * MAX_WALLS as usize + index);
            let [x, z] =
                [jitter.z, jitter.w].map(|jitter| (index as f32 + jitter) / self.count as f32);
            let ends =
                [[Vec2::new(x, 1.0), Vec2::new(x, 0.0)], [Vec2::new(0.0, z), Vec2::new(1.0, z)]];
            for ((look, top), ends) in self.looks.into_iter().zip(self.tops).zip(ends) {
                let mut edge = look.mean() * (1.0 - TOP_SHARE);
                edge += top.mean() * TOP_SHARE;
                let ([left, right], up) = (ends.map(&foot), Vec3::Y * self.height);
                let corners = [(left, look), (right, look), (right + up, edge), (left + up, edge)];
                surface.add_quad(corners.map(|(position, own)| Corner {
                    owners: self.owners,
                    ..own.corner(position, look.material_key().double_sided())
                }));
            }
        }
    }
}
