//! What the vertex shaders of objects and units share with Rust.

use crate::gpu::shared::shared_with_shaders;
use crate::scene::records::RangeRecord;

shared_with_shaders! {
    /// A blended part in the sorted list.
    struct BlendRecord {
        /// The distance from the camera to the centre of the part's instance.
        depth: float,
        /// An object's index in `CulledInstances`, or `cut_instance_count` plus a unit's slot.
        instance: uint,
        range: RangeRecord,
        /// For an object, the device address of its `PartRecord`. For a unit, the first word is
        /// what its entry in the list of visible units would be.
        part: uvec2,
        /// This part's position in the sorted order, counting from the farthest.
        sorted_index: uint,
        /// The batch of whichever part has this record's index as its `sorted_index`.
        sorted_batch: uint,
    }
}
