//! The tiles that cover the ground, edge to edge. Roads and rivers run along x.
//!
//! Markings are in the textures and paths are part of the lawns' meshes, so that no tile has two
//! layers.

use farfield_core::glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};
use fastrand::Rng;

use super::{Model, Role, in_turn, spread};
use crate::city::noise::{self, RandomChoice};
use crate::city::outline::Outline;
use crate::city::shape::{Shape, Vertex};
use crate::city::surface::Surface::{
    Asphalt, AvenueLanes, Furrows, Grass, Paving, Plaster, StreetLanes, Water, Zebra,
};
use crate::city::surface::{Mapping, Paint, Surface};

/// The height of the land above the roads, which lie at y = 0.
pub(in crate::city) const KERB: f32 = 0.14;
/// The size that blocks are modelled at, from kerb to kerb.
pub(in crate::city) const BLOCK: Vec2 = vec2(86.0, 68.0);
pub(in crate::city) const PAVEMENT: f32 = 4.6;
/// The pavement of the suburbs.
pub(in crate::city) const FOOTPATH: f32 = 2.2;
pub(in crate::city) const STREET_WIDTH: f32 = 10.0;
pub(in crate::city) const AVENUE_WIDTH: f32 = 18.0;
pub(in crate::city) const RIVER_WIDTH: f32 = 48.0;
/// The mean radius of a park's ring path, as a share of the way to its edge.
pub(in crate::city) const PARK_RING: f32 = 0.54;

const LENGTH: f32 = 76.0;
pub(in crate::city) const WATER_LEVEL: f32 = -2.4;
const RIVER_WATER: u32 = 0x3c6468;
const POND: u32 = 0x406c74;
const GRAVEL: u32 = 0xd0c0a0;
const LAWNS: [u32; 2] = [0x74944c, 0x7c9850];
const FLAGSTONES: u32 = 0xb8b0a4;

/// The outer edge of a strip that runs the length of a tile, and the strip's paint.
#[derive(Clone, Copy)]
struct Edge {
    paint: Paint,
    z: f32,
    y: f32,
}

/// Adds the strip between two edges, in the paint of the `near` one.
fn strip(shape: &mut Shape, near: Edge, far: Edge) {
    let x = shape.footprint.x / 2.0;
    shape.face(
        near.paint,
        &[(-x, near), (x, near), (x, far), (-x, far)].map(|(x, edge)| vec3(x, edge.y, edge.z)),
    );
}

/// A tile whose cross-section is mirrored about a level middle. Each of `sides` reaches from its
/// edge to the next one's, and the last to `middle`'s.
fn channel(width: f32, sides: &[Edge], middle: Edge) -> Shape {
    let mut shape = Shape::new(LENGTH, width);
    let inner_edges = sides.iter().skip(1).chain([&middle]);
    for (&outer, &inner) in sides.iter().zip(inner_edges) {
        for turns in [0.0, 0.5] {
            shape.at([0.0; 3], turns, |shape| strip(shape, outer, inner));
        }
    }
    strip(&mut shape, middle, Edge { z: -middle.z, ..middle });
    shape
}

pub(super) fn junction(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(12.0, 12.0);
    shape.floor(Asphalt.untinted(), &Outline::rectangle(12.0, 12.0), 0.0);
    shape
}

fn between_crossings(lanes: Surface, width: f32) -> Shape {
    let mut shape = Shape::new(LENGTH, width);
    shape.floor(lanes.untinted(), &Outline::rectangle(LENGTH - 12.0, width), 0.0);
    for x in [3.0 - LENGTH / 2.0, LENGTH / 2.0 - 3.0] {
        shape.floor(Zebra.untinted(), &Outline::rectangle(6.0, width).moved(x, 0.0), 0.0);
    }
    shape
}

pub(super) fn avenue(_: usize, _: &mut Rng) -> Shape {
    between_crossings(AvenueLanes, AVENUE_WIDTH)
}

pub(super) fn street(_: usize, _: &mut Rng) -> Shape {
    between_crossings(StreetLanes, STREET_WIDTH)
}

