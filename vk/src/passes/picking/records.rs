//! What the picking shaders share with Rust.

use crate::gpu::shared::shared_with_shaders;

shared_with_shaders! {
    /// The push constants of a search for the units in a rectangle.
    struct RectangleRecord {
        /// The rectangle's left, top, right and bottom edges, in pixels.
        edges: vec4,
        /// The device address of the answer, which has a bit for each of the crowd's slots.
        found: uvec2,
        layers: uint,
    }
}
