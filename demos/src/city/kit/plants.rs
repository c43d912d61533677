//! Trees and hedges. Foliage is opaque lumps, which simplify well and draw quickly. Single trees,
//! which are seen from near, wear cut-out sprays over them for a ragged outline.

use farfield_core::glam::{Quat, Vec2, Vec3, vec2, vec3};
use fastrand::Rng;

use super::{in_turn, spread};
use crate::city::noise::RandomChoice;
use crate::city::outline::heading;
use crate::city::shape::{Shape, Vertex};
use crate::city::surface::Surface::{Leaves, Matte, Sprays};
use crate::city::surface::{Mapping, Paint, Surface};

const GREENS: [u32; 5] = [0x6c9440, 0x58843c, 0x80a044, 0x4c783c, 0x749848];
const NEEDLES: [u32; 2] = [0x406848, 0x4c7050];
const BARK: u32 = 0x685440;

/// The ellipsoid that a tree's foliage fills.
#[derive(Clone, Copy)]
struct Crown {
    paint: Paint,
    centre: Vec3,
    radii: Vec3,
}

impl Crown {
    fn new(color: u32, centre: Vec3, radius: f32, half_height: f32) -> Self {
        Self { paint: Leaves.tinted(color), centre, radii: vec3(radius, half_height, radius) }
    }

    /// A lumpy icosahedron, placed and sized in units of the crown.
    fn clump(self, shape: &mut Shape, offset: Vec3, size: f32, rng: &mut Rng) {
        let tilt = Quat::from_scaled_axis(vec3(rng.f32(), rng.f32(), rng.f32()) * 3.0);
        let paint = self.paint.shaded(rng.within(0.8..1.2));
        let belt = (0..10).map(|step| {
            let across = heading(step as f32 / 10.0) * 0.894;
            vec3(across.x, in_turn(step, &[0.447, -0.447]), across.y)
        });
        let corners = Vec::from_iter(belt.chain([Vec3::Y, Vec3::NEG_Y]).map(|spoke| {
            let spoke = tilt * spoke;
            let at = offset + spoke * size * rng.within(0.9..1.15);
            // Lit partly as one volume, and darker inside and beneath.
            let normal = (spoke + at.normalize() + Vec3::Y * 0.3).normalize();
            let light = (0.3 + 0.55 * at.length() + 0.3 * at.y).clamp(0.3, 1.2);
            let (position, color) = (self.centre + at * self.radii, paint.shaded(light).color);
            Vertex { position, normal, color, uv: Vec2::ZERO }
        }));
        for step in 0..10 {
            let [a, b, c] = [step, (step + 1) % 10, (step + 2) % 10];
            let pair =
                if step % 2 == 0 { [[a, b, c], [a, c, 10]] } else { [[a, c, b], [c, a, 11]] };
            for triangle in pair {
                leafy_triangle(shape, paint.surface, triangle.map(|corner| corners[corner]));
            }
        }
    }

    /// Clumps of about `size` in a spiral around the centre.
    fn surround(self, shape: &mut Shape, clumps: u32, size: f32, rng: &mut Rng) {
        for (index, y) in spread(1.55, clumps).map(|y| y + 0.2).enumerate() {
            let across = heading(index as f32 * 0.382) * (1.0 - y * y).sqrt();
            let offset = vec3(across.x, y, across.y) * rng.within(0.55..0.75);
            self.clump(shape, offset, size * rng.within(0.85..1.15), rng);
        }
    }

    /// A large clump with three smaller ones.
    fn grow(self, shape: &mut Shape, rng: &mut Rng) {
        self.clump(shape, Vec3::ZERO, 0.95, rng);
        self.surround(shape, 3, 0.55, rng);
    }

    fn trunk(self, shape: &mut Shape) {
        let girth = 0.07 * self.radii.x;
        shape.rod(
            Matte.tinted(BARK),
            [self.centre.with_y(0.0), self.centre],
            [girth, girth * 0.55],
        );
    }

    fn tree(self, rng: &mut Rng) -> Shape {
        let mut shape = Shape::new(1.0, 1.0);
        self.trunk(&mut shape);
        let fork = Vec3::Y * (self.centre.y - self.radii.y) * 0.95;
        for limb in 0..3 {
            let across = heading(limb as f32 / 3.0) * self.radii.x * 0.45;
            let tip = self.centre + vec3(across.x, -0.2 * self.radii.y, across.y);
            shape.rod(Matte.tinted(BARK), [fork, tip], [0.035 * self.radii.x, 0.05]);
        }
        Self { radii: self.radii * 0.74, ..self }.grow(&mut shape, rng);
        Self { paint: Paint { surface: Sprays, ..self.paint }, ..self }
            .surround(&mut shape, 12, 0.46, rng);
        shape
    }
}

