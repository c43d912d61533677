//! What the shaders that cluster and rank lights share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The number of lights in a chunk, which has one bounding box and is culled as a whole.
    const CHUNK_LIGHTS = 16;
    /// The number of depth slices in the grid of light clusters.
    const SLICES = 32;
    /// The most ranked lights of an instance that are computed for each pixel.
    const PIXEL_LIGHTS = 8;
    /// The most ranked lights of an instance that are computed for each vertex.
    const VERTEX_LIGHTS = 4;
    /// The values of `LightRecord::kind`.
    const DIRECTIONAL = 0;
    const POINT = 1;
    const SPOT = 2;
    /// The values of `LightRecord::importance`, which is 0 for automatic importance.
    const IMPORTANT = 1;
    const NOT_IMPORTANT = 2;

    /// The box around `CHUNK_LIGHTS` lights.
    struct ChunkRecord {
        centre: vec3,
        half_size: vec3,
    }

    /// The ranked lights of an instance that the camera sees. Objects' records come first, then
    /// units'. 108 bytes.
    struct RankRecord {
        /// Byte 0 is the number of per-pixel lights, and byte 1 the number of per-pixel and
        /// per-vertex lights together. The top bit is `CLUSTERED`.
        counts: uint,
        /// Each entry has a light's index in its high 16 bits and a weight in its low 16 bits.
        lights: uint[PIXEL_LIGHTS + VERTEX_LIGHTS],
        /// All remaining light as spherical harmonics, in half floats.
        harmonics: uint[14],
    }
}
