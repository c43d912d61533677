//! The broad shape of the continent: its coast, ranges, forests and kinds of farming.
//!
//! Points are (x, z) in tiles, and the capital is at the origin. The shape is the same at any size.

use farfield_core::glam::{Vec2, vec2};

use crate::city::layout::HeightGrid;
use crate::city::noise::smooth;

const SEED: u64 = 1;

/// The positions of the capital, the bay and the ranges are in halves of the map's side, from its
/// middle.
const CAPITAL: Vec2 = vec2(0.06, 0.24);
const BAY: Vec2 = vec2(0.2, 0.4);
const RANGES: [&[Vec2]; 3] = [
    &[
        vec2(-0.42, 0.36),
        vec2(-0.33, 0.14),
        vec2(-0.16, -0.03),
        vec2(0.08, -0.08),
        vec2(0.2, -0.24),
    ],
    &[vec2(-0.62, -0.16), vec2(-0.45, -0.33), vec2(-0.25, -0.38)],
    &[vec2(0.52, -0.1), vec2(0.58, 0.05)],
];

pub(super) struct Map {
    /// Half the map's side, in tiles.
    pub reach: i32,
    pub middle: Vec2,
    /// The elevation, relative to the map's middle.
    elevation: HeightGrid,
}

impl Map {
    pub(super) fn new(tiles: u32) -> Self {
        let reach = tiles as i32 / 2;
        let middle = (-CAPITAL * reach as f32).round();
        let cells = (8 * reach).clamp(128, 640);
        // However small the land is, it has room for its capital.
        let least = |at: Vec2| 0.3 * (3.0 - (at + middle).length());
        let elevation =
            HeightGrid::new(reach as f32, cells, |at| elevation(at / reach as f32).max(least(at)));
        Self { reach, middle, elevation }
    }

    /// How far inland a point is: above zero on land, and about 1 far from the sea.
    pub(super) fn inland(&self, at: Vec2) -> f32 {
        self.elevation.height(at - self.middle)
    }

    /// How far the nearest range of mountains is, in halves of the map's side.
    pub(super) fn distance_to_ranges(&self, at: Vec2) -> f32 {
        let at = self.on_map(at);
        let off = |line: &[Vec2]| {
            let (from, to) = (line[0], line[1]);
            let share = ((at - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            at.distance(from.lerp(to, share))
        };
        let nearest =
            RANGES.iter().flat_map(|range| range.windows(2)).map(off).fold(f32::MAX, f32::min);
        nearest + 0.035 * smooth(at * 9.0, SEED ^ 2)
    }

    /// How wooded a point is: above zero in forests.
    pub(super) fn forest(&self, at: Vec2) -> f32 {
        let foothills = 0.55 * (-(self.distance_to_ranges(at) / 0.16).powi(2)).exp();
        let clearing = 0.9 * (-(self.on_map(at) - CAPITAL).length_squared() / 0.016).exp();
        layered(self.on_map(at) * 6.0, 4, 0.8, SEED ^ 3) + foothills - clearing - 0.1
    }

    /// How dry a point is: from about -1 for pasture to 1 for ploughland.
    pub(super) fn dryness(&self, at: Vec2) -> f32 {
        layered(self.on_map(at) * 4.0, 3, 0.5, SEED ^ 4) - 0.5 * self.forest(at)
    }

    fn on_map(&self, at: Vec2) -> Vec2 {
        (at - self.middle) / self.reach as f32
    }
}

/// The land's elevation at a point, which is given in halves of the map's side from its middle.
fn elevation(at: Vec2) -> f32 {
    let near = |place: Vec2, radius: f32| (-at.distance_squared(place) / radius.powi(2)).exp();
    let warp = vec2(smooth(at * 2.3, SEED ^ 5), smooth(at * 2.3, SEED ^ 6)) * 0.13;
    let body = 1.0 - ((at + warp) / vec2(0.86, 0.66)).length_squared();
    let shaped = body.min(0.7) + 0.75 * layered(at * 3.6, 7, 0.58, SEED);
    let open_sea = 60.0 * (at.abs().max_element() - 0.8).max(0.0).powi(2);
    shaped + 0.6 * near(CAPITAL, 0.08) - 1.3 * near(BAY + warp / 3.0, 0.12) - open_sea
}

/// Octaves of noise, each `gain` times as strong as the last. It is mostly within ±1.
fn layered(mut at: Vec2, octaves: u64, gain: f32, seed: u64) -> f32 {
    let (mut sum, mut weight) = (0.0, 0.7);
    for octave in 0..octaves {
        // Turning each octave hides the noise's lattice.
        at = Vec2::from_angle(0.6).rotate(at) + 0.3;
        sum += weight * smooth(at, seed ^ (octave << 8));
        (at, weight) = (at * 2.0, weight * gain);
    }
    sum
}
