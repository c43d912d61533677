//! The mid-rise buildings that stand shoulder to shoulder around a block.

use farfield_core::glam::{vec2, vec3};
use fastrand::Rng;

use super::roofs::{self, Pitched};
use super::{in_turn, spread};
use crate::city::noise::RandomChoice;
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{
    Brick, BrickFront, FlatsFront, Gloss, Matte, Metal, Plaster, ShopFront, ShutteredFront,
    StuccoFront,
};
use crate::city::surface::{Paint, STOREY};

/// The depth of a terraced building, from the street to the courtyard.
pub(in crate::city) const DEPTH: f32 = 13.0;
const FRONT: f32 = DEPTH / 2.0;
const GROUND_FLOOR: f32 = 4.2;
const LIMEWASH: [u32; 11] = [
    0xf4e4c4, 0xecc88c, 0xf0ece0, 0xe4ac90, 0xc8d4cc, 0xf0d8a8, 0xd8c8b0, 0xd89878, 0xbcccd8,
    0xf4dcc8, 0xe0d8c4,
];

struct Style {
    front: Paint,
    /// The paint for walls without windows.
    blank: Paint,
    trim: Paint,
    eaves: f32,
    shops: bool,
}

impl Style {
    fn new(variant: usize, storeys: u8, shops: bool, rng: &mut Rng) -> Self {
        let fronts = [
            StuccoFront,
            BrickFront,
            ShutteredFront,
            StuccoFront,
            FlatsFront,
            StuccoFront,
            BrickFront,
        ];
        let (front, blank) = match in_turn(variant, &fronts) {
            BrickFront => {
                let soot = rng.pick(&[0xffffff, 0xd8d8e0, 0xf0ffff]);
                (BrickFront.tinted(soot), Brick.tinted(soot))
            }
            front => {
                let wash = in_turn(variant + usize::from(storeys), &LIMEWASH);
                (front.tinted(wash), Plaster.tinted(wash).shaded(0.85))
            }
        };
        let eaves = GROUND_FLOOR + STOREY * f32::from(storeys - 1);
        Self { front, blank, trim: Plaster.tinted(0xf0e8d8), eaves, shops }
    }

    /// A wall on the street, in the plane z = `FRONT`.
    fn street_wall(&self, shape: &mut Shape, width: f32, rng: &mut Rng) {
        let xs = -width / 2.0..width / 2.0;
        shape.panel(self.front, xs.clone(), GROUND_FLOOR..self.eaves, FRONT);
        if self.shops {
            shape.panel(
                ShopFront.untinted().shaded(rng.within(0.8..1.0)),
                xs,
                0.0..GROUND_FLOOR,
                FRONT,
            );
            let count = (width / 5.0).round();
            for x in spread(width, count as u32) {
                if rng.chance(0.5) {
                    shape.at([x, 3.0, FRONT], 0.0, |shape| awning(shape, width / count - 0.7, rng));
                }
            }
        } else {
            shape.panel(self.front.shaded(0.85), xs, 0.0..GROUND_FLOOR, FRONT);
            let x = 1.5 - width / 2.0;
            let door = Gloss.tinted(rng.pick(&[0x284838, 0x682424, 0x243450]));
            shape.block(self.trim, &Outline::rectangle(2.3, 0.3).moved(x, FRONT + 0.15), 0.0..3.7);
            shape.panel(door, x - 0.7..x + 0.7, 0.1..2.9, FRONT + 0.34);
        }
        let band = |depth: f32| Outline::rectangle(width, depth).moved(0.0, FRONT + depth / 2.0);
        shape.slab(self.trim, &band(0.2), GROUND_FLOOR - 0.15..GROUND_FLOOR + 0.15);
        shape.slab(self.trim, &band(0.45), self.eaves - 0.5..self.eaves - 0.05);
    }

