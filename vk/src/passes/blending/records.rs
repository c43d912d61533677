//! What the shaders that sort blended parts share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// How many times the CPU records the draws of all batches.
    const BLEND_ROUNDS = 8;
    /// The ranges of depth in which parts are counted, to find the nearest.
    const BLEND_BUCKETS = 256;

    /// The push constants of every step of the sort.
    struct SortRecord {
        /// The most parts that are sorted.
        capacity: uint,
        /// The number of batches of objects, after which come those of units.
        object_batches: uint,
    }
}
