//! Towers, offices and blocks of flats: stacks of storeys that step back as they rise.

use farfield_core::glam::Vec3;
use fastrand::Rng;

use super::{in_turn, roofs, spread};
use crate::city::noise::RandomChoice;
use crate::city::outline::Outline;
use crate::city::shape::Shape;
use crate::city::surface::Surface::{
    Brick, BrickFront, FlatsFront, GlassFront, Matte, Metal, PierFront, Plaster, RibbonFront,
    ShopFront, StuccoFront,
};
use crate::city::surface::{Paint, STOREY};

const STONE: [u32; 5] = [0xe8dcc4, 0xd8c0a0, 0xe4e0d8, 0xc8a488, 0xc8c8c4];
const GLAZING: [u32; 7] = [0xb0cce0, 0xacd0cc, 0x90a8c0, 0xe0e8ec, 0x8898a0, 0xdcc8a8, 0xa4c4cc];

/// A building as it rises.
pub(super) struct Stack<'a> {
    pub shape: Shape,
    /// The height so far.
    pub y: f32,
    pub front: Paint,
    pub trim: Paint,
    rng: &'a mut Rng,
}

impl<'a> Stack<'a> {
    /// Starts with shops that fill the footprint.
    pub(super) fn new(width: f32, depth: f32, front: Paint, rng: &'a mut Rng) -> Self {
        let trim = match front.surface {
            GlassFront => Plaster.tinted(0xb8bcc0),
            BrickFront => Paint { surface: Brick, ..front },
            _ => Paint { surface: Plaster, ..front },
        };
        let mut shape = Shape::new(width, depth);
        let plan = Outline::rectangle(width, depth);
        shape.walls(ShopFront.untinted(), &plan.grown(-0.6), 0.0..4.4);
        shape.slab(Plaster.tinted(0xd0ccc4), &plan, 4.4..5.2);
        Self { shape, y: 5.2, front, trim, rng }
    }

    /// Adds storeys that pass from one plan to another.
    pub(super) fn taper(&mut self, lower: &Outline, upper: &Outline, storeys: u32) {
        let top = self.y + STOREY * storeys as f32;
        self.shape.loft(self.front, &lower.at(self.y), &upper.at(top));
        self.y = top;
    }

    /// Adds storeys under a flat roof.
    pub(super) fn tier(&mut self, plan: &Outline, storeys: u32) {
        self.taper(plan, plan, storeys);
        roofs::flat(&mut self.shape, self.trim, plan, self.y, self.rng);
    }

    /// Adds the last tier, with its machinery.
    fn top_tier(&mut self, plan: &Outline, storeys: u32) {
        self.tier(plan, storeys);
        roofs::plant(&mut self.shape, plan, self.y, self.rng);
    }

    /// Adds a wing as a top tier, and leaves the stack's height at the wing's foot.
    fn wing(&mut self, plan: &Outline, storeys: u32) {
        let foot = self.y;
        self.top_tier(plan, storeys);
        self.y = foot;
    }

    pub(super) fn mast(&mut self, height: f32) {
        let profile = [(0.8, self.y), (0.5, self.y + height * 0.5), (0.0, self.y + height)];
        self.shape.lathe(Metal.tinted(0xd8dce0), 6, &profile);
    }
}