/// Adds a triangle with the leaves projected along the axis that it faces most.
fn leafy_triangle(shape: &mut Shape, surface: Surface, corners: [Vertex; 3]) {
    let Some(Mapping::Tiled(metres)) = surface.mapping() else { unreachable!("leaves are tiled") };
    let [a, b, c] = corners.map(|corner| corner.position);
    let axis = (b - a).cross(c - a).abs().max_position();
    let project = |at: Vec3| vec2(at[(axis + 1) % 3], at[(axis + 2) % 3]) / metres;
    shape.polygon(surface, corners.map(|corner| Vertex { uv: project(corner.position), ..corner }));
}

pub(super) fn street_tree(variant: usize, rng: &mut Rng) -> Shape {
    Crown::new(in_turn(variant * 2, &GREENS), Vec3::Y * 5.8, 2.5, 2.9).tree(rng)
}

pub(super) fn broadleaf(variant: usize, rng: &mut Rng) -> Shape {
    let (color, radius) = match variant {
        5 => (0xb8a040, 3.0),
        6 => (0x98603c, 2.8),
        _ => (GREENS[variant], rng.within(3.2..4.4)),
    };
    Crown::new(color, Vec3::Y * (radius + 1.9), radius, radius * rng.within(0.85..1.1)).tree(rng)
}

pub(super) fn poplar(_: usize, rng: &mut Rng) -> Shape {
    Crown::new(GREENS[2], Vec3::Y * 9.0, 2.0, 7.5).tree(rng)
}

pub(super) fn conifer(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(1.0, 1.0);
    spruce(&mut shape, NEEDLES[variant], in_turn(variant, &[13.0, 10.0]), 6);
    shape
}

fn spruce(shape: &mut Shape, color: u32, height: f32, tiers: u8) {
    shape.lathe(Matte.tinted(BARK), 4, &[(0.3, 0.0), (0.2, height * 0.3)]);
    for tier in 0..tiers {
        let up = f32::from(tier) / f32::from(tiers);
        let (radius, foot) = (height * 0.24 * (1.0 - 0.9 * up), height * (0.12 + 0.8 * up));
        let tip = (foot + height * 1.9 / f32::from(tiers)).min(height * (0.9 + 0.15 * up));
        shape.at([0.0; 3], up * 0.4, |shape| {
            let paint = Leaves.tinted(color).shaded(0.75 + 0.5 * up);
            shape.lathe(paint.shaded(0.5), 7, &[(0.0, foot + 0.5), (radius, foot)]);
            shape.lathe(paint, 7, &[(radius, foot), (0.0, tip)]);
        });
    }
}

/// A tree that is seen among many others, and so needs no limbs or sprays.
pub(super) fn forest_tree(variant: usize, rng: &mut Rng) -> Shape {
    let (mut shape, radius) = (Shape::new(1.0, 1.0), rng.within(5.2..6.2));
    let crown = Crown::new(GREENS[variant], Vec3::Y * (radius + 3.0), radius, radius);
    crown.trunk(&mut shape);
    crown.grow(&mut shape, rng);
    shape
}

pub(super) fn forest_spruce(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(1.0, 1.0);
    spruce(&mut shape, NEEDLES[variant], in_turn(variant, &[21.0, 18.0]), 3);
    shape
}

/// A patch of woodland, about 36 m across.
pub(super) fn grove(variant: usize, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(36.0, 36.0);
    for tree in 0..13 {
        let at = heading(tree as f32 * 0.382) * (tree as f32 + 0.5).sqrt() * 4.6;
        shape.at([at.x, 0.0, at.y], rng.f32(), |shape| {
            if rng.chance(in_turn(variant, &[0.0, 0.15, 0.6])) {
                spruce(shape, rng.pick(&NEEDLES), rng.within(14.0..20.0), 3);
            } else {
                let radius = rng.within(4.2..6.2);
                let crown = Crown::new(rng.pick(&GREENS), Vec3::Y * (radius + 2.5), radius, radius);
                crown.trunk(shape);
                crown.grow(shape, rng);
            }
        });
    }
    shape
}

/// Bushes along x, with a few trees among them.
pub(super) fn hedgerow(_: usize, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(60.0, 4.0);
    for x in spread(60.0, 11) {
        let height = rng.within(1.8..3.0);
        let bush = Crown::new(rng.pick(&GREENS), vec3(x, height * 0.4, 0.0), 2.2, height);
        Crown { radii: bush.radii.with_x(4.4), ..bush }.clump(&mut shape, Vec3::ZERO, 1.0, rng);
        if rng.chance(0.3) {
            let radius = rng.within(3.0..5.0);
            let crown = Crown::new(rng.pick(&GREENS), vec3(x, radius + 2.0, 0.0), radius, radius);
            crown.trunk(&mut shape);
            crown.grow(&mut shape, rng);
        }
    }
    shape
}