pub(super) fn lane(_: usize, _: &mut Rng) -> Shape {
    channel(
        STREET_WIDTH,
        &[],
        Edge { paint: StreetLanes.untinted(), z: STREET_WIDTH / 2.0, y: 0.0 },
    )
}

pub(super) fn highway(_: usize, _: &mut Rng) -> Shape {
    let verge = Edge { paint: Grass.tinted(LAWNS[1]), z: AVENUE_WIDTH / 2.0, y: 0.0 };
    channel(AVENUE_WIDTH, &[verge], Edge { paint: StreetLanes.untinted(), z: 5.0, y: 0.0 })
}

pub(super) fn track(_: usize, _: &mut Rng) -> Shape {
    let verge = Edge { paint: Grass.tinted(LAWNS[1]), z: STREET_WIDTH / 2.0, y: 0.0 };
    channel(STREET_WIDTH, &[verge], Edge { paint: Grass.tinted(0xb8a480), z: 1.8, y: 0.0 })
}

/// A river between its banks, with a lip that tucks under whatever lies beside it.
fn waterway(bank: Paint, run: f32) -> Shape {
    let edge = RIVER_WIDTH / 2.0;
    let sides =
        [Edge { paint: bank, z: edge + 1.5, y: -0.3 }, Edge { paint: bank, z: edge, y: 0.0 }];
    channel(
        RIVER_WIDTH,
        &sides,
        Edge { paint: Water.tinted(RIVER_WATER), z: edge - run, y: WATER_LEVEL },
    )
}

pub(super) fn canal(_: usize, _: &mut Rng) -> Shape {
    waterway(Paving.tinted(0xa8a090), 0.6)
}

pub(super) fn river(_: usize, _: &mut Rng) -> Shape {
    waterway(Grass.tinted(0x688848), 6.0)
}

pub(super) fn avenue_bridge(_: usize, _: &mut Rng) -> Shape {
    bridge(AvenueLanes, AVENUE_WIDTH)
}

pub(super) fn street_bridge(_: usize, _: &mut Rng) -> Shape {
    bridge(StreetLanes, STREET_WIDTH)
}

fn bridge(lanes: Surface, road: f32) -> Shape {
    let mut shape = Shape::new(RIVER_WIDTH, road);
    let stone = Paving.tinted(0xd8ccb4);
    let deck = Outline::rectangle(RIVER_WIDTH, road);
    shape.floor(lanes.untinted(), &deck, 0.0);
    shape.ceiling(stone, &deck, -0.8);
    for side in [-1.0, 1.0] {
        let along = |width, z: f32| {
            Outline::rectangle(RIVER_WIDTH, width).moved(0.0, side * (road / 2.0 + z))
        };
        shape.slab(Paving.tinted(FLAGSTONES), &along(3.4, 1.7), -0.8..KERB);
        shape.slab(stone, &along(0.6, 3.7), -0.9..1.1);
    }
    for x in spread(RIVER_WIDTH * 0.75, 3) {
        let pier = Outline::rounded(2.2, road + 11.0, 1.0, 1).moved(x, 0.0);
        shape.block(stone, &pier, WATER_LEVEL..-0.4);
    }
    shape
}

/// The pavement around a block. Returns the outline of what it encloses.
fn pavement(shape: &mut Shape, width: f32) -> Outline {
    let rounded = |inset: f32, radius| {
        Outline::rounded(BLOCK.x - 2.0 * inset, BLOCK.y - 2.0 * inset, radius, 3)
    };
    let (kerb, flags, inner) =
        (rounded(0.0, 0.7 * width), rounded(0.3, 0.7 * width - 0.3), rounded(width, 0.2));
    let granite = Plaster.tinted(0xd0ccc4);
    shape.walls(granite, &kerb, 0.0..KERB);
    shape.loft(granite, &kerb.at(KERB), &flags.at(KERB));
    shape.loft(Paving.tinted(FLAGSTONES), &flags.at(KERB), &inner.at(KERB));
    let corners = Outline::rectangle(BLOCK.x, BLOCK.y).at(0.0);
    for (corner, arc) in corners.into_iter().zip(kerb.at(0.0).chunks(4)) {
        shape.face(Asphalt.untinted(), &[corner, arc[3], arc[2], arc[1], arc[0]]);
    }
    inner
}

