//! The buildings that give the skyline its character.

use std::f32::consts::{FRAC_PI_2, TAU};

use farfield_core::glam::{Quat, Vec3, vec2, vec3};
use fastrand::Rng;

use super::roofs::Pitched;
use super::towers::Stack;
use super::{in_turn, spread};
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{
    Brick, GlassFront, Gloss, Grass, Matte, Metal, Paving, PierFront, Plaster, Sheeting,
    StuccoFront, Tiles,
};

const COPPER: u32 = 0x749c8c;

pub(super) fn skyscraper(_: usize, rng: &mut Rng) -> Shape {
    let mut stack = Stack::new(52.0, 52.0, GlassFront.tinted(0xd0e4f0), rng);
    stack.tier(&Outline::rectangle(50.0, 50.0), 3);
    for (side, storeys) in [(44.0, 32), (37.0, 20), (30.0, 12), (22.0, 6)] {
        stack.tier(&Outline::rounded(side, side, side / 5.0, 1), storeys);
    }
    let crown = Outline::rounded(18.0, 18.0, 4.0, 1);
    stack.shape.loft(stack.front, &crown.at(stack.y), &crown.scaled(0.0).at(stack.y + 30.0));
    stack.mast(62.0);
    stack.shape
}

pub(super) fn television_tower(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(26.0, 26.0);
    let concrete = Plaster.tinted(0xe0dcd4);
    shape.lathe(concrete, 16, &[(12.0, 0.0), (6.5, 9.0), (5.0, 30.0), (3.2, 140.0), (13.0, 148.0)]);
    shape.lathe(Gloss.tinted(0x34506c), 16, &[(13.0, 148.0), (14.5, 155.0)]);
    let roof =
        [(14.5, 155.0), (14.5, 156.5), (8.0, 160.0), (8.0, 164.0), (2.4, 166.0), (1.6, 186.0)];
    shape.lathe(concrete, 16, &roof);
    for band in 0..5 {
        let ring = |band: usize| (1.6 - 0.32 * band as f32, 186.0 + 8.0 * band as f32);
        shape.lathe(
            Matte.tinted(in_turn(band, &[0xc84030, 0xf0f0f0])),
            16,
            &[ring(band), ring(band + 1)],
        );
    }
    shape
}

/// A pointed window in the plane z = 0, with the middle of its sill at the origin.
fn lancet(shape: &mut Shape, width: f32, height: f32) {
    let (x, spring) = (width / 2.0, height - width);
    let haunch = height - width * 0.4;
    let corners = [
        (-x, 0.0),
        (x, 0.0),
        (x, spring),
        (x * 0.7, haunch),
        (0.0, height),
        (-x * 0.7, haunch),
        (-x, spring),
    ];
    shape.face(Gloss.tinted(0x303848), &corners.map(|(x, y)| vec3(x, y, 0.1)));
}

pub(super) fn church(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(60.0, 34.0);
    let stone = in_turn(variant, &[Paving.tinted(0xe8d8b8), Brick.untinted()]);
    let paint = Tiles.tinted(in_turn(variant, &[0xb06448, 0x606874]));
    for (x, turns, size) in [(3.0, 0.0, vec2(46.0, 15.0)), (13.0, 0.25, vec2(32.0, 12.0))] {
        shape.at([x, 0.0, 0.0], turns, |shape| {
            shape.walls(stone, &Outline::rectangle(size.x, size.y), 0.0..16.0);
            Pitched { paint, size, eaves: 16.0, rise: size.y * 0.65 }.gabled(shape, stone, 0.2);
        });
    }
    for (side, turns) in [(1.0, 0.0), (-1.0, 0.5)] {
        for x in spread(25.0, 5).map(|x| x - 6.0) {
            shape.at([x, 5.0, 7.5 * side], turns, |shape| lancet(shape, 2.0, 9.0));
            shape.block(stone, &Outline::rectangle(1.0, 2.0).moved(x - 2.5, 8.5 * side), 0.0..13.0);
        }
        shape.at([13.0, 5.0, 16.0 * side], turns, |shape| lancet(shape, 4.5, 12.0));
    }
    shape.at([-24.0, 0.0, 0.0], 0.0, |shape| {
        let tower = Outline::rectangle(10.0, 10.0);
        shape.walls(stone, &tower, 0.0..40.0);
        for y in [16.0, 28.0, 40.0] {
            shape.slab(Plaster.tinted(0xe0d4bc), &tower.grown(0.4), y..y + 0.7);
        }
        let spire = Outline::ellipse(9.6, 9.6, 8);
        shape.loft(Matte.tinted(COPPER), &spire.at(40.7), &spire.scaled(0.0).at(68.0));
        for turns in [0.0, 0.25, 0.5, 0.75] {
            shape.at([0.0; 3], turns, |shape| {
                for (x, y, width) in
                    [(-1.8, 30.5, 1.8), (1.8, 30.5, 1.8), (0.0, 19.0, 2.0), (0.0, 0.0, 3.4)]
                {
                    shape.at([x, y, 5.0], 0.0, |shape| lancet(shape, width, 7.0));
                }
                shape.at([4.3, 40.7, 4.3], 0.0, |shape| {
                    shape.lathe(stone, 4, &[(1.0, 0.0), (1.0, 2.0), (0.0, 7.0)])
                });
            });
        }
    });
    shape
}

