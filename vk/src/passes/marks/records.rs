//! What the passes of marks hand to each other and to their shaders.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// Lines and billboards are drawn as two triangles each, with no indices.
    const QUAD_VERTICES = 6;

    /// A decal where it is in this frame. 100 bytes.
    struct PlacedDecalRecord {
        /// The rows of the transform from the world to the box's space, which is in metres.
        rows: vec4[3],
        half_size: vec3,
        receivers: uint,
        /// The linear colour, and the opacity.
        color: vec4,
        /// The cosines of the slopes at which the decal has faded out, and at which it starts to.
        slopes: vec2,
        flags: uint,
        /// As in `DecalRecord`.
        shape: uint[2],
    }

    /// The part of a line that is in view. 32 bytes.
    struct LineRecord {
        /// Each end's place in the target's area, in pixels, and then its depth.
        ends: vec3[2],
        color: uint,
        width: float,
    }

    /// A bar or an icon that is in view. 20 bytes.
    struct PlacedBillboardRecord {
        /// Its top left corner in the target's area, in pixels.
        corner: vec2,
        depth: float,
        opacity: float,
        /// Its index in the list that `billboards.glsl` describes.
        index: uint,
    }

    /// The push constants of what is drawn over the finished picture. 96 bytes.
    struct OverlayRecord {
        /// The camera's, without any jitter.
        clip_from_world: mat4,
        /// The size of the target's area, in pixels.
        size: vec2,
        /// The addresses of the two lists of `BillboardRecord`s, and their numbers of slots.
        bars: uvec2,
        icons: uvec2,
        bar_count: uint,
        icon_count: uint,
    }
}
