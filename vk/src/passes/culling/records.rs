//! What the shaders that cull objects share with Rust. Each `uvec2` is a device address.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// Draws are sorted into draw lists: the camera's, the camera's mirrored instances, one for each
    /// shadow view, and the camera's two again for the late phase of occlusion culling.
    const FIRST_SHADOW_LIST = 2;
    /// The side of a workgroup that builds the depth pyramid.
    const PYRAMID_GROUP_SIDE = 8;

    /// A run of instances that the cut draws: a node's objects, or one proxy. 84 bytes.
    struct SpanRecord {
        /// The rows of the transform from the instance list's origin to the world.
        rows: vec4[3],
        instances: uvec2,
        /// The number of instances in earlier spans.
        first_item: uint,
        /// For a proxy, its mesh, which may be dropped and come back elsewhere. Zero for objects.
        proxy_mesh: uvec2,
        /// A bit for each of the world's first `hidden_count` objects.
        hidden: uvec2,
        hidden_count: uint,
        /// Of its level, in sRGB.
        color: uint,
    }

    /// What culling found for one instance of the cut. 76 bytes.
    struct ItemRecord {
        /// The rows of the transform from the mesh's grid to the world.
        rows: vec4[3],
        /// The parts of its LOD.
        parts: uvec2,
        part_count: uint,
        /// `CAMERA_LISTS` and the other bits in `flags.glsl`. If no view sees it, this is zero and
        /// the rest is not written.
        flags: uint,
        layers: uint,
        /// Of its centre.
        depth: float,
        span: uint,
    }

    /// An instance that waits for the second phase of occlusion culling. Objects come first, then units.
    struct OcclusionCandidateRecord {
        /// The first and the last that it may touch, each as X beneath Y.
        pixels: uint[2],
        depth: float,
        /// An object's draw lists, or one more than a unit's level. Zero if it does not wait.
        draws: uint,
    }

    /// One part in one draw list.
    struct SlotRecord {
        /// First the number of its instances, then where the next goes in the visible list.
        instances: uint,
        first_index: uint,
        index_count: uint,
    }

    /// One instance of an indirect command.
    struct VisibleRecord {
        part: uvec2,
        item: uint,
    }

    /// What the early phase of occlusion culling knows of the last frame.
    struct LastViewRecord {
        /// From this frame's world space.
        clip_from_world: mat4,
        /// Zero if the depth pyramid does not hold that frame's depth.
        has_pyramid: uint,
    }
}
