//! What the shaders that fade between LODs share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// An entry of the hash table that says which LODs an instance was drawn with.
    struct LodStateRecord {
        /// Identifies the instance from frame to frame. The first word is zero in a free entry.
        key: uint[2],
        /// From the lowest bits up: the finer LOD and the coarser LOD in four bits each, and the
        /// finer one's share of the pixels in 24.
        state: uint,
    }

    /// The number of entries in each of the two hash tables.
    struct LodTablesRecord {
        capacity: uint,
        /// Zero if the last frame left no table.
        last_capacity: uint,
    }
}
