//! What the vertex shaders of objects and units share with Rust.

use crate::gpu::shared::shared_with_shaders;
use crate::scene::records::RangeRecord;

shared_with_shaders! {
    /// A blended part in the sorted list.
    struct BlendRecord {
        depth: float,
        /// An item, or after those a unit.
        instance: uint,
        range: RangeRecord,
        /// Of an object.
        part: uvec2,
        /// From the farthest.
        place: uint,
        batch_in_this_place: uint,
    }
}
