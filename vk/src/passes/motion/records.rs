//! What the shaders that make or use motion vectors share with Rust.

use crate::gpu::shared::shared_with_shaders;
use crate::scene::records::CrowdRecord;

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

    /// A run of the spans of a placement that has moved.
    struct MovedSpansRecord {
        /// The rows of the transform from a point in the world to the vector that leads to where that
        /// point of the placement was.
        rows: vec4[3],
        first: uint,
        end: uint,
    }

    /// The last frame's `CulledInstanceRecord::rows` of an instance, minus this frame's.
    struct ObjectChangeRecord {
        rows: vec4[3],
    }

    /// The push constants of the search for objects that have moved.
    struct MovingObjectsRecord {
        /// The number of `MovedSpansRecord`s.
        span_runs: uint,
        /// The scene's updates since the last frame. Dynamic objects know their motion only in the
        /// last one, and are taken to have moved as much in the others.
        updates: float,
        has_deformed_bins: uint,
        /// Zero while the parts are only counted.
        is_listing: uint,
    }

    /// The crowd as the last frame drew it.
    struct LastCrowdRecord {
        /// Its origin is relative to this frame's camera. Its addresses must not be used.
        crowd: CrowdRecord,
        /// The number of words in `RemovedUnits`.
        removed_words: uint,
    }

    /// A unit as the last frame drew it. The fields are those of `PosedUnitRecord` and
    /// `PosedUnitExtraRecord`. 64 bytes.
    struct LastPoseRecord {
        rows: vec4[3],
        frames: uint[2],
        weight: uint,
        pose_list: uint,
    }

    /// The push constants that copy one of the crowd's tables.
    struct KeepRecord {
        /// The table's address.
        table: uvec2,
        /// The number of its records.
        count: uint,
    }
}
