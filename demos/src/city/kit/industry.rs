//! Factories, warehouses, tank farms and container yards.

use farfield_core::glam::{Vec3, vec2, vec3};
use fastrand::Rng;

use super::roofs::{self, Pitched};
use super::{in_turn, spread};
use crate::city::noise::RandomChoice;
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{
    Brick, BrickFront, Gloss, Matte, Plaster, RibbonFront, Sheeting,
};

pub(super) fn works(variant: usize, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(36.0, 42.0);
    let builds = [warehouse, mill, tanks, warehouse, containers, warehouse, mill, warehouse];
    in_turn(variant, &builds)(&mut shape, rng);
    shape
}

fn warehouse(shape: &mut Shape, rng: &mut Rng) {
    let cladding = Sheeting.tinted(rng.pick(&[0xc8ccd0, 0x6888a8, 0xd8d0b8, 0x789080]));
    let paint = Sheeting.tinted(rng.pick(&[0xb8bcc0, 0x90989c, 0xa07860]));
    let eaves = rng.within(7.0..10.0);
    for x in [-8.5, 8.5] {
        shape.at([x, 0.0, -3.0], 0.25, |shape| {
            shape.walls(cladding, &Outline::rectangle(35.0, 17.0), 0.0..eaves);
            Pitched { paint, size: vec2(35.0, 17.0), eaves, rise: 2.6 }
                .gabled(shape, cladding, 0.3);
            shape.block(
                Gloss.tinted(0x98b0c0),
                &Outline::rectangle(26.0, 2.0),
                eaves + 2.2..eaves + 3.0,
            );
        });
    }
    for x in [3.0, 10.0] {
        shape.panel(Matte.tinted(0x485058), x..x + 4.5, 0.0..4.8, 14.6);
    }
    let office = Outline::rectangle(15.0, 6.0).moved(-9.0, 17.5);
    shape.walls(RibbonFront.tinted(0xe8e4dc), &office, 0.0..6.0);
    roofs::flat(shape, Plaster.tinted(0xe8e4dc), &office, 6.0, rng);
}

/// A brick hall under north lights, with its chimney.
fn mill(shape: &mut Shape, rng: &mut Rng) {
    const EAVES: f32 = 7.6;
    shape.walls(
        BrickFront.untinted(),
        &Outline::rectangle(28.0, 40.0).moved(-3.0, 0.0),
        0.0..EAVES,
    );
    for z in spread(40.0, 5) {
        let tooth =
            |x| [vec3(x, EAVES, z + 4.0), vec3(x, EAVES, z - 4.0), vec3(x, EAVES + 3.0, z - 4.0)];
        let ([a, b, c], [d, e, f]): ([Vec3; 3], _) = (tooth(-17.0), tooth(11.0));
        shape.face(Sheeting.tinted(0x80848c), &[a, d, f, c]);
        shape.face(RibbonFront.untinted(), &[e, b, c, f]);
        shape.face(Brick.untinted(), &[d, e, f]);
        shape.face(Brick.untinted(), &[b, a, c]);
    }
    let top = rng.within(30.0..46.0);
    shape.at([14.5, 0.0, -12.0], 0.0, |shape| {
        shape.lathe(
            Brick.untinted(),
            10,
            &[(2.3, 0.0), (1.3, top), (1.6, top + 0.3), (1.6, top + 1.2)],
        );
        shape.lathe(Matte.tinted(0x282420), 10, &[(1.6, top + 1.2), (0.0, top + 1.2)]);
    });
}

fn tanks(shape: &mut Shape, rng: &mut Rng) {
    for (x, z) in [(-9.0, -10.0), (9.0, -10.0), (-9.0, 10.0), (9.0, 10.0)] {
        let (radius, height) = (rng.within(6.0..8.0), rng.within(8.0..14.0));
        shape.at([x, 0.0, z], 0.0, |shape| {
            let profile = [(radius, 0.0), (radius, height), (0.0, height + 1.4)];
            shape.lathe(Plaster.tinted(0xe4e4e0), 16, &profile);
        });
    }
}

fn containers(shape: &mut Shape, rng: &mut Rng) {
    for (x, z) in spread(32.0, 8).flat_map(|x| spread(41.0, 3).map(move |z| (x, z))) {
        for level in 0..rng.u8(..4) {
            let paint =
                Sheeting.tinted(rng.pick(&[0xa84430, 0x38608c, 0xc88c38, 0x488068, 0xb8b8b4]));
            let y = 2.6 * f32::from(level);
            shape.block(paint, &Outline::rectangle(2.5, 12.0).moved(x, z), y..y + 2.6);
        }
    }
}