fn block(paint: Paint, pavement_width: f32) -> Shape {
    let mut shape = Shape::new(BLOCK.x, BLOCK.y);
    let inner = pavement(&mut shape, pavement_width);
    // The face starts at a long edge, which lines the texture up with the streets.
    let mut corners = inner.at(KERB);
    corners.rotate_left(3);
    shape.face(paint, &corners);

    let mut coarse = Shape::new(BLOCK.x, BLOCK.y);
    let (kerb, flags) = (Outline::rectangle(BLOCK.x, BLOCK.y), Paving.tinted(FLAGSTONES));
    coarse.walls(flags, &kerb, 0.0..KERB);
    coarse.loft(flags, &kerb.at(KERB), &kerb.grown(-pavement_width).at(KERB));
    coarse.floor(paint, &kerb.grown(-pavement_width), KERB);
    shape.coarse = Some(Box::new(coarse));
    shape
}

pub(super) fn paved_block(_: usize, _: &mut Rng) -> Shape {
    block(Paving.tinted(0xc8bca8), PAVEMENT)
}

pub(super) fn green_block(_: usize, _: &mut Rng) -> Shape {
    block(Grass.tinted(LAWNS[0]), PAVEMENT)
}

pub(super) fn garden_block(variant: usize, _: &mut Rng) -> Shape {
    block(Grass.tinted(LAWNS[variant]), FOOTPATH)
}

pub(super) fn yard(_: usize, _: &mut Rng) -> Shape {
    block(Plaster.tinted(0x94928c), PAVEMENT)
}

pub(super) fn park(variant: usize, rng: &mut Rng) -> Shape {
    let middles = [Water.tinted(POND), Grass.tinted(0x80a054), Plaster.tinted(GRAVEL)];
    gardens(BLOCK, in_turn(variant, &middles), rng)
}

pub(super) fn common(_: usize, rng: &mut Rng) -> Shape {
    gardens(vec2(186.0, 228.0), Water.tinted(POND), rng)
}

/// Lawns around a `middle`, with a ring path and four paths that lead to it.
fn gardens(size: Vec2, middle: Paint, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(size.x, size.y);
    // Every ring has a point for each of these, which go round a square from -1 to 1.
    let (steps, path) = ((size.x / 25.0) as usize, 3.6 / size.x);
    let half_side = (0..=steps).map(|step| (step as f32 / steps as f32).max(path));
    let side = half_side.clone().rev().map(|x| -x).chain(half_side.take(steps));
    let turns = [Vec2::X, Vec2::NEG_Y, Vec2::NEG_X, Vec2::Y];
    let square = Vec::from_iter(
        turns.iter().flat_map(|turn| side.clone().map(|x| turn.rotate(vec2(x, 1.0)))),
    );

    let frame = |size: Vec2| Outline(square.iter().map(|at| *at * size / 2.0).collect()).at(KERB);
    let seed = rng.u64(..);
    let round = |radius: f32, unevenness: f32| {
        let wobble = |at: Vec2| 1.0 + unevenness * noise::smooth(at * 1.7, seed);
        let points = square.iter().map(|at| at.normalize()).map(|at| at * wobble(at) * radius);
        Outline(points.map(|at| at * size / 2.0).collect()).at(KERB)
    };
    let (lawn, gravel) = (Grass.tinted(LAWNS[0]), Plaster.tinted(GRAVEL));
    let (fence, outer) = (frame(size - 2.0 * FOOTPATH), round(PARK_RING, 0.14));
    let (inner, shore) =
        (round(PARK_RING - 2.0 * path, 0.14), round(0.9 * PARK_RING - 4.0 * path, 0.3));
    shape.walls(Plaster.tinted(0xd0ccc4), &Outline::rectangle(size.x, size.y), 0.0..KERB);
    shape.loft(Paving.tinted(FLAGSTONES), &frame(size), &fence);
    for (a, b) in (0..square.len()).map(|a| (a, (a + 1) % square.len())) {
        let paint = if a % (square.len() / 4) == steps { gravel } else { lawn };
        shape.face(paint, &[fence[a], fence[b], outer[b], outer[a]]);
    }
    shape.loft(gravel, &outer, &inner);
    shape.loft(lawn, &inner, &shore);
    shape.loft(middle, &shore, &vec![Vec3::Y * KERB; shore.len()]);
    shape
}

