//! What the vertex shaders of objects and units share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// A blended part in the sorted list. The first four fields are its sort key. 32 bytes.
    struct BlendRecord {
        batch: uint,
        /// A number that is greater the nearer the centre of the part's instance is, and never zero.
        nearness: uint,
        /// An object's index in `CulledInstances`, or a unit's slot.
        instance: uint,
        /// For an object, the device address of its `PartRecord`. For a unit, the first word is
        /// what its entry in the list of visible units would be.
        part: uvec2,
        first_index: uint,
        index_count: uint,
        /// The number of indices of all earlier parts in the list, or during the sort in its run.
        indices_before: uint,
    }
}
