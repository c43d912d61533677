//! The buildings, the arrow and the icons.

use std::f32::consts::FRAC_PI_2;

use farfield_core::glam::{Quat, Vec3, vec3};

use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Paint;
use crate::city::surface::Surface::{Matte, Paving, Sheeting, Tiles};

/// The width of each leaf of the gate.
pub(super) const LEAF: f32 = 2.5;
/// The length, the height and the thickness of a wall that the player builds.
pub(in crate::keep) const WALL_SIZE: Vec3 = vec3(6.0, 2.8, 0.5);

/// Half the side of the keep's courtyard, to the middle of its walls.
const YARD: f32 = 12.0;
/// Half the bridge's length, and half its width.
const SPAN: f32 = 11.0;
const DECK: f32 = 2.9;

fn stone() -> Paint {
    Paving.tinted(0xc4bcac)
}

fn rectangle(x: f32, z: f32, width: f32, depth: f32) -> Outline {
    Outline::rectangle(width, depth).moved(x, z)
}

/// The bridge in slices from north to south, each as the Z and the deck's height at its two ends.
fn slices() -> impl Iterator<Item = [(f32, f32); 2]> {
    let end = |step: u8| {
        let along = f32::from(step) / 10.0 - 1.0;
        (SPAN * along, 1.7 * (1.0 - along * along) - 0.05)
    };
    (0..20).map(move |step| [end(step), end(step + 1)])
}

/// The strip of the bridge between two X, from its arch to `rise` above its deck.
fn span(shape: &mut Shape, paint: Paint, [west, east]: [f32; 2], rise: f32) {
    let arch = |z: f32| 1.0 - 3.6 * (z / 7.7).powi(4).min(1.0);
    for [north, south] in slices() {
        let corners = [(west, south), (east, south), (east, north), (west, north)];
        let top = corners.map(|(x, (z, y))| vec3(x, y + rise, z));
        let bottom = top.map(|at| at.with_y(arch(at.z).min(at.y - rise - 0.5)));
        shape.face(paint, &top);
        shape.loft(paint, &bottom, &top);
        shape.face(paint.shaded(0.6), &[bottom[3], bottom[2], bottom[1], bottom[0]]);
    }
}

pub(super) fn deck() -> Shape {
    let mut shape = Shape::default();
    span(&mut shape, Paving.tinted(0xa89c88), [-DECK, DECK], 0.0);
    shape
}

pub(super) fn parapets() -> Shape {
    let mut shape = Shape::default();
    span(&mut shape, stone(), [-DECK - 0.5, -DECK], 0.8);
    span(&mut shape, stone(), [DECK, DECK + 0.5], 0.8);
    shape
}

/// Merlons along X, which stand at the height `y`.
fn merlons(shape: &mut Shape, length: f32, y: f32, z: f32) {
    let count = (length / 1.6).round();
    for merlon in 0..count as u8 {
        let x = length * ((f32::from(merlon) + 0.5) / count - 0.5);
        shape.block(stone(), &rectangle(x, z, 0.9, 0.4), y..y + 0.7);
    }
}

/// A square tower with battlements, whose floor is at `height`.
fn tower(shape: &mut Shape, side: f32, height: f32) {
    shape.walls(stone(), &Outline::rectangle(side, side), -1.0..height - 0.7);
    shape.slab(
        stone().shaded(0.85),
        &Outline::rectangle(side + 0.6, side + 0.6),
        height - 0.7..height,
    );
    for turns in [0.0, 0.25, 0.5, 0.75] {
        shape.at([0.0; 3], turns, |shape| {
            merlons(shape, side + 0.2, height, side / 2.0 + 0.1);
            shape.panel(
                Matte.tinted(0x181410),
                -0.15..0.15,
                height - 3.2..height - 1.8,
                side / 2.0 + 0.03,
            );
        });
    }
}

