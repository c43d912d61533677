//! What the shaders that follow lighting share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The number of jitter positions of temporal anti-aliasing, and the most frames that a pixel
    /// averages.
    const TAA_FRAMES = 16;

    /// The push constants of temporal anti-aliasing.
    struct TaaRecord {
        /// This frame's exposure divided by the last frame's, or zero if there is no history.
        history_scale: float,
    }
}
