//! Textures of plain materials. They are pale, so that a tint gives them their colour.

use farfield_core::glam::{IVec2, Vec3};
use fastrand::Rng;

use super::{Canvas, Ink};
use crate::city::noise::RandomChoice;

const SIDE: i32 = 256;

fn pale() -> Canvas {
    Canvas::new(SIDE, Ink::matte(0xf0f0f0))
}

pub(in crate::city) fn plaster() -> Canvas {
    let mut canvas = pale();
    canvas.weather(0.025);
    canvas
}

pub(in crate::city) fn brick() -> Canvas {
    brickwork(SIDE)
}

/// Red brick in its own colours, about 40 texels to the metre.
pub(super) fn brickwork(side: i32) -> Canvas {
    let mut canvas = Canvas::new(side, Ink::matte(0xb06c50));
    canvas.bond(IVec2::new(8, 4), 0.24, 1.04);
    canvas.weather(0.04);
    canvas
}

pub(in crate::city) fn tiles() -> Canvas {
    let mut canvas = Canvas::new(SIDE, Ink::matte(0xffffff));
    canvas.bond(IVec2::new(16, 16), 0.17, 0.72);
    for course in (0..SIDE).step_by(16) {
        canvas.fade(0..SIDE, course..course + 6, 0.7, 1.0);
    }
    canvas.weather(0.04);
    canvas
}

pub(in crate::city) fn sheeting() -> Canvas {
    let mut canvas = pale();
    for rib in (0..SIDE).step_by(16) {
        canvas.shade(rib..rib + 4, 0..SIDE, 0.82);
        canvas.shade(rib + 4..rib + 6, 0..SIDE, 1.05);
    }
    canvas.mottle([24, 2], Vec3::splat(0.04));
    canvas
}

pub(in crate::city) fn paving() -> Canvas {
    let mut canvas = pale();
    canvas.bond(IVec2::new(32, 32), 0.09, 0.72);
    canvas.weather(0.03);
    canvas
}

pub(in crate::city) fn grass() -> Canvas {
    let mut canvas = pale();
    canvas.mottle([3, 3], Vec3::new(0.05, 0.02, 0.01));
    canvas.mottle([11, 11], Vec3::new(0.06, 0.035, 0.02));
    canvas.mottle([47, 47], Vec3::splat(0.04));
    canvas.mottle([SIDE, SIDE], Vec3::splat(0.07));
    canvas
}

pub(in crate::city) fn furrows() -> Canvas {
    let mut canvas = pale();
    for row in (0..SIDE).step_by(8) {
        canvas.shade(0..SIDE, row..row + 3, if row % 128 < 16 { 0.7 } else { 0.88 });
    }
    canvas.mottle([2, 19], Vec3::splat(0.04));
    canvas.mottle([128, 128], Vec3::splat(0.05));
    canvas
}

pub(in crate::city) fn ripples() -> Canvas {
    let mut canvas = Canvas::new(SIDE, Ink::glass(0xe0e0e0, 0.0));
    for patches in [[3, 6], [13, 32], [37, 96]] {
        canvas.mottle(patches, Vec3::splat(0.08));
    }
    canvas
}

pub(in crate::city) fn leaves() -> Canvas {
    foliage(Ink::matte(0x707880), 320)
}

pub(in crate::city) fn sprays() -> Canvas {
    foliage(Ink { alpha: 0.0, ..Ink::matte(0xc8ccc0) }, 170)
}

/// Layers of leafy twigs, each lighter than those that it shades.
fn foliage(background: Ink, twigs: u16) -> Canvas {
    let mut canvas = Canvas::new(SIDE, background);
    let mut rng = Rng::with_seed(1);
    for twig in 0..twigs {
        let light = 0.62 + 0.28 * f32::from(twig) / f32::from(twigs);
        let centre = IVec2::new(rng.i32(0..SIDE), rng.i32(0..SIDE));
        for _ in 0..9 {
            let ink = Ink::matte(rng.pick(&[0xffffe0, 0xf0f8f0, 0xe0f0f0]));
            let (ink, lean) = (ink.shaded(light + rng.within(0.0..0.16)), rng.i32(-1..=1));
            canvas.origin = centre + IVec2::new(rng.i32(-12..12), rng.i32(-12..12));
            canvas.edit(-5..6, -5..6, |at, texel| {
                if at.length_squared() + lean * at.x * at.y < 13 {
                    *texel = ink;
                }
            });
        }
    }
    canvas.origin = IVec2::ZERO;
    canvas.mottle([7, 7], Vec3::splat(0.1));
    canvas
}
