//! The terrain: a basin for the town and its fields, and hills around it.
//!
//! The basin's floor lies well below the tiles, so that it never flickers through them or fills the
//! river. Its rim rises through the outermost tiles at a clear angle, which leaves no seam to crack.

use std::ops::Range;

use farfield_core::Bounds;
use farfield_core::glam::{DVec3, FloatExt, Vec2};

use super::height_grid::{CHUNK_CELLS, HeightGrid};
use super::plan::{Distances, Plan};
use crate::city::noise::{ridges, smooth};

/// The least width of level fields around the town, in metres.
const FIELDS: f32 = 400.0;
/// The foot of the hills wanders by up to this many metres.
const BAYS: f32 = 260.0;
/// The slope of the basin's side and of the valleys.
const FOOT_SLOPE: f32 = 0.07;
const BASIN_DEPTH: f32 = 24.0;
/// The width of the hills, as a multiple of the distance that the tiles reach from the origin.
const HILLS: f32 = 1.3;
const SAMPLE_METRES: f32 = 32.0;
const MAX_CELLS: i32 = 512;

/// The lie of the land. Points are (x, z), in metres.
pub struct Ground {
    pub(super) plan: Plan,
    pub(super) seed: u64,
    town_radius: f32,
    level_radius: f32,
    pub(super) grid: HeightGrid,
}

impl Ground {
    pub(super) fn around(plan: Plan, seed: u64) -> Self {
        let (town_radius, tiled) = (plan.town_reach(), plan.tiled_reach());
        let level_radius = f32::max(town_radius + FIELDS, tiled - BAYS);
        let reach = tiled * (1.0 + HILLS);
        let chunks = (2.0 * reach / SAMPLE_METRES) as i32 / CHUNK_CELLS;
        let cells = (chunks * CHUNK_CELLS).min(MAX_CELLS);
        let grid = HeightGrid::new(reach, cells, |_| 0.0);
        let spacing = grid.spacing();
        let mut ground = Self { plan, seed, town_radius, level_radius, grid };
        // The foot of the hills keeps some cells' distance from both limits, since the mesh is
        // straight between samples.
        let foot = level_radius + spacing / 2.0..tiled - 2.0 * spacing;
        ground.grid = HeightGrid::new(reach, cells, |at| ground.terrain_height(at, &foot));
        ground
    }

    /// The distance from the origin to the farthest block of the town.
    pub fn town_radius(&self) -> f32 {
        self.town_radius
    }

    /// The radius within which the [`height`](Self::height) is zero. It reaches at least 400 m
    /// beyond the town.
    pub fn level_radius(&self) -> f32 {
        self.level_radius
    }

    /// The box around the level part, from the roads to above the roofs.
    pub fn basin(&self) -> Bounds {
        let corner = DVec3::new(1.0, 0.1, 1.0) * f64::from(self.level_radius);
        Bounds { min: -corner.with_y(0.0), max: corner }
    }

    /// The y of the hills' finest mesh, or else zero, which is the level of the roads and bridges.
    /// Pavements and fields are a kerb higher, and the river is lower.
    pub fn height(&self, at: Vec2) -> f32 {
        self.grid.height(at).max(0.0)
    }

    /// Raises the basin's floor to just under the roads, for a town that is too small to tile it.
    pub(in crate::city) fn fill_basin(&mut self) {
        self.grid.heights.iter_mut().for_each(|height| *height = height.max(-0.2));
    }

    /// The height of the highest summits.
    pub(super) fn summit(&self) -> f32 {
        (0.13 * self.grid.reach).min(1100.0)
    }

    /// The terrain's height at a point. The foot of the hills wanders within `foot`, a range of
    /// distances from the middle.
    fn terrain_height(&self, at: Vec2, foot: &Range<f32>) -> f32 {
        let Range { start: nearest, end: farthest } = *foot;
        let noise = |metres: f32, salt: u64| smooth(at / metres, self.seed ^ salt);
        // Distance is measured to a square with round corners, which buries few of the tiles.
        let out = (at * at).length().sqrt();
        let beyond = out - nearest.lerp(farthest.max(nearest), 0.5 + 0.5 * noise(380.0, 11));
        if beyond < 0.0 {
            return (beyond * FOOT_SLOPE).max(-BASIN_DEPTH);
        }
        let Distances { river, road } = self.plan.distances(at);
        let width = self.grid.reach - nearest;
        let valley = (river - 30.0).min(road + 0.08 * width + 0.1 * beyond) / (0.3 * width);
        let rise = (beyond / (0.7 * width)).min(1.0) * valley.clamp(0.0, 1.0).powf(1.3);
        let warp = Vec2::new(noise(0.3 * width, 12), noise(0.3 * width, 13)) * 0.3;
        let ridges = ridges(at / (6.0 * self.summit()).min(0.55 * width) + warp, self.seed);
        FOOT_SLOPE * beyond.min(200.0 + 0.2 * beyond) + self.summit() * rise * ridges
    }
}
