//! What the shaders that sort blended parts share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// How many times the CPU records the draws of all batches.
    const BLEND_ROUNDS = 8;
    /// The number of depth ranges in the histogram that finds the nearest parts.
    const BLEND_BUCKETS = 256;

    /// The push constants of every step of the sort.
    struct SortRecord {
        /// The most parts that are sorted.
        capacity: uint,
        /// The number of batches of objects. The batches of units are numbered after them.
        object_batches: uint,
    }
}