    /// Balconies or an oriel on the street wall.
    fn projections(&self, shape: &mut Shape, bays: u32, rng: &mut Rng) {
        let floors = (0..).map(|floor| GROUND_FLOOR + STOREY * floor as f32);
        let floors = floors.take_while(|y| y + 1.0 < self.eaves);
        let middle = if bays.is_multiple_of(2) { 6.0 } else { 3.0 };
        if rng.chance(0.35) {
            let oriel = Outline::rectangle(middle, 1.0).moved(0.0, FRONT + 0.5);
            let ys = GROUND_FLOOR + 0.2..self.eaves - STOREY;
            shape.slab(self.blank, &oriel.grown(-0.03), ys.clone());
            shape.panel(self.front, -middle / 2.0..middle / 2.0, ys.clone(), FRONT + 1.02);
            shape.slab(self.trim, &oriel.grown(0.15), ys.end..ys.end + 0.3);
        } else if rng.chance(0.75) {
            for y in floors.skip(1) {
                shape.at([0.0, y + 0.3, FRONT], 0.0, |shape| {
                    balcony(shape, middle - 0.4, self.trim)
                });
            }
        }
    }
}

fn awning(shape: &mut Shape, width: f32, rng: &mut Rng) {
    let cloth = Matte.tinted(rng.pick(&[0xa83430, 0x2c6048, 0x2c4870, 0xd09838, 0xe0d8c4]));
    let end =
        |x| [vec3(x, 0.0, 0.0), vec3(x, -0.75, 0.0), vec3(x, -0.75, 1.4), vec3(x, -0.55, 1.4)];
    let (left, mut right) = (end(-width / 2.0), end(width / 2.0));
    shape.loft(cloth, &right, &left);
    shape.face(cloth, &left);
    right.reverse();
    shape.face(cloth, &right);
}

fn balcony(shape: &mut Shape, width: f32, stone: Paint) {
    let iron = Metal.tinted(0x383c40);
    shape.slab(stone, &Outline::rectangle(width, 1.0).moved(0.0, 0.5), -0.2..0.0);
    shape.slab(iron, &Outline::rectangle(width, 0.06).moved(0.0, 0.95), 0.9..0.97);
    for turns in [0.0, 0.5] {
        shape.at([0.0, 0.0, 0.95], turns, |shape| {
            for x in spread(width + 0.35, (width * 2.5) as u32) {
                shape.panel(iron, x - 0.03..x + 0.03, 0.0..0.9, 0.0);
            }
        });
    }
}

pub(super) fn high(variant: usize, rng: &mut Rng) -> Shape {
    let style = Style::new(variant, in_turn(variant, &[5, 6, 5, 7, 6, 4]), true, rng);
    terrace(&style, rng.u32(4..7), rng)
}

pub(super) fn low(variant: usize, rng: &mut Rng) -> Shape {
    let style =
        Style::new(variant, in_turn(variant, &[3, 3, 4, 2]), variant.is_multiple_of(3), rng);
    terrace(&style, rng.u32(3..5), rng)
}

