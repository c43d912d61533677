//! The colour of the hills: fields on gentle slopes, then woods, moor and rock.

use farfield_bake::{Image, InputError, Scene};
use farfield_core::glam::{Vec2, Vec3, ivec2, vec2};

use super::Ground;
use super::plan::Distances;
use crate::city::kit::RIVER_WIDTH;
use crate::city::noise::{smooth, white};
use crate::city::texture::rgb;

const FIELDS: [u32; 8] =
    [0x668042, 0x6c8448, 0x72904a, 0x668042, 0x849850, 0xb0a062, 0x6c8448, 0x9c9c52];
pub(crate) const WOODS: u32 = 0x364e2a;
pub(crate) const MOOR: u32 = 0x74784a;
pub(crate) const ROCK: u32 = 0x84807a;
const WATER: u32 = 0x44666c;
const ROAD: u32 = 0x5c5c5c;
const FIELD_SIZE: Vec2 = vec2(190.0, 130.0);

impl Ground {
    pub(in crate::city) fn add_to(&self, scene: &mut Scene) -> Result<(), InputError> {
        self.grid.add_to(scene, paint(self)?)
    }
}

fn paint(ground: &Ground) -> Result<Image, InputError> {
    let side = (ground.grid.cells as u32 * 4).next_power_of_two().min(2048);
    let metres = 2.0 * ground.grid.reach / side as f32;
    ground.grid.paint(side, |at| color(ground, at, metres))
}

/// The sRGB colour of the land at a point, with edges as soft as a `texel` is wide.
fn color(ground: &Ground, at: Vec2, texel: f32) -> Vec3 {
    let height = ground.height(at);
    let Distances { river, road } = ground.plan.distances(at);
    let band = |off: f32, width: f32| ((width / 2.0 - off) / texel + 0.5).clamp(0.0, 1.0);
    let is_basin = at.length() < ground.level_radius();
    let land = if is_basin { rgb(FIELDS[0]) } else { land(ground, at, height) };
    land.lerp(rgb(ROAD), band(road, 9.0) * f32::from(!is_basin))
        .lerp(rgb(WATER), band(river, RIVER_WIDTH - 12.0))
}

fn land(ground: &Ground, at: Vec2, height: f32) -> Vec3 {
    let noise = |metres: f32, salt: u64| smooth(at / metres, ground.seed ^ salt);
    let slope = ground.grid.slope(at, 24.0);
    let (patches, ragged, grain) = (noise(430.0, 31), noise(90.0, 32), noise(11.0, 33));
    let altitude = height / ground.summit() + 0.07 * patches + 0.04 * ragged;

    let wooded = step(0.4, 0.04, slope + 0.8 * altitude + 0.25 * patches + 0.08 * ragged);
    let woods = rgb(WOODS) * (1.0 + 0.2 * grain + 0.1 * ragged);
    let open = rgb(MOOR).lerp(rgb(ROCK), step(1.25, 0.3, slope + altitude + 0.08 * grain));
    field(at + 25.0 * patches, ground.seed)
        .lerp(rgb(FIELDS[0]), 1.0 - step(2.0, 4.0, height))
        .lerp(woods, wooded)
        .lerp(open * (1.0 + 0.04 * grain), step(0.6, 0.1, altitude))
}

/// A ramp from 0 to 1, as `x` crosses a band of width `softness` about `edge`.
pub(crate) fn step(edge: f32, softness: f32, x: f32) -> f32 {
    ((x - edge) / softness + 0.5).clamp(0.0, 1.0)
}

/// A patchwork in staggered rows, with hedges between its fields.
pub(crate) fn field(at: Vec2, seed: u64) -> Vec3 {
    let mut on_grid = Vec2::from_angle(0.35).rotate(at) / FIELD_SIZE;
    on_grid.x += white(ivec2(0, on_grid.y.floor() as i32), seed);
    let crop = FIELDS[(white(on_grid.floor().as_ivec2(), seed) * FIELDS.len() as f32) as usize];
    let to_hedge = ((on_grid - on_grid.round()).abs() * FIELD_SIZE).min_element();
    rgb(crop).lerp(rgb(WOODS), 0.8 * (1.0 - to_hedge / 7.0).max(0.0))
}
