//! How dynamic objects lie in GPU memory, beside their `InstanceRecord`s.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The `placement` of the dynamic objects' span, which no real placement has.
    const DYNAMIC_PLACEMENT = 1 << 20;
    /// The bits of `InstanceRecord::object` that hold a dynamic object's index. The others are the
    /// low bits of its generation.
    const DYNAMIC_INDEX_MASK = (1 << 20) - 1;

    /// The constants that all of a frame's dynamic objects share.
    struct DynamicRecord {
        /// The addresses of the tables. That of the looks is zero until an object has had one.
        motions: uvec2,
        looks: uvec2,
        /// The camera's position, and what that lacks of the exact value.
        eye: vec3,
        eye_remainder: vec3,
        /// The index in the cut of the first slot.
        first_cut_index: uint,
        /// The number of slots, including free ones. It is zero if no dynamic object is drawn.
        slot_count: uint,
        /// The number of the scene's last update, which is never zero.
        update: uint,
        /// Whether any object moved in that update.
        moving: uint,
    }

    /// The rest of a dynamic object's place. 64 bytes.
    struct MotionRecord {
        /// The rows of the transform from the mesh's grid to the world at the previous update, minus
        /// those of the present one.
        rows: vec4[3],
        /// What the position in the instance record lacks of the exact value.
        position_remainder: vec3,
        /// The update for which `rows` hold, or zero. An object that stops so needs no upload.
        update: uint,
    }

    /// What a game has set about a dynamic object's appearance. 64 bytes.
    struct LookRecord {
        tint: vec4,
        value: vec4,
        reserved: vec4[2],
    }
}

const _: () = {
    assert!(DYNAMIC_PLACEMENT == farfield_core::PlacementId::MAX);
    assert!(DYNAMIC_INDEX_MASK + 1 == farfield_core::dynamic::DynamicObjects::MAX);
};