/// A palace with a portico and a dome.
pub(super) fn town_hall(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(66.0, 32.0);
    let (front, stone) = (StuccoFront.tinted(0xf4e8cc), Plaster.tinted(0xf4ecdc));
    let paint = Sheeting.tinted(COPPER);
    let wings = [
        (0.0, 0.0, vec2(54.0, 18.0), 13.0),
        (-26.0, 0.25, vec2(27.0, 12.0), 14.0),
        (26.0, 0.25, vec2(27.0, 12.0), 14.0),
    ];
    for (x, turns, size, eaves) in wings {
        shape.at([x, 0.0, -2.0], turns, |shape| {
            let plan = Outline::rectangle(size.x, size.y);
            shape.block(Paving.tinted(0xc8bca4), &plan.grown(0.3), 0.0..1.6);
            shape.walls(front, &plan, 1.6..eaves);
            shape.slab(stone, &plan.grown(0.6), eaves..eaves + 0.9);
            Pitched { paint, size, eaves: eaves + 1.0, rise: 4.0 }.hipped(shape);
        });
    }
    shape.at([0.0, 0.0, 9.0], 0.0, |shape| {
        for (grown, top) in [(1.6, 0.5), (0.8, 1.0), (0.0, 1.5)] {
            shape.block(stone, &Outline::rectangle(21.0, 9.0).grown(grown), top - 0.5..top);
        }
        for x in spread(21.0, 6) {
            shape
                .at([x, 0.0, 3.4], 0.0, |shape| shape.lathe(stone, 8, &[(0.75, 1.5), (0.6, 12.5)]));
        }
        shape.slab(stone, &Outline::rectangle(20.0, 9.0), 12.5..14.2);
        let pediment = Pitched { paint, size: vec2(15.0, 20.0), eaves: 14.2, rise: 3.8 };
        shape.at([0.0, 0.0, -3.0], 0.25, |shape| pediment.gabled(shape, stone, 0.4));
    });
    shape.at([0.0, 0.0, -2.0], 0.0, |shape| {
        shape.walls(front, &Outline::ellipse(15.0, 15.0, 16), 14.0..22.0);
        shape.walls(front, &Outline::ellipse(15.0, 15.0, 16), 22.0..26.5);
        shape.slab(stone, &Outline::ellipse(16.4, 16.4, 16), 26.5..27.5);
        let arc = (0..7).map(|step| (step as f32 * 0.23).sin_cos());
        let dome = Vec::from_iter(arc.map(|(sin, cos)| (7.5 * cos, 27.5 + 9.0 * sin)));
        shape.lathe(Matte.tinted(COPPER), 16, &dome);
        shape.lathe(stone, 8, &[(1.6, 36.0), (1.6, 39.5)]);
        shape.lathe(
            Metal.tinted(0xe8c060),
            8,
            &[(1.6, 39.5), (2.0, 39.6), (0.4, 41.5), (0.0, 46.0)],
        );
    });
    shape
}

pub(super) fn stadium(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(76.0, 58.0);
    let ring = |inset: f32, y| {
        Outline::rounded(75.0 - 2.0 * inset, 57.0 - 2.0 * inset, 18.0 - inset, 4).at(y)
    };
    let white = Sheeting.tinted(0xf4f4f0);
    shape.loft(PierFront.tinted(0xe0dcd4), &ring(2.0, 0.0), &ring(0.0, 12.8));
    shape.loft(white, &ring(0.0, 12.8), &ring(6.5, 15.5));
    shape.loft(white.shaded(0.6), &ring(6.5, 15.5), &ring(1.5, 11.0));
    for tier in 0..5 {
        let edge = |tier: usize| ring(1.5 + 2.3 * tier as f32, 11.0 - 2.16 * tier as f32);
        shape.loft(
            Tiles.tinted(in_turn(tier, &[0xc04038, 0xd8d4cc])),
            &edge(tier),
            &edge(tier + 1),
        );
    }
    for (stripe, x) in spread(50.0, 10).enumerate() {
        let turf = Grass.tinted(in_turn(stripe, &[0x5c9440, 0x6ca44c]));
        shape.floor(turf, &Outline::rectangle(5.0, 32.0).moved(x, 0.0), 0.2);
    }
    shape
}

pub(super) fn wind_turbine(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(6.0, 6.0);
    let white = Matte.tinted(0xf0f0f0);
    shape.lathe(white, 10, &[(2.2, 0.0), (1.2, 62.0)]);
    shape.tilted([0.0, 63.0, 0.0], Quat::from_rotation_x(FRAC_PI_2), |shape| {
        shape.lathe(white, 8, &[(0.0, -5.0), (1.7, -4.5), (1.8, 2.5), (1.3, 4.5), (0.0, 5.5)]);
    });
    for blade in 0..3 {
        let tilt = Quat::from_rotation_z(blade as f32 * TAU / 3.0 + 0.3 + 0.7 * variant as f32);
        shape.tilted([0.0, 63.0, 3.5], tilt, |shape| {
            let section = Outline::ellipse(3.6, 1.0, 4).at(7.0);
            shape.loft(white, &Outline::ellipse(1.4, 1.4, 4).at(0.0), &section);
            shape.loft(white, &section, &[Vec3::Y * 33.0; 4]);
        });
    }
    shape
}
