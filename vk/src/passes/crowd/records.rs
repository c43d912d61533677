//! What the shaders that cull units share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The value of `CrowdRecord::shadows` when units are drawn into the main light's shadow maps.
    const UNIT_SHADOW_MAPS = 1;
    /// The value of `CrowdRecord::shadows` when units are drawn into the screen-space shadow mask.
    const UNIT_SHADOW_MASK = 2;

    /// The box around a group of units, in the crowd's space.
    struct GroupBoundsRecord {
        low: vec3,
        high: vec3,
    }

    /// What culling found for one unit. Its body and its shadow proxy are both drawn from this. 64
    /// bytes.
    struct PosedUnitRecord {
        /// The rows of the transform from model space to the world.
        rows: vec4[3],
        /// The current frames of the unit's two clips, packed as in `Pose.frames` of `crowd.glsl`.
        frames: uint[2],
        /// From the lowest bits up: the unit's level for the camera, for each cascade and for the
        /// shadow mask, in four bits each. The top byte is the pose's weight. If no view sees the
        /// unit, the record's other fields are not written.
        levels: uint,
        /// The sRGB tint in the low three bytes, and the character in the top byte.
        tint_character: uint,
    }

    /// More of what culling found for one unit. It is kept apart from `PosedUnitRecord` so that the
    /// largest crowd still fits in one storage buffer binding.
    struct PosedUnitExtraRecord {
        /// The lowest four bits are the unit's level in the shadow maps of local lights. Above
        /// them is `NEAREST_FRAMES`.
        flags: uint,
        layers: uint,
        /// The height from which the unit's screen-space shadow drops: that of its origin, or of
        /// its carrier's origin if that is lower.
        feet: float,
        /// The levels that the unit fades from or to, as in `PosedUnitRecord::levels`, followed by
        /// its level for local lights. In a view in which it is not fading, its two levels are equal.
        coarse_levels: uint,
        /// The dither thresholds at which the finer level ends and the coarser one begins: the
        /// body's in the low 16 bits, and the shadow proxy's in the high 16 bits.
        splits: uint,
        /// One more than the index of the unit's pose list, or zero if it has none.
        pose_list: uint,
        hidden_variants: uint,
    }
}
