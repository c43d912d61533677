//! What the shaders that cull units share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The values of `CrowdRecord::shadows` if units cast shadows from the main light.
    const UNIT_SHADOW_MAPS = 1;
    const UNIT_SHADOW_MASK = 2;

    /// What culling found for one unit. Its body and its shadow proxy are both drawn from this. 64 bytes.
    struct PosedRecord {
        /// The rows of the transform from model space to the world.
        rows: vec4[3],
        /// As in `Pose` of `crowd.glsl`.
        frames: uint[2],
        /// Four bits each for its level in the camera, the cascades and the shadow mask, beneath the
        /// pose's weight. If no view sees it, the rest is not written.
        levels: uint,
        tint_character: uint,
    }

    /// The rest of a `PosedRecord`, kept apart so that the most units fit in one binding.
    struct PosedRestRecord {
        /// In the lowest four bits, its level in the shadow maps of local lights. Also `SORTED`.
        flags: uint,
        layers: uint,
        /// The height that its screen-space shadow drops from: its origin's, or its carrier's.
        feet: float,
    }
}
