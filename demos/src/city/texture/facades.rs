//! Walls with windows. Each texture holds a square of bays, no two quite alike.

use std::ops::Range;

use farfield_core::glam::IVec2;
use fastrand::Rng;

use super::{Canvas, Ink, grains};
use crate::city::noise::RandomChoice;

/// The bays across a texture, and its storeys.
pub(in crate::city) const BAYS: i32 = 4;
/// The side of a bay, in texels.
const BAY: i32 = 128;

fn wall(color: u32) -> Canvas {
    let mut canvas = Canvas::new(BAYS * BAY, Ink::matte(color));
    canvas.weather(0.018);
    canvas
}

fn each_bay(mut canvas: Canvas, draw: impl Fn(&mut Canvas, &mut Rng)) -> Canvas {
    let mut rng = Rng::with_seed(7);
    for bay in 0..BAYS * BAYS {
        canvas.origin = IVec2::new(bay % BAYS, bay / BAYS) * BAY;
        draw(&mut canvas, &mut rng);
    }
    canvas
}

/// An opening, and how its frame divides it.
struct Window {
    xs: Range<i32>,
    ys: Range<i32>,
    lights: i32,
    frame: u32,
}

impl Window {
    /// Draws the glass, what hangs behind it, the frame, and the shadow of the reveal.
    fn draw(self, canvas: &mut Canvas, rng: &mut Rng) {
        let Self { xs, ys, lights, frame } = self;
        let (width, height) = (xs.end - xs.start, ys.end - ys.start);
        let pane = Ink::glass(rng.pick(&[0x46586a, 0x384654, 0x566c80, 0x303a46]), 0.25);
        canvas.fill(xs.clone(), ys.clone(), pane);
        canvas.fade(xs.clone(), ys.clone(), 1.3, 0.75);
        let cloth = Ink::glass(rng.pick(&[0xa8a89c, 0x989ca0, 0xa09480]), 0.0);
        if rng.chance(0.3) {
            canvas.fill(xs.clone(), ys.start..ys.start + rng.i32(height / 5..height / 2), cloth);
        } else if rng.chance(0.45) {
            canvas.fill(xs.start..xs.start + width / 5, ys.clone(), cloth);
            canvas.fill(xs.end - width / 5..xs.end, ys.clone(), cloth);
        }
        for x in (0..=lights).map(|bar| xs.start + (width - 3) * bar / lights) {
            canvas.fill(x..x + 3, ys.clone(), Ink::matte(frame));
        }
        for y in [ys.start, ys.start + height / 3, ys.end - 3] {
            canvas.fill(xs.clone(), y..y + 3, Ink::matte(frame));
        }
        canvas.fade(xs.clone(), ys.start..ys.start + 10, 0.45, 1.0);
        canvas.shade(xs.start..xs.start + 2, ys.clone(), 0.65);
        canvas.shade(xs.end - 2..xs.end, ys, 0.65);
    }
}

/// A moulding that stands out of the wall, with its shadow.
fn ledge(canvas: &mut Canvas, xs: Range<i32>, ys: Range<i32>, color: u32) {
    canvas.fade(xs.clone(), ys.end..ys.end + 6, 0.62, 1.0);
    canvas.fill(xs, ys, Ink::matte(color));
}

pub(in crate::city) fn stucco() -> Canvas {
    each_bay(wall(0xe8e8e8), |canvas, rng| {
        ledge(canvas, 0..BAY, 0..4, 0xf8f8f8);
        canvas.fill(32..96, 22..104, Ink::matte(0xffffff));
        ledge(canvas, 27..101, 15..21, 0xffffff);
        Window { xs: 39..89, ys: 29..104, lights: 2, frame: 0xffffff }.draw(canvas, rng);
        ledge(canvas, 29..99, 104..109, 0xffffff);
    })
}

pub(in crate::city) fn shuttered() -> Canvas {
    each_bay(wall(0xf0f0f0), |canvas, rng| {
        Window { xs: 42..86, ys: 30..96, lights: 2, frame: 0xffffff }.draw(canvas, rng);
        for left in [21, 87] {
            canvas.fill(left..left + 20, 30..96, Ink::matte(0x5f7c78));
            for slat in (34..92).step_by(5) {
                canvas.shade(left + 3..left + 17, slat..slat + 2, 0.72);
            }
            canvas.fade(left..left + 20, 96..100, 0.7, 1.0);
        }
        ledge(canvas, 38..90, 96..100, 0xffffff);
    })
}

pub(in crate::city) fn brick() -> Canvas {
    each_bay(grains::brickwork(BAYS * BAY), |canvas, rng| {
        canvas.fill(32..96, 19..28, Ink::matte(0xd8ccb8));
        Window { xs: 37..91, ys: 28..100, lights: 2, frame: 0xf4f0e8 }.draw(canvas, rng);
        ledge(canvas, 33..95, 100..105, 0xd8ccb8);
    })
}

