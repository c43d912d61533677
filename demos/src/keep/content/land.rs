//! The valley's ground, its river, and where its trees stand.

use std::f64::consts::TAU;

use farfield_bake::{Heightmap, Image, InputError, Scene, TerrainLayer, TerrainOptions, WeightMap};
use farfield_core::glam::{DVec3, IVec2, Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use fastrand::Rng;

use super::{BANNER, CAMP, GATE, LAIRS, LONE_TREE};
use crate::city::noise::{self, RandomChoice};
use crate::city::rgb;
use crate::city::shape::{Shape, Vertex};
use crate::city::surface::Surface;

/// The side of the square of land, in metres.
pub(in crate::keep) const LAND_SIDE: f64 = 256.0;
pub(in crate::keep) const WATER_LEVEL: f64 = -0.9;

/// The distance from the middle of the river to the top of its banks.
const BANKS: f32 = 9.0;

/// The point with this index in a square grid over the land, in rows from north to south.
fn grid_point(index: u32, side: u32) -> Vec2 {
    (vec2((index % side) as f32, (index / side) as f32) / (side - 1) as f32 - 0.5)
        * LAND_SIDE as f32
}

/// Goes smoothly from 0 at `from` to 1 at `to`.
fn ramp(value: f32, from: f32, to: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn distance(at: Vec2, to: DVec3) -> f32 {
    at.distance(to.xz().as_vec2())
}

/// The Z of the middle of the river, which is straight under the bridge.
fn river_middle(x: f32) -> f32 {
    6.0 * (x / 21.0).sin() * ramp(x.abs(), 0.0, 30.0)
}

fn river_distance(at: Vec2) -> f32 {
    (at.y - river_middle(at.x)).abs()
}

fn road_distance(at: Vec2) -> f32 {
    let (camp, banner) = (CAMP.xz().as_vec2(), BANNER.xz().as_vec2());
    let stops = [camp, vec2(-6.0, 22.0), vec2(0.0, 15.0), banner];
    let to_leg = |leg: &[Vec2]| {
        let (way, from) = (leg[1] - leg[0], at - leg[0]);
        from.distance(way * (from.dot(way) / way.length_squared()).clamp(0.0, 1.0))
    };
    stops.windows(2).map(to_leg).fold(f32::MAX, f32::min)
}

fn height(at: Vec2) -> f32 {
    let to_buildings =
        (road_distance(at).min(distance(at, CAMP) - 9.0)).min(distance(at, BANNER) - 20.0);
    let meadows = (0.9 + 1.1 * noise::smooth(at / 19.0, 1)) * ramp(to_buildings, 3.0, 16.0);
    let rim =
        ramp((at + vec2(0.0, 8.0)).length(), 62.0, 120.0) * ramp(river_distance(at), 8.0, 45.0);
    let hills = rim * (10.0 + 30.0 * noise::ridges(at / 70.0, 2));
    let bank = ramp(river_distance(at), 2.5, BANKS);
    (meadows + hills) * bank - 2.4 * (1.0 - bank)
}

pub(super) fn add_terrain(scene: &mut Scene) -> Result<(), InputError> {
    const SAMPLES: u32 = 129;
    let heights = (0..SAMPLES * SAMPLES).map(|index| height(grid_point(index, SAMPLES)));
    let heightmap = Heightmap::new(SAMPLES as usize, SAMPLES as usize, heights.collect())?;

    let ragged = |at: Vec2| 0.7 * noise::smooth(at / 2.5, 3);
    let trodden =
        |at| road_distance(at).min(distance(at, CAMP) - 4.0).min(distance(at, BANNER) - 8.0);
    let road = |at| ramp(trodden(at) + ragged(at), 3.0, 1.2);
    let shingle = |at| ramp(river_distance(at) + ragged(at), 8.6, 7.0);
    let slope =
        |at| vec2(height(at + Vec2::X), height(at + Vec2::Y)).distance(Vec2::splat(height(at)));
    let rock = |at: Vec2| if at.length() > 60.0 { ramp(slope(at), 0.65, 1.0) } else { 0.0 };
    let hay = |at: Vec2| 0.8 * ramp(noise::smooth(at / 14.0, 4) + 0.3 * ragged(at), -0.1, 0.9);
    let hay = |at| hay(at) * (1.0 - road(at).max(shingle(at)));

    let mut options = TerrainOptions::default();
    options.sample_metres = Some(LAND_SIDE / f64::from(SAMPLES - 1));
    options.layers = vec![
        TerrainLayer::new(mottled([0x44682c, 0x76984a])?, 5.0),
        layer([0x6c8038, 0xa4a85c], 6.0, 96, hay)?,
        layer([0x7c6444, 0xb09870], 4.0, 256, road)?,
        layer([0x787058, 0xc0b898], 3.0, 192, shingle)?,
        layer([0x585850, 0x989488], 11.0, 96, rock)?,
    ];
    scene.add_terrain(&heightmap, &options).map(drop)
}

/// A layer whose weight map has `side` samples each way.
fn layer(
    colors: [u32; 2],
    tile_metres: f32,
    side: u32,
    weight: impl Fn(Vec2) -> f32,
) -> Result<TerrainLayer, InputError> {
    let weights = (0..side * side).map(|index| (255.0 * weight(grid_point(index, side))) as u8);
    let mut layer = TerrainLayer::new(mottled(colors)?, tile_metres);
    layer.weights = Some(WeightMap::new(side, side, weights.collect())?);
    Ok(layer)
}

/// A tile of noise between a dark and a light colour.
fn mottled([dark, light]: [u32; 2]) -> Result<Image, InputError> {
    const SIDE: u32 = 128;
    let texel = |index: u32| {
        let at = vec2((index % SIDE) as f32, (index / SIDE) as f32) / SIDE as f32;
        let octave = |cells: i32| noise::tiled(at * cells as f32, IVec2::splat(cells), dark.into());
        let share = 0.3 * octave(7) + 0.6 * octave(23) + 0.9 * octave(64) - 0.4;
        rgb(dark).lerp(rgb(light), share).extend(1.0).to_array().map(|it| (it * 255.0) as u8)
    };
    Image::new(SIDE, SIDE, (0..SIDE * SIDE).map(texel).collect())
}

/// The water's surface. Its texture coordinates are metres downstream, and metres from the middle.
pub(super) fn river() -> Shape {
    let (mut shape, color) = (Shape::default(), Surface::Water.tinted(0x3c7488).color);
    let corner = |(x, across): (f32, f32)| {
        let position = vec3(x, WATER_LEVEL as f32, river_middle(x) + across);
        Vertex { position, normal: Vec3::Y, uv: vec2(x, across), color }
    };
    for west in (0..LAND_SIDE as u32).step_by(4).map(|x| x as f32 - LAND_SIDE as f32 / 2.0) {
        let corners = [(west, 7.5), (west + 4.0, 7.5), (west + 4.0, -7.5), (west, -7.5)];
        shape.polygon(Surface::Water, corners.map(corner));
    }
    shape
}

pub(super) struct Tree {
    pub foot: DVec3,
    pub is_conifer: bool,
    pub variant: usize,
    pub scale: f64,
    pub turn: f64,
}

/// Trees without end, always in the same order. They keep off the water, the road and the clearings.
pub(super) fn trees() -> impl Iterator<Item = Tree> {
    let mut rng = Rng::with_seed(1);
    let spots =
        std::iter::repeat_with(move || vec2(rng.within(-124.0..124.0), rng.within(-124.0..124.0)));
    let clearings = [(CAMP, 19.0), (GATE, 22.0), (BANNER, 27.0), (LAIRS[0], 9.0), (LAIRS[1], 9.0)];
    let is_wooded = move |&at: &Vec2| {
        let is_clear = clearings.iter().any(|&(middle, radius)| distance(at, middle) < radius);
        let is_thick = noise::smooth(at / 26.0, 5) + 0.9 * noise::white(at.as_ivec2(), 6) > 0.55;
        !is_clear && is_thick && road_distance(at) > 12.0 && river_distance(at) > BANKS + 1.5
    };
    let mut rng = Rng::with_seed(2);
    [LONE_TREE.xz().as_vec2()].into_iter().chain(spots.filter(is_wooded)).map(move |at| Tree {
        foot: vec3(at.x, height(at) - 0.3, at.y).as_dvec3(),
        is_conifer: height(at) > rng.within(1.2..9.0),
        variant: rng.u8(..).into(),
        scale: rng.within(0.7..1.1).into(),
        turn: rng.f64() * TAU,
    })
}
