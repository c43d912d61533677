//! Cars, lorries and boats. They head towards +x.

use std::f32::consts::FRAC_PI_2;

use farfield_core::glam::{Quat, vec2};
use fastrand::Rng;

use super::in_turn;
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{Gloss, Matte, Sheeting};

const WINDSCREEN: u32 = 0x24303c;

/// A pair of wheels whose outer faces are `track` apart.
fn axle(shape: &mut Shape, x: f32, track: f32, radius: f32) {
    for side in [-1.0, 1.0] {
        let outwards = Quat::from_rotation_x(side * FRAC_PI_2);
        shape.tilted([x, radius, side * track / 2.0], outwards, |shape| {
            let tyre = Outline::ellipse(2.0 * radius, 2.0 * radius, 8);
            let (rubber, hub) = (Matte.tinted(0x202022), tyre.scaled(0.6));
            shape.ceiling(rubber, &tyre, -0.24);
            shape.walls(rubber, &tyre, -0.24..0.0);
            shape.loft(rubber, &tyre.at(0.0), &hub.at(0.0));
            shape.floor(Gloss.tinted(0xa8acb0), &hub, 0.0);
        });
    }
}

pub(super) fn car(variant: usize, _: &mut Rng) -> Shape {
    let colors = [
        0xe8e8e4, 0x842428, 0x282c34, 0xa8acb4, 0x2c4c84, 0xc8b890, 0x60686c, 0xe0e0dc, 0x386050,
        0x80a4bc,
    ];
    let paint = Gloss.tinted(in_turn(variant, &colors));
    // A saloon, a hatchback and an estate.
    let (length, cabin, cabin_x, roof) = in_turn(
        variant,
        &[(4.5, 2.7, -0.2, 1.42), (3.9, 2.7, -0.45, 1.48), (4.6, 3.3, -0.5, 1.68)],
    );
    let mut shape = Shape::new(length, 1.8);
    let (body, waist) = (Outline::rounded(length, 1.78, 0.25, 1), roof - 0.52);
    shape.ceiling(Matte.tinted(0x202022), &body, 0.22);
    shape.walls(paint, &body, 0.22..waist - 0.16);
    shape.loft(paint, &body.at(waist - 0.16), &body.grown(-0.1).at(waist));
    shape.floor(paint, &body.grown(-0.1), waist);
    let sills = Outline::rectangle(cabin, 1.56).moved(cabin_x, 0.0);
    let top = Outline::rectangle(cabin - 1.1, 1.3).moved(cabin_x - 0.12, 0.0);
    shape.loft(Gloss.tinted(WINDSCREEN), &sills.at(waist), &top.at(roof - 0.06));
    shape.block(paint, &top, roof - 0.06..roof);
    let (feet, heads) = (sills.grown(0.015).at(waist), top.grown(0.015).at(roof - 0.06));
    for (a, b) in [(0, 1), (2, 3)] {
        for shares in [[0.0, 0.05], [0.48, 0.52], [0.95, 1.0]] {
            let [foot, head] = [&feet, &heads].map(|ring| shares.map(|t| ring[a].lerp(ring[b], t)));
            shape.face(paint, &[foot[0], foot[1], head[1], head[0]]);
        }
    }
    for (end, lamp) in [(1.0, 0xf8f4e0), (-1.0, 0xd83020)] {
        axle(&mut shape, end * length * 0.3, 1.84, 0.33);
        shape.at([0.0; 3], end * 0.25, |shape| {
            for xs in [-0.64..-0.32, 0.32..0.64] {
                shape.panel(
                    Gloss.tinted(lamp),
                    xs,
                    waist - 0.34..waist - 0.19,
                    length / 2.0 + 0.01,
                );
            }
            shape.panel(Matte.tinted(0x202022), -0.6..0.6, 0.26..0.44, length / 2.0 + 0.01);
        });
    }
    shape
}

pub(super) fn lorry(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(9.0, 2.5);
    let paint = Gloss.tinted(in_turn(variant, &[0x2c5890, 0xb83428]));
    let cab = Outline::rounded(2.0, 2.3, 0.2, 1).moved(3.5, 0.0);
    shape.slab(paint, &cab, 0.5..1.8);
    shape.walls(Gloss.tinted(WINDSCREEN), &cab, 1.8..2.6);
    shape.block(paint, &cab, 2.6..2.9);
    shape.slab(Sheeting.tinted(0xf0f0ec), &Outline::rectangle(6.8, 2.5).moved(-1.1, 0.0), 1.0..3.6);
    for x in [-3.2, -2.0, 3.3] {
        axle(&mut shape, x, 2.4, 0.5);
    }
    shape
}

pub(super) fn boat(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(18.0, 4.4);
    let deck =
        [(-9.0, 1.8), (5.0, 2.2), (7.6, 1.4), (9.0, 0.0), (7.6, -1.4), (5.0, -2.2), (-9.0, -1.8)];
    let deck = Outline(deck.map(|(x, z)| vec2(x, z)).into());
    let hull = Gloss.tinted(in_turn(variant, &[0xf0f0ec, 0x28384c]));
    shape.loft(hull, &deck.grown(-0.5).at(-0.1), &deck.at(1.0));
    shape.floor(Matte.tinted(0xb89468), &deck, 1.0);
    let cabin = Outline::rectangle(in_turn(variant, &[10.0, 5.0]), 2.9).moved(-2.0, 0.0);
    shape.walls(Gloss.tinted(WINDSCREEN), &cabin, 1.0..2.0);
    shape.slab(Gloss.tinted(in_turn(variant, &[0xf0f0ec, 0xb04030])), &cabin.grown(0.2), 2.0..2.25);
    shape
}