pub(in crate::city) fn flats() -> Canvas {
    each_bay(wall(0xf0f0f0), |canvas, rng| {
        canvas.shade(0..BAY, 0..2, 0.8);
        canvas.shade(16..112, 92..116, rng.pick(&[0.72, 0.8, 0.86]));
        Window { xs: 16..112, ys: 24..92, lights: 3, frame: 0x585c60 }.draw(canvas, rng);
    })
}

pub(in crate::city) fn ribbon() -> Canvas {
    each_bay(wall(0xf0f0f0), |canvas, rng| {
        for left in [0, 64] {
            let pane = Ink::glass(0x56748a, 0.5).shaded(rng.within(0.8..1.1));
            canvas.fill(left..left + 64, 20..92, pane);
            if rng.chance(0.2) {
                canvas.fill(left..left + 64, 20..rng.i32(36..64), Ink::glass(0x9ca8ac, 0.2));
            }
            canvas.fill(left..left + 3, 20..92, Ink::matte(0x3c4248));
        }
        canvas.fade(0..BAY, 20..36, 0.55, 1.0);
        canvas.shade(0..1, 92..BAY, 0.8);
    })
}

pub(in crate::city) fn piers() -> Canvas {
    each_bay(wall(0xf0f0f0), |canvas, rng| {
        canvas.shade(26..102, 0..BAY, 0.62);
        Window { xs: 28..100, ys: 14..92, lights: 2, frame: 0x585450 }.draw(canvas, rng);
        canvas.shade(36..92, 102..122, 0.85);
        for edge in [22, 102] {
            canvas.shade(edge..edge + 4, 0..BAY, 0.82);
        }
    })
}

pub(in crate::city) fn glass() -> Canvas {
    let mut canvas = each_bay(wall(0xffffff), |canvas, rng| {
        let pane = Ink::glass(0xc8d0d8, 0.6).shaded(rng.within(0.8..1.06));
        canvas.fill(0..BAY, 0..BAY, pane);
        canvas.fade(0..BAY, 0..96, 0.86, 1.0);
        canvas.fill(0..BAY, 96..BAY, Ink::glass(0x8c949c, 0.5));
        for y in [94, 125] {
            canvas.fill(0..BAY, y..y + 3, Ink::matte(0x70767c));
        }
        canvas.fill(63..66, 0..BAY, Ink::matte(0x70767c));
        canvas.fill(0..9, 0..BAY, Ink::matte(0xf4f4f4));
    });
    canvas.mottle([2, 3], [0.04; 3].into());
    canvas
}

pub(in crate::city) fn shops() -> Canvas {
    each_bay(wall(0xe4e0d8), |canvas, rng| {
        let woodwork = [0x24483c, 0x7c2828, 0x243854, 0x303030, 0xb88838, 0x38707c, 0x5c3c2c];
        let woodwork = Ink::matte(rng.pick(&woodwork));
        canvas.shade(0..BAY, 118..BAY, 0.7);
        canvas.fill(8..120, 12..BAY, woodwork);
        sign(canvas, rng);
        let (door, display) = if rng.bool() { (12, 40) } else { (92, 12) };
        canvas.fill(display..display + 76, 40..112, Ink::glass(0x46505a, 0.2));
        for shelf in [84, 110] {
            for left in (display + 4..display + 68).step_by(9) {
                let goods = rng.pick(&[0xb09870, 0x985848, 0x688078, 0xb0b0a8, 0x586888]);
                let top = shelf - rng.i32(5..18);
                canvas.fill(left..left + rng.i32(4..8), top..shelf, Ink::glass(goods, 0.0));
            }
        }
        canvas.fill(display + 37..display + 39, 40..112, woodwork);
        canvas.fill(door + 2..door + 22, 40..118, Ink::glass(0x3c4650, 0.2));
        canvas.fill(door..door + 24, 56..59, woodwork);
        canvas.fill(door + 18..door + 20, 88..98, Ink::matte(0xd8c890));
        canvas.fade(8..120, 36..54, 0.5, 1.0);
    })
}

/// Strokes that pass for a name, and still do in a mirrored building.
fn sign(canvas: &mut Canvas, rng: &mut Rng) {
    let ink = Ink::matte(rng.pick(&[0xf0e8d0, 0xe8c878, 0xffffff]));
    let letters = rng.i32(4..10);
    for left in (0..letters).map(|letter| 65 - letters * 9 / 2 + letter * 9) {
        let (stems, bars) = rng.pick(&[
            (&[0, 4][..], &[0, 4][..]),
            (&[0, 4], &[4]),
            (&[0, 4], &[0, 9]),
            (&[0, 4], &[9]),
            (&[2], &[0]),
            (&[2], &[0, 9]),
        ]);
        for stem in stems {
            canvas.fill(left + stem..left + stem + 2, 18..29, ink);
        }
        for bar in bars {
            canvas.fill(left..left + 6, 18 + bar..20 + bar, ink);
        }
    }
}
