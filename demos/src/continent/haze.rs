//! How far a camera sees from each height, in metres.
//!
//! The renderer's haze is the same everywhere, while real air thins upwards. So the haze is set
//! anew for the camera's height.

use super::piece::Size;

/// In the street, haze takes half the light over this many tiles.
const CLEAR_TILES: f64 = 12.0;
/// Each metre of the camera's height adds this many metres to the distance over which haze takes
/// half the light.
const CLEAR_PER_HEIGHT: f64 = 6.0;

pub(super) fn haze_per_metre(height: f64, size: Size) -> f32 {
    (2_f64.ln() / (CLEAR_TILES * f64::from(size.tile_metres) + CLEAR_PER_HEIGHT * height)) as f32
}

/// The shadow distance for a camera's height. It changes in steps, since shadows would shimmer if
/// their maps changed with every move.
pub(super) fn shadow_distance(height: f64) -> f32 {
    (6.0 * height).max(1024.0).log2().ceil().exp2() as f32
}
