//! What the shaders of splats share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// A unit is splatted for the camera if it is at most this many pixels long, and into a
    /// cascade if it is less than as many texels long.
    const SPLAT_PIXELS = 5;
    /// The limit in texels for a unit that is small enough to be splatted for the camera.
    const SMALL_UNIT_TEXELS = 14;
    /// The side of the tiles in which a view's splats are resolved, in pixels.
    const SPLAT_TILE = 32;

    /// The push constants of a draw that resolves a view's splats.
    struct SplatDrawRecord {
        view: uint,
    }
}
