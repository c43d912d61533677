//! What the shaders that cluster and rank lights share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The lights that share one bounding box, which culls them together.
    const CHUNK_LIGHTS = 16;
    /// The slices of depth in the grid of light clusters.
    const SLICES = 32;
    /// The most ranked lights of an instance that are computed for each pixel, and for each vertex.
    const PIXEL_LIGHTS = 8;
    const VERTEX_LIGHTS = 4;
    /// The kinds of light.
    const DIRECTIONAL = 0;
    const POINT = 1;
    const SPOT = 2;
    /// A light's importance, which is 0 if it is automatic.
    const IMPORTANT = 1;
    const NOT_IMPORTANT = 2;

    /// The box around `CHUNK_LIGHTS` lights.
    struct ChunkRecord {
        centre: vec3,
        half_size: vec3,
    }

    /// The lights of an instance that the camera sees. Objects' come first, then units'. 108 bytes.
    struct RankRecord {
        /// From the lowest byte: the lights in the first tier, and those in both.
        counts: uint,
        /// Each is an index above a 16-bit weight.
        lights: uint[PIXEL_LIGHTS + VERTEX_LIGHTS],
        /// The rest of the light, as half floats.
        harmonics: uint[14],
    }
}