pub(super) fn tower(variant: usize, rng: &mut Rng) -> Shape {
    let form = variant % 8;
    let front = match form {
        0 if variant == 8 => BrickFront.untinted(),
        0 | 4 => PierFront.tinted(in_turn(variant / 4, &STONE)),
        6 => RibbonFront.tinted(in_turn(variant / 8, &[0xf0ece4, 0x788490, 0xd0b898])),
        _ => GlassFront.tinted(in_turn(variant, &GLAZING)),
    };
    let storeys = rng.u32(24..42);
    let podium = rng.u32(2..5);
    let mut stack = Stack::new(36.0, 48.0, front, rng);
    if front.surface == GlassFront {
        stack.front = in_turn(variant, &[PierFront, RibbonFront]).tinted(in_turn(variant, &STONE));
    }
    stack.tier(&Outline::rectangle(35.0, 47.0), podium);
    stack.front = front;
    match form {
        0 => {
            for (width, share) in [(30.0, 2), (24.0, 4), (18.0, 6), (12.0, 12)] {
                stack.tier(&Outline::rectangle(width, width + 6.0), storeys / share);
            }
            let (base, y) = (Outline::rectangle(10.0, 16.0), stack.y);
            stack.shape.loft(
                Matte.tinted(in_turn(variant / 8, &[0x749c8c, 0x585c68, 0xc0a060])),
                &base.at(y),
                &base.scaled(0.0).at(y + 16.0),
            );
            stack.mast(26.0);
        }
        1 => {
            let plan = Outline::rounded(30.0, 36.0, 5.0, 1);
            stack.tier(&plan, storeys - 5);
            stack.top_tier(&plan.grown(-3.0), 4);
            stack.mast(24.0);
        }
        2 => {
            let plan = Outline::ellipse(31.0, 38.0, 20);
            for _ in 0..3 {
                stack.tier(&plan, storeys / 3);
                stack.y += 0.9;
            }
            stack.y -= 0.9;
            stack.top_tier(&plan.scaled(0.7), 2);
        }
        3 => {
            let plan = Outline::rectangle(27.0, 33.0);
            stack.taper(&plan, &plan, storeys - 4);
            let eaves = plan.at(stack.y);
            let slant = Vec::from_iter(eaves.iter().map(|at| *at + Vec3::Y * (11.0 - at.z * 0.48)));
            stack.shape.loft(front, &eaves, &slant);
            stack.shape.face(front, &slant);
        }
        4 => {
            stack.wing(&Outline::rectangle(33.0, 15.0), storeys * 2 / 3);
            stack.wing(&Outline::rectangle(15.0, 42.0), storeys / 2);
            stack.tier(&Outline::rectangle(24.0, 27.0), storeys - 3);
            stack.top_tier(&Outline::rectangle(18.0, 21.0), 3);
        }
        5 => {
            stack.wing(&Outline::rectangle(21.0, 21.0).moved(-5.0, 10.0), storeys * 3 / 5);
            stack.wing(&Outline::rectangle(18.0, 18.0).moved(-6.0, -12.0), storeys * 4 / 5);
            stack.wing(&Outline::rectangle(21.0, 27.0).moved(5.0, -2.0), storeys);
        }
        6 => stack.top_tier(&Outline::rounded(24.0, 42.0, 7.0, 3), storeys - 6),
        _ => {
            let plan = Outline::rounded(33.0, 39.0, 4.0, 1);
            stack.taper(&plan, &plan.scaled(0.68), storeys + 4);
            stack.top_tier(&plan.scaled(0.68), 1);
        }
    }
    stack.shape
}

pub(super) fn office(variant: usize, rng: &mut Rng) -> Shape {
    let front = match in_turn(
        variant,
        &[PierFront, RibbonFront, GlassFront, BrickFront, StuccoFront, FlatsFront],
    ) {
        GlassFront => GlassFront.tinted(rng.pick(&GLAZING)),
        BrickFront => BrickFront.untinted(),
        front => front.tinted(in_turn(variant, &STONE)),
    };
    let storeys = rng.u32(7..17);
    let mut stack = Stack::new(36.0, 27.0, front, rng);
    let plan = Outline::rectangle(35.0, 26.0);
    match (variant + variant / 6) % 3 {
        0 => {
            stack.tier(&plan, storeys * 2 / 3);
            stack.tier(&plan.grown(-3.0), storeys / 4);
            stack.top_tier(&plan.grown(-6.0), 2);
        }
        1 => {
            stack.tier(&plan, 3);
            stack.top_tier(&Outline::rounded(30.0, 21.0, 3.0, 1), storeys - 1);
        }
        _ => {
            stack.wing(&Outline::rectangle(16.0, 22.0).moved(9.0, 0.0), storeys * 2 / 3);
            stack.wing(&Outline::rectangle(20.0, 26.0).moved(-7.5, 0.0), storeys);
        }
    }
    stack.shape
}

/// A free-standing slab with rows of balconies.
pub(super) fn flats(variant: usize, rng: &mut Rng) -> Shape {
    let mut shape = Shape::new(30.0, 15.0);
    let wash = in_turn(variant, &[0xf0ece4, 0xecd8b8, 0xe0e0dc, 0xe4c4a8]);
    let accent =
        Matte.tinted(in_turn(variant, &[0xc07850, 0xf0ece4, 0x6890a0, 0xe8e4dc, 0xd0a858]));
    let (plan, storeys) =
        (Outline::rectangle(30.0, 12.0), in_turn(variant, &[5, 7, 4, 9, 6, 4, 3]));
    let top = STOREY * storeys as f32;
    shape.walls(FlatsFront.tinted(wash), &plan, 0.0..top);
    roofs::flat(&mut shape, Plaster.tinted(wash), &plan, top, rng);
    roofs::plant(&mut shape, &plan, top, rng);
    for y in (1..storeys).map(|floor| STOREY * floor as f32) {
        for x in spread(36.0, 3) {
            for z in [-6.7, 6.7] {
                shape.slab(accent, &Outline::rectangle(5.6, 1.4).moved(x, z), y - 0.1..y + 1.0);
            }
        }
    }
    shape
}
