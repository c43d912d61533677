//! What the shaders that cull objects share with Rust. Each `uvec2` is a device address.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The index of the first shadow view's draw list. The draw lists are, in order: the camera's,
    /// the camera's mirrored instances, one for each shadow view, `FrameRecord::dynamic_lists` for
    /// dynamic objects alone, and the camera's two again for the late phase of occlusion culling, and
    /// again for what has moved. Each list has `FrameRecord::draw_sets` sets of slots.
    const FIRST_SHADOW_LIST = 2;
    /// The side of a workgroup that builds the depth pyramid.
    const PYRAMID_GROUP_SIDE = 8;

    /// A run of instances that the cut draws: a node's objects, one proxy, or all dynamic objects. 92 bytes.
    struct SpanRecord {
        /// The rows of the transform from the instance list's origin to the world.
        rows: vec4[3],
        instances: uvec2,
        /// The number of instances in earlier spans, which is the index in the cut of this span's
        /// first.
        first_cut_index: uint,
        /// For a proxy, the address of its mesh. The instance does not hold it, because the mesh
        /// may be evicted and reloaded elsewhere. Zero for objects.
        proxy_mesh: uvec2,
        /// The address of a bit set that says which of the world's first `hidden_count` objects are
        /// hidden.
        hidden: uvec2,
        hidden_count: uint,
        /// The sRGB colour that `Inspect::Levels` gives to the span.
        color: uint,
        /// The index of the span's placement.
        placement: uint,
        /// The thresholds at which the span is drawn, which are all unless its node is fading.
        dither_range: uint,
    }

    /// What culling found for one instance of the cut. 76 bytes.
    struct CulledInstanceRecord {
        /// The rows of the transform from the mesh's grid to the world.
        rows: vec4[3],
        /// The address of the first `PartRecord` of the chosen LOD.
        parts: uvec2,
        /// The number of parts to draw. In a fade between two LODs, it counts those of both.
        part_count: uint,
        /// `CAMERA_LISTS` and the other bits in `flags.glsl`. If no view sees the instance, this is
        /// zero and the other fields are not written.
        flags: uint,
        layers: uint,
        /// The distance from the camera to the instance's centre.
        depth: float,
        /// The index of the instance's span.
        span: uint,
    }

    /// More of what culling found, for an instance that is fading. 12 bytes.
    struct ObjectFadeRecord {
        /// The number of parts of the finer LOD. Any other parts belong to the coarser LOD.
        fine_parts: uint,
        /// The number of the mesh's parts that lie between those of the two LODs.
        skipped_parts: uint,
        /// The dither threshold at which the finer LOD ends and the coarser one begins.
        split: uint,
    }

    /// An instance that was deferred to the late phase of occlusion culling. Objects' records come
    /// first, then units'.
    struct OcclusionCandidateRecord {
        /// The first and last corner of the pixels that the instance may cover. Each has X in its
        /// low 16 bits and Y in its high 16 bits.
        pixels: uint[2],
        /// The nearest depth of the instance's bounding box.
        depth: float,
        /// For an object, the mask of its draw lists. For a unit, one more than its level. Zero if
        /// the instance was not deferred.
        draws: uint,
    }

    /// One part in one draw list.
    struct SlotRecord {
        /// This first holds the number of the part's instances, and later the next free index in
        /// its range of the visible list.
        instances: uint,
        first_index: uint,
        index_count: uint,
    }

    /// One instance of an indirect command.
    struct VisibleRecord {
        part: uvec2,
        /// The instance's index in the cut, and so in `CulledInstances`.
        cut_index: uint,
    }

    /// What the early phase of occlusion culling knows of the last frame.
    struct LastViewRecord {
        /// The transform from this frame's world space to the last frame's clip space.
        clip_from_world: mat4,
        /// Zero if the depth pyramid does not hold the last frame's depth.
        has_pyramid: uint,
    }
}