const COUNTRY: f32 = 140.0;
const MEADOWS: [u32; 2] = [0x708c48, 0x789050];
const UNDERGROWTH: u32 = 0x587440;
const CROPS: [u32; 9] =
    [0xc8b46c, 0x84a050, 0x94a858, 0xa08864, 0x709448, 0xd0c080, 0x8ca45c, 0xb4b05c, 0x7c9c54];

fn countryside() -> (Shape, Outline) {
    let (mut shape, plan) = (Shape::new(COUNTRY, COUNTRY), Outline::rectangle(COUNTRY, COUNTRY));
    shape.walls(Grass.tinted(LAWNS[1]), &plan, -0.3..KERB);
    (shape, plan)
}

pub(super) fn meadow(variant: usize, _: &mut Rng) -> Shape {
    let (mut shape, plan) = countryside();
    shape.floor(Grass.tinted(in_turn(variant, &MEADOWS)), &plan, KERB);
    shape
}

pub(super) fn undergrowth(_: usize, _: &mut Rng) -> Shape {
    let (mut shape, plan) = countryside();
    shape.floor(Grass.tinted(UNDERGROWTH), &plan, KERB);
    shape
}

/// One crop, or two with a slanting boundary, inside a grass headland.
pub(super) fn field(variant: usize, rng: &mut Rng) -> Shape {
    let (mut shape, plan) = countryside();
    let crop = plan.grown(-2.5).at(KERB);
    shape.loft(Grass.tinted(LAWNS[1]), &plan.at(KERB), &crop);
    let paint = |index| Furrows.tinted(in_turn(index, &CROPS));
    if variant.is_multiple_of(3) {
        let near = crop[0].lerp(crop[1], rng.within(0.3..0.7));
        let far = crop[3].lerp(crop[2], rng.within(0.3..0.7));
        shape.face(paint(variant), &[crop[0], near, far, crop[3]]);
        shape.face(paint(variant + 4), &[crop[1], crop[2], far, near]);
    } else {
        shape.face(paint(variant), &crop);
    }
    shape
}

/// What grows on a [`plot`]. Any number picks one of the shades or crops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
    Meadow(usize),
    Crop(usize),
    Undergrowth,
}

/// A level piece of country of any outline. Its furrows follow the first edge.
pub(crate) fn plot(cover: Cover, outline: &Outline) -> Model {
    let (name, paint) = match cover {
        Cover::Meadow(shade) => ("Meadow", Grass.tinted(in_turn(shade, &MEADOWS))),
        Cover::Crop(crop) => ("Field", Furrows.tinted(in_turn(crop, &CROPS))),
        Cover::Undergrowth => ("Undergrowth", Grass.tinted(UNDERGROWTH)),
    };
    let mut shape = Shape::default();
    shape.floor(paint, outline, 0.0);
    Model { name, role: Role::Land, shape }
}

/// A corner of a [`slope`].
#[derive(Clone, Copy)]
pub(crate) struct SlopePoint {
    pub position: Vec3,
    pub normal: Vec3,
    /// The colour, in sRGB.
    pub color: Vec3,
}

/// Grassy ground of any shape.
pub(crate) fn slope(triangles: impl Iterator<Item = [SlopePoint; 3]>) -> Model {
    let Some(Mapping::Tiled(metres)) = Grass.mapping() else { unreachable!("grass is tiled") };
    let vertex = |SlopePoint { position, normal, color }| Vertex {
        position,
        normal,
        uv: position.xz() / metres,
        color: color.powf(2.2),
    };
    let mut shape = Shape::default();
    triangles.for_each(|triangle| shape.polygon(Grass, triangle.map(vertex)));
    // Unlike the level tiles, a slope has no far shape of its own, and leaves its LODs to the
    // baker.
    Model { name: "Slope", role: Role::Detail, shape }
}
