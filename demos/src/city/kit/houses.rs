//! Detached houses in their gardens, and farms.

use farfield_core::glam::{Vec2, vec2};
use fastrand::Rng;

use super::in_turn;
use super::roofs::{self, Pitched};
use crate::city::noise::RandomChoice;
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{
    Brick, BrickFront, Furrows, Gloss, Leaves, Matte, Paving, Plaster, Sheeting, ShutteredFront,
    StuccoFront, Water,
};
use crate::city::surface::{Paint, STOREY};

const PLOT: Vec2 = vec2(16.0, 28.0);
/// Where a car parks, as a fraction of the plot from its centre.
pub(in crate::city) const DRIVE: Vec2 = vec2(5.6 / PLOT.x, 10.5 / PLOT.y);
/// How far paths lie above the lawn: enough to stay apart in any LOD's vertex grid.
const PATH: f32 = 0.06;

#[derive(Clone, Copy)]
struct Style {
    front: Paint,
    blank: Paint,
    roof: Paint,
}

impl Style {
    fn new(variant: usize, rng: &mut Rng) -> Self {
        let wash = in_turn(
            variant,
            &[0xf8f4e8, 0xf4e0b0, 0xf0ece4, 0xd0dce0, 0xf0d0b8, 0xf8f0d8, 0xd8dcc0],
        );
        let (front, blank) =
            match in_turn(variant, &[ShutteredFront, BrickFront, StuccoFront, ShutteredFront]) {
                BrickFront => (BrickFront.untinted(), Brick.untinted()),
                front => (front.tinted(wash), Plaster.tinted(wash)),
            };
        let is_slate = rng.chance(if front.surface == BrickFront { 0.7 } else { 0.2 });
        Self { front, blank, roof: if is_slate { roofs::slate(rng) } else { roofs::clay(rng) } }
    }

    /// Adds walls, and returns the roof that fits them.
    fn walls(self, shape: &mut Shape, size: Vec2, storeys: f32) -> Pitched {
        let eaves = 0.95 * STOREY * storeys;
        shape.walls(self.front, &Outline::rectangle(size.x, size.y), 0.0..eaves);
        Pitched { paint: self.roof, size, eaves, rise: size.y * 0.42 }
    }

    fn gabled(self, shape: &mut Shape, size: Vec2, storeys: f32) {
        self.walls(shape, size, storeys).gabled(shape, self.blank, 0.35);
    }
}

pub(super) fn house(variant: usize, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(PLOT.x, PLOT.y);
    let style = Style::new(variant, rng);
    let storeys = in_turn(variant, &[2.0, 1.0, 2.0, 2.0, 1.0]);
    let setback = rng.within(3.0..5.0);
    shape.at([-1.7, 0.0, setback], 0.0, |shape| {
        let size = vec2(9.6, 8.4);
        match variant % 3 {
            0 => {
                style.gabled(shape, size, storeys);
                let sill = 0.95 * STOREY * storeys + 0.5;
                for x in [-2.2, 2.2] {
                    shape.at([x, sill, 3.4], 0.0, |shape| roofs::dormer(shape, style.roof));
                }
            }
            1 => Pitched { rise: 2.9, ..style.walls(shape, size, storeys) }.hipped(shape),
            _ => {
                style.gabled(shape, size, storeys);
                shape.at([-2.9, 0.0, 3.2], 0.25, |shape| {
                    style.gabled(shape, vec2(6.0, 3.6), storeys)
                });
            }
        }
        roofs::chimney(shape, [2.2, STOREY * storeys, -1.2], STOREY * storeys + 3.9);
        porch(shape, style, size.y / 2.0, rng);
        let path = Outline::rectangle(1.3, 9.8 - setback).moved(0.0, (18.2 - setback) / 2.0);
        shape.floor(Paving.tinted(0xc8bca8), &path, PATH);
        shape.floor(Paving.tinted(0xc0a890), &Outline::rectangle(6.0, 3.0).moved(0.0, -5.7), PATH);
    });
    shape.floor(Paving.tinted(0xa8a49c), &Outline::rectangle(3.2, 10.0).moved(5.6, 9.0), PATH);
    if rng.chance(0.7) {
        shape.at([5.4, 0.0, 2.0], 0.25, |shape| outbuilding(shape, style, vec2(6.0, 3.8)));
        shape.panel(
            Sheeting.tinted(rng.pick(&[0xf0f0e8, 0x607868, 0x806048])),
            4.1..6.7,
            0.0..2.1,
            5.05,
        );
    }
    garden(&mut shape, style, rng);
    shape
}

