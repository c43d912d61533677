//! Roofs, and what stands on them. Ridges run along x.

use farfield_core::glam::{Vec2, vec3};
use fastrand::Rng;

use crate::city::noise::RandomChoice;
use crate::city::outline::{Extent, Outline};
use crate::city::shape::Shape;
use crate::city::surface::Paint;
use crate::city::surface::Surface::{Brick, Gloss, Matte, Metal, Plaster, Tiles};

pub(super) fn clay(rng: &mut Rng) -> Paint {
    Tiles.tinted(rng.pick(&[0xbc7450, 0xac6448, 0xc88c64, 0x8c6050, 0xb47458, 0xa08068]))
}

pub(super) fn slate(rng: &mut Rng) -> Paint {
    Tiles.tinted(rng.pick(&[0x68707c, 0x585c68, 0x787c84]))
}

/// A pitched roof over a rectangle that is centred on the origin.
#[derive(Clone, Copy)]
pub(super) struct Pitched {
    pub paint: Paint,
    pub size: Vec2,
    /// The height of the walls.
    pub eaves: f32,
    pub rise: f32,
}

impl Pitched {
    /// Two slopes, which reach `verge` beyond the gables.
    pub(super) fn gabled(self, shape: &mut Shape, gable: Paint, verge: f32) {
        const OVERHANG: f32 = 0.4;
        let Vec2 { x, y: z } = self.size / 2.0;
        let (ridge, edge) = (self.eaves + self.rise, self.eaves - self.rise * OVERHANG / z);
        let (end, reach) = (x + verge, z + OVERHANG);
        let slope =
            [(-end, edge, reach), (end, edge, reach), (end, ridge, 0.0), (-end, ridge, 0.0)];
        let [a, b, c, d] = slope.map(|(x, y, z)| vec3(x, y, z));
        let wall = [vec3(x, self.eaves, z), vec3(x, self.eaves, -z), vec3(x, ridge, 0.0)];
        for half in [0.0, 0.5] {
            shape.at([0.0; 3], half, |shape| {
                shape.face(self.paint, &[a, b, c, d]);
                shape.face(
                    self.paint.shaded(0.6),
                    &[b, a, d, c].map(|at| at - vec3(0.0, 0.05, 0.0)),
                );
                shape.face(gable, &wall);
            });
        }
    }

    /// Four slopes. Over a square they meet in a point.
    pub(super) fn hipped(self, shape: &mut Shape) {
        let plan = Outline::rectangle(self.size.x, self.size.y).grown(0.4);
        let ridge = Outline::rectangle(self.size.x - self.size.y, 0.0);
        shape.ceiling(self.paint.shaded(0.6), &plan, self.eaves);
        shape.loft(self.paint, &plan.at(self.eaves), &ridge.at(self.eaves + self.rise));
    }
}

/// A flat roof behind a parapet.
pub(super) fn flat(shape: &mut Shape, parapet: Paint, plan: &Outline, y: f32, rng: &mut Rng) {
    let deck = Plaster.tinted(rng.pick(&[0x8c8a86, 0x76787c, 0xa09c94, 0x686a6c]));
    let (inner, top) = (plan.grown(-0.45), y + 0.9);
    shape.walls(parapet, plan, y..top);
    shape.loft(parapet, &plan.at(top), &inner.at(top));
    shape.loft(parapet.shaded(0.8), &inner.at(top), &inner.at(y));
    shape.floor(deck, &inner, y);
}

/// A stair head, coolers and perhaps a water tank, for a flat roof.
pub(super) fn plant(shape: &mut Shape, plan: &Outline, y: f32, rng: &mut Rng) {
    let Extent { centre, size } = plan.extent();
    shape.at([centre.x, y, centre.y], 0.0, |shape| {
        let head =
            Outline::rectangle(size.x * 0.28, size.y * 0.3).moved(-size.x * 0.14, -size.y * 0.1);
        shape.block(Plaster.tinted(0xc4c0b8), &head, 0.0..rng.within(2.4..3.6));
        for row in 0..rng.u8(1..4) {
            let z = size.y * (0.2 - 0.17 * f32::from(row));
            let cooler = Outline::rectangle(size.x * 0.13, size.y * 0.1).moved(size.x * 0.2, z);
            shape.block(Metal.tinted(0xc0c4c8), &cooler, 0.0..rng.within(0.9..1.6));
        }
        if rng.chance(0.35) {
            let tank = [(0.7, 0.0), (0.7, 1.2), (1.3, 1.3), (1.3, 3.6), (0.0, 4.4)];
            shape.at([-size.x * 0.15, 0.0, size.y * 0.22], 0.0, |shape| {
                shape.lathe(Matte.tinted(0x80644c), 8, &tank);
            });
        }
    });
}

/// A window that stands out of a slope, with the middle of its sill at the origin.
pub(super) fn dormer(shape: &mut Shape, roof: Paint) {
    let cheeks = Matte.tinted(0xe0dcd0);
    shape.walls(cheeks, &Outline::rectangle(1.4, 2.2).moved(0.0, -1.1), 0.0..1.5);
    shape.slab(roof, &Outline::rectangle(1.7, 2.5).moved(0.0, -1.05), 1.5..1.65);
    for xs in [-0.5..-0.04, 0.04..0.5] {
        shape.panel(Gloss.tinted(0x34404c), xs, 0.35..1.35, 0.04);
    }
}

/// A stack from `foot` up to `top`.
pub(super) fn chimney(shape: &mut Shape, foot: [f32; 3], top: f32) {
    shape.at(foot, 0.0, |shape| {
        let (stack, height) = (Outline::rectangle(0.7, 1.3), top - foot[1]);
        shape.walls(Brick.tinted(0xe0e0e0), &stack, 0.0..height);
        shape.floor(Matte.tinted(0x585048), &stack, height);
    });
}