/// Walls around a courtyard, with the gateway to the south and a great tower to the north.
pub(super) fn keep() -> Shape {
    let mut shape = Shape::default();
    for turns in [0.0, 0.25, 0.5, 0.75] {
        shape.at([0.0; 3], turns, |shape| {
            let lengths: &[_] =
                if turns == 0.0 { &[(-8.0, 4.0), (8.0, 4.0)] } else { &[(0.0, 20.0)] };
            for &(x, length) in lengths {
                shape.at([x, 0.0, YARD], 0.0, |shape| {
                    shape.block(stone(), &Outline::rectangle(length, 2.0), -1.0..4.4);
                    merlons(shape, length, 4.4, 0.8);
                });
            }
            shape.at([YARD, 0.0, YARD], 0.0, |shape| {
                shape.lathe(
                    stone(),
                    12,
                    &[(3.0, -1.0), (2.6, 2.0), (2.6, 7.4), (3.0, 7.9), (3.0, 8.4)],
                );
                shape.lathe(Tiles.tinted(0xa85840), 12, &[(0.0, 8.4), (3.4, 8.4), (0.0, 12.6)]);
            });
        });
    }
    for x in [-LEAF - 2.1, LEAF + 2.1] {
        shape.at([x, 0.0, YARD], 0.0, |shape| tower(shape, 4.0, 7.0));
    }
    shape.slab(stone(), &rectangle(0.0, YARD, 2.0 * LEAF + 0.2, 2.0), 4.0..5.4);
    merlons(&mut shape, 2.0 * LEAF, 5.4, YARD + 0.8);
    shape.at([0.0, 0.0, -YARD], 0.0, |shape| {
        tower(shape, 9.0, 13.0);
        shape.panel(Sheeting.tinted(0x604428), -1.0..1.0, 0.0..2.8, 4.53);
    });
    shape
}

/// A leaf of the gate, from its hinge at the origin towards +X.
pub(super) fn gate_leaf() -> Shape {
    let mut shape = Shape::default();
    shape.block(Sheeting.tinted(0x8c6038), &rectangle(LEAF / 2.0, 0.0, LEAF, 0.24), 0.0..3.95);
    for y in [0.6, 1.9, 3.2] {
        shape.slab(
            Matte.tinted(0x303034),
            &rectangle(LEAF / 2.0, 0.0, LEAF - 0.1, 0.32),
            y..y + 0.18,
        );
    }
    shape
}

pub(super) fn tents() -> Shape {
    let mut shape = Shape::default();
    for (x, z) in [(-9.0, -3.0), (-9.5, 2.5), (-5.5, 7.5)] {
        shape.at([x, 0.0, z], 0.0, |shape| {
            shape.lathe(Matte.tinted(0xe4dcc4), 10, &[(2.1, -0.3), (1.9, 1.7)]);
            shape.lathe(
                Matte.tinted(0x3c64b4),
                10,
                &[(0.0, 1.5), (2.1, 1.5), (2.1, 1.8), (0.7, 2.7), (0.0, 3.6)],
            );
        });
    }
    shape
}

/// Sharpened logs, which reach into the ground so that they can stand on a slope.
pub(super) fn palisade() -> Shape {
    let (mut shape, radius) = (Shape::default(), WALL_SIZE.z / 2.0);
    let logs = (WALL_SIZE.x / WALL_SIZE.z) as u8;
    for log in 0..logs {
        let x = (f32::from(log) + 0.5) * WALL_SIZE.z - WALL_SIZE.x / 2.0;
        let uneven = f32::from(log * 7 % 5) / 4.0;
        let (bark, top) =
            (Matte.tinted(0x84603c).shaded(0.75 + 0.4 * uneven), WALL_SIZE.y - 0.2 * uneven);
        shape.at([x, 0.0, 0.0], uneven, |shape| {
            shape.lathe(bark, 7, &[(radius * 1.1, -1.0), (radius * 1.1, top - 0.2)]);
            shape.lathe(Matte.tinted(0xd0b080), 7, &[(radius * 1.1, top - 0.2), (0.0, top + 0.3)]);
        });
    }
    shape
}

/// It is thicker than a real one, so that it shows from a commander's height.
pub(super) fn arrow() -> Shape {
    let mut shape = Shape::default();
    shape.tilted([0.0; 3], Quat::from_rotation_x(FRAC_PI_2), |shape| {
        shape.lathe(Matte.tinted(0xffffff), 4, &[(0.0, -1.0), (0.07, -0.97), (0.025, -0.75)]);
        shape.lathe(Matte.tinted(0xe0c890), 4, &[(0.025, -0.75), (0.025, -0.1)]);
        shape.lathe(Matte.tinted(0x606870), 4, &[(0.0, -0.1), (0.05, -0.1), (0.0, 0.12)]);
    });
    shape
}

pub(in crate::keep) const ICON_SIDE: u32 = 11;

/// A sword, a bow and a flag, side by side. `#` is white, `.` is black, and the rest is clear.
pub(in crate::keep) const ICONS: [&str; ICON_SIDE as usize] = [
    "       .... ....       ......... ",
    "      ..##. .##...     .#######. ",
    "     ..###. .#.##..    .######.. ",
    " .....###.. .#..##.    .#####..  ",
    " .#..###..  .#...#.... .######.. ",
    " .#####..   .########. .#######. ",
    " ..###..    .#...#.... .#....... ",
    "..####..    .#..##.    .#.       ",
    ".##..##.    .#.##..    .#.       ",
    ".#......    .##...     .#.       ",
    "...         ....       ...       ",
];