fn terrace(style: &Style, bays: u32, rng: &mut Rng) -> Shape {
    let (width, eaves) = (3.0 * bays as f32, style.eaves);
    let mut shape = Shape::new(width, DEPTH);
    style.street_wall(&mut shape, width, rng);
    if eaves > 3.0 * STOREY + 2.0 {
        style.projections(&mut shape, bays, rng);
    }
    shape.at([0.0; 3], 0.5, |back| {
        back.panel(style.front, -width / 2.0..width / 2.0, 0.0..eaves, FRONT)
    });
    for side in [0.25, 0.75] {
        shape.at([0.0; 3], side, |side| {
            side.panel(style.blank, -FRONT..FRONT, 0.0..eaves, width / 2.0)
        });
    }
    let plan = Outline::rectangle(width, DEPTH);
    if style.front.surface == FlatsFront {
        roofs::flat(&mut shape, style.blank, &plan, eaves, rng);
        roofs::plant(&mut shape, &plan, eaves, rng);
        return shape;
    }
    let is_mansard = style.shops && style.front.surface == StuccoFront && rng.chance(0.7);
    let paint = if is_mansard || rng.chance(0.25) { roofs::slate(rng) } else { roofs::clay(rng) };
    let ridge = if is_mansard {
        let (lower, upper) =
            (plan.at(eaves), Outline::rectangle(width, DEPTH - 2.8).at(eaves + 2.8));
        for (a, paint) in [paint, style.blank, paint, style.blank].into_iter().enumerate() {
            let b = (a + 1) % 4;
            shape.face(paint, &[lower[a], lower[b], upper[b], upper[a]]);
        }
        let top = Pitched { paint, size: vec2(width, DEPTH - 2.8), eaves: eaves + 2.8, rise: 1.4 };
        top.gabled(&mut shape, style.blank, 0.0);
        eaves + 4.2
    } else {
        let rise = rng.within(4.0..5.2);
        Pitched { paint, size: vec2(width, DEPTH), eaves, rise }.gabled(
            &mut shape,
            style.blank,
            0.0,
        );
        eaves + rise
    };
    let (dormers, inset) = if is_mansard { (bays, 0.15) } else { (rng.u32(0..3), 0.9) };
    for x in spread(width, dormers) {
        shape.at([x, eaves + 0.15 + inset * 0.6, FRONT - inset], 0.0, |shape| {
            roofs::dormer(shape, paint)
        });
    }
    roofs::chimney(
        &mut shape,
        [0.6 - width / 2.0, eaves + 2.0, rng.within(-2.0..2.0)],
        ridge + 0.9,
    );
    roofs::chimney(&mut shape, [rng.within(0.0..3.0), eaves + 2.0, -2.0], ridge + 0.5);
    shape
}

pub(super) fn high_corner(variant: usize, rng: &mut Rng) -> Shape {
    let style = Style::new(variant, in_turn(variant, &[6, 5, 7]), true, rng);
    corner(&style, variant.is_multiple_of(5), rng)
}

pub(super) fn low_corner(variant: usize, rng: &mut Rng) -> Shape {
    corner(&Style::new(variant, in_turn(variant, &[3, 4]), true, rng), false, rng)
}

/// A building with streets towards +z and +x.
fn corner(style: &Style, has_turret: bool, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(DEPTH, DEPTH);
    let (plan, eaves) = (Outline::rectangle(DEPTH, DEPTH), style.eaves);
    for side in [0.0, 0.25] {
        shape.at([0.0; 3], side, |shape| style.street_wall(shape, DEPTH, rng));
        shape.at([0.0; 3], side + 0.5, |shape| {
            shape.panel(style.blank, -FRONT..FRONT, 0.0..eaves, FRONT)
        });
    }
    if style.front.surface == FlatsFront {
        roofs::flat(&mut shape, style.blank, &plan, eaves, rng);
        roofs::plant(&mut shape, &plan, eaves, rng);
        return shape;
    }
    let paint = if has_turret { roofs::slate(rng) } else { roofs::clay(rng) };
    Pitched { paint, size: vec2(DEPTH, DEPTH), eaves, rise: 4.6 }.hipped(&mut shape);
    roofs::chimney(&mut shape, [-3.0, eaves + 1.0, -2.0], eaves + 4.8);
    if has_turret {
        shape.at([FRONT - 1.4, 0.0, FRONT - 1.4], 0.0, |shape| {
            let (turret, top) = (Outline::ellipse(5.6, 5.6, 8), eaves + STOREY);
            shape.ceiling(style.trim, &turret, GROUND_FLOOR + 0.2);
            shape.walls(style.front, &turret, GROUND_FLOOR + 0.2..top);
            let dome = [(0.0, 0.0), (3.1, 0.0), (2.6, 1.8), (1.5, 3.2), (0.3, 3.9), (0.0, 6.5)];
            let cladding =
                if style.front.surface == StuccoFront { Matte.tinted(0x6c9484) } else { paint };
            shape.lathe(cladding, 8, &dome.map(|(radius, y)| (radius, top + y)));
        });
    }
    shape
}
