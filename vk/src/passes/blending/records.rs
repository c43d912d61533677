//! What the shaders that sort blended parts share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// How many times the CPU records the draws of all batches.
    const BLEND_ROUNDS = 8;

    /// The push constants of every step of the sort.
    struct SortRecord {
        /// The number of batches of objects. The batches of units are numbered after them.
        object_batches: uint,
        batch_count: uint,
        /// The most parts of a draw that get an indexed command.
        indexed_parts: uint,
        /// The length of the sorted runs that a step of merging starts from.
        run_length: uint,
        /// The number of runs that each step merges into one.
        merged_runs: uint,
    }

    /// The run of the sorted list that one batch draws in one round.
    struct BlendDrawRecord {
        first: uint,
        end: uint,
        /// The number of its indexed commands.
        indexed_count: uint,
        /// The number of its commands that pull their indices, which is 0 or 1.
        pulled_count: uint,
    }

    /// Vulkan's `VkDrawIndirectCommand`.
    struct PulledCommandRecord {
        vertex_count: uint,
        instance_count: uint,
        first_vertex: uint,
        first_instance: uint,
    }
}
