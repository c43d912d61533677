//! What stands on pavements and squares.

use farfield_core::glam::vec3;
use fastrand::Rng;

use super::in_turn;
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{Gloss, Matte, Metal, Plaster, Water};

const IRON: u32 = 0x384040;

/// The lantern hangs 7 m up and 1.6 m in front of the post.
pub(super) fn street_lamp(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(0.3, 0.3);
    let iron = Metal.tinted(IRON);
    shape.lathe(iron, 6, &[(0.14, 0.0), (0.13, 1.0), (0.08, 1.15), (0.055, 6.7), (0.0, 6.9)]);
    shape.rod(iron, [vec3(0.0, 6.5, 0.0), vec3(0.0, 7.1, 1.35)], [0.04, 0.035]);
    let lantern = Outline::rectangle(0.34, 0.8).moved(0.0, 1.6);
    shape.block(iron, &lantern, 7.0..7.16);
    shape.ceiling(Gloss.tinted(0xfff4d8), &lantern, 7.0);
    shape
}

pub(super) fn traffic_light(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(0.3, 0.3);
    shape.lathe(Metal.tinted(IRON), 6, &[(0.08, 0.0), (0.06, 2.6)]);
    shape.slab(Matte.tinted(0x242828), &Outline::rectangle(0.38, 0.3), 2.6..3.7);
    for (y, color) in [(2.7, 0x30c070), (3.04, 0x806020), (3.38, 0x802020)] {
        shape.panel(Gloss.tinted(color), -0.11..0.11, y..y + 0.22, 0.17);
    }
    shape
}

pub(super) fn bench(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(1.8, 0.6);
    let wood = Matte.tinted(0x9c7048);
    shape.slab(wood, &Outline::rectangle(1.8, 0.48), 0.42..0.48);
    shape.slab(wood, &Outline::rectangle(1.8, 0.05).moved(0.0, -0.27), 0.58..0.9);
    for x in [-0.75, 0.75] {
        shape.block(Metal.tinted(IRON), &Outline::rectangle(0.06, 0.55).moved(x, -0.04), 0.0..0.62);
    }
    shape
}

pub(super) fn bus_shelter(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(4.0, 1.5);
    shape.slab(Metal.tinted(IRON), &Outline::rectangle(4.2, 1.6), 2.4..2.55);
    shape.walls(Gloss.tinted(0x88a4ac), &Outline::rectangle(3.8, 0.06).moved(0.0, -0.65), 0.0..2.4);
    shape.walls(Gloss.tinted(0xd88848), &Outline::rectangle(0.14, 1.3).moved(1.95, 0.0), 0.0..2.4);
    shape.slab(Matte.tinted(0x9c7048), &Outline::rectangle(2.6, 0.4).moved(0.0, -0.4), 0.42..0.5);
    shape
}

pub(super) fn cafe_table(variant: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(2.4, 2.4);
    let cloth = Matte.tinted(in_turn(variant, &[0xf0e8d4, 0xb84038]));
    shape.lathe(Metal.tinted(IRON), 4, &[(0.035, 0.0), (0.03, 2.4)]);
    shape.lathe(cloth, 8, &[(0.0, 2.4), (1.2, 2.1), (1.2, 2.2), (0.0, 2.7)]);
    shape.slab(Gloss.tinted(0xe8e4dc), &Outline::ellipse(0.9, 0.9, 8), 0.7..0.75);
    for x in [-0.8, 0.8] {
        shape.block(
            Matte.tinted(0x9c7048),
            &Outline::rectangle(0.38, 0.38).moved(x, 0.0),
            0.0..0.45,
        );
    }
    shape
}

pub(super) fn fountain(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(10.0, 10.0);
    let (stone, water) = (Plaster.tinted(0xdcd4c4), Water.tinted(0x58949c));
    shape.lathe(stone, 16, &[(5.0, 0.0), (5.0, 0.6), (4.5, 0.6), (4.5, 0.4)]);
    shape.lathe(water, 16, &[(4.5, 0.4), (0.0, 0.4)]);
    shape.lathe(stone, 10, &[(0.9, 0.4), (0.45, 1.7), (2.0, 2.3), (2.0, 2.45)]);
    shape.lathe(water, 10, &[(2.0, 2.45), (0.0, 2.45)]);
    shape.lathe(stone, 8, &[(0.35, 2.45), (0.2, 3.5), (0.9, 3.9), (0.2, 4.0), (0.0, 5.2)]);
    shape
}

/// A low wall along a quay.
pub(super) fn parapet(_: usize, _: &mut Rng) -> Shape {
    let mut shape = Shape::new(40.0, 0.5);
    shape.block(Plaster.tinted(0xc8bca4), &Outline::rectangle(40.0, 0.5), 0.0..1.0);
    shape
}
