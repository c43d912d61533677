//! What the shaders that make or use motion vectors share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// How the camera has moved since the last frame. Neither frame's jitter counts. It is all zeros
    /// if there was no last frame.
    struct ReprojectionRecord {
        /// The transform from this frame's clip space to the last frame's, minus the identity. It is
        /// zero for a camera that stands still, so no rounding makes the picture drift.
        clip_change: mat4,
        /// The transform from this frame's world space to the last frame's clip space.
        last_clip_from_world: mat4,
    }
}