fn porch(shape: &mut Shape, style: Style, wall: f32, rng: &mut Rng) {
    shape.at([0.0, 0.0, wall + 0.3], 0.25, |shape| {
        shape.walls(style.blank, &Outline::rectangle(1.2, 2.2), 0.0..2.5);
        let roof = Pitched { paint: style.roof, size: vec2(1.2, 2.2), eaves: 2.5, rise: 0.7 };
        roof.gabled(shape, style.blank, 0.3);
    });
    let door = Gloss.tinted(rng.pick(&[0x802828, 0x284060, 0x2c5038, 0x604028]));
    shape.panel(door, -0.5..0.5, 0.05..2.15, wall + 0.95);
}

fn outbuilding(shape: &mut Shape, style: Style, size: Vec2) {
    shape.walls(style.blank, &Outline::rectangle(size.x, size.y), 0.0..2.4);
    Pitched { paint: style.roof, size, eaves: 2.4, rise: size.y * 0.3 }.gabled(
        shape,
        style.blank,
        0.2,
    );
}

fn garden(shape: &mut Shape, style: Style, rng: &mut Rng) {
    let hedge = (Leaves.tinted(rng.pick(&[0x587c38, 0x486c38, 0x68883c])), 0.8, 1.3);
    let (fence, wall) = ((Sheeting.tinted(0x9c7c5c), 0.12, 1.4), (style.blank, 0.3, 0.7));
    let (paint, thickness, height) = rng.pick(&[hedge, hedge, wall]);
    for (x, length) in [(-5.2, 5.2), (1.5, 4.6)] {
        shape.block(
            paint,
            &Outline::rectangle(length, thickness).moved(x, 13.5),
            0.0..height * 0.8,
        );
    }
    // Neighbours may be mirrored, so boundaries stand just inside the plot.
    let (paint, thickness, height) = rng.pick(&[hedge, hedge, fence]);
    shape.block(paint, &Outline::rectangle(thickness, 26.0).moved(-7.55, 0.0), 0.0..height);
    shape.block(paint, &Outline::rectangle(15.0, thickness).moved(0.4, -13.5), 0.0..height + 0.1);
    shape.at([3.5, 0.0, -9.0], 0.0, |shape| match rng.u8(..5) {
        0 => {
            let (rim, pool) = (Outline::rectangle(6.6, 4.4), Outline::rectangle(5.4, 3.2));
            shape.walls(Plaster.tinted(0xe8e0d0), &rim, 0.0..0.15);
            shape.loft(Plaster.tinted(0xe8e0d0), &rim.at(0.15), &pool.at(0.15));
            shape.floor(Water.tinted(0x48b0cc), &pool, 0.15);
        }
        1 => shape.block(Furrows.tinted(0x786040), &Outline::rectangle(5.0, 4.0), 0.0..0.15),
        2 | 3 => {
            outbuilding(shape, Style { blank: Matte.tinted(0x886848), ..style }, vec2(3.2, 2.4))
        }
        _ => {}
    });
}

pub(super) fn farm(variant: usize, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(48.0, 40.0);
    let style = Style::new(variant, rng);
    shape.floor(Plaster.tinted(0xb0a080), &Outline::rounded(34.0, 26.0, 6.0, 2), PATH);
    shape.at([-15.0, 0.0, 6.0], 0.25, |shape| style.gabled(shape, vec2(15.0, 9.0), 2.0));
    let boards = Sheeting.tinted(in_turn(variant, &[0x9c4434, 0x786450]));
    for (origin, turns, size) in
        [([-2.0, 0.0, -12.0], 0.0, vec2(26.0, 12.0)), ([17.0, 0.0, 7.0], 0.25, vec2(18.0, 9.0))]
    {
        shape.at(origin, turns, |shape| {
            shape.walls(boards, &Outline::rectangle(size.x, size.y), 0.0..5.0);
            Pitched { paint: Sheeting.tinted(0x909498), size, eaves: 5.0, rise: 3.8 }
                .gabled(shape, boards, 0.4);
        });
    }
    let silo = [(2.8, 0.0), (2.8, 13.0), (2.0, 14.6), (0.0, 15.4)];
    shape.at([17.0, 0.0, -12.0], 0.0, |shape| shape.lathe(Sheeting.tinted(0xd0d4d4), 10, &silo));
    shape
}
