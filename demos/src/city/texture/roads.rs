//! Asphalt and its markings. Traffic runs along x.

use farfield_core::glam::Vec3;

use super::{Canvas, Ink};

const ASPHALT: u32 = 0x5c5d60;
const MARKING: u32 = 0xdeddd6;

/// A worn road, with what `mark` paints on it.
fn road(side: i32, mark: impl FnOnce(&mut Canvas)) -> Canvas {
    let mut canvas = Canvas::new(side, Ink::matte(ASPHALT));
    mark(&mut canvas);
    canvas.weather(0.03);
    canvas
}

pub(in crate::city) fn asphalt() -> Canvas {
    road(256, |_| {})
}

/// Two lanes between parking bays.
pub(in crate::city) fn street() -> Canvas {
    road(256, |canvas| {
        canvas.mottle([1, 14], Vec3::splat(0.05));
        canvas.shade(0..256, -50..50, 1.07);
        canvas.shade(0..256, -7..7, 1.25);
        for dash in [32, 160] {
            canvas.fill(dash..dash + 64, 126..130, Ink::matte(MARKING));
        }
    })
}

/// Four lanes between parking bays.
pub(in crate::city) fn avenue() -> Canvas {
    road(512, |canvas| {
        canvas.mottle([1, 24], Vec3::splat(0.06));
        canvas.shade(0..512, -62..62, 1.07);
        canvas.shade(0..512, -8..8, 1.25);
        for edge in [62, 446] {
            canvas.fill(0..512, edge..edge + 4, Ink::matte(MARKING));
        }
        for centre in [249, 259] {
            canvas.fill(0..512, centre..centre + 4, Ink::matte(0xd8b048));
        }
        for (dash, lane) in [(64, 156), (320, 156), (64, 352), (320, 352)] {
            canvas.fill(dash..dash + 112, lane..lane + 4, Ink::matte(MARKING));
        }
    })
}

/// Two stripes of a crossing.
pub(in crate::city) fn zebra() -> Canvas {
    road(128, |canvas| {
        for stripe in [16, 80] {
            canvas.fill(28..100, stripe..stripe + 32, Ink::matte(MARKING));
        }
    })
}
